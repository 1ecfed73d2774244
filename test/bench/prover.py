"""The prover on a corpus: how much it proves, how fast, and whether runs bear it out."""

import argparse
import re
import shlex
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from _corpus import by_file, errors, read_tables, run

import hivm

FLAG_FAULTS = {"deadlock", "double-set", "flag-leak", "counter-overflow", "bad-id"}
ON_CHIP = {"ub", "cbuf", "ca", "cb", "cc"}


def is_covered(finding):
    """Whether a proof rules out this finding."""
    is_on_chip = finding["kind"] == "race" and finding["buffer"] in ON_CHIP
    return is_on_chip or finding["kind"] in FLAG_FAULTS


def unconfirmed(text, proof):
    """Whether some error of a proof is not found by the run that it suggests."""
    for error in (each for each in proof.diagnostics if each.severity == "error"):
        command = re.search(r"to see it: hivm-run FILE (.*)", str(error))
        report = run(text, *shlex.split(command[1]), "--no-data")
        if error.message.partition(":")[0] not in {each["kind"] for each in errors(report)}:
            return True
    return False


def functions_with_sync_in_a_loop(text):
    names, name, loop_indent = set(), None, None
    for line in text.splitlines():
        indent = len(line) - len(line.lstrip())
        if header := re.search(r"func\.func (?:\w+ )?@(\w+)", line):
            name = header[1]
        if loop_indent is None and re.search(r"scf\.(for|while)\b", line):
            loop_indent = indent
        elif indent == loop_indent and not line.endswith("{"):
            loop_indent = None
        elif loop_indent and re.search(r"_flag\[|pipe_barrier|sync_block|sync_related", line):
            names.add(name)
    return names


def prove_clean_kernels(rows, problems):
    tally, times = Counter(), []
    for launches in by_file(rows).values():
        row = launches[0]
        module = hivm.load(row.path)
        start = time.perf_counter()
        proof = module.prove(target=row.target)
        times.append((time.perf_counter() - start, str(row)))
        if unconfirmed(row.text(), proof):
            problems.append(f"{row}: no run confirms {proof}")
        if not all(launch.is_clean for launch in launches):
            continue
        looping = functions_with_sync_in_a_loop(str(module))
        for answer in proof.diagnostics:
            name = re.search(r"@(\w+)", answer.message)
            for group in ["all"] + ["with sync in a loop"] * (not name or name[1] in looping):
                tally[group, answer.severity] += 1
            if answer.severity != "remark" and "runs with" not in answer.message:
                witness = re.search(r"to see it: hivm-run FILE( .*)", str(answer))
                print(
                    f"  {row}:{answer.location.line}: {answer.message}",
                    witness[1] if witness else "",
                )
    for group in ("all", "with sync in a loop"):
        proved, wrong, unknown = (tally[group, each] for each in ("remark", "error", "warning"))
        total = proved + wrong + unknown
        print(
            f"functions labelled clean, {group}: {proved} of {total} proved "
            f"({proved / max(total, 1):.1%}), {wrong} with an error"
        )
    median, (slowest, name) = statistics.median(each for each, _ in times), max(times)
    print(f"{len(times)} files: median {median * 1e3:.1f} ms, slowest {slowest:.2f} s ({name})")


def prove_faulty_kernels(rows, problems):
    tally = Counter()
    for row in (row for row in rows if not row.is_clean):
        text = row.text()
        if not any(map(is_covered, errors(run(text, *row.flags, "--no-data")))):
            continue
        proof = hivm.parse(text).prove(target=row.target)
        tally[proof.verdict] += 1
        if proof or unconfirmed(text, proof):
            problems.append(f"{row} is labelled {row.expect}, but: {proof}")
        elif proof.verdict != "error" and not row.dropped:
            print(f"  {row}: {proof.diagnostics[0].message}")
    print(f"launches with a fault that a proof covers: {dict(tally)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    options = parser.parse_args()
    if not options.corpus:
        return print("skipped: this needs --corpus")
    rows, problems = read_tables(options.corpus), []
    prove_clean_kernels(rows, problems)
    prove_faulty_kernels(rows, problems)
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()

"""How many of a corpus's mutants of sync inside a core one `--fix` makes clean."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from _corpus import HIVM_RUN, read_tables, run

GOAL = 0.98
INSIDE_A_CORE = re.compile(r"hivm\.hir\.(set_flag|wait_flag|pipe_barrier)\b")


def is_faulty_mutant(row):
    lines = row.path.read_text().splitlines()
    dropped = [lines[number - 1] for number in row.dropped]
    return dropped and not row.is_clean and all(map(INSIDE_A_CORE.search, dropped))


def outcome(row, fixed):
    fixed.unlink(missing_ok=True)
    command = [HIVM_RUN, "-", *row.flags, "--no-data", "--fix", fixed]
    subprocess.run(command, input=row.text(), capture_output=True, text=True)
    return (
        run(fixed.read_text(), *row.flags, "--no-data")["verdict"] if fixed.exists() else "no fix"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one mutant in this many")
    options = parser.parse_args()
    if not options.corpus:
        return print("skipped: this needs --corpus")
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for row in list(filter(is_faulty_mutant, read_tables(options.corpus)))[:: options.every]:
            result = outcome(row, Path(folder, "fixed.mlir"))
            counts[result] += 1
            if result != "clean":
                print(f"{result}: {row} {' '.join(row.flags)}", flush=True)
    share = counts["clean"] / counts.total()
    print(f"{counts['clean']} of {counts.total()} mutants are clean after one --fix: {share:.1%}")
    sys.exit(f"the goal is {GOAL:.0%}" if share < GOAL else None)


if __name__ == "__main__":
    main()

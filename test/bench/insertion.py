"""Our sync against the vendor's, on its own kernels with their sync stripped.

Also checks each result: no launch has a new error or one inside a core, the outputs are the same on
seeded random inputs, and the vendor's parser takes it.
"""

import argparse
import importlib.util
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np
from _corpus import HIVM_OPT, by_file, errors, read_tables, run

import hivm

PASSES = ["--hivm-strip-sync", "--hivm-insert-sync", "--hivm-prune-sync"]
#: The folders that hold the answers of the vendor's solver.
PEERS = ("2201", "3510")
SCALES = (1, 0.5, 2)
MIN_SYNC_INSTRUCTIONS = 30
FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
ELEMENTS = 1 << 22


@dataclass
class Result:
    name: str
    problems: list[str] = field(default_factory=list)
    is_proved: bool = False
    same_outputs: bool = False
    #: Ours over the vendor's: sync instructions, then cycles at each of SCALES.
    ratios: list[float] = field(default_factory=list)


def is_in_reach(finding):
    """Whether it is a fault of the sync that is stripped, which is that inside a core."""
    cores = {tuple(core.values()) for core in finding["cores"]}
    return (
        len(cores) < 2
        and finding["kind"] not in ("counter-overflow", "out-of-bounds", "illegal-sync")
        and not re.search("cross-core|unit flags", finding["message"])
    )


def outputs(text, row):
    """None if the launch does not stay within arrays of `ELEMENTS`."""
    kernel = hivm.parse(text).compile(target=row.target)
    options = list(zip(row.flags[::2], row.flags[1::2], strict=True))
    given = dict(value.split("=") for flag, value in options if flag == "--arg")
    if any(value.startswith("[") for value in given.values()):
        return None
    numbers = [
        int(given[key]) for key in sorted(given, key=int) if given[key].lstrip("-").isdigit()
    ]
    arguments, pool = {}, np.random.default_rng(0).random(4099)
    for index, parameter in enumerate(kernel.parameters):
        if parameter.is_buffer and parameter.type in FLOATS:
            arguments[parameter.name] = np.resize(
                np.roll(pool, index).astype(FLOATS[parameter.type]), ELEMENTS
            )
        elif not parameter.is_buffer and "f" not in parameter.type and numbers:
            arguments[parameter.name] = numbers.pop(0)
    grid, blocks = dict(options).get("--grid"), dict(options).get("--block-dim")
    report = kernel.run(
        grid=grid and [int(size) for size in grid.split(",")],
        block_dim=blocks and int(blocks),
        **arguments,
    )
    if report.verdict != "clean" or "uninitialized-read" in {f.kind for f in report.findings}:
        return None
    return [value.tobytes() for value in arguments.values() if isinstance(value, np.ndarray)]


def vendor_rejects(text, target):
    package = importlib.util.find_spec("ascendnpuir")
    tool = "bishengir-opt-a5" if target == "dav-3510" else "bishengir-opt"
    command = [Path(package.origin).parent / "bin" / tool, "-o", "/dev/null"]
    return subprocess.run(command, input=text, capture_output=True, text=True).returncode != 0


def measure(launches):
    first = launches[0]
    result, theirs = Result(str(first)), first.text()
    passes = [
        f"{p}=target={first.target}" if first.target and "strip" not in p else p for p in PASSES
    ]
    done = subprocess.run([HIVM_OPT, first.path, *passes], capture_output=True, text=True)
    if done.returncode:
        result.problems.append(done.stderr[:300])
        return result
    ours, result.is_proved = done.stdout, "not proved" not in done.stderr
    for row in launches:
        before, after = (errors(run(text, *row.flags, "--no-data")) for text in (theirs, ours))
        result.problems += [
            f"{each['kind']}: {each['message']}"
            for each in after
            if not before or is_in_reach(each)
        ]
    target = hivm.parse(ours).compile(target=first.target, data=False).target
    if vendor_rejects(ours, target) and not vendor_rejects(theirs, target):
        result.problems.append("the vendor's parser rejects it")
    if not all(row.is_clean for row in launches):
        return result

    if expected := outputs(theirs, first):
        result.same_outputs = outputs(ours, first) == expected
        result.problems += ["the outputs differ"] * (not result.same_outputs)
    for scale in SCALES if first.path.parent.name in PEERS else ():
        flags = [*first.flags, "--no-data", f"--latency-scale={scale}"]
        a, b = (run(text, *flags)["stats"] for text in (ours, theirs))
        if b["sync_instructions"] < MIN_SYNC_INSTRUCTIONS:
            break
        result.ratios = result.ratios or [a["sync_instructions"] / b["sync_instructions"]]
        result.ratios.append(a["cycles"] / b["cycles"])
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--only", default="", help="take the files whose path has this in it")
    options = parser.parse_args()
    if not options.corpus or not importlib.util.find_spec("ascendnpuir"):
        return print("skipped: this needs --corpus and the package ascendnpu-ir")
    kernels = by_file(row for row in read_tables(options.corpus) if options.only in str(row.path))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(measure, kernels.values()))

    if timed := sorted((each for each in results if each.ratios), key=lambda each: each.ratios[1]):
        columns = list(zip(*(each.ratios for each in timed), strict=True))
        print("Ours over the vendor's: sync instructions, and cycles with the latencies scaled by")
        print("  sync", *(f"{scale:6}" for scale in SCALES))
        table = [(each.ratios, each.name) for each in timed]
        table.append((map(statistics.geometric_mean, columns), f"geometric mean of {len(timed)}"))
        table.append((map(statistics.median, columns), "median"))
        table.append((map(max, columns), "worst"))
        for ratios, name in table:
            print(*(f"{ratio:6.3f}" for ratio in ratios), "", name)
    print(
        f"{len(results)} kernels: {sum(each.is_proved for each in results)} proved, "
        f"{sum(each.same_outputs for each in results)} with outputs compared and equal"
    )
    sys.exit("\n".join(f"{r.name}: {r.problems[0]}" for r in results if r.problems) or None)


if __name__ == "__main__":
    main()

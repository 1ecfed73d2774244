"""Our sync against the vendor's, on its own kernels with their sync stripped.

Also checks each result: no launch has an error, the outputs are the same on seeded random inputs,
and the vendor's parser takes it. The exceptions are listed by name, and one that no longer applies
fails too.
"""

import argparse
import contextlib
import importlib.util
import io
import json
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
FLOATS |= {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
#: Elements of each buffer. The first size within which the kernel stays is taken.
SIZES = (1 << 16, 1 << 22, 1 << 24)

#: The vendor's faults in sync that is not stripped, each with the kind of error that stays.
KEPT_ERRORS = {
    # Sixteen cross-core sets, with nothing to hold the sender back.
    "2201/kernels_vllm_recompute_w_u_fwd_kernel.mlir": "counter-overflow",
    "2201-early/kernels_vllm_recompute_w_u_fwd_kernel.mlir": "counter-overflow",
    # A barrier of the cube cores in a kernel that has none.
    "2201/triton.language.extra.cann.extension.sync_block_all.mlir": "illegal-sync",
    "3510/triton.language.extra.cann.extension.sync_block_all.mlir": "illegal-sync",
    # A product of no rows sets no unit flag, and the fixpipe waits for it.
    "2201-unitflag/kernels_vllm_chunk_scaled_dot_kkt_fwd_kernel.mlir": "deadlock",
    "2201-unitflag/python_tutorial_06-fused-attention.mlir": "deadlock",
}
#: Two pipes feed one of its cross-core flags, so no run of it covers every schedule.
AMBIGUOUS = "2201-inject/python_tutorial_06-fused-attention.mlir"
#: Labelled clean, but it loads the element before an array, so it has no outputs to compare.
LEAVES_ITS_ARRAYS = "kernels_vllm_expand_kernel.mlir"


@dataclass
class Result:
    name: str
    problems: list[str] = field(default_factory=list)
    is_proved: bool = False
    same_outputs: bool = False
    #: Ours over the vendor's: sync instructions, then cycles at each of SCALES.
    ratios: list[float] = field(default_factory=list)


def outputs(text, row):
    """The bytes of each buffer after the launch, or None if it is not clean."""
    kernel = hivm.parse(text).compile(target=row.target)
    options = list(zip(row.flags[::2], row.flags[1::2], strict=True))
    given = dict(value.split("=") for flag, value in options if flag == "--arg")
    grid, blocks = dict(options).get("--grid"), dict(options).get("--block-dim")
    pool = np.random.default_rng(0).random(4099)
    for size in SIZES:
        arguments = {}
        for position, parameter in zip(kernel._positions, kernel.parameters, strict=True):
            value = json.loads(given.get(str(position)) or given.get(parameter.name, "[]"))
            if not parameter.is_buffer:
                arguments |= {} if value == [] else {parameter.name: value}
            elif parameter.type in FLOATS:
                values = np.roll(pool, position).astype(FLOATS[parameter.type])
                arguments[parameter.name] = np.resize(values, size)
            else:  # The labels hold for the integers that they give, and zeros after them.
                dtype = f"int{max(8, int(parameter.type.lstrip('ui')))}"
                arguments[parameter.name] = np.pad(np.array(value, dtype), (0, size - len(value)))
        report = kernel.run(
            grid=grid and [int(each) for each in grid.split(",")],
            block_dim=blocks and int(blocks),
            **arguments,
        )
        if report.verdict == "clean":
            return [each.tobytes() for each in arguments.values() if isinstance(each, np.ndarray)]
    return None


def find_errors(ours, launches):
    """Describes the errors that are not excepted, and an exception that is not needed."""
    kept, is_needed = KEPT_ERRORS.get(str(launches[0])), False
    for row in launches:
        report = run(ours, *row.flags, "--no-data")
        if report["verdict"] == "incomplete" and str(row) != AMBIGUOUS:
            yield "a run is incomplete"
        for each in errors(report):
            if each["kind"] == kept and not row.is_clean:
                is_needed = True
            else:
                yield f"{each['kind']}: {each['message']}"
    if kept and not is_needed:
        yield f"it is in KEPT_ERRORS, but has no {kept}"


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
    result.problems += find_errors(ours, launches)
    target = hivm.parse(ours).compile(target=first.target, data=False).target
    if vendor_rejects(ours, target):
        result.problems.append("the vendor's parser rejects it")
    if not all(row.is_clean for row in launches):
        return result

    expected = outputs(theirs, first)
    if (expected is None) != (first.path.name == LEAVES_ITS_ARRAYS):
        result.problems.append(f"the vendor's launch is {'not ' * (expected is None)}clean")
    if expected is not None:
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
    # Some kernels print.
    with ThreadPoolExecutor(2) as pool, contextlib.redirect_stdout(io.StringIO()):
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

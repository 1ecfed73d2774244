"""What ten times the kernel costs the inserter and the pruner, on four shapes."""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from _corpus import HIVM_OPT

LONG_KERNEL = runpy.run_path(str(Path(__file__).parents[1] / "Transforms/Inputs/long_kernel.py"))
#: A step has three ops that move or compute data.
STEPS = (3, 10, 33, 100, 333, 1000, 3333)
MAX_RATIO, MAX_MEBIBYTES = 30, 1024


def measure(text):
    """The CPU seconds and the MiB of one process."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(text, file=file, flush=True)
        command = [HIVM_OPT, file.name, "--hivm-insert-sync", "--hivm-prune-sync"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    missed = []
    print("steps   ", *(f"{steps:7}" for steps in STEPS), " worst ratio   MiB")
    for shape in LONG_KERNEL["SHAPES"]:
        runs = [measure(LONG_KERNEL["kernel"](shape, steps)) for steps in STEPS]
        seconds, mebibytes = zip(*runs, strict=True)
        ratio = max(large / small for small, large in zip(seconds, seconds[2:], strict=False))
        times = (f"{each:6.2f}s" for each in seconds)
        print(f"{shape:8}", *times, f"{ratio:12.1f} {max(mebibytes):5.0f}", flush=True)
        missed += [shape] * (ratio > MAX_RATIO or max(mebibytes) > MAX_MEBIBYTES)
    sys.exit(f"over the goal: {', '.join(missed)}" if missed else None)


if __name__ == "__main__":
    main()

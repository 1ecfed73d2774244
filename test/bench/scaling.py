"""How a check grows with iterations and with blocks, and how it compares with ThreadSanitizer."""

import json
import subprocess
import sys
import time

from _corpus import HIVM_RUN

LOOP = HIVM_RUN.parents[2] / "examples/double-buffer.mlir"
THREADS = HIVM_RUN.with_name("bench-threads")
#: A child's own peak would start from that of this interpreter.
PEAK_KIB = ["time", "--format=%M"]


def cost(*command, repeats=2):
    """The seconds and MiB of the quickest run."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run([*PEAK_KIB, *command], capture_output=True, check=True)
        costs.append((time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return min(costs)


def whole_commands():
    command = [HIVM_RUN, LOOP, "--no-data", f"--max-buffer-bytes={2**34}"]
    short, long = (cost(*command, f"--arg=n={n}") for n in (10**6, 10**7))
    print(
        f"10x the iterations (10^7 against 10^6): {long[0] / short[0]:.1f}x the time "
        f"({long[0]:.2f} s against {short[0]:.2f} s), {long[1] / short[1]:.2f}x the memory "
        f"({long[1]:.0f} MiB against {short[1]:.0f} MiB)"
    )
    if b"data race" not in subprocess.run([THREADS, "10000", "buggy"], capture_output=True).stderr:
        sys.exit("ThreadSanitizer misses the race in the buggy twin, so it is no peer")
    threads, _ = cost(THREADS, str(10**6), repeats=1)
    print(
        f"10^6 iterations: {threads / short[0]:.1f}x faster than threads under ThreadSanitizer "
        f"({short[0]:.2f} s against {threads:.2f} s)"
    )


def executor_alone():
    command = [HIVM_RUN.with_name("bench-runtime"), "--benchmark_format=json"]
    nanoseconds = {}
    for row in json.loads(subprocess.check_output(command))["benchmarks"]:
        if row.get("error_occurred"):
            sys.exit(f"{row['name']} is not clean: {row['error_message']}")
        nanoseconds[row["name"]] = row["real_time"] * 1e6 / row["instructions"]
        print(f"  {row['name']}: {nanoseconds[row['name']]:.0f} ns an instruction")
    ratio = nanoseconds["mixedBlocks/24"] / nanoseconds["mixedBlocks/1"]
    print(f"24 blocks against 1: {ratio:.2f}x the cost of an instruction")


if __name__ == "__main__":
    whole_commands()
    executor_alone()

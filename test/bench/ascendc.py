"""What hivm-cc costs: a build against Clang's of the host half, and a loop against that in IR."""

import os
import subprocess
import tempfile
from pathlib import Path

from _corpus import HIVM_RUN

HIVM_CC = HIVM_RUN.with_name("hivm-cc")
RESOURCES = HIVM_RUN.parents[1] / "lib/hivm-cc"
HERE = Path(__file__).parent
SOURCE = HERE / "double-buffer.asc"
TILES = 100_000
ROUNDS = 5


def usage(*command):
    """Processor seconds, which other work on the machine disturbs least, and peak mebibytes."""
    process = subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def compare(name, ours, theirs):
    rounds = [(usage(*ours)[0], usage(*theirs)[0]) for _ in range(ROUNDS)]
    mine, other = map(min, zip(*rounds, strict=True))
    print(f"{name}: {mine / other:.2f}x ({1000 * mine:.0f} ms against {1000 * other:.0f} ms)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        build = [HIVM_CC, SOURCE, "-o", program]
        host_half = ["clang++", "-xc++", SOURCE, "-o", Path(folder, "host"), f"-I{RESOURCES}/cce"]
        compare("build, against the host half", build, [*host_half, f"-L{RESOURCES}", "-lhivm_cce"])

        in_ir = [HIVM_RUN, HERE.parents[1] / "examples/double-buffer.mlir", f"--arg=n={TILES}"]
        for level in ("-O0", "-O2"):
            usage(*build, level)
            compare(f"loop at {level}, against IR", [program, TILES, TILES], in_ir)
        for tiles in (TILES, 10 * TILES):
            print(f"{tiles} tiles through the same 1 MiB: {usage(program, tiles, 1024)[1]:.0f} MiB")

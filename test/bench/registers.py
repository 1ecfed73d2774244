"""A checked GELU of 4096 by 4096 in a register function, against the same formula in NumPy."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from ascendc import HERE, HIVM_CC, ROUNDS, usage

SIDE = 4096
TILES = SIDE * SIDE // 8192


def numpy_seconds() -> float:
    x = np.linspace(-4, 4, SIDE * SIDE, dtype=np.float32)
    start = time.process_time()
    x / (1 + np.exp(-1.595769122 * (x + 0.044715 * (x * x * x))))
    return time.process_time() - start


def launch_seconds(program: Path) -> float:
    command = [str(program), str(TILES), str(TILES)]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        # Before NumPy has grown this process, whose size a child starts from.
        usage(HIVM_CC, HERE / "gelu-registers.asc", "-o", program, "--npu-arch=dav-3510")
        for tiles in (TILES, 10 * TILES):
            print(f"{tiles} tiles through the same 4 MiB: {usage(program, tiles, 64)[1]:.0f} MiB")
        rounds = [(launch_seconds(program), numpy_seconds()) for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(f"GELU: {ours / theirs:.2f}x ({1000 * ours:.0f} ms against {1000 * theirs:.0f} ms)")

"""A checked GELU of 4096x4096 in a SIMT function, against NumPy."""

import tempfile
import time
from pathlib import Path

import numpy as np
from ascendc import HERE, HIVM_CC, usage

SIDE = 4096
TILES = SIDE * SIDE // 8192
ROUNDS = 3


def numpy_seconds(x):
    started = time.process_time()
    x / (1 + np.exp(-1.5957691 * (x + 0.044715 * x * x * x)))
    return time.process_time() - started


if __name__ == "__main__":
    x = (np.arange(SIDE * SIDE) % 1001 * 0.008 - 4).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "gelu")
        usage(HIVM_CC, HERE / "simt-gelu.asc", "--npu-arch=dav-3510", "-O2", "-o", program)
        rounds = [(usage(program, TILES, TILES)[0], numpy_seconds(x)) for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(f"GELU, against NumPy: {ours / theirs:.1f}x ({ours:.2f} s against {theirs:.3f} s)")
        for tiles in (TILES // 10, TILES):
            # A child of this process would start with its peak.
            peak = Path(folder, "peak")
            usage("time", "-f%M", "-o", peak, program, tiles, 64)
            print(f"{tiles} tiles through the same 2 MiB: {int(peak.read_text()) / 1024:.0f} MiB")

"""Adds two vectors whose length is no multiple of the block. Usage: vector_add.py [TARGET]"""

import sys

import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def add_kernel(x, y, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    total = tl.load(x + offsets, mask=inside) + tl.load(y + offsets, mask=inside)
    tl.store(out + offsets, total, mask=inside)


def add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    out = np.empty_like(x)
    add_kernel[(triton.cdiv(x.size, 1024),)](x, y, out, x.size, BLOCK=1024)
    return out


def main() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 5000), dtype=np.float32)
    np.testing.assert_array_equal(add(x, y), x + y)
    print("vector add is clean and matches NumPy")


if __name__ == "__main__":
    hivm.triton.install(*sys.argv[1:])
    main()

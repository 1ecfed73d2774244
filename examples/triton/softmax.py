"""A softmax in which each program takes every n-th row. Usage: softmax.py [TARGET]"""

import sys

import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def softmax_kernel(x, out, rows, columns, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    inside = offsets < columns
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * columns + offsets, mask=inside, other=-float("inf"))
        weights = tl.exp(values - tl.max(values, axis=0))
        tl.store(out + row * columns + offsets, weights / tl.sum(weights, axis=0), mask=inside)


def softmax(x: np.ndarray, programs: int = 48) -> np.ndarray:
    rows, columns = x.shape
    out = np.empty_like(x)
    block = triton.next_power_of_2(columns)
    softmax_kernel[(min(rows, programs),)](x, out, rows, columns, BLOCK=block)
    return out


def reference(x: np.ndarray) -> np.ndarray:
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((150, 781), dtype=np.float32)
    np.testing.assert_allclose(softmax(x), reference(x), rtol=1e-5)
    print("softmax is clean and matches NumPy")


if __name__ == "__main__":
    hivm.triton.install(*sys.argv[1:])
    main()

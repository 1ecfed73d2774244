"""Two tests of one Triton kernel. The second fails on purpose: its last block needs a mask."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def double(x, out, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + offsets, 2 * tl.load(x + offsets))


def check(size: int) -> None:
    x = np.arange(size, dtype=np.float32)
    out = np.zeros_like(x)
    double[(triton.cdiv(size, 256),)](x, out, BLOCK=256)
    np.testing.assert_array_equal(out, 2 * x)


def test_whole_blocks() -> None:
    check(1024)


def test_ragged_end() -> None:
    check(1000)

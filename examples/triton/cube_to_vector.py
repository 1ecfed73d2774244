"""The cube hands a product to the vector cores through memory. Usage: cube_to_vector.py [TARGET]

Delete either `sync_block` call to see it reported.
"""

import sys

import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def hand_off_kernel(a, b, product, out, N: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    own = tl.program_id(0) * N * N + tile
    tl.store(product + own, tl.dot(tl.load(a + own), tl.load(b + tile)))
    tl.sync_block_set("cube", "vector", 5)

    tl.sync_block_wait("cube", "vector", 5)
    tl.store(out + own, tl.exp(tl.load(product + own)))


def exp_of_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    batch, n, _ = a.shape
    product, out = np.empty(a.shape, np.float32), np.empty(a.shape, np.float32)
    hand_off_kernel[(batch,)](a, b, product, out, N=n, disable_auto_inject_block_sync=True)
    return out


def main() -> None:
    random = np.random.default_rng(0)
    a = random.uniform(-0.5, 0.5, (3, 32, 32)).astype(np.float16)
    b = random.uniform(-0.5, 0.5, (32, 32)).astype(np.float16)
    expected = np.exp(a.astype(np.float32) @ b.astype(np.float32))
    np.testing.assert_allclose(exp_of_product(a, b), expected, rtol=1e-5)
    print("the hand-off is clean and matches NumPy")


if __name__ == "__main__":
    hivm.triton.install(*sys.argv[1:])
    main()

"""A tiled f16 matrix product with ragged edges. Usage: matmul.py [TARGET]"""

import sys

import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def matmul_kernel(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, BK):
        inner = start + tl.arange(0, BK)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0.0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


def matmul(
    a: np.ndarray, b: np.ndarray, tile: tuple[int, int, int] = (128, 256, 128)
) -> np.ndarray:
    (m, k), n = a.shape, b.shape[1]
    c = np.empty((m, n), np.float16)
    matmul_kernel[(triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1]))](a, b, c, m, n, k, *tile)
    return c


def reference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(a, np.float32) @ np.asarray(b, np.float32)


def main() -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((200, 300)).astype(np.float16)
    b = random.standard_normal((300, 280)).astype(np.float16)
    np.testing.assert_allclose(matmul(a, b), reference(a, b), rtol=1e-3, atol=1e-3)
    print("matmul is clean and matches NumPy")


if __name__ == "__main__":
    hivm.triton.install(*sys.argv[1:])
    main()

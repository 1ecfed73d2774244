"""C = LeakyRelu(A B), with K cut in 8. Usage: matmul_leaky_relu.py [TARGET]

In each block, one vector core casts a slice of A to f16 and the other a slice of B. The cube core
multiplies them and adds into C. When all cube cores are done, each vector core finishes two rows.
"""

import sys

import numpy as np

import hivm
import hivm.language as tl
import hivm.language.extension as al


@hivm.jit
def matmul_leaky_relu(a, b, c, half_a, half_b, M: tl.constexpr, K: tl.constexpr, N: tl.constexpr):
    block = tl.program_id(0)
    rows, columns = tl.arange(0, M), tl.arange(0, N)
    depths = block * (K // 8) + tl.arange(0, K // 8)
    in_a = rows[:, None] * K + depths[None, :]
    in_b = depths[:, None] * N + columns[None, :]

    with al.scope(core_mode="vector"):
        if al.sub_vec_id() == 0:
            tl.store(half_a + in_a, tl.load(a + in_a).to(tl.float16))
        else:
            tl.store(half_b + in_b, tl.load(b + in_b).to(tl.float16))
        al.sync_block_set("vector", "cube", 0)

    with al.scope(core_mode="cube"):
        # This wait passes when both vector cores of the block have set the flag.
        al.sync_block_wait("vector", "cube", 0)
        product = tl.dot(tl.load(half_a + in_a), tl.load(half_b + in_b))
        tl.atomic_add(c + rows[:, None] * N + columns[None, :], product)
        al.sync_block_all("all_cube", 1)
        al.sync_block_set("cube", "vector", 2)

    with al.scope(core_mode="vector"):
        own_rows = 4 * block + 2 * al.sub_vec_id() + tl.arange(0, 2)
        own = c + own_rows[:, None] * N + columns[None, :]
        al.sync_block_wait("cube", "vector", 2)
        values = tl.load(own)
        tl.store(own, tl.maximum(values, values * 0.001))


def main() -> None:
    generator = np.random.default_rng(0)
    a = generator.integers(0, 256, (32, 32), np.uint8)
    b = generator.integers(0, 256, (32, 64), np.uint8)
    c = np.zeros((32, 64), np.float32)
    halves = np.zeros(a.shape, np.float16), np.zeros(b.shape, np.float16)
    matmul_leaky_relu[(8,)](a, b, c, *halves, M=32, K=32, N=64)
    product = a.astype(np.float32) @ b.astype(np.float32)
    np.testing.assert_array_equal(c, np.maximum(product, 0.001 * product))
    print("the product is clean and matches NumPy")


if __name__ == "__main__":
    hivm.set_target(sys.argv[1] if sys.argv[1:] else "dav-2201")
    main()

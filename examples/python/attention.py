"""Attention, with the cube's and the vector cores' work ordered by hand.

Usage: attention.py [TARGET]

A block takes TILE queries. For each tile of keys, its cube core computes scores, its vector cores
turn half of the rows each into weights, and the cube core multiplies these by the values. The three
pass through global memory. Each wait also shows that the buffer written next is free again.
"""

import sys

import numpy as np

import hivm
import hivm.language as tl
import hivm.language.extension as al

SCORES_READY, WEIGHTS_READY, PARTS_READY = 0, 1, 2


@hivm.jit
def tile(matrix, first_row, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = first_row + tl.arange(0, ROWS)
    return matrix + rows[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@hivm.jit
def attention(q, k, v, out, scores, weights, parts, keys, TILE: tl.constexpr, D: tl.constexpr):
    first = tl.program_id(0) * TILE

    with al.scope(core_mode="cube"):
        queries = tl.load(tile(q, first, TILE, D))
        for key in range(0, keys, TILE):
            products = tl.dot(queries, tl.trans(tl.load(tile(k, key, TILE, D))))
            tl.store(tile(scores, first, TILE, TILE), products)
            al.sync_block_set("cube", "vector", SCORES_READY)

            al.sync_block_wait("vector", "cube", WEIGHTS_READY)
            part = tl.dot(tl.load(tile(weights, first, TILE, TILE)), tl.load(tile(v, key, TILE, D)))
            tl.store(tile(parts, first, TILE, D), part)
            al.sync_block_set("cube", "vector", PARTS_READY)

    with al.scope(core_mode="vector"):
        HALF: tl.constexpr = TILE // al.sub_vec_num()
        own = first + al.sub_vec_id() * HALF
        peak = tl.full([HALF], -float("inf"), tl.float32)
        total = tl.zeros([HALF], tl.float32)
        result = tl.zeros([HALF, D], tl.float32)
        for _ in range(0, keys, TILE):
            al.sync_block_wait("cube", "vector", SCORES_READY)
            scaled = tl.load(tile(scores, own, HALF, TILE)) * D**-0.5
            new_peak = tl.maximum(peak, tl.max(scaled, axis=1))
            share = tl.exp(scaled - new_peak[:, None])
            tl.store(tile(weights, own, HALF, TILE), share.to(tl.float16))
            al.sync_block_set("vector", "cube", WEIGHTS_READY)

            decay = tl.exp(peak - new_peak)
            peak = new_peak
            total = total * decay + tl.sum(share, axis=1)
            al.sync_block_wait("cube", "vector", PARTS_READY)
            result = result * decay[:, None] + tl.load(tile(parts, own, HALF, D))
        tl.store(tile(out, own, HALF, D), result / total[:, None])


def main() -> None:
    generator = np.random.default_rng(0)
    queries, keys, size, depth = 128, 256, 64, 32
    q, k, v = (generator.standard_normal((n, depth)).astype("f2") for n in (queries, keys, keys))
    out, parts = np.zeros((2, queries, depth), np.float32)
    scores, weights = np.zeros((queries, size), np.float32), np.zeros((queries, size), np.float16)
    attention[(queries // size,)](q, k, v, out, scores, weights, parts, keys, TILE=size, D=depth)

    shares = np.exp(q.astype(np.float64) @ k.T / np.sqrt(depth))
    np.testing.assert_allclose(out, shares / shares.sum(axis=1, keepdims=True) @ v, atol=1e-3)
    print("attention is clean and matches NumPy")


if __name__ == "__main__":
    hivm.set_target(sys.argv[1] if sys.argv[1:] else "dav-2201")
    main()

"""exp(A·B)·B on dav-3510, where no intermediate result leaves the chip.

Delete any `sync_block` call to see it reported.
"""

import numpy as np

import hivm.triton

# Before the imports below, which Triton-Ascend 3.2.0 lacks.
if __name__ == "__main__":
    hivm.triton.install("dav-3510")

import triton
import triton.extension.buffer.language as bl
import triton.language as tl
import triton.language.extra.cann.extension as al
from triton.language.extra.cann.extension import PIPE


@triton.jit
def tile(array, row, rows, ROWS: tl.constexpr, N: tl.constexpr):
    return tl.make_block_ptr(array, (rows, N), (N, 1), (row, 0), (ROWS, N), (1, 0))


@triton.jit
def hand_over_kernel(a, b, out, rows, N: tl.constexpr):
    HALF: tl.constexpr = N // 2
    SPLIT: tl.constexpr = al.FixpipeDualDstMode.ROW_SPLIT
    first_row = tl.program_id(0) * N
    scores = bl.alloc(tl.float32, [HALF, N], al.ascend_address_space.UB)
    result = bl.alloc(tl.float32, [HALF, N], al.ascend_address_space.UB)
    weights = bl.alloc(tl.float16, [N // 16, N // 16, 16, 16], al.ascend_address_space.L1)

    with al.scope(core_mode="cube"):
        left, right = tl.load(tile(a, first_row, rows, N, N)), tl.load(tile(b, 0, N, N, N))
        al.fixpipe(tl.dot(left, right), scores, dual_dst_mode=SPLIT)
        al.sync_block_set("cube", "vector", 0, PIPE.PIPE_FIX, PIPE.PIPE_V)

        al.sync_block_wait("vector", "cube", 1, PIPE.PIPE_MTE3, PIPE.PIPE_MTE1)
        left = weights.to_tensor(target_shape=[N, N])
        al.fixpipe(tl.dot(left, right), result, dual_dst_mode=SPLIT)
        al.sync_block_set("cube", "vector", 2, PIPE.PIPE_FIX, PIPE.PIPE_MTE3)

    with al.scope(core_mode="vector"):
        own = al.sub_vec_id().to(tl.int32) * HALF
        al.sync_block_wait("cube", "vector", 0, PIPE.PIPE_FIX, PIPE.PIPE_V)
        powers = tl.exp(scores.to_tensor()).to(tl.float16)
        # The cube reads columns of 16 by 16 blocks.
        columns = tl.permute(powers.reshape(HALF, N // 16, 16), (1, 0, 2))
        blocks = bl.to_buffer(
            columns.reshape(N // 16, HALF // 16, 16, 16), al.ascend_address_space.UB
        )
        al.copy(blocks, weights.subview([0, own // 16, 0, 0], blocks.shape, [1, 1, 1, 1]))
        al.sync_block_set("vector", "cube", 1, PIPE.PIPE_MTE3, PIPE.PIPE_MTE1)

        al.sync_block_wait("cube", "vector", 2, PIPE.PIPE_FIX, PIPE.PIPE_MTE3)
        tl.store(tile(out, first_row + own, rows, HALF, N), result.to_tensor())


def main() -> None:
    random = np.random.default_rng(0)
    a = random.uniform(-0.5, 0.5, (3 * 32, 32)).astype(np.float16)
    b = random.uniform(-0.5, 0.5, (32, 32)).astype(np.float16)
    out = np.empty(a.shape, np.float32)
    hand_over_kernel[(3,)](a, b, out, len(a), N=32, disable_auto_inject_block_sync=True)

    weights = np.exp(a.astype(np.float32) @ b.astype(np.float32))
    np.testing.assert_allclose(out, weights @ b.astype(np.float32), atol=1e-2)
    print("the hand-over is clean and matches NumPy")


if __name__ == "__main__":
    main()

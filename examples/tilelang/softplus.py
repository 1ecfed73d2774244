"""log(1 + exp(x)) in TileLang's SIMT threads, with two slots and flags placed by hand.

python -m hivm softplus.py
"""

import numpy as np
import tilelang
import tilelang.ascend.language as T
import torch

CORES, TILES, TILE = 4, 6, 512
SIZE = CORES * TILES * TILE


@T.prim_func
def softplus(x: T.Tensor((SIZE,), "float32"), y: T.Tensor((SIZE,), "float32")):
    with T.Kernel(CORES) as core:
        ub = T.alloc_shared((2, TILE), "float32")
        T.ascend_set_flag("MTE3_MTE2", 0)
        T.ascend_set_flag("MTE3_MTE2", 1)
        for tile in range(TILES):
            slot = tile % 2
            first = (core * TILES + tile) * TILE

            T.ascend_wait_flag("MTE3_MTE2", slot)
            T.copy(x[first : first + TILE], ub[slot, :])
            T.ascend_set_flag("MTE2_V", slot)

            T.ascend_wait_flag("MTE2_V", slot)
            with T.SimtVF(threads=128):
                for i in T.Parallel(TILE):
                    ub[slot, i] = T.log(1 + T.exp(ub[slot, i]))
            T.ascend_set_flag("V_MTE3", slot)

            T.ascend_wait_flag("V_MTE3", slot)
            T.copy(ub[slot, :], y[first : first + TILE])
            T.ascend_set_flag("MTE3_MTE2", slot)
        T.ascend_wait_flag("MTE3_MTE2", 0)
        T.ascend_wait_flag("MTE3_MTE2", 1)


def main() -> None:
    by_hand = {tilelang.PassConfigKey.TL_ENABLE_AUTO_SCHEDULE: False}
    kernel = tilelang.compile(softplus, out_idx=-1, target="ascend", pass_configs=by_hand)
    x = np.random.default_rng(0).standard_normal(SIZE, np.float32)
    y = kernel(torch.from_numpy(x).npu())
    np.testing.assert_allclose(y.cpu().numpy(), np.logaddexp(0, x), rtol=1e-5)
    print("the result is right")


if __name__ == "__main__":
    main()

"""y = a * x + y in pyasc, with two slots and flags placed by hand.

python -m hivm saxpy.py
"""

import asc
import asc.lib.runtime as rt
import numpy as np
from asc.runtime import config

CORES, TILES, TILE = 4, 6, 256


@asc.jit
def saxpy_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, a: float):
    first = asc.get_block_idx() * TILES * TILE
    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + first, TILES * TILE)
    y_gm.set_global_buffer(y + first, TILES * TILE)
    x_ub = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 2 * TILE)
    y_ub = asc.LocalTensor(y.dtype, asc.TPosition.VECIN, 2 * TILE * x.dtype.sizeof(), 2 * TILE)

    asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 1)
    for tile in range(TILES):
        slot = tile % 2
        x_tile = x_ub[slot * TILE :]
        y_tile = y_ub[slot * TILE :]

        asc.wait_flag(asc.HardEvent.MTE3_MTE2, slot)
        asc.data_copy(x_tile, x_gm[tile * TILE :], TILE)
        asc.data_copy(y_tile, y_gm[tile * TILE :], TILE)
        asc.set_flag(asc.HardEvent.MTE2_V, slot)

        asc.wait_flag(asc.HardEvent.MTE2_V, slot)
        asc.muls(x_tile, x_tile, a, TILE)
        asc.add(y_tile, x_tile, y_tile, TILE)
        asc.set_flag(asc.HardEvent.V_MTE3, slot)

        asc.wait_flag(asc.HardEvent.V_MTE3, slot)
        asc.data_copy(y_gm[tile * TILE :], y_tile, TILE)
        asc.set_flag(asc.HardEvent.MTE3_MTE2, slot)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 1)


def main() -> None:
    config.set_platform(config.Backend.NPU)
    x, y = np.random.default_rng(0).random((2, CORES * TILES * TILE), np.float32)
    expected = 3 * x + y
    saxpy_kernel[CORES, rt.current_stream()](x, y, 3.0)
    np.testing.assert_allclose(y, expected, rtol=1e-6)
    print("the result is right")


if __name__ == "__main__":
    main()

"""A softmax that loads the next row while it computes this one. Usage: softmax.py [TARGET]"""

import sys

import numpy as np

import hivm
import hivm.language as tl
import hivm.language.extension as al
from hivm.language.extension import PIPE

LOAD, COMPUTE, STORE = PIPE.PIPE_MTE2, PIPE.PIPE_V, PIPE.PIPE_MTE3


@hivm.jit
def softmax(x, out, rows, columns, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    inside = offsets < columns
    with al.scope(core_mode="vector", disable_auto_sync=True):
        for slot in tl.static_range(2):  # Both slots of both buffers start free.
            al.set_flag(COMPUTE, LOAD, slot)
            al.set_flag(STORE, COMPUTE, slot)

        for turn in range(tl.cdiv(rows - tl.program_id(0), tl.num_programs(0))):
            slot = turn % 2
            row = (tl.program_id(0) + turn * tl.num_programs(0)) * columns + offsets

            al.wait_flag(COMPUTE, LOAD, slot)
            values = tl.load(x + row, mask=inside, other=-float("inf"))
            al.multibuffer(values, 2)
            al.set_flag(LOAD, COMPUTE, slot)

            al.wait_flag(LOAD, COMPUTE, slot)
            al.pipe_barrier(COMPUTE)
            weights = tl.exp(values - tl.max(values, axis=0, keep_dims=True))
            al.set_flag(COMPUTE, LOAD, slot)

            al.wait_flag(STORE, COMPUTE, slot)
            al.pipe_barrier(COMPUTE)
            result = weights / tl.sum(weights, axis=0, keep_dims=True)
            al.multibuffer(result, 2)
            al.set_flag(COMPUTE, STORE, slot)

            al.wait_flag(COMPUTE, STORE, slot)
            tl.store(out + row, result, mask=inside)
            al.set_flag(STORE, COMPUTE, slot)

        for slot in tl.static_range(2):
            al.wait_flag(COMPUTE, LOAD, slot)
            al.wait_flag(STORE, COMPUTE, slot)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((37, 781), dtype=np.float32)
    out = np.empty_like(x)
    softmax[(4,)](x, out, *x.shape, BLOCK=hivm.next_power_of_2(x.shape[1]))
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    np.testing.assert_allclose(out, weights / weights.sum(axis=1, keepdims=True), rtol=1e-5)
    print("softmax is clean and matches NumPy")


if __name__ == "__main__":
    hivm.set_target(sys.argv[1] if sys.argv[1:] else "dav-2201")
    main()

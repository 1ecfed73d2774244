"""One vector core adds two arrays, with its own flags. Usage: add.py [TARGET]"""

import sys

import numpy as np

import hivm
import hivm.language as tl
import hivm.language.extension as al
from hivm.language.extension import PIPE


@hivm.jit
def add(x, y, out, N: tl.constexpr):
    offsets = tl.arange(0, N)
    with al.scope(core_mode="vector", disable_auto_sync=True):
        a = tl.load(x + offsets)
        b = tl.load(y + offsets)
        al.set_flag(PIPE.PIPE_MTE2, PIPE.PIPE_V, 0)
        al.wait_flag(PIPE.PIPE_MTE2, PIPE.PIPE_V, 0)
        total = a + b
        # Each ordered pair of pipes has its own ids.
        al.set_flag(PIPE.PIPE_V, PIPE.PIPE_MTE3, 0)
        al.wait_flag(PIPE.PIPE_V, PIPE.PIPE_MTE3, 0)
        tl.store(out + offsets, total)


def main() -> None:
    index = np.arange(64, dtype=np.float32)
    x, y, out = 0.25 * index, 0.5 * (64 - index), np.zeros_like(index)
    add[(1,)](x, y, out, N=64)
    np.testing.assert_array_equal(out, x + y)
    print("add is clean and matches NumPy")


if __name__ == "__main__":
    hivm.set_target(sys.argv[1] if sys.argv[1:] else "dav-2201")
    main()

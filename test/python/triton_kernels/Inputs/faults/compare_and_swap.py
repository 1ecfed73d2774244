# miscompile: triton-adapter-opt
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(cells, old):
    at = tl.arange(0, 8)
    tl.store(old + at, tl.atomic_cas(cells + at, at * 0, at + 1))


hivm.triton.install("dav-2201", compare=True)
kernel[(1,)](np.zeros(8, np.int32), np.zeros(8, np.int32))

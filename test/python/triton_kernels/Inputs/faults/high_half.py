# miscompile: triton-adapter-opt
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(x):
    values = tl.load(x + tl.arange(0, 8))
    tl.store(x + tl.arange(0, 8), tl.umulhi(values, values))


hivm.triton.install("dav-2201", compare=True)
kernel[(1,)](np.full(8, 3 << 30, np.uint32))

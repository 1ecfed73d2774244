# miscompile: hivm-plan-memory
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(x, out):
    tl.store(out + tl.arange(0, 2), tl.histogram(tl.load(x + tl.arange(0, 64)), 2))


hivm.triton.install("dav-2201", compare=True)
kernel[(1,)](np.arange(64, dtype=np.int32) % 4, np.zeros(2, np.int32))

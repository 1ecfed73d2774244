# miscompile: hivm-normalize-matmul
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(a, b, out, n):
    r, c = tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    product = tl.dot(tl.load(a + r * 32 + c), tl.load(b + r * 32 + c, c < n, 0.0))
    tl.store(out + tl.arange(0, 32), tl.sum(product, 1))


hivm.triton.install("dav-2201", compare=True)
a, b, out = np.random.default_rng(0).integers(-2, 3, (3, 1024)).astype(np.float32)
kernel[(1,)](a, b, out, 8)

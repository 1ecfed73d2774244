# miscompile: hivm-split-mix-kernel
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(a, b, out, n):
    r, c = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    at = r * 16 + c
    for tile in range(n):
        here = tile * 256 + at
        x, y = tl.load(a + here, r < n * 4, 0.0), tl.load(b + here, r < n * 4, 0.0)
        tl.store(out + here, tl.dot(x, y) * y + tl.trans(tl.dot(y * 2, x)), r < n * 4)


hivm.triton.install("dav-2201", compare=True)
a, b, out = np.random.default_rng(0).integers(-2, 3, (3, 1024)).astype(np.float32)
kernel[(1,)](a, b, out, 4)

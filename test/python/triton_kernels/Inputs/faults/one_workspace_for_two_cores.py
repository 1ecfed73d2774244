# error: race
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(a, b, out, n):
    r, c = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    at = r * 16 + c
    x, y = tl.load(a + at), tl.zeros((16, 16), tl.float32)
    for i in range(2):
        if i == 0:
            y -= x
        else:
            x += tl.sum(y, 0)[None, :]
    if n > 1:
        y = tl.dot(tl.load(b + at), x)
    tl.store(out + 256 + at, tl.sum(tl.load(a + at), 1)[:, None] + 1)
    tl.store(out + at, y)


hivm.triton.install("dav-2201", compare=True)
a, b, out = np.random.default_rng(0).integers(-2, 3, (3, 1024)).astype(np.float32)
kernel[(1,)](a, b, out, 4)

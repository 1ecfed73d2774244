# error: misaligned
import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def kernel(a, b, out):
    r, c = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    at = r * 16 + c
    x, zeros = tl.load(a + at), tl.zeros((16, 16), tl.float32)
    tl.store(out + at, tl.dot(x.to(tl.float16), zeros.to(tl.float16)))
    tl.store(out + 256 + tl.arange(0, 16), tl.max(x, 0))


hivm.triton.install("dav-3510", compare=True)
a, b, out = np.random.default_rng(0).integers(-2, 3, (3, 1024)).astype(np.float32)
kernel[(1,)](a, b, out)

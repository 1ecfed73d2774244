"""Attention with a running softmax, on cube and vector cores. Usage: flash_attention.py [TARGET]"""

import sys

import numpy as np
import triton
import triton.language as tl

import hivm.triton


@triton.jit
def attention_kernel(q, k, v, out, length, scale, D: tl.constexpr, BLOCK: tl.constexpr):
    tile = tl.arange(0, BLOCK)[:, None] * D + tl.arange(0, D)[None, :]
    own = tl.program_id(0) * BLOCK * D + tile
    queries = tl.load(q + own)
    peak = tl.full((BLOCK,), -float("inf"), tl.float32)
    weight_sum = tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK, D), tl.float32)
    for start in range(0, length, BLOCK):
        scores = tl.dot(queries, tl.trans(tl.load(k + start * D + tile))) * scale
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        weight_sum = weight_sum * decay + tl.sum(weights, axis=1)
        values = tl.load(v + start * D + tile)
        total = total * decay[:, None] + tl.dot(weights.to(tl.float16), values)
        peak = new_peak
    tl.store(out + own, (total / weight_sum[:, None]).to(tl.float16))


def attention(q: np.ndarray, k: np.ndarray, v: np.ndarray, block: int = 64) -> np.ndarray:
    """The sequence's length is a multiple of `block`."""
    length, depth = q.shape
    out = np.empty_like(q)
    attention_kernel[(length // block,)](q, k, v, out, length, depth**-0.5, D=depth, BLOCK=block)
    return out


def reference(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = np.asarray(q, np.float32) @ np.asarray(k, np.float32).T * q.shape[1] ** -0.5
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights @ np.asarray(v, np.float32) / weights.sum(axis=1, keepdims=True)


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, 256, 64)).astype(np.float16)
    np.testing.assert_allclose(attention(q, k, v), reference(q, k, v), rtol=2e-3, atol=1e-3)
    print("flash attention is clean and matches NumPy")


if __name__ == "__main__":
    hivm.triton.install(*sys.argv[1:])
    main()

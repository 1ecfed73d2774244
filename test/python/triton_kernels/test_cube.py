"""Kernels with matrix products, against NumPy."""

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal


@triton.jit
def linear(a, b, bias, out, k, N: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.arange(0, N)
    total = tl.zeros((BLOCK, N), out.dtype.element_ty)
    for start in range(0, k, BLOCK):
        inner = start + tl.arange(0, BLOCK)
        left = tl.load(a + rows * k + inner[None, :])
        total += tl.dot(left, tl.load(b + inner[:, None] * N + columns[None, :]))
    tl.store(out + rows * N + columns[None, :], total + tl.load(bias + columns)[None, :])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
def test_matmul_with_bias(normal, dtype):
    a, b, bias = normal(64, 96, dtype=dtype), normal(96, 64, dtype=dtype), normal(64)
    out = np.empty((64, 64), np.float32)
    linear[(2,)](a, b, bias, out, 96, 64, 32)
    assert_allclose(out, a.astype(np.float32) @ b.astype(np.float32) + bias, atol=1e-4)


def test_int8_matmul_with_bias(normal):
    a, b = (normal(64, 96) * 30).astype(np.int8), (normal(96, 64) * 30).astype(np.int8)
    bias, out = (normal(64) * 1000).astype(np.int32), np.empty((64, 64), np.int32)
    linear[(2,)](a, b, bias, out, 96, 64, 32)
    assert_array_equal(out, a.astype(np.int32) @ b.astype(np.int32) + bias)


@triton.jit
def gram(a, b, out, depth, N: tl.constexpr):
    rows = tl.arange(0, N)[:, None]
    total = tl.zeros((N, N), tl.float32)
    for start in range(0, depth, N):
        inner = start + tl.arange(0, N)[None, :]
        left = tl.load(a + rows * depth + inner, inner < depth, 0)
        right = tl.load(b + rows * depth + inner, inner < depth, 0)
        total += tl.dot(left, tl.trans(right))
    tl.store(out + rows * N + tl.arange(0, N)[None, :], total)


def test_masked_product_with_a_transposed_factor(normal):
    """The pipeline for vector kernels, which `mix_mode` turns away from, gets this one wrong."""
    (a, b), out = normal(2, 32, 72, dtype=np.float16), np.empty((32, 32), np.float32)
    gram[(1,)](a, b, out, 72, 32)
    assert_allclose(out, a.astype(np.float32) @ b.astype(np.float32).T, atol=1e-4)


@triton.jit
def two_layers(x, first, second, out, N: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    own = tl.program_id(0) * N * N + tile
    hidden = tl.dot(tl.load(x + own), tl.load(first + tile))
    hidden = tl.where(hidden > 0, hidden, 0.125 * hidden).to(tl.float16)
    tl.store(out + own, tl.dot(hidden, tl.trans(tl.load(second + tile))))


def test_two_layers_with_an_activation_between(normal):
    x, (first, second) = normal(3, 32, 32, dtype=np.float16), normal(2, 32, 32, dtype=np.float16)
    out = np.empty((3, 32, 32), np.float32)
    two_layers[(3,)](x, first, second, out, 32)
    hidden = x.astype(np.float32) @ first
    assert_allclose(out, np.where(hidden > 0, hidden, hidden / 8) @ second.T, atol=0.05)


@triton.jit
def causal_attention(q, k, v, out, LENGTH: tl.constexpr, D: tl.constexpr):
    positions = tl.arange(0, LENGTH)
    at = (tl.program_id(0) * LENGTH + positions[:, None]) * D + tl.arange(0, D)[None, :]
    scores = tl.dot(tl.load(q + at), tl.trans(tl.load(k + at))) * 0.125
    scores = tl.where(positions[:, None] >= positions[None, :], scores, -1e9)
    weights = tl.exp(scores - tl.max(scores, axis=1)[:, None])
    weights = weights / tl.sum(weights, axis=1)[:, None]
    tl.store(out + at, tl.dot(weights.to(tl.float16), tl.load(v + at)))


def test_causal_attention(normal):
    q, k, v = normal(3, 2, 32, 64, dtype=np.float16)
    out = np.empty(q.shape, np.float32)
    causal_attention[(2,)](q, k, v, out, 32, 64)
    weights = np.tril(np.exp(q.astype(np.float32) @ k.transpose(0, 2, 1) / 8))
    assert_allclose(out, weights / weights.sum(-1, keepdims=True) @ v, atol=2e-3)


@triton.jit
def sum_of_products(a, b, out, n):
    line = tl.arange(0, 32)
    at = line[:, None] * 32 + line[None, :]
    total = 0.0
    for i in range(n):
        left = tl.load(a + i * 1024 + at).to(tl.float32)
        total += tl.sum(tl.dot(left, tl.load(b + at).to(tl.float32)))
    tl.store(out + line * 2, tl.zeros([32], tl.float32) + total)


@pytest.mark.filterwarnings("ignore::hivm.SyncWarning")
def test_a_product_of_two_halves_is_the_same_to_both_vector_cores():
    out = np.zeros(64, np.float32)
    sum_of_products[(1,)](np.ones((3, 32, 32), np.float16), np.ones((32, 32), np.float16), out, 3)
    assert_array_equal(out[::2], 3 * 32**3)


@triton.jit
def square_doubled(x, out):
    at = tl.program_id(0) * 256 + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tile = tl.load(x + at) * 2
    tl.store(out + at, tl.dot(tile, tile))


def test_a_grid_that_is_folded_into_a_pipelined_loop(monkeypatch):
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    x, out = np.ones((2, 110, 256), np.float32)
    square_doubled[(110,)](x, out)
    assert_array_equal(out, 64)

"""Kernels that work element by element, against NumPy."""

import math

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

N = 2500
GRID = (3,)


@triton.jit
def tile(n):
    offsets = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    return offsets, offsets < n


@triton.jit
def axpy(x, y, a, n):
    at, inside = tile(n)
    tl.store(y + at, a * tl.load(x + at, inside) + tl.load(y + at, inside), inside)


@pytest.mark.parametrize("n", [N, 2049, 3072])
def test_axpy_in_place_with_a_ragged_tail(normal, n):
    x, y = normal(3072), normal(3072)
    expected = np.concatenate([0.5 * x[:n] + y[:n], y[n:]])
    axpy[GRID](x, y, 0.5, n)
    assert_allclose(y, expected, rtol=1e-6)


@triton.jit
def gelu(x, out, n):
    at, inside = tile(n)
    value = tl.load(x + at, inside)
    tl.store(out + at, 0.5 * value * (1 + tl.erf(value * 0.7071067811865476)), inside)


def test_gelu(normal):
    x, out = normal(N), np.empty(N, np.float32)
    gelu[GRID](x, out, N)
    assert_allclose(out, [0.5 * v * (1 + math.erf(v / 2**0.5)) for v in x.tolist()], atol=1e-5)


@triton.jit
def swiglu(gate, up, out, n):
    at, inside = tile(n)
    value = tl.load(gate + at, inside).to(tl.float32)
    result = value * tl.sigmoid(value) * tl.load(up + at, inside).to(tl.float32)
    tl.store(out + at, result.to(out.dtype.element_ty), inside)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2**-10), (bfloat16, 2**-7)])
def test_swiglu(normal, dtype, tolerance):
    gate, up, out = normal(N, dtype=dtype), normal(N, dtype=dtype), np.empty(N, dtype)
    swiglu[GRID](gate, up, out, N)
    g = gate.astype(np.float32)
    expected = g / (1 + np.exp(-g)) * up.astype(np.float32)
    assert_allclose(out.astype(np.float32), expected, rtol=tolerance, atol=1e-6)


@triton.jit
def dropout(x, keep, out, p, n):
    at, inside = tile(n)
    kept = tl.load(keep + at, inside) != 0
    tl.store(out + at, tl.where(kept, tl.load(x + at, inside) / (1 - p), 0.0), inside)


def test_dropout_with_a_boolean_mask(normal):
    x, keep, out = normal(N), normal(N) > -0.5, np.empty(N, np.float32)
    dropout[GRID](x, keep, out, 0.25, N)
    assert_allclose(out, np.where(keep, x / 0.75, 0), rtol=1e-6)


@triton.jit
def mix_bits(x, out, n):
    at, inside = tile(n)
    value = tl.load(x + at, inside)
    tl.store(out + at, ((value ^ (value >> 7)) * 31 + at) & 0xFFFFF, inside)


def test_integer_hash(normal):
    x, out = (normal(N) * 1e6).astype(np.int32), np.empty(N, np.int32)
    mix_bits[GRID](x, out, N)
    assert_array_equal(out, ((x ^ (x >> 7)) * 31 + np.arange(N)) & 0xFFFFF)


@triton.jit
def adam(weights, gradients, first, second, rate, n):
    at, inside = tile(n)
    gradient = tl.load(gradients + at, inside)
    mean = 0.9 * tl.load(first + at, inside) + 0.1 * gradient
    variance = 0.99 * tl.load(second + at, inside) + 0.01 * gradient * gradient
    step = rate * mean / (tl.sqrt(variance) + 1e-6)
    tl.store(weights + at, tl.load(weights + at, inside) - step, inside)
    tl.store(first + at, mean, inside)
    tl.store(second + at, variance, inside)


def test_adam_step(normal):
    weights, gradients, first, second = normal(N), normal(N), normal(N), normal(N) ** 2
    mean, variance = 0.9 * first + 0.1 * gradients, 0.99 * second + 0.01 * gradients**2
    expected = weights - 0.01 * mean / (np.sqrt(variance) + 1e-6)
    adam[GRID](weights, gradients, first, second, 0.01, N)
    assert_allclose([weights, first, second], [expected, mean, variance], rtol=1e-5, atol=1e-6)


@triton.jit
def quantize(x, out, scales, COLUMNS: tl.constexpr):
    at = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    values = tl.load(x + at)
    scale = tl.max(tl.abs(values), axis=0) / 127
    tl.store(out + at, tl.floor(values / scale + 0.5).to(tl.int8))
    tl.store(scales + tl.program_id(0), scale)


def test_quantize_each_row_to_int8(normal):
    x, out, scales = normal(5, 256), np.empty((5, 256), np.int8), np.empty(5, np.float32)
    quantize[(5,)](x, out, scales, 256)
    assert_allclose(scales, np.abs(x).max(axis=1) / 127, rtol=1e-6)
    assert_array_equal(out, np.floor(x / scales[:, None] + 0.5))


@triton.jit
def dequantize(packed, scales, out, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    at = rows[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    values = tl.load(packed + at).to(tl.float32) * tl.load(scales + rows)[:, None]
    tl.store(out + at, values.to(tl.bfloat16))


def test_dequantize_to_bf16(normal):
    packed, scales = (normal(32, 64) * 30).astype(np.int8), normal(32)
    out = np.empty((32, 64), bfloat16)
    dequantize[(2,)](packed, scales, out, 16, 64)
    expected = (packed * scales[:, None]).astype(bfloat16)
    assert_array_equal(out.astype(np.float32), expected.astype(np.float32))

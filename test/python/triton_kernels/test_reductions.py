"""Kernels that reduce or scan, against NumPy."""

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal


@triton.jit
def layer_norm(x, weight, bias, out, columns, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    inside = at < columns
    row = tl.program_id(0) * columns + at
    values = tl.load(x + row, inside, 0.0)
    centred = tl.where(inside, values - tl.sum(values, axis=0) / columns, 0.0)
    scaled = centred / tl.sqrt(tl.sum(centred * centred, axis=0) / columns + 1e-5)
    tl.store(out + row, scaled * tl.load(weight + at, inside) + tl.load(bias + at, inside), inside)


def test_layer_norm(normal):
    x, weight, bias, out = normal(6, 300), normal(300), normal(300), np.empty((6, 300), np.float32)
    layer_norm[(6,)](x, weight, bias, out, 300, 512)
    scaled = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    assert_allclose(out, scaled * weight + bias, atol=1e-5)


@triton.jit
def rms_norm(x, weight, out, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    columns = tl.arange(0, COLUMNS)
    at = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * COLUMNS + columns[None, :]
    values = tl.load(x + at).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values, axis=1) / COLUMNS + 1e-6)
    result = values * scale[:, None] * tl.load(weight + columns).to(tl.float32)[None, :]
    tl.store(out + at, result.to(tl.bfloat16))


def test_rms_norm_in_bf16(normal):
    x, weight = normal(24, 128, dtype=bfloat16), normal(128, dtype=bfloat16)
    out = np.empty_like(x)
    rms_norm[(3,)](x, weight, out, 8, 128)
    x, weight, out = (array.astype(np.float32) for array in (x, weight, out))
    assert_allclose(out, x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6) * weight, rtol=2**-7)


@triton.jit
def cross_entropy(logits, labels, losses, classes, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0) * classes
    at = tl.arange(0, BLOCK)
    values = tl.load(row + at, at < classes, -float("inf"))
    peak = tl.max(values, axis=0)
    chosen = tl.load(row + tl.load(labels + tl.program_id(0)))
    loss = tl.log(tl.sum(tl.exp(values - peak), axis=0)) + peak - chosen
    tl.store(losses + tl.program_id(0), loss)


def test_cross_entropy(normal):
    logits, labels = normal(4, 100), np.array([3, 99, 0, 41], np.int32)
    losses = np.empty(4, np.float32)
    cross_entropy[(4,)](logits, labels, losses, 100, 128)
    assert_allclose(losses, np.log(np.exp(logits).sum(1)) - logits[range(4), labels], rtol=1e-5)


@triton.jit
def argmax(x, peaks, places, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    values = tl.load(x + rows[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :])
    peak, place = tl.max(values, axis=1, return_indices=True)
    tl.store(peaks + rows, peak)
    tl.store(places + rows, place)


def test_argmax_takes_the_first_of_equals(normal):
    x, peaks, places = normal(16, 128).round(), np.empty(16, np.float32), np.empty(16, np.int32)
    argmax[(2,)](x, peaks, places, 8, 128)
    assert_array_equal(peaks, x.max(axis=1))
    assert_array_equal(places, x.argmax(axis=1))


@triton.jit
def column_sums(x, out, rows, COLUMNS: tl.constexpr):
    columns = tl.arange(0, COLUMNS)
    total = tl.zeros((COLUMNS,), tl.float32)
    for start in range(0, rows, 16):
        at = start + tl.arange(0, 16)[:, None]
        total += tl.sum(tl.load(x + at * COLUMNS + columns[None, :], at < rows, 0.0), axis=0)
    tl.store(out + columns, total)


def test_column_sums(normal):
    x, out = normal(70, 64), np.empty(64, np.float32)
    column_sums[(1,)](x, out, 70, 64)
    assert_allclose(out, x.sum(axis=0), atol=1e-5)


@triton.jit
def running_sum(x, out, columns, BLOCK: tl.constexpr):
    carry = 0.0
    for start in range(0, columns, BLOCK):
        at = start + tl.arange(0, BLOCK)
        values = tl.load(x + tl.program_id(0) * columns + at, at < columns, 0.0)
        tl.store(out + tl.program_id(0) * columns + at, tl.cumsum(values) + carry, at < columns)
        carry += tl.sum(values)


def test_scan_with_a_carry(normal):
    x, out = normal(2, 300), np.empty((2, 300), np.float32)
    running_sum[(2,)](x, out, 300, 128)
    assert_allclose(out, x.cumsum(axis=1), atol=1e-4)


@triton.jit
def atomic_statistics(x, sums, peaks, COLUMNS: tl.constexpr):
    columns = tl.arange(0, COLUMNS)
    values = tl.load(x + tl.program_id(0) * COLUMNS + columns)
    tl.atomic_add(sums + columns, values)
    tl.atomic_max(peaks + columns, values.to(tl.int32))


def test_atomics_from_more_programs_than_cores(normal):
    x, sums, peaks = normal(100, 64) * 50, np.zeros(64, np.float32), np.zeros(64, np.int32)
    atomic_statistics[(100,)](x, sums, peaks, 64)
    assert_allclose(sums, x.sum(axis=0), atol=1e-3)
    assert_array_equal(peaks, x.astype(np.int32).max(axis=0))


@triton.jit
def largest(x, out, stride, ROWS: tl.constexpr, N: tl.constexpr):
    rows = tl.arange(0, ROWS)[:, None]
    values = tl.topk(tl.load(x + rows * stride + tl.arange(0, N)[None, :]), 4)
    tl.store(out + rows * 4 + tl.arange(0, 4)[None, :], values)


def test_topk_has_a_dimension_for_each_bit(normal):
    x, out = normal(128, 8), np.empty((128, 4), np.float32)
    largest[(1,)](x, out, 8, 128, 8)
    assert_array_equal(out, -np.sort(-x)[:, :4])


@triton.jit
def place_of_largest(x, out):
    tl.store(out, tl.argmax(tl.load(x + tl.arange(0, 64)), 0))


@pytest.mark.hivm_target("dav-3510")
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_argmax_knows_the_sign(dtype):
    x, out = (np.arange(64) * 4).astype(dtype), np.empty(1, np.int32)
    place_of_largest[(1,)](x, out)
    assert out == x.argmax()

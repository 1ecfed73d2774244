"""Kernels that rearrange data, against NumPy."""

import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal


@triton.jit
def transpose(x, out, m, n, stride, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    values = tl.load(x + rows[:, None] * stride + columns[None, :], inside)
    inside = (columns[:, None] < n) & (rows[None, :] < m)
    tl.store(out + columns[:, None] * m + rows[None, :], tl.trans(values), inside)


def test_transpose_of_a_strided_view(normal):
    x, out = normal(70, 64)[:, 8:53], np.empty((45, 70), np.float32)
    transpose[(3, 2)](x, out, 70, 45, 64, 32)
    assert_array_equal(out, x.T)


@triton.jit
def strided(x, out, n, STRIDE: tl.constexpr):
    at = tl.arange(0, 64)
    tl.store(out + at, tl.load(x + at * STRIDE, at < n, 0) + 1, at < n)


@pytest.mark.parametrize("dtype, stride", [(np.float32, 3), (np.float16, 5), (np.int32, 2)])
def test_strided_load(dtype, stride):
    """dav-2201 loads each element into a block of its own, and packs them with `vdeinterleave`."""
    x, out = np.arange(64 * stride).astype(dtype), np.empty(60, dtype)
    strided[(1,)](x, out, 60, stride)
    assert_array_equal(out, x[: 60 * stride : stride] + 1)


@triton.jit
def embedding(table, ids, out, DEPTH: tl.constexpr):
    at = tl.arange(0, DEPTH)
    row = tl.load(ids + tl.program_id(0))
    tl.store(out + tl.program_id(0) * DEPTH + at, tl.load(table + row * DEPTH + at))


def test_embedding_lookup(normal):
    table, ids = normal(50, 64, dtype=np.float16), np.array([49, 0, 7, 7, 21], np.int64)
    out = np.empty((5, 64), np.float16)
    embedding[(5,)](table, ids, out, 64)
    assert_array_equal(out, table[ids])


@triton.jit
def gather(x, indices, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + tl.load(indices + at)))


def test_gather_from_memory(normal):
    x, indices = normal(500), normal(500).argsort()[:128].astype(np.int32)
    out = np.empty(128, np.float32)
    gather[(2,)](x, indices, out, 64)
    assert_array_equal(out, x[indices])


@triton.jit
def take_along_rows(x, indices, out, ROWS: tl.constexpr, COLUMNS: tl.constexpr, K: tl.constexpr):
    rows = tl.arange(0, ROWS)[:, None]
    values = tl.load(x + rows * COLUMNS + tl.arange(0, COLUMNS)[None, :])
    at = rows * K + tl.arange(0, K)[None, :]
    tl.store(out + at, tl.gather(values, tl.load(indices + at), 1))


def test_gather_on_chip(normal):
    x, indices = normal(8, 64), normal(8, 64).argsort()[:, :16].astype(np.int32)
    out = np.empty((8, 16), np.float32)
    take_along_rows[(1,)](x, indices, out, 8, 64, 16)
    assert_array_equal(out, np.take_along_axis(x, indices, 1))


@triton.jit
def rotary(x, cosines, sines, HALF: tl.constexpr):
    at = tl.arange(0, HALF)
    position = tl.program_id(1)
    row = x + (tl.program_id(0) * tl.num_programs(1) + position) * 2 * HALF
    cosine, sine = tl.load(cosines + position * HALF + at), tl.load(sines + position * HALF + at)
    first, second = tl.load(row + at), tl.load(row + HALF + at)
    tl.store(row + at, first * cosine - second * sine)
    tl.store(row + HALF + at, second * cosine + first * sine)


def test_rotary_embedding_in_place(normal):
    x, angles = normal(2, 5, 64), normal(5, 32)
    rotated = (x[..., :32] + 1j * x[..., 32:]) * np.exp(1j * angles)
    rotary[(2, 5)](x, np.cos(angles), np.sin(angles), 32)
    assert_allclose(x, np.concatenate([rotated.real, rotated.imag], axis=-1), atol=1e-6)


@triton.jit
def pad(x, out, m, n, BLOCK: tl.constexpr):
    top = tl.program_id(0) * BLOCK
    source = tl.make_block_ptr(x, (m, n), (n, 1), (top, 0), (BLOCK, BLOCK), (1, 0))
    target = tl.make_block_ptr(out, (64, BLOCK), (BLOCK, 1), (top, 0), (BLOCK, BLOCK), (1, 0))
    tl.store(target, tl.load(source, boundary_check=(0, 1), padding_option="zero"))


def test_padding_through_block_pointers(normal):
    x, out = normal(50, 20), np.ones((64, 32), np.float32)
    pad[(2,)](x, out, 50, 20, 32)
    assert_array_equal(out, np.pad(x, ((0, 14), (0, 12))))


@triton.jit
def reverse_axes(x, out):
    at = tl.arange(0, 1024)
    tl.store(out + at, tl.permute(tl.load(x + at).reshape(4, 8, 32), (2, 1, 0)).reshape(1024))


def test_a_permutation_of_bytes():
    x, out = (np.arange(1024) % 251).astype(np.int8), np.empty(1024, np.int8)
    reverse_axes[(1,)](x, out)
    assert_array_equal(out, x.reshape(4, 8, 32).T.ravel())

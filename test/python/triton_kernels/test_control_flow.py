"""Kernels whose loops, branches and addresses depend on their data."""

import numpy as np
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal


@triton.jit
def persistent_sigmoid(x, out, n, BLOCK: tl.constexpr):
    tile = tl.program_id(0)
    while tile * BLOCK < n:
        at = tile * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + at, tl.sigmoid(tl.load(x + at, at < n)), at < n)
        tile += tl.num_programs(0)


def test_persistent_programs(normal):
    x, out = normal(1000), np.empty(1000, np.float32)
    persistent_sigmoid[(3,)](x, out, x.size, 128)
    assert_allclose(out, 1 / (1 + np.exp(-x)), rtol=1e-5)


@triton.jit
def sparse_product(starts, columns, values, x, out, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    end = tl.load(starts + row + 1)
    total = tl.zeros((BLOCK,), tl.float32)
    for first in range(tl.load(starts + row), end, BLOCK):
        at = first + tl.arange(0, BLOCK)
        column = tl.load(columns + at, at < end, 0)
        total += tl.load(values + at, at < end, 0.0) * tl.load(x + column, at < end, 0.0)
    tl.store(out + row, tl.sum(total))


def test_sparse_rows_of_any_length(normal):
    matrix, x, out = np.maximum(normal(6, 40), 0), normal(40), np.empty(6, np.float32)
    matrix[2] = 0
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(7)).astype(np.int32)
    sparse_product[(6,)](starts, columns.astype(np.int32), matrix[rows, columns], x, out, 16)
    assert_allclose(out, matrix @ x, atol=1e-5)


@triton.jit
def scatter_rows(x, targets, out, WIDTH: tl.constexpr):
    row, at = tl.program_id(0), tl.arange(0, WIDTH)
    target = tl.load(targets + row)
    if target < 0:
        return
    tl.atomic_add(out + target * WIDTH + at, tl.load(x + row * WIDTH + at))


def test_scatter_with_an_early_return(normal):
    x, targets = normal(9, 32), np.array([0, 2, -1, 2, 1, 0, -1, 3, 3])
    out, expected = np.zeros((2, 4, 32), np.float32)
    scatter_rows[(9,)](x, targets, out, 32)
    np.add.at(expected, targets[targets >= 0], x[targets >= 0])
    assert_allclose(out, expected, atol=1e-5)


@triton.jit
def top_k(x, indices, n, K: tl.constexpr, BLOCK: tl.constexpr):
    row, at = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * n + at, at < n, -float("inf"))
    for rank in tl.static_range(K):
        index = tl.argmax(values, 0)
        tl.store(indices + row * K + rank, index)
        values = tl.where(at == index, -float("inf"), values)


def test_top_k(normal):
    x, indices = normal(4, 50), np.empty((4, 3), np.int32)
    top_k[(4,)](x, indices, 50, 3, 64)
    assert_array_equal(indices, np.argsort(-x)[:, :3])

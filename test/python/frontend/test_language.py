"""Ordinary Triton kernels, with only their imports changed, against NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hivm as triton
import hivm.language as tl


@triton.jit
def apply(x, y, out, n, function: tl.constexpr, BLOCK: tl.constexpr):
    offsets = tl.program_id(axis=0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    result = function(tl.load(x + offsets, mask=mask), tl.load(y + offsets, mask=mask, other=1))
    tl.store(out + offsets, result, mask=mask)


def applied(function, x, y, dtype=None):
    out = np.zeros(x.size, dtype or x.dtype)
    apply[lambda meta: (triton.cdiv(x.size, meta["BLOCK"]),)](x, y, out, x.size, function, BLOCK=64)
    return out


@pytest.mark.parametrize(
    "name",
    "abs atan ceil cos erf exp exp2 expm1 floor log log1p log2 log10 rsqrt sigmoid sin sqrt tan "
    "tanh".split(),
)
def test_function(name, normal):
    function = getattr(tl, name)

    @triton.jit
    def both_units(a, b):
        return function(a) + function(tl.full([], 0.75, tl.float32))

    special = {
        "abs": abs,
        "exp2": lambda x: 2**x,
        "rsqrt": lambda x: x**-0.5,
        "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    }
    reference = special.get(name) or getattr(math, name)
    x = np.abs(normal(150)) % 1.4 + 0.1
    expected = [reference(float(value)) + reference(0.75) for value in x]
    assert_allclose(applied(both_units, x, x), expected, rtol=1e-5, atol=1e-6)


def test_a_new_function_is_not_taken_for_one_that_was_freed(normal):
    def adding(number):
        @triton.jit
        def add(a, b):
            return a + number

        return add

    x = normal(8)
    for number in range(10):
        assert_allclose(applied(adding(number), x, x), x + np.float32(number))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_float_arithmetic(dtype, normal):
    @triton.jit
    def mix(a, b):
        chosen = tl.where((a > b) & ~(a >= 1), a * 2, -b)
        return tl.clamp(chosen + tl.minimum(a, b), -2, 2) / (b * b + 1)

    x, y = normal(150, dtype=dtype), normal(150, dtype=dtype)
    a, b = x.astype(np.float32), y.astype(np.float32)
    expected = np.clip(np.where((a > b) & (a < 1), a * 2, -b) + np.minimum(a, b), -2, 2) / (
        b * b + 1
    )
    assert_allclose(applied(mix, x, y, np.float32), expected, atol=4 * ml_dtypes.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64])
def test_integers_divide_as_in_c(dtype):
    @triton.jit
    def mix(a, b):
        return (a // b + a % b) ^ (a >> 1) | tl.maximum(a, b) & (b << 2)

    x, y = np.arange(-75, 75).astype(dtype), (np.arange(150) % 7 + 1).astype(dtype)
    rest = np.fmod(x, y)
    expected = ((x - rest) // y + rest) ^ (x >> 1) | np.maximum(x, y) & (y << 2)
    assert_array_equal(applied(mix, x, y), expected)


def test_casts_and_bools(normal):
    @triton.jit
    def compare(a, b):
        return (a * 3).to(tl.int32) > b.to(tl.int32, bitcast=True) >> 29

    x, y = normal(150), normal(150)
    expected = (x * 3).astype(np.int32) > y.view(np.int32) >> 29
    assert_array_equal(applied(compare, x, y, np.bool_), expected)


@triton.jit
def layer_norm(x, out, weight, means, stride, n, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    x += row * stride
    out += row * stride
    sums = tl.zeros([BLOCK], dtype=tl.float32)
    for start in range(0, n, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        sums += tl.load(x + columns, mask=columns < n, other=0.0).to(tl.float32)
    mean = tl.sum(sums, axis=0) / n
    squares = tl.zeros_like(sums)
    for start in tl.range(0, n, BLOCK, num_stages=2):
        columns = start + tl.arange(0, BLOCK)
        centred = tl.where(columns < n, tl.load(x + columns, mask=columns < n) - mean, 0.0)
        squares += centred * centred
    scale = 1 / tl.sqrt(squares.sum() / n + eps)
    tl.store(means + row, mean)
    for start in range(0, n, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        mask = columns < n
        y = (tl.load(x + columns, mask) - mean) * scale * tl.load(weight + columns, mask)
        tl.store(out + columns, y.to(out.dtype.element_ty), mask)


def test_layer_norm(normal):
    x, weight = normal(5, 300, dtype=np.float16), normal(300)
    out, means = np.zeros_like(x), np.zeros(5, np.float32)
    layer_norm[(5,)](x, out, weight, means, 300, 300, 1e-5, BLOCK=128, num_warps=4)
    x = x.astype(np.float32)
    assert_allclose(means, x.mean(1), atol=1e-6)
    expected = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1) + 1e-5)[:, None] * weight
    assert_allclose(out, expected, atol=5e-3)


@triton.jit
def matmul(a, b, c, bias, M, N, K, stride_bk, stride_bn, BLOCK: tl.constexpr, SUMS: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    depths = tl.arange(0, BLOCK)
    a += rows[:, None] * K + depths[None, :]
    b += depths[:, None] * stride_bk + columns[None, :] * stride_bn
    sums = tl.zeros((BLOCK, BLOCK), SUMS)
    for k in range(tl.cdiv(K, BLOCK)):
        left = tl.load(a, (rows[:, None] < M) & (depths[None, :] < K - k * BLOCK), 0)
        right = tl.load(b, (depths[:, None] < K - k * BLOCK) & (columns[None, :] < N), 0)
        sums += tl.dot(left, right)
        a += BLOCK
        b += BLOCK * stride_bk
    if bias is not None:
        sums += tl.load(bias + columns, columns < N)[None, :]
    mask = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(c + rows[:, None] * N + columns[None, :], sums, mask)


@pytest.mark.parametrize("depth", [0, 75])
@pytest.mark.parametrize("has_bias", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
def test_matmul(dtype, has_bias, depth, normal):
    wide, sums = (np.int32, tl.int32) if dtype == np.int8 else (np.float32, tl.float32)
    a, b = (4 * normal(50, depth)).astype(dtype), (4 * normal(40, depth)).astype(dtype)
    bias, c = (4 * normal(40)).astype(wide), np.ones((50, 40), wide)
    matmul[(2, 2)](a, b, c, bias if has_bias else None, 50, 40, depth, 1, depth, 32, sums)
    assert_allclose(c, a.astype(wide) @ b.T.astype(wide) + bias * has_bias, atol=1e-3)


@triton.jit
def flash_attention(q, k, v, out, n, BLOCK: tl.constexpr, D: tl.constexpr):
    rows, depths = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + depths[None, :])
    peak = tl.full([BLOCK], float("-inf"), tl.float32)
    total, result = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK, D], tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BLOCK, BLOCK):
        keys = start + tl.arange(0, BLOCK)
        place = keys[:, None] * D + depths[None, :]
        scores = tl.dot(queries, tl.load(k + place).T) / math.sqrt(D)
        scores = tl.where(rows[:, None] >= keys[None, :], scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        total, peak = total * decay + tl.sum(weights, 1), new_peak
        result = tl.dot(weights.to(tl.float16), tl.load(v + place), result * decay[:, None])
    tl.store(out + rows[:, None] * D + depths[None, :], result / total[:, None])


def test_tensors_pass_between_the_cores(normal):
    q, k, v = normal(3, 96, 16, dtype=np.float16)
    out = np.zeros(q.shape, np.float32)
    flash_attention[(3,)](q, k, v, out, 96, BLOCK=32, D=16)
    weights = np.tril(np.exp(q.astype(np.float32) @ k.T / 4))
    assert_allclose(out, weights / weights.sum(1, keepdims=True) @ v, atol=2e-3)


def test_transpose_and_atomics(normal):
    @triton.jit
    def kernel(x, out, sums, M: tl.constexpr, N: tl.constexpr):
        rows, columns = tl.arange(0, M), tl.arange(0, N)
        first = (tl.program_id(2) * tl.num_programs(0) + tl.program_id(0)) * M * N
        block = tl.load(x + first + rows[:, None] * N + columns[None, :])
        tl.store(out + first + columns[:, None] * M + rows[None, :], tl.trans(block + 1))
        tl.atomic_add(sums + columns, tl.min(block, axis=0), mask=columns >= 3)

    x, out, sums = normal(6, 8, 24), np.zeros((6, 24, 8), np.float32), np.zeros(24, np.float32)
    kernel[(2, 1, 3)](x, out, sums, 8, 24)
    assert_array_equal(out, x.transpose(0, 2, 1) + 1)
    assert_allclose(sums, x.min(1).sum(0) * (np.arange(24) >= 3), rtol=1e-6)


@triton.jit
def collatz_step(n):
    if n % 2 == 0:
        return n // 2, 0
    return 3 * n + 1, 1


@triton.jit
def control_flow(starts, out, limit):
    program = tl.program_id(0)
    if program >= limit:
        return
    n, odd = tl.load(starts + program), 0
    a, b = tl.zeros([8], tl.int32), tl.arange(0, 8)
    while n != 1 and odd < 5:
        n, is_odd = collatz_step(n)
        odd += is_odd
        a, b = b, a + b
    for i in range(odd, 0, -2):
        a = a + i if i > 2 else a * 2
    for i in tl.static_range(2):
        if i == 1:
            a -= min(n, 10)
    tl.store(out + program * 8 + tl.arange(0, 8), a)


def test_control_flow():
    starts, out = np.array([1, 6, 27, 7], np.int32), np.zeros((4, 8), np.int32)
    control_flow[(4,)](starts, out, 3)
    for n, row in zip(starts[:3], out, strict=False):
        a, b, odd = np.zeros(8), np.arange(8), 0
        while n != 1 and odd < 5:
            n, odd, a, b = (3 * n + 1 if n % 2 else n // 2), odd + n % 2, b, a + b
        for i in range(odd, 0, -2):
            a = a + i if i > 2 else a * 2
        assert_array_equal(row, a - min(n, 10))
    assert not out[3].any()


SCALE = 2


def test_a_changed_global_is_seen(monkeypatch, normal):
    @triton.jit
    def scaled(a, b):
        return a * SCALE

    x = normal(10)
    assert_array_equal(applied(scaled, x, x), x * 2)
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert_array_equal(applied(scaled, x, x), x * 3)


def test_a_kernel_is_compiled_once(capsys):
    @triton.jit
    def kernel(n, N: tl.constexpr):
        tl.static_print("compiling", N)
        tl.device_assert(n < 10, "too many")

    for n, size in ((1, 4), (2, 4), (3, 8)):
        kernel[(1,)](n, size)
    assert capsys.readouterr().out == "compiling 4\ncompiling 8\n"
    with pytest.raises(triton.SyncError, match="too many"):
        kernel[(1,)](10, 4)


@triton.jit
def add_one(x, out, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.load(x + 64 + tl.arange(0, N)) + 1)


def test_a_store_that_leaves_its_view():
    whole = np.zeros((2, 64), np.float32)
    add_one[(1,)](whole, whole[0, :8], N=8)
    with pytest.warns(triton.SyncWarning, match="stores outside `out`, first at offset 8"):
        report = add_one[(1,)](whole, whole[0, :8], N=64)
    assert (report.kinds, report.findings[0].location.file) == ({"overrun"}, __file__)

    whole[:] = 0
    with pytest.warns(
        triton.SyncWarning, match="between the elements of `out`, first at offset 32"
    ):
        add_one[(1,)](np.ones(128, np.float32), whole[:, :32], N=64)

"""Slices, hints and `triton.language.extra.cann.libdevice`."""

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.extension.buffer.language as bl
import triton.language as tl
import triton.language.extra.cann.extension as al
from numpy.testing import assert_allclose, assert_array_equal
from triton.language.extra.cann import libdevice


def test_slices_in_an_outlined_scope(normal):
    @triton.jit
    def kernel(x, out):
        at = tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)[None, :]
        values = tl.load(x + at)
        corner = al.get_element(values, (3, 5))
        result = tl.zeros((4, 64), tl.float32)
        with al.scope(vector_mode="simd", outline=True):
            for i in range(4):
                row = al.extract_slice(values, (i, 0), (1, 64), (1, 1))
                result = al.insert_slice(result, row * corner, (3 - i, 0), (1, 64), (1, 1))
        tl.store(out + at, result)

    x, out = normal(4, 64), normal(4, 64)
    kernel[(1,)](x, out)
    assert_array_equal(out, x[::-1] * x[3, 5])


def test_hints_reach_the_compiler(normal):
    @triton.jit
    def kernel(x, out):
        for i in range(4):
            at = i * 64 + tl.arange(0, 64)
            values = tl.load(x + at)
            al.multibuffer(values, 2)
            al.compile_hint(values, "off", False)
            al.compile_hint(values, "sizes", [2, 4])
            doubled = bl.to_buffer(values * 2)
            al.compile_hint(doubled, "two words", "text")
            tl.store(out + at, doubled.to_tensor())

    x, out = normal(256), normal(256)
    given = kernel[(1,)](x, out).asm["ttadapter"]
    assert_array_equal(out, x * 2)
    for hint in ("hivm.multi_buffer = 2", "off = false", "sizes = [2, 4]", '"two words" = "text"'):
        assert hint in given


def test_functions_that_differ_from_the_older_libdevice(normal):
    @triton.jit
    def kernel(x, y, narrow, out, bits):
        at = tl.arange(0, 64)
        a, b = tl.load(x + at), tl.load(y + at)
        tl.store(out + at, libdevice.fast_dividef(a, b))
        tl.store(out + 64 + at, libdevice.div_rz(a, 3.0))
        tl.store(out + 128 + at, libdevice.fmod(a, b))
        tl.store(out + 192 + at, libdevice.fast_expf(a))
        tl.store(out + 256 + at, libdevice.pow(a, 3))
        tl.store(out + 320 + at, tl.extra.cann.libdevice.atan2(a, b))
        tl.store(narrow + at, libdevice.tanh(tl.load(narrow + at)))
        tl.store(bits + at, libdevice.float_as_int(a))

    x, y, out, bits = normal(64), normal(64), normal(6, 64), np.zeros(64, np.int32)
    narrow = x.astype(ml_dtypes.bfloat16)
    kernel[(1,)](x, y, narrow, out, bits)
    expected = [x / y, x / 3, np.fmod(x, y), np.exp(x), x**3, np.arctan2(x, y)]
    assert_allclose(out, expected, rtol=1e-4, atol=1e-5)
    assert_allclose(narrow.astype(np.float32), np.tanh(x), atol=1e-2)
    assert_array_equal(bits, x.view(np.int32))


@pytest.mark.hivm_target("dav-2201")
def test_ldexp_takes_integer_exponents(normal):
    @triton.jit
    def kernel(x, out):
        at = tl.arange(0, 16)
        tl.store(out + at, libdevice.ldexp(tl.load(x + at), at - 8))

    x, out = normal(16), normal(16)
    kernel[(1,)](x, out)
    assert_allclose(out, np.ldexp(x, np.arange(16) - 8), rtol=1e-5)

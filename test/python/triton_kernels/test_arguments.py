"""What a launch may be given, and what becomes of an access that leaves it."""

import types

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_array_equal

import hivm
from hivm.triton import _arguments

one_target = pytest.mark.hivm_target("dav-2201")


@triton.jit
def convert(x, out, x_step, out_step):
    at = tl.arange(0, 32)
    tl.store(out + at * out_step, tl.load(x + at * x_step).to(out.dtype.element_ty))


@pytest.mark.hivm_target("dav-3510")
@pytest.mark.parametrize("narrow", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_fp8(narrow, normal):
    x, packed, out = normal(32), np.empty(32, narrow), np.empty(32, np.float32)
    convert[(1,)](x, packed, 1, 1)
    convert[(1,)](packed, out, 1, 1)
    assert_array_equal(out, x.astype(narrow).astype(np.float32))


@one_target
def test_fp8_is_refused_where_the_chip_lacks_it():
    with pytest.raises(triton.CompilationError, match="fp8"):
        convert[(1,)](np.zeros(32, ml_dtypes.float8_e5m2), np.empty(32, np.float32), 1, 1)


class Pointer:
    def __init__(self, array, offset=0):
        self.base, self.dtype, self.offset = array, array.dtype, offset

    def data_ptr(self):
        return self.base.ctypes.data + self.offset * self.dtype.itemsize


@triton.jit
def centred(x, out, back):
    at = tl.arange(0, 32)
    tl.store(out + at, tl.load(x - back + at))


@one_target
def test_a_pointer_into_an_array_that_it_holds(normal):
    x, out = normal(32), np.empty(32, np.float32)
    centred[(1,)](Pointer(x, 8), Pointer(out), 8)
    assert_array_equal(out, x)
    for offset in (4, 12):
        with pytest.raises(hivm.SyncError, match="reaches outside `x`"):
            centred[(1,)](Pointer(x, offset), Pointer(out), 8)
    with pytest.raises(TypeError, match="cannot tell how much memory x has"):
        centred[(1,)](Pointer(x, 64), out, 8)


def test_a_store_into_the_gaps_of_a_view():
    x, whole = np.ones(32, np.float32), np.zeros((32, 2), np.float32)
    convert[(1,)](x, whole[:, 0], 1, 2)
    assert_array_equal(whole, [[1, 0]] * 32)
    with pytest.warns(hivm.SyncWarning, match=r"`out`, first at offset 1\..*\(2,\)") as caught:
        convert[(1,)](x, whole[:, 0], 1, 1)
    assert caught[0].filename == __file__
    assert f"{__file__}:{convert.fn.__code__.co_firstlineno + 1}:1: warning: overrun" in str(
        caught[0].message
    )


def test_a_store_past_a_view_into_an_input():
    whole = np.arange(64, dtype=np.float32)
    centred[(1,)](whole, whole[:32], -32)
    whole = np.arange(64, dtype=np.float32)
    with pytest.warns(hivm.SyncWarning, match="stores outside `out`, first at offset 8"):
        centred[(1,)](whole, whole[:8], -32)


@one_target
def test_a_read_only_array_is_never_changed():
    whole = np.arange(64, dtype=np.float32)
    frozen = whole[:32]
    frozen.flags.writeable = False
    centred[(1,)](frozen, np.empty(32, np.float32), 0)
    with pytest.raises(ValueError, match="writes to out, which is read-only"):
        centred[(1,)](whole, frozen, -32)
    assert_array_equal(whole, np.arange(64))


@triton.jit
def copy_tile(x, out):
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + at, tl.load(x + at))


def failing(launch):
    with pytest.raises(hivm.SyncError) as caught:
        launch()
    return caught.value.report.kinds


@pytest.mark.parametrize(("has", "room"), [(200, 256), (256, 200)])
def test_the_part_that_is_in_bounds_has_its_numbers(has, room, normal):
    x, padded = normal(has), np.zeros(300, np.float32)
    assert failing(lambda: copy_tile[(1,)](x, padded[:room])) == {"out-of-bounds"}
    assert_array_equal(padded[:200], x[:200])
    assert np.isnan(padded[200:room]).all() and not padded[room:].any()


@triton.jit
def product(a, b, out):
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + at, tl.dot(tl.load(a + at), tl.load(b + at)))


def test_so_have_the_rows_of_a_product():
    a, b = np.arange(160, dtype=np.float32).reshape(10, 16), np.eye(16, dtype=np.float32)
    out = np.zeros((9, 16), np.float32)
    assert failing(lambda: product[(1,)](a, b, out)) == {"out-of-bounds"}
    assert_array_equal(out, a[:9])


@triton.jit
def fill(out, step):
    tl.store(out + tl.program_id(0) * step + tl.arange(0, 32), 1.0)


def test_an_access_out_of_bounds_hides_no_race():
    out = np.zeros(40, np.float32)
    assert failing(lambda: fill[(2,)](out, 32)) == {"out-of-bounds"}
    assert failing(lambda: fill[(2,)](out, 16)) == {"out-of-bounds", "race"}


@one_target
def test_later_versions_pass_constants_and_tuples():
    source = types.SimpleNamespace(
        signature={"x": "*fp32", "N": "constexpr", "shape": ("i32", "constexpr"), "n": "i32"},
        constants={(1,): 8, (2, 1): 1},
    )
    x = np.zeros(8, np.float32)
    arguments = _arguments.for_executor(source, [x, 8, (5, 1), 7])
    assert list(arguments.items()) == [("x", x), ("shape[0]", 5), ("n", 7)]

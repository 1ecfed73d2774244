"""What a user is told about a fault in their kernel, and about one in the compiler's sync."""

import os
import pickle
import subprocess
import types

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal

import hivm


def source(location):
    with open(location.file) as file:
        return file.readlines()[location.line - 1].strip()


def failure(launch):
    with pytest.raises(hivm.SyncError) as caught:
        launch()
    return caught.value, " ".join(str(caught.value).split())


@triton.jit
def fill_tiles(out, step_x, step_y):
    at = tl.program_id(0) * step_x + tl.program_id(1) * step_y + tl.arange(0, 64)
    tl.store(out + at, at.to(tl.float32))


def test_two_programs_write_one_tile():
    out = np.zeros(3 * 128, np.float32)
    fill_tiles[(3, 2)](out, 128, 64)
    assert_array_equal(out, np.arange(3 * 128))

    error, message = failure(lambda: fill_tiles[(3, 2)](out, 128, 48))
    (race,) = error.report.findings
    assert (race.kind, race.buffer, error.fault) == ("race", "out", "kernel")
    assert source(race.location).startswith("tl.store(out")
    assert "programs (0, 0, 0) and (0, 1, 0) touch the same bytes of `out`" in message
    assert "set_flag" not in message and error.reproducer is None
    assert pickle.loads(pickle.dumps(error)).report == error.report


@triton.jit
def double(x, out, n, MASKED: tl.constexpr):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    values = tl.load(x + at, at < n, 0.0) * 2
    if MASKED:
        tl.store(out + at, values, at < n)
    else:
        tl.store(out + at, values)


def test_an_unmasked_tail_is_reported_and_not_written(normal):
    x, padded = normal(150), np.full(200, 7, np.float32)
    double[(3,)](x, padded[:150], 150, MASKED=True)
    error, message = failure(lambda: double[(3,)](x, padded[:150], 150, MASKED=False))
    finding = error.report.findings[0]
    assert (finding.kind, error.fault) == ("out-of-bounds", "kernel")
    assert source(finding.location) == "tl.store(out + at, values)"
    assert "program (2, 0, 0) reaches outside `out`" in message
    assert_array_equal(padded[150:], 7)


def test_overlapping_arguments_are_one_memory(normal):
    x = normal(144)
    expected = x[:128] * 2
    double[(2,)](x, x, 128, MASKED=True)
    assert_array_equal(x[:128], expected)

    error, _ = failure(lambda: double[(2,)](x[:128], x[16:], 128, MASKED=True))
    assert (error.report.findings[0].buffer, error.fault) == ("x/out", "kernel")


@triton.jit
def all_but_the_last(x, out):
    at = tl.arange(0, 64)
    tl.store(out + at, tl.load(x + at, (at < 63) | (at > 99), 0.0))


def reproduce(error, root):
    path = os.pathsep.join([str(root / "build" / "bin"), *os.get_exec_path()])
    script = error.reproducer / "reproduce.sh"
    return subprocess.run([script], env=os.environ | {"PATH": path}, capture_output=True, text=True)


def test_a_mask_that_triton_applies_too_late(normal):
    x, out = normal(63), np.empty(64, np.float32)
    error, message = failure(lambda: all_but_the_last[(1,)](x, out))
    assert (error.report.findings[0].kind, error.fault) == ("out-of-bounds", "compiler")
    assert "applies this mask only after" in message and "in your kernel" not in message


@pytest.mark.hivm_target("dav-2201")
def test_a_reproducer_has_the_size_of_floats_and_not_their_values(normal, root):
    x = normal(67).astype(ml_dtypes.bfloat16)
    inside = types.SimpleNamespace(base=x, dtype=x.dtype, data_ptr=lambda: x.ctypes.data + 8)
    error, _ = failure(lambda: all_but_the_last[(1,)](inside, np.empty_like(x)))
    (saved,) = map(np.load, error.reproducer.glob("*.npy"))
    assert_array_equal(saved, np.zeros(63))
    assert "error: out-of-bounds" in reproduce(error, root).stderr


@triton.jit
def follow_address(table, out):
    at = tl.arange(0, 8)
    tl.store(out + at, tl.load(tl.load(table).to(tl.pointer_type(tl.float32)) + at))


def test_a_table_of_addresses_has_no_verdict(normal):
    x = normal(8)
    with pytest.raises(hivm.IncompleteError, match="makes a pointer from an integer") as caught:
        follow_address[(1,)](np.array([x.ctypes.data]), np.empty_like(x))
    assert (caught.value.report.verdict, caught.value.report.kinds) == (
        "incomplete",
        {"incomplete"},
    )


@triton.jit
def row_sum(x, out, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    for row in range(n):
        total = tl.zeros((BLOCK,), tl.float32)
        for part in range(n):
            total += tl.load(x + (row * n + part) * BLOCK + at)
        tl.store(out + row * BLOCK + at, total)


@pytest.mark.hivm_target("dav-2201")
def test_a_fault_of_the_compiler_comes_with_a_way_out(normal, root):
    x, out = normal(3, 3, 256), np.empty((3, 256), np.float32)
    error, message = failure(lambda: row_sum[(1,)](x, out, 3, 256))
    race = error.report.findings[0]
    assert (race.kind, race.buffer, error.fault) == ("race", "ub", "compiler")
    assert source(race.location).startswith("total +=")
    assert "in the compiler's sync" in message and "`multibuffer=False`" in message

    row_sum[(1,)](x, out, 3, 256, **error.workaround)
    assert_allclose(out, x.sum(axis=1), atol=1e-6)

    again = reproduce(error, root)
    assert again.returncode == 1 and f"{race.location}: error: race" in again.stderr


@triton.jit
def positive(x):
    tl.device_assert(tl.load(x + tl.program_id(0) * 8 + tl.arange(0, 8)) > 0, "not positive")


@pytest.mark.hivm_target("dav-2201")  # For dav-3510 the compiler drops the assertion.
def test_device_assert():
    x = np.ones(16, np.float32)
    positive[(2,)](x, debug=True)
    x[11] = -1
    error, message = failure(lambda: positive[(2,)](x, debug=True))
    assert "not positive" in message and "assertion fails in program (1, 0, 0)" in message

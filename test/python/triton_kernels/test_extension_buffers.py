"""Buffers, and the hand-over between cube and vector cores that never leaves the chip."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.extension.buffer.language as bl
import triton.language as tl
import triton.language.extra.cann.extension as al
from numpy.testing import assert_allclose, assert_array_equal
from triton.compiler.errors import CompilationError
from triton.language.extra.cann.extension import FixpipeDMAMode as Mode
from triton.language.extra.cann.extension import FixpipeDualDstMode as Dual

import hivm

only_3510 = pytest.mark.hivm_target("dav-3510")

HAND_OVER = Path(__file__).parents[3] / "examples/triton/dav-3510/on_chip_hand_over.py"
UB = tl.constexpr(al.ascend_address_space.UB)
L1 = tl.constexpr(al.ascend_address_space.L1)


def hand_over_without(call, folder):
    """The example's error, and the text of a finding's lines."""
    lines = ["" if re.search(call, line) else line for line in HAND_OVER.read_text().splitlines()]
    path = folder / "broken.py"
    path.write_text("\n".join(lines))
    with pytest.raises(hivm.SyncError) as caught:
        runpy.run_path(str(path))["main"]()
    assert caught.value.fault == "kernel"
    finding = next(f for f in caught.value.report.findings if f.severity == "error")
    return finding.kind, "\n".join(lines[location.line - 1] for location in finding.locations)


@only_3510
def test_hand_over(capsys):
    runpy.run_path(str(HAND_OVER))["main"]()
    assert "clean and matches NumPy" in capsys.readouterr().out


@only_3510
@pytest.mark.parametrize("flag", [0, 1, 2])
def test_hand_over_without_a_set(flag, tmp_path):
    kind, lines = hand_over_without(rf"al\.sync_block_set.* {flag},", tmp_path)
    assert kind == "deadlock"
    assert re.search(rf"sync_block_wait.* {flag},", lines)


@only_3510
@pytest.mark.parametrize("ops", ["wait", "(set|wait)"])
@pytest.mark.parametrize(
    ("flag", "write"), [(0, "fixpipe.*scores"), (1, r"al\.copy"), (2, "fixpipe.*result")]
)
def test_hand_over_without_a_wait(flag, write, ops, tmp_path):
    kind, lines = hand_over_without(rf"al\.sync_block_{ops}.* {flag},", tmp_path)
    assert kind == "race"
    assert re.search(write, lines)


@pytest.mark.hivm_target("dav-2201")
def test_hand_over_needs_the_later_chip():
    with pytest.raises(CompilationError, match="al.fixpipe needs the target dav-3510"):
        runpy.run_path(str(HAND_OVER))["main"]()


@triton.jit
def through_fixpipe(a, b, out, SHAPE: tl.constexpr, MODE: tl.constexpr, DUAL: tl.constexpr):
    SIZE: tl.constexpr = 32 * 64 // (1 if DUAL == Dual.NO_DUAL else 2)
    landing = bl.alloc(out.dtype.element_ty, SHAPE, UB)
    with al.scope(core_mode="cube"):
        left = tl.load(a + tl.arange(0, 32)[:, None] * 16 + tl.arange(0, 16)[None, :])
        right = tl.load(b + tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)[None, :])
        al.fixpipe(tl.dot(left, right), landing, MODE, DUAL)
        al.sync_block_set("cube", "vector", 0, al.PIPE.PIPE_FIX, al.PIPE.PIPE_MTE3)
    with al.scope(core_mode="vector"):
        al.sync_block_wait("cube", "vector", 0, al.PIPE.PIPE_FIX, al.PIPE.PIPE_MTE3)
        start = al.sub_vec_id() * SIZE
        if start < 32 * 64:
            tl.store(out + start + tl.arange(0, SIZE), landing.to_tensor().reshape(SIZE))


@only_3510
@pytest.mark.parametrize(
    ("shape", "mode", "dual", "arrange"),
    [
        ((32, 64), Mode.NZ2ND, Dual.NO_DUAL, lambda c: c),
        ((32, 32), Mode.NZ2ND, Dual.COLUMN_SPLIT, lambda c: np.stack(np.hsplit(c, 2))),
        ((64, 32), Mode.NZ2DN, Dual.NO_DUAL, lambda c: c.T),
        ((4, 2, 16, 16), Mode.NZ2NZ, Dual.NO_DUAL, lambda c: np.stack(np.hsplit(c, 4))),
    ],
)
def test_fixpipe_layouts(shape, mode, dual, arrange, normal):
    a, b, out = normal(32, 16, dtype=np.float16), normal(16, 64, dtype=np.float16), normal(2048)
    through_fixpipe[(1,)](a, b, out, shape, mode, dual, disable_auto_inject_block_sync=True)
    assert_allclose(out, arrange(a.astype(np.float32) @ b.astype(np.float32)).ravel(), atol=1e-5)


@triton.jit
def choose(first, second, condition):
    if condition:
        chosen = first
    else:
        chosen = second
    return chosen


def test_buffers_through_calls_branches_and_subviews(normal):
    @triton.jit
    def kernel(x, out):
        values = tl.load(x + tl.arange(0, 64))
        doubled, negated = bl.to_buffer(values * 2, UB), bl.to_buffer(-values, UB)
        for i in range(4):
            part = choose(doubled, negated, i % 2 == 0).subview([i * 16], [16], [1])
            tl.store(out + i * 16 + tl.arange(0, 16), bl.to_tensor(part, writable=False))

    x, out = normal(4, 16), normal(4, 16)
    kernel[(1,)](x, out)
    assert_array_equal(out, x * np.float32([[2], [-1], [2], [-1]]))


def test_tensor_that_is_both_an_address_and_a_buffer(normal):
    @triton.jit
    def kernel(x, out):
        at = tl.arange(0, 64)
        tl.store(out + at, tl.load(x + at) + bl.to_buffer(at).to_tensor())

    x, out = normal(64), normal(64)
    kernel[(1,)](x, out)
    assert_array_equal(out, x + np.arange(64, dtype=np.float32))


@only_3510
def test_bound_buffer_and_copy_within_ub(normal):
    @triton.jit
    def kernel(x, out):
        at = tl.arange(0, 64)
        first, second = bl.alloc(tl.float32, [64], UB, True), bl.alloc(tl.float32, (64,), UB)
        al.copy(bl.to_buffer(tl.load(x + at) * 2, bind_buffer=first), second)
        tl.store(out + at, second.to_tensor())

    x, out = normal(64), normal(64)
    given = kernel[(1,)](x, out).asm["ttadapter"]
    assert_array_equal(out, x * 2)
    assert given.count("{mem_unique}") == 1


MISUSES = [
    ("bl.alloc(tl.int1, [8])", TypeError, "cannot hold int1"),
    ("bl.alloc(tl.int8, [tl.program_id(0)])", TypeError, "compile-time integers"),
    ("bl.alloc(tl.int8, [0])", ValueError, "must be positive"),
    ("bl.alloc(tl.int8, [8], 'UB')", TypeError, "ascend_address_space, not UB"),
    ("bl.to_buffer(tl.program_id(0))", TypeError, "a tensor with a shape"),
    ("bl.to_buffer(values, bind_buffer=values)", ValueError, "bind_buffer is a buffer or None"),
    ("bl.to_tensor(values)", TypeError, "is a buffer, not fp32"),
    ("ub.to_tensor(target_shape=[16, 16])", AssertionError, "already the shape"),
    ("ub.subview([0], [8], [1])", ValueError, "takes 2 offsets"),
    ("ub.subview([9, 0], [8, 8], [1, 1])", ValueError, "reaches outside"),
    ("ub.subview([0, 1], [8, 8], [1, 1])", TypeError, "32-byte"),
    ("ub.subview([0, 0], [8, 8], [2, 1])", TypeError, "unit strides"),
    ("ub + 1", TypeError, "read it with to_tensor"),
    ("al.copy(values, ub)", TypeError, "the source is a buffer"),
    ("al.copy(ub, bl.alloc(tl.int32, [16, 16], UB))", TypeError, "differ in type or shape"),
    ("al.copy(l1, ub)", TypeError, "from UB to UB or L1, not L1 to UB"),
    ("al.copy_from_ub_to_l1(ub, ub)", TypeError, "from UB to L1, not UB to UB"),
    ("al.fixpipe(values, l1)", TypeError, "writes to UB"),
    ("al.fixpipe(values, ub, 'nz2nd')", TypeError, "one of al.FixpipeDMAMode"),
    ("al.fixpipe(values, ub, dual_dst_mode=Dual.COLUMN_SPLIT)", ValueError, "of 1 by 32"),
    ("al.multibuffer(ub, 3)", AssertionError, "2 slots, not 3"),
    ("al.compile_hint(3, 'name')", TypeError, "a tensor or a buffer, not 3"),
    ("al.compile_hint(values, 3)", AssertionError, "is a string, not 3"),
    ("al.compile_hint(values, 'name', 0.5)", ValueError, "list of ints, not 0.5"),
]


@only_3510
@pytest.mark.parametrize(("statement", "kind", "message"), MISUSES)
def test_misuse(statement, kind, message, tmp_path):
    path = tmp_path / "misuse.py"
    path.write_text(f"""
@triton.jit
def kernel():
    values = tl.zeros((16, 16), tl.float32)
    ub, l1 = bl.alloc(tl.float32, [16, 16], UB), bl.alloc(tl.float32, [16, 16], L1)
    {statement}
""")
    with pytest.raises(CompilationError, match=rf"(?s)^at 4:.*{kind.__name__}.*{message}"):
        runpy.run_path(str(path), globals())["kernel"][(1,)]()

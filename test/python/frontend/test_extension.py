"""`al` and `bl`: the ops that they print, the buffers that they manage and what they raise."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hivm
import hivm.language as tl
import hivm.language.buffer as bl
import hivm.language.extension as al
from hivm.language.extension import PIPE

UB, L1 = al.ascend_address_space.UB, al.ascend_address_space.L1


@hivm.jit
def signals(sender: tl.constexpr, receiver: tl.constexpr, flags: tl.constexpr):
    with al.scope(core_mode=sender):
        for i in tl.static_range(len(flags)):
            al.sync_block_set(sender, receiver, flags[i][0], flags[i][1], flags[i][2])
    with al.scope(core_mode=receiver):
        for i in tl.static_range(len(flags)):
            al.sync_block_wait(sender, receiver, flags[i][0], flags[i][1], flags[i][2])


def sync_ops(ir):
    """With each id in the place of its operand, and the scopes' attributes."""
    for result, number in re.findall(r"(%\w+) = arith.constant (\d+) : i32", ir):
        for wide in re.findall(rf"(%\w+) = arith.extui {result} : i32 to i64", ir):
            ir = re.sub(rf"flag = {wide}\b", f"flag = {number}", ir, count=1)
    return re.findall(r"sync_block.*|(?<=} ){hivm.tcore_type.*", ir)


@pytest.mark.parametrize(
    ("sender", "receiver", "flags"),
    [
        ("cube", "vector", ((0, "MTE1", "MTE3"),)),
        ("vector", "cube", ((1, "V", "FIX"),)),
        ("cube", "vector", ((0, "MTE1", "MTE3"), (1, "MTE2", "MTE3"))),
    ],
)
def test_cross_core_flags(sender, receiver, flags):
    given = tuple((id, PIPE[f"PIPE_{a}"], PIPE[f"PIPE_{b}"]) for id, a, b in flags)
    expected = []
    for op, core in (("set", sender.upper()), ("wait", receiver.upper())):
        for id, a, b in flags:
            expected.append(f"sync_block_{op}[<{core}>, <PIPE_{a}>, <PIPE_{b}>] flag = {id}")
        expected.append(f"{{hivm.tcore_type = #hivm.tcore_type<{core}>, noinline}}")
    assert sync_ops(signals.mlir(sender, receiver, given)) == expected
    assert signals[(1,)](sender, receiver, given).findings == ()


@pytest.mark.parametrize(
    ("sender", "receiver", "pipes"),
    [("cube", "vector", "<PIPE_FIX>, <PIPE_MTE2>"), ("vector", "cube", "<PIPE_MTE3>, <PIPE_MTE2>")],
)
def test_default_pipes(sender, receiver, pipes):
    assert signals.mlir(sender, receiver, ((3, None, None),)).count(pipes) == 2


@hivm.jit
def one_set(sender: tl.constexpr, receiver: tl.constexpr, flag: tl.constexpr):
    al.sync_block_set(sender, receiver, flag[0], flag[1])


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (("cube", "cube", (0, None)), ValueError, "must differ"),
        (("cube", "scalar", (0, None)), AssertionError, "the receiver is .* not 'scalar'"),
        (("cube", "cube", (16, None)), AssertionError, "0 to 15, not 16"),
        (("cube", "vector", (0, PIPE.PIPE_FIX)), TypeError, "one of al.PIPE"),
    ],
)
def test_wrong_flags_raise(arguments, kind, message):
    with pytest.raises(kind, match=message):
        one_set[(1,)](*arguments)


def test_an_id_from_a_tensor_is_judged_by_the_run():
    @hivm.jit
    def kernel(id):
        al.sync_block_set("cube", "vector", id)
        al.sync_block_wait("cube", "vector", id)

    kernel[(1,)](15)
    with pytest.raises(hivm.SyncError, match="bad-id"):
        kernel[(1,)](16)


def test_outside_a_kernel():
    with pytest.raises(ValueError, match="forget to add @hivm.jit"):
        al.sub_vec_id()


@hivm.jit
def tile(matrix, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return matrix + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


def test_scopes_with_no_flags_get_them(normal):
    @hivm.jit
    def kernel(a, scratch, out):
        with al.scope(core_mode="cube"):
            matrix = tl.load(tile(a, 16, 16))
            tl.store(tile(scratch, 16, 16), tl.dot(matrix, matrix))
        with al.scope(core_mode="vector"):
            tl.store(tile(out, 16, 16), tl.load(tile(scratch, 16, 16)) + 1)

    a, (scratch, out) = normal(16, 16), np.zeros((2, 16, 16), np.float32)
    kernel[(1,)](a, scratch, out)
    assert_allclose(out, a @ a + 1, atol=1e-5)
    with pytest.raises(hivm.SyncError, match="race"):
        kernel[(1,)](a, scratch, out, disable_auto_inject_block_sync=True)


def test_buffers_and_subviews(normal):
    @hivm.jit
    def reverse_rows(x, out, rows):
        ring = bl.alloc(tl.float32, [4, 16], UB)
        for row in range(rows):
            slot = bl.subview(ring, [3 - row, 0], [1, 16], [1, 1])
            bl.to_buffer(tl.load(tile(x + row * 16, 1, 16)), bind_buffer=slot)
        doubled = bl.to_buffer(ring.to_tensor(target_shape=[64]) * 2)
        tl.store(out + tl.arange(0, 32), doubled.subview([32], [32], [1]).to_tensor())

    x, out = normal(4, 16), np.zeros((2, 16), np.float32)
    reverse_rows[(1,)](x, out, 4)
    assert_array_equal(out, 2 * x[1::-1])


@hivm.jit
def on_chip(a, b, out, waits: tl.constexpr):
    blocks = bl.alloc(tl.float16, [1, 2, 16, 16], L1)
    halves = bl.alloc(tl.float32, [16, 16], UB)
    with al.scope(core_mode="vector"):
        doubled = tl.reshape(tl.load(tile(a + al.sub_vec_id() * 256, 16, 16)) * 2, 1, 1, 16, 16)
        own = bl.subview(blocks, [0, al.sub_vec_id(), 0, 0], [1, 1, 16, 16], [1, 1, 1, 1])
        al.copy(bl.to_buffer(doubled, UB), own)
        al.sync_block_set("vector", "cube", 0, PIPE.PIPE_MTE3, PIPE.PIPE_MTE1)
    with al.scope(core_mode="cube"):
        al.sync_block_wait("vector", "cube", 0, PIPE.PIPE_MTE3, waits)
        product = tl.dot(bl.to_tensor(blocks, target_shape=[32, 16]), tl.load(tile(b, 16, 16)))
        al.fixpipe(product, halves, dual_dst_mode=al.FixpipeDualDstMode.ROW_SPLIT)
        al.sync_block_set("cube", "vector", 1, PIPE.PIPE_FIX, PIPE.PIPE_MTE3)
    with al.scope(core_mode="vector"):
        al.sync_block_wait("cube", "vector", 1, PIPE.PIPE_FIX, PIPE.PIPE_MTE3)
        tl.store(tile(out + al.sub_vec_id() * 256, 16, 16), halves.to_tensor())


def test_transfers_on_chip(target, normal):
    a, b = normal(32, 16, dtype=np.float16), normal(16, 16, dtype=np.float16)
    out = np.zeros((32, 16), np.float32)
    if target == "dav-2201":
        with pytest.raises(RuntimeError, match="al.copy needs dav-3510"):
            on_chip[(1,)](a, b, out, PIPE.PIPE_MTE1)
        return
    on_chip[(1,)](a, b, out, PIPE.PIPE_MTE1)
    assert_allclose(out, 2 * a.astype(np.float32) @ b, atol=1e-4)
    with pytest.raises(hivm.SyncError, match="race"):
        on_chip[(1,)](a, b, out, PIPE.PIPE_FIX)

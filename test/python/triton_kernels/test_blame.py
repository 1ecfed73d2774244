"""Blame follows what the kernel asks for. Most faults here have a twin that looks the same."""

import numpy as np
import pytest
import triton
import triton.language as tl

import hivm
from hivm import _launch
from hivm.triton._source import ir
from hivm.triton._source.replay import Replay

pytestmark = pytest.mark.hivm_target("dav-2201")


def blame(launch):
    with pytest.raises(hivm.SyncError) as caught:
        launch()
    error = caught.value
    return error.report.findings[0].kind, error.fault, " ".join(str(error).split())


@triton.jit
def next_free(counters, slots, n, ATOMIC: tl.constexpr):
    at = tl.arange(0, 16)
    if ATOMIC:
        old = tl.atomic_add(counters + at, tl.full([16], 1, tl.int32), at < n)
    else:
        old = tl.load(counters + at, at < n)
        tl.store(counters + at, old + 1, at < n)
    tl.store(slots + tl.program_id(0) * 16 + at, old, at < n)


@pytest.mark.parametrize(
    ("atomic", "fault", "advice"),
    [(True, "compiler", "has broken this atomic"), (False, "kernel", "or use an atomic")],
)
def test_a_shared_counter(atomic, fault, advice):
    counters, slots = np.zeros(16, np.int32), np.zeros(64, np.int32)
    kind, blamed, message = blame(lambda: next_free[(4,)](counters, slots, 16, atomic))
    assert (kind, blamed) == ("race", fault) and advice in message


@triton.jit
def copy_flagged(x, flags, out, n, step):
    at = tl.program_id(0) * step + tl.arange(0, 32)
    keep = tl.load(flags + at, at < n, 0) != 0
    tl.store(out + at, tl.load(x + at, at < n), keep)


@pytest.mark.parametrize(("flagged", "fault"), [(20, "compiler"), (21, "kernel")])
def test_a_mask_from_memory_decides(flagged, fault):
    flags = (np.arange(32) < flagged).astype(np.int32)
    x, out = np.ones(32, np.float32), np.zeros(20, np.float32)
    assert blame(lambda: copy_flagged[(1,)](x, flags, out, 32, 32))[:2] == ("out-of-bounds", fault)


@pytest.mark.parametrize(("shared", "fault"), [(0, "compiler"), (1, "kernel")])
def test_blocks_overlap_and_masks_may(shared, fault):
    flags = np.ones(48, np.int32)
    flags[16:32] = 0
    flags[20] = shared
    x, out = np.ones((2, 48), np.float32)
    assert blame(lambda: copy_flagged[(2,)](x, flags, out, 48, 16))[:2] == ("race", fault)


@triton.jit
def one_each(out, N: tl.constexpr):
    at = tl.program_id(0) + tl.arange(0, 1)
    tl.atomic_add(out + at * 2, tl.full([1], 1.0, tl.float32), at < N)


@pytest.mark.parametrize(("bound", "fault"), [(4, "compiler"), (5, "kernel")])
def test_a_mask_that_the_compiler_loses(bound, fault):
    assert blame(lambda: one_each[(6,)](np.zeros(8, np.float32), bound))[:2] == (
        "out-of-bounds",
        fault,
    )


@triton.jit
def follow_and_clear(index, out):
    where = tl.load(index)
    tl.store(index, 0)
    tl.store(out + where + tl.arange(0, 8), 1.0)


@pytest.mark.filterwarnings("ignore::hivm.SyncWarning")
def test_an_index_that_the_launch_overwrites():
    assert blame(lambda: follow_and_clear[(1,)](np.array([4], np.int32), np.zeros(8, np.float32)))[
        :2
    ] == ("out-of-bounds", "kernel")


@triton.jit
def at_the_exponential(x, out):
    where = tl.sum(tl.exp(tl.load(x + tl.arange(0, 8)))).to(tl.int32)
    tl.store(out + where + tl.arange(0, 8), 1.0)


def test_nobody_is_blamed_for_an_address_that_we_cannot_work_out():
    x, out = np.zeros((2, 8), np.float32)
    _, fault, message = blame(lambda: at_the_exponential[(1,)](x, out))
    assert fault is None and "could not work out" in message


@triton.jit
def spread_one(x, out, index):
    at = tl.arange(0, 16)
    tl.store(out + at, tl.get_element(tl.load(x + at) * 2, (index,)))


def test_an_index_outside_a_tensor():
    x, out = np.ones((2, 16), np.float32)
    spread_one[(1,)](x, out, 15)
    kind, fault, message = blame(lambda: spread_one[(1,)](x, out, 1 << 20))
    assert (kind, fault) == ("out-of-bounds", "kernel") and "outside its tensor" in message


@triton.jit
def wander(table, weights, out, n):
    """Reaches the elements of `out` that it sets by as many kinds of op as fit."""
    if tl.program_id(0) == 2:
        return
    base, at = out + tl.program_id(0) * 256, tl.arange(0, 8)
    steps = tl.load(table + at, at < n, -7)
    tl.store(base + tl.cumsum(tl.abs(steps) % 3 + 1, 0), 1, (steps // 2 != -3) | (at == 0))
    tl.store(base + 32 + tl.argmax(tl.load(weights + at), 0) + at * 0, 1, at < 1)
    block = tl.make_block_ptr(base + 64, (n, 12), (16, 1), (0, 8), (2, 8), (1, 0))
    for _ in range(3):
        tl.store(block, tl.full((2, 8), 1, tl.int32), boundary_check=(0, 1))
        block = tl.advance(block, (2, 0))
    length = n
    while length > 1:
        length = length >> 1
        tl.store(base + 192 + length * 8 + at, 1, at <= length)


@pytest.mark.filterwarnings("ignore::hivm.SyncWarning")
def test_the_replay_stores_where_the_executor_does(monkeypatch, normal):
    launches, run = [], _launch.Launch.run
    monkeypatch.setattr(_launch.Launch, "run", lambda *a: launches.append(a[0]) or run(*a))
    table, out = np.array([5, -7, 2, -6, 9], np.int32), np.zeros(3 * 256, np.int32)
    compiled = wander[(3,)](table, normal(8), out, 5)

    accesses, (launch,) = [], launches
    before = {memory.name: memory.bytes() for memory in launch.memories()}
    replay = Replay(ir.read_kernel(compiled.metadata.triton_ir), launch, before, accesses.append)
    for program in range(3):
        replay.run((program, 0, 0))
    assert all(access.is_certain for access in accesses)
    stored = np.concatenate([access.offsets for access in accesses if access.kind == "write"])
    assert sorted(set(stored // 4)) == list(np.flatnonzero(out))


@triton.jit
def fill_tile(out):
    tl.store(out + tl.program_id(0) * 8 + tl.arange(0, 8), 1.0)


def test_the_program_is_found_in_a_block_that_runs_many(monkeypatch):
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    _, fault, message = blame(lambda: fill_tile[(150,)](np.zeros(149 * 8, np.float32)))
    assert fault == "kernel" and "program (149, 0, 0) reaches outside" in message

"""Scopes, sync and transfers between the cores: Triton-Ascend's `al`, with flags inside a core."""

import enum
from typing import Any

from hivm import _hivm
from hivm._frontend import arithmetic, cube, dtypes, loads, scalars
from hivm._frontend.emitter import builtin, current
from hivm._frontend.errors import Unsupported
from hivm._frontend.memory import Space
from hivm._frontend.values import (
    Buffer,
    Core,
    Scalar,
    ScopeRequest,
    Stored,
    Tensor,
    describe,
    folded,
)
from hivm._hivm import Value
from hivm.language import _programs

__all__ = [
    "PIPE",
    "FixpipeDMAMode",
    "FixpipeDualDstMode",
    "ascend_address_space",
    "compile_hint",
    "copy",
    "copy_from_ub_to_l1",
    "fixpipe",
    "multibuffer",
    "parallel",
    "pipe_barrier",
    "scope",
    "set_flag",
    "sub_vec_id",
    "sub_vec_num",
    "sync_block_all",
    "sync_block_set",
    "sync_block_wait",
    "wait_flag",
]

PIPE = enum.Enum("PIPE", "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX")
FixpipeDMAMode = enum.Enum("FixpipeDMAMode", "NZ2ND NZ2DN NZ2NZ")
FixpipeDualDstMode = enum.Enum("FixpipeDualDstMode", "NO_DUAL COLUMN_SPLIT ROW_SPLIT")
ascend_address_space = Space
parallel = _programs.range

_SIDES: tuple[Core, Core] = ("cube", "vector")
_CORE_OF_PIPE: dict[str, Core] = {"V": "vector", "M": "cube", "MTE1": "cube", "FIX": "cube"}


@builtin
def scope(core_mode: Any, *, disable_auto_sync: bool = False, **attributes: Any) -> ScopeRequest:
    if core_mode not in _SIDES:
        raise ValueError(f'core_mode is "cube" or "vector", not {describe(core_mode)}')
    attributes = {"noinline": True, **attributes, "hivm.disable_auto_sync": disable_auto_sync}
    # A switch is an attribute that is there or not.
    kept = {k: None if v is True else folded(v) for k, v in attributes.items() if v is not False}
    return ScopeRequest(core_mode, bool(disable_auto_sync), kept)


@builtin
def sub_vec_id() -> Scalar:
    emitter = current()
    emitter.seen.cores |= set(_SIDES)
    emitter.seen.divides_work = True
    emitter.builder.set_module_attribute("hivm.disable_auto_tile_and_bind_subblock", None)
    return scalars.emit("hivm.hir.get_sub_block_idx", dtypes.int64)


@builtin
def sub_vec_num() -> int:
    return current().target.vector_cores // current().target.cube_cores


@builtin
def compile_hint(ptr: Any, hint_name: str, hint_val: Any = None) -> None:
    """A hint for the vendor's compiler, which changes nothing here."""


@builtin
def multibuffer(src: Any, size: Any) -> None:
    """Gives a tensor or a buffer two slots, which the iterations of its loop take in turn."""
    if folded(size) != 2:
        raise AssertionError(f"a multi-buffer has 2 slots, not {describe(size)}")
    if isinstance(src, loads.Loaded):
        src.set_slots(2)
    elif isinstance(src, Buffer | Stored):
        loads.set_slots(src.view, 2)
    elif not isinstance(src, Tensor):
        raise TypeError(f"multibuffer takes a tensor or a buffer, not {describe(src)}")


# Sync


def _pipes(*pipes: object) -> list[str]:
    names = [pipe.name.removeprefix("PIPE_") for pipe in pipes if isinstance(pipe, PIPE)]
    if len(names) != len(pipes):
        raise TypeError(f"a pipe is one of al.PIPE; got {', '.join(map(describe, pipes))}")
    return names


def _check_id(event_id: object, count: int) -> None:
    """As in Triton-Ascend, a constexpr or a tensor is left for the run to judge."""
    if type(event_id) is int and not 0 <= event_id < count:
        raise AssertionError(f"event_id is 0 to {count - 1}, not {event_id}")


def _as_operand(event_id: object) -> Value:
    number = arithmetic.integer(event_id, "event_id")
    if number.dtype.primitive_bitwidth < 64:
        number = scalars.emit("arith.extui", dtypes.int64, number)
    return scalars.value(number)


def _cross_core_flag(name: str, sender: Any, receiver: Any, event_id: Any, *pipes: Any) -> None:
    for role, side in (("sender", sender), ("receiver", receiver)):
        if side not in _SIDES:
            raise AssertionError(f'the {role} is "cube" or "vector", not {describe(side)}')
    _check_id(event_id, _hivm.CROSS_CORE_IDS)
    if sender == receiver:
        raise ValueError(f"the sender and the receiver must differ, but both are {sender}")
    if pipes == (None, None):
        pipes = (PIPE.PIPE_FIX if sender == "cube" else PIPE.PIPE_MTE3, PIPE.PIPE_MTE2)
    source, destination = _pipes(*pipes)
    if isinstance(known := folded(event_id), int):
        current().seen.flag_ids.add(known)
    current().has_own_cross_core_flags = True
    core = sender if name == "set" else receiver
    cube.cross_core_flag(name, core, source, destination, _as_operand(event_id))


@builtin
def sync_block_set(
    sender: Any, receiver: Any, event_id: Any, sender_pipe: Any = None, receiver_pipe: Any = None
) -> None:
    _cross_core_flag("set", sender, receiver, event_id, sender_pipe, receiver_pipe)


@builtin
def sync_block_wait(
    sender: Any, receiver: Any, event_id: Any, sender_pipe: Any = None, receiver_pipe: Any = None
) -> None:
    _cross_core_flag("wait", sender, receiver, event_id, sender_pipe, receiver_pipe)


@builtin
def sync_block_all(mode: Any, event_id: Any) -> None:
    emitter, number = current(), folded(event_id)
    if mode not in ("all_cube", "all_vector", "all", "all_sub_vector"):
        raise AssertionError(
            f"the mode is all_cube, all_vector, all or all_sub_vector, not {describe(mode)}"
        )
    if not isinstance(number, int):
        raise AssertionError(f"event_id must be a compile-time integer, not {describe(event_id)}")
    _check_id(int(number), _hivm.CROSS_CORE_IDS)
    sides = [side for side in _SIDES if side in mode]
    emitter.seen.cores |= set(_SIDES if mode == "all_sub_vector" else sides)
    emitter.seen.flag_ids.add(number)
    emitter.effects += 1
    emitter.op(
        "hivm.hir.sync_block",
        sync_block_mode=emitter.keyword("hivm.sync_block_mode", mode.upper()),
        flag_id=int(number),
        attributes={f"t{side}_pipe": emitter.pipe("ALL") for side in sides or _SIDES},
    )


def _local_pipes(*pipes: object) -> list[str]:
    names = _pipes(*pipes)
    current().effects += 1
    for name in names:
        if name in _CORE_OF_PIPE:
            current().require(_CORE_OF_PIPE[name])
    return names


def _flag(name: str, src_pipe: Any, dst_pipe: Any, event_id: Any) -> None:
    _check_id(event_id, _hivm.EVENT_IDS)
    source, destination = _local_pipes(src_pipe, dst_pipe)
    known = folded(event_id)
    is_static = isinstance(known, int) and 0 <= known < _hivm.EVENT_IDS
    event = f"EVENT_ID{int(known)}" if is_static else _as_operand(event_id)
    current().flag(name, source, destination, event)


@builtin
def set_flag(src_pipe: Any, dst_pipe: Any, event_id: Any) -> None:
    """Raises a flag once all earlier work of `src_pipe` has ended."""
    _flag("set_flag", src_pipe, dst_pipe, event_id)


@builtin
def wait_flag(src_pipe: Any, dst_pipe: Any, event_id: Any) -> None:
    """Holds `dst_pipe` until the flag is raised, and lowers it."""
    _flag("wait_flag", src_pipe, dst_pipe, event_id)


@builtin
def pipe_barrier(pipe: Any) -> None:
    """Makes later work on a pipe wait for its earlier work."""
    [name] = _local_pipes(pipe)
    current().op("hivm.hir.pipe_barrier", pipe=current().pipe(name))


# Transfers that only dav-3510 has


def _require_shared_memories(name: str) -> None:
    if not current().target.has("cores_share_memories"):
        raise RuntimeError(f'al.{name} needs dav-3510: call hivm.set_target("dav-3510")')


def _copy(src: object, dst: object, *spaces: Space) -> None:
    _require_shared_memories("copy")
    if not isinstance(src, Buffer) or not isinstance(dst, Buffer):
        raise TypeError(f"copy takes two buffers, not {describe(src)} and {describe(dst)}")
    if (src.dtype, src.view.shape) != (dst.dtype, dst.view.shape):
        raise TypeError(f"{describe(src)} and {describe(dst)} differ in type or shape")
    if src.space != Space.UB or dst.space not in spaces:
        allowed = " or ".join(space.name for space in spaces)
        raise TypeError(f"copy goes from UB to {allowed}, not {src.space.name} to {dst.space.name}")
    if dst.space == Space.UB:
        current().vector_instruction("copy", src.view, dst.view, ())
        return
    current().seen.cores.add("cube")
    with cube.first_vector_core():
        current().instruction("vector", "copy", src.view, dst.view, ())


@builtin
def copy(src: Any, dst: Any) -> None:
    _copy(src, dst, Space.UB, Space.L1)


@builtin
def copy_from_ub_to_l1(src: Any, dst: Any) -> None:
    _copy(src, dst, Space.L1)


def _check_alignment(dst: Buffer, mode: FixpipeDMAMode, split: FixpipeDualDstMode) -> None:
    bits = dst.dtype.primitive_bitwidth
    if len(dst.shape) != 2 or bits not in (16, 32):
        return
    rows = 256 // bits if mode == FixpipeDMAMode.NZ2DN else 1
    columns = 8 if bits == 32 and mode == FixpipeDMAMode.NZ2ND else 16
    if bits == 32 and split == FixpipeDualDstMode.COLUMN_SPLIT:
        columns = 32
    if dst.shape[0] % rows or dst.shape[1] % columns:
        raise ValueError(f"{describe(dst)} must have a multiple of {rows} by {columns} elements")


@builtin
def fixpipe(
    src: Any,
    dst: Any,
    dma_mode: FixpipeDMAMode = FixpipeDMAMode.NZ2ND,
    dual_dst_mode: FixpipeDualDstMode = FixpipeDualDstMode.NO_DUAL,
) -> None:
    """Moves a product to the first vector core's UB, or half of it to each."""
    _require_shared_memories("fixpipe")
    if not isinstance(src, Tensor) or not isinstance(dst, Buffer) or dst.space != Space.UB:
        raise TypeError(
            f"fixpipe takes a tensor and a buffer in UB, not {describe(src)} and {describe(dst)}"
        )
    _check_alignment(dst, dma_mode, dual_dst_mode)
    emitter, converted = current(), cube.cast(src, dst.dtype)
    if not isinstance(converted, cube.Product) or not converted.is_in(emitter.accumulators):
        raise Unsupported(f"fixpipe takes a result of tl.dot that it can turn into {dst.dtype}")
    emitter.seen.cores.add("vector")
    attributes = {}
    if dual_dst_mode != FixpipeDualDstMode.NO_DUAL:
        split = emitter.keyword("hivm.fixpipe_dual_dst_mode", dual_dst_mode.name)
        attributes["dual_dst_mode"] = split
    mode = "normal" if dma_mode == FixpipeDMAMode.NZ2NZ else dma_mode.name.lower()
    cube.fixpipe(converted, dst.view, mode, **attributes)

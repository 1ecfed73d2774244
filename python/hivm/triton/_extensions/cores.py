"""The cube and the vector cores of a block: which one runs, and the flags between them."""

import enum
from typing import Any

import triton.language as tl

from hivm import _hivm, _launch
from hivm.triton._extensions import buffers, carriers
from hivm.triton._extensions.builtin import builtin, integer

__all__ = [
    "PIPE",
    "SYNC_IN_VF",
    "debug_barrier",
    "sub_vec_id",
    "sub_vec_num",
    "sync_block_all",
    "sync_block_set",
    "sync_block_wait",
]

SIDES = ("cube", "vector")

PIPE = enum.Enum("PIPE", "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX")
SYNC_IN_VF = enum.Enum(
    "SYNC_IN_VF",
    "VV_ALL VST_VLD VLD_VST VST_VST VS_ALL VST_LD VLD_ST VST_ST SV_ALL ST_VLD LD_VST ST_VST",
)


@builtin
def sub_vec_id(_builder: Any = None, _generator: Any = None) -> Any:
    # The kernel divides the work between the vector cores, so the compiler must not.
    _generator.module.set_attr("hivm.disable_auto_tile_and_bind_subblock", _builder.get_unit_attr())
    text, type = "hivm.hir.get_sub_block_idx -> i64", _builder.get_int64_ty()
    return tl.tensor(carriers.emit(_generator, text, result=type), tl.int64)


@builtin
def sub_vec_num(_builder: Any = None) -> Any:
    return tl.constexpr(_launch.target.vector_cores // _launch.target.cube_cores)


def _flag(generator: Any, op: str, sender: Any, receiver: Any, event_id: Any, *pipes: Any) -> None:
    """As in Triton-Ascend, an id that the chip lacks compiles. The run reports it."""
    for role, side in (("sender", sender), ("receiver", receiver)):
        if not isinstance(side, str) or side not in SIDES:
            raise AssertionError(f'the {role} is "cube" or "vector", not {side}')
    if sender == receiver:
        raise ValueError(f"the sender and the receiver must differ, but both are {sender}")
    if all(pipe is None for pipe in pipes):
        pipes = (PIPE.PIPE_FIX if sender == "cube" else PIPE.PIPE_MTE3, PIPE.PIPE_MTE2)
    if not all(isinstance(pipe, PIPE) for pipe in pipes):
        raise TypeError("sender_pipe and receiver_pipe are both of al.PIPE, or both left out")

    builder = generator.builder
    number = integer(event_id, "event_id", builder).handle
    if not number.get_type().is_integer(64):
        number = builder.create_int_cast(number, builder.get_int64_ty(), False)
    core = sender if op == "set" else receiver
    route = f"<{core.upper()}>, <{pipes[0].name}>, <{pipes[1].name}>"
    carriers.emit(generator, f"hivm.hir.sync_block_{op}[{route}] flag = $0", number)


@builtin
def sync_block_set(
    sender: Any,
    receiver: Any,
    event_id: Any,
    sender_pipe: Any = None,
    receiver_pipe: Any = None,
    _builder: Any = None,
    _generator: Any = None,
) -> None:
    _flag(_generator, "set", sender, receiver, event_id, sender_pipe, receiver_pipe)


@builtin
def sync_block_wait(
    sender: Any,
    receiver: Any,
    event_id: Any,
    sender_pipe: Any = None,
    receiver_pipe: Any = None,
    _builder: Any = None,
    _generator: Any = None,
) -> None:
    _flag(_generator, "wait", sender, receiver, event_id, sender_pipe, receiver_pipe)


@builtin
def sync_block_all(mode: Any, event_id: Any, _builder: Any = None, _generator: Any = None) -> None:
    if not isinstance(mode, str) or mode not in ("all", "all_cube", "all_vector", "all_sub_vector"):
        raise AssertionError(f"the mode is all, all_cube, all_vector or all_sub_vector, not {mode}")
    if not isinstance(event_id, int) or not 0 <= event_id < _hivm.CROSS_CORE_IDS:
        raise AssertionError(f"event_id is 0 to {_hivm.CROSS_CORE_IDS - 1}, not {event_id}")
    sides = [side for side in SIDES if side in mode] or SIDES
    pipes = " ".join(f"t{side}_pipe = <PIPE_ALL>" for side in sides)
    carriers.emit(
        _generator, f"hivm.hir.sync_block[<{mode.upper()}>, {event_id:d} : index] {pipes}"
    )


@builtin
def debug_barrier(sync_mode: Any, _builder: Any = None, _generator: Any = None) -> None:
    if not isinstance(sync_mode, SYNC_IN_VF):
        raise TypeError(f"sync_mode is one of al.SYNC_IN_VF, not {sync_mode}")
    buffers.mark(_generator, _builder.get_int64(0), "SYNC_IN_VF", sync_mode.name)

"""Moves between on-chip memories, which only dav-3510 has."""

import enum
from typing import Any

from hivm.triton._extensions import carriers
from hivm.triton._extensions.buffers import address_space, buffer, require_buffer, require_tensor
from hivm.triton._extensions.builtin import builtin

__all__ = [
    "FixpipeDMAMode",
    "FixpipeDualDstMode",
    "ascend_address_space",
    "copy",
    "copy_from_ub_to_l1",
    "fixpipe",
]

FixpipeDMAMode = enum.Enum("FixpipeDMAMode", "NZ2ND NZ2DN NZ2NZ")
FixpipeDualDstMode = enum.Enum("FixpipeDualDstMode", "NO_DUAL COLUMN_SPLIT ROW_SPLIT")


class ascend_address_space:
    UB = address_space("UB", "ub")
    L1 = address_space("L1", "cbuf")
    L0A = address_space("L0A", "ca")
    L0B = address_space("L0B", "cb")
    L0C = address_space("L0C", "cc")


def _require_3510(name: str, builder: Any) -> None:
    # Scripts that only print IR name the chip in options of their own.
    part = getattr(builder.options, "arch", None) or ""
    is_launch_for_it = getattr(builder.options, "compile_on_910_95", False)
    if not (is_launch_for_it or part.startswith(("Ascend910_95", "Ascend950"))):
        raise RuntimeError(f"al.{name} needs the target dav-3510")


def _copy(generator: Any, src: object, dst: object, *spaces: address_space) -> None:
    _require_3510("copy", generator.builder)
    source, target = require_buffer(src, "the source"), require_buffer(dst, "the destination")
    if (source.dtype, source.shape) != (target.dtype, target.shape):
        raise TypeError(f"a {source} and a {target} differ in type or shape")
    if source.space != ascend_address_space.UB or target.space not in spaces:
        allowed = " or ".join(map(str, spaces))
        raise TypeError(
            f"this copy goes from UB to {allowed}, not {source.space} to {target.space}"
        )
    text = "hivm.hir.copy ins($0 : $T0) outs($1 : $T1)"
    carriers.emit(generator, text, source.handle, target.handle)


@builtin
def copy(src: Any, dst: Any, _builder: Any = None, _generator: Any = None) -> None:
    _copy(_generator, src, dst, ascend_address_space.UB, ascend_address_space.L1)


@builtin
def copy_from_ub_to_l1(src: Any, dst: Any, _builder: Any = None, _generator: Any = None) -> None:
    _copy(_generator, src, dst, ascend_address_space.L1)


def _check_alignment(dst: buffer, mode: FixpipeDMAMode, split: FixpipeDualDstMode) -> None:
    bits = dst.dtype.primitive_bitwidth
    if len(dst.shape) != 2 or bits not in (16, 32):
        return
    rows = 256 // bits if mode == FixpipeDMAMode.NZ2DN else 1
    columns = 8 if bits == 32 and mode == FixpipeDMAMode.NZ2ND else 16
    if bits == 32 and split == FixpipeDualDstMode.COLUMN_SPLIT:
        columns = 32
    if dst.shape[0] % rows or dst.shape[1] % columns:
        raise ValueError(f"this fixpipe writes multiples of {rows} by {columns}, not a {dst}")


@builtin
def fixpipe(
    src: Any,
    dst: Any,
    dma_mode: Any = FixpipeDMAMode.NZ2ND,
    dual_dst_mode: Any = FixpipeDualDstMode.NO_DUAL,
    _builder: Any = None,
    _generator: Any = None,
) -> None:
    _require_3510("fixpipe", _builder)
    source, target = require_tensor(src, "the source"), require_buffer(dst, "the destination")
    if target.space != ascend_address_space.UB:
        raise TypeError(f"fixpipe writes to UB, not to a {target}")
    if (type(dma_mode), type(dual_dst_mode)) != (FixpipeDMAMode, FixpipeDualDstMode):
        raise TypeError("the modes are one of al.FixpipeDMAMode and one of al.FixpipeDualDstMode")
    _check_alignment(target, dma_mode, dual_dst_mode)
    mode = "normal" if dma_mode == FixpipeDMAMode.NZ2NZ else dma_mode.name.lower()
    text = f"hivm.hir.fixpipe {{dma_mode = #hivm.dma_mode<{mode}>}} ins($0 : $T0) outs($1 : $T1)"
    if dual_dst_mode != FixpipeDualDstMode.NO_DUAL:
        text += f" dual_dst_mode = <{dual_dst_mode.name}>"
    carriers.emit(_generator, text, source.handle, target.handle)

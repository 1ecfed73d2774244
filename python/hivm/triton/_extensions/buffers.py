"""`triton.extension.buffer.language`: on-chip memory that a kernel manages itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import triton.language as tl

from hivm.triton._extensions import carriers, syntax
from hivm.triton._extensions.builtin import builtin, integer, plain

__all__ = ["address_space", "alloc", "buffer", "subview", "to_buffer", "to_tensor"]

_BLOCK_BITS = 256


@dataclass(frozen=True, repr=False)
class address_space:
    name: str
    #: The dialect's name for it.
    keyword: str

    def __repr__(self) -> str:
        return self.name


def create_address_space(space: address_space, builder: Any) -> Any:
    return builder.get_str_attr(carriers.address_space(space.keyword))


class buffer_type(tl.dtype):  # type: ignore[misc]
    def __init__(
        self,
        element_ty: Any,
        shape: Sequence[int],
        space: address_space | None = None,
        strides: Sequence[int] | None = None,
    ) -> None:
        self.element_ty, self.shape, self.space = element_ty, plain(shape), space
        self.strides = plain(strides or [])
        layout = f", strides {self.strides}" if strides else ""
        self.name = f"buffer<{element_ty}{self.shape}{layout}{f', {space}' if space else ''}>"

    @property
    def scalar(self) -> NoReturn:
        """Every operation on tensors asks for this."""
        raise TypeError(f"a {self} is no tensor: read it with to_tensor")

    def in_space(self, space: address_space | None) -> "buffer_type":
        return buffer_type(self.element_ty, self.shape, space, self.strides)

    def build(self, generator: Any) -> Any:
        """Makes the type for `to_ir`, whose builder does not tell its context."""
        parts = ["x".join(map(str, [*self.shape, self.element_ty.to_ir(generator.builder)]))]
        if self.strides:
            parts.append(f"strided<{self.strides}, offset: ?>")
        if self.space:
            parts.append(f'"{carriers.address_space(self.space.keyword)}"')
        self._built = carriers.parse_type(generator.context, f"memref<{', '.join(parts)}>")
        return self._built

    def to_ir(self, builder: Any) -> Any:
        return self._built


class buffer(tl.tensor):  # type: ignore[misc]
    """A `tl.tensor`, since Triton takes nothing else through calls, loops and branches."""

    def __init__(self, handle: Any, type: buffer_type) -> None:
        self.handle, self.type, self.dtype = handle, type, type.element_ty
        self.shape, self.space, self.strides = type.shape, type.space, type.strides

    def __str__(self) -> str:
        return str(self.type)

    def subview(self, *arguments: Any, _generator: Any = None, **named: Any) -> Any:
        return subview(self, *arguments, _generator=_generator, **named)

    def to_tensor(self, *arguments: Any, _generator: Any = None, **named: Any) -> Any:
        return to_tensor(self, *arguments, _generator=_generator, **named)


def require_buffer(value: object, role: str) -> buffer:
    if not isinstance(value, buffer):
        raise TypeError(f"{role} is a buffer, not {value}")
    return value


def require_tensor(value: Any, role: str) -> Any:
    if not isinstance(value, tl.tensor) or not value.type.is_block():
        raise TypeError(f"{role} is a tensor with a shape, not {value}")
    return value


def _require_space(space: object) -> address_space | None:
    if space is not None and not isinstance(space, address_space):
        raise TypeError(f"a buffer's space is one of al.ascend_address_space, not {space}")
    return space


def _require_sizes(values: object, role: str) -> list[int]:
    if not isinstance(values, list) or not all(isinstance(value, int) for value in values):
        raise TypeError(f"{role} must be a list of compile-time integers")
    if any(value < 1 for value in values):
        raise ValueError(f"{role} must be positive, not {values}")
    return values


def _emit(generator: Any, type: buffer_type, text: str, *operands: Any) -> buffer:
    return buffer(carriers.emit(generator, text, *operands, result=type.build(generator)), type)


def _cast(generator: Any, source: buffer, space: address_space | None) -> buffer:
    if space == source.space:
        return source
    text = "memref.memory_space_cast $0 : $T0 to $T"
    return _emit(generator, source.type.in_space(space), text, source.handle)


def mark(generator: Any, handle: Any, name: str, value: object = None) -> None:
    carriers.emit(generator, f"annotation.mark $0 {syntax.dictionary({name: value})} : $T0", handle)


@builtin
def alloc(
    etype: Any,
    shape: Any,
    _address_space: Any = None,
    is_mem_unique: bool = False,
    _builder: Any = None,
    _generator: Any = None,
) -> buffer:
    if not isinstance(etype, tl.dtype) or etype.is_bool() or etype.is_ptr():
        raise TypeError(f"a buffer cannot hold {etype}")
    type = buffer_type(etype, _require_sizes(shape, "the shape"), _require_space(_address_space))
    result = _emit(_generator, type, "memref.alloc() : $T")
    if is_mem_unique:
        mark(_generator, result.handle, "mem_unique")
    mark(_generator, result.handle, "effects", syntax.Verbatim('["write", "read"]'))
    return result


@builtin
def to_buffer(
    tensor: Any,
    space: Any = None,
    bind_buffer: Any = None,
    _builder: Any = None,
    _generator: Any = None,
) -> buffer:
    require_tensor(tensor, "the argument of to_buffer")
    if isinstance(bind_buffer, buffer):
        text = 'annotation.mark $0 keys = ["bind_buffer"] values = [$1 : $T1] : $T0'
        carriers.emit(_generator, text, tensor.handle, bind_buffer.handle)
        return bind_buffer
    if bind_buffer is not None:
        raise ValueError(f"bind_buffer is a buffer or None, not {bind_buffer}")
    type = buffer_type(tensor.dtype, tensor.shape)
    result = _emit(_generator, type, "bufferization.to_memref $0 : $T", tensor.handle)
    return _cast(_generator, result, _require_space(space))


@builtin
def to_tensor(
    memref: Any,
    writable: bool = True,
    target_shape: Any = None,
    _builder: Any = None,
    _generator: Any = None,
) -> Any:
    source = require_buffer(memref, "the argument of to_tensor")
    if target_shape:
        shape = _require_sizes(target_shape, "target_shape")
        if shape == source.shape:
            raise AssertionError(f"target_shape is already the shape of this {source}")
        layouts = "{dstLayout = #hivm.data_layout<ND>, srcLayout = #hivm.data_layout<ND>}"
        text = f"hivm.hir.convert_layout $0 output_shape {shape} {layouts} : ($T0) -> $T"
        source = _emit(
            _generator, buffer_type(source.dtype, shape, source.space), text, source.handle
        )
    type = tl.block_type(source.dtype, source.shape)
    text = f"bufferization.to_tensor $0 restrict{' writable' if writable else ''} : $T0"
    handle = _cast(_generator, source, None).handle
    return tl.tensor(carriers.emit(_generator, text, handle, result=type.to_ir(_builder)), type)


def _check_alignment(
    source: buffer, offsets: list[int], sizes: list[int], steps: list[int]
) -> None:
    strides = _strides(source)
    starts = [sum(map(int.__mul__, offsets, strides))]
    if len(sizes) > 1 and sizes[1] > 1:
        starts.append(starts[0] + strides[-2])
    if set(steps) != {1} or any(s * source.dtype.primitive_bitwidth % _BLOCK_BITS for s in starts):
        raise TypeError("a subview at fixed offsets needs unit strides, and rows at 32-byte bounds")


def _strides(source: buffer) -> list[int]:
    return source.strides or [math.prod(source.shape[d + 1 :]) for d in range(len(source.shape))]


@builtin
def subview(
    src: Any, offsets: Any, sizes: Any, strides: Any, _builder: Any = None, _generator: Any = None
) -> buffer:
    source = require_buffer(src, "the source of subview")
    sizes, steps = _require_sizes(sizes, "the sizes"), _require_sizes(strides, "the strides")
    if not len(offsets) == len(sizes) == len(steps) == len(source.shape):
        raise ValueError(f"a {source} takes {len(source.shape)} offsets, sizes and strides")
    known = [offset if isinstance(offset, int) else 0 for offset in offsets]
    for start, size, step, limit in zip(known, sizes, steps, source.shape, strict=True):
        if start < 0 or start + (size - 1) * step >= limit:
            raise ValueError(f"this subview reaches outside its {source}")
    if all(isinstance(offset, int) for offset in offsets):
        _check_alignment(source, offsets, sizes, steps)

    indices = [_builder.create_to_index(integer(o, "an offset", _builder).handle) for o in offsets]
    places = ", ".join(f"${number + 1}" for number in range(len(indices)))
    layout = [*map(int.__mul__, _strides(source), steps)]
    type = buffer_type(source.dtype, sizes, source.space, layout)
    text = f"memref.subview $0[{places}] {sizes} {steps} : $T0 to $T"
    return _emit(_generator, type, text, source.handle, *indices)

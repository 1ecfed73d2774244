"""On-chip buffers that a kernel manages itself: Triton-Ascend's `bl`."""

import math
from dataclasses import replace
from typing import Any

from hivm._frontend import arithmetic, cube, dtypes, scalars, vector
from hivm._frontend.emitter import builtin, current, method
from hivm._frontend.errors import Unsupported
from hivm._frontend.loads import Loaded
from hivm._frontend.memory import Space
from hivm._frontend.values import (
    Buffer,
    Shape,
    Stored,
    Tensor,
    describe,
    folded,
    static_ints,
    static_shape,
)

__all__ = ["address_space", "alloc", "buffer", "subview", "to_buffer", "to_tensor"]

address_space = Space
buffer = Buffer


def _dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[d + 1 :]) for d in range(len(shape)))


def _space(space: object) -> Space:
    if space is not None and (not isinstance(space, Space) or space == Space.GM):
        raise TypeError(f"expected one of al.ascend_address_space, not {describe(space)}")
    return space or Space.UB


def _checked(value: object) -> Buffer:
    if not isinstance(value, Buffer):
        raise TypeError(f"expected a buffer, not {describe(value)}")
    return value


@builtin
def alloc(
    etype: Any, shape: Any, _address_space: Any = None, is_mem_unique: bool = False
) -> Buffer:
    if dtypes.checked(etype).is_bool():
        raise TypeError("a buffer cannot hold int1")
    emitter = current()
    view = emitter.allocate(etype, static_shape(shape) or (1,), _space(_address_space))
    for storage in view.storages:
        # Program order says nothing of when the other core uses it.
        storage.exclusive = is_mem_unique or emitter.assumed.is_mixed
    return Buffer(view, _dense_strides(view.shape))


@builtin
def to_buffer(tensor: Any, space: Any = None, bind_buffer: Any = None) -> Buffer:
    """A tensor that has just been loaded is loaded straight into the buffer."""
    if not isinstance(tensor, Tensor) or not tensor.shape:
        raise TypeError(f"to_buffer takes a tensor that is no scalar, not {describe(tensor)}")
    if bind_buffer is not None and not isinstance(bind_buffer, Buffer):
        raise ValueError(f"bind_buffer must be a buffer, not {describe(bind_buffer)}")
    if not bind_buffer and _space(space) == Space.L1 and len(tensor.shape) == 2:
        return Buffer(cube.in_l1(tensor), _dense_strides(tensor.shape), tensor.shape)

    result = bind_buffer or alloc(tensor.dtype, tensor.shape, space)
    if (result.dtype, result.shape) != (tensor.dtype, tensor.shape):
        raise TypeError(f"{describe(tensor)} does not fit {describe(result)}")
    is_fresh = isinstance(tensor, Loaded) and tensor.effects == current().effects
    if is_fresh and isinstance(tensor, Loaded) and (result.space == Space.UB or tensor.suits_l1):
        tensor.load_into(result.view)
    elif result.space == Space.UB:
        vector.assign(result.view, tensor)
    else:
        raise Unsupported(f"only a matrix that is being loaded can go to {describe(result)}")
    return result


@method
def to_tensor(memref: Any, writable: bool = True, target_shape: Any = None) -> Tensor:
    """The tensor is a window on the buffer, not a copy. In L1, `target_shape` names the matrix."""
    source = _checked(memref)
    view, shape = source.view, source.shape
    if target_shape is not None:
        shape = static_shape(target_shape)
        if shape == source.shape:
            raise AssertionError("target_shape must differ from the buffer's shape")
        if math.prod(shape) != math.prod(source.shape):
            raise ValueError(f"{describe(source)} cannot have the shape {list(shape)}")
        view = vector.reshape(view, shape) if view.space == Space.UB else view
    return Stored(view.dtype, shape, view, None)


@method
def subview(src: Any, offsets: Any, sizes: Any, strides: Any) -> Buffer:
    source = _checked(src)
    if source.matrix:
        raise Unsupported("this matrix lies in fractal blocks, so it has no subviews")
    counts, steps = static_shape(sizes), static_ints(strides, "the strides")
    starts = [arithmetic.integer(offset, "an offset") for offset in offsets]
    if not len(starts) == len(counts) == len(steps) == len(source.shape):
        raise ValueError(f"{describe(source)} takes {len(source.shape)} offsets, sizes and strides")
    known = [int(start.known or 0) for start in starts]
    for start, count, step, size in zip(known, counts, steps, source.shape, strict=True):
        if start < 0 or step < 1 or start + (count - 1) * step >= size:
            raise ValueError(f"this subview reaches outside {describe(source)}")
    if all(isinstance(start, int) for start in folded(tuple(starts))):
        bits = sum(map(int.__mul__, known, source.strides)) * source.dtype.primitive_bitwidth
        if set(steps) != {1} or bits % (8 * Space.UB.alignment):
            raise TypeError("a subview at fixed offsets needs unit strides and a 32-byte boundary")
    view = current().subview(source.view, list(map(scalars.extent, starts)), counts, steps)
    return replace(source, view=view, strides=tuple(map(int.__mul__, source.strides, steps)))

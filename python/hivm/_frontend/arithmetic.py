"""Operators and changes of shape, with Triton's promotion and broadcasting.

Indices stay `Linear` and their comparisons stay `Box`es for as long as they can, since a load or
a store needs them in that form. Everything else goes to the scalar or the vector unit.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from hivm._frontend import dtypes, scalars, vector
from hivm._frontend.dtypes import Number, dtype, int1, int32, int64
from hivm._frontend.errors import Unsupported
from hivm._frontend.values import (
    Box,
    Linear,
    Pointer,
    Scalar,
    Shape,
    Tensor,
    View,
    broadcast_shapes,
    describe,
)
from hivm._predicates import COMPARISONS

_INDEX_TYPES = (int32, int64)
_INTEGER_ONLY = ("floordiv", "and", "or", "xor", "shl", "shr")

_Shaped = TypeVar("_Shaped", Tensor, Pointer)


def tensor(value: object) -> Tensor:
    if isinstance(value, Number):
        return scalars.constant(value, dtypes.of_number(value))
    if not isinstance(value, Tensor):
        raise TypeError(f"expected a tensor or a number, not {describe(value)}")
    return value


def scalar(value: object, what: str) -> Scalar:
    result = tensor(value)
    if math.prod(result.shape) != 1:
        raise TypeError(f"{what} must be a scalar, not {describe(value)}")
    return vector.uniform(result) or vector.element_of(vector.in_ub(result))


def integer(value: object, what: str) -> Scalar:
    result = scalar(value, what)
    if not result.dtype.is_int():
        raise TypeError(f"{what} must be an integer, not {describe(value)}")
    return result


def splat(element: Scalar, shape: Shape) -> Linear:
    zero = scalars.constant(0, element.dtype)
    return Linear(element.dtype, shape, element, (zero,) * len(shape))


def full(element: Scalar, shape: Shape) -> Tensor:
    return splat(element, shape) if shape else element


def arange(start: int, count: int) -> Linear:
    step = scalars.constant(count > 1, int32)
    return Linear(int32, (count,), scalars.constant(start, int32), (step,))


def _linear(value: Tensor) -> Linear | None:
    if isinstance(value, Scalar):
        return splat(value, ())
    return value if isinstance(value, Linear) else None


def box(mask: Tensor) -> Box | None:
    if enabled := vector.uniform(mask):
        starts = tuple(scalars.constant(0, int64) for _ in mask.shape)
        stops = tuple(scalars.constant(size, int64) for size in mask.shape)
        return Box(int1, mask.shape, enabled, starts, stops, lambda: vector.in_ub(mask))
    return mask if isinstance(mask, Box) else None


# Shapes


def _rearrange(
    value: _Shaped, shape: Shape, sources: Sequence[int | None], dense: Callable[[View], View]
) -> _Shaped:
    """Dimension `d` of the result is `sources[d]` of `value`, or repeats it if that is None."""
    if isinstance(value, Pointer):
        offsets = _rearrange(value.offsets, shape, sources, dense)
        return replace(value, offsets=_linear(offsets) or value.offsets)
    if element := vector.uniform(value):
        return full(element, shape)

    def pick(parts: Sequence[Scalar], fresh: Sequence[int]) -> tuple[Scalar, ...]:
        return tuple(
            scalars.constant(default, parts[0].dtype) if source is None else parts[source]
            for source, default in zip(sources, fresh, strict=True)
        )

    def compute() -> View:
        return dense(vector.in_ub(value))

    zeros = [0] * len(shape)
    if isinstance(value, Linear):
        strides = pick(value.strides, zeros)
        return Linear(value.dtype, shape, value.offset, strides, value.compute and compute)
    if isinstance(value, Box):
        starts, stops = pick(value.starts, zeros), pick(value.stops, shape)
        return Box(int1, shape, value.enabled, starts, stops, compute)
    return vector.stored(compute())


def broadcast_to(value: _Shaped, shape: Shape) -> _Shaped:
    if value.shape == shape:
        return value
    if broadcast_shapes(value.shape, shape) != shape:
        raise ValueError(f"cannot broadcast {list(value.shape)} to {list(shape)}")
    kept = [d if size > 1 else None for d, size in enumerate(value.shape)]
    sources = [None] * (len(shape) - len(kept)) + kept
    return _rearrange(value, shape, sources, lambda view: vector.broadcast(view, shape))


def reshape(value: _Shaped, shape: Shape) -> _Shaped:
    if math.prod(shape) != math.prod(value.shape):
        raise ValueError(f"cannot reshape {list(value.shape)} to {list(shape)}")
    if value.shape == shape:
        return value
    if isinstance(value, Tensor) and not shape:
        return scalar(value, "it")
    long = [d for d, size in enumerate(value.shape) if size > 1]
    if [value.shape[d] for d in long] == [size for size in shape if size > 1]:
        sources = [long.pop(0) if size > 1 else None for size in shape]
        return _rearrange(value, shape, sources, lambda view: vector.reshape(view, shape))
    if isinstance(value, Pointer):
        raise Unsupported("a block of pointers can only gain or lose dimensions of size 1")
    if element := vector.uniform(value):
        return splat(element, shape)
    return vector.stored(vector.reshape(vector.in_ub(value), shape))


def permute(value: _Shaped, order: Shape) -> _Shaped:
    if sorted(order) != list(range(len(value.shape))):
        raise ValueError(f"{list(order)} does not permute the dimensions of {describe(value)}")
    shape = tuple(value.shape[d] for d in order)
    return _rearrange(value, shape, order, lambda view: vector.permute(view, order))


# Types


def _cast_parts(value: Linear, to: dtype) -> Linear:
    strides = tuple(scalars.cast(stride, to) for stride in value.strides)
    return Linear(to, value.shape, scalars.cast(value.offset, to), strides)


def cast(value: Tensor, to: dtype) -> Tensor:
    if value.dtype == to:
        return value
    if element := vector.uniform(value):
        return full(scalars.cast(element, to), value.shape)
    if isinstance(value, Linear) and to in _INDEX_TYPES:
        return replace(_cast_parts(value, to), compute=lambda: vector.cast(value, to))
    return vector.stored(vector.cast(value, to))


def bitcast(value: Tensor, to: dtype) -> Tensor:
    if value.dtype.primitive_bitwidth != to.primitive_bitwidth:
        raise ValueError(f"cannot bitcast {value.dtype} to {to}, which has another width")
    if value.dtype == to or (value.dtype.is_int() and to.is_int()):
        return cast(value, to)
    if element := vector.uniform(value):
        return full(scalars.emit("arith.bitcast", to, element), value.shape)
    return vector.stored(vector.bitcast(vector.in_ub(value), to))


def promoted(a: object, b: object, *, divides: bool = False) -> tuple[Tensor, Tensor]:
    first, second = (x if isinstance(x, Number) else tensor(x).dtype for x in (a, b))
    type = dtypes.promote(first, second, divides=divides)

    def convert(value: object) -> Tensor:
        if not isinstance(value, Number):
            return cast(tensor(value), type)
        if type.is_int() and int(value) not in dtypes.limits(type):
            raise ValueError(f"{value} does not fit {type}; cast the other operand first")
        return scalars.constant(value, type)

    return convert(a), convert(b)


# Operators


def binary(name: str, left: Any, right: Any) -> Any:
    """`name` is one of `scalars.binary`, or "truediv" or "floordiv"."""
    if isinstance(left, Pointer) or isinstance(right, Pointer):
        return _move_pointer(name, left, right)
    a, b = promoted(left, right, divides=name in ("truediv", "floordiv", "mod"))
    if name in _INTEGER_ONLY and a.dtype.is_floating():
        raise TypeError(f"this operator takes integers, not {describe(left)} and {describe(right)}")
    if name == "truediv":
        a, b = cast(a, dtypes.float32), cast(b, dtypes.float32)
    name = "div" if name.endswith("div") else name

    shape = broadcast_shapes(a.shape, b.shape)
    if (x := vector.uniform(a)) and (y := vector.uniform(b)):
        return full(scalars.binary(name, x, y), shape)
    return _formula(name, a, b, shape) or vector.stored(vector.binary(name, a, b))


def _formula(name: str, a: Tensor, b: Tensor, shape: Shape) -> Tensor | None:
    def compute() -> View:
        return vector.binary(name, a, b)

    if name == "and" and a.dtype.is_bool() and box(a) and box(b):
        first, second = (box(broadcast_to(mask, shape)) for mask in (a, b))
        assert first and second
        starts = zip(first.starts, second.starts, strict=True)
        stops = zip(first.stops, second.stops, strict=True)
        return Box(
            int1,
            shape,
            scalars.binary("and", first.enabled, second.enabled),
            tuple(scalars.binary("max", *pair) for pair in starts),
            tuple(scalars.binary("min", *pair) for pair in stops),
            compute,
        )
    if a.dtype not in _INDEX_TYPES or not _linear(a) or not _linear(b):
        return None
    x, y = (_linear(broadcast_to(side, shape)) for side in (a, b))
    assert x and y
    if name in COMPARISONS:
        return _bounds(name, _combine("sub", _cast_parts(x, int64), _cast_parts(y, int64)), compute)
    if name == "shl" and y.is_uniform:
        factor = scalars.binary("shl", scalars.constant(1, y.dtype), y.offset)
        name, y = "mul", splat(factor, shape)
    if name in ("add", "sub"):
        result = _combine(name, x, y)
    elif name == "mul" and (x.is_uniform or y.is_uniform):
        varying, factor = (x, y.offset) if y.is_uniform else (y, x.offset)
        strides = tuple(scalars.binary("mul", stride, factor) for stride in varying.strides)
        result = Linear(x.dtype, shape, scalars.binary("mul", varying.offset, factor), strides)
    else:
        return None
    if x.compute or y.compute:
        result.compute = lambda: vector.binary(name, x, y)
    return result


def _combine(name: str, a: Linear, b: Linear) -> Linear:
    strides = tuple(scalars.binary(name, *pair) for pair in zip(a.strides, b.strides, strict=True))
    return Linear(a.dtype, a.shape, scalars.binary(name, a.offset, b.offset), strides)


def _bounds(name: str, difference: Linear, compute: Callable[[], View]) -> Box | None:
    """Where `difference <name> 0`, if it varies along one dimension, by a known step."""
    varying = [d for d, stride in enumerate(difference.strides) if stride.known != 0]
    if name == "ne" or len(varying) != 1 or difference.strides[varying[0]].known is None:
        return None
    [axis] = varying
    offset, step = difference.offset, int(difference.strides[axis].known or 0)
    if step < 0:
        offset, step = scalars.binary("mul", offset, -1), -step
        name = name.translate(str.maketrans("lg", "gl"))

    def first_reaching(level: int) -> Scalar:
        gap = scalars.binary("sub", scalars.constant(level, int64), offset)
        gap = scalars.binary("min", scalars.binary("max", gap, 0), difference.shape[axis] * step)
        return scalars.binary("div", scalars.binary("add", gap, step - 1), step)

    starts = [scalars.constant(0, int64) for _ in difference.shape]
    stops = [scalars.constant(size, int64) for size in difference.shape]
    if name in ("ge", "gt", "eq"):
        starts[axis] = first_reaching(name == "gt")
    if name in ("lt", "le", "eq"):
        stops[axis] = first_reaching(name != "lt")
    enabled = scalars.constant(True, int1)
    return Box(int1, difference.shape, enabled, tuple(starts), tuple(stops), compute)


def _move_pointer(name: str, pointer: object, distance: object) -> Pointer:
    if name == "add" and not isinstance(pointer, Pointer):
        pointer, distance = distance, pointer
    if name not in ("add", "sub") or not isinstance(pointer, Pointer):
        raise TypeError("a pointer can only have integers added or subtracted")
    offsets = tensor(distance)
    if not offsets.dtype.is_int():
        raise TypeError(f"a pointer moves by integers, not by {describe(offsets)}")
    if not _linear(offsets):
        raise Unsupported(
            "these offsets are not affine: build them from tl.arange, scalars, +, - and * only"
        )
    shape = broadcast_shapes(pointer.shape, offsets.shape)
    start, step = (_linear(broadcast_to(side, shape)) for side in (pointer.offsets, offsets))
    assert start and step
    return replace(pointer, offsets=_combine(name, start, _cast_parts(step, int64)))


def truth(value: object) -> Tensor:
    return cast(tensor(value), int1)


def negate(value: object) -> Any:
    return binary("sub", scalars.constant(0, tensor(value).dtype), value)


def invert(value: object) -> Any:
    return binary("xor", value, scalars.constant(-1, tensor(value).dtype))


def where(condition: object, x: object, y: object) -> Tensor:
    mask, (a, b) = truth(condition), promoted(x, y)
    shape = broadcast_shapes(mask.shape, a.shape, b.shape)
    test, first, second = map(vector.uniform, (mask, a, b))
    if test and first and second:
        return full(scalars.select(test, first, second), shape)
    if test and isinstance(a, Linear | Scalar) and isinstance(b, Linear | Scalar):
        p, q = (_linear(broadcast_to(side, shape)) for side in (a, b))
        assert p and q
        if not p.compute and not q.compute:
            pairs = zip((p.offset, *p.strides), (q.offset, *q.strides), strict=True)
            offset, *strides = (
                u if scalars.same(u, v) else scalars.select(test, u, v) for u, v in pairs
            )
            return Linear(a.dtype, shape, offset, tuple(strides))
    return vector.stored(vector.elementwise("vsel", a.dtype, mask, a, b))


def function(value: Tensor, on_vector: str, on_scalar: str, **attributes: Any) -> Tensor:
    if element := vector.uniform(value):
        return full(scalars.emit(on_scalar, value.dtype, element), value.shape)
    return vector.stored(vector.elementwise(on_vector, value.dtype, value, **attributes))


def reduce(kind: str, value: Tensor, axis: int | None, keep_dims: bool) -> Tensor:
    rank = len(value.shape)
    if axis is not None and not -rank <= axis < rank:
        raise ValueError(f"{describe(value)} has no axis {axis}")
    if not rank:
        return value
    view = vector.in_ub(value)
    if axis is None:
        view, axes = vector.reshape(view, (math.prod(view.shape),)), range(rank)
    else:
        axes = range(axis % rank, axis % rank + 1)
    result: Tensor = vector.stored(vector.reduce(kind, view, axes[0]))
    sizes = [1 if d in axes else size for d, size in enumerate(value.shape)]
    return reshape(result, tuple(n for d, n in enumerate(sizes) if keep_dims or d not in axes))

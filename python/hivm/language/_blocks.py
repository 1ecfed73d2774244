"""Making, loading, storing, reshaping, reducing and multiplying blocks."""

from typing import Any

from hivm._frontend import arithmetic, cube, dtypes, loads, stores
from hivm._frontend.emitter import builtin, method
from hivm._frontend.errors import Unsupported
from hivm._frontend.values import (
    Pointer,
    Tensor,
    Unavailable,
    folded,
    static_int,
    static_ints,
    static_shape,
)

__all__ = [
    "arange",
    "atomic_add",
    "broadcast_to",
    "cast",
    "dot",
    "expand_dims",
    "full",
    "load",
    "max",
    "min",
    "permute",
    "reshape",
    "store",
    "sum",
    "trans",
    "where",
    "zeros",
    "zeros_like",
]


@builtin
def arange(start: Any, end: Any) -> Tensor:
    first = static_int(start, "the start of arange")
    [count] = static_shape([static_int(end, "the end of arange") - first])
    return arithmetic.arange(first, count)


@builtin
def full(shape: Any, value: Any, dtype: Any) -> Tensor:
    element = arithmetic.cast(arithmetic.tensor(value), dtypes.checked(dtype))
    return arithmetic.full(arithmetic.scalar(element, "the value"), static_shape(shape))


@builtin
def zeros(shape: Any, dtype: Any) -> Tensor:
    return full(shape, 0, dtype)


@builtin
def zeros_like(input: Any) -> Tensor:
    return zeros(input.shape, input.dtype)


# Global memory


@builtin
def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    *,
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
    care_padding: bool = True,
) -> Tensor:
    return loads.load(pointer, mask, other)


@method
def store(
    pointer: Any,
    value: Any,
    mask: Any = None,
    *,
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    stores.store(pointer, value, mask)


@method
def atomic_add(
    pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None
) -> Unavailable:
    stores.store(pointer, val, mask, adds=True)
    return Unavailable("the result of tl.atomic_add, which the transfer does not read back")


# Types and shapes


@method
def cast(input: Any, dtype: Any, fp_downcast_rounding: Any = None, bitcast: bool = False) -> Tensor:
    if fp_downcast_rounding not in (None, "rtne"):
        raise Unsupported("floats are rounded to the nearest even, that is rtne")
    convert = arithmetic.bitcast if bitcast else cube.cast
    return convert(arithmetic.tensor(input), dtypes.checked(dtype))


@method
def to(input: Any, dtype: Any, fp_downcast_rounding: Any = None, bitcast: bool = False) -> Tensor:
    return cast(input, dtype, fp_downcast_rounding, bitcast)


def _block(value: Any) -> Any:
    return value if isinstance(value, Pointer) else arithmetic.tensor(value)


@method
def reshape(input: Any, *shape: Any, can_reorder: bool = False) -> Any:
    return arithmetic.reshape(_block(input), static_shape(shape))


@method
def broadcast_to(input: Any, *shape: Any) -> Any:
    return arithmetic.broadcast_to(_block(input), static_shape(shape))


@method
def expand_dims(input: Any, axis: Any) -> Any:
    shape, place = list(_block(input).shape), static_int(axis, "the axis")
    if not -len(shape) - 1 <= place <= len(shape):
        raise ValueError(f"there is no place {place} for a new axis in {shape}")
    shape.insert(place % (len(shape) + 1), 1)
    return reshape(input, shape)


@method
def permute(input: Any, *dims: Any) -> Any:
    block, order = _block(input), static_ints(dims, "the order")
    if isinstance(block, Tensor) and order == (1, 0) and len(block.shape) == 2:
        return cube.transpose(block)
    return arithmetic.permute(block, order)


@method
def trans(input: Any, *dims: Any) -> Any:
    return permute(input, *(dims or (1, 0)))


# Arithmetic


@builtin
def where(condition: Any, x: Any, y: Any) -> Tensor:
    return arithmetic.where(condition, x, y)


def _widened(value: Tensor) -> Tensor:
    if value.dtype.primitive_bitwidth >= 32:
        return value
    return arithmetic.cast(value, dtypes.float32 if value.dtype.is_floating() else dtypes.int32)


@method
def sum(input: Any, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> Tensor:
    value = arithmetic.tensor(input)
    if dtype is not None:
        value = arithmetic.cast(value, dtypes.checked(dtype))
    elif value.dtype.is_int():
        value = _widened(value)
    return arithmetic.reduce("sum", value, folded(axis), keep_dims)


def _extreme(kind: str, input: Any, axis: Any, return_indices: bool, keep_dims: bool) -> Tensor:
    if return_indices:
        raise Unsupported(f"tl.{kind} gives no indices in this subset")
    return arithmetic.reduce(kind, _widened(arithmetic.tensor(input)), folded(axis), keep_dims)


@method
def max(
    input: Any, axis: Any = None, return_indices: bool = False, *, keep_dims: bool = False
) -> Tensor:
    return _extreme("max", input, axis, return_indices, keep_dims)


@method
def min(
    input: Any, axis: Any = None, return_indices: bool = False, *, keep_dims: bool = False
) -> Tensor:
    return _extreme("min", input, axis, return_indices, keep_dims)


@method
def dot(
    input: Any,
    other: Any,
    acc: Any = None,
    input_precision: Any = None,
    allow_tf32: Any = None,
    max_num_imprecise_acc: Any = None,
    out_dtype: Any = dtypes.float32,
) -> Tensor:
    return cube.dot(arithmetic.tensor(input), arithmetic.tensor(other), acc, out_dtype)

"""The ops of Triton IR that only compute, on NumPy arrays. A pointer is a 64-bit integer.

Only what can decide an address, a mask or a branch is here. The rest has no known result.
"""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from hivm._arrays import Array
from hivm._compare.arithmetic import RULES, Arithmetic
from hivm._compare.interpreter import COMMON, literal
from hivm._compare.values import Value
from hivm._generic_ir import DYNAMIC, Op


class StrayIndex(Exception):
    """An index of the kernel's is outside the tensor that it selects from."""


@dataclass(frozen=True)
class BlockPointer:
    base: Array
    shape: Array
    strides: Array
    offsets: Array

    def elements(self, op: Op) -> tuple[Array, Array]:
        """Each element's distance from the base, and whether `boundary_check` lets it be."""
        sizes = op.inputs[0].shape
        distance, mask = np.zeros(sizes, np.int64), np.ones(sizes, np.bool_)
        for axis, steps in enumerate(np.indices(sizes, sparse=True)):
            index = self.offsets[axis] + steps
            distance += index * self.strides[axis]
            if axis in op.integers("boundaryCheck"):
                mask &= (index >= 0) & (index < self.shape[axis])
        return distance, mask


#: The meanings of arithmetic ask for nothing else.
_UNBOUNDED = SimpleNamespace(arithmetic=Arithmetic(strictness=0))
#: Their last bits differ between implementations.
_APPROXIMATE = {f"math.{name}" for name, rule in RULES.items() if rule.ulps > 2}


def _slice(op: Op, whole: Array, sizes: tuple[int, ...], dynamic: list[Array]) -> tuple[slice, ...]:
    given = iter(dynamic)
    starts = [int(next(given)) if s == DYNAMIC else s for s in op.integers("static_offsets")]
    steps = op.integers("static_strides")
    ends = [a + (size - 1) * step + 1 for a, size, step in zip(starts, sizes, steps, strict=True)]
    if min(starts) < 0 or any(map(int.__gt__, ends, whole.shape)):
        raise StrayIndex
    return tuple(map(slice, starts, ends, steps))


def _within(index: Array, size: int) -> Array:
    if ((index < 0) | (index >= size)).any():
        raise StrayIndex
    return index


def _compute(op: Op, values: list[Any]) -> Any:
    shape = op.outputs[0].shape
    spelled: list[Any] = [op.name, *values]
    match spelled:
        case ("arith.constant",):
            return literal(op.attribute("value"), op.outputs[0]).spread(shape).data
        case "tt.ptr_to_int" | "tt.int_to_ptr", a:
            return a
        case "tt.precise_divf", a, b:
            return a / b
        case "tt.join", a, b:
            return np.stack([a, b], -1)
        case "arith.select", condition, a, b:
            return np.where(condition, a, b) if condition.ndim else a if condition else b
        case "tt.bitcast", a if op.outputs[0].element is not None:
            return a if op.outputs[0].is_pointer else a.view(op.outputs[0].element)
        case ("tt.make_range",):
            return np.arange(int(op.attribute("start")), int(op.attribute("end")))
        case "tt.splat" | "tt.broadcast", a:
            return np.broadcast_to(a, shape)
        case "tt.expand_dims" | "tt.reshape", a:
            return a.reshape(shape)
        case "tt.trans", a:
            return a.transpose(op.integers("order"))
        case "tt.addptr", pointer, distance if (element := op.outputs[0].element) is not None:
            return pointer + distance.astype(np.int64) * element.itemsize
        case "tt.make_tensor_ptr", base, *rest:
            return BlockPointer(base, *np.array(rest, np.int64).reshape(3, -1))
        case "tt.advance", pointer, *steps:
            return replace(pointer, offsets=pointer.offsets + steps)
        case "tt.gather", a, index:
            axis = int(op.attribute("axis"))
            return np.take_along_axis(a, _within(index, a.shape[axis]), axis)
        case "tensor.extract", a, *index:
            return a[tuple(map(_within, index, a.shape))]
        case "tensor.extract_slice", a, *offsets if len(shape) == a.ndim:
            return a[_slice(op, a, shape, offsets)]
        case "tensor.insert_slice", part, a, *offsets if part.ndim == a.ndim:
            a = a.copy()
            a[_slice(op, a, part.shape, offsets)] = part
            return a
        case name, *_ if name.startswith(("arith.", "math.")) and name not in _APPROXIMATE:
            if name in COMMON:
                return COMMON[name](_UNBOUNDED, op, *map(Value, values)).data
    return None


#: By name, how many of an op's first operands are the data that the others index.
INDEXING = {
    "tt.gather": 1,
    "tensor.extract": 1,
    "tensor.extract_slice": 1,
    "tensor.insert_slice": 2,
}


def compute(op: Op, values: list[Any]) -> Any:
    """The result of an op that has one, or None if it is not known. So may an operand be."""
    if any(value is None for value in values):
        data = INDEXING.get(op.name)
        if data and all(index is not None for index in values[data:]):
            _compute(op, [*(np.zeros(t.shape, np.bool_) for t in op.inputs[:data]), *values[data:]])
        return None
    type = op.outputs[0]
    if type.element is None and not type.is_pointer:
        return None
    result = _compute(op, values)
    if result is None or isinstance(result, BlockPointer):
        return result
    return np.asarray(result).astype(np.int64 if type.is_pointer else type.dtype, copy=False)

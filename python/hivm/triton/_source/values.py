"""The ops of Triton IR that only compute, on NumPy arrays. A pointer is a 64-bit integer.

Only what can decide an address, a mask or a branch is here. The rest has no known result.
"""

import ast
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hivm._arrays import Array
from hivm.triton._source.ir import Op

#: In an op's static offsets, where an operand gives the offset.
_DYNAMIC = -(2**63)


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


def _unsigned(value: Array) -> Array:
    return value.view(f"u{value.itemsize}")


def _signed(value: Array) -> Array:
    return -value.astype(np.int8) if value.dtype == np.bool_ else value


def _quotient(a: Array, b: Array) -> Any:
    return (a - np.fmod(a, b)) // b


_PLAIN: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["arith.addi", "arith.addf"], np.add),
    **dict.fromkeys(["arith.subi", "arith.subf"], np.subtract),
    **dict.fromkeys(["arith.muli", "arith.mulf"], np.multiply),
    **dict.fromkeys(["arith.divf", "tt.precise_divf"], np.divide),
    **dict.fromkeys(["arith.remsi", "arith.remf"], np.fmod),
    **dict.fromkeys(["arith.maxsi", "arith.maximumf"], np.maximum),
    **dict.fromkeys(["arith.minsi", "arith.minimumf"], np.minimum),
    **dict.fromkeys(["math.absi", "math.absf"], np.abs),
    **dict.fromkeys(["arith.extsi", "arith.sitofp", "arith.index_cast"], _signed),
    **dict.fromkeys(["arith.extf", "arith.truncf", "arith.fptosi", "arith.fptoui"], np.asarray),
    **dict.fromkeys(["tt.ptr_to_int", "tt.int_to_ptr"], np.asarray),
    "arith.divsi": _quotient,
    "arith.floordivsi": np.floor_divide,
    "arith.ceildivsi": lambda a, b: -(-a // b),
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.negf": np.negative,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.sqrt": np.sqrt,
    "tt.join": lambda a, b: np.stack([a, b], -1),
}
_UNSIGNED: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["arith.extui", "arith.uitofp", "arith.index_castui"], np.asarray),
    "arith.divui": np.floor_divide,
    "arith.remui": np.remainder,
    "arith.shrui": np.right_shift,
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
}
# In the order of MLIR's predicates, which go on with the unsigned or the unordered ones.
_INTEGER_TESTS = [np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal]
_FLOAT_TESTS = [np.equal, np.greater, np.greater_equal, np.less, np.less_equal, np.not_equal]


def _compare_integers(predicate: int, a: Array, b: Array) -> Any:
    if predicate >= len(_INTEGER_TESTS):
        return _INTEGER_TESTS[predicate - 4](_unsigned(a), _unsigned(b))
    return _INTEGER_TESTS[predicate](_signed(a), _signed(b))


def _compare_floats(predicate: int, a: Array, b: Array) -> Any:
    unordered = np.isnan(a) | np.isnan(b)
    if 1 <= predicate <= 6:
        return _FLOAT_TESTS[predicate - 1](a, b) & ~unordered
    if 8 <= predicate <= 13:
        return _FLOAT_TESTS[predicate - 8](a, b) | unordered
    return {7: ~unordered, 14: unordered}.get(predicate)


@functools.lru_cache(maxsize=1024)
def _constant(op: Op) -> Array | None:
    type = op.outputs[0]
    text = op.attribute("value").removeprefix("dense<").removesuffix(">")
    if type.element is None or not text or text.startswith(('"', "[")):
        return None
    if text.startswith("0x"):
        bits = np.array(int(text, 16), f"u{type.element.itemsize}")
        return np.broadcast_to(bits.view(type.element), type.shape)
    return np.broadcast_to(np.array(ast.literal_eval(text.capitalize())), type.shape)


def _slice(op: Op, whole: Array, sizes: tuple[int, ...], dynamic: list[Array]) -> tuple[slice, ...]:
    given = iter(dynamic)
    starts = [int(next(given)) if s == _DYNAMIC else s for s in op.integers("static_offsets")]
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
        case name, *_ if name in _PLAIN:
            return _PLAIN[name](*values)
        case name, *_ if name in _UNSIGNED:
            return _UNSIGNED[name](*map(_unsigned, values))
        case ("arith.constant",):
            return _constant(op)
        case "arith.cmpi", a, b:
            return _compare_integers(int(op.attribute("predicate")), a, b)
        case "arith.cmpf", a, b:
            return _compare_floats(int(op.attribute("predicate")), a, b)
        case "arith.select", condition, a, b:
            return np.where(condition, a, b) if condition.ndim else a if condition else b
        case "arith.trunci", a:
            return a & 1 if op.outputs[0].element == np.bool_ else a
        case "arith.bitcast" | "tt.bitcast", a if op.outputs[0].element is not None:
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
    result, type = _compute(op, values), op.outputs[0]
    if result is None or isinstance(result, BlockPointer):
        return result
    element = np.int64 if type.is_pointer else type.element
    return None if element is None else np.asarray(result).astype(element, copy=False)

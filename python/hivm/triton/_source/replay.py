"""Runs programs of a launch from Triton IR, one after the other, for the accesses they ask for.

A value that cannot be computed is None. Whatever hangs on one is done, but marked as not certain.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hivm import _arrays
from hivm._arrays import Array
from hivm._launch import Grid, Launch
from hivm.triton._extensions import carriers
from hivm.triton._source import values
from hivm.triton._source.ir import Op, Region, Unreadable

#: Each argument gets an address space of its own, so that a pointer says where it came from.
_SPACE_BITS = 48
_MAX_STEPS = 300_000
# By the numbers of `tt.atomic_rmw`.
_ATOMICS: dict[str, np.ufunc] = {
    "1": np.bitwise_and,
    "2": np.bitwise_or,
    "3": np.bitwise_xor,
    "4": np.add,
    "6": np.maximum,
    "7": np.minimum,
}
_ONLY_MENTION_POINTERS = ("tt.print", "tt.annotation", "annotation.mark")
_SUB_BLOCK = "hivm.hir.get_sub_block_idx"
_ACCESSES = ("tt.load", "tt.store", "tt.atomic_rmw", "tt.atomic_cas")


@dataclass(frozen=True)
class Access:
    op: Op
    program: Grid
    #: "read", "write", "index" for one outside a tensor, or the name of an atomic operation.
    kind: str
    is_certain: bool
    #: None if the address is not known.
    argument: str | None = None
    #: In bytes from the start of the argument's memory, of the elements that the mask selects.
    offsets: Array | None = None
    size: int = 0


class _Contents:
    """The bytes of a memory as the replay has left them. The user's own are never written."""

    def __init__(self, before: Array | None) -> None:
        self.data = before
        self.is_known: Array | None = None

    def _bytes(self, offsets: Array, size: int) -> Array | None:
        if self.data is None or (offsets < 0).any() or (offsets > self.data.size - size).any():
            return None
        return np.asarray(offsets[:, None] + np.arange(size))

    def read(self, offsets: Array, element: np.dtype[Any]) -> Array | None:
        at = self._bytes(offsets, element.itemsize)
        if self.data is None or at is None:
            return None
        known = self.is_known is None or self.is_known[at].all()
        return self.data[at].view(element).reshape(-1) if known else None

    def write(self, offsets: Array, size: int, elements: Array | None) -> None:
        at = self._bytes(offsets, size)
        if self.data is None or at is None:
            self.data = None
            return
        if self.is_known is None:
            self.data, self.is_known = self.data.copy(), np.ones(self.data.size, np.bool_)
        self.is_known[at] = elements is not None
        if elements is not None:
            self.data[at] = np.ascontiguousarray(elements).view(np.uint8).reshape(at.shape)


class Replay:
    def __init__(
        self,
        kernel: Op,
        launch: Launch,
        before: Mapping[str, Array],
        observe: Callable[[Access], None],
    ) -> None:
        """`before` has the bytes of those memories whose contents before the launch are known."""
        self.kernel, self.grid, self.observe = kernel, launch.grid, observe
        self.sub_blocks = 2 if any(_is(op, _SUB_BLOCK) for op in kernel.walk()) else 1
        self.steps = 0
        self.is_certain = True
        self.values: dict[str, Any] = {}
        self.spaces: list[tuple[str, _Contents]] = []
        starts = {}
        for memory in launch.memories():
            contents = _Contents(before.get(memory.name))
            for name, array in memory.arrays.items():
                self.spaces.append((name, contents))
                offset = _arrays.address(array) - memory.start
                starts[name] = (len(self.spaces) << _SPACE_BITS) + offset
        self.arguments = [
            np.array(starts[name], np.int64) if name in starts else _scalar(value, parameter.type)
            for parameter, (name, value) in zip(
                launch.kernel.parameters, launch.arguments.items(), strict=False
            )
        ]

    def run(self, program: Grid) -> None:
        """Raises Unreadable if it cannot follow the program to its end."""
        self.program = program
        with np.errstate(all="ignore"):
            for sub_block in range(self.sub_blocks):
                self.sub_block = sub_block
                self._run_region(self.kernel.regions[0], self.arguments)

    def _run_region(self, region: Region, arguments: Sequence[Any], label: str = "") -> list[Any]:
        block = region[label] if label else next(iter(region.values()))
        if len(block.arguments) != len(arguments):
            raise Unreadable("the kernel's parameters are not the launch's")
        self.values.update(zip(block.arguments, arguments, strict=True))
        *body, last = block.ops
        self.steps += len(block.ops)
        if self.steps > _MAX_STEPS:
            raise Unreadable("the kernel runs too long")
        for op in body:
            results = self._run_op(op, [self.values[name] for name in op.operands])
            self.values.update(zip(op.results, results or [None] * len(op.results), strict=True))

        operands = [self.values[name] for name in last.operands]
        if last.name == "cf.br":
            return self._run_region(region, operands, last.successors[0])
        if last.name == "cf.cond_br":
            split = 1 + last.integers("operandSegmentSizes")[1]
            return self._branch(
                operands[0],
                lambda: self._run_region(region, operands[1:split], last.successors[0]),
                lambda: self._run_region(region, operands[split:], last.successors[1]),
            )
        return operands

    def _branch(self, condition: Any, *sides: Callable[[], list[Any]]) -> list[Any]:
        if condition is not None:
            return sides[0 if condition else 1]()
        was_certain, self.is_certain = self.is_certain, False
        for side in sides:
            side()
        self.is_certain = was_certain
        return []

    def _run_op(self, op: Op, operands: list[Any]) -> list[Any]:
        """Returns no results if they are not known."""
        if op.name in _ACCESSES:
            return self._access(op, *operands)
        if op.regions:
            return self._run_structure(op, operands)
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            numbers = self.program if op.name == "tt.get_program_id" else self.grid
            return [np.array(numbers[int(op.attribute("axis"))], np.int32)]
        if _is(op, _SUB_BLOCK):
            return [np.array(self.sub_block, np.int64)]
        if _is(op, carriers.SCOPE):
            return [np.True_]
        try:
            result = values.compute(op, operands) if len(op.results) == 1 else None
        except values.StrayIndex:
            self.observe(Access(op, self.program, "index", self.is_certain))
            return []
        if result is not None:
            return [result]
        if any(index is None for index in operands[values.INDEXING.get(op.name, len(operands)) :]):
            self.observe(Access(op, self.program, "index", is_certain=False))
        elif may_access(op):
            self.observe(Access(op, self.program, "write", is_certain=False))
        return []

    def _run_structure(self, op: Op, operands: list[Any]) -> list[Any]:
        def run(region: int, *arguments: Any) -> list[Any]:
            return self._run_region(op.regions[region], arguments) if op.regions[region] else []

        match op.name:
            case "scf.if":
                return self._branch(operands[0], lambda: run(0), lambda: run(1))
            case "scf.for":
                start, end, step, *carried = operands
                if start is None or end is None or step is None or step <= 0:
                    return self._branch(None, lambda: run(0, *[None] * (1 + len(carried))))
                for index in range(start, end, step):
                    carried = run(0, np.array(index, start.dtype), *carried)
                return carried
            case "scf.while":
                carried = operands
                while (tested := run(0, *carried))[0] is not None:
                    if not tested[0]:
                        return tested[1:]
                    carried = run(1, *tested[1:])
                return self._branch(None, lambda: run(1, *run(0, *[None] * len(carried))[1:]))
            case "scope.scope":
                return run(0)
            case "tt.reduce" | "tt.scan":
                return self._combine(op, operands)
        if any(map(may_access, op.walk())):
            raise Unreadable(op.name)
        return []

    def _combine(self, op: Op, operands: list[Any]) -> list[Any]:
        """A scan, in as many steps as its length has bits. A reduction is its last element."""
        if any(operand is None for operand in operands):
            return []
        axis, order = int(op.attribute("axis")), -1 if op.attribute("reverse") == "true" else 1
        rows = [np.moveaxis(operand, axis, 0)[::order] for operand in operands]
        distance = 1
        while distance < len(rows[0]):
            pairs = [*(row[:-distance] for row in rows), *(row[distance:] for row in rows)]
            combined = self._run_region(op.regions[0], pairs)
            if any(each is None or each.shape != pairs[0].shape for each in combined):
                return []
            rows = [np.concatenate([a[:distance], b]) for a, b in zip(rows, combined, strict=True)]
            distance *= 2
        if op.name == "tt.reduce":
            return [np.asarray(row[-1]) for row in rows]
        return [np.moveaxis(row[::order], 0, axis) for row in rows]

    def _access(self, op: Op, pointer: Any, *rest: Any) -> list[Any]:
        kind = {"tt.load": "read", "tt.store": "write"}.get(op.name)
        kind = kind or f"atomic {op.attribute('atomic_rmw_op')}"
        type = op.inputs[0]
        masks = {"tt.load": rest[:1], "tt.atomic_cas": ()}.get(op.name, rest[1:])
        mask = masks[0] if masks else np.True_
        if isinstance(pointer, values.BlockPointer) and type.element is not None:
            distances, mask = pointer.elements(op)
            pointer = pointer.base + distances * type.element.itemsize
        is_certain = self.is_certain and mask is not None
        selected = np.broadcast_to(True if mask is None else mask, type.shape)
        if not selected.any():
            return [rest[1] if kind == "read" and len(rest) > 1 else None] * len(op.results)
        if pointer is None or type.element is None:
            self.observe(Access(op, self.program, kind, is_certain=False))
            return []

        addresses = pointer[selected]
        spaces = (addresses + (1 << _SPACE_BITS - 1)) >> _SPACE_BITS
        offsets, space = addresses - (spaces << _SPACE_BITS), int(spaces[0])
        if not 1 <= space <= len(self.spaces) or (spaces != space).any():
            self.observe(Access(op, self.program, kind, is_certain=False))
            return []
        (argument, contents), size = self.spaces[space - 1], type.element.itemsize
        self.observe(Access(op, self.program, kind, is_certain, argument, offsets, size))

        old = contents.read(offsets, type.element) if is_certain and op.results else None
        if kind != "read":
            given = [None if each is None else each[selected] for each in rest]
            contents.write(offsets, size, _stored(op, old, offsets, given) if is_certain else None)
        other = rest[1] if kind == "read" and len(rest) > 1 else 0
        if old is None or other is None:
            return []
        result = np.array(np.broadcast_to(other, type.shape), type.element)
        result[selected] = old
        return [result]


def _is(op: Op, name: str) -> bool:
    """Whether it is that op, or carries it."""
    return op.name == name or carriers.PREFIX + carriers.RESULT + name in op.attributes


def _scalar(value: Any, type: str) -> Array:
    if "f" in type:
        return np.array(value, np.float64 if type == "f64" else np.float32)
    return np.array(value).astype(np.bool_ if type == "i1" else f"int{type.lstrip('ui')}")


def _stored(op: Op, old: Array | None, offsets: Array, given: list[Any]) -> Any:
    if op.name == "tt.store":
        return given[0]
    if old is None or any(each is None for each in given) or np.unique(offsets).size < old.size:
        return None
    if op.name == "tt.atomic_cas":
        return np.where(old == given[0], given[1], old)
    operation = op.attribute("atomic_rmw_op")
    if operation == "10":
        return given[0]
    return _ATOMICS[operation](old, given[0]) if operation in _ATOMICS else None


def may_access(op: Op) -> bool:
    """An op that takes a pointer and makes none may go to memory through it."""
    takes, makes = (any(type.is_pointer for type in types) for types in (op.inputs, op.outputs))
    passes_on = op.name.startswith(("scf.", "cf.", "arith.", "tt.ptr_to_int"))
    return takes and not makes and not passes_on and op.name not in _ONLY_MENTION_POINTERS

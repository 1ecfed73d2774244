"""A compiled kernel, and its runs."""

import json
import math
import operator
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hivm import _hivm
from hivm._report import Report


@dataclass(frozen=True)
class Parameter:
    #: As the IR names it, without the `%`.
    name: str
    #: The scalar's type or the buffer's element type, as MLIR spells it.
    type: str
    is_buffer: bool


def full_grid(grid: int | Sequence[int]) -> tuple[int, int, int]:
    try:
        sizes = [operator.index(size) for size in (grid if isinstance(grid, Sequence) else [grid])]
    except TypeError:
        raise TypeError(f"a grid is one to three integers, not {grid!r}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
        raise ValueError(f"a grid is one to three sizes, none negative, not {grid!r}")
    if max(sizes) >= 1 << 63:
        raise ValueError(f"the grid {grid!r} has a size that does not fit 63 bits")
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z


def _count(name: str, value: Any) -> int | None:
    if value is None:
        return None
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} takes an integer, not {type(value).__name__}") from None
    if not 0 <= count < 1 << 63:
        raise ValueError(f"{name} is {count}, but a count is 0 to 2**63 - 1")
    return count


def _scalar(parameter: Parameter, name: str, value: Any) -> int | float:
    try:
        if "f" in parameter.type:
            return math.ldexp(value, 0)  # Unlike float(), this refuses text.
        integer = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} takes {parameter.type}, not {type(value).__name__}") from None
    bits = int(parameter.type.lstrip("ui"))
    if not -(1 << bits - 1) <= integer < 1 << bits:
        raise ValueError(f"{name} is {integer}, which does not fit {parameter.type}")
    return integer - (1 << 64) if integer >= 1 << 63 else integer


class Kernel:
    """What `Module.compile` returns. Several threads may run one kernel."""

    def __init__(self, program: _hivm.Program) -> None:
        self._program = program
        declared = program.parameters()
        self._count = len(declared)
        self._positions = [i for i, (*_, from_user) in enumerate(declared) if from_user]
        self.name: str = program.name
        #: "dav-2201" or "dav-3510".
        self.target: str = program.arch
        #: Without the FFTS address, the lock and the workspace, which every run provides.
        self.parameters: tuple[Parameter, ...] = tuple(
            Parameter(*declared[i][:3]) for i in self._positions
        )

    def __repr__(self) -> str:
        names = ", ".join(parameter.name for parameter in self.parameters)
        return f"<hivm.Kernel {self.name}({names}) for {self.target}>"

    def run(
        self,
        /,
        *arguments: Any,
        grid: int | Sequence[int] | None = None,
        block_dim: int | None = None,
        max_steps: int | None = None,
        **named: Any,
    ) -> Report:
        """Runs in place on the arrays, and returns the report whatever its verdict.

        `grid` fills the last three parameters. A buffer that is left out or None is zero-filled.
        """
        from hivm import _arrays  # NumPy takes longer to import than the commands take to run.

        if not self._program.can_run():  # Its sync is illegal, and it may have no parameters.
            return self._execute({}, None)
        names = [parameter.name for parameter in self.parameters][: None if grid is None else -3]
        if len(arguments) > len(names):
            raise TypeError(f"{self.name} takes {len(names)} arguments, not {len(arguments)}")
        values = dict.fromkeys(names) | dict(zip(names, arguments, strict=False))
        for name, value in named.items():
            if name not in names[len(arguments) :]:
                problem = "twice" if name in names else f"but it takes {', '.join(names)}"
                raise TypeError(f"{self.name} got {name} {problem}")
            values[name] = value

        for parameter, name in zip(self.parameters, names, strict=False):
            if values[name] is None and not parameter.is_buffer and "f" not in parameter.type:
                raise TypeError(f"{self.name} needs a value for the integer {name}")
            if not parameter.is_buffer or values[name] is None:
                continue
            array = values[name] = _arrays.as_numpy(values[name], name)
            if not _arrays.holds(array, parameter.type):
                raise TypeError(f"{name} takes {parameter.type} elements, not {array.dtype}")
            if not array.flags.c_contiguous:
                raise ValueError(f"{name} takes a contiguous array")
        return self._execute(values, grid, block_dim, max_steps)

    def _execute(
        self,
        arguments: Mapping[str, Any],
        grid: int | Sequence[int] | None,
        block_dim: int | None = None,
        max_steps: int | None = None,
        *,
        fixes: bool = True,
        quiet: bool = False,
        profile: bool = False,
    ) -> Report:
        """Takes the arguments in order, under the names that findings are to use.

        An array stands for a pointer to its first element, whatever its type and strides.
        """
        from hivm import _arrays

        given = [
            (position, parameter, name, value)
            for position, parameter, (name, value) in zip(
                self._positions, self.parameters, arguments.items(), strict=False
            )
            if value is not None
        ]
        memories = _arrays.memories(
            {name: _arrays.as_numpy(value, name) for _, p, name, value in given if p.is_buffer}
        )
        placements = {
            name: (index, _arrays.address(array) - memory.start, array.shape)
            for index, memory in enumerate(memories)
            for name, array in memory.arrays.items()
        }
        values: list[Any] = [None] * self._count
        for position, parameter, name, value in given:
            is_buffer = parameter.is_buffer
            values[position] = placements[name] if is_buffer else _scalar(parameter, name, value)

        contents = [memory.to_run_on() for memory in memories]
        fields, text, printed = self._program.run(
            [(memory.name, data) for memory, data in zip(memories, contents, strict=True)],
            values,
            None if grid is None else full_grid(grid),
            _count("block_dim", block_dim),
            _count("max_steps", max_steps),
            fixes,
            profile,
        )
        if not quiet:
            sys.stdout.write(printed)
        for memory, data in zip(memories, contents, strict=True):
            if changed := memory.changed_read_only(data):
                raise ValueError(f"{self.name} writes to {changed}, which is read-only")
        for memory, data in zip(memories, contents, strict=True):
            memory.keep(data)
        return Report._from_json(json.loads(fields), text)

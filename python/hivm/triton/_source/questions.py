"""Whether the kernel itself asks for the access that a finding is about."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import numpy as np

from hivm._arrays import Array, Memory
from hivm._compare.interpreter import may_poll
from hivm._launch import Grid, Launch
from hivm._report import Finding
from hivm.triton._source import ir
from hivm.triton._source.replay import Access, Replay, may_access

_SEVERAL = -1
#: Returns the programs at fault, once it has seen an access that shows them to be.
_Check = Callable[[Access], tuple[Grid, ...]]


@dataclass(frozen=True)
class Answer:
    asked: Literal["yes", "no", "unknown"]
    #: Those that ask for it.
    programs: tuple[Grid, ...] = ()


class _Found(Exception):
    pass


class _Conflicts:
    """Who has touched each byte of a memory, and how. An owner is a program or an argument."""

    def __init__(self, memory: Memory, owner_of: Callable[[Access], Hashable]) -> None:
        self.size, self.owner_of = memory.end - memory.start, owner_of
        self.numbers: dict[Hashable, int] = {}
        #: By number, a program of the owner. Nobody has the number 0.
        self.programs: dict[int, Grid] = {}
        self.owners: dict[str, Array] = {}

    def __call__(self, access: Access) -> tuple[Grid, ...]:
        assert access.offsets is not None
        owner = self.numbers.setdefault(self.owner_of(access), len(self.numbers) + 1)
        self.programs[owner] = access.program
        at = (access.offsets[:, None] + np.arange(access.size)).reshape(-1)
        at = at[(at >= 0) & (at < self.size)]
        for kind, owners in self.owners.items():
            if kind != access.kind or kind == "write":
                others = owners[at]
                if (others := others[(others != 0) & (others != owner)]).size:
                    return tuple({access.program, self.programs.get(others.max(), access.program)})
        if access.kind not in self.owners:
            self.owners[access.kind] = np.zeros(self.size, np.int32)
        owners = self.owners[access.kind]
        owners[at] = np.where((owners[at] == 0) | (owners[at] == owner), owner, _SEVERAL)
        return ()


@dataclass(frozen=True)
class Source:
    text: str
    launch: Launch
    #: The bytes of each memory that are known from before the launch.
    before: Mapping[str, Array]
    programs_of_block: Callable[[int], list[Grid]]

    def leaves(self, memory: Memory, finding: Finding) -> Answer:
        def check(access: Access) -> tuple[Grid, ...]:
            assert access.offsets is not None
            last = memory.end - memory.start - access.size
            is_outside = access.offsets.min() < 0 or access.offsets.max() > last
            return (access.program,) if is_outside else ()

        return self._ask(finding, memory, lambda: check)

    def shares_between_programs(self, memory: Memory, finding: Finding) -> Answer:
        answer = self._ask(finding, memory, lambda: _Conflicts(memory, attrgetter("program")))
        # Programs that wait for each other may share bytes, if the compiler keeps their order.
        return Answer("unknown") if answer.asked == "yes" and self._spins() else answer

    def shares_between_arguments(self, memory: Memory, finding: Finding) -> Answer:
        return self._ask(finding, memory, lambda: _Conflicts(memory, attrgetter("argument")))

    def indexes_outside_a_tensor(self, finding: Finding) -> Answer:
        return self._ask(finding, None, lambda: lambda access: (access.program,))

    def has_atomic_at(self, finding: Finding) -> bool:
        ops = ir.read_kernel(self.text).walk()
        return any(
            op.name.startswith("tt.atomic") and finding.location.line in op.lines for op in ops
        )

    def _spins(self) -> bool:
        loops = (op for op in ir.read_kernel(self.text).walk() if op.name == "scf.while")
        return any(may_poll(op) for loop in loops for op in loop.walk())

    def _programs(self, kernel: ir.Op, finding: Finding) -> list[Grid]:
        """Those of the finding, unless others may decide what they do."""
        used = {operand for op in kernel.walk() for operand in op.operands}
        takes_turns = any(
            op.name.startswith("tt.atomic") and op.results[0] in used for op in kernel.walk()
        )
        named = {each for core in finding.cores[:2] for each in self.programs_of_block(core.block)}
        if named and not takes_turns:
            return sorted(named)
        x, y, z = map(range, self.launch.grid)
        return list(itertools.product(x, y, z))

    def _ask(self, finding: Finding, memory: Memory | None, start: Callable[[], _Check]) -> Answer:
        """Yes by the accesses that surely happen, or no by all that may."""
        try:
            programs, skipped = self._search(finding, memory, start(), only_certain=True)
            if programs:
                return Answer("yes", tuple(sorted(programs)))
            if skipped and any(self._search(finding, memory, start(), only_certain=False)):
                return Answer("unknown")
        except ir.Unreadable:
            return Answer("unknown")
        return Answer("no")

    def _search(
        self, finding: Finding, memory: Memory | None, check: _Check, only_certain: bool
    ) -> tuple[tuple[Grid, ...], bool]:
        """Shows `check` the accesses to `memory`, or else the stray indices, until it objects.

        Returns the programs that it names, and whether an access could not be shown.
        """
        kernel = ir.read_kernel(self.text)
        lines = {location.line for location in finding.locations[:2]}
        # The compiler may have given an access the line of another op.
        lines_of_accesses = {line for op in kernel.walk() if may_access(op) for line in op.lines}
        is_located = memory is not None and lines <= lines_of_accesses
        skipped = False

        def observe(access: Access) -> None:
            nonlocal skipped
            if (access.kind == "index") != (memory is None):
                return
            if is_located and not lines & access.op.lines:
                return
            if memory and access.argument is not None and access.argument not in memory.arrays:
                return
            if (only_certain and not access.is_certain) or (memory and access.argument is None):
                skipped = True
            elif programs := check(access):
                raise _Found(programs)

        replay = Replay(kernel, self.launch, self.before, observe)
        try:
            for program in self._programs(kernel, finding):
                replay.run(program)
        except _Found as found:
            return found.args[0], skipped
        return (), skipped

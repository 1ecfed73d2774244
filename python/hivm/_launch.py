"""What `kernel[grid](...)` does for every frontend: compile once, run, and raise or warn."""

import functools
import math
import sys
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from hivm import _hivm
from hivm._errors import IncompleteError, SyncError, SyncWarning, as_text
from hivm._kernel import Kernel
from hivm._module import parse
from hivm._report import Finding, Location, Report, warning

if TYPE_CHECKING:
    from hivm._arrays import Memory

Grid = tuple[int, int, int]


@dataclass(frozen=True)
class Target:
    #: "dav-2201" or "dav-3510".
    arch: str
    #: The `hacc.target` name.
    part: str
    cube_cores: int
    vector_cores: int

    @staticmethod
    def named(name: str) -> "Target":
        return Target(*_hivm.describe_target(as_text("target", name)))

    def has(self, trait: str) -> bool:
        return _hivm.chip_traits(self.arch)[trait]


#: What kernels are compiled for. `set_target`, `hivm.triton.install` and pytest change it.
target = Target.named("dav-2201")

#: Whether Triton kernels are compared with their source: by `install`, and whatever that says.
compares = always_compares = False

#: Whether each launch prints where its time goes, and what to change.
profiles = False

#: Each hears the kernel's name and the report of every launch.
observers: list[Callable[[str, Report], None]] = []


class Policy(Protocol):
    """What becomes of the findings of launches."""

    def review(self, kernel: str, target: str, report: Report) -> Report:
        """Returns the report of a launch without the findings that are to pass."""

    def defers(self, error: SyncError) -> bool:
        """Whether it has taken over an error, which the launch then does not raise."""


#: Set by pytest.
policy: Policy | None = None


def set_target(name: str) -> None:
    """Chooses the architecture or the part for which `@hivm.jit` kernels are compiled and run."""
    global target
    target = Target.named(name)


def set_profiling(on: bool = True) -> None:
    """Makes each launch of a Triton or `@hivm.jit` kernel print what `hivm-run --profile` would."""
    global profiles
    profiles = bool(on)


@functools.lru_cache(maxsize=256)
def compiled(ir: str, name: str, part: str) -> Kernel:
    return parse(ir, name=f"{name}.mlir").compile(target=part)


@dataclass(frozen=True)
class Launch:
    #: As the user knows it.
    name: str
    kernel: Kernel
    #: In the kernel's order, under the user's names. Arrays stand for pointers.
    arguments: Mapping[str, Any]
    grid: Grid
    #: The program id of a block, or None where one block runs several programs.
    program_id: Callable[[int], Grid] | None
    #: Whether the user can act on advice about flags.
    places_flags: bool = True
    #: The arguments that the kernel may store through.
    outputs: Collection[str] = ()
    #: Of the kernel's `def`, for a finding that has no line of its own.
    locate: Callable[[], Location] = lambda: Location("<unknown>", 0, 0)

    @property
    def heading(self) -> str:
        return f"{self.name}[{self.grid}] on {self.kernel.target}"

    def memories(self) -> list["Memory"]:
        from hivm import _arrays  # NumPy takes longer to import than the commands take to run.

        arrays = {name: value for name, value in self.arguments.items() if _arrays.is_array(value)}
        return _arrays.memories({name: _arrays.as_numpy(v, name) for name, v in arrays.items()})

    def run(
        self,
        explain: Callable[[SyncError], None] | None = None,
        revise: Callable[[Report], Report] = lambda report: report,
    ) -> Report | None:
        """Raises unless the verdict is clean, after `explain` has added its advice.

        The report goes through `revise` before anyone sees it. An empty grid runs nothing and has
        no report.
        """
        __tracebackhide__ = True
        if math.prod(self.grid) == 0:
            return None
        report = revise(self._execute())
        conclude(self.name, self.kernel.target, self.heading, report, explain)
        return report

    def _execute(self) -> Report:
        from hivm import _strays

        watch = _strays.Watch(self.memories(), self.outputs)
        report = self.kernel._execute(
            self.arguments, self.grid, fixes=self.places_flags, profile=profiles
        )
        if profiles and report.verdict == "clean":
            print(f"{self.heading}: {report}", file=sys.stderr)
        strays = [warning("overrun", text, self.locate(), name) for name, text in watch.strays()]
        if not strays:
            return report
        findings = report._fields["findings"] + strays
        return report._with_findings(findings, self.name, self.kernel.target)

    def programs(self, finding: Finding) -> str:
        """Such as "programs (0, 0, 0) and (1, 0, 0)": who took part in a finding first."""
        blocks = sorted({core.block for core in finding.cores[:2]})
        noun = "program" if self.program_id else "block"
        names = [str(self.program_id(b) if self.program_id else b) for b in blocks]
        return f"{noun}{'s' * (len(names) > 1)} {' and '.join(names)}" if names else f"a {noun}"


def conclude(
    kernel: str,
    arch: str,
    heading: str,
    report: Report,
    explain: Callable[[SyncError], None] | None = None,
) -> None:
    """Shows a launch's report to the observers and the policy, and then raises or warns."""
    __tracebackhide__ = True
    for observer in observers:
        observer(kernel, report)
    ruling = policy.review(kernel, arch, report) if policy else report
    if ruling.outcome != "clean":
        error = _error(heading, ruling, explain if report.verdict == "error" else None)
        if not (policy and policy.defers(error)):
            raise error
    elif any(finding.kind != "harmless-race" for finding in ruling.findings):
        warnings.warn(SyncWarning(f"{heading}\n{ruling}"), stacklevel=caller())


def _error(heading: str, report: Report, explain: Callable[[SyncError], None] | None) -> SyncError:
    if report.outcome == "incomplete":
        return IncompleteError(f"{heading} could not be checked in full\n{report}", report)
    error = SyncError(f"{heading}\n{report}", report)
    if explain and any(finding.severity == "error" for finding in report.findings):
        explain(error)
    return error


def caller() -> int:
    """The `stacklevel` of the user's launch, for a warning from this function's caller."""
    level, frame = 1, sys._getframe(1)
    ours = ("hivm", "asc", "tilelang", "triton", "contextlib")
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ours:
        level, frame = level + 1, frame.f_back
    return level

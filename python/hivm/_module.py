"""HIVM modules: reading them, running passes, proving and compiling."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hivm import _hivm
from hivm._errors import CompileError, as_text
from hivm._kernel import Kernel
from hivm._report import Location


@dataclass(frozen=True)
class Diagnostic:
    """What a pass said."""

    #: "error", "warning" or "remark".
    severity: str
    message: str
    location: Location
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text.rstrip()


@dataclass(frozen=True)
class Proof:
    """The prover's answers for the kernel functions of a module. True only if all are proved."""

    verdict: Literal["proved", "error", "not proved"]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def complete(self) -> bool:
        """Whether it is proved with no pair of accesses in global memory left undecided."""
        return bool(self) and all(each.message.startswith("proved:") for each in self.diagnostics)

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Module:
    """What `load` and `parse` return. `str` prints it as the vendor's tools parse it."""

    def __init__(self, native: _hivm.Module) -> None:
        self._native = native

    def __str__(self) -> str:
        return self._native.text()

    def _try_passes(self, pipeline: str) -> tuple[_hivm.Module | None, list[Diagnostic]]:
        result, said = self._native.run_passes(pipeline)
        return result, [
            Diagnostic(severity, message, Location(file, line, column), text)
            for severity, message, file, line, column, text in said
        ]

    def run_passes(self, *passes: str) -> list[Diagnostic]:
        """Runs passes such as "hivm-verify-sync{target=dav-3510}" in place.

        Returns their remarks and warnings. After a `CompileError` the module is as it was.
        """
        result, diagnostics = self._try_passes(",".join(as_text("a pass", p) for p in passes))
        if result is None:
            raise CompileError("\n".join(map(str, diagnostics)))
        self._native = result
        return diagnostics

    def prove(self, *, target: str | None = None, strict: bool = False) -> Proof:
        """Judges the sync of every kernel function for all arguments, without running it.

        With `strict`, a proof that would not be `complete` has the verdict "not proved".
        """
        options = f"strict={str(bool(strict)).lower()}"
        if target:
            options += f" target={_hivm.describe_target(as_text('target', target))[1]}"
        _, diagnostics = self._try_passes(f"hivm-prove-sync{{{options}}}")
        severities = {diagnostic.severity for diagnostic in diagnostics}
        if "error" in severities:
            return Proof("error", tuple(diagnostics))
        return Proof("proved" if severities == {"remark"} else "not proved", tuple(diagnostics))

    def compile(
        self, *, target: str | None = None, entry: str | None = None, data: bool = True
    ) -> Kernel:
        """The options are those of `hivm-run`; `data=False` is its `--no-data`."""
        target, entry = as_text("target", target), as_text("entry", entry)
        return Kernel(_hivm.compile(self._native, target, entry, bool(data)))


def parse(text: str | bytes, *, name: str = "<string>", stage: str | None = None) -> Module:
    """Reads a module or a compiler log. Locations carry `name`."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"parse takes text or bytes, not {type(text).__name__}; load takes a path")
    contents = text.encode() if isinstance(text, str) else text
    return Module(_hivm.read(contents, as_text("name", name), as_text("stage", stage)))


def load(path: str | os.PathLike[str], *, stage: str | None = None) -> Module:
    """Reads a file that holds a module or a compiler log."""
    return parse(Path(path).read_bytes(), name=os.fspath(path), stage=stage)

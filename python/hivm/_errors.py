"""The exceptions and the warning of the package."""

from pathlib import Path
from typing import Any, Literal

from hivm._report import Report


def as_text(name: str, value: object) -> str:
    """An argument that is a string, or "" for None."""
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{name} takes a string, not {type(value).__name__}")
    # A file's name may hold bytes that are no UTF-8.
    return (value or "").encode(errors="replace").decode()


class CompileError(Exception):
    """A kernel could not be read, verified or compiled. The message has the diagnostics."""

    __module__ = "hivm"


class SyncError(Exception):
    """A launch found an error."""

    __module__ = "hivm"

    report: Report
    #: Whose fault the first finding is, where we can tell.
    fault: Literal["kernel", "compiler"] | None = None
    #: For a miscompile, the pass after which the results are first wrong.
    first_wrong_pass: str | None = None
    #: For a fault of the compiler, launch options with which the same launch is clean.
    workaround: dict[str, Any] | None = None
    #: For a fault of the compiler, a folder to attach to a bug report.
    reproducer: Path | None = None

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])

    def _append(self, paragraph: str) -> None:
        self.args = (f"{self}\n{paragraph}", self.report)


class IncompleteError(SyncError):
    """A launch met something that is not modelled, or a limit, so it has no verdict."""

    __module__ = "hivm"


class SyncWarning(UserWarning):
    """A launch found no error, but something that deserves a look."""

    __module__ = "hivm"

"""Errors that show a kernel's line with a caret."""

import functools
import linecache
from collections.abc import Sequence
from typing import NamedTuple

from hivm._errors import CompileError


class Frame(NamedTuple):
    file: str
    line: int
    #: In characters, from 1.
    column: int


#: A place in a function, after the calls that led there.
Frames = tuple[Frame, ...]


class Unsupported(NotImplementedError):
    """The kernel may be valid Triton, but lies outside the subset."""


@functools.cache
def _compile_error(also: type[Exception]) -> type[CompileError]:
    return type("CompileError", (CompileError, also), {"__module__": "hivm"})


def _show(frame: Frame, severity: str, message: str) -> str:
    text = linecache.getline(frame.file, frame.line).rstrip()
    indent = "".join(c if c == "\t" else " " for c in text[: frame.column - 1])
    return f"{frame.file}:{frame.line}:{frame.column}: {severity}: {message}\n{text}\n{indent}^"


def located(
    cause: Exception, frames: Frames, notes: Sequence[tuple[Frame, str]] = ()
) -> CompileError:
    """The result is also of the built-in type of `cause`, which Triton-Ascend's API fixes."""
    notes = [*((call, "called from here") for call in reversed(frames[:-1])), *notes]
    lines = [_show(frames[-1], "error", str(cause) or type(cause).__name__)]
    lines += [_show(frame, "note", message) for frame, message in notes]
    builtin: type = next(
        kind
        for kind in type(cause).__mro__
        if kind.__module__ == "builtins" and not issubclass(kind, (UnicodeError, KeyError))
    )
    kind = CompileError if builtin is Exception else _compile_error(builtin)
    return kind("\n".join(lines))

"""Lets Triton's cache serve a kernel whose files have moved, under their new names.

Triton keys a kernel by its text and its lines, but what it stores names the files too.
"""

import contextvars
import functools
import hashlib
import os
import re
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
from triton.compiler import ASTSource, CompiledKernel

from hivm import _hivm

_source_hash = ASTSource.hash
_load = CompiledKernel.__init__
# Triton hashes a source just before it compiles it, and does not show it to the stages.
_compiling: contextvars.ContextVar[list[str]] = contextvars.ContextVar("compiling")


@functools.cache
def own_digest() -> str:
    """Of the code of ours that has a part in compiling."""
    digest = hashlib.sha256()
    for file in (Path(_hivm.__file__), *sorted(Path(__file__).parent.rglob("*.py"))):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _reachable(function: Any, seen: set[int]) -> Iterator[Any]:
    """The `triton.jit` functions that this one may call, in an order that its text decides."""
    seen.add(id(function))
    yield function
    names = function.fn.__code__.co_names
    scopes = [function.fn.__globals__]
    for scope in scopes:
        for value in map(scope.get, names):
            if isinstance(value, triton.JITFunction) and id(value) not in seen:
                yield from _reachable(value, seen)
            elif isinstance(value, types.ModuleType) and not any(vars(value) is s for s in scopes):
                scopes.append(vars(value))


def _paths(source: Any) -> list[str]:
    """How the IR spells the start of each location that the kernel can have."""
    files = [each.fn.__code__.co_filename for each in _reachable(source.fn, set())]
    return [*(f'"{_escape(file)}"' for file in files), f'"{_escape(triton.__path__[0])}/']


def _escape(path: str) -> str:
    def spell(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and chr(byte) != '"' else f"\\{byte:02X}"

    return "".join(map(spell, os.fsencode(path).replace(b"\\", b"\\\\")))


def _hash_with_sharing(source: Any) -> str:
    """Functions that shared a file and no longer do could not be told apart in the stored IR."""
    paths = _paths(source)
    _compiling.set(paths)
    key = f"{_source_hash(source)}-{[paths.index(path) for path in paths]}"
    return hashlib.sha256(key.encode()).hexdigest()


def note_paths(metadata: dict[str, Any]) -> None:
    """Stores with the kernel that is being compiled where its files are."""
    metadata["source_paths"] = _compiling.get(None)


def _load_relocated(kernel: Any, source: Any, *arguments: Any, **named: Any) -> None:
    _load(kernel, source, *arguments, **named)
    if not isinstance(source, ASTSource) or not hasattr(kernel.metadata, "source_paths"):
        return
    pairs = zip(kernel.metadata.source_paths, _paths(source), strict=True)
    moved = {old: new for old, new in pairs if old != new}
    if not moved:
        return

    def relocate(text: str) -> str:
        return re.sub("|".join(map(re.escape, moved)), lambda path: moved[path[0]], text)

    for stage, text in kernel.asm.items():
        if isinstance(text, str):
            kernel.asm[stage] = relocate(text)
    kernel.kernel = kernel.asm["npubin"] = relocate(kernel.kernel.decode()).encode()
    kernel.metadata = kernel.metadata._replace(
        compiler_input=relocate(kernel.metadata.compiler_input),
        triton_ir=relocate(kernel.metadata.triton_ir),
    )


def register() -> None:
    ASTSource.hash = _hash_with_sharing
    CompiledKernel.__init__ = _load_relocated

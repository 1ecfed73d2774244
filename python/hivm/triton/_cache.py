"""Keys Triton's cache by all that a kernel's content is, and by nothing of where it lies.

Triton 3.2 keys a kernel by its text, but not by the constants that it reads. What it stores names
the kernel's files, and the cache's own folder.
"""

import ast
import contextvars
import enum
import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.compiler import ASTSource, CompiledKernel
from triton.runtime.cache import FileCacheManager

from hivm import _hivm, _vendor

_PATHS_COMMENT = "\n// hivm-source-paths: "
_CONSTANT = (int, float, str, enum.Enum, tl.dtype)

_source_hash = ASTSource.hash
_load = CompiledKernel.__init__
# Triton hashes a source just before it compiles it, and does not show it to the stages.
_compiling: contextvars.ContextVar[list[str]] = contextvars.ContextVar("compiling")


@functools.cache
def own_digest() -> str:
    """Of the code of ours that has a part in compiling."""
    digest = hashlib.sha256()
    plug_in = sorted(Path(__file__).parent.rglob("*.py"))
    for file in (Path(_hivm.__file__), Path(_vendor.__file__), *plug_in):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _named_in(function: Any) -> Iterator[object]:
    """The globals that a `triton.jit` function names, and their attributes, in its text's order."""
    nodes = list(ast.walk(function.parse()))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    own.update(function.arg_names)

    def resolve(node: ast.AST) -> object:
        if isinstance(node, ast.Name) and node.id not in own:
            return function.fn.__globals__.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := resolve(node.value)) is not None:
            return getattr(owner, node.attr, None)
        return None

    return map(resolve, nodes)


def _ingredients(values: Iterable[Any], seen: set[int]) -> Iterator[Any]:
    """The `triton.jit` functions and the constants among these, and all that those lead to."""
    for value in values:
        if isinstance(value, tl.constexpr):
            yield from _ingredients([value.value], seen)
        elif isinstance(value, _CONSTANT):
            yield value
        elif isinstance(value, list | tuple | dict):
            yield len(value)
            yield from _ingredients(value.items() if isinstance(value, dict) else value, seen)
        elif isinstance(value, triton.JITFunction) and id(value) not in seen:
            seen.add(id(value))
            yield value
            yield from _ingredients(_named_in(value), seen)


def _spell(ingredient: Any) -> str:
    if not isinstance(ingredient, triton.JITFunction):
        return repr(ingredient)
    # Triton has the line of the first decorator, which may stay while the body moves.
    last_line = max(line or 0 for *_, line in ingredient.fn.__code__.co_lines())
    return f"{last_line}:{ingredient.src}"


def _made_of(source: Any) -> list[Any]:
    return list(_ingredients([source.fn, *source.constants.values()], set()))


def _paths(ingredients: Iterable[Any]) -> list[str]:
    """How the IR spells the start of each location that the kernel can have."""
    files = [i.fn.__code__.co_filename for i in ingredients if isinstance(i, triton.JITFunction)]
    return [*(f'"{_escape(file)}"' for file in files), f'"{_escape(triton.__path__[0])}/']


def _escape(path: str) -> str:
    def spell(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and chr(byte) != '"' else f"\\{byte:02X}"

    return "".join(map(spell, os.fsencode(path).replace(b"\\", b"\\\\")))


def _hash_content(source: Any) -> str:
    ingredients = _made_of(source)
    paths = _paths(ingredients)
    _compiling.set(paths)
    # Functions that shared a file and no longer do could not be told apart in the stored IR.
    sharing = [paths.index(path) for path in paths]
    key = f"{_source_hash(source)}-{sharing}-{list(map(_spell, ingredients))}"
    return hashlib.sha256(key.encode()).hexdigest()


def with_paths(compiled: str, metadata: dict[str, Any]) -> str:
    """Has the metadata and the compiled text each say where the kernel's files were.

    An entry is written file by file, so those two may come from checkouts that ran at one time.
    """
    metadata["source_paths"] = _compiling.get([])
    return compiled + _PATHS_COMMENT + json.dumps(metadata["source_paths"])


def _relocation(before: list[str], now: list[str]) -> Callable[[str], str]:
    moved = {old: new for old, new in zip(before, now, strict=True) if old != new}
    pattern = re.compile("|".join(map(re.escape, moved)))
    return lambda text: pattern.sub(lambda path: moved[path[0]], text) if moved else text


def _load_relocated(kernel: Any, source: Any, *arguments: Any, **named: Any) -> None:
    _load(kernel, source, *arguments, **named)
    if not isinstance(source, ASTSource) or not hasattr(kernel.metadata, "source_paths"):
        return
    paths = _paths(_made_of(source))
    compiled, noted, before = kernel.kernel.decode().partition(_PATHS_COMMENT)
    if noted:
        compiled = _relocation(json.loads(before), paths)(compiled)
    kernel.kernel = kernel.asm["npubin"] = compiled.encode()

    relocate = _relocation(kernel.metadata.source_paths, paths)
    for stage, text in kernel.asm.items():
        if isinstance(text, str):
            kernel.asm[stage] = relocate(text)
    kernel.metadata = kernel.metadata._replace(
        compiler_input=relocate(kernel.metadata.compiler_input),
        triton_ir=relocate(kernel.metadata.triton_ir),
    )


def _whole_entry(cache: Any, name: str) -> dict[str, str] | None:
    """Triton's own looks where the cache once was, and serves an entry that has lost a file."""
    listing = cache.get_file(f"__grp__{name}")
    names = json.loads(Path(listing).read_text()).get("child_paths", ()) if listing else ()
    files = {each: cache.get_file(each) for each in names}
    return files if files and all(files.values()) else None


def register() -> None:
    ASTSource.hash = _hash_content
    CompiledKernel.__init__ = _load_relocated
    FileCacheManager.get_group = _whole_entry

"""Builds generated Ascend C into a shared library."""

import functools
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hivm._commands import CC
from hivm._errors import CompileError

RESOURCES = Path(CC).resolve().parents[1] / "lib" / "hivm-cc"


@functools.cache
def _installed_files() -> str:
    files = [Path(CC), *sorted((RESOURCES / "cce").rglob("*"))]
    return repr([(str(file), file.stat().st_mtime_ns) for file in files])


def stamp() -> str:
    """For a generator's cache, which must tell our binaries from older ones and the real ones."""
    facts = _installed_files() + os.environ.get("ASCEND_HOME_PATH", "")
    return "hivm-cc " + hashlib.sha256(os.fsencode(facts)).hexdigest()


def build(source: str, file_name: str, cache: str, flags: Sequence[str]) -> bytes:
    """The source stays in the generator's `cache`, since findings point into it."""
    text = source.encode()
    folder = Path(cache, "hivm", hashlib.sha256(text).hexdigest()[:16]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # Another process may be compiling the same text.
        draft, library = Path(scratch, "source"), Path(scratch, "library")
        draft.write_bytes(text)
        file = draft.replace(folder / file_name)
        command = [CC, *flags, "-w", "-shared", "-Wl,-z,defs", str(file), "-o", str(library)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise CompileError(f"hivm-cc cannot build the generated code\n{done.stderr}")
        return library.read_bytes()

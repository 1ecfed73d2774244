"""Saves what the vendor needs to see a fault of its compiler again."""

import importlib.metadata
import re
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hivm import _arrays, _vendor
from hivm._launch import Launch
from hivm._report import Report


def _elements(array: _arrays.Array, element: str) -> _arrays.Array:
    """From the array's first byte to its last, as the kernel sees them, and as `.npy` can hold."""
    (memory,) = _arrays.memories({"": array})
    contents = memory.bytes()[_arrays.address(array) - memory.start :]
    size = max(int(re.findall(r"\d+", element)[0]) // 8, 1)
    kind = "f" if element in ("f16", "f32", "f64") else "u"
    return contents[: contents.size // size * size].view(f"{kind}{size}")


def add_stages(folder: Path, last_right: str, first_wrong: str) -> None:
    (folder / "last-right.mlir").write_text(last_right, encoding="utf-8")
    (folder / "first-wrong.mlir").write_text(first_wrong, encoding="utf-8")


def save(
    launch: Launch,
    metadata: Any,
    ir: str,
    report: Report,
    expected: Mapping[str, _arrays.Array] = {},
) -> Path:
    """`expected` has the right bytes of results, where the compiler's input does not give them."""
    folder = Path(tempfile.mkdtemp(prefix=f"hivm-{launch.name[:64]}-"))
    (folder / "kernel.ttadapter").write_text(metadata.compiler_input, encoding="utf-8")
    (folder / f"{launch.name}.mlir").write_text(ir, encoding="utf-8")
    (folder / "report.txt").write_text(f"{report}\n", encoding="utf-8")

    flags = ["--target", metadata.target.arch, "--grid", ",".join(map(str, launch.grid))]
    needs_data = "miscompile" in report.kinds
    if expected:
        (folder / "kernel.ttir").write_text(metadata.triton_ir, encoding="utf-8")
    if needs_data:
        flags += ["--rtol", "0", "--atol", "0"] if expected else ["--compare"]
    left = {f.buffer for f in report.findings if f.kind == "out-of-bounds"}
    memories = {name: memory for memory in launch.memories() for name in memory.arrays}
    for position, parameter, (name, value) in zip(
        launch.kernel._positions, launch.kernel.parameters, launch.arguments.items(), strict=False
    ):
        if not _arrays.is_array(value):
            flags += ["--arg", f"{position}={value + 0}"]
            continue
        # Integers may be indices. Floats are the user's data, and seldom steer a kernel, so they
        # become zeros where the array's size is what shows the fault.
        is_withheld = "f" in parameter.type and not needs_data
        if is_withheld and memories[name].name not in left:
            continue
        contents = _elements(_arrays.as_numpy(value, name), parameter.type)
        np.save(folder / f"{name}.npy", np.zeros_like(contents) if is_withheld else contents)
        flags += ["--arg", f"{position}=@{name}.npy"]
        if name in expected:
            np.save(folder / f"{name}.expected.npy", _elements(expected[name], parameter.type))
            flags += ["--expect", f"{position}=@{name}.expected.npy"]

    compiling = [f"--compiler-flag={flag}" for flag in metadata.compiler_flags]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _vendor.TESTED)
    script = folder / "reproduce.sh"
    script.write_text(
        f"#!/bin/sh\n# {launch.name}, from {versions}.\n"
        f"# {launch.name}.mlir is what the compiler made of kernel.ttadapter.\n"
        'cd "$(dirname "$0")"\n'
        f"exec {shlex.join(['hivm-run', 'kernel.ttadapter', *flags, *compiling])}\n",
        encoding="utf-8",
    )
    script.chmod(0o755)
    return folder

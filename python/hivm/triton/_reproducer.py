"""Saves what the vendor needs to see a fault of its compiler again."""

import importlib.metadata
import shlex
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hivm import _arrays, _vendor
from hivm._launch import Launch
from hivm._report import Report


def save(launch: Launch, metadata: Any, ir: str, report: Report) -> Path:
    folder = Path(tempfile.mkdtemp(prefix=f"hivm-{launch.name[:64]}-"))
    (folder / "kernel.ttadapter").write_text(metadata.compiler_input, encoding="utf-8")
    (folder / f"{launch.name}.mlir").write_text(ir, encoding="utf-8")
    (folder / "report.txt").write_text(f"{report}\n", encoding="utf-8")

    flags = ["--target", metadata.target.arch, "--grid", ",".join(map(str, launch.grid))]
    for position, (name, value) in zip(
        launch.kernel._positions, launch.arguments.items(), strict=False
    ):
        if not _arrays.is_array(value):
            flags += ["--arg", f"{position}={value + 0}"]
            continue
        # Integers may be indices. Floats are the user's data, and seldom steer a kernel.
        array = _arrays.as_numpy(value, name)
        if array.dtype.kind in "biu":
            (memory,) = _arrays.memories({name: array})
            contents = memory.bytes()[_arrays.address(array) - memory.start :]
            np.save(folder / f"{name}.npy", contents.view(f"i{array.itemsize}"))
            flags += ["--arg", f"{position}=@{name}.npy"]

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

"""Finds the vendor's packages, and calls its compiler, which has a build for each chip."""

import importlib.metadata
import os
import subprocess
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from hivm import _hivm
from hivm._errors import CompileError

TESTED = {"ascendnpu-ir": "1.2.0", "triton-ascend": "3.2.0"}
#: Each is an extra of its own.
GENERATORS = {"pyasc": "1.1.1", "tilelang": "0.1.16"}
TIMEOUT = 120


@dataclass(frozen=True)
class Build:
    """What a caller has to know of the compiler's build for one chip."""

    #: Triton-Ascend's option of this name.
    compile_on_910_95: bool
    takes_disable_ffts: bool
    #: The axes of the grid, from the one whose program id changes with every block.
    axes: tuple[int, int, int]
    #: Its `mlir-opt`.
    opt: str

    def program_id(self, grid: Sequence[int], block: int) -> tuple[int, int, int]:
        ids = [0, 0, 0]
        for axis in self.axes:
            block, ids[axis] = divmod(block, grid[axis])
        return ids[0], ids[1], ids[2]

    def block(self, grid: Sequence[int], program: Sequence[int]) -> int:
        a, b, c = self.axes
        return program[a] + grid[a] * (program[b] + grid[b] * program[c])


BUILDS = {
    "dav-2201": Build(
        compile_on_910_95=False, takes_disable_ffts=False, axes=(2, 1, 0), opt="bishengir-opt"
    ),
    "dav-3510": Build(
        compile_on_910_95=True, takes_disable_ffts=True, axes=(0, 1, 2), opt="bishengir-opt-a5"
    ),
}


def require(package: str) -> importlib.metadata.Distribution:
    """Raises ImportError if the package is missing, and warns if its version is untested."""
    tested = (TESTED | GENERATORS)[package]
    remedy = f"pip install {package}=={tested}"
    try:
        found = importlib.metadata.distribution(package)
    except importlib.metadata.PackageNotFoundError:
        extra = package if package in GENERATORS else "triton"
        raise ImportError(
            f"{package} is not installed: `{remedy}`, or install hivm-sync[{extra}]", name=package
        ) from None
    if found.version != tested:
        warnings.warn(
            f"hivm-sync is untested with {package} {found.version}; if it fails, `{remedy}`",
            stacklevel=3,
        )
    return found


def directory() -> str:
    """Where the compiler's programs are."""
    return str(require("ascendnpu-ir").locate_file("ascendnpuir/bin"))


def compile(source: str, target: str, flags: Sequence[str], timeout: int = TIMEOUT) -> str:
    """Takes a `.ttadapter` module to HIVM."""
    return _hivm.vendor_compile(source, target, flags, timeout, directory(), False)


def log_stages(source: str, target: str, flags: Sequence[str], timeout: int = TIMEOUT) -> str:
    """Compiles, and returns the IR in generic form after each pass that changes it."""
    return _hivm.vendor_compile(source, target, flags, timeout, directory(), True)


def in_generic_form(module: str, arch: str) -> str:
    """With the locations of its ops. Those that have none get their place in `module`."""
    command = [os.path.join(directory(), BUILDS[arch].opt), "--mlir-disable-threading"]
    command += ["--mlir-print-op-generic", "--mlir-print-debuginfo", "--verify-each=false"]
    try:
        done = subprocess.run(command, input=module.encode(), capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired as error:
        raise CompileError(str(error)) from None
    if done.returncode:
        raise CompileError(done.stderr.decode(errors="replace").partition("\n")[0])
    return done.stdout.decode()

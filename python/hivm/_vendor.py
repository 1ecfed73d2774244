"""Finds the vendor's packages, and calls its compiler."""

import importlib.metadata
import warnings
from collections.abc import Sequence

from hivm import _hivm

TESTED = {"ascendnpu-ir": "1.2.0", "triton-ascend": "3.2.0"}
TIMEOUT = 120


def require(package: str) -> importlib.metadata.Distribution:
    """Raises ImportError if the package is missing, and warns if its version is untested."""
    remedy = f"pip install {package}=={TESTED[package]}"
    try:
        found = importlib.metadata.distribution(package)
    except importlib.metadata.PackageNotFoundError:
        raise ImportError(
            f"{package} is not installed: `{remedy}`, or install hivm-sync[triton]", name=package
        ) from None
    if found.version != TESTED[package]:
        warnings.warn(
            f"hivm-sync is untested with {package} {found.version}; if it fails, `{remedy}`",
            stacklevel=3,
        )
    return found


def compile(source: str, target: str, flags: Sequence[str], timeout: int = TIMEOUT) -> str:
    """Takes a `.ttadapter` module to HIVM."""
    directory = require("ascendnpu-ir").locate_file("ascendnpuir/bin")
    return _hivm.vendor_compile(source, target, flags, timeout, str(directory))

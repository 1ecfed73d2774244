"""Triton-Ascend's back end, ending in HIVM text instead of an NPU binary."""

import hashlib
import importlib.metadata
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import triton.backends
from triton.backends.ascend import compiler as ascend
from triton.compiler import ASTSource

from hivm import _arrays, _hivm, _launch, _vendor
from hivm.triton._options import compiler_flags

_source_hash = ASTSource.hash


def _alignment_of(argument: object) -> object:
    """Triton reads an array's alignment from `data_ptr()`, which NumPy lacks."""
    return _Pointer(argument) if isinstance(argument, np.ndarray) else argument


class _Pointer:
    def __init__(self, array: _arrays.Array) -> None:
        self.array = array

    def data_ptr(self) -> int:
        return _arrays.address(self.array)


class Backend(ascend.AscendBackend):  # type: ignore[misc]
    timeout = _vendor.TIMEOUT

    @property
    def arch(self) -> str:
        return _launch.Target.named(self.target.arch).arch

    def hash(self) -> str:
        """Keeps our entries in Triton's cache apart from real binaries and from older ones."""
        version = importlib.metadata.version("ascendnpu-ir")
        built = max(Path(file).stat().st_mtime_ns for file in (_hivm.__file__, __file__))
        return f"hivm-{built}-{version}-{self.target}-{compiler_flags({}, self.arch)}"

    def parse_options(self, options: dict[str, Any]) -> Any:
        if options.get("force_simt_only") or options.get("compile_mode") == "simt_only":
            raise NotImplementedError("a SIMT-only kernel has no HIVM form, so it cannot be run")
        build = _vendor.BUILDS[self.arch]
        return super().parse_options({**options, "compile_on_910_95": build.compile_on_910_95})

    def compute_spec_key(self, argument: object, align: bool) -> Any:
        return super().compute_spec_key(_alignment_of(argument), align)

    def get_attrs_descriptor(self, parameters: Sequence[Any], arguments: Sequence[object]) -> Any:
        return super().get_attrs_descriptor(parameters, [*map(_alignment_of, arguments)])

    def add_stages(self, stages: dict[str, Any], options: Any) -> None:
        super().add_stages(stages, options)
        stages["npubin"] = self._to_hivm

    def _to_hivm(self, ttadapter: str, metadata: dict[str, Any]) -> bytes:
        # The text that this returns lacks `mix_mode`, by which the compiler picks its pipeline.
        ascend._parse_linalg_metadata(ttadapter, metadata)
        flags = compiler_flags(metadata, self.arch)
        metadata.update(compiler_input=ttadapter, compiler_flags=flags)
        return _vendor.compile(ttadapter, self.target.arch, flags, self.timeout).encode()


def _hash_with_file(source: Any) -> str:
    """Triton's key leaves out the file, so a kernel that moved would keep its old locations."""
    key = f"{_source_hash(source)}-{source.fn.fn.__code__.co_filename}"
    return hashlib.sha256(os.fsencode(key)).hexdigest()


def register(timeout: int) -> None:
    Backend.timeout = timeout
    os.environ["TRITON_DISABLE_LINE_INFO"] = "0"
    ASTSource.hash = _hash_with_file
    backends = triton.backends.backends
    backends["ascend"] = triton.backends.Backend(Backend, backends["ascend"].driver)

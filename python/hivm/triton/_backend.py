"""Triton-Ascend's back end, ending in HIVM text instead of an NPU binary."""

import functools
import importlib.metadata
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from triton.backends.ascend import compiler as ascend

from hivm import _launch, _vendor
from hivm.triton import _cache, _cube_core, _options

# Triton-Ascend 3.2.0 leaves fp8 casts in Triton's dialect, on which the compiler aborts.
_FLOAT_CAST = re.compile(
    r"tt\.fp_to_fp (?P<value>%[\w#]+)(?: \{[^}]*\})?(?:, rounding = rtne)? : "
    r"(?P<source>\S*f(?P<source_bits>\d+)\S*) -> (?P<result>\S*f(?P<result_bits>\d+)\S*)"
)


class Backend(ascend.AscendBackend):  # type: ignore[misc]
    timeout = _vendor.TIMEOUT

    @property
    def arch(self) -> str:
        return _launch.Target.named(self.target.arch).arch

    def hash(self) -> str:
        """Keeps our entries in Triton's cache apart from real binaries and from older ones."""
        version = importlib.metadata.version("ascendnpu-ir")
        flags = _options.compiler_flags({}, self.arch)
        return f"hivm-{_cache.own_digest()}-{version}-{self.target}-{flags}"

    def parse_options(self, given: dict[str, Any]) -> Any:
        if given.get("force_simt_only") or given.get("compile_mode") == "simt_only":
            raise NotImplementedError("a SIMT-only kernel has no HIVM form, so it cannot be run")
        chip = {"compile_on_910_95": _vendor.BUILDS[self.arch].compile_on_910_95}
        for name, value in chip.items():
            if given.get(name, value) != value:
                _options.warn_of_no_effect(name, f"the target is {self.arch}")
        options = super().parse_options(_options.defaults(self.arch) | given | chip)
        return _options.extend(options, given, self.arch)

    def add_stages(self, stages: dict[str, Any], options: Any, *language: object) -> None:
        super().add_stages(stages, options, *language)
        stages["ttadapter"] = functools.partial(_to_ttadapter, stages["ttadapter"])
        stages["npubin"] = functools.partial(self._to_hivm, options)

    def _to_hivm(self, options: Any, ttadapter: str, metadata: dict[str, Any]) -> bytes:
        ttadapter = _cube_core.declare(ttadapter, metadata)
        # The text that this returns lacks `mix_mode`, by which the compiler picks its pipeline.
        ascend._parse_linalg_metadata(ttadapter, metadata)
        # That has replaced the option `mix_mode` by what the kernel turned out to be.
        flags = _options.compiler_flags(metadata | {"mix_mode": options.mix_mode}, self.arch)
        metadata.update(
            compiler_input=ttadapter, compiler_flags=flags, launch_options=vars(options)
        )
        compiled = _vendor.compile(ttadapter, self.target.arch, flags, self.timeout)
        return _cache.with_paths(compiled, metadata).encode()


def _to_ttadapter(lower: Callable[..., str], module: Any, metadata: dict[str, Any]) -> str:
    # Blame is decided from the kernel as it was before any pass of the vendor's.
    metadata["triton_ir"] = module.str()
    return _FLOAT_CAST.sub(_spell_float_cast, lower(module, metadata))


def _spell_float_cast(cast: re.Match[str]) -> str:
    source, result = int(cast["source_bits"]), int(cast["result_bits"])
    if source == result:
        return cast[0]
    op = "arith.extf" if source < result else "arith.truncf"
    return f"{op} {cast['value']} : {cast['source']} to {cast['result']}"


def _tell_frontend(on_910_95: bool) -> None:
    """Triton-Ascend's modules each keep a copy of which card they found, and refuse fp8 by it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("triton.") and "is_compile_on_910_95" in vars(module):
            is_function = callable(module.is_compile_on_910_95)
            vars(module)["is_compile_on_910_95"] = (lambda: on_910_95) if is_function else on_910_95


def register(timeout: int) -> None:
    Backend.timeout = timeout
    os.environ["TRITON_DISABLE_LINE_INFO"] = "0"
    # From 3.5 on, Triton-Ascend has the compiler's `bishengir-opt` print the compiler's input.
    if _options.VERSION >= (3, 5):
        os.environ.setdefault("TRITON_NPU_COMPILER_PATH", _vendor.directory())
    _tell_frontend(_vendor.BUILDS[_launch.target.arch].compile_on_910_95)

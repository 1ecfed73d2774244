"""The device as Triton sees it: one for each target, whose launcher is the executor."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import triton
from triton.backends.ascend import driver as ascend
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime.jit import get_jit_fn_file_line

from hivm import _launch, _vendor
from hivm._errors import SyncError
from hivm._report import Location
from hivm.triton import _advice, _arguments, _autotune, _cube_core, _options
from hivm.triton._backend import Backend

# Triton keeps compiled kernels by device, so every target that was used has a number.
_devices: dict[_launch.Target, int] = {}
_run = triton.JITFunction.run


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.source = source
        self.metadata = metadata
        self.for_other_parts: dict[str, Any] = {}

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: object,
        ir: str,
        packed_metadata: object,
        launch_metadata: object,
        enter_hook: Callable[[object], None] | None,
        exit_hook: Callable[[object], None] | None,
        *values: object,
    ) -> None:
        __tracebackhide__ = True
        ir, metadata = self._for_current_target(ir)
        _cube_core.warn_if_declared(metadata)
        arguments = _arguments.for_executor(self.source, values)
        launch = _describe(self.source, ir, metadata, arguments, [int(x), int(y), int(z)])
        if enter_hook:
            enter_hook(launch_metadata)
        adviser = _advice.Adviser(launch, metadata, ir)
        _autotune.record(launch.run(adviser.explain, adviser.revise))
        if exit_hook:
            exit_hook(launch_metadata)

    def _for_current_target(self, ir: str) -> tuple[str, Any]:
        """Libraries keep compiled kernels by PyTorch's device, which no target changes."""
        part = _launch.target.part
        if part == self.metadata.target.arch:
            return ir, self.metadata
        if part not in self.for_other_parts:
            options = _options.given(self.metadata)
            self.for_other_parts[part] = triton.compile(self.source, options=options)
        other = self.for_other_parts[part]
        return other.kernel.decode(), other.metadata


def _definition(source: Any) -> Location:
    file, line = get_jit_fn_file_line(source.fn) if hasattr(source, "fn") else (source.path, 1)
    return Location(file, line, 1)


def _describe(
    source: Any, ir: str, metadata: Any, arguments: dict[str, Any], sizes: list[int]
) -> _launch.Launch:
    kernel = _launch.compiled(ir, metadata.kernel_name, metadata.target.arch)
    # From 3.6 on, Triton-Ascend may merge neighbouring programs.
    merged = getattr(metadata, "coalesce_factor", 1)
    if merged > 1:
        sizes[metadata.coalesce_axis] //= merged
    grid = sizes[0], sizes[1], sizes[2]
    one_each = merged == 1 and _options.LOOP_OVER_PROGRAMS not in metadata.compiler_flags
    program_id = functools.partial(_vendor.BUILDS[kernel.target].program_id, grid)
    numbering = program_id if one_each else None
    return _launch.Launch(
        metadata.kernel_name,
        kernel,
        arguments,
        grid,
        numbering,
        places_flags=False,
        outputs=_arguments.outputs(arguments, metadata.compiler_input),
        locate=functools.partial(_definition, source),
    )


class Utilities:
    def load_binary(
        self, name: str, binary: bytes, shared: int, device: int, mix_mode: str | None = None
    ) -> tuple[object, ...]:
        """The module, the function, registers and spills; from 3.5 on, the most threads too."""
        return (name, binary.decode(), 0, 0) + (1,) * (_options.VERSION >= (3, 5))

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        return {
            "max_shared_mem": 1,
            "num_aicore": self.get_aicore_num(),
            "num_vectorcore": self.get_aivector_core_num(),
        }

    def get_arch(self) -> str:
        return _launch.target.part

    def get_aicore_num(self) -> int:
        return _launch.target.cube_cores

    def get_aivector_core_num(self) -> int:
        return _launch.target.vector_cores


class Driver(DriverBase):  # type: ignore[misc]
    utils = Utilities()
    launcher_cls = Launcher

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return GPUTarget("npu", _launch.target.part, 0)

    def get_current_device(self) -> int:
        return _devices.setdefault(_launch.target, len(_devices))

    def set_current_device(self, device: object) -> None:
        """The target decides."""

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_benchmarker(self) -> Callable[..., Sequence[float]]:
        return _autotune.estimate

    def map_python_to_cpp_type(self, type: str) -> Any:
        return ascend.ty_to_cpp(type)

    def get_device_interface(self) -> Any:
        import torch

        return torch.npu

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("npu", 0)

    def get_empty_cache_for_benchmark(self) -> Any:
        import torch

        return torch.empty(0, device="npu")

    def clear_cache(self, cache: object) -> None:
        """The model has no cache that a launch could warm."""


def _run_on_numpy_too(kernel: Any, /, *arguments: object, **named: object) -> Any:
    __tracebackhide__ = True
    adapt = _arguments.for_triton
    return _run(kernel, *map(adapt, arguments), **{k: adapt(v) for k, v in named.items()})


def register() -> None:
    triton.JITFunction.run = _run_on_numpy_too
    # vLLM does without Triton unless it finds an active driver here.
    triton.backends.backends["ascend"] = triton.backends.Backend(Backend, Driver)
    triton.runtime.driver.set_active(Driver())
    # `NPUUtils()` returns this in place of one that it would build against CANN.
    ascend.NPUUtils.instance = Driver.utils
    # pytest would print a hundred lines of Triton's launch code above each of our errors.
    for module in ("triton.runtime.jit", "triton.runtime.autotuner"):
        vars(sys.modules[module])["__tracebackhide__"] = lambda caught: (
            caught and caught.errisinstance(SyncError)
        )

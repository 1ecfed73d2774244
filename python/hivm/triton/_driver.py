"""The device as Triton sees it: one for each target, whose launcher is the executor."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from hivm import _launch, _vendor
from hivm._errors import SyncError
from hivm.triton import _advice, _autotune
from hivm.triton._options import LOOP_OVER_PROGRAMS

# Triton keeps compiled kernels by device, so every target that was used has a number.
_devices: dict[_launch.Target, int] = {}
_run = triton.JITFunction.run


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.names: list[str] = list(source.signature)
        self.constants = source.constants
        self.metadata = metadata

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
        name, grid = self.metadata.kernel_name, (int(x), int(y), int(z))
        kernel = _launch.compiled(ir, name, self.metadata.target.arch)
        arguments = {
            key: value.base if isinstance(value, triton.TensorWrapper) else value
            for key, value in zip(self.names, values, strict=True)
            if key not in self.constants
        }
        looped = LOOP_OVER_PROGRAMS in self.metadata.compiler_flags
        build = _vendor.BUILDS[kernel.target]
        numbering = None if looped else functools.partial(build.program_id, grid)
        launch = _launch.Launch(name, kernel, arguments, grid, numbering, places_flags=False)
        if enter_hook:
            enter_hook(launch_metadata)
        report = launch.run(lambda error: _advice.explain(error, launch, self.metadata, ir))
        _autotune.record(report)
        if exit_hook:
            exit_hook(launch_metadata)


class Utilities:
    def load_binary(
        self, name: str, binary: bytes, shared: int, device: int
    ) -> tuple[str, str, int, int]:
        return name, binary.decode(), 0, 0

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

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_benchmarker(self) -> Callable[..., Sequence[float]]:
        return _autotune.estimate


def _run_with_python_scalars(kernel: Any, /, *arguments: object, **named: object) -> Any:
    """Triton takes whatever has a `dtype` for a pointer, a NumPy scalar too."""
    __tracebackhide__ = True

    def plain(value: object) -> object:
        return value.item() if isinstance(value, np.generic) else value

    return _run(kernel, *map(plain, arguments), **{k: plain(v) for k, v in named.items()})


def register() -> None:
    triton.JITFunction.run = _run_with_python_scalars
    triton.runtime.driver.set_active(Driver())
    # pytest would print a hundred lines of Triton's launch code above each of our errors.
    for module in ("triton.runtime.jit", "triton.runtime.autotuner"):
        vars(sys.modules[module])["__tracebackhide__"] = lambda caught: (
            caught and caught.errisinstance(SyncError)
        )

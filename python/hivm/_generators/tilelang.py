"""Takes the place of `bisheng` under TileLang, whose own runtime then finds our acl calls."""

import ctypes
import dataclasses
import functools
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import tvm_ffi
from tilelang import tvm
from tilelang.ascend.backend import BACKEND
from tilelang.ascend.kernel_cache import AscendTVMFFIKernelCache
from tilelang.autotuner.tuner import AutoTuner
from tilelang.backend.module import BackendModule
from tilelang.contrib import bisheng
from tilelang.env import env
from tilelang.jit.adapter.tvm_ffi import TVMFFIKernelAdapter
from tilelang.profiler import bench

from hivm import _arrays, _launch
from hivm._errors import SyncError
from hivm._generators import compiler, lines, runtime
from hivm._report import Report
from hivm.triton._torch_npu import memory

_cache_key = AscendTVMFFIKernelCache._generate_key
_resolve_backend = BackendModule.resolve_execution_backend
_call_on_device = TVMFFIKernelAdapter._call_on_device
_benchmark_config, _tune = AutoTuner._benchmark_target, AutoTuner.run


def _build(
    code: str, target_format: str, npu_arch: str | None = None, options: Any = None, **_: object
) -> bytearray:
    flags = bisheng.get_bisheng_compile_options(npu_arch, options)
    source = lines.disarm(str(code))
    return bytearray(compiler.build(source, "kernel.asc", env.get_cache_write_dir(), flags))


def _key_with_lines(cache: Any, func: Any, *rest: object, **named: object) -> str:
    """TileLang's own key stays the same when a kernel moves, but the lines in its code do not."""
    facts = _cache_key(cache, func, *rest, **named) + tvm.ir.save_json(func)
    return hashlib.sha256(facts.encode()).hexdigest()


def _resolve_one_backend(module: Any, requested: str | None, target: Any) -> Any:
    """The other way to launch runs the same kernels, but hides their outputs from us."""
    is_replaced = module is BACKEND and requested == "cython"
    return _resolve_backend(module, "auto" if is_replaced else requested, target)


@functools.cache
def _offer_acl() -> ctypes.CDLL:
    """TileLang opens CANN's library by name. This one has that name, and only depends on ours."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "libascendcl.so")
        flags = [f"-Wl,-soname,{file.name},--no-as-needed"]
        file.write_bytes(compiler.build("", "empty.cpp", folder, flags))
        return ctypes.CDLL(str(file))


def _view(data: _arrays.Array, like: Any) -> Any:
    """A tensor that TileLang's runtime takes without asking PyTorch for a stream."""
    if like.numel():
        elements = torch.from_numpy(data[: len(data) // like.itemsize * like.itemsize])
        like = memory.on_device(elements.view(like.dtype).as_strided(like.shape, like.stride()))
    return tvm_ffi.from_dlpack(torch.utils.dlpack.to_dlpack(like))


def _call_checked(self: Any, executable: Callable[..., Any], device: Any, *arguments: Any) -> Any:
    __tracebackhide__ = True
    if self.target.kind.name != "ascend":
        return _call_on_device(executable, device, *arguments)
    runtime.require_chip("TileLang", bisheng.get_target_npu_arch(self.target))
    _offer_acl()
    named = {f"argument {index}": value for index, value in enumerate(arguments)}
    tensors = {
        name: _arrays.as_numpy(value, name)
        for name, value in named.items()
        if getattr(value, "is_npu", False)
    }
    kernel = str(self.prim_func.attrs["global_symbol"])
    with runtime.checked(kernel, lines.locate), runtime.on_device(tensors) as placed:
        views = {name: _view(data, named[name]) for name, data in placed.items()}
        return executable(*(named | views).values())


def _estimate(launch: Callable[[], object], quantiles: list[float] | None, **_: object) -> Any:
    """In millions of cycles: the executor's own time says nothing of the NPU's."""
    __tracebackhide__ = True
    reports: list[Report] = []
    _launch.observers.append(observer := lambda kernel, report: reports.append(report))
    try:
        launch()
    finally:
        _launch.observers.remove(observer)
    estimate = max(sum(report.stats.cycles for report in reports), 1) / 1e6
    return [estimate] * len(quantiles) if quantiles and len(quantiles) > 1 else estimate


def _try_config(tuner: Any, *arguments: object, **named: object) -> Any:
    try:
        return _benchmark_config(tuner, *arguments, **named)
    except SyncError as error:
        vars(tuner).setdefault("sync_error", error)
        raise


@functools.wraps(_tune)
def _tune_checked(tuner: Any, *arguments: object, **named: object) -> Any:
    """TileLang would only log a config that raises, and choose another."""
    __tracebackhide__ = True
    try:
        return _tune(tuner, *arguments, **named)
    finally:
        if error := vars(tuner).pop("sync_error", None):
            error._append("Found while autotuning.")
            raise error


def register() -> None:
    bench._do_bench_impl = _estimate
    AutoTuner._benchmark_target, AutoTuner.run = _try_config, _tune_checked
    # A choice made here is no good on a card, and would keep the other configs from being checked.
    env.TILELANG_AUTO_TUNING_DISABLE_CACHE = "1"
    if env.get_default_emit_line_directives() is None:
        env.TILELANG_EMIT_LINE_DIRECTIVES = "1"
    bisheng.get_bisheng_version = compiler.stamp
    bisheng.compile_ascend = _build
    AscendTVMFFIKernelCache._generate_key = _key_with_lines
    # Python then allocates the outputs, so that they can be lent to the device.
    only = dataclasses.replace(
        BACKEND.execution_backends[0], supports_callee_allocated_outputs=False
    )
    object.__setattr__(BACKEND, "execution_backends", (only,))
    BackendModule.resolve_execution_backend = _resolve_one_backend
    TVMFFIKernelAdapter._prepare_torch_device = lambda self, device: None
    TVMFFIKernelAdapter._call_on_device = _call_checked

"""Runs `@triton.jit` kernels through the vendor's compiler and on the executor."""

from hivm import _launch, _vendor
from hivm.triton import _torch_npu

__all__ = ["install"]


def install(
    target: str = "dav-2201", *, compile_timeout: int = _vendor.TIMEOUT, compare: bool = False
) -> None:
    """Makes Triton-Ascend launch on the CPU, checked. Call it again to switch the target.

    `target` is an architecture or a part, such as "Ascend910B4". The vendor's compiler is stopped
    after `compile_timeout` seconds. PyTorch gets a device "npu", unless `torch_npu` is installed.
    With `compare`, a launch whose results are not those of its source fails as a `miscompile`.
    """
    chosen = _launch.Target.named(target)
    if compile_timeout < 1:
        raise ValueError(f"compile_timeout is at least 1 second, not {compile_timeout}")
    _vendor.require("triton-ascend")
    _vendor.require("ascendnpu-ir")
    try:
        from hivm.triton import _autotune, _backend, _cache, _driver, _extensions
    except ImportError as error:
        raise ImportError(
            f"Triton-Ascend does not import ({error}). Upstream Triton overwrites its files: "
            "`pip uninstall triton triton-ascend`, then install hivm-sync[triton]"
        ) from error

    if chosen != _launch.target or (compare and not _launch.compares):
        _autotune.forget_choices()
    _launch.target, _launch.compares = chosen, bool(compare)
    _torch_npu.register()
    _backend.register(compile_timeout)
    _cache.register()
    _driver.register()
    _autotune.register()
    _extensions.register()

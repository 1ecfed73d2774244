"""Runs pyasc's `@asc.jit` kernels through `hivm-cc` and on the executor."""

import functools

from hivm import _launch, _vendor
from hivm.triton import _torch_npu

__all__ = ["install"]


@functools.cache
def _register() -> None:
    _vendor.require("pyasc")
    _torch_npu.register()
    from hivm._generators import pyasc

    pyasc.register()


def install(target: str = "dav-2201") -> None:
    """Makes pyasc launch on the CPU, checked, with either of its backends.

    `target` is dav-2201 or one of its parts. Call it again to switch the part.
    """
    chosen = _launch.Target.named(target)
    if chosen.arch != "dav-2201":
        raise ValueError(f"pyasc generates code for dav-2201, not for {target}")
    _register()
    _launch.target = chosen

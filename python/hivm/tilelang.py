"""Runs TileLang's kernels for its target "ascend" through `hivm-cc` and on the executor."""

import functools

from hivm import _launch, _vendor
from hivm.triton import _torch_npu

__all__ = ["install"]


@functools.cache
def _register() -> None:
    _vendor.require("tilelang")
    # TileLang looks for the device as it is imported.
    _torch_npu.register()
    from hivm._generators import tilelang

    tilelang.register()


def install(target: str = "dav-3510") -> None:
    """Makes TileLang launch on the CPU, checked. PyTorch gets a device "npu".

    `target` is dav-3510 or one of its parts. Call it again to switch the part.
    """
    chosen = _launch.Target.named(target)
    if chosen.arch != "dav-3510":
        raise ValueError(f"TileLang generates code for dav-3510, not for {target}")
    _register()
    _launch.target = chosen

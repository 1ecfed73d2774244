"""Stands in for `torch_npu`: "npu" is a device of its own to PyTorch, and its memory is the host's.

Libraries pick their Triton kernels by the device's type and dispatch key. If "npu" only meant
"cpu", their tests would pass without a launch.
"""

import functools
import importlib.util
import warnings

OLDEST_TORCH = "2.10"


@functools.cache
def register() -> None:
    """Does nothing without PyTorch, or with the real `torch_npu`."""
    if not importlib.util.find_spec("torch") or importlib.util.find_spec("torch_npu"):
        return
    import torch

    if torch.__version__ < OLDEST_TORCH:
        warnings.warn(
            f'there is no device "npu": the stand-in for torch_npu needs torch {OLDEST_TORCH} or '
            f"later, not {torch.__version__}. CPU tensors work",
            stacklevel=3,
        )
        return
    from hivm.triton._torch_npu import (
        autocast,
        compiling,
        generator,
        memory,
        modules,
        npu,
        operators,
        pinning,
    )

    torch.utils.backend_registration._setup_privateuseone_for_python_backend("npu", npu)
    # So that a launch in a backward pass hears Ctrl-C, and has its caller in its traceback.
    torch.autograd.set_multithreading_enabled(False)
    torch.accelerator.synchronize = npu.synchronize
    torch.accelerator.empty_cache = npu.empty_cache
    for part in (memory, generator, operators, pinning, autocast, compiling, modules):
        part.register()

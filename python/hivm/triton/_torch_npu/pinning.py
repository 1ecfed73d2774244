"""Grants requests for pinned memory with plain memory, since Python has no allocator for it."""

import functools
import warnings
from typing import Any

import torch

_operators = torch.library.Library("aten", "IMPL")


def _allocate(kernel: Any, keys: Any, /, *arguments: Any, **named: Any) -> Any:
    return kernel.call_boxed(keys, *arguments, **named | {"pin_memory": False})


def register() -> None:
    _operators.impl("_pin_memory", lambda tensor, device=None: tensor.clone(), "CPU")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns of a kernel that is replaced.
        for name in ("empty.memory_format", "empty_strided"):
            kernel = torch.library.get_kernel(f"aten::{name}", "BackendSelect")
            _operators.impl(
                name, functools.partial(_allocate, kernel), "BackendSelect", with_keyset=True
            )

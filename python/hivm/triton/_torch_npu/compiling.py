"""`torch.compile` runs a graph for the device op by op: Inductor's back end for it needs CANN."""

from typing import Any

import torch

_compile = torch._TorchCompileInductorWrapper.__call__


def _is_on_device(node: Any) -> bool:
    return bool(getattr(node.meta.get("example_value"), "is_npu", False))


def _compile_unless_on_device(wrapper: Any, module: Any, *arguments: Any, **named: Any) -> Any:
    if any(map(_is_on_device, module.graph.nodes)):
        return module.forward
    return _compile(wrapper, module, *arguments, **named)


def register() -> None:
    torch._TorchCompileInductorWrapper.__call__ = _compile_unless_on_device

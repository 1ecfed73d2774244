"""`torch.autocast("npu")`: products in the chosen type, and what needs range in float32."""

import functools
from typing import Any

import torch
from torch._ops import OpOverload

_IN_CHOSEN_TYPE = """
    addbmm addmm addmv baddbmm bmm conv1d conv2d conv3d convolution linear matmul mm mv
    scaled_dot_product_attention
"""
_IN_FLOAT32 = """
    binary_cross_entropy_with_logits cumsum exp group_norm kl_div layer_norm log log_softmax.int
    logsumexp mse_loss nll_loss pow.Tensor_Scalar rsqrt softmax.int softplus sum sum.dim_IntList
"""
_KEY = "AutocastPrivateUse1"
_operators, _others = (torch.library.Library(namespace, "IMPL") for namespace in ("aten", "_"))


def _run_in(dtype: torch.dtype | None, op: OpOverload, /, *arguments: Any, **named: Any) -> Any:
    def cast(value: Any) -> Any:
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        if is_float and value.is_npu and value.dtype != torch.float64:
            return value.to(dtype or torch.get_autocast_dtype("npu"))
        return value

    with torch._C._ExcludeDispatchKeyGuard(
        torch._C.DispatchKeySet(torch._C._parse_dispatch_key(_KEY))
    ):
        return op(*map(cast, arguments), **{name: cast(each) for name, each in named.items()})


def register() -> None:
    _others.fallback(torch.library.fallthrough_kernel, _KEY)
    for names, dtype in ((_IN_CHOSEN_TYPE, None), (_IN_FLOAT32, torch.float32)):
        for name in names.split():
            packet, _, overload = name.partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            _operators.impl(name, functools.partial(_run_in, dtype, op), _KEY)

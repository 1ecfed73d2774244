"""PyTorch's own operators on the device, computed in place by the CPU's kernels."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from hivm.triton._torch_npu import generator, npu
from hivm.triton._torch_npu.memory import CPU, CPU_KEY, on_device, on_host

aten = torch.ops.aten

# These only describe a tensor's bytes anew.
_VIEWS = {
    "_reshape_alias",
    "as_strided",
    "is_set_to",
    "set_.source_Storage",
    "set_.source_Storage_storage_offset",
    "set_.source_Tensor",
    "unfold",
    "view",
    "view_as_complex",
    "view_as_real",
}
# By operator and type, the type to compute in.
_WIDER = {
    # The CPU's own products of 16-bit floats are far slower than these.
    **dict.fromkeys(
        [aten.mm.default, aten.bmm.default, aten.addmm.default, aten.baddbmm.default],
        {torch.float16: torch.float32, torch.bfloat16: torch.float32},
    ),
    # The CPU adds up a row in turn, and over a vocabulary loses more than tests allow a reference.
    **dict.fromkeys(
        [aten._log_softmax_backward_data.default, aten._softmax_backward_data.default],
        {torch.float32: torch.float64},
    ),
}
# A registration lasts as long as its library.
_libraries: list[Any] = []


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_map(function, item) for item in value)
    return function(value)


@functools.cache
def _tensor_positions(op: OpOverload) -> list[int]:
    """Where the operator insists on a tensor, though a Python kernel may be handed a number."""
    if torch._C._should_allow_numbers_as_tensors(op._opname):
        return []
    return [i for i, each in enumerate(op._schema.arguments) if str(each.type) == "Tensor"]


def _with_numbers_as_tensors(op: OpOverload, arguments: list[Any]) -> list[Any]:
    for position in _tensor_positions(op):
        if position < len(arguments) and isinstance(number := arguments[position], int | float):
            other = next((each for each in reversed(arguments) if isinstance(each, Tensor)), number)
            dtype = torch.result_type(other, number)
            arguments[position] = torch.tensor(number, dtype=dtype, device=CPU)
    return arguments


def _widen(value: Any, narrow: torch.dtype, wide: torch.dtype) -> Any:
    if isinstance(value, Tensor):
        return value.to(wide) if value.dtype == narrow else value
    return wide if value is narrow else value


def _compute(op: OpOverload, arguments: list[Any], named: dict[str, Any]) -> Any:
    if torch.Tag.nondeterministic_seeded in op.tags:
        given = [
            each for each in (*arguments, *named.values()) if isinstance(each, torch.Generator)
        ]
        if source := generator.of_device(given[0]) if given else generator.default:
            arguments = [None if isinstance(each, torch.Generator) else each for each in arguments]
            named |= {"generator": None} if "generator" in named else {}
            with source.drawing():
                return op(*arguments, **named)
    if op in _WIDER and (wider := _WIDER[op].get(dtype := arguments[0].dtype)):
        return op(*(_widen(each, dtype, wider) for each in arguments), **named).to(dtype)
    return op(*arguments, **named)


def _run_on_host(op: OpOverload, /, *arguments: Any, **named: Any) -> Any:
    if op.namespace != "aten" and not op.has_kernel_for_dispatch_key(torch._C.DispatchKey.CPU):
        raise NotImplementedError(f"{op} has no kernel for the device npu, and none for the CPU")
    lent: dict[int, tuple[Tensor, Tensor]] = {}

    def lend(value: Any) -> Any:
        if isinstance(value, Tensor):
            host = on_host(value)
            lent[id(host)] = value, host
            return host
        if isinstance(value, torch.device) and value.type == "npu":
            npu.set_device(value)
            return CPU
        return value

    def take_back(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if id(value) not in lent:
            return on_device(value) if stays_on_device else value
        original, host = lent[id(value)]
        return original if host.shape == original.shape else on_device(host, into=original)

    stays_on_device = named.get("device") is None or named["device"].type == "npu"
    hosted = _with_numbers_as_tensors(op, _map(lend, list(arguments)))
    results = _compute(op, hosted, {name: _map(lend, each) for name, each in named.items()})
    return _map(take_back, results)


def _copy_from(source: Tensor, to: Tensor, non_blocking: bool = False) -> Tensor:
    on_host(to).copy_(on_host(source) if isinstance(source, Tensor) else source)
    return to


def _resize(tensor: Tensor, size: list[int], memory_format: Any = None) -> Tensor:
    needed = (tensor.storage_offset() + torch.Size(size).numel()) * tensor.itemsize
    if needed > tensor.untyped_storage().nbytes():
        grown = on_host(tensor)
        grown.set_(grown.untyped_storage().clone(), grown.storage_offset(), grown.shape)
        return on_device(grown.resize_(size, memory_format=memory_format), into=tensor)
    return aten.resize_.default.redispatch(CPU_KEY, tensor, size, memory_format=memory_format)


def _convolution_backward(gradient: Tensor, image: Tensor, weight: Tensor, *rest: Any) -> Any:
    bias_shape = [gradient.shape[1]]
    return _run_on_host(
        aten.convolution_backward.default, gradient, image, weight, bias_shape, *rest
    )


def _kernels() -> dict[str, Callable[..., Any]]:
    """Like torch_npu, the device has a kernel of its own wherever the CPU has one.

    Otherwise PyTorch would compose it of others, which a library may have replaced.
    """
    kernels: dict[str, Callable[..., Any]] = {}
    for qualified in torch._C._dispatch_get_registrations_for_dispatch_key("CPU"):
        namespace, _, name = qualified.partition("::")
        if namespace != "aten" or torch._C._dispatch_has_kernel_for_dispatch_key(
            qualified, "CompositeImplicitAutograd"
        ):
            continue
        packet, _, overload = name.partition(".")
        op = getattr(getattr(aten, packet), overload or "default")
        kernels[name] = (
            functools.partial(op.redispatch, CPU_KEY)
            if name in _VIEWS
            else functools.partial(_run_on_host, op)
        )
    return kernels | {
        "_copy_from": _copy_from,
        "convolution_backward_overrideable": _convolution_backward,
        "convolution_overrideable": functools.partial(_run_on_host, aten.convolution.default),
        "record_stream": lambda tensor, stream: None,
        "resize_": _resize,
        "set_": lambda tensor: on_device(on_host(tensor).new_empty(0), into=tensor),
    }


def register() -> None:
    # Not through `torch.library`, which would not let a library register these again.
    operators = torch._C._dispatch_library("IMPL", "aten", "")
    for name, kernel in _kernels().items():
        operators.impl(name, "PrivateUse1", kernel, False)
    # The CPU's copy applies these bits. PyTorch's handlers would copy in order to apply them.
    for key in ("Conjugate", "Negative"):
        operators.impl("_copy_from", key, torch.library.fallthrough_kernel, False)
    others = torch.library.Library("_", "IMPL")
    others.fallback(_run_on_host, "PrivateUse1")
    _libraries.extend([operators, others])

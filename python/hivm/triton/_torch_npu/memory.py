"""The same bytes as a CPU tensor and as an NPU tensor.

Python cannot give PyTorch an allocator. So a storage of the device borrows the bytes of a CPU
storage, and keeps that alive.
"""

from typing import Any

import torch
from torch import Tensor, UntypedStorage

CPU = torch.device("cpu")
CPU_KEY = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_set = torch.ops.aten.set_.source_Storage_storage_offset
_empty_tensor = torch._C._acc.create_empty_tensor
_export = Tensor.__dlpack__


def device() -> torch.device:
    return torch.device("npu", 0)


def _borrow(storage: UntypedStorage, place: torch.device) -> Any:
    borrowed = torch._C._construct_storage_from_data_pointer(
        storage.data_ptr(), place, storage.nbytes()
    )
    borrowed.lender = storage
    return borrowed


def _view(tensor: Tensor, storage: UntypedStorage, like: Tensor) -> Tensor:
    # The CPU's kernel only writes the tensor's description, so it serves both devices.
    _set.redispatch(CPU_KEY, tensor, storage, like.storage_offset(), like.shape, like.stride())
    if like.is_conj() or like.is_neg():
        torch._C._set_conj(tensor, like.is_conj())
        torch._C._set_neg(tensor, like.is_neg())
    return tensor


def on_host(tensor: Tensor) -> Tensor:
    if tensor.device.type != "npu":
        return tensor
    # An empty `out=` has to be able to grow, which borrowed bytes cannot.
    if not tensor.numel():
        return torch.ops.aten.empty_strided.default.redispatch(
            CPU_KEY, tensor.shape, tensor.stride(), dtype=tensor.dtype
        )
    host = torch.ops.aten.empty.memory_format.redispatch(CPU_KEY, (0,), dtype=tensor.dtype)
    return _view(host, _borrow(tensor.untyped_storage(), CPU), tensor)


def on_device(host: Tensor, into: Tensor | None = None) -> Tensor:
    """A new tensor with the bytes and the shape of `host`, or `into` changed to have them."""
    tensor = _empty_tensor((0,), host.dtype) if into is None else into
    return _view(tensor, _borrow(host.untyped_storage(), device()), host)


def _new_storage(kind: type[UntypedStorage], *arguments: Any, **named: Any) -> Any:
    """`deepcopy`, `pickle` and `torch.load` allocate through this."""
    if torch.device(named.get("device") or CPU).type != "npu":
        return torch._C.StorageBase.__new__(kind, *arguments, **named)
    return _borrow(UntypedStorage(*arguments), device())


def _export_from_host(tensor: Tensor, **named: Any) -> Any:
    return _export(on_host(tensor), **named)


def register() -> None:
    UntypedStorage.__new__ = staticmethod(_new_storage)
    UntypedStorage.new = lambda storage: UntypedStorage(device=storage.device)
    Tensor.__dlpack__ = _export_from_host

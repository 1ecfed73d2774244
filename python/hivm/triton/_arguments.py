"""Between what a launch is given, what Triton takes, and what the executor runs on."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hivm import _arrays


class _Tensor(np.ndarray[Any, Any]):
    def data_ptr(self) -> int:
        return _arrays.address(self)


def for_triton(value: object) -> object:
    """Triton knows a pointer by `data_ptr` or, in older versions, by `dtype`."""
    if type(value) is tuple:
        return tuple(map(for_triton, value))
    if isinstance(value, np.ndarray):
        return value.view(_Tensor)
    return value.item() if isinstance(value, np.generic) else value


def _arrays_in(wrapper: object, depth: int = 3) -> Iterator[object]:
    for member in gc.get_referents(wrapper):
        if isinstance(member, type):
            continue
        if _arrays.is_array(member):
            yield member
        elif depth and (isinstance(member, dict | list | tuple) or hasattr(member, "data_ptr")):
            yield from _arrays_in(member, depth - 1)


def unwrap(value: Any, name: str) -> object:
    """A bare `data_ptr()` says nothing of the memory's size, but the array that it wraps does."""
    if _arrays.is_array(value) or not hasattr(value, "data_ptr"):
        return value
    address = value.data_ptr()
    for member in _arrays_in(value):
        array = _arrays.as_numpy(member, name)
        if _arrays.address(array) == address or (not array.size and not address):
            return array
        (memory,) = _arrays.memories({name: array})
        if memory.start <= address < memory.end:
            # An array that starts at the address, and reaches both ends of the memory.
            before = address - memory.start
            shape = (before + 1, memory.end - address)
            rest = memory.bytes()[before:]
            return np.lib.stride_tricks.as_strided(rest, shape, (-1, 1), writeable=memory.writable)
    raise TypeError(
        f"cannot tell how much memory {name} has: this {type(value).__name__} holds no array or "
        "tensor that its data_ptr() points into"
    )


def for_executor(source: Any, values: Sequence[object]) -> dict[str, Any]:
    """The compiled kernel's parameters: tuples are flattened, and constants are gone.

    Triton 3.2 knows a constant by its name. Later ones know it by its path, and pass it too. A
    source that is a file of IR has no constants, and numbers for names.
    """
    constants = getattr(source, "constants", ())
    arguments: dict[str, Any] = {}

    def add(name: str, path: tuple[int, ...], type: object, value: Any) -> None:
        if isinstance(type, tuple):
            for index, (item_type, item) in enumerate(zip(type, value, strict=True)):
                add(f"{name}[{index}]", (*path, index), item_type, item)
        elif type != "constexpr" and name not in constants and path not in constants:
            arguments[name] = unwrap(value, name)

    for index, (entry, value) in enumerate(zip(source.signature.items(), values, strict=True)):
        add(f"arg{index}" if entry[0] == index else entry[0], (index,), entry[1], value)
    return arguments


def outputs(arguments: Mapping[str, object], ttadapter: str) -> list[str]:
    """The arrays that Triton-Ascend does not mark as only read."""
    return _without_kind(0, arguments, ttadapter)


def inputs(arguments: Mapping[str, object], ttadapter: str) -> list[str]:
    """Those that it does not mark as only written."""
    return _without_kind(1, arguments, ttadapter)


def _without_kind(kind: int, arguments: Mapping[str, object], ttadapter: str) -> list[str]:
    """Triton-Ascend's own parameters come first."""
    signature = re.search(r"func\.func @.*", ttadapter)
    buffers = [
        each for each in (signature[0] if signature else "").split("%") if ": memref<" in each
    ]
    arrays = [name for name, value in arguments.items() if _arrays.is_array(value)]
    pairs = zip(reversed(arrays), reversed(buffers), strict=False)
    return [name for name, buffer in pairs if f"tt.tensor_kind = {kind}" not in buffer]

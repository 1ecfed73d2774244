"""Views of NumPy arrays and DLPack tensors as the memory that a kernel changes in place."""

import contextlib
import ctypes
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from hivm import _hivm

Array: TypeAlias = NDArray[Any]

_DLPACK_FAMILIES = {0: "int", 1: "uint", 2: "float"}
_DLPACK_TYPES: dict[int, type[np.generic]] = {
    4: ml_dtypes.bfloat16,
    6: np.bool_,
    10: ml_dtypes.float8_e4m3fn,
    12: ml_dtypes.float8_e5m2,
    14: ml_dtypes.float8_e8m0fnu,
}
_FLOATS = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
    "f8E8M0FNU": "float8_e8m0fnu",
}


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__")


def as_numpy(value: Any, name: str) -> Array:
    """The same memory as a NumPy array; never a copy."""
    if isinstance(value, np.ndarray):
        return value
    if not is_array(value):
        raise TypeError(
            f"{name} takes a NumPy array or a DLPack tensor, not {type(value).__name__}"
        )
    if getattr(value, "requires_grad", False):
        value = value.detach()
    try:
        bits, code = _hivm.view_dlpack(value)
    except TypeError as error:
        raise TypeError(f"cannot run in place on {name}: {error}") from None
    if code in _DLPACK_FAMILIES:
        return bits.view(f"{_DLPACK_FAMILIES[code]}{8 * bits.itemsize}")
    if code not in _DLPACK_TYPES:
        raise TypeError(f"{name} has the DLPack type code {code}, which no kernel takes")
    return bits.view(_DLPACK_TYPES[code])


def holds(array: Array, element: str) -> bool:
    """Whether the array can stand for a memref of `element`. The IR's integers have no sign."""
    if not array.dtype.isnative:
        return False
    if element in _FLOATS:
        return array.dtype.name == _FLOATS[element]
    # Narrower elements come packed in bytes.
    bits = 4 if element == "f4E2M1FN" else int(element.lstrip("ui"))
    if bits < 8:
        return array.dtype.kind in "iu" and array.itemsize == 1
    return array.dtype.kind in "biu" and array.itemsize * 8 == bits


def address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def bounds(array: Array) -> tuple[int, int]:
    start = address(array)
    if array.size == 0:
        return start, start
    reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    return (
        start + sum(reach for reach in reaches if reach < 0),
        start + sum(reach for reach in reaches if reach > 0) + array.itemsize,
    )


@dataclass
class Memory:
    """The bytes from the first to the last element of some arrays that overlap."""

    start: int
    end: int
    arrays: dict[str, Array]

    @property
    def name(self) -> str:
        return "/".join(self.arrays)

    @property
    def writable(self) -> bool:
        return any(array.flags.writeable for array in self.arrays.values())

    def bytes(self) -> NDArray[np.uint8]:
        raw = (ctypes.c_uint8 * (self.end - self.start)).from_address(self.start)
        return np.frombuffer(memoryview(raw), np.uint8)

    def to_run_on(self) -> NDArray[np.uint8]:
        """Its bytes, or a copy if some of them must not change."""
        is_guarded = not all(array.flags.writeable for array in self.arrays.values())
        return self.bytes().copy() if is_guarded else self.bytes()

    def changed_read_only(self, contents: NDArray[np.uint8]) -> str | None:
        """The name of a read-only array that `contents`, from `to_run_on`, would change."""
        if address(contents) == self.start or self.start == self.end:
            return None
        changes = contents != self.bytes()
        if not self.writable:
            return self.name if changes.any() else None
        for name, array in self.arrays.items():
            own = np.lib.stride_tricks.as_strided(
                changes[address(array) - self.start :],
                (*array.shape, array.itemsize),
                (*array.strides, 1),
            )
            if not array.flags.writeable and own.any():
                return name
        return None

    def keep(self, contents: NDArray[np.uint8]) -> None:
        if self.writable and address(contents) != self.start:
            np.copyto(self.bytes(), contents, where=contents != self.bytes())


def memories(arrays: Mapping[str, Array]) -> list[Memory]:
    """Arrays that overlap share one memory, so that a race between them is seen."""
    found: list[Memory] = []
    for name, array in sorted(arrays.items(), key=lambda item: bounds(item[1])):
        start, end = bounds(array)
        if found and start < found[-1].end:
            found[-1].end = max(found[-1].end, end)
            found[-1].arrays[name] = array
        else:
            found.append(Memory(start, end, {name: array}))
    return found


@contextlib.contextmanager
def preserved(values: Iterable[object]) -> Iterator[None]:
    """Undoes whatever the block writes to the arrays among `values`."""
    arrays = {f"argument {i}": v for i, v in enumerate(values) if is_array(v)}
    spans = memories({name: as_numpy(value, name) for name, value in arrays.items()})
    saved = [(memory, memory.bytes().copy()) for memory in spans if memory.writable]
    try:
        yield
    finally:
        for memory, contents in saved:
            memory.bytes()[:] = contents

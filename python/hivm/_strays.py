"""Notices a store that misses the elements of its array but stays in memory that the launch has.

That is one between the elements of a strided view, as after a forgotten `.contiguous()`, or one
past a view's end into another argument. The compiler may load and store the gaps around a strided
access, so only changed bytes count.
"""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hivm import _arrays


def _runs(array: _arrays.Array) -> tuple[list[int], list[int]]:
    """The sizes and strides of the array's bytes, with all that is contiguous as the last."""
    run, outer = array.itemsize, []
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if stride <= run or size == 1:
            run += stride * (size - 1)
        else:
            outer.append((size, stride))
    return [*(size for size, _ in outer), run], [*(stride for _, stride in outer), 1]


def _forbidden(memory: _arrays.Memory, outputs: Collection[str]) -> NDArray[np.bool_] | None:
    """The bytes that are in no output's elements, or None if there plainly are none."""
    size = memory.end - memory.start
    arrays = [memory.arrays[name] for name in outputs if memory.arrays[name].size]
    if not size or any(_runs(array)[0] == [size] for array in arrays):
        return None
    forbidden = np.ones(size, np.bool_)
    for array in arrays:
        first = _arrays.bounds(array)[0] - memory.start
        np.lib.stride_tricks.as_strided(forbidden[first:], *_runs(array))[...] = False
    return forbidden


def _describe(address: int, outputs: dict[str, _arrays.Array]) -> tuple[str, str]:
    def distance(name: str) -> int:
        start, end = _arrays.bounds(outputs[name])
        return max(start - address, address + 1 - end, 0)

    name = min(outputs, key=distance)
    array = outputs[name]
    first = f"first at offset {(address - _arrays.address(array)) // array.itemsize}"
    if distance(name):
        return name, (
            f"the kernel stores outside `{name}`, {first}. It is a view of shape {array.shape}: "
            "give the store a `mask=`, and check the grid"
        )
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return name, (
        f"the kernel stores between the elements of `{name}`, {first}. It is a view of shape "
        f"{array.shape} and strides {strides}: pass the kernel its strides, or a contiguous array"
    )


class Watch:
    """Made before a launch that stores through the arguments `outputs`."""

    def __init__(self, memories: Iterable[_arrays.Memory], outputs: Collection[str]) -> None:
        self.watched = []
        for memory in memories:
            own = {name: array for name, array in memory.arrays.items() if name in outputs}
            if own and (forbidden := _forbidden(memory, own)) is not None:
                self.watched.append((memory, own, forbidden, memory.bytes().copy()))

    def strays(self) -> Iterator[tuple[str, str]]:
        """After the launch: the name of each output that a store has left, and a message."""
        for memory, own, forbidden, before in self.watched:
            if (changed := forbidden & (before != memory.bytes())).any():
                yield _describe(memory.start + int(changed.argmax()), own)

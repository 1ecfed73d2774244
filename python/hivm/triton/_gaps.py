"""Notices a store between the elements of a strided view, as after a forgotten `.contiguous()`.

The compiler may load and store the gaps around a strided access, so only changed bytes count.
"""

import contextlib
import warnings
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from hivm import _arrays, _launch
from hivm._errors import SyncWarning


def _runs(array: _arrays.Array) -> tuple[list[int], list[int]]:
    """The sizes and strides of the array's bytes, with all that is contiguous as the last."""
    run, outer = array.itemsize, []
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if stride <= run or size == 1:
            run += stride * (size - 1)
        else:
            outer.append((size, stride))
    return [*(size for size, _ in outer), run], [*(stride for _, stride in outer), 1]


def _gaps(memory: _arrays.Memory) -> NDArray[np.bool_] | None:
    arrays = [array for array in memory.arrays.values() if array.size]
    if all(len(_runs(array)[0]) == 1 for array in arrays):
        return None
    gaps = np.ones(memory.end - memory.start, np.bool_)
    for array in arrays:
        first = _arrays.bounds(array)[0] - memory.start
        np.lib.stride_tricks.as_strided(gaps[first:], *_runs(array))[...] = False
    return gaps


@contextlib.contextmanager
def watched(launch: _launch.Launch, outputs: Collection[str]) -> Iterator[None]:
    before = [
        (memory, gaps, memory.bytes().copy())
        for memory in launch.memories()
        if memory.arrays.keys() & outputs and (gaps := _gaps(memory)) is not None
    ]
    yield
    for memory, gaps, contents in before:
        if (changed := gaps & (contents != memory.bytes())).any():
            name, array = next(item for item in memory.arrays.items() if item[0] in outputs)
            strides = tuple(stride // array.itemsize for stride in array.strides)
            first = (
                memory.start + int(changed.argmax()) - _arrays.address(array)
            ) // array.itemsize
            message = (
                f"{launch.heading}\nstores between the elements of `{name}`, first at offset "
                f"{first}. It is a view of shape {array.shape} and strides {strides}: "
                "pass the kernel its strides, or a contiguous array."
            )
            warnings.warn(SyncWarning(message), stacklevel=_launch.caller())

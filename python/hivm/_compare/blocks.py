"""Evenly spaced addresses, whose elements are copied without an index for each. Only for speed."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from hivm._arrays import Array
from hivm._compare.values import Value


def _axis_of(term: Array) -> int | None:
    """The one axis after the programs' along which it varies: 0 for none, None for several."""
    axes = [axis for axis, size in enumerate(term.shape) if axis and size > 1]
    return None if len(axes) > 1 else sum(axes)


class Separable(Value):
    """Exact addresses that are the sum of a term for each axis, which is taken only on demand."""

    def __init__(self, terms: dict[int, Array]) -> None:
        self.terms, self.slack = terms, None

    @functools.cached_property
    def data(self) -> Any:  # type: ignore[override]
        return sum(self.terms.values())

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(term.shape for term in self.terms.values()))


def moved_by(pointer: Value, distance: Array) -> Value:
    """For an exact pointer."""
    terms = dict(pointer.terms) if isinstance(pointer, Separable) else {}
    for term in [distance] if terms else [pointer.data, distance]:
        if (axis := _axis_of(term)) is None:
            return Value(pointer.data + distance)
        terms[axis] = terms[axis] + term if axis in terms else term
    return Separable(terms)


@dataclass(frozen=True)
class Blocks:
    """One for each program, in elements. No two elements of a block are the same."""

    starts: Array
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(pointer: Value, shape: tuple[int, ...], size: int) -> "Blocks | None":
        """`size` is that of an element. The starts are still addresses."""
        if not isinstance(pointer, Separable) or pointer.shape[1:] != shape:
            return None
        strides = [1] * len(shape)
        for axis, term in pointer.terms.items():
            if axis:
                steps = np.diff(term, axis=axis)
                strides[axis - 1], rest = divmod(int(steps.flat[0]), size)
                if rest or (steps != steps.flat[0]).any():
                    return None
        extent = 1
        for stride, count in sorted(zip(strides, shape, strict=True)):
            if count > 1 and stride < extent:
                return None
            extent += stride * (count - 1)
        starts: Any = sum(term.reshape(len(term), -1)[:, 0] for term in pointer.terms.values())
        return Blocks(starts, shape, tuple(strides))

    @property
    def extent(self) -> int:
        return 1 + sum(s * (n - 1) for s, n in zip(self.strides, self.shape, strict=True))

    def within(self, elements: Array) -> Array:
        """A view whose first index is the start of a block."""
        shape = (elements.size - self.extent + 1, *self.shape)
        strides = [stride * elements.itemsize for stride in (1, *self.strides)]
        return np.lib.stride_tricks.as_strided(elements, shape, strides)

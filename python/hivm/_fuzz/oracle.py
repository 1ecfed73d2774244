"""Runs a generated script in NumPy alone: a second opinion that shares nothing with `compare`."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from hivm._arrays import Array

#: Whole numbers below these are exact.
_LIMITS = {np.float16: 2**11, np.float32: 2**22, np.int32: 2**22}


class Inexact(Exception):
    """A number has grown so large that it may be rounded."""


def _checked(data: Any, dtype: Any = np.float32) -> Any:
    if np.abs(np.asarray(data, np.float64)).max(initial=0) > _LIMITS[dtype]:
        raise Inexact
    return np.asarray(data).view(_Tile)


class _Tile(np.ndarray[Any, Any]):
    def __array_wrap__(self, result: Any, *_: Any) -> Any:
        return _checked(result)

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        """Triton's `+=` leaves other names of the old value alone."""
        return self + other

    def to(self, dtype: Any) -> Any:
        return _checked(self, dtype)


@dataclass
class _Pointer:
    array: Array
    offsets: Any = 0

    def __add__(self, more: Any) -> "_Pointer":
        return _Pointer(self.array, self.offsets + np.asarray(more))


def _load(pointer: _Pointer, mask: Any = True, other: float = 0) -> Any:
    return _checked(np.where(mask, pointer.array[pointer.offsets].astype(np.float64), other))


def _store(pointer: _Pointer, value: Any, mask: Any = True) -> None:
    at, value, mask = np.broadcast_arrays(pointer.offsets, value, mask)
    pointer.array[at[mask]] = value[mask]


def _sum_of(add: Callable[..., Any]) -> Callable[..., Any]:
    """No order of the terms may round."""

    def total(*operands: Any) -> Any:
        _checked(add(*(np.abs(each) if np.ndim(each) else each for each in operands)))
        return _checked(add(*operands))

    return total


def results(body: str) -> Array:
    """The array `out` after the script, which is given without its imports."""
    program = [0]

    class Kernel:
        def __init__(self, function: Callable[..., None]) -> None:
            self.function = function

        def __getitem__(self, grid: tuple[int]) -> Callable[..., None]:
            def launch(*given: Any, **options: Any) -> None:
                for program[0] in range(*grid):
                    self.function(*(_Pointer(x) if np.ndim(x) else x for x in given))

            return launch

    language = SimpleNamespace(
        **{name: getattr(np, name) for name in "float16 float32 int32 maximum minimum".split()},
        program_id=lambda axis: program[0],
        arange=lambda *ends: _checked(np.arange(*ends)),
        full=lambda shape, value, dtype: _checked(np.full(shape, value, np.float64)),
        where=lambda *operands: _checked(np.where(*operands)),
        abs=np.abs,
        max=np.max,
        min=np.min,
        trans=np.transpose,
        sum=_sum_of(np.sum),
        cumsum=_sum_of(np.cumsum),
        dot=_sum_of(lambda a, b, c=0: a @ b + c),
        load=_load,
        store=_store,
        atomic_add=lambda at, value: _store(at, _sum_of(np.add)(_load(at), value)),
    )
    triton = SimpleNamespace(jit=lambda **_: Kernel, install=lambda *_, **__: None)
    scope = {"np": np, "tl": language, "triton": triton, "hivm": SimpleNamespace(triton=triton)}
    exec(body, scope)
    return np.asarray(scope["out"])

"""What an expression in a kernel can be, apart from a plain Python constant.

A tensor has a buffer only once something needs its elements. Until then it may be a formula
(`Linear`, `Box`), or work that waits to learn which core wants it (`Deferred`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from hivm._frontend import dtypes
from hivm._frontend.dtypes import Number
from hivm._frontend.memory import Position, Space, Storage
from hivm._hivm import Value

Shape: TypeAlias = tuple[int, ...]
Core: TypeAlias = Literal["cube", "vector"]

MAX_RANK = 5


class constexpr(int):
    """Marks a parameter or a variable as known at compile time.

    Called, it returns its argument, with an `int` marked as an instance of this class.
    """

    def __new__(cls, value: Any) -> Any:
        return super().__new__(cls, value) if type(value) is int else value

    @property
    def value(self) -> int:
        return int(self)


@dataclass(frozen=True, eq=False)
class View:
    """A memref, with every buffer that it may lie in."""

    dtype: dtypes.dtype
    shape: Shape
    value: Value
    space: Space
    storages: frozenset[Storage] = frozenset()


@dataclass(eq=False)
class Tensor:
    dtype: dtypes.dtype
    shape: Shape


@dataclass(eq=False)
class Scalar(Tensor):
    #: A number where it is known at compile time.
    content: Value | Number

    @property
    def known(self) -> Number | None:
        return None if isinstance(self.content, Value) else self.content


@dataclass(eq=False)
class Linear(Tensor):
    """`offset + sum(index * stride)`. Only signed integers have strides other than zero."""

    offset: Scalar
    strides: tuple[Scalar, ...]
    #: Gives the elements where they would differ from the formula after an overflow.
    compute: Callable[[], View] | None = None

    @property
    def is_uniform(self) -> bool:
        return all(stride.known == 0 for stride in self.strides)


@dataclass(eq=False)
class Box(Tensor):
    """A mask that is true where `enabled` is, and `start <= index < stop` in each dimension."""

    enabled: Scalar
    starts: tuple[Scalar, ...]
    stops: tuple[Scalar, ...]
    compute: Callable[[], View]


@dataclass(eq=False)
class Stored(Tensor):
    """In L1, `view` may be the fractal blocks of the matrix."""

    view: View
    #: From where on the elements are final. None for a window on a `Buffer`, which can change.
    since: Position | None


@dataclass(eq=False)
class Deferred(Tensor):
    """Its ops are created on first use, but at the place that defined it."""

    def in_ub(self) -> View:
        raise NotImplementedError


@dataclass(eq=False)
class Pointer:
    element: dtypes.dtype
    base: Value
    #: In elements, as int64.
    offsets: Linear

    @property
    def shape(self) -> Shape:
        return self.offsets.shape

    @property
    def dtype(self) -> dtypes.pointer_type:
        return dtypes.pointer_type(self.element)


@dataclass(eq=False)
class Buffer:
    """On-chip memory that the kernel manages itself."""

    view: View
    strides: Shape
    #: Where `view` is fractal blocks in L1, the shape of the matrix in them.
    matrix: Shape | None = None

    @property
    def dtype(self) -> dtypes.dtype:
        return self.view.dtype

    @property
    def shape(self) -> Shape:
        return self.matrix or self.view.shape

    @property
    def space(self) -> Space:
        return self.view.space


@dataclass(frozen=True)
class Range:
    #: The start, the stop and the step.
    bounds: tuple[Any, Any, Any]
    unrolls: bool = False

    @staticmethod
    def of(first: Any, stop: Any = None, step: Any = None, *, unrolls: bool = False) -> "Range":
        start, stop = (0, first) if stop is None else (first, stop)
        return Range((start, stop, 1 if step is None else step), unrolls)


@dataclass(frozen=True)
class ScopeRequest:
    """What `al.scope` gives to `with`."""

    core: Core
    is_manual: bool
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Unavailable:
    """A result that the subset lacks. It can be dropped, but not used."""

    reason: str


def is_dynamic(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(is_dynamic, value))
    return isinstance(value, Tensor | Pointer | Buffer | Unavailable)


def describe(value: object) -> str:
    if isinstance(value, Tensor | Pointer):
        return f"{value.dtype}{list(value.shape) or ''}"
    if isinstance(value, Buffer):
        return f"a buffer of {value.dtype}{list(value.shape)} in {value.space.name}"
    if isinstance(value, tuple):
        return f"({', '.join(map(describe, value))})"
    return value.reason if isinstance(value, Unavailable) else repr(value)


def folded(value: Any) -> Any:
    """A scalar that is known, as its number; anything else as it is."""
    if isinstance(value, tuple):
        return tuple(map(folded, value))
    return value.known if isinstance(value, Scalar) and value.known is not None else value


def static_int(value: object, what: str) -> int:
    number = folded(value)
    if not isinstance(number, int):
        raise TypeError(f"{what} must be a compile-time integer, not {describe(value)}")
    return int(number)


def static_ints(values: object, what: str) -> Shape:
    """Takes `(2, 3)`, and also `((2, 3),)` from a function that has `*shape`."""
    if isinstance(values, Sequence) and len(values) == 1 and isinstance(values[0], Sequence):
        values = values[0]
    if not isinstance(values, Sequence):
        raise TypeError(f"{what} must be a list of compile-time integers, not {describe(values)}")
    return tuple(static_int(value, f"each element of {what}") for value in values)


def static_shape(values: object) -> Shape:
    shape = static_ints(values, "a shape")
    if len(shape) > MAX_RANK or any(not 0 < size < 1 << 31 for size in shape):
        raise ValueError(f"a shape has at most {MAX_RANK} positive 32-bit sizes, not {list(shape)}")
    return shape


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    columns = list(zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True))
    if any(len(set(sizes) - {1}) > 1 for sizes in columns):
        raise ValueError(f"cannot broadcast {' with '.join(str(list(s)) for s in shapes)}")
    return tuple(map(max, columns))

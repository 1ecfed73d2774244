"""Program ids, loops, assertions and hints."""

from typing import Any

from hivm._frontend import arithmetic, scalars
from hivm._frontend.dtypes import int32, int64
from hivm._frontend.emitter import builtin, current, method
from hivm._frontend.values import Range, Scalar, describe, folded, is_dynamic, static_int

__all__ = [
    "assume",
    "cdiv",
    "device_assert",
    "max_constancy",
    "max_contiguous",
    "multiple_of",
    "num_programs",
    "program_id",
    "range",
    "static_assert",
    "static_print",
    "static_range",
]


def _grid_up_to(axis: object) -> list[Scalar]:
    last = static_int(axis, "the axis")
    if last not in (0, 1, 2):
        raise ValueError(f"the axis is 0, 1 or 2, not {last}")
    return [Scalar(int32, (), size) for size in current().grid[: last + 1]]


@builtin
def program_id(axis: Any) -> Scalar:
    *faster, size = _grid_up_to(axis)
    index = scalars.cast(scalars.emit("hivm.hir.get_block_idx", int64), int32)
    for other in faster:
        index = scalars.binary("div", index, other)
    return scalars.binary("mod", index, size)


@builtin
def num_programs(axis: Any) -> Scalar:
    return _grid_up_to(axis)[-1]


@method
def cdiv(x: Any, div: Any) -> Any:
    if not is_dynamic((x, div)):
        return (x + div - 1) // div
    return arithmetic.binary(
        "floordiv", arithmetic.binary("sub", arithmetic.binary("add", x, div), 1), div
    )


@builtin
def range(arg1: Any, arg2: Any = None, step: Any = None, *hints: Any, **named_hints: Any) -> Range:
    return Range.of(arg1, arg2, step)


@builtin
def static_range(arg1: Any, arg2: Any = None, step: Any = None) -> Range:
    return Range.of(arg1, arg2, step, unrolls=True)


@builtin
def static_assert(cond: Any, msg: str = "static_assert failed") -> None:
    if is_dynamic(folded(cond)):
        raise TypeError(f"static_assert takes a constant, not {describe(cond)}")
    if not folded(cond):
        raise AssertionError(msg)


@builtin
def static_print(*values: Any) -> None:
    current().printed.append(" ".join(v if isinstance(v, str) else describe(v) for v in values))


@builtin
def device_assert(cond: Any, msg: str = "") -> None:
    scalars.check(arithmetic.scalar(arithmetic.truth(cond), "the condition"), msg)


@builtin
def assume(cond: Any) -> None:
    """A hint, which changes nothing here."""


@builtin
def multiple_of(input: Any, values: Any) -> Any:
    """A hint, which changes nothing here."""
    return input


max_contiguous = max_constancy = multiple_of

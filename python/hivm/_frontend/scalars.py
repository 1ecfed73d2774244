"""Arithmetic on the scalar unit. Known integers fold, wrapping as they would at run time."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  (teaches NumPy the name "bfloat16")
import numpy as np

from hivm._frontend import dtypes
from hivm._frontend.dtypes import Number, dtype, int1
from hivm._frontend.emitter import current
from hivm._frontend.values import Scalar
from hivm._hivm import Value
from hivm._predicates import COMPARISONS


def _divide(a: int, b: int) -> int | None:
    """Rounds towards zero, as in C."""
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _remainder(a: int, b: int) -> int | None:
    return None if b == 0 else abs(a) % abs(b) * (-1 if a < 0 else 1)


class _Binary(NamedTuple):
    signed: str
    unsigned: str
    floating: str
    fold: Callable[[int, int], int | None]


_BINARY = {
    "add": _Binary("addi", "addi", "addf", operator.add),
    "sub": _Binary("subi", "subi", "subf", operator.sub),
    "mul": _Binary("muli", "muli", "mulf", operator.mul),
    "div": _Binary("divsi", "divui", "divf", _divide),
    "mod": _Binary("remsi", "remui", "remf", _remainder),
    "max": _Binary("maxsi", "maxui", "maximumf", max),
    "min": _Binary("minsi", "minui", "minimumf", min),
    "and": _Binary("andi", "andi", "", operator.and_),
    "or": _Binary("ori", "ori", "", operator.or_),
    "xor": _Binary("xori", "xori", "", operator.xor),
    "shl": _Binary("shli", "shli", "", lambda a, b: a << b if 0 <= b < 64 else None),
    "shr": _Binary("shrsi", "shrui", "", lambda a, b: a >> b if 0 <= b < 64 else None),
}


def constant(number: Number, type: dtype) -> Scalar:
    if type.is_floating():
        with np.errstate(over="ignore"):
            return Scalar(type, (), float(np.array(float(number)).astype(type._numpy)))
    if type.is_bool():
        return Scalar(type, (), bool(number))
    span = dtypes.limits(type)
    return Scalar(type, (), (int(number) - span.start) % (span.stop - span.start) + span.start)


def value(scalar: Scalar) -> Value:
    content = scalar.content
    if isinstance(content, Value):
        return content
    if not isinstance(content, float):
        content = int(content) - (1 << 64) * (content >= 1 << 63)
    return current().constant(content, scalar.dtype)


def emit(name: str, type: dtype, *operands: Scalar, **attributes: Any) -> Scalar:
    result = current().value(name, current().type(type), list(map(value, operands)), **attributes)
    return Scalar(type, (), result)


def index(scalar: Scalar) -> Value:
    emitter, wide = current(), cast(scalar, dtypes.int64)
    if wide.known is not None:
        return emitter.constant(wide.known, "index")
    return emitter.value("arith.index_cast", emitter.type("index"), value(wide))


def extent(scalar: Scalar) -> int | Value:
    """An offset, a size or a stride of a view."""
    return int(scalar.known) if scalar.known is not None and scalar.known >= 0 else index(scalar)


def same(a: Scalar, b: Scalar) -> bool:
    # By their text, NaN equals itself and the two zeros differ.
    return a.content is b.content or (a.known is not None and repr(a.known) == repr(b.known))


def cast(scalar: Scalar, to: dtype) -> Scalar:
    source = scalar.dtype
    if source == to:
        return scalar
    if to.is_bool():
        return binary("ne", scalar, 0)
    if scalar.known is not None and (source.is_int() or to.is_floating()):
        return constant(scalar.known, to)
    widens = to.primitive_bitwidth > source.primitive_bitwidth
    if source.is_floating() and to.is_floating():
        if dtypes.float32 not in (source, to):
            return cast(cast(scalar, dtypes.float32), to)
        name = "extf" if widens else "truncf"
    elif source.is_floating():
        name = "fptosi" if to.is_int_signed() else "fptoui"
    elif to.is_floating():
        name = "sitofp" if source.is_int_signed() else "uitofp"
    elif to.primitive_bitwidth == source.primitive_bitwidth:
        return Scalar(to, (), scalar.content)
    else:
        name = "trunci" if not widens else "extsi" if source.is_int_signed() else "extui"
    return emit(f"arith.{name}", to, scalar)


def binary(name: str, a: Scalar, b: Scalar | int) -> Scalar:
    """Both have one type. `name` is a key of `_BINARY` or of `COMPARISONS`."""
    type = a.dtype
    b = b if isinstance(b, Scalar) else constant(b, type)
    variant = 2 if type.is_floating() else int(type.is_int_unsigned())
    if name in COMPARISONS:
        if a.known is not None and b.known is not None:
            return constant(getattr(operator, name)(a.known, b.known), int1)
        op = "arith.cmpf" if type.is_floating() else "arith.cmpi"
        return emit(op, int1, a, b, predicate=COMPARISONS[name][variant])
    simple = _simplify(name, a, b) if type.is_int() else None
    return simple or emit(f"arith.{_BINARY[name][variant]}", type, a, b)


def _simplify(name: str, a: Scalar, b: Scalar) -> Scalar | None:
    if a.known is not None and b.known is not None:
        result = _BINARY[name].fold(int(a.known), int(b.known))
        if result is None:
            return None
        return constant(result & 1 if a.dtype.is_bool() else result, a.dtype)
    if name in ("add", "mul", "and") and a.known is not None:
        a, b = b, a
    if (name, b.known) in (("add", 0), ("sub", 0), ("mul", 1), ("div", 1)):
        return a
    if name == "and" and b.known is True:
        return a
    return b if (name, b.known) == ("mul", 0) else None


def select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    if condition.known is not None:
        return a if condition.known else b
    return emit("arith.select", a.dtype, condition, a, b)


def check(condition: Scalar, message: str) -> None:
    """Fails the launch with `device-assert` unless `condition` holds."""
    if condition.known:
        return
    # An assertion drains every pipe, and would hide races if it ran on the good path too.
    with current().only_if(value(binary("xor", condition, 1))):
        failure = value(constant(False, int1))
        current().op("hivm.hir.debug", failure, debugtype="assert", prefix=message, hex=False)

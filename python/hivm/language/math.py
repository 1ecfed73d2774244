"""Elementwise functions."""

from collections.abc import Callable
from typing import Any

from hivm._frontend import arithmetic, vector
from hivm._frontend.emitter import builtin, method
from hivm._frontend.values import Tensor, describe

__all__ = [
    "abs",
    "atan",
    "ceil",
    "clamp",
    "cos",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "fdiv",
    "floor",
    "fma",
    "log",
    "log1p",
    "log2",
    "log10",
    "maximum",
    "minimum",
    "rsqrt",
    "sigmoid",
    "sin",
    "sqrt",
    "sqrt_rn",
    "tan",
    "tanh",
]


def _floats(value: Any, name: str) -> Tensor:
    result = arithmetic.tensor(value)
    if not result.dtype.is_floating():
        raise ValueError(f"tl.{name} takes floats, not {describe(result)}")
    return result


def _function(name: str, op: str = "") -> Callable[[Any], Tensor]:
    def apply(x: Any) -> Tensor:
        rounding = vector.round_mode(name) if op == "vcast" else {}
        return arithmetic.function(_floats(x, name), op or f"v{name}", f"math.{name}", **rounding)

    apply.__name__ = apply.__qualname__ = name
    return method(apply)


atan = _function("atan")
ceil = _function("ceil", "vcast")
cos = _function("cos")
erf = _function("erf")
exp = _function("exp")
exp2 = _function("exp2")
expm1 = _function("expm1")
floor = _function("floor", "vcast")
log = _function("log", "vln")
log1p = _function("log1p")
log2 = _function("log2")
log10 = _function("log10")
rsqrt = _function("rsqrt")
sin = _function("sin")
sqrt = sqrt_rn = _function("sqrt")
tan = _function("tan")
tanh = _function("tanh")


@method
def abs(x: Any) -> Tensor:
    value = arithmetic.tensor(x)
    if value.dtype.is_int_unsigned():
        return value
    return arithmetic.function(value, "vabs", "math.absi" if value.dtype.is_int() else "math.absf")


@method
def sigmoid(x: Any) -> Any:
    return fdiv(1, arithmetic.binary("add", 1, exp(arithmetic.negate(_floats(x, "sigmoid")))))


@builtin
def maximum(x: Any, y: Any) -> Any:
    return arithmetic.binary("max", x, y)


@builtin
def minimum(x: Any, y: Any) -> Any:
    return arithmetic.binary("min", x, y)


@builtin
def clamp(x: Any, min: Any, max: Any) -> Any:
    return minimum(maximum(x, min), max)


@builtin
def fdiv(x: Any, y: Any, ieee_rounding: bool = False) -> Any:
    return arithmetic.binary("truediv", x, y)


@builtin
def fma(x: Any, y: Any, z: Any) -> Any:
    return arithmetic.binary("add", arithmetic.binary("mul", x, y), z)

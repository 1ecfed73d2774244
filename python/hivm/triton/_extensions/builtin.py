"""Declares the functions that kernels call."""

import functools
from collections.abc import Callable
from typing import Any

import triton.language as tl


def plain(value: Any) -> Any:
    """Takes `tl.constexpr` off a value, and off the items of a list or tuple."""
    while isinstance(value, tl.constexpr):
        value = value.value
    return [*map(plain, value)] if isinstance(value, list | tuple) else value


def builtin(function: Callable[..., Any]) -> Callable[..., Any]:
    """As Triton's `builtin`, but the function gets its compile-time arguments as Python values."""

    @functools.wraps(function)
    def unwrapping(*arguments: Any, **named: Any) -> Any:
        return function(*map(plain, arguments), **{k: plain(v) for k, v in named.items()})

    marked: Callable[..., Any] = tl.core.builtin(unwrapping)
    return marked


def integer(value: Any, role: str, builder: Any) -> Any:
    """An integer scalar of the kernel, from a Python `int` or from one that it already has."""
    if isinstance(value, int):
        return tl.semantic.to_tensor(value, builder)
    if not isinstance(value, tl.tensor) or not value.type.is_int():
        raise TypeError(f"{role} is an integer, not {value}")
    return value

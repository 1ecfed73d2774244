"""The functions of `cann.libdevice` that Triton-Ascend 3.2.0 has under no name."""

from typing import Any

import triton.language as tl

from hivm.triton._extensions.builtin import builtin

__all__ = ["fast_dividef", "fast_expf", "float_as_int"]


@builtin
def fast_dividef(arg0: Any, arg1: Any, _builder: Any = None) -> Any:
    return tl.fdiv(arg0, arg1, _builder=_builder)


@builtin
def fast_expf(arg0: Any, _builder: Any = None) -> Any:
    return tl.exp(tl.semantic.to_tensor(arg0, _builder), _builder=_builder)


@builtin
def float_as_int(arg0: Any, _builder: Any = None) -> Any:
    return tl.semantic.bitcast(tl.semantic.to_tensor(arg0, _builder), tl.int32, _builder)

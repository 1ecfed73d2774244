"""The functions of `cann.libdevice` that Triton-Ascend 3.2.0 lacks, or has for other types."""

from typing import Any

import triton.language as tl
from triton.language.extra.ascend import libdevice as older

from hivm.triton._extensions.builtin import builtin

__all__ = ["div_rz", "fast_dividef", "fast_expf", "float_as_int", "fmod", "ldexp", "pow", "tanh"]


@builtin
def fast_dividef(arg0: Any, arg1: Any, _builder: Any = None) -> Any:
    return tl.fdiv(arg0, arg1, _builder=_builder)


#: Outside SIMT mode, Triton-Ascend has one division.
div_rz = fast_dividef


@builtin
def fmod(arg0: Any, arg1: Any, _builder: Any = None) -> Any:
    operands = (tl.semantic.to_tensor(value, _builder) for value in (arg0, arg1))
    return tl.semantic.mod(*operands, _builder)


@builtin
def fast_expf(arg0: Any, _builder: Any = None) -> Any:
    return tl.exp(tl.semantic.to_tensor(arg0, _builder), _builder=_builder)


@builtin
def float_as_int(arg0: Any, _builder: Any = None) -> Any:
    return tl.semantic.bitcast(tl.semantic.to_tensor(arg0, _builder), tl.int32, _builder)


@builtin
def ldexp(arg0: Any, arg1: Any, _builder: Any = None) -> Any:
    symbols = {
        (tl.float32, tl.int32): ("__hmf_ldexpf", tl.float32),
        (tl.float16, tl.int32): ("__hmf_ldexpDh", tl.float16),
    }
    return tl.core.extern_elementwise("", "", [arg0, arg1], symbols, True, _builder=_builder)


@builtin
def pow(arg0: Any, arg1: Any, _builder: Any = None) -> Any:
    base, exponent = (tl.semantic.to_tensor(value, _builder) for value in (arg0, arg1))
    if exponent.dtype == tl.int32:
        exponent = exponent.to(base.dtype, _builder=_builder)
    return older.pow(base, exponent, _builder=_builder)


@builtin
def tanh(arg0: Any, _builder: Any = None) -> Any:
    value = tl.semantic.to_tensor(arg0, _builder)
    wide = value.to(tl.float32, _builder=_builder) if value.dtype.is_bf16() else value
    return older.tanh(wide, _builder=_builder).to(value.dtype, _builder=_builder)

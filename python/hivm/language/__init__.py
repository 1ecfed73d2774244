"""The subset of `triton.language` that `@hivm.jit` compiles. docs/frontend.md lists it."""

# ruff: noqa: F401, F403
from hivm._frontend.dtypes import (
    bfloat16,
    dtype,
    float16,
    float32,
    int1,
    int8,
    int16,
    int32,
    int64,
    pointer_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from hivm._frontend.values import Tensor as tensor
from hivm._frontend.values import constexpr
from hivm.language import math
from hivm.language._blocks import *
from hivm.language._programs import *
from hivm.language.math import *


def __getattr__(name: str) -> object:
    raise AttributeError(f"tl.{name} is not in the subset that @hivm.jit compiles")

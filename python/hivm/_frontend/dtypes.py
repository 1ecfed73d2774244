"""Element types, and Triton's rules for mixing them."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Number: TypeAlias = bool | int | float


@dataclass(frozen=True)
class dtype:
    name: str
    primitive_bitwidth: int
    _kind: Literal["signed", "unsigned", "floating"] = field(repr=False)
    _numpy: str = field(repr=False)
    _mlir: str = field(repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def scalar(self) -> "dtype":
        return self

    def is_floating(self) -> bool:
        return self._kind == "floating"

    def is_int(self) -> bool:
        return self._kind != "floating"

    def is_int_signed(self) -> bool:
        return self._kind == "signed"

    def is_int_unsigned(self) -> bool:
        return self._kind == "unsigned"

    def is_bool(self) -> bool:
        return self.primitive_bitwidth == 1

    def is_fp16(self) -> bool:
        return self == float16

    def is_bf16(self) -> bool:
        return self == bfloat16

    def is_fp32(self) -> bool:
        return self == float32


@dataclass(frozen=True)
class pointer_type:
    element_ty: dtype

    def __str__(self) -> str:
        return f"pointer<{self.element_ty}>"


int1 = dtype("int1", 1, "unsigned", "bool", "i1")
int8, int16, int32, int64 = (
    dtype(f"int{bits}", bits, "signed", f"int{bits}", f"i{bits}") for bits in (8, 16, 32, 64)
)
uint8, uint16, uint32, uint64 = (
    dtype(f"uint{bits}", bits, "unsigned", f"uint{bits}", f"i{bits}") for bits in (8, 16, 32, 64)
)
float16 = dtype("fp16", 16, "floating", "float16", "f16")
bfloat16 = dtype("bf16", 16, "floating", "bfloat16", "bf16")
float32 = dtype("fp32", 32, "floating", "float32", "f32")

_INTEGERS = (int1, int8, int16, int32, int64, uint8, uint16, uint32, uint64)
BY_NUMPY_NAME = {type._numpy: type for type in (*_INTEGERS, float16, bfloat16, float32)}


def checked(value: object) -> dtype:
    if not isinstance(value, dtype):
        raise TypeError(f"expected an element type such as tl.float32, not {value}")
    return value


def limits(type: dtype) -> range:
    count = 1 << type.primitive_bitwidth
    return range(-count // 2, count // 2) if type.is_int_signed() else range(count)


def of_number(number: Number) -> dtype:
    if isinstance(number, bool):
        return int1
    if isinstance(number, float):
        return float32
    for type in (int32, uint32, int64, uint64):
        if int(number) in limits(type):
            return type
    raise ValueError(f"{number} does not fit 64 bits")


def _rank(type: dtype) -> int:
    return 2 if type.is_floating() else 0 if type.is_bool() else 1


def promote(a: dtype | Number, b: dtype | Number, *, divides: bool = False) -> dtype:
    """The type in which two operands meet. A Python number yields to a type of its own kind."""
    x, y = (side if isinstance(side, dtype) else of_number(side) for side in (a, b))
    if isinstance(a, dtype) and not isinstance(b, dtype) and _rank(y) <= _rank(x):
        y = x
    elif isinstance(b, dtype) and not isinstance(a, dtype) and _rank(x) <= _rank(y):
        x = y

    if x.is_floating() or y.is_floating():
        if divides or float32 in (x, y):
            return float32
        if float16 in (x, y):
            return float16
        return bfloat16 if x == y else float32
    if divides and x.is_int_signed() != y.is_int_signed():
        raise TypeError(f"{x} and {y} differ in signedness; cast one before dividing")
    return max(x, y, key=lambda type: (type.primitive_bitwidth, type.is_int_unsigned()))

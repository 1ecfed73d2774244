"""Annotations for the vendor's compiler, spelt as later Triton-Ascend spells them."""

from typing import Any

import triton.language as tl

from hivm.triton._extensions import buffers
from hivm.triton._extensions.builtin import builtin

__all__ = ["compile_hint", "multibuffer"]


def _attribute(builder: Any, value: object) -> Any:
    match value:
        case None:
            return builder.get_unit_attr()
        case bool():
            return builder.get_bool_attr(value)
        case int():
            return builder.get_int32_attr(value)
        case str():
            return builder.get_str_attr(value)
        case list() if all(isinstance(item, int) for item in value):
            return builder.get_i64_array_attr(value)
    raise ValueError(f"a hint is a bool, an int, a string or a list of ints, not {value}")


def _hint(generator: Any, subject: Any, name: str, value: object) -> None:
    if not isinstance(subject, tl.tensor):
        raise TypeError(f"a hint is about a tensor or a buffer, not {subject}")
    if isinstance(subject, buffers.buffer):
        buffers.mark(generator, subject.handle, name, value)
    else:
        # No carrier, since Triton's own passes read some hints.
        builder = generator.builder
        builder.create_annotation(subject.handle, name, _attribute(builder, value))


@builtin
def compile_hint(
    ptr: Any, hint_name: Any, hint_val: Any = None, _builder: Any = None, _generator: Any = None
) -> None:
    if not isinstance(hint_name, str):
        raise AssertionError(f"the name of a hint is a string, not {hint_name}")
    is_empty = isinstance(hint_val, int | str | list) and not hint_val and hint_val is not False
    _hint(_generator, ptr, hint_name, None if is_empty else hint_val)


@builtin
def multibuffer(src: Any, size: Any, _builder: Any = None, _generator: Any = None) -> None:
    if not isinstance(size, int) or size != 2:
        raise AssertionError(f"a multi-buffer has 2 slots, not {size}")
    _hint(_generator, src, "hivm.multi_buffer", size)

"""The places where Triton has to learn of scopes, buffers and carriers."""

import re
from typing import Any

import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as ascend
from triton.compiler import code_generator

from hivm.triton._extensions import printed, statements
from hivm.triton._extensions.buffers import buffer, buffer_type

_mangle_type = code_generator.mangle_ty
_to_linalg = ascend.ttir_to_linalg


def _new_value(cls: type, handle: object = None, type: object = None) -> object:
    """The code generator makes a `tl.tensor` of each argument, result and loop-carried value."""
    return object.__new__(buffer if isinstance(type, buffer_type) else cls)


def _mangle_buffers_too(type: Any) -> Any:
    return re.sub(r"\W+", "_", type.name) if isinstance(type, buffer_type) else _mangle_type(type)


def _print_revealed(module: Any) -> str:
    return printed.reveal(module.str())


def _name_target(linalg: str, part: str) -> str:
    """The compiler verifies ops against the module's target before it reads `--target`."""
    target = f'hacc.target = #hacc.target<"{part}">'
    return re.sub(
        r"^module (?:attributes \{(.*)\} )?\{$",
        lambda m: f"module attributes {{{', '.join(filter(None, [target, m[1]]))}}} {{",
        linalg,
        count=1,
        flags=re.M,
    )


def _to_linalg_revealed(module: Any, metadata: Any, *arguments: object, **named: object) -> str:
    ttir = module if isinstance(module, str) else module.str()
    linalg: str = _to_linalg(printed.for_adapter(ttir), metadata, *arguments, **named)
    revealed = printed.reveal(linalg)
    return linalg if revealed == linalg else _name_target(revealed, metadata["target"].arch)


def apply() -> None:
    code_generator.CodeGenerator.visit_With = statements.visit_with
    code_generator.CodeGenerator.visit_For = statements.visit_for
    code_generator.mangle_ty = _mangle_buffers_too
    tl.tensor.__new__ = staticmethod(_new_value)
    ir.module.__str__ = _print_revealed
    ascend.ttir_to_linalg = _to_linalg_revealed

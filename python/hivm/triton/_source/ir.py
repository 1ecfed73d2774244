"""Reads Triton IR, through MLIR's generic form."""

import functools
import tempfile
from pathlib import Path

from triton._C.libtriton import ir
from triton.compiler import make_backend
from triton.runtime import driver

from hivm import _generic_ir
from hivm._generic_ir import Op, Region, Unreadable

__all__ = ["Op", "Region", "Unreadable", "read_kernel"]


def _in_generic_form(text: str) -> str:
    context = ir.context()
    ir.load_dialects(context)
    make_backend(driver.active.get_current_target()).load_dialects(context)
    context.disable_multithreading()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.ttir")).write_text(text, encoding="utf-8")
        try:
            module = ir.parse_mlir_module(str(path), context)
        except RuntimeError as error:
            raise Unreadable(error) from error
    # Triton has no switch for that form, but MLIR takes to it for a module that does not verify.
    module.set_attr("without_a_dialect", ir.builder(context).get_bool_attr(True))
    return str(module.str())


@functools.lru_cache(maxsize=64)
def read_kernel(text: str) -> Op:
    """The public function of a module."""
    module = _generic_ir.read(_in_generic_form(text))
    return next(op for op in module.walk() if op.attribute("sym_visibility") == '"public"')

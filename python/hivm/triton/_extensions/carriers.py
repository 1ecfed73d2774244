"""Builds ops that Triton does not know, as carriers, which `printed` turns into those ops.

A carrier is a call of an external function whose name is the op's text, with `$0` and `$1` for the
operands. No pass moves or removes such a call.
"""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir

#: Starts each string that we put into the IR.
PREFIX = "hivm-sync: "
#: Starts the text of an op that has a result.
RESULT = "= "
#: The condition of an `scf.if` that stands for a scope. The scope's attributes follow.
SCOPE = "scope.scope "
#: Takes the counter of a parallel loop, so that it marks no outer loop if its own is folded away.
PARALLEL = "parallel "
#: Only holds the IR in shape.
NOTHING = "nothing "


def address_space(name: str) -> str:
    """The string that stands for `#hivm.address_space<name>` in a memref type."""
    return PREFIX + name


def parse_type(context: Any, text: str) -> Any:
    """The builder makes no memref types, and Triton's parser reads only files."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "type.mlir")
        path.write_text(f"tt.func @f(%0: {text}) {{ tt.return }}", encoding="ascii")
        return ir.parse_mlir_module(str(path), context).get_function("f").args(0).get_type()


def emit(generator: Any, text: str, *operands: Any, result: Any = None) -> Any:
    """Adds the op `text`, in which `$T0` is the type of `$0`, and `$T` that of the result."""
    builder, module = generator.builder, generator.module
    types = [value.get_type() for value in operands]
    text = re.sub(r"\$T(\d*)", lambda m: str(types[int(m[1])] if m[1] else result), text)
    name = PREFIX + (RESULT if result else "") + text

    # The adapter erases a tensor that feeds addresses, unless it knows of a use as data, such as a
    # print. It also takes each user without a result for a part of an address.
    for value, type in zip(operands, types, strict=True):
        if str(type).startswith("tensor<"):
            builder.create_print(PREFIX, False, [value], [1])
    if not module.has_function(name):
        signature = builder.get_function_ty(types, [result or builder.get_int1_ty()])
        outside = ir.builder(generator.context)
        module.push_back(outside.get_or_insert_function(module, name, signature, "private", False))
    return builder.call(module.get_function(name), list(operands)).get_result(0)


def emit_scope(generator: Any, attributes: str, body: Any, results: Sequence[Any]) -> list[Any]:
    """Makes a scope of the block `body`, and returns the values that `results` have after it."""
    builder, types = generator.builder, [value.get_type() for value in results]
    condition = emit(generator, SCOPE + attributes, result=builder.get_int1_ty())
    carrier = builder.create_if_op(types, condition, bool(results))
    after = builder.get_insertion_point()

    body.merge_block_before(carrier.get_then_block())
    # Without this, a scope that holds only an `if` would be merged with it.
    builder.set_insertion_point_to_start(carrier.get_then_block())
    emit(generator, NOTHING)
    if results:
        builder.set_insertion_point_to_end(carrier.get_then_block())
        builder.create_yield_op(list(results))
        builder.set_insertion_point_to_end(carrier.get_else_block())
        builder.create_yield_op([emit(generator, NOTHING + "$T", result=t) for t in types])
    builder.restore_insertion_point(after)
    return [carrier.get_result(index) for index in range(len(results))]


def mark_parallel(generator: Any, loop: Any) -> None:
    """No attribute, which the adapter would drop."""
    after = generator.builder.get_insertion_point()
    generator.builder.set_insertion_point_to_start(loop.get_body(0))
    emit(generator, PARALLEL + "$T0", loop.get_induction_var())
    generator.builder.restore_insertion_point(after)

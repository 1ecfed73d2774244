"""`with al.scope(...)` and `for ... in al.parallel(...)`, for Triton's code generator."""

import ast
import copy
import warnings
from typing import Any

import triton.language as tl
from triton.compiler.code_generator import CodeGenerator, enter_sub_region

from hivm.triton._extensions import carriers, syntax
from hivm.triton._extensions.builtin import plain
from hivm.triton._extensions.cores import SIDES

__all__ = ["parallel", "scope"]

_visit_for = CodeGenerator.visit_For


class scope:
    """The code generator reads the keywords of `with scope(...)`, and makes no instance."""

    def __init__(self, core_mode: str, **attributes: object) -> None:
        if plain(core_mode) not in SIDES:
            raise ValueError(f'core_mode is "cube" or "vector", not {core_mode}')

    def __enter__(self) -> None:
        raise RuntimeError("al.scope can only be used in a @triton.jit function")

    def __exit__(self, *exception: object) -> None:
        pass


class parallel(tl.parallel):  # type: ignore[misc]
    """A `range` whose iterations the compiler takes to be independent, and leaves unordered."""


def _scope_attributes(generator: Any, call: ast.Call) -> str:
    """Drops what Triton-Ascend drops, since the compiler would otherwise get another kernel."""
    attributes: dict[str, object] = {"noinline": None}
    ignored: list[ast.AST] = [*call.args]
    for keyword in call.keywords:
        match keyword.arg, keyword.value:
            case "core_mode", ast.Constant(str(side)) if side in SIDES:
                core = syntax.Verbatim(f"#hivm.tcore_type<{side.upper()}>")
                attributes["hivm.tcore_type"] = core
            case "noinline", ast.Constant(wanted):
                if not wanted:
                    del attributes["noinline"]
            case "disable_auto_sync", ast.Constant(wanted):
                if wanted:
                    attributes["hivm.disable_auto_sync"] = wanted
            case str(name), ast.Constant(value) if name != "core_mode":
                attributes[name] = value
            case _:
                ignored.append(keyword)
    for argument in ignored:
        warnings.warn_explicit(
            f"Triton-Ascend ignores `{ast.unparse(argument)}`: a scope takes only keywords with "
            'literal values, and core_mode is "cube" or "vector"',
            UserWarning,
            generator.file_name,
            generator.begin_line + call.lineno,
        )
    return syntax.dictionary(attributes)


def visit_with(generator: Any, node: ast.With) -> None:
    match node.items:
        case [ast.withitem(ast.Call() as call, None)] if generator.visit(call.func) is scope:
            attributes = _scope_attributes(generator, call)
        case _:
            raise generator._unsupported(node, "`with` takes one al.scope(...), and no `as`")
    for inner in ast.walk(node):
        if isinstance(inner, ast.Return):
            raise generator._unsupported(inner, "a scope cannot hold a `return`")

    with enter_sub_region(generator) as (before, _):
        place = generator._get_insertion_point_and_loc()
        body = generator.builder.create_block()
        generator.builder.set_insertion_point_to_start(body)
        generator.scf_stack.append(node)
        generator.visit_compound_statement(node.body)
        generator.scf_stack.pop()
        assigned = generator.local_defs

        values = {name: value for name, value in assigned.items() if isinstance(value, tl.tensor)}
        for name in values.keys() & before.keys():
            if values[name].type != getattr(before[name], "type", None):
                raise TypeError(
                    f"`{name}` is {before[name]} before this scope, and {values[name]} after"
                )
        generator._set_insertion_point_and_loc(*place)
        results = carriers.emit_scope(
            generator, attributes, body, [v.handle for v in values.values()]
        )
    for (name, value), result in zip(values.items(), results, strict=True):
        assigned[name] = tl.tensor(result, value.type)
    for name, value in assigned.items():
        generator.set_value(name, value)


def visit_for(generator: Any, node: ast.For) -> None:
    if not isinstance(node.iter, ast.Call) or generator.visit(node.iter.func) is not parallel:
        _visit_for(generator, node)
        return

    builder = generator.builder
    create = builder.create_for_op

    def create_marked(*arguments: Any) -> Any:
        loop = create(*arguments)
        if generator.cur_node is node:
            carriers.mark_parallel(generator, loop)
        return loop

    # Later Triton-Ascend takes `bind_sub_block`, and does nothing with it.
    keywords = [keyword for keyword in node.iter.keywords if keyword.arg != "bind_sub_block"]
    ordinary = copy.copy(node)
    ordinary.iter = ast.Call(ast.Constant(tl.range), node.iter.args[:5], keywords)
    builder.create_for_op = create_marked
    try:
        _visit_for(generator, ordinary)
    finally:
        builder.create_for_op = create

"""Which variables a loop or a branch has to hand on. Handing on a tensor costs a buffer."""

import ast
from collections.abc import Sequence


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def assigned(node: ast.AST) -> set[str]:
    return _names(node, ast.Store)


def analyse(function: ast.FunctionDef) -> dict[ast.stmt, set[str]]:
    """The names that may be read after each `if`, and after each loop or in its next iteration."""
    table: dict[ast.stmt, set[str]] = {}

    def before(statements: Sequence[ast.stmt], live: set[str]) -> set[str]:
        for node in reversed(statements):
            if isinstance(node, ast.If):
                table[node] = live
                branches = before(node.body, live) | before(node.orelse, live)
                live = _names(node.test, ast.Load) | branches
            elif isinstance(node, ast.For | ast.While):
                counter = assigned(node.target) if isinstance(node, ast.For) else set()
                header = _names(node.iter if isinstance(node, ast.For) else node.test, ast.Load)
                table[node] = live = live | header | (before(node.body, set()) - counter)
                before(node.body, live)
            elif isinstance(node, ast.With):
                live = before(node.body, live).union(*(_names(i, ast.Load) for i in node.items))
            elif isinstance(node, ast.AugAssign):
                live = live | assigned(node) | _names(node, ast.Load)
            else:
                live = (live - assigned(node)) | _names(node, ast.Load)
        return live

    before(function.body, set())
    return table

"""A jitted function's syntax tree, and the names that it takes from around it."""

import ast
import builtins
import functools
import inspect
from collections.abc import Callable
from typing import Any

from hivm._errors import CompileError
from hivm._frontend import liveness
from hivm._frontend.errors import Frame

_parse = functools.lru_cache(maxsize=8)(ast.parse)


class Source:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.signature = inspect.signature(function)
        code = function.__code__
        try:
            self._lines, _ = inspect.findsource(function)
        except OSError:
            self._lines = []
        for node in ast.walk(_parse("".join(self._lines))):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                first = node.decorator_list[0] if node.decorator_list else node
                if first.lineno == code.co_firstlineno:
                    self.tree = node
                    break
        else:
            raise CompileError(f"@hivm.jit needs the source of {code.co_name}: `def` it in a file")
        #: The variables that may be read after each loop and branch.
        self.live = liveness.analyse(self.tree)
        arguments = self.tree.args
        self.constexprs = {
            argument.arg
            for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
            if says_constexpr(argument.annotation)
        }

    def frame(self, node: ast.expr | ast.stmt) -> Frame:
        before = self._lines[node.lineno - 1].encode()[: node.col_offset].decode()
        return Frame(self.function.__code__.co_filename, node.lineno, len(before) + 1)

    def lookup(self, name: str) -> Any:
        """A name that the function does not define."""
        code = self.function.__code__
        if name in code.co_freevars and self.function.__closure__:
            return self.function.__closure__[code.co_freevars.index(name)].cell_contents
        if name in code.co_varnames:
            raise NameError(f"{name} is not defined on every path that leads here")
        for names in (self.function.__globals__, vars(builtins)):
            if name in names:
                return names[name]
        raise NameError(f"{name} is not defined")


def says_constexpr(annotation: ast.expr | None) -> bool:
    return annotation is not None and "constexpr" in ast.unparse(annotation)

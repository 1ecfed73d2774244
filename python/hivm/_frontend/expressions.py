"""Evaluates expressions. Python computes what is constant; the rest becomes ops."""

import ast
import enum
import operator
from collections.abc import Callable
from typing import Any

from hivm._frontend import arithmetic, cube, dtypes, merging
from hivm._frontend.emitter import BUILTINS, METHODS, current
from hivm._frontend.errors import Frames, Unsupported
from hivm._frontend.function import JITFunction, cdiv, next_power_of_2
from hivm._frontend.merging import Variables
from hivm._frontend.source import Source
from hivm._frontend.values import (
    Buffer,
    Pointer,
    Range,
    Scalar,
    Tensor,
    constexpr,
    describe,
    folded,
    is_dynamic,
)

#: What Python does with constants, and the name for `arithmetic.binary`.
_OPERATORS: dict[type[ast.AST], tuple[Callable[[Any, Any], Any], str | None]] = {
    ast.Add: (operator.add, "add"),
    ast.Sub: (operator.sub, "sub"),
    ast.Mult: (operator.mul, "mul"),
    ast.Div: (operator.truediv, "truediv"),
    ast.FloorDiv: (operator.floordiv, "floordiv"),
    ast.Mod: (operator.mod, "mod"),
    ast.Pow: (operator.pow, None),
    ast.MatMult: (operator.matmul, None),
    ast.LShift: (operator.lshift, "shl"),
    ast.RShift: (operator.rshift, "shr"),
    ast.BitAnd: (operator.and_, "and"),
    ast.BitOr: (operator.or_, "or"),
    ast.BitXor: (operator.xor, "xor"),
    ast.Eq: (operator.eq, "eq"),
    ast.NotEq: (operator.ne, "ne"),
    ast.Lt: (operator.lt, "lt"),
    ast.LtE: (operator.le, "le"),
    ast.Gt: (operator.gt, "gt"),
    ast.GtE: (operator.ge, "ge"),
    ast.In: (lambda item, group: item in group, None),
    ast.NotIn: (lambda item, group: item not in group, None),
}
_UNARY: dict[type[ast.AST], tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    ast.UAdd: (operator.pos, arithmetic.tensor),
    ast.USub: (operator.neg, arithmetic.negate),
    ast.Invert: (operator.invert, arithmetic.invert),
    ast.Not: (operator.not_, lambda value: arithmetic.invert(arithmetic.truth(value))),
}
_ON_CONSTANTS = (abs, bool, float, int, max, min, round, constexpr, cdiv, next_power_of_2)


def condition(value: object) -> bool | Scalar:
    if not isinstance(value, Tensor | Pointer):
        return bool(value)
    truth = arithmetic.scalar(arithmetic.truth(value), "a condition")
    return truth if truth.known is None else bool(truth.known)


def _runs_at_compile_time(function: object) -> bool:
    return (
        function in _ON_CONSTANTS
        or getattr(function, "__module__", None) == "math"
        or isinstance(function, enum.EnumMeta)
        or isinstance(getattr(function, "__self__", None), dtypes.dtype)
    )


class Evaluator:
    """The expressions of one call of a function."""

    def __init__(self, source: Source, callers: Frames, variables: Variables) -> None:
        self.source = source
        self.callers = callers
        self.variables = variables

    def inline(self, source: Source, arguments: Variables) -> Any:
        raise NotImplementedError

    def locate(self, node: ast.expr | ast.stmt) -> None:
        current().frames = (*self.callers, self.source.frame(node))

    def evaluate(self, node: ast.expr) -> Any:
        self.locate(node)
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._name(node.id)
            case ast.Tuple() | ast.List():
                return tuple(map(self.evaluate, node.elts))
            case ast.Slice():
                parts = (node.lower, node.upper, node.step)
                return slice(*(part and folded(self.evaluate(part)) for part in parts))
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.UnaryOp():
                operand = self.evaluate(node.operand)
                self.locate(node)
                return _UNARY[type(node.op)][is_dynamic(operand)](operand)
            case ast.BinOp():
                return self.binary(node, node.op, self.evaluate(node.left), node.right)
            case ast.Compare(ops=[op], comparators=[right]):
                return self.binary(node, op, self.evaluate(node.left), right)
            case ast.Compare():
                raise Unsupported("write a chain of comparisons as (a < b) & (b < c)")
            case ast.BoolOp():
                return self._boolean(node)
            case ast.IfExp():
                return self._choice(node)
            case ast.Call():
                return self._call(node, *self._callee_and_arguments(node))
        raise Unsupported(f"a kernel cannot hold an expression of the kind {type(node).__name__}")

    def _name(self, name: str) -> Any:
        if name in self.variables:
            return self.variables[name]
        value = current().outer_names[self.source, name] = self.source.lookup(name)
        return value

    def _attribute(self, node: ast.Attribute) -> Any:
        value, name = self.evaluate(node.value), node.attr
        self.locate(node)
        if not isinstance(value, Tensor | Pointer | Buffer):
            return (
                value if name == "value" and type(value) in (float, str) else getattr(value, name)
            )
        if name in ("dtype", "shape") or isinstance(value, Buffer) and name in ("space", "strides"):
            return getattr(value, name)
        if name == "type" and not isinstance(value, Buffer):
            return value.dtype
        if name == "T":
            return METHODS["trans"](value)
        if name not in METHODS:
            raise Unsupported(f"{describe(value)} has no attribute {name} in this subset")
        return _Method(METHODS[name], value)

    def _subscript(self, node: ast.Subscript) -> Any:
        value, index = self.evaluate(node.value), folded(self.evaluate(node.slice))
        self.locate(node)
        if not isinstance(value, Tensor | Pointer):
            if is_dynamic(index) or isinstance(value, Buffer):
                raise Unsupported(f"{describe(value)} cannot be indexed by {describe(index)}")
            return value[index]
        sizes, shape = list(value.shape), []
        for item in index if isinstance(index, tuple) else (index,):
            if item is not None and (item != slice(None) or not sizes):
                raise Unsupported("a tensor takes only None, and one : for each dimension")
            shape.append(1 if item is None else sizes.pop(0))
        return METHODS["reshape"](value, (*shape, *sizes))

    def binary(self, node: ast.expr | ast.stmt, op: ast.AST, left: Any, operand: ast.expr) -> Any:
        if isinstance(op, ast.Add) and isinstance(operand, ast.Call):
            function, arguments, named = self._callee_and_arguments(operand)
            # `sums + tl.dot(a, b)` accumulates in L0C, as it does in Triton.
            if function is METHODS["dot"] and len(arguments) == 2 and "acc" not in named:
                fits = cube.can_accumulate(left) and named.get("out_dtype") != dtypes.float16
                if fits and cube.result_of(*arguments) == (left.dtype, left.shape):
                    return self._call(operand, function, [*arguments, left], named)
            right = self._call(operand, function, arguments, named)
        else:
            right = self.evaluate(operand)
        self.locate(node)
        if isinstance(op, ast.Is | ast.IsNot):
            return (left is right) == isinstance(op, ast.Is)
        on_constants, name = _OPERATORS[type(op)]
        if name is None or isinstance(left, tuple):
            left, right = folded(left), folded(right)
        if not is_dynamic((left, right)):
            return on_constants(left, right)
        if name is None:
            raise Unsupported(f"this operator takes constants, not {describe((left, right))}")
        return arithmetic.binary(name, left, right)

    def _boolean(self, node: ast.BoolOp) -> Any:
        decisive, dynamic = isinstance(node.op, ast.Or), None
        for operand in node.values:
            value = self.evaluate(operand)
            self.locate(node)
            if isinstance(value, Tensor):
                truth = arithmetic.truth(value)
                name = "or" if decisive else "and"
                dynamic = arithmetic.binary(name, dynamic, truth) if dynamic else truth
            elif bool(value) == decisive:
                return value
        return dynamic or value

    def _choice(self, node: ast.IfExp) -> Any:
        test = condition(self.evaluate(node.test))
        if isinstance(test, bool):
            return self.evaluate(node.body if test else node.orelse)
        return merging.branch(
            test,
            lambda: {"this": self.evaluate(node.body)},
            lambda: {"this": self.evaluate(node.orelse)},
        )["this"]

    def _callee_and_arguments(self, node: ast.Call) -> tuple[Any, list[Any], dict[str, Any]]:
        function = self.evaluate(node.func)
        arguments = list(map(self.evaluate, node.args))
        named = {keyword.arg or "": self.evaluate(keyword.value) for keyword in node.keywords}
        self.locate(node)
        if "" in named:
            raise Unsupported("a kernel cannot unpack arguments with **")
        if isinstance(function, _Method):
            return function.function, [function.value, *arguments], named
        return function, arguments, named

    def _call(
        self, node: ast.Call, function: Any, arguments: list[Any], named: dict[str, Any]
    ) -> Any:
        if isinstance(function, JITFunction):
            result = self.inline(function.source, function.bind(arguments, named))
            self.locate(node)
            return result
        if callable(function) and (function in BUILTINS or function in (len, isinstance)):
            return function(*arguments, **named)
        if function is range:
            return Range.of(*arguments)
        constants = folded(tuple(arguments))
        if _runs_at_compile_time(function) and not is_dynamic((*constants, *named.values())):
            return function(*constants, **named)
        if function in (min, max) and len(arguments) == 2:
            return arithmetic.binary(function.__name__, *arguments)
        if function in (abs, cdiv):
            return METHODS[function.__name__](*arguments)
        name = ast.unparse(node.func)
        if _runs_at_compile_time(function):
            raise Unsupported(f"{name} takes only constants, not {describe(tuple(arguments))}")
        raise Unsupported(f"{name} is neither part of the language nor marked with @hivm.jit")


class _Method:
    def __init__(self, function: Callable[..., Any], value: object) -> None:
        self.function = function
        self.value = value

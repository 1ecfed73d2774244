"""Runs statements. Calls are inlined, and loops and branches on constants are resolved."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hivm._frontend import arithmetic, dtypes, liveness, merging, scalars
from hivm._frontend.dtypes import Number
from hivm._frontend.emitter import Scope, current
from hivm._frontend.errors import Unsupported
from hivm._frontend.expressions import Evaluator, condition
from hivm._frontend.merging import Variables
from hivm._frontend.source import Source, says_constexpr
from hivm._frontend.values import (
    Range,
    Scalar,
    ScopeRequest,
    constexpr,
    describe,
    folded,
    is_dynamic,
    static_int,
)

MAX_CALL_DEPTH = 24
#: The variable that holds a function's result. No name in Python can be this.
_RESULT = "the result"


def run(source: Source, arguments: Variables) -> Any:
    """Emits one call of a function, from where the emitter is."""
    callers = current().frames
    if len(callers) >= MAX_CALL_DEPTH:
        raise RecursionError(f"calls are inlined, and these nest more than {MAX_CALL_DEPTH} deep")
    call = _Call(source, callers, arguments)
    call.run_to_return(source.tree.body)
    return call.variables[_RESULT]


def _returns(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Return) for inner in ast.walk(node))


class _Call(Evaluator):
    def inline(self, source: Source, arguments: Variables) -> Any:
        for name in source.constexprs:
            arguments[name] = self._constant(arguments[name], name)
        return run(source, arguments)

    def _constant(self, value: Any, name: str) -> Any:
        if is_dynamic(folded(value)):
            raise TypeError(
                f"{name} is a constexpr, but {describe(value)} is known only at run time"
            )
        return constexpr(folded(value))

    def run_to_return(self, statements: Sequence[ast.stmt]) -> None:
        """What follows an `if` that may return becomes part of both its branches."""
        for index, node in enumerate(statements):
            if isinstance(node, ast.Return):
                self._begin(node)
                self.variables[_RESULT] = node.value and self.evaluate(node.value)
                return
            if isinstance(node, ast.If) and _returns(node):
                self._begin(node)
                self._if(node, rest=statements[index + 1 :])
                return
            self._run([node])
        self.variables[_RESULT] = None

    def _begin(self, node: ast.stmt) -> None:
        self.locate(node)
        current().spend()
        current().vector_is_busy = False

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            self._begin(node)
            match node:
                case ast.Pass() | ast.AnnAssign(value=None):
                    pass
                case ast.Expr():
                    self.evaluate(node.value)
                case ast.Assign():
                    value = self.evaluate(node.value)
                    for target in node.targets:
                        self._assign(target, value)
                case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as given):
                    value = self.evaluate(given)
                    if says_constexpr(node.annotation):
                        self.variables[name] = self._constant(value, name)
                    else:
                        self._assign(node.target, value)
                case ast.AugAssign():
                    before = self.evaluate(node.target)
                    self._assign(node.target, self.binary(node, node.op, before, node.value))
                case ast.Assert():
                    self._assert(node)
                case ast.If():
                    self._if(node)
                case ast.For(orelse=[]):
                    self._for(node)
                case ast.While(orelse=[]):
                    self._while(node)
                case ast.With(items=[ast.withitem(optional_vars=None) as item]):
                    self._with(node, self.evaluate(item.context_expr))
                case ast.Return():
                    raise Unsupported("a kernel cannot return from inside a loop or a scope")
                case _:
                    kind = type(node).__name__.lower()
                    raise Unsupported(f"a kernel cannot hold this `{kind}` statement")

    def _assign(self, target: ast.expr, value: Any) -> None:
        self.locate(target)
        if isinstance(target, ast.Name):
            # As in Triton, a number in a variable has a type, and divides as it does in C.
            self.variables[target.id] = (
                arithmetic.tensor(value) if isinstance(value, Number) else value
            )
        elif not isinstance(target, ast.Tuple | ast.List):
            raise Unsupported("only variables can be assigned to; tensors do not change")
        elif not isinstance(value, tuple) or len(value) != len(target.elts):
            raise ValueError(f"cannot unpack {describe(value)} into {len(target.elts)} variables")
        else:
            for element, part in zip(target.elts, value, strict=True):
                self._assign(element, part)

    def _assert(self, node: ast.Assert) -> None:
        holds = condition(self.evaluate(node.test))
        message = str(self.evaluate(node.msg)) if node.msg else ast.unparse(node.test)
        self.locate(node)
        if isinstance(holds, Scalar):
            scalars.check(holds, message)
        elif not holds:
            raise AssertionError(message)

    def _if(self, node: ast.If, rest: Sequence[ast.stmt] | None = None) -> None:
        def take(body: list[ast.stmt]) -> None:
            if rest is None:
                self._run(body)
            else:
                self.run_to_return([*body, *rest])

        test = condition(self.evaluate(node.test))
        if isinstance(test, bool):
            return take(node.body if test else node.orelse)
        before, changed = self.variables, liveness.assigned(node)
        wanted = sorted(changed & self.source.live[node]) if rest is None else [_RESULT]

        def arm(body: list[ast.stmt]) -> Variables:
            self.variables = dict(before)
            take(body)
            self.locate(node)
            return {name: self.variables[name] for name in wanted if name in self.variables}

        merged = merging.branch(test, lambda: arm(node.body), lambda: arm(node.orelse))
        self.variables = {n: value for n, value in before.items() if n not in changed} | merged

    def _carry(self, node: ast.For | ast.While) -> tuple[merging.Loop, Variables]:
        """The variables that a loop changes and hands on, and those that it leaves alone."""
        self.locate(node)
        changed = liveness.assigned(node)
        carried = sorted(changed & self.source.live[node] & self.variables.keys())
        loop = merging.Loop(current().frames, {name: self.variables[name] for name in carried})
        return loop, {name: value for name, value in self.variables.items() if name not in changed}

    def _end_body(self, node: ast.For | ast.While, loop: merging.Loop) -> None:
        self._run(node.body)
        self.locate(node)
        current().op("scf.yield", loop.hand_on(self.variables))

    def _for(self, node: ast.For) -> None:
        emitter, span = current(), self.evaluate(node.iter)
        if not isinstance(span, Range) or not isinstance(node.target, ast.Name):
            raise Unsupported("a `for` runs one variable over range, tl.range or tl.static_range")
        if span.unrolls:
            for index in range(*(static_int(x, "a bound of static_range") for x in span.bounds)):
                self._begin(node)
                self.variables[node.target.id] = constexpr(index)
                self._run(node.body)
            return

        bounds = [arithmetic.integer(bound, "a bound of a range") for bound in span.bounds]
        is_wide = any(bound.dtype.primitive_bitwidth > 32 for bound in bounds)
        type = dtypes.int64 if is_wide else dtypes.int32
        if bounds[2].known == 0:
            raise ValueError("the step of a range cannot be 0")
        # `scf.for` only counts upwards.
        sign = -1 if (bounds[2].known or 0) < 0 else 1
        limits = [scalars.value(scalars.binary("mul", scalars.cast(b, type), sign)) for b in bounds]
        loop, fixed = self._carry(node)
        types = [value.type for value in loop.initial]
        op = emitter.op("scf.for", limits, loop.initial, results=types, regions=1)
        [(body, (counter, *carried))] = emitter.regions(
            op, [emitter.type(type), *types], repeats=True
        )
        with emitter.at(body):
            self.variables = fixed | loop.variables(carried)
            self.variables[node.target.id] = scalars.binary("mul", Scalar(type, (), counter), sign)
            self._end_body(node, loop)
        self.variables = fixed | loop.variables(op.results)

    def _while(self, node: ast.While) -> None:
        emitter = current()
        loop, fixed = self._carry(node)
        types = [value.type for value in loop.initial]
        op = emitter.op("scf.while", loop.initial, results=types, regions=2)
        (head, tested), (body, carried) = emitter.regions(op, types, types, repeats=True)
        with emitter.at(head):
            self.variables = fixed | loop.variables(tested)
            test = arithmetic.scalar(condition(self.evaluate(node.test)), "a condition")
            emitter.op("scf.condition", scalars.value(test), tested)
        with emitter.at(body):
            self.variables = fixed | loop.variables(carried)
            self._end_body(node, loop)
        self.variables = fixed | loop.variables(op.results)

    def _with(self, node: ast.With, request: object) -> None:
        if not isinstance(request, ScopeRequest):
            raise Unsupported("`with` takes only an al.scope")
        emitter = current()
        emitter.require(request.core)
        outer = emitter.cursor.scope
        scope = outer or Scope(request.core, emitter.anchor())
        attributes = request.attributes | {"hivm.tcore_type": emitter.core_type(request.core)}
        [(body, _)] = emitter.regions(
            emitter.op("scope.scope", regions=1, attributes=attributes), []
        )
        with emitter.at(replace(body, scope=scope, manual=body.manual or request.is_manual)):
            self._run(node.body)
            self.locate(node)
            emitter.op("scope.return")
        if not outer:
            scope.after, scope.accumulators = emitter.anchor(), dict(emitter.accumulators)

"""Variables that pass through a branch or around a loop.

A branch yields the memrefs of its tensors. A loop copies each into a buffer of its own at the end
of an iteration, since the next one writes the same addresses again. Formulas pass as their scalars,
and a product stays in L0C.

Which form a loop can keep is known only after its body. So a trace starts from the most special
one, and when the body yields something else, notes a more general form and starts again.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn, TypeAlias

from hivm._frontend import arithmetic, cube, scalars, vector
from hivm._frontend.cube import Product
from hivm._frontend.dtypes import Number, int1
from hivm._frontend.emitter import Cursor, Retrace, current
from hivm._frontend.errors import Unsupported
from hivm._frontend.memory import Storage
from hivm._frontend.values import (
    Box,
    Buffer,
    Linear,
    Pointer,
    Scalar,
    Stored,
    Tensor,
    View,
    describe,
    is_dynamic,
)
from hivm._hivm import Value

Variables: TypeAlias = dict[str, Any]
_Part: TypeAlias = Scalar | Value
#: Makes a variable from as many results or block arguments as it needs.
_Rebuild: TypeAlias = Callable[[Iterator[Value]], Any]


# Values that consist of scalars


def _parts(value: object) -> list[_Part]:
    if isinstance(value, Scalar):
        return [value]
    if isinstance(value, Linear):
        return [value.offset, *value.strides]
    if isinstance(value, Pointer):
        return [*_parts(value.offsets), value.base]
    if isinstance(value, Box):
        return [value.enabled, *value.starts, *value.stops]
    return []


def _from_parts(model: Any, parts: Sequence[Any]) -> Any:
    if isinstance(model, Linear):
        return Linear(model.dtype, model.shape, parts[0], tuple(parts[1:]))
    if isinstance(model, Pointer):
        return Pointer(model.element, parts[-1], _from_parts(model.offsets, parts[:-1]))
    if isinstance(model, Box):
        rank = len(model.shape)
        mask = arithmetic.splat(parts[0], model.shape)
        for d, size in enumerate(model.shape):
            shape = tuple(size if axis == d else 1 for axis in range(rank))
            index: Tensor = arithmetic.arange(0, size)
            for name, bound in (("ge", parts[1 + d]), ("lt", parts[1 + rank + d])):
                inside = arithmetic.binary(name, arithmetic.reshape(index, shape), bound)
                mask = arithmetic.binary("and", mask, inside)
        return mask
    return parts[0]


def _differing(a: object, b: object) -> frozenset[int] | None:
    """The parts in which two values differ, if they are of one kind."""
    if type(a) is not type(b) or not _parts(a):
        return None
    return frozenset(
        index
        for index, (x, y) in enumerate(zip(_parts(a), _parts(b), strict=True))
        if not (scalars.same(x, y) if isinstance(x, Scalar) and isinstance(y, Scalar) else x is y)
    )


def _operands(value: object, chosen: frozenset[int]) -> list[Value]:
    parts = [part for index, part in enumerate(_parts(value)) if index in chosen]
    return [scalars.value(part) if isinstance(part, Scalar) else part for part in parts]


def _rebuild_parts(model: object, chosen: frozenset[int]) -> _Rebuild:
    def rebuild(values: Iterator[Value]) -> Any:
        parts = _parts(model)
        for index, part in enumerate(parts):
            if index in chosen:
                value = next(values)
                parts[index] = Scalar(part.dtype, (), value) if isinstance(part, Scalar) else value
        return _from_parts(model, parts) if chosen else model

    return rebuild


def _in_any_layout(view: View) -> Value:
    type = current().memref_type(view.dtype, view.shape, view.space, any_layout=True)
    return current().value("memref.cast", type, view)


def _is_same_constant(a: object, b: object) -> bool:
    return a is b or (not is_dynamic(a) and type(a) is type(b) and repr(a) == repr(b))


def _as_value(value: object) -> Any:
    return arithmetic.tensor(value) if isinstance(value, Number) else value


def _check_types(name: str, a: object, b: object, first: str, second: str) -> None:
    if isinstance(a, tuple) and isinstance(b, tuple):
        if len(a) == len(b):
            return
    elif isinstance(a, Tensor | Pointer | Buffer) and describe(a) == describe(b):
        return
    raise TypeError(f"{name} is {describe(a)} {first}, but {describe(b)} {second}")


# Branches


@dataclass
class _Arm:
    cursor: Cursor
    accumulators: dict[Storage, object]
    yields: list[Value]


def branch(
    condition: Scalar, then: Callable[[], Variables], otherwise: Callable[[], Variables]
) -> Variables:
    """Runs both under an `scf.if`, and returns the variables that both define."""
    emitter = current()
    op = emitter.op("scf.if", scalars.value(condition), regions=2)
    before, arms, results = emitter.accumulators, [], []
    for (cursor, _), body in zip(emitter.regions(op, [], []), (then, otherwise), strict=True):
        emitter.accumulators = dict(before)
        with emitter.at(cursor):
            results.append(body())
        arms.append(_Arm(cursor, emitter.accumulators, []))

    first, second = arms[0].accumulators, arms[1].accumulators
    emitter.accumulators = {
        storage: first[storage] if first.get(storage) is second.get(storage) else object()
        for storage in first | second
    }
    rebuilders = {
        name: _merge(name, value, results[1][name], arms)
        for name, value in results[0].items()
        if name in results[1]
    }
    for arm in arms:
        with emitter.at(arm.cursor):
            emitter.op("scf.yield", arm.yields)
    op.add_results([value.type for value in arms[0].yields])
    values = iter(op.results)
    return {name: rebuild(values) for name, rebuild in rebuilders.items()}


def _merge(name: str, a: Any, b: Any, arms: list[_Arm]) -> _Rebuild:
    emitter = current()
    if _is_same_constant(a, b):
        return lambda _: a
    a, b = _as_value(a), _as_value(b)
    _check_types(name, a, b, "in one branch", "in the other")
    if isinstance(a, tuple):
        elements = [_merge(name, x, y, arms) for x, y in zip(a, b, strict=True)]
        return lambda values: tuple(rebuild(values) for rebuild in elements)
    sides = list(zip(arms, (a, b), strict=True))

    if (chosen := _differing(a, b)) is not None:
        for arm, value in sides:
            arm.yields += _operands(value, chosen)
        return _rebuild_parts(a, chosen)

    if all(isinstance(v, Product) and v.is_in(arm.accumulators) for arm, v in sides):
        if a.storage is b.storage:
            is_empty = _merge(name, a.is_empty, b.is_empty, arms)
            token = emitter.accumulators[a.storage]
            return lambda values: cube.cast(
                cube.product(a.view, a.shape, is_empty(values), token), a.dtype
            )

    views = []
    for arm, value in sides:
        with emitter.at(arm.cursor), emitter.unseen():
            views.append(value.view if isinstance(value, Buffer | Stored) else vector.in_ub(value))
    x, y = views
    if (x.space, x.shape) != (y.space, y.shape):
        raise Unsupported(f"{name} lies in another memory or layout in each branch")
    for arm, view in zip(arms, views, strict=True):
        with emitter.at(arm.cursor):
            arm.yields.append(
                view.value if x.value.type.same(y.value.type) else _in_any_layout(view)
            )

    def rebuild(values: Iterator[Value]) -> Any:
        view = replace(x, value=next(values), storages=x.storages | y.storages)
        if isinstance(a, Buffer):
            return replace(a, view=view)
        can_change = any(isinstance(value, Stored) and not value.since for value in (a, b))
        return Stored(a.dtype, a.shape, view, None if can_change else emitter.cursor.advance())

    return rebuild


# Loops

#: The parts that change; or a product; or a buffer in UB.
_Form: TypeAlias = frozenset[int] | Literal["product", "dense"]


@dataclass
class _Slot:
    """How a loop carries one variable."""

    initial: list[Value]
    rebuild: _Rebuild
    #: Takes the variable at the end of the body, and returns what to yield.
    hand_on: Callable[[Any], list[Value]]


class Loop:
    """The variables that a loop carries. `key` names the loop from one trace to the next."""

    def __init__(self, key: Hashable, variables: Variables) -> None:
        self._copies: list[tuple[View, Tensor]] = []
        with current().unseen():
            self._slots = {
                name: self._slot((key, name), name, _as_value(value))
                for name, value in variables.items()
            }
        self.initial = [value for slot in self._slots.values() for value in slot.initial]

    def variables(self, values: Sequence[Value]) -> Variables:
        """From the arguments of one of the loop's blocks, or from its results."""
        remaining = iter(values)
        return {name: slot.rebuild(remaining) for name, slot in self._slots.items()}

    def hand_on(self, variables: Variables) -> list[Value]:
        """Ends the body, and returns what it yields."""
        yields = []
        for name, slot in self._slots.items():
            if name not in variables:
                raise NameError(f"{name} is not defined on every path through the loop")
            yields += slot.hand_on(variables[name])
        copies = [
            (to, v) for to, v in self._copies if not isinstance(v, Stored) or v.view is not to
        ]
        overwritten = {storage for to, _ in copies for storage in to.storages}
        with current().unseen():
            # All variables change at once, as in `a, b = b, a`.
            sources = [
                vector.copy(v.view)
                if isinstance(v, Stored) and v.view.storages & overwritten
                else v
                for _, v in copies
            ]
            for (to, _), source in zip(copies, sources, strict=True):
                vector.assign(to, source)
        return yields

    def _slot(self, key: Hashable, name: str, entry: Any) -> _Slot:
        if isinstance(entry, tuple):
            slot = self._tuple(key, name, entry)
        elif isinstance(entry, Buffer):
            slot = _buffer(name, entry)
        elif isinstance(entry, Tensor | Pointer):
            slot = self._tensor(key, entry)
        else:
            slot = _Slot([], lambda _: entry, lambda _: [])

        def hand_on(value: Any) -> list[Value]:
            value = _as_value(value)
            if not _is_same_constant(entry, value):
                _check_types(name, entry, value, "before the loop", "at the end of its body")
            return slot.hand_on(value)

        return replace(slot, hand_on=hand_on)

    def _tuple(self, key: Hashable, name: str, entry: tuple[Any, ...]) -> _Slot:
        slots = [self._slot((key, i), f"{name}[{i}]", _as_value(v)) for i, v in enumerate(entry)]
        return _Slot(
            [value for slot in slots for value in slot.initial],
            lambda values: tuple(slot.rebuild(values) for slot in slots),
            lambda ends: [v for s, end in zip(slots, ends, strict=True) for v in s.hand_on(end)],
        )

    def _tensor(self, key: Hashable, entry: Tensor | Pointer) -> _Slot:
        emitter = current()
        first_guess: _Form = frozenset([0] if isinstance(entry, Scalar) else [])
        form = emitter.forms.get(key, first_guess if _parts(entry) else "product")

        def generalise(to: _Form) -> NoReturn:
            emitter.forms[key] = to
            raise Retrace

        def hand_on_parts(value: Any) -> list[Value]:
            changed = _differing(inner[-1], value)
            if changed is None:
                fits = not form and isinstance(value, Product) and cube.can_accumulate(entry)
                generalise("product" if fits else "dense")
            if not changed <= form:
                generalise(changed | form)
            return _operands(value, form)

        def rebuild_parts(values: Iterator[Value]) -> Any:
            inner.append(_rebuild_parts(entry, form)(values))
            return inner[-1]

        def hand_on_product(value: Any) -> list[Value]:
            assert start
            if not isinstance(value, Product) or not cube.can_accumulate(value):
                generalise("dense")
            if value.storage is not start.storage:
                generalise("dense")
            return [scalars.value(value.is_empty)]

        def hand_on_dense(value: Any) -> list[Value]:
            self._copies.append((view, value))
            return []

        inner: list[Any] = []
        if isinstance(form, frozenset) and _parts(entry):
            return _Slot(_operands(entry, form), rebuild_parts, hand_on_parts)
        if isinstance(entry, Pointer):  # An unrolled copy of this loop had a tensor here.
            raise Unsupported(
                "a variable of this loop is a pointer in one copy and a tensor in another"
            )
        if form == "product" and (start := cube.accumulator(entry)):
            return _Slot(
                [scalars.value(start.is_empty)],
                lambda values: cube.product(
                    start.view, start.shape, Scalar(int1, (), next(values))
                ),
                hand_on_product,
            )
        view = emitter.allocate(entry.dtype, entry.shape)
        vector.assign(view, entry)
        return _Slot([], lambda _: vector.stored(view), hand_on_dense)


def _buffer(name: str, entry: Buffer) -> _Slot:
    loops = current().cursor.loops

    def hand_on(buffer: Buffer) -> list[Value]:
        for storage in buffer.view.storages:
            if len(storage.loops) > len(loops):
                raise Unsupported(f"{name} outlives the iteration that allocated its buffer")
            # Which buffers the variable can name is not known until the body ends.
            storage.exclusive = True
            storage.touch((), ())
        return [_in_any_layout(buffer.view)]

    return _Slot(
        hand_on(entry),
        lambda values: replace(entry, view=replace(entry.view, value=next(values))),
        hand_on,
    )

"""The state of one trace of a kernel: where ops go, on which core, and with what location."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar

from hivm import _hivm, _launch
from hivm._frontend import dtypes, memory
from hivm._frontend.errors import Frames, Unsupported
from hivm._frontend.memory import Position, Space, Storage
from hivm._frontend.values import Core, Shape, View
from hivm._hivm import Attribute, Operation, Type, Value

#: An operand, or a variadic or optional one.
Group: TypeAlias = Value | View | Sequence[Value | View]

MAX_OPS = 100_000
#: The id that the vendor's library, too, uses between the steps of one op.
_STEP_EVENT = "EVENT_ID7"


class Retrace(Exception):
    """The trace has corrected one of its assumptions, and must start again."""


@dataclass
class Traits:
    """Facts about a whole kernel that shape ops before the trace has seen them all."""

    cores: set[Core] = field(default_factory=set)
    #: It calls `sub_vec_id`, so each vector core does work of its own.
    divides_work: bool = False
    flag_ids: set[int] = field(default_factory=set)
    has_workspace: bool = False

    @property
    def is_mixed(self) -> bool:
        return len(self.cores) == 2

    def learn(self, seen: "Traits") -> bool:
        """Adds what a trace has seen. Returns whether that would have changed its ops."""
        is_news = not seen.cores <= self.cores or seen.divides_work > self.divides_work
        is_news |= self.has_workspace and not seen.flag_ids <= self.flag_ids
        self.cores |= seen.cores
        self.divides_work |= seen.divides_work
        self.flag_ids |= seen.flag_ids
        return is_news


@dataclass
class Scope:
    """The outermost `al.scope` that names a core."""

    core: Core
    before: "Cursor"
    after: "Cursor | None" = None
    #: `Emitter.accumulators` at its end.
    accumulators: dict[Storage, object] = field(default_factory=dict)


@dataclass
class Cursor:
    """A place in the IR to which ops can be appended at any later time."""

    marker: Operation
    path: Position = ()
    loops: tuple[Position, ...] = ()
    scope: Scope | None = None
    #: Within `disable_auto_sync=True`.
    manual: bool = False
    #: If not empty, the location of the ops.
    frames: Frames = ()
    count: int = 0

    def advance(self) -> Position:
        self.count += 1
        return (*self.path, self.count)


class Emitter:
    def __init__(self, target: _launch.Target, assumed: Traits, forms: dict[Any, Any]) -> None:
        self.target = target
        self.builder = _hivm.Builder(target.part)
        self.assumed = assumed
        self.seen = Traits()
        #: How loops carry their variables, as far as earlier traces have found out.
        self.forms = forms
        self.frames: Frames = ()
        self.cursor = self.entry = Cursor(self.builder.top())
        self.grid: Sequence[Value] = ()
        self.workspace: Value | None = None
        self.workspace_size = 0
        #: For each buffer in L0C, a token for the product that it holds now.
        self.accumulators: dict[Storage, object] = {}
        #: Counts the ops that touch memory or sync.
        self.effects = 0
        self.needs_inserted_sync = False
        #: The user's flags are checked as they are written, and never mended.
        self.has_own_cross_core_flags = False
        #: The lines of `tl.static_print`. Only the last trace shows them.
        self.printed: list[str] = []
        #: The globals that each function has read.
        self.outer_names: dict[tuple[Any, str], Any] = {}
        #: The base of each pointer that is stored through.
        self.stored_bases: list[Value] = []
        #: The current statement has run a vector op.
        self.vector_is_busy = False
        self._orders_vector_ops = _hivm.orders_vector_ops(target.part)
        self._budget = MAX_OPS
        self._buffers: list[tuple[Storage, Value, Cursor]] = []
        self._constants: dict[tuple[str, str], Value] = {}
        self.keyword = functools.cache(self.builder.keyword)
        self._type = functools.cache(self.builder.scalar_type)

    # Types and attributes

    def type(self, element: dtypes.dtype | Literal["index"]) -> Type:
        return self._type(element if isinstance(element, str) else element._mlir)

    def memref_type(
        self,
        element: dtypes.dtype,
        shape: Sequence[int | None],
        space: Space,
        *,
        any_layout: bool = False,
    ) -> Type:
        attribute = self.keyword("hivm.address_space", space.value)
        return self.builder.memref_type(shape, self.type(element), attribute, any_layout)

    def pipe(self, name: str) -> Attribute:
        return self.keyword("hivm.pipe", f"PIPE_{name}")

    def core_type(self, core: Core) -> Attribute:
        return self.keyword("hivm.tcore_type", core.upper())

    # Places

    @property
    def location(self) -> _hivm.Location:
        return self.builder.location(self.cursor.frames or self.frames)

    def anchor(self) -> Cursor:
        """This place, for ops that are created later."""
        here = self.cursor
        marker, frames = self.builder.marker(here.marker), here.frames or self.frames
        return replace(here, marker=marker, path=here.advance(), frames=frames, count=0)

    @contextlib.contextmanager
    def at(self, cursor: Cursor) -> Iterator[None]:
        outer, self.cursor = self.cursor, cursor
        try:
            yield
        finally:
            self.cursor = outer

    def regions(
        self, op: Operation, *arguments: Sequence[Type], repeats: bool = False
    ) -> list[tuple[Cursor, list[Value]]]:
        """Gives the op that was just created its blocks. Returns their ends and arguments."""
        position = self.cursor.advance()
        loops = (*self.cursor.loops, position) if repeats else self.cursor.loops
        blocks = []
        for index, types in enumerate(arguments):
            marker, values = self.builder.block(op, index, types, [self.location] * len(types))
            path = (*position, index)
            cursor = replace(self.cursor, marker=marker, path=path, loops=loops, count=0)
            blocks.append((cursor, values))
        return blocks

    @contextlib.contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        [(then, _)] = self.regions(self.op("scf.if", condition, regions=2), [])
        with self.at(then):
            yield
            self.op("scf.yield")

    # Ops

    def spend(self) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise Unsupported(f"the kernel unrolls to more than {MAX_OPS} steps; use `range`")

    def op(
        self,
        name: str,
        /,
        *groups: Group,
        results: Sequence[Type] = (),
        regions: int = 0,
        attributes: dict[str, Any] | None = None,
        **more: Any,
    ) -> Operation:
        """An attribute is a unit for None, a dense array for a list and an array for a tuple."""
        self.spend()
        operands = [
            [item.value if isinstance(item, View) else item for item in _items(group)]
            for group in groups
        ]
        everything = (attributes or {}) | more
        return self.builder.create(
            self.cursor.marker, self.location, name, operands, results, everything, regions
        )

    def value(self, name: str, result: Type, /, *groups: Group, **attributes: Any) -> Value:
        return self.op(name, *groups, results=[result], **attributes).results[0]

    def constant(self, number: int | float, element: dtypes.dtype | Literal["index"]) -> Value:
        key = (repr(number), element if isinstance(element, str) else element._mlir)
        if key not in self._constants:
            type = self.type(element)
            with self.at(self.entry):
                attribute = self.builder.number(type, number)
                self._constants[key] = self.value("arith.constant", type, value=attribute)
        return self._constants[key]

    def require(self, core: Core) -> None:
        scope = self.cursor.scope
        if scope and scope.core != core:
            line = (self.cursor.frames or self.frames)[-1].line
            raise Unsupported(
                f"this needs the {core} core on line {line}, which lies in a {scope.core} scope; "
                "pass the data through a buffer or through global memory"
            )
        self.seen.cores.add(core)

    def touch(self, *views: View) -> None:
        position = self.cursor.advance()
        self.effects += 1
        self.needs_inserted_sync |= not self.cursor.manual
        for view in views:
            for storage in view.storages:
                storage.touch(position, self.cursor.loops)
                storage.exclusive |= self.cursor.manual

    def instruction(self, core: Core, name: str, /, *groups: Group, **attributes: Any) -> None:
        """An op of the hivm dialect that reads or writes the views among its operands."""
        self.require(core)
        items = itertools.chain.from_iterable(map(_items, groups))
        self.touch(*(item for item in items if isinstance(item, View)))
        self.op(f"hivm.hir.{name}", *groups, **attributes)

    def vector_instruction(self, name: str, /, *groups: Group, **attributes: Any) -> None:
        if self.vector_is_busy:
            self._order_vector_ops()
        self.vector_is_busy = True
        self.instruction("vector", name, *groups, **attributes)

    # The sync that a kernel with its own flags has no place to write

    def order_steps(self, source: str, destination: str) -> None:
        """Makes one pipe wait for another, unless sync is inserted here anyway."""
        if not self.cursor.manual:
            return
        if source == destination:
            self.op("hivm.hir.pipe_barrier", pipe=self.pipe(source))
            return
        for name in ("set_flag", "wait_flag"):
            self.flag(name, source, destination, _STEP_EVENT)

    def flag(self, name: str, source: str, destination: str, event: str | Value) -> None:
        pipes = {"set_pipe": self.pipe(source), "wait_pipe": self.pipe(destination)}
        if isinstance(event, str):
            pipes["static_event_id"] = self.keyword("hivm.event", event)
        self.op(f"hivm.hir.{name}", () if isinstance(event, str) else event, attributes=pipes)

    def _order_vector_ops(self) -> None:
        if not self._orders_vector_ops:
            self.order_steps("V", "V")

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """For vector ops that no statement shows: orders them against all other vector ops."""
        busy, self.vector_is_busy = self.vector_is_busy, True
        count = self.cursor.count
        yield
        if self.cursor.count != count:
            self._order_vector_ops()
        self.vector_is_busy = busy

    # Buffers

    def allocate(self, element: dtypes.dtype, shape: Shape, space: Space = Space.UB) -> View:
        size = -(-math.prod(shape) * element.primitive_bitwidth // 8)
        anchor = self.anchor()
        storage = Storage(space, size, anchor.loops, anchor.frames)
        value = self.builder.placeholder(anchor.marker, self.memref_type(element, shape, space))
        self._buffers.append((storage, value, anchor))
        return View(element, shape, value, space, frozenset([storage]))

    def subview(
        self,
        view: View,
        offsets: Sequence[int | Value],
        sizes: Sequence[int | Value],
        strides: Sequence[int] | None = None,
    ) -> View:
        """A dynamic size counts as the whole dimension in the shape of the result."""
        strides = strides or [1] * len(sizes)
        marker, location = self.cursor.marker, self.location
        value = self.builder.subview(marker, location, view.value, offsets, sizes, strides)
        shape = [s if isinstance(s, int) else n for s, n in zip(sizes, view.shape, strict=True)]
        return replace(view, shape=tuple(shape), value=value)

    def reshaped(self, view: View, shape: Shape) -> View | None:
        """None if the elements have gaps between them."""
        if shape == view.shape:
            return view
        value = self.builder.reshape(self.cursor.marker, self.location, view.value, shape)
        return replace(view, shape=shape, value=value) if value else None

    def place_buffers(self) -> None:
        addresses: dict[Storage, int] = {}
        for space in Space:
            if used := [s for s, _, _ in self._buffers if s.space == space and s.uses]:
                addresses |= memory.plan(used, _hivm.capacity(self.target.part, space.value))
        self._budget = MAX_OPS + 4 * len(self._buffers)
        for storage, value, anchor in self._buffers:
            self.frames = storage.frames
            start = addresses.get(storage, 0)
            slots = [start + slot * storage.slot_size for slot in range(storage.slots)]
            operands = [self.constant(address, dtypes.int64) for address in slots]
            # The loop around a multi-buffer picks its slot.
            with self.at(anchor if storage.slots > 1 else self.entry):
                value.replace(self.value("hivm.hir.pointer_cast", value.type, operands, ()))


def _items(group: Group) -> Sequence[Value | View]:
    return [group] if isinstance(group, Value | View) else group


active: ContextVar[Emitter] = ContextVar("emitter")
current = active.get

#: The functions that a tensor also has as methods.
METHODS: dict[str, Callable[..., Any]] = {}
BUILTINS: set[Callable[..., Any]] = set()

_P = ParamSpec("_P")
_R = TypeVar("_R")


def builtin(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a function part of the kernel language."""

    @functools.wraps(function)
    def checked(*arguments: _P.args, **named: _P.kwargs) -> _R:
        if active.get(None) is None:
            raise ValueError(
                f"{function.__name__} runs only inside a kernel. Did you forget to add @hivm.jit ?"
            )
        return function(*arguments, **named)

    BUILTINS.add(checked)
    return checked


def method(function: Callable[_P, _R]) -> Callable[_P, _R]:
    result = METHODS[function.__name__] = builtin(function)
    return result

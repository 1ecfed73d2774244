"""Runs a module's kernel for each block, on cores that take turns and meet at cross-core flags."""

import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hivm import _vendor
from hivm._compare.interpreter import (
    COMMON,
    Interpreter,
    Meanings,
    Pointer,
    Run,
    certain,
    may_poll,
    scalar,
)
from hivm._compare.lowered.operands import View
from hivm._compare.memory import Memory
from hivm._compare.values import Value
from hivm._generic_ir import DYNAMIC, Op, Type, Unreadable, affine_maps

MEANINGS = Meanings(COMMON)
MEANINGS.ignore(
    *(f"hivm.hir.{name}" for name in "set_flag wait_flag pipe_barrier get_buf rls_buf".split()),
    *(f"hivm.hir.{name}" for name in "set_mask_norm set_ffts_base_addr anchor dcci".split()),
    *(f"hivm.hir.{name}" for name in "debug init_debug finish_debug".split()),
    *(f"hivm.hir.{name}" for name in "sync_block_lock sync_block_unlock free_lock_var".split()),
    *"hivm.hir.create_sync_block_lock hfusion.barrier hfusion.print hfusion.assert".split(),
)
CUBE = -1


class Module:
    def __init__(self, module: Op) -> None:
        self.symbols = {op.attribute("sym_name").strip('"'): op for op in module.body.ops}
        defined = [op for op in module.body.ops if op.name == "func.func" and op.regions[0]]
        entries = [op for op in defined if op.has("hacc.entry") or op.has("global_kernel")]
        entries = [op for op in entries if not op.has("hivm.backup_function")]
        halves = {op.keyword("hivm.func_core_type"): op for op in entries}
        self.cube = halves.get("AIC") if len(entries) > 1 else None
        others = [op for op in entries if op is not self.cube]
        if len(others) != 1:
            raise Unreadable("the module does not have one kernel")
        #: The whole kernel, or its half for the vector cores.
        self.main = others[0]
        ops = list(self.main.walk())
        # Until its work is divided, a second vector core would only repeat the first.
        is_divided = any(op.name == "hivm.hir.get_sub_block_idx" or _is_mapped(op) for op in ops)
        self.vectors = 2 if self.cube and is_divided else 1
        self.loops_over_blocks = any(op.has("autoblockify.subloop") for op in ops)
        self._marks: dict[Op, dict[str, Op]] = {}

    def marks(self, function: Op) -> dict[str, Op]:
        """By value, the mark that makes it a buffer of both kinds of core."""
        if function not in self._marks:
            marks = (op for op in function.walk() if op.has("hivm.tightly_coupled_buffer"))
            self._marks[function] = {op.operands[0]: op for op in marks if op.operands}
        return self._marks[function]


@dataclass
class Block:
    index: int
    count: int
    memories: dict[Hashable, Memory] = field(default_factory=lambda: defaultdict(Memory))
    #: By receiver, sender and id.
    counters: Counter[tuple[int, int, int]] = field(default_factory=Counter)
    #: By id, the sets that no wait has followed in the order of the text.
    unanswered: Counter[int] = field(default_factory=Counter)
    #: None while there is only one core.
    turns: "_Turns | None" = None


@dataclass
class CoreState:
    #: `CUBE`, or the index of a vector core.
    number: int
    #: How often each loop's body, and each op that rotates through buffers, has run.
    visits: Counter[Op] = field(default_factory=Counter)
    control: int = 0
    atomic: str = "none"


class Core(Interpreter):
    """One call of a function on one core."""

    def __init__(self, run: Run, module: Module, block: Block, state: CoreState, function: Op):
        super().__init__(run, MEANINGS)
        self.module, self.block, self.state, self.function = module, block, state, function
        #: Inside a structured op, the index along each of its loops.
        self.indices: Sequence[Any] = ()
        #: The innermost loop that is running.
        self.iteration = function
        #: Inside `vector.mask`.
        self.mask: Value | None = None

    def visit(self, op: Op) -> int:
        self.state.visits[op] += 1
        return self.state.visits[op] - 1

    def memory(self, *key: Hashable) -> Memory:
        memory = self.block.memories[key]
        memory.bounded = self.run.bounded
        return memory

    def note_store(self, op: Op, memory: Memory, index: Any, dtype: np.dtype[Any]) -> None:
        if (hits := memory.lanes_at_watch(index, dtype)) is not None and hits.any():
            build = _vendor.BUILDS[self.run.target.arch]
            self.run.writers.append((op, build.program_id(self.run.grid, self.block.index)))


class _Turns:
    """Lets one thread run at a time: the first if it can, or else the one that waited longest."""

    def __init__(self, bodies: Sequence[Callable[[], object]]) -> None:
        self.bodies = bodies
        self.may_run = [threading.Semaphore(0) for _ in bodies]
        #: For each thread that has not ended, whether it can go on.
        self.is_ready: dict[int, Callable[[], bool]] = dict.fromkeys(
            range(len(bodies)), lambda: True
        )
        self.current = 0
        self.failure: BaseException | None = None

    def run(self) -> None:
        threads = [
            threading.Thread(target=self._live, args=[i], daemon=True) for i in self.is_ready
        ]
        for thread in threads:
            thread.start()
        self.may_run[0].release()
        for thread in threads:
            thread.join()
        if self.failure:
            raise self.failure

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Lets the others go first."""
        del self.is_ready[own := self.current]
        self.is_ready[own] = is_ready
        self._hand_on()
        self._await_turn(own)

    def _live(self, own: int) -> None:
        try:
            self._await_turn(own)
            with np.errstate(all="ignore"):
                self.bodies[own]()
        except BaseException as failure:
            self.failure = self.failure or failure
        del self.is_ready[own]
        if self.is_ready:
            self._hand_on()

    def _await_turn(self, own: int) -> None:
        self.may_run[own].acquire()
        if self.failure or not self.is_ready[own]():
            raise Unreadable("its cores wait for each other")

    def _hand_on(self) -> None:
        self.current = max(self.is_ready, key=lambda each: (self.is_ready[each](), each == 0))
        self.may_run[self.current].release()


def interpret(op: Op, run: Run) -> None:
    """Raises Unreadable if the module has no meaning that can be computed."""
    module, count = Module(op), math.prod(run.grid)
    if module.loops_over_blocks:
        is_mixed = 'mix_mode = "aiv"' not in module.main.attributes
        cores = run.target.cube_cores if is_mixed else run.target.vector_cores
        if run.only and count > cores:
            raise Unreadable("a block runs several programs")
        count = min(count, cores)
    build, provided = _vendor.BUILDS[run.target.arch], defaultdict[int, Memory](Memory)
    for index in [build.block(run.grid, run.only)] if run.only else range(count):
        provided.clear()
        block, program = Block(index, count), build.program_id(run.grid, index)

        def body(function: Op, number: int, block: Block = block, ids: Any = program) -> Any:
            core = Core(run, module, block, CoreState(number), function)
            arguments = _arguments(function.body.types, run, provided, ids)
            return lambda: core.enter(function.regions[0], arguments)

        bodies = [body(module.main, number) for number in range(module.vectors)]
        if module.cube:
            block.turns = _Turns([body(module.cube, CUBE), *bodies])
            block.turns.run()
        else:
            bodies[0]()


def _arguments(
    types: Sequence[Type], run: Run, provided: dict[int, Memory], program: Sequence[int]
) -> list[Any]:
    """What the launcher provides, then the user's, the grid, and in early stages the program."""
    pointers = sum(isinstance(each, Pointer) for each in run.arguments)
    own = sum(type.is_memref for type in types) - pointers
    own += own > 0 and not types[0].is_memref
    given = [*[None] * own, *run.arguments, *run.grid, *program]
    if len(given) - len(types) not in (0, 3):
        raise Unreadable("the kernel's parameters are not the launch's")
    arguments: list[Any] = []
    for position, (type, value) in enumerate(zip(types, given, strict=False)):
        if isinstance(value, Pointer) != (type.is_memref and position >= own):
            raise Unreadable("the kernel's parameters are not the launch's")
        if isinstance(value, Pointer):
            memory, start = run.memories[value.memory], value.byte
        elif type.is_memref:
            memory, start = provided[position], 0
        else:
            arguments.append(scalar(value or 0, type))
            continue
        rest = max(memory.bytes.size - start, 0) // type.dtype.itemsize
        arguments.append(View.of(memory, type, [rest] * len(type.shape), start, is_shared=True))
    return arguments


def integer(op: Op, value: Value) -> int:
    return int(certain(op, value))


def _result(number: Any, op: Op) -> Value:
    return Value(np.asarray(number, op.outputs[0].dtype))


# Control.


def _is_mapped(op: Op) -> bool:
    return "sub_block" in op.attribute("mapping")


def _own_iterations(it: Core, op: Op, counters: range) -> range:
    """Of a loop that is mapped to the vector cores, each runs its own."""
    if _is_mapped(op) and it.module.vectors > 1:
        return counters[it.state.number :: it.module.vectors]
    return counters


@MEANINGS.of("scf.for")
def _for(it: Core, op: Op, start: Value, end: Value, step: Value, *initial: Any) -> list[Any]:
    carried, dtype = list(initial), start.data.dtype
    counters = range(*(integer(op, each) for each in (start, end, step)))
    outer, it.iteration = it.iteration, op
    for counter in _own_iterations(it, op, counters):
        carried = it.enter(op.regions[0], [Value(np.array(counter, dtype)), *carried])
        it.state.visits[op] += 1
    it.iteration = outer
    return carried


@MEANINGS.of("scf.forall")
def _forall(it: Core, op: Op, *operands: Value) -> None:
    given = iter(operands)
    bounds = [op.integers(f"static{name}") for name in ("LowerBound", "UpperBound", "Step")]
    numbers = [integer(op, next(given)) if each == DYNAMIC else each for (each,) in bounds]
    for counter in _own_iterations(it, op, range(*numbers)):
        it.enter(op.regions[0], [Value(np.array(counter))])


@MEANINGS.of("scf.while")
def _while(it: Core, op: Op, *initial: Any) -> list[Any]:
    if it.run.bounded and any(map(may_poll, op.walk())):
        raise Unreadable("its programs may wait for each other", op)
    tested = it.enter(op.regions[0], initial)
    while certain(op, tested[0]):
        tested = it.enter(op.regions[0], it.enter(op.regions[1], tested[1:]))
    return tested[1:]


@MEANINGS.of("scf.index_switch")
def _switch(it: Core, op: Op, chosen: Value) -> list[Any]:
    cases, key = op.integers("cases"), integer(op, chosen)
    return it.enter(op.regions[1 + cases.index(key) if key in cases else 0])


#: The functions that Triton-Ascend declares and the compiler fills in, by the start of their name.
ROUTINES = Meanings()
ROUTINES.ignore("triton_print", "triton_assert")


@MEANINGS.of("func.call")
def _call(it: Core, op: Op, *operands: Any) -> Any:
    name = op.attribute("callee").strip('@"')
    callee = it.module.symbols[name]
    if callee.regions[0]:
        return Core(it.run, it.module, it.block, it.state, callee).enter(
            callee.regions[0], operands
        )
    if routine := ROUTINES.get(re.sub(r"_\d+$", "", name)):
        return routine(it, op, *operands)
    return it.call_library(op, name, operands, op.outputs[0])


@MEANINGS.of("affine.apply", "affine.min", "affine.max")
def _affine(it: Core, op: Op, *operands: Value) -> Value:
    results = affine_maps(op.attribute("map"))[0](*(integer(op, each) for each in operands))
    return _result(max(results) if op.name == "affine.max" else min(results), op)


# What a core knows of itself.

_QUERIES: dict[str, Callable[[Core], int]] = {
    "hivm.hir.get_block_idx": lambda it: it.block.index,
    "hivm.hir.get_block_num": lambda it: it.block.count,
    "hivm.hir.get_sub_block_idx": lambda it: max(it.state.number, 0),
    "hivm.hir.get_sub_block_num": lambda it: 1 if it.state.number == CUBE else it.module.vectors,
    "hivm.hir.multi_buffer_counter": lambda it: it.state.visits[it.iteration],
}


@MEANINGS.of(*_QUERIES)
def _query(it: Core, op: Op) -> Value:
    if "sub_block" in op.name and it.run.bounded:
        raise Unreadable("the kernel divides its work between the vector cores itself", op)
    return _result(_QUERIES[op.name](it), op)


@MEANINGS.of("hivm.hir.set_ctrl")
def _set_control(it: Core, op: Op) -> None:
    bit = 1 << int(op.attribute("idx"))
    state = it.state
    state.control = (
        state.control | bit if op.attribute("enable") == "true" else state.control & ~bit
    )
    state.atomic = (
        ("add", "max", "min")[state.control >> 9 & 3] if state.control & 7 << 6 else "none"
    )


@MEANINGS.of("hivm.hir.set_atomic")
def _set_atomic(it: Core, op: Op) -> None:
    it.state.atomic = op.keyword("kind")


# Flags between the cube core and its vector cores. Before they are split, the order is the text's.


def _partners(it: Core, op: Op) -> Sequence[int]:
    mode = op.keyword("tsync_instr_mode") + op.keyword("sync_block_mode")
    if mode.startswith(("INTER_BLOCK", "ALL")) and mode != "ALL_SUB_VECTOR" and it.block.count > 1:
        raise Unreadable("a barrier across blocks is not modelled", op)
    if not it.block.turns:
        return []
    if mode.startswith(("INTER", "ALL_")):
        is_cube = it.state.number == CUBE
        return [] if is_cube else [k for k in range(it.module.vectors) if k != it.state.number]
    return range(it.module.vectors) if it.state.number == CUBE else [CUBE]


def _flag(op: Op, operands: Sequence[Value]) -> int:
    static = op.attribute("static_flag_id") or op.attribute("flag_id")
    return int(static) if static else integer(op, operands[0])


@MEANINGS.of("hivm.hir.sync_block_set")
def _set(it: Core, op: Op, *operands: Value) -> None:
    it.block.unanswered[_flag(op, operands)] += 1
    for partner in _partners(it, op):
        it.block.counters[partner, it.state.number, _flag(op, operands)] += 1
    # dav-3510's first flags are a draft, whose waits may come after the reads that they guard.
    if it.block.turns and it.state.number != CUBE:
        it.block.turns.wait_until(lambda: True)


@MEANINGS.of("hivm.hir.sync_block_wait")
def _wait(it: Core, op: Op, *operands: Value) -> None:
    counters, flag = it.block.counters, _flag(op, operands)
    it.block.unanswered[flag] -= 1
    if it.run.bounded and it.block.unanswered[flag] < 0:
        raise Unreadable("it waits for a flag that it sets only further on", op)
    keys = [(it.state.number, partner, flag) for partner in _partners(it, op)]
    if it.block.turns and not all(counters[key] for key in keys):
        it.block.turns.wait_until(lambda: all(counters[key] for key in keys))
    counters.subtract(keys)


@MEANINGS.of("hivm.hir.sync_block")
def _barrier(it: Core, op: Op, *operands: Value) -> None:
    if not op.keyword("sync_block_mode").startswith("BARRIER"):
        _set(it, op, *operands)
        _wait(it, op, *operands)

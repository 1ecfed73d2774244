"""Seeded random kernels, with loops, branches and buffers whose address depends on a counter."""

import itertools
import re
from contextlib import contextmanager
from dataclasses import replace

from laws import Launch, Subject

HEADER = """\
#gm = #hivm.address_space<gm>
!global = memref<?xf32, #gm>
!row = memref<64xf32, strided<[1], offset: ?>, #gm>
!matrix = memref<16x16xf32, strided<[16, 1], offset: ?>, #gm>
!ub = memref<64xf32, #hivm.address_space<ub>>
!l1 = memref<2x1x16x8xf32, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
func.func @k(%n: index, %m: index, %f: index, %x: !global, %y: !global) {
%true = arith.constant true
%one = arith.constant 1.0 : f32
%turns = memref.alloca() : memref<index>"""
BYTES = {"!ub": 256, "!l1": 1024, "!l0c": 1024}
PAIRS = {
    "VECTOR": list(itertools.permutations(["S", "V", "MTE2", "MTE3"], 2)),
    "CUBE": [("MTE2", "MTE1"), ("MTE1", "MTE2"), ("M", "FIX"), ("FIX", "M"), ("FIX", "MTE2")],
}
#: The last is long enough to overflow a cross-core counter.
LAUNCHES = [*map(Launch, itertools.product(range(5), range(3), range(2))), Launch((18, 1, 1))]
SYNC_OP = re.compile(r"hivm\.hir\.(set_flag|wait_flag|pipe_barrier|sync_block_)")


class LoopWriter:
    def __init__(self, generator, cores, sync_share):
        self.random, self.cores, self.sync_share = generator, cores, sync_share
        self.lines = [HEADER]
        self.names = (f"%v{index}" for index in itertools.count())
        #: The counter and bound of each loop around this point.
        self.loops = []
        #: What those loops carry: indices that are 0 or 1, and buffers.
        self.toggles, self.carried = [], []
        self.statements = generator.randint(3, 12)
        self.emit(f"memref.store {self.constant(0)}, %turns[] : memref<index>")
        while self.statements > 0:
            self.statement(depth=0)
        self.lines += ["return", "}"]

    def emit(self, line):
        self.lines.append(line)

    def value(self, op):
        name = next(self.names)
        self.emit(f"{name} = {op}")
        return name

    def constant(self, number):
        return self.value(f"arith.constant {number} : index")

    def arith(self, op, left, right):
        right = self.constant(right) if isinstance(right, int) else right
        return self.value(f"arith.{op} {left}, {right} : index")

    def as_i64(self, index):
        return self.value(f"arith.index_cast {index} : index to i64")

    def condition(self):
        choices = [
            lambda: self.arith("cmpi ne,", "%f", 0),
            lambda: self.arith("cmpi sgt,", "%n", 2),
        ]
        if self.loops:
            counter, bound = self.random.choice(self.loops)
            choices += [
                lambda: self.arith("cmpi eq,", counter, 0),
                lambda: self.arith("cmpi eq,", self.arith("remsi", counter, 2), 0),
                lambda: self.arith("cmpi ne,", self.arith("remsi", counter, 2), 0),
                lambda: self.arith("cmpi slt,", self.arith("addi", counter, 1), bound),
            ]
        return self.random.choice(choices)()

    def slot(self):
        if not self.loops or self.random.random() < 0.4:
            return self.constant(0)
        counter, bound = self.random.choice(self.loops)
        slots = self.random.choice([2, 2, 3])
        linear = self.arith("addi", self.arith("muli", self.loops[0][0], bound), counter)
        choices = [
            lambda: self.arith("remsi", counter, slots),
            lambda: self.arith("remsi", self.arith("addi", counter, 1), slots),
            lambda: self.arith("andi", counter, 1),
            lambda: self.arith("remsi", linear, 2),
            lambda: self.arith("remsi", self.value("memref.load %turns[] : memref<index>"), 2),
            lambda: self.arith("select", f"{self.condition()}, {self.constant(0)}", 1),
            *(lambda toggle=toggle: toggle for toggle in self.toggles),
        ]
        return self.random.choice(choices)()

    def buffer(self, kind, may_straddle=True):
        """Operands of a vector op do not straddle slots, since they may not overlap in part."""
        if kind == "!ub" and self.carried and self.random.random() < 0.4:
            return self.random.choice(self.carried)
        size = BYTES[kind]
        base = int(size * self.random.choice([0, 0, 1, 3, 3, 6, 6, 9] + [3.5] * may_straddle))
        if self.loops and self.random.random() < 0.1:
            addresses = [self.constant(base), self.constant(base + size)]
        else:
            addresses = [self.arith("addi", self.arith("muli", self.slot(), size), base)]
        operands = ", ".join(map(self.as_i64, addresses))
        return self.value(f"hivm.hir.pointer_cast({operands}) : {kind}")

    def tile(self, kind, is_written=False):
        source = "%y" if is_written or self.random.random() < 0.4 else "%x"
        moves = self.loops and self.random.random() < 0.5
        offset = self.arith("muli", self.loops[-1][0] if moves else self.slot(), 256)
        shape = "sizes: [16, 16], strides: [16, 1]"
        if kind == "!row":  # Each vector core has a part of its own.
            core = self.value("hivm.hir.get_sub_block_idx -> i64")
            core = self.value(f"arith.index_cast {core} : i64 to index")
            offset = self.arith("addi", offset, self.arith("muli", core, 64))
            shape = "sizes: [64], strides: [1]"
        return self.value(
            f"memref.reinterpret_cast {source} to offset: [{offset}], {shape} : !global to {kind}"
        )

    def vector_op(self):
        op = self.random.choices(["load", "add", "store", "scalar"], [3, 3, 3, 1])[0]
        a, b = (self.buffer("!ub", may_straddle=op != "add") for _ in range(2))
        match op:
            case "load":
                return f"hivm.hir.load ins({self.tile('!row')} : !row) outs({a} : !ub)"
            case "add":
                return f"hivm.hir.vadd ins({a}, %one : !ub, f32) outs({b} : !ub)"
            case "store":
                return f"hivm.hir.store ins({a} : !ub) outs({self.tile('!row', True)} : !row)"
            case _:
                return f"memref.store %one, {a}[{self.constant(3)}] : !ub"

    def cube_op(self):
        a, b, c = self.buffer("!l1"), self.buffer("!l1"), self.buffer("!l0c")
        match self.random.choice(["load", "multiply", "store"]):
            case "load":
                operands = f"ins({self.tile('!matrix')} : !matrix) outs({a} : !l1)"
                return f"hivm.hir.nd2nz {{dst_continuous}} {operands}"
            case "multiply":
                sizes = ", ".join([self.constant(16)] * 3)
                types = "!l1, !l1, i1, index, index, index"
                return f"hivm.hir.mmadL1 ins({a}, {b}, %true, {sizes} : {types}) outs({c} : !l0c)"
            case _:
                operands = f"ins({c} : !l0c) outs({self.tile('!matrix', True)} : !matrix)"
                return f"hivm.hir.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} {operands}"

    def sync(self, core):
        source, destination = self.random.choice(PAIRS[core])
        event = self.random.choice(["<EVENT_ID0>", "<EVENT_ID1>", self.as_i64(self.slot())])
        flag = f"_flag[<PIPE_{source}>, <PIPE_{destination}>, {event}]"
        barrier = f"pipe_barrier[<PIPE_{self.random.choice(['ALL', 'MTE2'])}>]"
        choices = [["set" + flag, "wait" + flag], [barrier], ["set" + flag], ["wait" + flag]]
        for op in self.random.choices(choices, [6, 4, 1, 1])[0]:
            self.emit(f"hivm.hir.{op}")

    @contextmanager
    def scope(self, core):
        self.emit("scope.scope : () -> () {")
        yield
        self.emit("scope.return")
        self.emit(f"}} {{hivm.tcore_type = #hivm.tcore_type<{core}>}}")

    def body(self, depth):
        for _ in range(self.random.randint(1, 4)):
            self.statement(depth + 1)

    def for_loop(self, depth):
        bound = self.random.choice(["%m" if self.loops else "%n"] * 3 + [self.constant(3)])
        zero, step = self.constant(0), self.constant(1)
        swaps = self.cores == ["VECTOR"] and self.random.random() < 0.3
        counter, toggle, result, *buffers = itertools.islice(self.names, 3 + 2 * swaps)
        first = [f"{toggle} = {zero}"]
        first += [f"{each} = {self.buffer('!ub', may_straddle=False)}" for each in buffers]
        types = ", ".join(["index"] + ["!ub"] * len(buffers))
        self.emit(
            f"{result}:{len(first)} = scf.for {counter} = {zero} to {bound} step {step} "
            f"iter_args({', '.join(first)}) -> ({types}) {{"
        )
        outside = self.loops, self.toggles, self.carried
        self.loops = [*self.loops, (counter, bound)]
        self.toggles, self.carried = [*self.toggles, toggle], [*self.carried, *buffers]
        self.body(depth)
        turns = self.arith("addi", self.value("memref.load %turns[] : memref<index>"), 1)
        self.emit(f"memref.store {turns}, %turns[] : memref<index>")
        self.emit(
            f"scf.yield {', '.join([self.arith('xori', toggle, 1), *buffers[::-1]])} : {types}"
        )
        self.emit("}")
        self.loops, self.toggles, self.carried = outside

    def while_loop(self, depth):
        before, counter = next(self.names), next(self.names)
        self.value(f"scf.while ({before} = {self.constant(0)}) : (index) -> index {{")
        self.emit(f"scf.condition({self.arith('cmpi slt,', before, '%m')}) {before} : index")
        self.emit("} do {")
        self.emit(f"^bb0({counter}: index):")
        self.loops.append((counter, "%m"))
        self.body(depth)
        self.loops.pop()
        self.emit(f"scf.yield {self.arith('addi', counter, 1)} : index")
        self.emit("}")

    def branch(self, depth):
        self.emit(f"scf.if {self.condition()} {{")
        self.body(depth)
        if self.random.random() < 0.4:
            self.emit("} else {")
            self.body(depth)
        self.emit("}")

    def statement(self, depth):
        self.statements -= 1
        if self.statements > 0 and self.random.random() < [0.6, 0.3, 0.2, 0][depth]:
            kinds = [self.for_loop, self.while_loop, self.branch]
            return self.random.choices(kinds, [6, 1, 2 + 4 * depth])[0](depth)
        core = self.random.choice(self.cores)
        with self.scope(core):
            if self.random.random() < self.sync_share:
                self.sync(core)
            self.emit(self.vector_op() if core == "VECTOR" else self.cube_op())


def random_kernel(generator, has_sync):
    """With `has_sync`, it has flags and barriers in random places; otherwise none."""
    target = generator.choice(["dav-2201", "dav-3510"])
    cores = generator.choices([["VECTOR"], ["CUBE"], ["VECTOR", "CUBE"]], [3, 1, 1])[0]
    text = "\n".join(LoopWriter(generator, cores, 0.6 * has_sync).lines)
    return Subject(text, target, LAUNCHES, [], has_data=False)


def damaged(generator, subject):
    """Drops, delays or renumbers one sync op, or drops all the flags between two pipes."""
    lines = subject.text.splitlines()
    at = generator.choice([at for at, line in enumerate(lines) if SYNC_OP.search(line)])
    later = at + 1
    while re.search(r" = (arith|memref|hivm)\.", lines[later]):
        later += 1
    pair = re.search(r"_flag\[<\w+>, <\w+>", lines[at])
    how = generator.choice(["drop", "delay", "renumber", "pair"])
    if how == "delay" and lines[later].lstrip().startswith("hivm."):
        lines.insert(later, lines.pop(at))
    elif how == "renumber" and pair:
        lines[at] = f"{lines[at][: pair.end()]}, <EVENT_ID{generator.randrange(2)}>]"
    elif how == "pair" and pair:
        lines = [line for line in lines if pair[0] not in line]
    else:
        del lines[at]
    return replace(subject, text="\n".join(lines))

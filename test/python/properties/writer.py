"""Writes the values and buffers of a kernel, with seeded sizes, strides and addresses.

Everything that varies at run time derives from the argument `%n`, clamped to `STEPS`. So a few runs
cover all that a proof claims, and no argument makes the kernel illegal.
"""

import itertools
import math
import operator
import random
import re
from dataclasses import dataclass

import ml_dtypes
import numpy as np

STEPS = range(3)
#: On-chip operands, and each of their rows, start at a multiple of so many bytes.
BLOCK = 32
SPACES = {"gm": "gm", "ub": "ub", "l1": "cbuf", "l0c": "cc"}
SPACES |= {"l0a": "ca", "l0b": "cb", "bias": "biasbuf"}
#: The bytes left free on each side of a buffer: room for padding, and for the widest rival.
MARGINS = {"gm": 64, "ub": 192, "l1": 1024, "l0c": 1024}
#: Each on-chip memory starts with so many bytes that belong to no operand.
SPARE = {"ub": 64, "l1": 512, "l0c": 2048}
DTYPES = {
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
}


def bits_of(element):
    return 1 if element == "i1" else 8 * DTYPES[element].itemsize


def per_block(element):
    return 8 * BLOCK // bits_of(element)


def round_up(number, unit):
    return -(-number // unit) * unit


@dataclass(frozen=True)
class Dynamic:
    """An index that the kernel computes, with its value for each of `STEPS`."""

    values: tuple
    op: str = ""
    operands: tuple = ()

    def _combine(self, op, function, other):
        return Dynamic(tuple(function(at(self, n), at(other, n)) for n in STEPS), op, (self, other))

    def __add__(self, other):
        return self if other == 0 else self._combine("addi", operator.add, other)

    def __mul__(self, other):
        return self if other == 1 else self._combine("muli", operator.mul, other)

    __radd__, __rmul__ = __add__, __mul__


STEP = Dynamic(tuple(STEPS))


def at(number, step):
    return number.values[step] if isinstance(number, Dynamic) else number


def largest(number):
    return max(at(number, step) for step in STEPS)


def row_major(shape):
    return [math.prod(shape[d + 1 :]) for d in range(len(shape))]


def memref(space, element, sizes, strides=None, offset=0):
    def spell(number):
        return "?" if isinstance(number, Dynamic) else str(number)

    shape = "".join(f"{spell(size)}x" for size in sizes)
    layout = f"strided<[{', '.join(map(spell, strides or []))}], offset: {spell(offset)}>, "
    return f"memref<{shape}{element}, {layout * bool(strides)}#hivm.address_space<{SPACES[space]}>>"


@dataclass
class Value:
    name: str
    type: str

    def __str__(self):
        return f"{self.name} : {self.type}"


def typed(*values):
    """Such as `%a, %b : f32, f32`."""
    names, types = (", ".join(getattr(each, key) for each in values) for key in ("name", "type"))
    return f"{names} : {types}"


def listed(*values):
    """Such as `%a : f32, %b : f32`. Leaves out None, and puts a list in brackets."""
    return ", ".join(
        f"[{typed(*each)}]" if isinstance(each, list) else str(each) for each in values if each
    )


@dataclass
class Operand(Value):
    #: The op's name for it.
    role: str
    space: str
    element: str
    #: The first element's place in its memory, or in `argument`, in bytes.
    start: object
    sizes: list
    strides: list
    #: The bytes that nothing else uses.
    room: range
    argument: Value = None

    def narrow_to(self, indices):
        """For an op that touches one element."""
        offset = sum(map(operator.mul, indices, self.strides))
        self.start += offset * (bits_of(self.element) // 8)
        self.sizes = [1] * len(indices)


class Writer:
    def __init__(self, seed, chips):
        self.random = random.Random(seed)
        self.target = self.random.choice(chips)
        self.numbers = np.random.default_rng(self.random.getrandbits(32))
        self.is_dynamic = self.random.random() < 0.5
        #: Ops without side effects, which every core may run, by the name of their result.
        self.definitions = {}
        #: Functions that the kernel calls.
        self.functions = []
        self.arguments, self.arrays, self.operands = [], [], []
        #: What each on-chip memory holds at the start.
        self.images = {space: self.noise(size) for space, size in SPARE.items()}
        self.images["ub"][:] = 0
        self._known = {}
        self._names = (f"%v{index}" for index in itertools.count())

    def choose(self, *choices):
        return self.random.choice(choices)

    def noise(self, count, element=None, values=None):
        """Bytes that are a modest positive number in every type, or elements from `values`."""
        contents = self.numbers.integers(0x38, 0x40, count, np.uint8)
        if values:
            elements = contents.view(DTYPES[element])
            elements[:] = self.numbers.integers(values.start, values.stop, len(elements))
        return contents

    def number(self, low, high, unit=1):
        """A multiple of `unit`, from `low` to `high` of them. It may vary at run time."""
        reach = (high - low) // STEPS[-1]
        if not (self.is_dynamic and reach and self.random.random() < 0.7):
            return self.random.randint(low, high) * unit
        slope = self.random.randint(1, reach)
        first = self.random.randint(low, high - slope * STEPS[-1])
        if self.choose(False, True):
            first, slope = first + slope * STEPS[-1], -slope
        return STEP * (slope * unit) + first * unit

    def unequal_rows(self, sizes):
        """`sizes`, and the same with shorter rows. No type shows the difference."""
        shorter = self.number(1, max(1, min(at(sizes[-1], step) for step in STEPS) - 1))
        return [[*sizes[:-1], self.unknown(size)] for size in (sizes[-1], shorter)]

    def maybe_empty(self, high):
        """A size that is 0 in one launch, as in the tail of a masked kernel."""
        self.is_dynamic = True
        return STEP * self.random.randint(1, high // STEPS[-1])

    def unknown(self, number):
        """The same number, but not a constant in a type."""
        return (
            number if isinstance(number, Dynamic) else Dynamic((number,) * len(STEPS), "constant")
        )

    def shape(self, element, rank=None):
        """Rows of up to three blocks, which seldom end with a block."""
        outer = [self.number(1, 3) for _ in range((rank or self.choose(1, 1, 2, 2, 3)) - 1)]
        return [*outer, self.number(2, 3 * per_block(element))]

    def define(self, op, type, suffix=None):
        line = op + (f" : {type}" if suffix is None else suffix)
        if line not in self._known:
            self._known[line] = Value(next(self._names), type)
            self.definitions[self._known[line].name] = line
        return self._known[line]

    def definitions_for(self, lines):
        """Those that the lines need, each before its uses."""
        needed = {}

        def visit(text):
            for name in re.findall(r"%v\d+", text):
                if name not in needed:
                    visit(self.definitions[name])
                    needed[name] = f"{name} = {self.definitions[name]}"

        visit("\n".join(lines))
        return list(needed.values())

    def query(self, op):
        number = self.define(f"hivm.hir.{op}", "i64", " -> i64")
        return self.define(f"arith.index_cast {number}", "index", " to index")

    def is_first_core(self):
        core = self.query("get_sub_block_idx")
        return self.define(f"arith.cmpi eq, {core.name}, {self.index(0)}", "i1", " : index")

    def scalar(self, number, type="index"):
        if isinstance(number, Dynamic) and number.op == "constant":
            number = number.values[0]
        if not isinstance(number, Dynamic):
            return self.define(f"arith.constant {float(number) if 'f' in type else number}", type)
        if type != "index":
            source = self.scalar(number)
            return self.define(f"arith.index_cast {source}", type, f" to {type}")
        if number == STEP:
            above = self.define(f"arith.maxsi %n, {self.index(STEPS[0])}", type)
            return self.define(f"arith.minsi {above.name}, {self.index(STEPS[-1])}", type)
        return self.define(f"arith.{number.op} {', '.join(map(self.index, number.operands))}", type)

    def scalars(self, numbers, type):
        return [self.scalar(number, type) for number in numbers]

    def index(self, number):
        return self.scalar(number).name

    def condition(self):
        if not self.is_dynamic:
            return self.scalar(self.choose(0, 1), "i1")
        return self.define(f"arith.cmpi eq, {self.index(STEP)}, {self.index(1)}", "i1", " : index")

    def mixed_list(self, numbers):
        return ", ".join(self.index(n) if isinstance(n, Dynamic) else str(n) for n in numbers)

    def pointer(self, space, element, sizes, address):
        """`address` is a number, or a value of type i64."""
        address = address if isinstance(address, Value) else self.scalar(address, "i64")
        dynamic = self.mixed_list(size for size in sizes if isinstance(size, Dynamic))
        op = f"hivm.hir.pointer_cast({address.name})" + f" [{dynamic}]" * bool(dynamic)
        return self.define(op, memref(space, element, sizes))

    def reinterpret(self, source, space, element, offset, sizes, strides):
        """`offset` is a number, or a value of type index."""
        is_value = isinstance(offset, Value)
        type = memref(space, element, sizes, strides, STEP if is_value else offset)
        op = (
            f"memref.reinterpret_cast {source.name} to "
            f"offset: [{offset.name if is_value else self.mixed_list([offset])}], "
            f"sizes: [{self.mixed_list(sizes)}], strides: [{self.mixed_list(strides)}]"
        )
        return self.define(op, type, f" : {source.type} to {type}")

    def argument(self, element, contents):
        """A buffer in global memory, which starts with these bytes."""
        self.arguments.append(Value(f"%g{len(self.arguments)}", memref("gm", element, [STEP])))
        self.arrays.append(contents.view(DTYPES[element]))
        return self.arguments[-1]

    def zeros(self, element, count):
        return self.argument(element, np.zeros(count * bits_of(element) // 8, np.uint8))

    def array(self, element, count, values=None):
        return self.argument(element, self.noise(count * bits_of(element) // 8, element, values))

    def gm(self, role, element, sizes, spacing=1, seen_as=None):
        """Rows of any alignment, with elements `spacing` apart. The view may claim other sizes."""
        pitches = [largest(size) + self.number(0, 5) for size in sizes]
        strides = [stride * spacing for stride in row_major(pitches)]
        width, margin = bits_of(element) // 8, MARGINS["gm"]
        offset = self.number(0, 9) + margin // width
        end = round_up(largest(offset + sizes[0] * strides[0]) * width + margin, 8)
        argument = self.argument(element, self.noise(end))
        sizes = seen_as or sizes
        view = self.reinterpret(argument, "gm", element, offset, sizes, strides)
        return self._add(view, role, "gm", element, offset * width, sizes, strides, end, argument)

    def table(self, role, element, count):
        """A whole argument, for an op that takes only a base address."""
        width = bits_of(element) // 8
        argument = self.array(element, count)
        return self._add(argument, role, "gm", element, 0, [count], [1], count * width, argument)

    def dense(self, role, space, element, sizes, values=None):
        """An allocation of its own. With `values`, it holds integers from that range."""
        count = math.prod(map(largest, sizes))
        address, room = self._allocate(space, element, count, values)
        view = self.pointer(space, element, sizes, address)
        return self._add(view, role, space, element, address, sizes, row_major(sizes), room)

    def rows(self, role, element, sizes, values=None, space="ub", slack=0, spacing=1):
        """Aligned rows, each with room for `slack` more elements, in one of three kinds of view."""
        block = per_block(element)
        if len(sizes) == 1 and not slack and spacing == 1 and self.choose(False, True):
            return self.dense(role, space, element, sizes, values)
        shape = [largest(size) + self.choose(0, 0, 1) for size in sizes[:-1]]
        shape.append(round_up(largest(sizes[-1]) * spacing + slack, block))
        shape[-1] += self.number(0, 2, block) if len(sizes) > 1 else 0
        strides = [*row_major(shape)[:-1], spacing]
        skipped = self.number(0, 2, block if len(sizes) == 1 else 1)
        shape[0] = largest(shape[0] + skipped)
        offset, count = skipped * row_major(shape)[0], math.prod(map(largest, shape))
        address, room = self._allocate(space, element, count, values)
        if isinstance(shape[-1], Dynamic) or spacing > 1 or self.choose(False, True):
            whole = self.pointer(space, element, [count], address)
            view = self.reinterpret(whole, space, element, offset, sizes, strides)
        else:
            whole = self.pointer(space, element, shape, address)
            type = memref(space, element, sizes, strides, offset)
            lists = ([skipped] + [0] * (len(sizes) - 1), sizes, [1] * len(sizes))
            op = " ".join(f"[{self.mixed_list(each)}]" for each in lists)
            view = self.define(
                f"memref.subview {whole.name}{op}", type, f" : {whole.type} to {type}"
            )
        start = Dynamic(tuple(at(address, n) + at(offset, n) // block * BLOCK for n in STEPS))
        return self._add(view, role, space, element, start, sizes, strides, room)

    def scratch(self, element):
        """A `temp_buffer` clause."""
        sizes = [self.number(1, 4, per_block(element))]
        return f"temp_buffer({self.dense('temp_buffer', 'ub', element, sizes)})"

    def _allocate(self, space, element, count, values):
        unit = BLOCK if space == "ub" else 512
        first, margin = len(self.images[space]), MARGINS[space]
        shift = self.number(0, 2, unit) if self.random.random() < 0.3 else 0
        size = round_up(count * bits_of(element), 8 * unit) // 8 + largest(shift) + 2 * margin
        self.images[space] = np.concatenate([self.images[space], self.noise(size, element, values)])
        return shift + (first + margin), range(first, first + size)

    def _add(self, view, role, space, element, start, sizes, strides, room, argument=None):
        room = range(room) if argument else room
        self.operands.append(
            Operand(
                view.name, view.type, role, space, element, start, sizes, strides, room, argument
            )
        )
        return self.operands[-1]

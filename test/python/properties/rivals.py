"""Small accesses on another pipe, and the places around an operand at which to try them."""

import itertools
from dataclasses import dataclass

from frame import TO_ROWS, multiply
from writer import BLOCK, at, bits_of, round_up


@dataclass
class Rival:
    core: str
    pipe: str
    writes: bool
    #: In bytes. Its place is a multiple of `alignment`.
    width: int
    alignment: int
    #: Takes its place, as a value that counts in `alignment`s, and returns its text.
    write: object

    def __str__(self):
        return f"{self.pipe} {'writing' if self.writes else 'reading'}"


def scalar_rivals(w, core, width, zero, memory):
    yield Rival(core, "S", True, width, width, lambda p: f"memref.store {zero}, {memory(p)}")
    yield Rival(core, "S", False, width, width, lambda p: f"%rival = memref.load {memory(p)}")


def transfer(op, source, destination):
    return f"hivm.hir.{op} ins({source}) outs({destination})"


def on_chip(w, space, element, sizes, alignment):
    def view(place):
        address = w.define(f"arith.muli {place.name}, {w.index(alignment)}", "index")
        return w.pointer(
            space, element, sizes, w.define(f"arith.index_cast {address}", "i64", " to i64")
        )

    return view


def in_ub(w, operand):
    """They write zeros, which are valid as indices too."""
    block, spare = on_chip(w, "ub", "i32", [8], BLOCK), w.pointer("ub", "i32", [8], BLOCK)
    far = w.reinterpret(w.zeros("i32", 8), "gm", "i32", 0, [8], [1])
    whole = w.pointer("ub", "i8", [len(w.images["ub"])], 0)
    zero = w.scalar(0, "i8").name
    yield from scalar_rivals(
        w, "VECTOR", 1, zero, lambda p: f"{whole.name}[{p.name}] : {whole.type}"
    )
    for pipe, writes, write in [
        ("MTE2", True, lambda p: transfer("load", far, block(p))),
        ("MTE3", False, lambda p: transfer("store", block(p), far)),
        ("V", True, lambda p: transfer("vbrc", w.scalar(0, "i32"), block(p))),
        ("V", False, lambda p: transfer("copy", block(p), spare)),
    ]:
        yield Rival("VECTOR", pipe, writes, BLOCK, BLOCK, write)


def in_l1(w, operand):
    block, tile = (on_chip(w, "l1", "f16", sizes, BLOCK) for sizes in ([16], [1, 1, 16, 16]))
    far = w.reinterpret(w.zeros("f16", 16), "gm", "f16", 0, [16], [1])
    spare = w.pointer("l0c", "f32", [1, 1, 16, 16], 0)
    narrow = "fixpipe {pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>}"
    yield Rival("CUBE", "MTE2", True, BLOCK, BLOCK, lambda p: transfer("load", far, block(p)))
    yield Rival("CUBE", "FIX", True, 512, BLOCK, lambda p: transfer(narrow, spare, tile(p)))
    yield Rival(
        "CUBE", "MTE1", False, 512, BLOCK, lambda p: multiply(w, tile(p), tile(p), spare, [16] * 3)
    )
    if w.target == "dav-2201":
        yield Rival("CUBE", "MTE3", False, BLOCK, BLOCK, lambda p: transfer("copy", block(p), far))


def in_l0c(w, operand):
    tile, spare = (
        on_chip(w, "l0c", "f32", [1, 1, 16, 16], 64),
        w.pointer("l1", "f16", [1, 1, 16, 16], 0),
    )
    row = w.reinterpret(w.zeros("f32", 16), "gm", "f32", 0, [1, 16], [16, 1])
    yield Rival("CUBE", "M", True, 1024, 64, lambda p: multiply(w, spare, spare, tile(p), [16] * 3))
    yield Rival("CUBE", "FIX", False, 64, 64, lambda p: f"{TO_ROWS} ins({tile(p)}) outs({row})")


def in_gm(w, operand, core):
    element, whole = operand.element, operand.argument
    width = bits_of(element) // 8

    def cell(place, rank=1):
        return w.reinterpret(whole, "gm", element, place, [1] * rank, [1] * rank)

    zero = w.scalar(0, element).name
    yield from scalar_rivals(
        w, core, width, zero, lambda p: f"{whole.name}[{p.name}] : {whole.type}"
    )
    near = w.pointer("ub" if core == "VECTOR" else "l1", element, [1], 0)
    yield Rival(core, "MTE2", False, width, width, lambda p: transfer("load", cell(p), near))
    if core == "VECTOR":
        yield Rival(core, "MTE3", True, width, width, lambda p: transfer("store", near, cell(p)))
    elif element == "f32":
        tile = w.pointer("l0c", "f32", [1, 1, 16, 16], 0)
        yield Rival(
            core, "FIX", True, width, width, lambda p: f"{TO_ROWS} ins({tile}) outs({cell(p, 2)})"
        )


def rivals_of(w, op, operand):
    if operand.space == "gm":
        found = in_gm(w, operand, op.core)
    else:
        found = {"ub": in_ub, "l1": in_l1, "l0c": in_l0c}[operand.space](w, operand)
    return [rival for rival in found if rival.core != op.core or rival.pipe not in op.pipes]


def edges(operand, step):
    """In bytes: where the view starts and ends, and each gap after its first row or plane."""
    sizes, strides = (
        [at(each, step) for each in numbers] for numbers in (operand.sizes, operand.strides)
    )
    reach, found = 1, {0}
    for size, stride in zip(reversed(sizes), reversed(strides), strict=True):
        if size > 1 and stride > reach:
            found |= {reach, stride, (size - 1) * stride}
        reach += (size - 1) * stride
    return {
        at(operand.start, step) + round_up(each * bits_of(operand.element), 8) // 8
        for each in {*found, reach}
    }


def places_around(edge, rival):
    """The last place that ends by the edge, the first that starts from it, and their neighbours."""
    before, after = (edge - rival.width) // rival.alignment, -(-edge // rival.alignment)
    return {before, before + 1, after - 1, after}


def places(operand, rival, step, races):
    """Both sides of each edge of the view and of its blocks, and of each edge that `races` shows.

    An op may touch more or less than its view. So where `races(place)` differs between two
    neighbouring places, bisection finds the executor's own edge.
    """
    own = edges(operand, step)
    if operand.space != "gm":
        own |= {round_up(edge, BLOCK) for edge in own}
    first = operand.room.start // rival.alignment
    last = (operand.room.stop - rival.width) // rival.alignment
    found = {
        place for edge in own for place in places_around(edge, rival) if first <= place <= last
    }
    # What an op indexes lies anywhere in its view.
    samples = (
        range(first, last, 3) if operand.argument and operand.name == operand.argument.name else []
    )
    for low, high in itertools.pairwise(sorted({first, *found, *samples, last})):
        if races(low) == races(high):
            continue
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if races(middle) == races(low) else (low, middle)
        found |= {low, high}
    return sorted(found)

"""Small accesses on another pipe, and the places around an operand at which to try them."""

import itertools
from dataclasses import dataclass

from frame import TO_ROWS, multiply
from writer import BLOCK, at, bits_of, round_up

TILE = [1, 1, 16, 16]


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


def scalar_rivals(w, core, whole, element):
    width, zero = bits_of(element) // 8, w.scalar(0, element).name
    for writes, op in [(True, f"memref.store {zero},"), (False, "%rival = memref.load")]:
        line = f"{op} {whole.name}[PLACE] : {whole.type}"
        yield Rival(core, "S", writes, width, width, lambda p, s=line: s.replace("PLACE", p.name))


def transfer(op, source, destination):
    return f"hivm.hir.{op} ins({source}) outs({destination})"


def on_chip(w, space, element, sizes, alignment):
    def view(place):
        offset = w.define(f"arith.muli {place.name}, {w.index(alignment)}", "index")
        address = w.define(f"arith.index_cast {offset}", "i64", " to i64")
        return w.pointer(space, element, sizes, address)

    return view


def in_ub(w):
    """They write zeros, which are valid as indices too."""
    block, spare = on_chip(w, "ub", "i32", [8], BLOCK), w.pointer("ub", "i32", [8], BLOCK)
    far = w.reinterpret(w.zeros("i32", 8), "gm", "i32", 0, [8], [1])
    yield from scalar_rivals(w, "VECTOR", w.pointer("ub", "i8", [len(w.images["ub"])], 0), "i8")
    for pipe, writes, write in [
        ("MTE2", True, lambda p: transfer("load", far, block(p))),
        ("MTE3", False, lambda p: transfer("store", block(p), far)),
        ("V", True, lambda p: transfer("vbrc", w.scalar(0, "i32"), block(p))),
        ("V", False, lambda p: transfer("copy", block(p), spare)),
    ]:
        yield Rival("VECTOR", pipe, writes, BLOCK, BLOCK, write)


def in_l1(w):
    block, tile = (on_chip(w, "l1", "f16", sizes, BLOCK) for sizes in ([16], TILE))
    far = w.reinterpret(w.zeros("f16", 16), "gm", "f16", 0, [16], [1])
    spare = w.pointer("l0c", "f32", TILE, 0)
    narrow = "fixpipe {pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>}"
    for pipe, writes, width, write in [
        ("MTE2", True, BLOCK, lambda p: transfer("load", far, block(p))),
        ("FIX", True, 512, lambda p: transfer(narrow, spare, tile(p))),
        ("MTE1", False, 512, lambda p: multiply(w, tile(p), tile(p), spare, [16] * 3)),
    ]:
        yield Rival("CUBE", pipe, writes, width, BLOCK, write)
    if w.target == "dav-2201":
        yield Rival("CUBE", "MTE3", False, BLOCK, BLOCK, lambda p: transfer("copy", block(p), far))


def in_l0c(w):
    tile, spare = on_chip(w, "l0c", "f32", TILE, 64), w.pointer("l1", "f16", TILE, 0)
    row = w.reinterpret(w.zeros("f32", 16), "gm", "f32", 0, [1, 16], [16, 1])
    yield Rival("CUBE", "M", True, 1024, 64, lambda p: multiply(w, spare, spare, tile(p), [16] * 3))
    yield Rival("CUBE", "FIX", False, 64, 64, lambda p: f"{TO_ROWS} ins({tile(p)}) outs({row})")


def in_gm(w, core, whole, element):
    def cell(place, rank=1):
        return w.reinterpret(whole, "gm", element, place, [1] * rank, [1] * rank)

    width = bits_of(element) // 8
    near = w.pointer("ub" if core == "VECTOR" else "l1", element, [1], 0)
    yield from scalar_rivals(w, core, whole, element)
    yield Rival(core, "MTE2", False, width, width, lambda p: transfer("load", cell(p), near))
    if core == "VECTOR":
        yield Rival(core, "MTE3", True, width, width, lambda p: transfer("store", near, cell(p)))
    elif element == "f32":
        head = f"{TO_ROWS} ins({w.pointer('l0c', 'f32', TILE, 0)})"
        yield Rival(core, "FIX", True, width, width, lambda p: f"{head} outs({cell(p, 2)})")


def rivals_of(w, op, operand):
    if operand.space == "gm":
        found = in_gm(w, op.core, operand.argument, operand.element)
    else:
        found = {"ub": in_ub, "l1": in_l1, "l0c": in_l0c}[operand.space](w)
    return [rival for rival in found if rival.core != op.core or rival.pipe not in op.pipes]


def edges(operand, step):
    """In bytes: where the view starts and ends, and the gaps after its first row or plane."""
    reach, found = 1, {0}
    for size, stride in zip(operand.sizes[::-1], operand.strides[::-1], strict=True):
        size, stride = max(1, at(size, step)), at(stride, step)
        if size > 1 and stride > reach:
            found |= {reach, stride, (size - 1) * stride}
        reach += (size - 1) * stride
    start, bits = at(operand.start, step), bits_of(operand.element)
    return {start + round_up(elements * bits, 8) // 8 for elements in {*found, reach}}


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
    room = range(first, last + 1)
    found = {place for edge in own for place in places_around(edge, rival) if place in room}
    # What an op indexes lies anywhere in its table.
    is_table = operand.argument and operand.name == operand.argument.name
    samples = room[::2] if is_table else []
    for low, high in itertools.pairwise(sorted({first, *found, *samples, last})):
        if races(low) == races(high):
            continue
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if races(middle) == races(low) else (low, middle)
        found |= {low, high}
    return sorted(found)

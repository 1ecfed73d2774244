"""Transfers that keep the layout, and scalar accesses."""

from writer import per_block

from .registry import A2, A5, Op, forms

ELEMENTS = ("i8", "f16", "f32")


def shapes(w, element, form, rank=None):
    """Of the source and the destination, and the larger one. The source decides how much moves."""
    sizes = w.shape(element, rank)
    if form == "empty":
        sizes[w.random.randrange(len(sizes))] = w.maybe_empty(6)
    long, short = w.unequal_rows(sizes)
    if form == "longer source":
        return long, short, sizes
    return (short, long, sizes) if form == "longer destination" else (sizes, sizes, sizes)


@forms(
    "load",
    form=[
        *("plain", "strided source", "strided destination", "longer source", "longer destination"),
        *("left", "right", "first element", "null", "unpadded left", "init_out_buffer", "empty"),
    ],
)
def load(w, name, form):
    element = w.choose(*ELEMENTS)
    block = per_block(element)
    rank = 1 if form == "strided destination" else None
    source, destination, _ = shapes(w, element, form, rank)
    value = f"pad_value = {w.scalar(1, element)}"
    left = f"left_padding_num = {w.scalar(w.number(0, 2, block) if w.is_dynamic else block)}"
    right = f"right_padding_num = {w.scalar(w.number(1, block))}"
    clauses = {
        "longer destination": f"pad_mode = <PadValue> {value}",
        "left": f"pad_mode = <PadValue> {value} {left}",
        "right": f"pad_mode = <PadValue> {value} {right}",
        "empty": f"pad_mode = <PadValue> {value}",
        "first element": "pad_mode = <PadFirstElem>",
        "null": "pad_mode = <PadNull>",
        "unpadded left": left,
        "init_out_buffer": f"pad_mode = <PadValue> {value} init_out_buffer = true",
    }.get(form, "")
    src = w.gm("src", element, source, 3 if form == "strided source" else 1)
    spacing = block if form == "strided destination" else 1
    dst = w.rows("dst", element, destination, slack=3 * block, spacing=spacing)
    return Op(f"{name} ins({src}) outs({dst}) {clauses}", ("MTE2",))


@forms("load copy", space=["l1"])
@forms("copy", space=["ub"])
def from_global(w, name, space):
    element = w.choose(*ELEMENTS)
    sizes = w.shape(element, w.choose(1, 2))
    src, dst = w.gm("src", element, sizes), w.rows("dst", element, sizes, space=space)
    return Op(f"{name} ins({src}) outs({dst})", ("MTE2",), "CUBE" if space == "l1" else "VECTOR")


@forms("store", form=["plain", "strided", "longer source", "longer destination", "atomic", "mode"])
@forms("store", form=["empty"])
@forms("copy", form=["plain"])
def store(w, name, form):
    element = w.choose(*ELEMENTS)
    source, destination, sizes = shapes(w, element, form)
    src = w.rows("src", element, source)
    dst = w.gm("dst", element, sizes, 3 if form == "strided" else 1, seen_as=destination)
    text, kind = f"{name} ins({src}) outs({dst})", w.choose("add", "max", "min")
    if form == "atomic":
        text += f" atomic = <{kind}>"
    if form == "mode":
        switch = f"hivm.hir.set_atomic kind = <{{}}>[type = {element}]"
        text = "\n".join([switch.format(kind), text, switch.format("none")])
    return Op(text, ("MTE3",))


@forms("copy", chips=A2, source=["l1"])
@forms("copy", chips=A5, source=["ub"])
def copy_across_l1(w, name, source):
    element = w.choose(*ELEMENTS)
    sizes = [w.number(1, 3), w.number(1, 3, per_block(element))]
    src = w.rows("src", element, sizes, space=source)
    if source == "l1":
        return Op(f"{name} ins({src}) outs({w.gm('dst', element, sizes)})", ("MTE3",), "CUBE")
    dst = w.rows("dst", element, sizes, space="l1")
    return Op(f"{name} ins({src}) outs({dst})", ("MTE3",))


@forms("copy", form=["within ub", "longer source", "longer destination"])
def copy_within_ub(w, name, form):
    element = w.choose(*ELEMENTS)
    source, destination, _ = shapes(w, element, form)
    src = w.rows("src", element, source)
    dst = w.rows("dst", element, destination, slack=3 * per_block(element))
    padding = f"pad_mode = <PadValue> pad_value = {w.scalar(1, element)}"
    return Op(f"{name} ins({src}) outs({dst}) {padding * (form == 'longer destination')}")


@forms("memref.copy", source=["gm", "ub"], destination=["ub"])
@forms("memref.copy", source=["ub"], destination=["gm"])
def memref_copy(w, name, source, destination):
    element = w.choose(*ELEMENTS)
    sizes = w.shape(element)
    src, dst = (
        (w.gm if space == "gm" else w.rows)(role, element, sizes)
        for role, space in [("source", source), ("target", destination)]
    )
    pipe = "MTE2" if source == "gm" else "MTE3" if destination == "gm" else "V"
    return Op(f"{name} {src.name}, {dst.name} : {src.type} to {dst.type}", (pipe,))


@forms("memref.load memref.store", space=["gm", "ub"])
def scalar_access(w, name, space):
    element = w.choose(*ELEMENTS)
    sizes = [3, w.choose(5, 12)]
    view = (w.gm if space == "gm" else w.rows)("memref", element, sizes)
    indices = [w.number(0, size - 1) for size in sizes]
    place = f"{view.name}[{', '.join(map(w.index, indices))}] : {view.type}"
    view.narrow_to(indices)
    if name == "memref.load":
        return Op(f"%loaded = {name} {place}", ("S",))
    return Op(f"{name} {w.scalar(1, element).name}, {place}", ("S",))


@forms("debug")
def debug(w, name):
    attributes = 'debugtype = "assert", prefix = "", hex = false'
    return Op(f"{name} {{{attributes}}} {w.rows('arg', 'i32', w.shape('i32'))}", ("S",))

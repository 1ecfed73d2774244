"""Vector ops that move data between places: broadcasts, reductions, scans and shuffles."""

from writer import STEPS, at, per_block, typed

from .registry import Op, forms

FLOATS = ("f16", "f32")


def replaced(sizes, axis, size):
    return [size if d == axis else own for d, own in enumerate(sizes)]


def draw(w, rank=None):
    """An element type, a shape and one of its axes."""
    element = w.choose(*FLOATS)
    sizes = w.shape(element, rank)
    return element, sizes, w.random.randrange(len(sizes))


def maybe_scratch(w, element):
    return w.scratch(element) if w.choose(False, True) else ""


@forms("vbrc", source=["scalar", "view"])
def broadcast(w, name, source):
    element, sizes, axis = draw(w)
    dst = w.rows("dst", element, sizes)
    if source == "scalar":
        return Op(f"{name} ins({w.scalar(1, element)}) outs({dst})")
    src = w.rows("src", element, replaced(sizes, axis, 1))
    return Op(f"{name} ins({src}) outs({dst}) {w.scratch(element)} broadcast_dims = [{axis}]")


@forms("vbrc", space=["l1"])
def fill_l1(w, name, space):
    dst = w.dense("dst", space, "f16", [w.number(1, 4, per_block("f16"))])
    return Op(f"{name} ins({w.scalar(1, 'f16')}) outs({dst})", ("MTE2",), "CUBE")


@forms("varange", rank=[1, 2])
def arange(w, name, rank):
    dst = w.rows("dst", "i32", w.shape("i32", rank))
    strides = ", ".join(w.index(w.number(1, 5)) for _ in range(rank))
    return Op(f"{name} offset[{w.index(w.number(0, 9))}] strides[{strides}] outs({dst})")


@forms("vreduce", form=["value", "position", "given indices"])
def reduce(w, name, form):
    element, sizes, axis = draw(w)
    kind = w.choose("sum", "max") if form == "value" else "max_with_index_left"
    src = w.rows("src", element, sizes)
    indices = f"indices({w.rows('indices', 'i32', sizes)})" if form == "given indices" else ""
    elements = [element] if form == "value" else [element, "i32"]
    outs = typed(*(w.rows("dst", each, replaced(sizes, axis, 1)) for each in elements))
    scratch = w.scratch(element) if form == "value" else maybe_scratch(w, element)
    return Op(f"{name} <{kind}> ins({src}) {indices} outs({outs}) {scratch} reduce_dims = [{axis}]")


@forms("vcumsum vcumprod vcummax vcummin")
def scan(w, name):
    element, sizes, axis = draw(w)
    src, dst = w.rows("src", element, sizes), w.rows("dst", element, sizes)
    options = f"cum_dims = [{axis}] reverse = {w.choose('false', 'true')}"
    return Op(f"{name} ins({src}) outs({dst}) {w.scratch(element)} {options}")


@forms("vsort", positions=[False, True])
def sort(w, name, positions):
    element, sizes, _ = draw(w)
    src = w.rows("src", element, sizes)
    outs = typed(*(w.rows("dst", each, sizes) for each in [element, "i32"][: 1 + positions]))
    options = f"descending = {w.choose('false', 'true')} sort_axis = {len(sizes) - 1}"
    return Op(f"{name} ins({src}) outs({outs}) {options} {w.scratch(element)}")


@forms("vtranspose", order=[[1, 0], [1, 0, 2], [2, 1, 0]])
def transpose(w, name, order):
    element, sizes, _ = draw(w, len(order))
    src, dst = w.rows("src", element, sizes), w.rows("dst", element, [sizes[d] for d in order])
    scratch = w.scratch(element) if len(order) == 2 else ""
    return Op(f"{name} ins({src}) outs({dst}) {scratch} permutation = {order}")


@forms("vbrc vtranspose vflip", longer=["source", "destination"])
def unequal_sizes(w, name, longer):
    """Both views have room for the longer rows."""
    element, sizes, _ = draw(w, 3)
    shapes = w.unequal_rows(sizes)
    source, destination = shapes if longer == "source" else shapes[::-1]
    source[0], destination[0], clause = {
        "vbrc": (1, 2, "broadcast_dims = [0]"),
        "vtranspose": (sizes[1], sizes[1], "permutation = [1, 0, 2]"),
        "vflip": (2, 2, "flip_axis = 0"),
    }[name.rpartition(".")[2]]
    src = w.rows("src", element, source, slack=3 * per_block(element))
    dst = w.rows("dst", element, destination, slack=3 * per_block(element))
    return Op(f"{name} ins({src}) outs({dst}) {clause}")


@forms("vflip")
def flip(w, name):
    element, sizes, axis = draw(w)
    src, dst = w.rows("src", element, sizes), w.rows("dst", element, sizes)
    return Op(f"{name} ins({src}) outs({dst}) flip_axis = {axis}")


@forms("vinterleave")
def interleave(w, name):
    element, sizes, _ = draw(w)
    ins = typed(*(w.rows("src", element, sizes) for _ in range(2)))
    dst = w.rows("dst", element, [*sizes[:-1], sizes[-1] * 2])
    return Op(f"{name} ins({ins}) outs({dst}) interleave_channel_nums = 2 {w.scratch(element)}")


@forms("vdeinterleave", mode=["CHANNEL_0", "CHANNEL_1", "ALL_CHANNELS"], channels=[2])
@forms("vdeinterleave", mode=["CHANNEL_0"], channels=[3])
def deinterleave(w, name, mode, channels):
    element, sizes, _ = draw(w, w.choose(1, 2))
    src = w.rows("src", element, [*sizes[:-1], sizes[-1] * channels])
    count = channels if mode == "ALL_CHANNELS" else 1
    outs = typed(*(w.rows("dst", element, sizes) for _ in range(count)))
    return Op(f"{name} ins({src}) outs({outs}) channel_num = {channels} index_mode = <{mode}>")


@forms("vdeinterleave", form=["strided source"])
def compact(w, name, form):
    """What dav-2201 makes of a strided load: the first element of each block."""
    element = w.choose(*FLOATS)
    sizes, channels = [w.number(2, 12)], per_block(element)
    src, dst = w.rows("src", element, sizes, spacing=channels), w.rows("dst", element, sizes)
    return Op(f"{name} ins({src}) outs({dst}) channel_num = {channels} index_mode = <CHANNEL_0>")


@forms("vconcat")
def concat(w, name):
    element, sizes, axis = draw(w)
    lengths = [w.number(1, 5) for _ in range(w.choose(2, 3))]
    ins = typed(*(w.rows("src", element, replaced(sizes, axis, each)) for each in lengths))
    dst = w.rows("dst", element, replaced(sizes, axis, sum(lengths)))
    return Op(f"{name} dim({axis}) ins({ins}) outs({dst})")


@forms("vpad", crops=[False, True])
def pad(w, name, crops):
    element, sizes, _ = draw(w, w.choose(1, 2))
    low, high = ([w.number(0, 3) for _ in sizes] for _ in range(2))
    if crops:
        sizes[-1], low[-1], high[-1] = sizes[-1] + 40, w.number(-20, -1), w.number(-20, -1)
    src = w.rows("src", element, sizes)
    dst = w.rows("dst", element, list(map(sum, zip(sizes, low, high, strict=True))))
    amounts = f"low[{w.mixed_list(low)}] high[{w.mixed_list(high)}]"
    return Op(f"{name} ins({src}) outs({dst}) {amounts} pad_value {w.scalar(1, element)}")


@forms("vgather")
def gather(w, name):
    element, sizes, _ = draw(w, w.choose(1, 2))
    picked = [*sizes[:-1], w.number(1, 20)]
    src, dst = w.rows("src", element, sizes), w.rows("dst", element, picked)
    indices = w.rows("indices", "i32", picked, range(min(at(sizes[-1], n) for n in STEPS)))
    return Op(f"{name} ins({src}) indices({indices}) outs({dst}) {w.scratch('i32')}")


@forms("vgathermask")
def gather_mask(w, name):
    element, sizes, _ = draw(w, 1)
    src, mask = w.rows("src", element, sizes), w.rows("mask", "i1", sizes)
    outs = typed(w.rows("dst", element, sizes), w.rows("dst", "i32", [1]))
    return Op(f"{name} ins({src}) mask({mask}) outs({outs})")


@forms("vmulextended")
def multiply_extended(w, name):
    sizes = w.shape("i16", 1)
    ins, outs = (typed(*(w.rows(role, "i16", sizes) for _ in range(2))) for role in ("src", "dst"))
    return Op(f"{name} ins({ins}) outs({outs}) {w.scratch('i32')}")

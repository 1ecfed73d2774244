"""Ops that reach global memory through computed offsets. Zero is always a valid index."""

from writer import listed, typed

from .registry import A5, Op, forms

#: The rows and columns of the table that they index.
HEIGHT, WIDTH = 5, 8


def table(w, role):
    return w.table(role, "f32", HEIGHT * WIDTH)


def offsets(w, role, sizes):
    return w.rows(role, w.choose("i32", "i64"), sizes, range(HEIGHT * WIDTH))


def integers(w, *numbers):
    return w.scalars(numbers, "i32")


@forms("indirect_load gather_load", chips=A5, masked=[False, True])
def load(w, name, masked):
    in_runs, sizes = "gather" in name, w.shape("f32", w.choose(1, 2))
    ins = [table(w, "base" if in_runs else "src")]
    ins += [offsets(w, "indices" if in_runs else "offsets", sizes), *integers(w, 1) * in_runs]
    if masked:
        ins += [w.rows("mask", "i1", sizes), w.rows("other", "f32", sizes)]
    return Op(f"{name} ins({listed(*ins)}) outs({w.rows('dst', 'f32', sizes)})")


@forms("indirect_store scatter_store", chips=A5, masked=[False, True])
def store(w, name, masked):
    in_runs, sizes = "scatter" in name, w.shape("f32", w.choose(1, 2))
    if in_runs:
        ins = [offsets(w, "indices", sizes), w.rows("data", "f32", sizes), *integers(w, 1)]
    else:
        ins = [w.rows("src", "f32", sizes), offsets(w, "offsets", sizes)]
    mask = w.rows("mask", "i1", sizes) if masked else None
    return Op(f"{name} ins({listed(*ins, mask)}) outs({table(w, 'base' if in_runs else 'dst')})")


@forms("stride_load stride_store", chips=A5, rank=[1, 2])
def strided(w, name, rank):
    """It moves `numels` elements, which may be fewer than its buffer has."""
    sizes, strides = ([12], [w.number(1, 3)]) if rank == 1 else ([4, 4], [WIDTH, w.number(1, 2)])
    lists = f"strides({listed(integers(w, *strides))}) "
    lists += f"numels({listed(integers(w, *(w.number(1, size) for size in sizes)))})"
    offset = f"offset({w.scalar(w.number(0, 4), 'i32')})"
    if name.endswith("store"):
        operands = f"ins({w.rows('src', 'f32', sizes)}) outs({table(w, 'dst')})"
        return Op(f"{name} {operands} {offset} {lists}")
    operands = f"ins({table(w, 'src')}) outs({w.rows('dst', 'f32', sizes)})"
    return Op(f"{name} {operands} {offset} other({w.scalar(0, 'f32')}) {lists}")


def tile(w):
    """The sizes of a tile, and the ends of the tensor, which may cut it short."""
    return [3, WIDTH], integers(w, w.number(1, 3), w.number(2, WIDTH))


@forms("embedding_gather", chips=A5)
def embedding(w, name):
    sizes, ends = tile(w)
    index = w.rows("index", "i32", sizes[:1], range(HEIGHT))
    ins = listed(table(w, "src"), index, *integers(w, HEIGHT), integers(w, 0, 0), ends)
    return Op(f"{name} ins({ins}) outs({w.rows('dst', 'f32', sizes)})")


@forms("gatherT scatterT", chips=A5, axis=[0, 1])
def along_axis(w, name, axis):
    (sizes, ends), bound, gathers = tile(w), (HEIGHT, WIDTH)[axis], "gather" in name
    index = w.rows("index" if gathers else "index_tile", "i32", sizes, range(bound))
    rest = [index, *integers(w, bound, axis), integers(w, WIDTH, 1), ends, integers(w, 0, 0)]
    if gathers:
        ins = listed(table(w, "src"), *rest)
        return Op(f"{name} ins({ins}) outs({w.rows('dst', 'f32', sizes)})")
    return Op(f"{name} ins({listed(table(w, 'dst'), w.rows('value', 'f32', sizes), *rest)})")


@forms("index_put", chips=A5)
def put(w, name):
    sizes, ends = tile(w)
    ins = [table(w, "dst"), w.rows("index", "i32", sizes[:1], range(HEIGHT))]
    ins += [w.rows("value", "f32", sizes), *integers(w, 0, HEIGHT)]
    return Op(f"{name} ins({listed(*ins, ends, integers(w, 0, 0), integers(w, WIDTH, 1))})")


@forms("custom", chips=A5, routine=["gather_load", "index_select", "indirect_atomic", "histogram"])
def builtin(w, name, routine):
    (sizes, ends), extra = tile(w), ""
    starts, strides = integers(w, 0, 0), integers(w, WIDTH, 1)
    if routine == "histogram":
        ins = [w.rows("inputs", "i32", w.shape("i32", 1), range(12)), *integers(w, 12)]
        out = w.rows("outputs", "i32", [12])
    else:
        ins, out = [table(w, "inputs")], w.rows("outputs", "f32", sizes)
    if routine == "gather_load":
        ins += [w.rows("inputs", "i32", sizes, range(HEIGHT)), *integers(w, HEIGHT, 0)]
        ins += [*strides, *ends, *starts]
    if routine == "index_select":
        ins += [w.rows("inputs", "i32", sizes[:1], range(HEIGHT)), *integers(w, 0, HEIGHT)]
        ins += [*ends, *starts, *strides]
    if routine == "indirect_atomic":
        ins += [offsets(w, "inputs", sizes), w.rows("inputs", "f32", sizes)]
        extra = ', extra_attr = "operate=add"'
    attributes = (
        f"hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>{extra}"
    )
    return Op(f'{name} {{{attributes}}} "__builtin_{routine}" ins({typed(*ins)}) outs({out})')


@forms("local_load local_store", chips=A5)
def registers(w, name):
    view, tensor = w.rows("addr", "f32", [16]), "tensor<16xf32>"
    if name.endswith("load"):
        return Op(f"%lanes = {name} ins({view}) -> {tensor}")
    return Op(f"{name} ins({view}, {w.define('arith.constant dense<1.0>', tensor)})")

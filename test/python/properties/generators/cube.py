"""Matrix products, and the transfers into and out of the cube's fractal layout."""

from writer import largest, per_block, round_up, typed

from .registry import A2, A5, Op, forms

FRACTAL = 16


def fractal(w, role, space, element, rows, columns, batch=()):
    """Room for a matrix of up to `rows` by `columns`."""
    width = FRACTAL if space == "l0c" else per_block(element)
    counts = [
        round_up(largest(size), unit) // unit for size, unit in [(columns, width), (rows, 16)]
    ]
    return w.dense(role, space, element, [*batch, *counts, FRACTAL, width])


@forms("nd2nz", form=["plain", "larger destination", "batch", "init_out_buffer"])
def to_fractals(w, name, form):
    element, batch = w.choose("i8", "f16", "f32"), [2] * (form == "batch")
    rows, columns = w.number(1, 32), w.number(1, 2 * per_block(element))
    src = w.gm("src", element, [*batch, rows, columns])
    more = 32 * (form == "larger destination")
    dst = fractal(w, "dst", "l1", element, rows + more, columns + more, batch)
    fill = f"init_out_buffer = true pad_value = {w.scalar(0, element)}"
    text = f"{name} {{dst_continuous}} ins({src}) outs({dst}) {fill * (form == 'init_out_buffer')}"
    return Op(text, ("MTE2",), "CUBE")


@forms("nz2nd", chips=A2, larger=[False, True])
@forms("l12ub", chips=A5, larger=[False, True])
def from_fractals(w, name, larger):
    rows, columns = w.number(1, 32), w.number(1, 2, FRACTAL)
    src = fractal(w, "src", "l1", "f16", rows + 16 * larger, columns + 16 * larger)
    place, pipe = (w.rows, "MTE1") if name.endswith("l12ub") else (w.gm, "MTE3")
    return Op(f"{name} ins({src}) outs({place('dst', 'f16', [rows, columns])})", (pipe,), "CUBE")


@forms("load_scale", chips=A5, form=["plain", "is_transposed"])
def load_scale(w, name, form):
    sizes = [w.number(1, 32), w.number(1, 2, 2)]
    src = w.gm("src", "i8", sizes[::-1] if form == "is_transposed" else sizes)
    dst = w.dense("dst", "l1", "i8", [2, 2, FRACTAL, 2])
    option = "is_transposed = true" * (form == "is_transposed")
    return Op(f"{name} ins({src}) outs({dst}) {option}", ("MTE2",), "CUBE")


@forms("fixpipe", to=["gm"], form=["rows", "larger source", "f16", "relu", "leaky relu", "atomic"])
@forms("fixpipe", to=["l1"], form=["fractals"])
@forms("fixpipe", chips=A5, to=["gm"], form=["columns"])
@forms("fixpipe", chips=A5, to=["ub"], form=["rows", "second core", "ROW_SPLIT", "COLUMN_SPLIT"])
def fixpipe(w, name, to, form):
    element = "f16" if form in ("f16", "fractals") else "f32"
    rows, columns = w.number(1, 16), w.number(1, 32) if to == "gm" else w.number(1, 2, FRACTAL)
    more = 16 * (form == "larger source")
    height, width = rows * (1 + (form == "ROW_SPLIT")), columns * (1 + (form == "COLUMN_SPLIT"))
    src = fractal(w, "src", "l0c", "f32", height + more, width + more)
    if to == "l1":
        dst = fractal(w, "dst", "l1", element, rows, columns)
    else:
        sizes = [columns, rows] if form == "columns" else [rows, columns]
        dst = (w.gm if to == "gm" else w.rows)("dst", element, sizes)
    mode = {"fractals": "normal", "columns": "nz2dn"}.get(form, "nz2nd")
    attributes = [f"dma_mode = #hivm.dma_mode<{mode}>"]
    if element == "f16":
        attributes.append("pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>")
    if activation := {"relu": "NORMAL_RELU", "leaky relu": "LEAKY_RELU"}.get(form):
        attributes.append(f"pre_relu = #hivm.fixpipe_pre_relu_mode<{activation}>")
    if form == "second core":
        attributes.append("sub_block_idx = #hivm.fixpipe_sub_block<sub_block_1>")
    text = f"{name} {{{', '.join(attributes)}}} ins({src}) outs({dst})"
    if form.endswith("_SPLIT"):
        text += f" dual_dst_mode = <{form}>"
    if form == "atomic":
        switch = "hivm.hir.set_atomic kind = <{}>[type = f32]"
        text = "\n".join([switch.format("add"), text, switch.format("none")])
    return Op(text, ("FIX",), "CUBE")


@forms("copy", source=["l0c"])
def copy_product(w, name, source):
    src = w.dense("src", source, "f32", [FRACTAL, FRACTAL])
    return Op(f"{name} ins({src}) outs({w.gm('dst', 'f32', src.sizes)})", ("FIX",), "CUBE")


@forms("mmadL1", form=["plain", "larger", "a_transpose", "b_transpose", "bias", "f32", "i8"])
@forms("mmadL1", form=["empty m", "empty k", "empty n"])
@forms("batchMmadL1", form=["plain", "bias"])
def product(w, name, form):
    element = form if form in ("f32", "i8") else "f16"
    batch = [2] * ("batch" in name)
    m, k, n = (w.maybe_empty(32) if form == f"empty {d}" else w.number(1, 32) for d in "mkn")
    # A product has its own sizes, so the buffers may hold more. Bytes come in squares of 32.
    tall, deep, wide = (32 if form == "i8" else s + 16 * (form == "larger") for s in (m, k, n))
    a_sizes = (deep, tall) if form == "a_transpose" else (tall, deep)
    b_sizes = (wide, deep) if form == "b_transpose" else (deep, wide)
    a = fractal(w, "a", "l1", element, *a_sizes, batch)
    b = fractal(w, "b", "l1", element, *b_sizes, batch)
    c = fractal(w, "c", "l0c", "i32" if form == "i8" else "f32", tall, wide, batch)
    ins = [a, b, w.condition(), *w.scalars([m, k, n], "index")]
    if form == "bias":
        ins.append(w.dense("per_channel_bias", "l1", "f32", [1, round_up(largest(n), FRACTAL)]))
    attributes = f"{{{form}}}" * form.endswith("_transpose")
    return Op(f"{name} {attributes} ins({typed(*ins)}) outs({c})", ("MTE1", "M"), "CUBE")


@forms("mmadmxL1", chips=A5, form=["plain", "larger", "bias"])
def scaled_product(w, name, form):
    m, k, n = w.number(1, 32), w.number(1, 2, 64), w.number(1, 32)
    tall, deep, wide = (32, 192, 64) if form == "larger" else map(largest, (m, k, n))
    a, b = fractal(w, "a", "l1", "f8E5M2", tall, deep), fractal(w, "b", "l1", "f8E5M2", deep, wide)
    scales = [
        w.dense(role, "l1", "i8", [-(-lines // 16), deep // 64, 16, 2], range(124, 128))
        for role, lines in [("scaleA", tall), ("scaleB", wide)]
    ]
    c = fractal(w, "c", "l0c", "f32", tall, wide)
    ins = [a, b, *scales, w.condition(), *w.scalars([m, k, n], "index")]
    if form == "bias":
        ins.append(w.dense("per_channel_bias", "l1", "f32", [1, round_up(wide, FRACTAL)]))
    formats = "{lhsFormat = 1 : i32, rhsFormat = 1 : i32}"
    return Op(f"{name} {formats} ins({typed(*ins)}) outs({c})", ("MTE1", "M"), "CUBE")


@forms("l12l0", chips=A5, to=["l0a", "l0b"], form=["plain", "is_transposed"])
def to_l0(w, name, to, form):
    part, is_transposed = w.choose(0, 1), form == "is_transposed"
    sizes = (32, 48) if (to == "l0a") != is_transposed else (48, 32)
    src, dst = fractal(w, "src", "l1", "f16", *sizes), w.pointer(to, "f16", [1, 2, 16, 16], 0)
    depth = f"k_part_idx = {part}, k_part = 16, k_part_ceil = 16, k_part_loop = 3"
    rest = "k_part_actual = 16, m = 32" + ", is_transposed = true" * is_transposed
    return Op(f"{name} ins({src}) outs({dst}) {{{depth}, {rest}}}", ("MTE1",), "CUBE")


@forms("l12bt", chips=A5)
def to_bias_table(w, name):
    src, dst = w.dense("src", "l1", "f32", [32]), w.pointer("bias", "f32", [32], 0)
    count = w.index(w.number(1, 2, FRACTAL))
    return Op(f"{name} ins({src}) outs({dst}) n = {count}", ("MTE1",), "CUBE")


@forms("mmadL0", chips=A5, form=["plain", "bias"])
def product_of_l0(w, name, form):
    a, b = (w.pointer(space, "f16", [1, 2, 16, 16], 0) for space in ("l0a", "l0b"))
    sizes = w.scalars([w.number(17, 32), w.number(1, 16), w.number(17, 32)], "index")
    ins = [a, b, *sizes, *w.scalars([0, int(form == "bias")], "i1"), w.condition()]
    c = fractal(w, "c", "l0c", "f32", 32, 32)
    bias = f"bias({w.pointer('bias', 'f32', [32], 0)})" * (form == "bias")
    return Op(f"{name} ins({typed(*ins)}) outs({c}) {bias}", ("M",), "CUBE")

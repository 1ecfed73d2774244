"""Vector ops that compute each element from the elements at the same place."""

from writer import largest, typed

from .registry import Op, forms

FLOATS, INTEGERS = ("f16", "f32"), ("i16", "i32")
#: These share their description, so each draws one form, and a few ops take all.
FORMS = ["plain", "scalar", "broadcast", "transpose", "temp_buffer", "in place"]
SIZES = ["empty", "longer source", "longer destination"]
OPTIONS = {"vcmp": "compare_mode = <lt>"}


def write(w, name, inputs, outputs, form):
    form = form or w.choose(*FORMS)
    sizes = w.shape(inputs[-1], 2 if form in ("broadcast", "transpose") else None)
    if form == "empty":
        sizes[w.random.randrange(len(sizes))] = w.maybe_empty(6)
    shapes, clause = [sizes] * len(inputs), ""
    if form.startswith("longer"):
        long, short = w.unequal_rows(sizes)
        source, sizes = (long, short) if form == "longer source" else (short, long)
        shapes = [source] * len(inputs)
    if form == "broadcast":
        axis = w.choose(0, 1)
        shapes[-1] = [1 if d == axis else size for d, size in enumerate(sizes)]
        clause = f"broadcast = [{axis}]"
    if form == "transpose":
        shapes, clause = [sizes[::-1]] * len(inputs), "transpose = [1, 0]"
    ins = [
        w.scalar(2, element) if form == "scalar" and 0 < i == len(inputs) - 1 else
        w.rows("src", element, shape, slack=largest(sizes[-1]) * (form == "longer destination"))
        for i, (element, shape) in enumerate(zip(inputs, shapes, strict=True))
    ]  # fmt: skip
    outs = [ins[-1]] if form == "in place" and outputs == inputs[-1:] else []
    outs = outs or [w.rows("dst", element, sizes) for element in outputs]
    scratch = w.scratch(inputs[-1]) if form == "temp_buffer" else ""
    option = OPTIONS.get(name.rpartition(".")[2], "")
    return Op(f"{name} ins({typed(*ins)}) outs({typed(*outs)}) {scratch} {option} {clause}")


def declare(ops, elements, signature, form=(None,)):
    """In `signature`, T stands for one of `elements`."""

    @forms(ops, form=form)
    def generate(w, name, form):
        element = w.choose(*elements)
        inputs, outputs = (side.split() for side in signature.replace("T", element).split("->"))
        return write(w, name, inputs, outputs, form)


declare("vabs", FLOATS, "T -> T", FORMS)
declare("vadd", FLOATS + INTEGERS, "T T -> T", FORMS + SIZES)
declare("vsel", FLOATS, "i1 T T -> T", FORMS)
declare("vcmp", FLOATS, "T T -> i1", FORMS)
declare("vmulext", ["i32"], "T T -> T T", FORMS)
declare("vcast", ["f16", "bf16"], "T -> f32", ["plain", "broadcast", *SIZES])
declare("vcast", ["f16", "i32"], "f32 -> T", ["plain", "temp_buffer"])
declare("vrelu vrec vsqrt vrsqrt vexp vexp2 vexpm1 vln vlog2 vlog10 vlog1p", FLOATS, "T -> T")
declare("vilogb vsin vcos vtan vatan vtanh verf", FLOATS, "T -> T")
declare("visinf visnan", FLOATS, "T -> i1")
declare("vnot", INTEGERS, "T -> T")
declare("vsub vmul vmax vmin", FLOATS + INTEGERS, "T T -> T")
declare("vdiv vldexp", FLOATS, "T T -> T")
declare("vand vor vxor vshl vshr vmod vmodui", INTEGERS, "T T -> T")
declare("vpow", ["i32"], "T T -> T")
declare("vmulextui", ["i32"], "T T -> T T")

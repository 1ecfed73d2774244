"""Calls of vector functions, which touch only what their bodies load and store."""

from writer import typed

from .registry import A5, Op, forms

LANES, MASK = "vector<64xf32>", "vector<64xi1>"
#: Each copies from `%x` to `%y`. `%at` is a multiple of a block, and `%count` at most a register.
BODIES = {
    "whole": f"""\
%v = vector.load %x[%at] : $x, {LANES}
vector.store %v, %y[%c0] : $y, {LANES}""",
    "masked": f"""\
%mask = vector.create_mask %count : {MASK}
%v = vector.transfer_read %x[%at], %zero, %mask {{in_bounds = [true]}} : $x, {LANES}
vector.transfer_write %v, %y[%at], %mask {{in_bounds = [true]}} : {LANES}, $y""",
    "clipped": f"""\
%tail = arith.addi %at, %c128 : index
%v = vector.transfer_read %x[%tail], %zero : $x, {LANES}
vector.transfer_write %v, %y[%tail] : {LANES}, $y""",
    "loop": """\
scf.for %i = %at to %c128 step %c32 {
  %v = vector.load %x[%i] : $x, vector<8xf32>
  vector.store %v, %y[%i] : $y, vector<8xf32>
}""",
    "gather": f"""\
%mask = vector.create_mask %count : {MASK}
%lanes = vector.step : vector<64xindex>
%indices = arith.addi %lanes, %lanes : vector<64xindex>
%zeros = vector.broadcast %zero : f32 to {LANES}
%v = vector.gather %x[%c0] [%indices], %mask, %zeros
    : $x, vector<64xindex>, {MASK}, {LANES} into {LANES}
vector.maskedstore %y[%at], %mask, %v : $y, {MASK}, {LANES}""",
    "ave": f"""\
%mask = ave.hir.pge <VL16> : {MASK}
%v = ave.hir.vload <NORM> %x[%at] : $x into {LANES}
ave.hir.masked_store <NORM_B32> %y[%at], %mask, %v : $y, {MASK}, {LANES}""",
    "ave past the view": f"""\
%mask = ave.hir.pge <ALL> : {MASK}
%v = ave.hir.vload <NORM> %x[%c128] : $x into {LANES}
ave.hir.masked_store <NORM_B32> %y[%c128], %mask, %v : $y, {MASK}, {LANES}""",
}


@forms("func.call", chips=A5, body=list(BODIES))
def call(w, name, body):
    x, y = (w.rows("operands", "f32", [w.choose(160, 172)]) for _ in range(2))
    operands = [x, y, w.scalar(w.number(0, 3, 8)), w.scalar(w.number(1, 64))]
    attributes = "hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.vector_function"
    lines = [
        "func.func @body(%x: $x, %y: $y, %at: index, %count: index)",
        f"attributes {{{attributes}}} {{",
        "%zero = arith.constant 0.0 : f32",
        *(f"%c{number} = arith.constant {number} : index" for number in (0, 32, 128)),
        BODIES[body],
        "return",
        "}",
    ]
    w.functions.append("\n".join(lines).replace("$x", x.type).replace("$y", y.type))
    names, types = typed(*operands).split(" : ", 1)
    return Op(f"{name} @body({names}) : ({types}) -> ()")

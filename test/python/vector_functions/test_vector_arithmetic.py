"""The ops of `arith` and `math` on vectors, against NumPy."""

import math
import operator

import numpy as np
import pytest
from mlir_text import TYPES, assert_same, lanes, unsigned, vector_type

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def check(run):
    """Runs ops on the vectors %a, %b and so on. `cases` maps each op's text to its result."""

    def check(cases, ulps=0, **inputs):
        body, buffers = [], {}
        for name, array in inputs.items():
            buffers[f"in_{name}"] = array
            body.append(f"%{name} = vector.load %in_{name}[%c0] : $in_{name}, {vector_type(array)}")
        # One buffer for each type of result, with a row for each op.
        rows = {}
        for index, (text, expected) in enumerate(cases.items()):
            name = f"out_{expected.dtype.name}"
            rows.setdefault(name, []).append((text, expected))
            results, used = (
                (f"%r{index}:2", f"%r{index}#1") if "extended" in text else (f"%r{index}",) * 2
            )
            body.append(f"{results} = {text}")
            at = f"%{name}[%c{len(rows[name]) - 1}, %c0]"
            body.append(f"vector.store {used}, {at} : ${name}, {vector_type(expected)}")
        buffers |= {name: np.zeros_like([row for _, row in ops]) for name, ops in rows.items()}
        result = run("\n".join(body), **buffers)
        for name, ops in rows.items():
            for (text, expected), actual in zip(ops, getattr(result, name), strict=True):
                print(text)
                assert_same(actual, expected, ulps)

    return check


def exactly(function, *arrays):
    """Applies `function` to Python's integers, and wraps the result."""
    width = 8 * arrays[0].itemsize
    values = [function(*map(int, lane)) % 2**width for lane in zip(*arrays, strict=True)]
    return np.array(values, f"u{width // 8}").view(f"i{width // 8}")


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@pytest.mark.parametrize("type", ["i8", "i16", "i32", "i64"])
def test_integers(check, type):
    a, b = lanes(type, 70), lanes(type, 70, 1) >> 3 | 1
    width = 8 * a.itemsize
    n = (unsigned(b) % width).astype(a.dtype)
    a[:4] = b[:4]
    ua, ub, v = unsigned(a), unsigned(b), vector_type(a)
    binary = {
        "addi": (operator.add, a, b),
        "subi": (operator.sub, a, b),
        "muli": (operator.mul, a, b),
        "divsi": (truncated, a, b),
        "divui": (operator.floordiv, ua, ub),
        "remsi": (lambda x, y: x - truncated(x, y) * y, a, b),
        "remui": (operator.mod, ua, ub),
        "floordivsi": (operator.floordiv, a, b),
        "ceildivsi": (lambda x, y: -(-x // y), a, b),
        "ceildivui": (lambda x, y: -(-x // y), ua, ub),
        "minsi": (min, a, b),
        "minui": (min, ua, ub),
        "maxsi": (max, a, b),
        "maxui": (max, ua, ub),
        "andi": (operator.and_, a, b),
        "ori": (operator.or_, a, b),
        "xori": (operator.xor, a, b),
        "mulsi_extended": (lambda x, y: x * y >> width, a, b),
        "mului_extended": (lambda x, y: x * y >> width, ua, ub),
    }
    cases = {f"arith.{op} %a, %b : {v}": exactly(*how) for op, how in binary.items()}
    cases[f"arith.shli %a, %n : {v}"] = exactly(operator.lshift, a, n)
    cases[f"arith.shrsi %a, %n : {v}"] = exactly(operator.rshift, a, n)
    cases[f"arith.shrui %a, %n : {v}"] = exactly(operator.rshift, ua, n)
    cases[f"math.absi %a : {v}"] = exactly(abs, a)
    check(cases, a=a, b=b, n=n)


@pytest.mark.parametrize("type", ["i1", "i8", "i32", "i64"])
def test_integer_comparisons(check, type):
    a, b = lanes(type), lanes(type, seed=1)
    a[:8] = b[:8]
    v = vector_type(a)
    signed = (-a.astype(int), -b.astype(int)) if type == "i1" else (a, b)
    cases = {f"arith.cmpi eq, %a, %b : {v}": a == b, f"arith.cmpi ne, %a, %b : {v}": a != b}
    for relation in ("lt", "le", "gt", "ge"):
        holds = getattr(operator, relation)
        cases[f"arith.cmpi s{relation}, %a, %b : {v}"] = holds(*signed)
        cases[f"arith.cmpi u{relation}, %a, %b : {v}"] = holds(unsigned(a), unsigned(b))
    if type != "i1":
        carry = unsigned(a) + unsigned(b) < unsigned(a)
        cases[f"arith.addui_extended %a, %b : {v}, vector<64xi1>"] = carry
    check(cases, a=a, b=b)


def test_bits(check):
    a, b, v = lanes("i1"), lanes("i1", seed=1), "vector<64xi1>"
    ops = {"andi": a & b, "ori": a | b, "xori": a ^ b, "addi": a ^ b, "muli": a & b, "maxsi": a & b}
    check({f"arith.{op} %a, %b : {v}": result for op, result in ops.items()}, a=a, b=b)


def test_division_by_zero_does_not_trap(check):
    a = np.array([-(2**31), 5] * 32, np.int32)
    b = np.array([-1, 0] * 32, np.int32)
    check({"arith.divsi %a, %b : vector<64xi32>": np.where(b, a, -1).astype(np.int32)}, a=a, b=b)


@pytest.mark.parametrize("type", ["f16", "bf16", "f32", "f64"])
def test_floats(check, type):
    a, b, c = (lanes(type, seed=seed) for seed in range(3))
    a[:3], b[2:5], a[6], a[7] = np.nan, np.nan, np.inf, b[7]
    x, y, z = (array.astype(np.float64) for array in (a, b, c))
    m, v = lanes("i1"), vector_type(a)
    numbers = {
        "arith.addf %a, %b": x + y,
        "arith.subf %a, %b": x - y,
        "arith.mulf %a, %b": x * y,
        "arith.divf %a, %b": x / y,
        "mathExt.divfhp %a, %b": x / y,
        "arith.remf %a, %b": np.fmod(x, y),
        "arith.maximumf %a, %b": np.maximum(x, y),
        "arith.minimumf %a, %b": np.minimum(x, y),
        "arith.maxnumf %a, %b": np.fmax(x, y),
        "arith.minnumf %a, %b": np.fmin(x, y),
        "arith.negf %a": -x,
        "math.absf %a": abs(x),
        "math.copysign %a, %c": np.copysign(x, z),
        "math.fma %a, %b, %c": x * y + z,
    }
    cases = {f"{op} : {v}": result.astype(a.dtype) for op, result in numbers.items()}
    cases[f"arith.select %m, %a, %b : vector<64xi1>, {v}"] = np.where(m, a, b)
    unordered = np.isnan(x) | np.isnan(y)
    relations = {"ord": ~unordered, "uno": unordered}
    for relation in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, relation)(x, y)
        relations |= {f"o{relation}": holds & ~unordered, f"u{relation}": holds | unordered}
    cases |= {f"arith.cmpf {name}, %a, %b : {v}": holds for name, holds in relations.items()}
    cases |= {
        f"math.{test} %a : {v}": getattr(np, test)(x) for test in ("isnan", "isinf", "isfinite")
    }
    check(cases, ulps=16 * (type == "f64"), a=a, b=b, c=c, m=m)


@pytest.mark.parametrize("type", ["f16", "f32"])
def test_functions(check, type):
    a, b = lanes(type), lanes(type, seed=1)
    x, y = a.astype(np.float64), b.astype(np.float64)
    same = (
        "exp exp2 expm1 log log2 log10 log1p sqrt cbrt sin cos tan sinh cosh tanh floor ceil trunc"
    )
    results = {f"math.{name} %a": getattr(np, name)(x) for name in same.split()}
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        results[f"math.a{name} %a"] = getattr(np, f"arc{name}")(x)
    results |= {
        "math.rsqrt %a": x**-0.5,
        "math.erf %a": np.vectorize(math.erf)(x),
        "math.erfc %a": np.vectorize(math.erfc)(x),
        "math.atan2 %a, %b": np.arctan2(x, y),
        "math.powf %a, %b": x**y,
        "mathExt.lgamma %a": np.vectorize(math.lgamma)(x),
        "mathExt.ilogb %a": np.floor(np.log2(abs(x))),
        "mathExt.ldexp %a, %b": x * y,
    }
    v = vector_type(a)
    check({f"{op} : {v}": result.astype(a.dtype) for op, result in results.items()}, 4, a=a, b=b)


ROUNDINGS = {
    "rint": np.rint,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
}


def test_rounding_modes(check):
    a = np.arange(-32, 32, dtype=np.float32) / 4
    # From 1024 up, the values of f16 are the whole numbers.
    b = np.copysign(1024 + abs(a), a)
    cases = {
        "arith.fptosi %a : vector<64xf32> to vector<64xi32>": a.astype(np.int32),
        "math.round %a : vector<64xf32>": ROUNDINGS["round"](a),
        "math.roundeven %a : vector<64xf32>": np.rint(a),
        "arith.truncf %b upward : vector<64xf32> to vector<64xf16>": np.ceil(b).astype(np.float16),
    }
    for name, rounded in ROUNDINGS.items():
        mode = f"{{round_mode = #hfusion.round_mode<{name}>}} : vector<64xf32>"
        cases[f"math.round %a {mode}"] = rounded(a)
        cases[f"arith.fptosi %a {mode} to vector<64xi32>"] = rounded(a).astype(np.int32)
        cases[f"arith.truncf %b {mode} to vector<64xf16>"] = rounded(b).astype(np.float16)
    check(cases, a=a, b=b)


@pytest.mark.parametrize("narrow", ["f8E4M3FN", "f8E5M2", "f16", "bf16"])
def test_float_casts(check, narrow):
    a, b = lanes("f32"), lanes(narrow)
    wide, short = vector_type(a), vector_type(b)
    cases = {
        f"arith.truncf %a : {wide} to {short}": a.astype(b.dtype),
        f"arith.extf %b : {short} to {wide}": b.astype(a.dtype),
        f"arith.bitcast %a : {wide} to vector<64xi32>": a.view(np.int32),
    }
    check(cases, a=a, b=b)


@pytest.mark.parametrize("narrow", ["i1", "i8", "i16"])
def test_integer_casts(check, narrow):
    a, b = lanes("i32") >> np.arange(64, dtype=np.int32) % 32, lanes(narrow)
    wide, short = vector_type(a), vector_type(b)
    signed = -b.astype(np.int32) if narrow == "i1" else b
    cases = {
        f"arith.trunci %a : {wide} to {short}": (a & 1 if narrow == "i1" else a).astype(b.dtype),
        f"arith.extsi %b : {short} to {wide}": signed.astype(np.int32),
        f"arith.extui %b : {short} to {wide}": unsigned(b).astype(np.int32),
        f"arith.sitofp %b : {short} to vector<64xf32>": signed.astype(np.float32),
        f"arith.uitofp %b : {short} to vector<64xf32>": unsigned(b).astype(np.float32),
    }
    for signs in ("si2si", "si2ui", "ui2si", "ui2ui") if narrow != "i1" else ():
        source = unsigned(a) if signs.startswith("ui") else a
        limits = np.iinfo(unsigned(b).dtype if signs.endswith("ui") else TYPES[narrow])
        mode = f"{{enable_saturate = true, unsigned_mode = #hfusion.unsigned_mode<{signs}>}}"
        clipped = source.astype(np.int64).clip(limits.min, limits.max)
        cases[f"arith.trunci %a {mode} : {wide} to {short}"] = clipped.astype(b.dtype)
    check(cases, a=a, b=b)


def test_saturating_floats(check):
    a = lanes("f32") * 30000
    mode = "{enable_saturate = true} : vector<64xf32>"
    cases = {
        f"arith.truncf %a {mode} to vector<64xf16>": a.clip(-65504, 65504).astype(np.float16),
        f"arith.fptosi %a {mode} to vector<64xi16>": a.clip(-32768, 32767).astype(np.int16),
        f"arith.fptoui %a {mode} to vector<64xi16>": a.clip(0, 65535).astype("u2").view("i2"),
    }
    check(cases, a=a)

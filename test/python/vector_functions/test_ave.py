"""The ops of the `ave` dialect against NumPy, with and without register layouts."""

import operator

import numpy as np
import pytest
from mlir_text import assert_same, lanes, unsigned, vector_type

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

UNALIGNED = "ave.unaligned_ub_access = #ave.unaligned_ub_access"


def layout(name):
    return f"functionType = #ave.func_dist_type<{name}>"


def pge(value, pattern, count, bits=None):
    attributes = layout(f"pb{bits}") if bits else ""
    return f"{value} = ave.hir.pge <{pattern}> {{{attributes}}} : vector<{count}xi1>\n"


def load(value, name, array, pattern="NORM", attributes=""):
    v = vector_type(array)
    return f"{value} = ave.hir.vload <{pattern}> %{name}[%c0] {{{attributes}}} : ${name} into {v}\n"


def store(value, array, mask="%all", pattern="NORM_B8", attributes="", at="%c0"):
    return (
        f"ave.hir.masked_store <{pattern}> %y[{at}], {mask}, {value} {{{attributes}}}"
        f" : $y, vector<{array.size}xi1>, {vector_type(array)}\n"
    )


@pytest.fixture(params=[False, True], ids=["lanes", "registers"])
def check(run, request):
    """Runs ops on whole registers. There %m is a mask, V the inputs' type and M its mask's."""

    def check(cases, ulps=0, **inputs):
        first = next(iter(inputs.values()))
        count, bits = first.size, request.param and 2048 // first.size
        spaced = layout(f"pb{bits}") if bits else ""
        m = lanes("i1", count, 7)
        body = pge("%all", "ALL", count, bits) + load("%m", "in_m", m, attributes=spaced)
        body += "".join(load(f"%{name}", f"in_{name}", array) for name, array in inputs.items())
        body += f"%s = arith.constant {'3.0' if first.dtype.kind == 'f' else '3'} : T\n"
        body += "%true = arith.constant true\n%false = arith.constant false\n"
        body += "%five = arith.constant 5 : i16\n"
        expected = {
            text: result(m) if callable(result) else result for text, result in cases.items()
        }
        like = next(iter(expected.values()))
        like = like if like.dtype == bool else first
        for index, text in enumerate(cases):
            op, _, which = text.partition(" @")
            results, used = (f"%r{index}:2", f"%r{index}#{which}") if which else (f"%r{index}",) * 2
            body += f"{results} = ave.hir.{op}\n"
            body += store(
                used, like, attributes=spaced * (like.dtype == bool), at=f"%c{index}, %c0"
            )
        v = vector_type(first)
        for short, type in {"V": v, "M": f"vector<{count}xi1>", "T": v[:-1].split("x")[1]}.items():
            body = body.replace(f" {short},", f" {type},").replace(f" {short} ", f" {type} ")
            body = body.replace(f" {short}\n", f" {type}\n")
        buffers = {f"in_{name}": array for name, array in (inputs | {"m": m}).items()}
        actual = run(body, y=np.ones((len(cases), count), like.dtype), **buffers).y
        for (text, result), row in zip(expected.items(), actual, strict=True):
            print(text)
            assert_same(row, result, ulps)

    return check


def masked(results):
    """Lanes that the mask leaves out become 0."""
    return {text: lambda m, x=x: np.where(m, x, np.zeros_like(x)) for text, x in results.items()}


@pytest.mark.parametrize(("type", "count"), [("f16", 128), ("f32", 64)])
def test_floats(check, type, count):
    a, b = lanes(type, count), lanes(type, count, 1)
    x, y = a.astype(np.float64), b.astype(np.float64)
    unary = {"abs": abs(x), "neg": -x, "exp": np.exp(x), "ln": np.log(x), "sqrt": np.sqrt(x)}
    unary |= {"rsqrt": x**-0.5, "relu": x.clip(0)}
    binary = {"add": x + y, "sub": x - y, "mul": x * y, "div": x / y, "divf": x / y}
    binary |= {"divfhp": x / y, "max": np.maximum(x, y), "min": np.minimum(x, y)}
    binary |= {"abs_diff": abs(x - y), "prelu": np.where(x < 0, x * y, x)}
    binary |= {"expdif": np.exp((a - b).astype(np.float64))}
    scalar = {"adds": x + 3, "muls": x * 3, "maxs": x.clip(3), "mins": x.clip(None, 3)}
    scalar |= {"lrelus": np.where(x < 0, 3 * x, x)}
    results = {f"v{op} %a, %m : V, M": result for op, result in unary.items()}
    results |= {f"v{op} %a, %b, %m : V, M": result for op, result in binary.items()}
    results |= {f"v{op} %a, %s, %m : V, T, M": result for op, result in scalar.items()}
    results["vmula %a, %b, %b, %m : V, M"] = x + y * y
    results["vtrc %a, <floor>, %m : V, M, V"] = np.floor(x)
    check(masked(results), ulps=4, a=a, b=b)


@pytest.mark.parametrize(("type", "count"), [("i8", 256), ("i16", 128), ("i32", 64)])
def test_integers(check, type, count):
    a, b = lanes(type, count), lanes(type, count, 1) >> 2 | 1
    n, limits = b & 7, np.iinfo(a.dtype)
    x, y, u, w = (array.astype(np.int64) for array in (a, b, unsigned(a), unsigned(b)))
    binary = {"add": x + y, "sub": x - y, "mul": x * y, "and": x & y, "or": x | y, "xor": x ^ y}
    binary |= {"div": (x - np.fmod(x, y)) // y, "mod": np.fmod(x, y), "modui": u % w}
    binary |= {"smax": np.maximum(x, y), "smin": np.minimum(x, y), "abs_diff": abs(x - y)}
    binary |= {"umax": np.maximum(u, w), "umin": np.minimum(u, w)}
    binary |= {
        "sadd": (x + y).clip(limits.min, limits.max),
        "ssub": (x - y).clip(limits.min, limits.max),
    }
    scalar = {
        "smaxs": x.clip(3),
        "smins": x.clip(None, 3),
        "umaxs": u.clip(3),
        "umins": u.clip(0, 3),
    }
    results = {f"v{op} %a, %b, %m : V, M": result for op, result in binary.items()}
    results |= {f"v{op} %a, %s, %m : V, T, M": result for op, result in scalar.items()}
    as_unsigned = "{cast = #hivm.cast<cast_unsigned>}"
    results |= {
        "vnot %a, %m : V, M": ~x,
        "vabs %a, %m : V, M": abs(x),
        "vneg %a, %m : V, M": -x,
        "vmula %a, %b, %b, %m : V, M": x + y * y,
        f"vdiv %a, %b, %m {as_unsigned} : V, M": u // w,
        "mull %a, %b, %m : V, M @0": x * y,
        "mull %a, %b, %m : V, M @1": x * y >> limits.bits,
        f"mull %a, %b, %m {as_unsigned} : V, M @1": u * w >> limits.bits,
        "vshl %a, %n, %m, %true : V, M": x << n,
        "vshr %a, %n, %m, %true : V, M": x >> n,
        "vshr %a, %n, %m, %false : V, M": u >> n,
        "vshls %a, %s, %m, %true : V, T, M": x << 3,
        "vshrs %a, %s, %m, %false : V, T, M": u >> 3,
        "broadcast %s, %m : T, M -> V": np.full(count, 3),
        "vector_broadcast %a, %m, true : V, M -> V": np.full(count, x[0]),
        "vector_broadcast %a, %m, false : V, M -> V": np.full(count, x[-1]),
    }
    check(masked(results), a=a, b=b, n=n)


@pytest.mark.parametrize(("type", "count"), [("i16", 128), ("i64", 64)])
def test_comparisons_and_masks(check, type, count):
    a, b = lanes(type, count), lanes(type, count, 1)
    a[::5] = b[::5]
    results = {"vcmps <GT> %a, %s, %m : V, T, M -> M": a > 3}
    for relation in ("EQ", "NE", "LT", "LE", "GT", "GE", "ULT", "ULE", "UGT", "UGE"):
        operands = (unsigned(a), unsigned(b)) if relation[0] == "U" else (a, b)
        holds = getattr(operator, relation[-2:].lower())(*operands)
        results[f"vcmp <{relation}> %a, %b, %m : V, M -> M"] = holds
    cases = masked(results)
    # %r1 and %r3 are the results of EQ and LT.
    cases |= masked(
        {
            "preg.or <b8> %r1, %r3, %m : M": a <= b,
            "preg.and <b8> %r4, %r6, %m : M": a == b,
            "preg.xor <b8> %r4, %r6, %m : M": a != b,
            "preg.not <b8> %r3, %m : M": a >= b,
        }
    )
    check(cases, a=a, b=b)


def test_rearrangements_and_reductions(check):
    a, b = lanes("i32"), lanes("i32", seed=1)
    both, zipped, zeros = np.r_[a, b], np.c_[a, b].ravel(), np.zeros(32, np.int32)
    cases = {
        "vsel %m, %a, %b : M, V": lambda m: np.where(m, a, b),
        "scalar_broadcast %s : T -> V": np.full(64, 3),
        "vci %s, <INCREASE> : T, V": 3 + np.arange(64),
        "vci %s, <DECREASE> : T, V": 3 - np.arange(64),
        "vintlv %a, %b : V, V @0": zipped[:64],
        "vintlv %a, %b : V, V @1": zipped[64:],
        "vdintlv %a, %b : V, V @0": both[::2],
        "vdintlv %a, %b : V, V @1": both[1::2],
        "vslide %a, %b, %five : V, i16 -> V": both[5:69],
        "vpack %a, 1 : V -> V": np.r_[zeros, a[::2]],
        "vunpack %a, 0 : V -> V": np.c_[a[:32], zeros].ravel(),
        "vector.layout_cast %a : V -> V": a,
    }
    kinds = {"add": np.sum, "min": np.min, "max": np.max, "xori": np.bitwise_xor.reduce}
    kinds |= {"umin": lambda x: unsigned(x).min(), "umax": lambda x: unsigned(x).max()}
    for kind, reduce in kinds.items():
        cases[f"reduction <{kind}>, %a, %m : V, M -> V"] = lambda m, f=reduce: np.r_[
            f(a[m]), [0] * 63
        ]
    check(cases, a=a, b=b)


LANE = np.arange(128)


@pytest.mark.parametrize(
    ("mask", "selected"),
    [
        ("%k = ave.hir.pge <VL3>", LANE < 3),
        ("%k = ave.hir.pge <VL64>", LANE < 64),
        ("%k = ave.hir.pge <H>", LANE < 64),
        ("%k = ave.hir.pge <Q>", LANE < 32),
        ("%k = ave.hir.pge <M3>", LANE % 3 == 0),
        ("%k = ave.hir.pge <M4>", LANE % 4 == 0),
        ("%k = ave.hir.pge <ALLF>", LANE < 0),
        ("%k = ave.hir.pltm %c128, %c150", LANE < 22),
        (
            f"%j, %left = ave.hir.plt %c170 {{{layout('pb16')}}} : vector<128xi1>, index\n"
            "%k, %rest = ave.hir.plt %left",
            LANE < 42,
        ),
    ],
)
def test_mask_patterns(run, mask, selected):
    x, y = lanes("f16", 128), lanes("f16", 128, 1)
    body = f"{mask} {{{layout('pb16')}}} : vector<128xi1>{', index' * ('%rest' in mask)}\n"
    body += load("%v", "x", x) + store("%v", x, "%k", "NORM_B16")
    assert_same(run(body, x=x, y=y).y, np.where(selected, x, y))


CASTS = [
    ("f16", "f32", "vextf %v, <part_even>, %all : FROM, TO, MASK", None),
    ("f8E4M3FN", "f32", "vextf %v, <part_even>, %all : FROM, TO, MASK", None),
    ("f32", "bf16", "vtruncf %v, <rint>, false, <part_even>, %all : FROM, TO, MASK", None),
    ("i8", "i32", "vextsi %v, %all {pp = #ave.vcvt_pp_type<pp0>} : FROM, TO, MASK", None),
    ("i32", "i64", "vextsi %v, %all {PART} : FROM, TO, MASK", None),
    ("i16", "i32", "vextui %v, %all {PART} : FROM, TO, MASK", unsigned),
    ("i32", "i8", "vtrunci %v, false, %all {pp = #ave.vcvt_pp_type<pp0>} : FROM, TO, MASK", None),
    (
        "i32",
        "i16",
        "vtrunci %v, true, %all {PART, uni = #hivm.unsigned_mode<si2ui>} : FROM, TO, MASK",
        lambda x: x.clip(0, 65535),
    ),
    ("f16", "i32", "vfptosi %v, <ceil>, %all {PART} : FROM, MASK, TO", np.ceil),
    (
        "f16",
        "i8",
        "vfptoui %v, <floor>, true, <part_even>, %all : FROM, MASK, TO",
        lambda x: np.floor(x.clip(0)),
    ),
    ("i32", "f32", "vsitofp %v, %all {rnd = #hivm.round_mode<rint>} : FROM, MASK, TO", None),
    ("i8", "f16", "vuitofp %v, <part_even>, %all : FROM, MASK, TO", unsigned),
]


@pytest.mark.parametrize("has_layouts", [False, True])
@pytest.mark.parametrize(("source", "target", "op", "function"), CASTS)
def test_casts(run, source, target, op, function, has_layouts):
    """With layouts, narrow lanes sit four bytes apart."""
    x, y = lanes(source), lanes(target)
    names = {"FROM": vector_type(x), "TO": vector_type(y), "MASK": "vector<64xi1>"}
    for short, text in (names | {"PART": "part = #ave.vcvt_part_type<part_even>"}).items():
        op = op.replace(short, text)
    unpack = {1: "UNPK4_B8", 2: "UNPK_B16"}.get(x.itemsize * has_layouts, "NORM")
    pack = {1: "PK4_B32", 2: "PK_B32"}.get(y.itemsize * has_layouts, "NORM_B32")
    body = pge("%all", "ALL", 64, 32 * has_layouts) + load("%v", "x", x, unpack)
    body += f"%r = ave.hir.{op}\n" + store("%r", y, pattern=pack)
    assert_same(run(body, x=x, y=y).y, function(x) if function else x)


def test_even_and_odd_parts(run):
    x = lanes("f32", 128)
    half = x.astype(np.float16)
    narrow = "vector<64xf32>, vector<128xf16>, vector<64xi1>"
    body = f"""{pge("%wide", "ALL", 64, 32)}{pge("%all", "ALL", 128, 16)}
        %first = memref.subview %x[0] [64] [1] : $x to memref<64xf32, strided<[1]>, #ub>
        %even, %odd = ave.hir.vload <DINTLV_B32> %first[%c0]
            : memref<64xf32, strided<[1]>, #ub> into vector<64xf32>, vector<64xf32>
        %e = ave.hir.vtruncf %even, <rint>, false, <part_even>, %wide : {narrow}
        %o = ave.hir.vtruncf %odd, <rint>, false, <part_odd>, %wide : {narrow}
        %r = ave.hir.vor %e, %o, %all : vector<128xf16>, vector<128xi1>
        ave.hir.store_with_stride %y[%c0, %c0], %c48, %all, %r : $y, vector<128xi1>, vector<128xf16>
        %back = ave.hir.vextf %r, <part_odd>, %wide : vector<128xf16>, vector<64xf32>, vector<64xi1>
        ave.hir.unaligned.masked.store %x[%c1], %wide, %back : $x, vector<64xi1>, vector<64xf32>"""
    result = run(body, x=x, y=np.zeros((8, 48), np.float16))
    assert_same(result.y, np.pad(half.reshape(8, 16), [(0, 0), (0, 32)]))
    assert_same(result.x, np.r_[x[0], half[1::2], x[65:]])


def test_unaligned_accesses_leave_packing_to_an_interleave(run):
    x, y = lanes("bf16"), lanes("bf16", seed=1)
    v = "vector<64xbf16>"
    body = f"""{pge("%all", "VL8", 64, 32)}{load("%v", "x", x, "UNPK_B16", UNALIGNED)}
        %apart, %rest = ave.hir.vintlv %v, %v : {v}, {v}
        %twice = ave.hir.vadd %apart, %apart, %all : {v}, vector<64xi1>
        %dense, %none = ave.hir.vdintlv %twice, %twice : {v}, {v}
        {store("%dense", y, pattern="PK_B32", attributes=UNALIGNED, at="%c3")}"""
    assert_same(run(body, x=x, y=y).y, np.concatenate([y[:3], x[:8] + x[:8], y[11:]]))


@pytest.mark.parametrize(
    ("pattern", "index"),
    [
        ("BRC_B16", LANE * 0),
        ("US_B16", LANE // 2),
        ("DS_B16", LANE * 2),
        ("BLK", LANE % 16),
        ("E2B_B16", LANE // 16),
    ],
)
def test_load_patterns(run, pattern, index):
    x, y = lanes("i16", 256), lanes("i16", 128, 1)
    body = pge("%all", "ALL", 128, 16) + load("%v", "x", y, pattern) + store("%v", y)
    assert_same(run(body, x=x, y=y).y, x[index])


def test_one_point_store(run):
    x, y = lanes("f32"), lanes("f32", seed=1)
    body = pge("%all", "ALL", 64, 32) + load("%v", "x", x)
    body += store("%v", x, pattern="ONEPT_B32", at="%c5")
    assert_same(run(body, x=x, y=y).y, np.r_[y[:5], x[0], y[6:]])


def test_masks_change_their_spacing(run):
    x, y = lanes("i1"), lanes("i1", seed=1)
    cast = "vector<64xi1> -> vector<64xi1>"
    body = f"""{pge("%all", "ALL", 64, 32)}{load("%v", "x", x, attributes=layout("pb16"))}
        %dense = ave.hir.preg.cast %v <PK_B16> : {cast}
        %apart = ave.hir.preg.cast %dense <UNPK4_B8> : {cast}
        {store("%apart", x, attributes=layout("pb32"))}"""
    assert_same(run(body, x=x, y=y).y, x)


def test_one_bit_is_loaded_with_its_whole_mask(run):
    x, y = lanes("i1", 512), lanes("i1", 256, 1)
    raw = "memref<1xi1, strided<[1]>, #ub>"
    body = f"""{pge("%all", "ALL", 256, 8)}
        %base, %offset, %size, %stride = memref.extract_strided_metadata %x
            : $x -> memref<i1, #ub>, index, index, index
        %raw = memref.reinterpret_cast %base to offset: [0], sizes: [1], strides: [1]
            : memref<i1, #ub> to {raw}
        %v = ave.hir.vload <NORM> %raw[%c32] {{"1xi1 processed", {layout("pb8")}}}
            : {raw} into vector<1xi1>
        %w = builtin.unrealized_conversion_cast %v : vector<1xi1> to vector<256xi1>
        {store("%w", y, attributes=layout("pb8"))}"""
    assert_same(run(body, x=x, y=y).y, x[256:])


def test_gather_and_scatter(run):
    """A gathered 16-bit element keeps to the lane of its 32-bit index."""
    x, y = lanes("f16", 100), lanes("f16", (2, 64), 1)
    i = np.random.default_rng(0).permutation(64).astype(np.int32)
    types = "vector<64xi32>, vector<64xi1>"
    body = f"""{pge("%all", "VL32", 64, 32)}{load("%at", "i", i)}
        %v = ave.hir.vgather %x[%c7] [%at], %all : $x, {types} into vector<64xf16>
        {store("%v", y[0], pattern="PK_B32", at="%c0, %c0")}
        ave.hir.vscatter %y[%c1, %c0] [%at], %all, %v : $y, {types}, vector<64xf16>"""
    expected = y.copy()
    expected[0, :32] = expected[1, i[:32]] = x[7 + i[:32]]
    assert_same(run(body, x=x, y=y, i=i).y, expected)

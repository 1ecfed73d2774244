"""The `vector` dialect's transfers, rearrangements and reductions, and control flow over them."""

import numpy as np
import pytest
from mlir_text import assert_same, lanes, unsigned, vector_type

PAD = "%pad = arith.constant -1.0 : f32\n"


def write(value, array, name="y"):
    at = ", ".join(["%c0"] * array.ndim)
    return f"\nvector.transfer_write {value}, %{name}[{at}] : {vector_type(array)}, ${name}\n"


def read(value, array, name):
    pad, at = f"%pad_{name}", ", ".join(["%c0"] * array.ndim)
    type = vector_type(array.ravel()[:1])[len("vector<1x") : -1]
    return (
        f"{pad} = arith.constant {'0.0' if 'f' in type else '0'} : {type}\n"
        f"{value} = vector.transfer_read %{name}[{at}], {pad} : ${name}, {vector_type(array)}\n"
    )


X = lanes("f32", (6, 10))


def padded(array, shape):
    return np.pad(
        array, [(0, n - m) for n, m in zip(shape, array.shape, strict=True)], constant_values=-1
    )


@pytest.mark.parametrize(
    ("mask", "attributes", "expected"),
    [
        ("", "", padded(X[1, 3:], (64,))),
        ("", "", padded(X[1:, 3:], (8, 8))),
        ("", "permutation_map = affine_map<(i, j) -> (j, i)>", padded(X[1:, 3:], (8, 8)).T),
        ("", "permutation_map = affine_map<(i, j) -> (i)>", X[1:5, 3]),
        (
            "",
            "permutation_map = affine_map<(i, j) -> (i, 0)>, in_bounds = [true, true]",
            X[1:5, 3:4].repeat(16, 1),
        ),
        ("vector.constant_mask [5] : vector<64xi1>", "", padded(X[1, 3:8], (64,))),
        ("vector.constant_mask [0] : vector<64xi1>", "", np.full(64, -1, np.float32)),
        ("vector.constant_mask [2, 3] : vector<4x4xi1>", "", padded(X[1:3, 3:6], (4, 4))),
        (
            "vector.create_mask %c2, %c3 : vector<4x6xi1>",
            "permutation_map = affine_map<(i, j) -> (j, i)>",
            padded(X[1:3, 3:6], (4, 6)).T,
        ),
    ],
)
def test_transfer_read(run, mask, attributes, expected):
    body = (
        f"{PAD}{'%m = ' + mask if mask else ''}\n"
        f"%v = vector.transfer_read %x[%c1, %c3], %pad{', %m' if mask else ''} {{{attributes}}}"
        f" : $x, {vector_type(expected)}{write('%v', expected)}"
    )
    assert_same(run(body, x=X, y=np.zeros_like(expected)).y, expected)


def test_transfer_write_is_masked_clipped_and_permuted(run):
    x, y = lanes("f32", (4, 8)), lanes("f32", (6, 5), 1)
    body = f"""{read("%v", x, "x")}
        %m = vector.constant_mask [7, 3] : vector<8x4xi1>
        vector.transfer_write %v, %y[%c1, %c1], %m
            {{permutation_map = affine_map<(i, j) -> (j, i)>}} : vector<4x8xf32>, $y"""
    expected = y.copy()
    expected[1:, 1:4] = x.T[:5, :3]
    assert_same(run(body, x=x, y=y).y, expected)


def test_ragged_strided_loop(run):
    x, y = lanes("f32", 300), lanes("f32", 150, 1)
    body = f"""{PAD}
        %odd = memref.subview %x[1] [150] [2] : $x to memref<150xf32, strided<[2], offset: 1>, #ub>
        scf.for %i = %c0 to %c140 step %c64 {{
          %n = affine.min affine_map<(i) -> (140 - i, 64)>(%i)
          %m = vector.create_mask %n : vector<64xi1>
          %v = vector.mask %m {{
            vector.transfer_read %odd[%i], %pad
                : memref<150xf32, strided<[2], offset: 1>, #ub>, vector<64xf32>
          }} : vector<64xi1> -> vector<64xf32>
          vector.maskedstore %y[%i], %m, %v : $y, vector<64xi1>, vector<64xf32>
        }}"""
    assert_same(run(body, x=x, y=y).y, np.r_[x[1:281:2], y[140:]])


def test_packed_bits(run):
    x, y = lanes("i1", 128), lanes("i1", 128, 1)
    body = """
        %v = vector.load %x[%c3] : $x, vector<64xi1>
        %m = vector.constant_mask [21] : vector<64xi1>
        vector.transfer_write %v, %y[%c13], %m : vector<64xi1>, $y"""
    assert_same(run(body, x=x, y=y).y, np.r_[y[:13], x[3:24], y[34:]])


def test_loaded_masks_and_indices(run):
    x, m, y = lanes("f32", 100), lanes("i1"), lanes("f32", (4, 64), 1)
    i = np.random.default_rng(0).permutation(64).astype(np.int32)
    types = "vector<64xi1>, vector<64xf32>"
    body = f"""{read("%mask", m, "m")}{read("%at", i, "i")}
        %old = vector.load %y[%c0, %c0] : $y, vector<64xf32>
        %a = vector.maskedload %x[%c2], %mask, %old : $x, {types} into vector<64xf32>
        %b = vector.gather %x[%c5] [%at], %mask, %old
            : $x, vector<64xi32>, {types} into vector<64xf32>
        vector.store %a, %y[%c0, %c0] : $y, vector<64xf32>
        vector.store %b, %y[%c1, %c0] : $y, vector<64xf32>
        vector.maskedstore %y[%c2, %c0], %mask, %old : $y, {types}
        vector.scatter %y[%c3, %c0] [%at], %mask, %old : $y, vector<64xi32>, {types}"""
    scattered = y[3].copy()
    scattered[i[m]] = y[0][m]
    expected = [np.where(m, x[2:66], y[0]), np.where(m, x[5 + i], y[0]), np.where(m, y[0], y[2])]
    assert_same(run(body, x=x, m=m, i=i, y=y).y, [*expected, scattered])


A, B = lanes("i16", (4, 6)), lanes("i16", (4, 6), 1)
V = "vector<4x6xi16>"


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        (f"%r = vector.shape_cast %a : {V} to vector<2x12xi16>", A.reshape(2, 12)),
        (f"%r = vector.transpose %a, [1, 0] : {V} to vector<6x4xi16>", A.T),
        (f"%r = vector.broadcast %a : {V} to vector<2x4x6xi16>", np.stack([A, A])),
        (f"%r = vector.bitcast %a : {V} to vector<4x3xi32>", A.view(np.int32)),
        (f"%r = vector.bitcast %a : {V} to vector<4x12xi8>", A.view(np.int8)),
        (f"%r = vector.extract %a[2] : vector<6xi16> from {V}", A[2]),
        (f"%r = vector.shuffle %a, %b [5, 0, 3] : {V}, {V}", np.stack([B[1], A[0], A[3]])),
        (
            f"%r = vector.interleave %a, %b : {V} -> vector<4x12xi16>",
            np.dstack([A, B]).reshape(4, 12),
        ),
        (f"%even, %r = vector.deinterleave %a : {V} -> vector<4x3xi16>", A[:, 1::2]),
        (
            f"%r = builtin.unrealized_conversion_cast %a, %b : {V}, {V} to vector<48xi16>",
            np.r_[A, B].ravel(),
        ),
        (f"%r = builtin.unrealized_conversion_cast %a : {V} to vector<5xi16>", A[0, :5]),
        (
            f"""%s = vector.extract %a[1, 2] : i16 from {V}
            %t = arith.addi %s, %s : i16
            %r = vector.broadcast %t : i16 to vector<3xi16>""",
            A[1, [2, 2, 2]] * 2,
        ),
        (
            f"""%s = vector.extract %a[1] : vector<6xi16> from {V}
            %r = vector.insert %s, %b[3] : vector<6xi16> into {V}""",
            np.r_[B[:3], A[1:2]],
        ),
        (
            f"""%s = vector.extract_strided_slice %a
                {{offsets = [1, 2], sizes = [2, 3], strides = [1, 1]}} : {V} to vector<2x3xi16>
            %r = vector.insert_strided_slice %s, %b {{offsets = [2, 3], strides = [1, 1]}}
                : vector<2x3xi16> into {V}""",
            np.r_[B[:2], np.c_[B[2:, :3], A[1:3, 2:5]]],
        ),
        (
            f"""%s = vector.extract %a[0] : vector<6xi16> from {V}
            %e:6 = vector.to_elements %s : vector<6xi16>
            %r = vector.from_elements %e#4, %e#1 : vector<2xi16>""",
            A[0, [4, 1]],
        ),
        (
            """%s = vector.step : vector<5xindex>
            %r = arith.index_cast %s : vector<5xindex> to vector<5xi16>""",
            np.arange(5, dtype=np.int16),
        ),
        ("%r = arith.constant dense<[3, -1, 4]> : vector<3xi16>", np.array([3, -1, 4], np.int16)),
        (
            f"""%s = vector.extract %b[0] : vector<6xi16> from {V}
            %r = vector.multi_reduction <add>, %a, %s [0] : {V} to vector<6xi16>""",
            A.sum(0, np.int16) + B[0],
        ),
    ],
)
def test_rearrangements(run, ops, expected):
    body = read("%a", A, "p") + read("%b", B, "q") + ops + write("%r", expected)
    assert_same(run(body, p=A, q=B, y=np.zeros_like(expected)).y, expected)


@pytest.mark.parametrize(
    ("type", "kinds"),
    [
        ("f32", {"add": np.sum, "mul": np.prod, "minimumf": np.min, "maximumf": np.max}),
        ("f16", {"minnumf": np.min, "maxnumf": np.max}),
        ("i8", {"add": np.sum, "minsi": np.min, "maxsi": np.max, "xor": np.bitwise_xor.reduce}),
        ("i32", {"minui": lambda x: unsigned(x).min(), "maxui": lambda x: unsigned(x).max()}),
        ("i64", {"and": np.bitwise_and.reduce, "or": np.bitwise_or.reduce, "mul": np.prod}),
        ("i1", {"and": np.all, "or": np.any}),
    ],
)
def test_reductions(run, type, kinds):
    x, m = lanes(type, 100), lanes("i1", 100, 1) & lanes("i1", 100, 2)
    x = x | 1 if type == "i64" else x
    body = read("%v", x, "x") + read("%mask", m, "m") + "%first = memref.load %x[%c0] : $x\n"
    for index, kind in enumerate(kinds):
        body += f"""
            %r{index} = vector.mask %mask {{
              vector.reduction <{kind}>, %v, %first : {vector_type(x)} into {type}
            }} : vector<100xi1> -> {type}
            memref.store %r{index}, %y[%c{index}] : $y"""
    actual = run(body, x=x, m=m, y=np.zeros(len(kinds), x.dtype)).y
    assert_same(actual, [reduce(np.r_[x[:1], x[m]]) for reduce in kinds.values()], ulps=16)


def test_loops_carry_vectors_and_scalars(run):
    x = lanes("i32", (2, 64))
    v = "vector<64xi32>"
    body = f"""
        %zero = arith.constant 0 : i32
        %a0 = vector.load %x[%c0, %c0] : $x, {v}
        %b0 = vector.load %x[%c1, %c0] : $x, {v}
        %a, %b, %total = scf.for %i = %c0 to %c5 step %c1
            iter_args(%p = %a0, %q = %b0, %t = %zero) -> ({v}, {v}, i32) {{
          %early = arith.cmpi ult, %i, %c2 : index
          %next = scf.if %early -> {v} {{
            %sum = arith.addi %p, %q : {v}
            scf.yield %sum : {v}
          }} else {{
            scf.yield %p : {v}
          }}
          %u = vector.reduction <add>, %p, %t : {v} into i32
          scf.yield %q, %next, %u : {v}, {v}, i32
        }}
        %all = vector.broadcast %total : i32 to {v}
        %c = arith.xori %b, %all : {v}
        vector.store %a, %x[%c0, %c0] : $x, {v}
        vector.store %c, %x[%c1, %c0] : $x, {v}"""
    (a, b), total = x, 0
    for i in range(5):
        a, b, total = b, a + b if i < 2 else a, total + a.sum()
    assert_same(run(body, x=x).x, [a, b ^ total])


def test_data_decides_a_loop(run):
    body = """
        %limit = arith.constant 1000 : i32
        %start = vector.load %x[%c0] : $x, vector<4xi32>
        %end = scf.while (%v = %start) : (vector<4xi32>) -> vector<4xi32> {
          %sum = vector.reduction <add>, %v : vector<4xi32> into i32
          %small = arith.cmpi slt, %sum, %limit : i32
          scf.condition(%small) %v : vector<4xi32>
        } do {
        ^body(%w: vector<4xi32>):
          %twice = arith.addi %w, %w : vector<4xi32>
          scf.yield %twice : vector<4xi32>
        }
        vector.store %end, %x[%c0] : $x, vector<4xi32>"""
    x = np.arange(1, 5, dtype=np.int32)
    assert_same(run(body, x=x).x, x * 128)
    assert run(body, "--no-data", x=x).verdict == "clean"

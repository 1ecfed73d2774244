// Fractal layouts, matrix products and fixpipe, against plain loops.

#include "Machine.h"

#include <cmath>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;

namespace {

int64_t blocks(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }

Index fractalIndex(const Tensor &fractal, int64_t row, int64_t column) {
  int64_t height = fractal.view.sizes[2], width = fractal.view.sizes[3];
  return {column / width, row / height, row % height, column % width};
}

double element(const Tensor &fractal, int64_t row, int64_t column) {
  return fractal.at(fractalIndex(fractal, row, column));
}

class Cube : public Machine {
protected:
  static Index fractalShape(int64_t rows, int64_t columns, int64_t width) {
    return {blocks(columns, width), blocks(rows, 16), 16, width};
  }

  Tensor accumulator(int64_t rows, int64_t columns, ElementType type = F32) {
    return random(type, fractalShape(rows, columns, 16), Layout::Dense, Space::L0C);
  }

  Tensor toL1(const Tensor &matrix) {
    ElementType type = matrix.view.type;
    Index shape = fractalShape(matrix.view.sizes[0], matrix.view.sizes[1], 256 / bitWidth(type));
    Tensor fractal = blank(type, shape, Layout::Dense, Space::L1);
    run(Op("nd2nz").in("src", matrix).out("dst", fractal));
    return fractal;
  }

  Tensor global(ElementType type, const Index &shape) {
    return random(type, shape, Layout::Padded, Space::GM);
  }

  static Op product(const Tensor &a, const Tensor &b, const Tensor &c, Index mkn, bool fresh = true,
                    Op op = Op("mmadL1")) {
    op.in("a", a).nextPhase().in("b", b).nextPhase().out("c", c).scalar("init_condition", I1,
                                                                        fresh);
    return op.integers("real_m", {mkn[0]})
        .integers("real_k", {mkn[1]})
        .integers("real_n", {mkn[2]});
  }

  /// Reads a matrix out of L0C.
  Tensor result(const Tensor &c, const Index &shape, Op op = Op("fixpipe")) {
    Tensor to = blank(c.view.type, shape, Layout::Padded, Space::GM);
    run(op.in("src", c).out("dst", to).set("dma_mode", "nz2nd"));
    return to;
  }
};

double dot(int64_t depth, auto term) {
  double sum = 0;
  for (int64_t k = 0; k < depth; ++k)
    sum += term(k);
  return sum;
}

} // namespace

TEST_F(Cube, FractalLayoutAndBack) {
  for (ElementType type : {I8, F16, F32}) {
    Tensor matrix = global(type, {19, 37}), fractal = toL1(matrix);
    int64_t padded = fractal.view.sizes[0] * fractal.view.sizes[3];
    forEachIndex({32, padded}, [&](const Index &i) {
      ASSERT_EQ(fractal.marks(fractalIndex(fractal, i[0], i[1])), i[0] < 19 ? 0 : kUninitialized);
      if (i[0] < 19)
        ASSERT_EQ(element(fractal, i[0], i[1]), i[1] < 37 ? matrix.at(i) : 0);
    });
    for (const char *mnemonic : {"nz2nd", "l12ub"}) {
      Tensor back = blank(type, {19, 37});
      run(Op(mnemonic).in("src", fractal).out("dst", back));
      expectValues(back, [&](const Index &i) { return matrix.at(i); });
    }
  }
}

namespace {
class EachProduct : public Cube,
                    public testing::WithParamInterface<std::tuple<ElementType, bool, bool, Arch>> {
};
} // namespace

TEST_P(EachProduct, MatchesAPlainLoop) {
  auto [type, turnsA, turnsB, arch] = GetParam();
  target = Target::of(arch);
  int64_t m = 19, k = type == I8 ? 270 : 45, n = 35;
  Tensor a = global(type, turnsA ? Index{k, m} : Index{m, k});
  Tensor b = global(type, turnsB ? Index{n, k} : Index{k, n});
  Tensor left = toL1(a), right = toL1(b), c = accumulator(m, n, type == I8 ? I32 : F32);
  for (bool fresh : {true, false})
    run(product(left, right, c, {m, k, n}, fresh)
            .set("a_transpose", turnsA)
            .set("b_transpose", turnsB));
  expectValues(result(c, {m, n}), [&](const Index &i) {
    return 2 * dot(k, [&](int64_t at) {
             return (turnsA ? a(at, i[0]) : a(i[0], at)) * (turnsB ? b(i[1], at) : b(at, i[1]));
           });
  });
  // Rows that nothing loaded give garbage, but only in their own rows.
  EXPECT_EQ(c.marks(fractalIndex(c, 20, 0)), turnsA ? 0 : kUninitialized);
}
INSTANTIATE_TEST_SUITE_P(Cube, EachProduct,
                         testing::Combine(testing::Values(F16, BF16, F32, I8), testing::Bool(),
                                          testing::Bool(),
                                          testing::Values(Arch::Dav2201, Arch::Dav3510)));

TEST_F(Cube, AFactorMayBeOverwrittenOnceItIsRead) {
  Tensor a = global(F16, {16, 16}), left = toL1(a), right = toL1(a), c = accumulator(16, 16);
  afterPhase = [&](unsigned phase) {
    (phase ? right : left).fill([](const Index &) { return 0; });
  };
  run(product(left, right, c, {16, 16, 16}));
  EXPECT_EQ(element(c, 3, 5), dot(16, [&](int64_t k) { return a(3, k) * a(k, 5); }));
}

TEST_F(Cube, RealSizesLimitTheFootprint) {
  Tensor a = toL1(global(F16, {32, 32})), b = toL1(global(F16, {32, 32})), c = accumulator(32, 32);
  EXPECT_THAT(run(product(a, b, c, {32, 0, 32})).touches, testing::IsEmpty());
  for (Arch arch : {Arch::Dav2201, Arch::Dav3510}) {
    target = Target::of(arch);
    Outcome outcome = run(product(a, b, c, {3, 16, 3}));
    EXPECT_FALSE(outcome.touched(a, fractalIndex(a, 0, 16), AccessKind::Read));
    EXPECT_TRUE(outcome.touched(c, fractalIndex(c, 15, 15), AccessKind::Write));
    EXPECT_FALSE(outcome.touched(c, fractalIndex(c, 0, 16), AccessKind::Write));
    EXPECT_EQ(outcome.touched(c, fractalIndex(c, 16, 0), AccessKind::Write), arch == Arch::Dav2201);
  }
}

TEST_F(Cube, BiasCountsOnce) {
  Tensor a = global(F16, {5, 7}), b = global(F16, {7, 21}), bias = global(F32, {1, 21});
  Tensor left = toL1(a), right = toL1(b), c = accumulator(5, 21);
  for (const Tensor &stored : {toL1(bias), bias}) {
    for (bool fresh : {true, false})
      run(product(left, right, c, {5, 7, 21}, fresh, Op("mmadL1").in("per_channel_bias", stored)));
    expectValues(result(c, {5, 21}), [&](const Index &i) {
      return bias(0, i[1]) + 2 * dot(7, [&](int64_t k) { return a(i[0], k) * b(k, i[1]); });
    });
  }
}

TEST_F(Cube, HF32) {
  Tensor a = toL1(global(F32, {1, 1}).assign({1 + 0x1p-10 + 0x1p-13}));
  Tensor b = toL1(global(F32, {1, 1}).assign({1})), c = accumulator(1, 1);
  run(product(a, b, c, {1, 1, 1}).set("enable_HF32", 1));
  EXPECT_EQ(element(c, 0, 0), 1 + 0x1p-10);
}

TEST_F(Cube, PackedI4) {
  auto low = [](double byte) { return int8_t(int(byte) << 4) >> 4; };
  auto nibble = [&](const Tensor &bytes, int64_t row, int64_t at) {
    return at % 2 ? int(bytes(row, at / 2)) >> 4 : low(bytes(row, at / 2));
  };
  Tensor a = global(I8, {5, 35}), b = global(I8, {70, 9}), c = accumulator(5, 18, I32);
  run(product(toL1(a), toL1(b), c, {5, 35, 9}).set("enable_I4", 1));
  expectValues(result(c, {5, 18}), [&](const Index &i) {
    return dot(70, [&](int64_t k) { return nibble(a, i[0], k) * nibble(b, k, i[1]); });
  });
}

TEST_F(Cube, Batches) {
  Tensor a = global(F16, {2, 5, 19}), b = global(F16, {2, 19, 7});
  Tensor left = blank(F16, {2, 2, 1, 16, 16}, Layout::Dense, Space::L1);
  Tensor right = blank(F16, {2, 1, 2, 16, 16}, Layout::Dense, Space::L1);
  Tensor c = blank(F32, {2, 1, 1, 16, 16}, Layout::Dense, Space::L0C);
  run(Op("nd2nz").in("src", a).out("dst", left));
  run(Op("nd2nz").in("src", b).out("dst", right));
  run(product(left, right, c, {5, 19, 7}, true, Op("batchMmadL1")));
  expectValues(result(c, {2, 5, 7}), [&](const Index &i) {
    return dot(19, [&](int64_t k) { return a(i[0], i[1], k) * b(i[0], k, i[2]); });
  });
}

TEST_F(Cube, ScaledProducts) {
  target = Target::of(Arch::Dav3510);
  auto scales = [&](int64_t rows) {
    Tensor plain =
        global(U8, {rows, 2}).fill([](const Index &i) { return 126 + (i[0] + i[1]) % 3; });
    Tensor stored = blank(U8, {blocks(rows, 16), 1, 16, 2}, Layout::Dense, Space::L1);
    run(Op("load_scale").in("src", plain).out("dst", stored));
    EXPECT_EQ(stored((rows - 1) / 16, 0, (rows - 1) % 16, 1), plain(rows - 1, 1));
    return stored;
  };
  auto scale = [](int64_t line, int64_t k) { return std::exp2((line + k / 32) % 3 - 1); };
  Op op = Op("mmadmxL1").in("scaleA", scales(19)).in("scaleB", scales(5));
  Tensor a = global(F8E4M3, {19, 64}), b = global(F8E5M2, {64, 5}), c = accumulator(19, 5);
  run(product(toL1(a), toL1(b), c, {19, 64, 5}, true, op));
  expectValues(result(c, {19, 5}), [&](const Index &i) {
    return dot(
        64, [&](int64_t k) { return a(i[0], k) * scale(i[0], k) * b(k, i[1]) * scale(i[1], k); });
  });

  // Each byte holds 1 and then 3, or 0.5 and then -2.
  Tensor left = toL1(global(U8, {19, 32}).fill([](const Index &) { return 0x52; }));
  Tensor right = toL1(global(U8, {32, 5}).fill([](const Index &) { return 0xc1; }));
  run(product(left, right, c, {19, 32, 5}, true, op.set("lhsFormat", 3).set("rhsFormat", 3)));
  expectValues(result(c, {19, 5}), [&](const Index &i) {
    return dot(64, [&](int64_t k) { return (k % 2 ? -6 : 0.5) * scale(i[0], k) * scale(i[1], k); });
  });
}

TEST_F(Cube, FixpipeLayouts) {
  Tensor c = accumulator(32, 48), turned = blank(BF16, {35, 19}, Layout::Padded, Space::GM);
  Outcome outcome = run(Op("fixpipe")
                            .in("src", c)
                            .out("dst", turned)
                            .set("dma_mode", "nz2dn")
                            .set("pre_quant", "F322BF16"));
  expectValues(turned, [&](const Index &i) { return element(c, i[1], i[0]); });
  EXPECT_FALSE(outcome.touched(c, fractalIndex(c, 19, 0), AccessKind::Read));

  for (auto [type, width] : {std::pair(F16, 16), {F32, 8}}) {
    Tensor to = blank(type, fractalShape(32, 48, width), Layout::Dense, Space::L1);
    run(Op("fixpipe").in("src", c).out("dst", to));
    expectValues(to,
                 [&](const Index &i) { return element(c, i[1] * 16 + i[2], i[0] * width + i[3]); });
  }
}

TEST_F(Cube, FixpipeArithmetic) {
  Tensor c = accumulator(16, 16, I32), bytes = blank(I8, {5, 7}, Layout::Padded, Space::GM);
  Op op = Op("fixpipe").in("src", c).out("dst", bytes).set("dma_mode", "nz2nd");
  run(op.set("pre_quant", "S322I8")
          .set("pre_relu", "NORMAL_RELU")
          .scalar("quant_scale", F32, 12.5));
  expectValues(
      bytes, [&](const Index &i) { return std::clamp(element(c, i[0], i[1]) * 12.5, 0.0, 127.0); });
  run(op.set("pre_relu", "LEAKY_RELU"));
  EXPECT_EQ(bytes.marks({0, 0}), kPoisoned);

  Tensor sums = global(I32, {5, 7}).fill([](const Index &) { return 100; });
  control = 4 << 6;
  Outcome outcome = run(Op("fixpipe").in("src", c).out("dst", sums).set("dma_mode", "nz2nd"));
  expectValues(sums, [&](const Index &i) { return 100 + element(c, i[0], i[1]); });
  EXPECT_TRUE(outcome.touched(sums, {4, 6}, AccessKind::Atomic));
}

TEST_F(Cube, FixpipeIntoEitherUB) {
  Tensor c = accumulator(32, 48);
  auto twin = [&](Tensor tensor) { return tensor.view.buffer = buffers[kOtherUB].get(), tensor; };
  for (bool rows : {true, false}) {
    Tensor to = blank(F32, {9, 21});
    Op op = Op("fixpipe").in("src", c).out("dst", to).set("dma_mode", "nz2nd");
    run(op.set("dual_dst_mode", rows ? "ROW_SPLIT" : "COLUMN_SPLIT"));
    expectValues(to, [&](const Index &i) { return element(c, i[0], i[1]); });
    expectValues(twin(to),
                 [&](const Index &i) { return element(c, i[0] + rows * 9, i[1] + !rows * 21); });
    EXPECT_EQ(to.marks({0, 0}), kSubBlock);
  }
  Tensor to = blank(F32, {3, 3});
  run(Op("fixpipe")
          .in("src", c)
          .out("dst", to)
          .set("dma_mode", "nz2nd")
          .set("sub_block_idx", "sub_block_1"));
  EXPECT_EQ(to.marks({0, 0}), kUninitialized);
  expectValues(twin(to), [&](const Index &i) { return element(c, i[0], i[1]); });
}

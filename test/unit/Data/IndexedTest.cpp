// Ops whose data decides where elements go, against plain loops.

#include "Machine.h"

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using testing::ElementsAre;

namespace {

class Gather : public Machine {};

class Indirect : public Machine {
protected:
  Indirect() { indexed = true; }

  /// 6 rows of 10, each element holding its own offset.
  Tensor table =
      blank(F32, {60}, Layout::Dense, Space::GM).fill([](const Index &i) { return i[0]; });
};

Op builtin(const std::string &name) { return Op("custom").set("name", "__builtin_" + name); }

} // namespace

TEST_F(Gather, AlongEachAxis) {
  Tensor from = random(F16, {5, 7});
  for (int64_t axis : {0, -1}) {
    Tensor index = blank(I32, {4, 6}).fill([](const Index &i) { return (i[0] * 3 + i[1]) % 5; });
    Tensor to = blank(F16, {4, 6}, Layout::Strided);
    run(Op("vgather").in("src", from).in("indices", index).out("dst", to).set("gather_axis", axis));
    expectValues(to, [&](const Index &i) {
      return axis ? from(i[0], index.at(i)) : from(index.at(i), i[1]);
    });
  }
}

TEST_F(Gather, BadIndices) {
  Tensor from = list(F32, {1, 2, 3}).mark({1}, kPoisoned), index = list(I32, {-1, 9, 1});
  Tensor to = blank(F32, {3});
  Op op("vgather");
  EXPECT_THAT(run(op.in("src", from).in("indices", index).out("dst", to)).findings,
              testing::IsEmpty());
  EXPECT_EQ(to(0), 3);
  expectMarks(
      to, [](const Index &i) { return std::array<Marks, 3>{0, kUninitialized, kPoisoned}[i[0]]; });
  index.mark({0}, kUninitialized);
  EXPECT_THAT(run(op).findings, ElementsAre(FindingKind::UninitializedRead));
  index.mark({0}, kPoisoned);
  EXPECT_THAT(run(op).findings, ElementsAre(FindingKind::Incomplete));
}

TEST_F(Gather, ByMask) {
  Tensor to = blank(I16, {5}, Layout::Strided), count = blank(I64, {1});
  Op op("vgathermask");
  op.in("src", list(I16, {1, 2, 3, 4, 5})).in("mask", list(I1, {0, 1, 1, 0, 1}));
  run(op.out("dst", to).out("dst", count));
  EXPECT_THAT(to.window({0}, {3}).values(), ElementsAre(2, 3, 5));
  expectValues(count, [](const Index &) { return 3; });
}

TEST_F(Gather, Histogram) {
  Tensor bins = blank(I32, {3}, Layout::Strided).assign({0, 0, 10});
  Op op = builtin("histogram");
  run(op.in("inputs", list(I16, {2, 0, 7, 2, -1, 1})).integers("inputs", {3}).out("outputs", bins));
  EXPECT_THAT(bins.values(), ElementsAre(1, 1, 12));
  run(op.in("inputs", list(I1, {0, 1, 1, 0, 0, 0})));
  EXPECT_THAT(bins.values(), ElementsAre(2, 1, 12));
}

TEST_F(Indirect, LoadTouchesOnlyWhatItLoads) {
  for (auto [mnemonic, source, offsets] :
       {std::array{"indirect_load", "src", "offsets"}, {"gather_load", "base", "indices"}}) {
    Tensor index = blank(I64, {2, 3}).assign({7, 8, 9, 1e12, 3, 50}).mark({1, 0}, kUninitialized);
    Tensor mask = blank(I1, {2, 3}).assign({1, 1, 1, 0, 1, 0}), other = random(F32, {2, 3});
    Tensor to = blank(F32, {2, 3});
    Outcome outcome = run(Op(mnemonic)
                              .in(source, table)
                              .in(offsets, index)
                              .in("mask", mask)
                              .in("other", other)
                              .out("dst", to));
    EXPECT_THAT(outcome.findings, testing::IsEmpty());
    expectValues(to, [&](const Index &i) { return mask.at(i) ? index.at(i) : other.at(i); });
    EXPECT_TRUE(outcome.touched(table, {9}, AccessKind::Read));
    EXPECT_FALSE(outcome.touched(table, {50}, AccessKind::Read));
  }
}

TEST_F(Indirect, Store) {
  for (auto [mnemonic, to, offsets, from] : {std::array{"indirect_store", "dst", "offsets", "src"},
                                             {"scatter_store", "base", "indices", "data"}}) {
    Tensor global = list(I32, {0, 0, 0, 0, 0}, Space::GM);
    Tensor values = blank(I32, {4}, Layout::Strided).assign({5, 6, 7, 8}).mark({2}, kUninitialized);
    Op op(mnemonic);
    run(op.out(to, global)
            .in(offsets, list(I32, {3, 4, 1, 0}))
            .in(from, values)
            .in("mask", list(I8, {1, 1, 0, 1})));
    expectValues(global, [](const Index &i) { return std::array{8, 0, 0, 5, 6}[i[0]]; });
  }
}

TEST_F(Indirect, AddressesThatAreNotKnownAreReported) {
  Tensor index = list(I32, {1, 2});
  Op op("indirect_load");
  op.in("src", table).in("offsets", index).out("dst", blank(F32, {2}));
  index.mark({1}, kUninitialized);
  EXPECT_THAT(run(op).findings, ElementsAre(FindingKind::UninitializedRead));
  index.assign({1, 1e9});
  EXPECT_THAT(run(op).findings, ElementsAre(FindingKind::OutOfBounds));
  computes = false;
  EXPECT_THAT(run(op).findings, ElementsAre(FindingKind::Incomplete));
}

TEST_F(Indirect, GatherAlongAnAxis) {
  Tensor index = blank(I32, {3, 2}).assign({0, 9, -1, 10, 4, 4});
  Tensor to = blank(F32, {3, 2}), again = blank(F32, {3, 2});
  for (const Tensor &result : {to, again})
    result.fill([](const Index &) { return -1; });
  Op op("gatherT");
  op.in("src", table)
      .in("index", index)
      .out("dst", to)
      .integers("bound", {10})
      .integers("dim", {1});
  run(op.integers("src_stride", {10, 1})
          .integers("index_shape", {6, 2})
          .integers("offsets", {4, 0}));
  EXPECT_THAT(to.values(), ElementsAre(40, 49, 59, -1, -1, -1));
  Op custom = builtin("gather_load");
  custom.in("inputs", table).in("inputs", index).integers("inputs", {10, 1, 10, 1, 6, 2, 4, 0});
  run(custom.out("outputs", again));
  EXPECT_EQ(again.values(), to.values());
}

TEST_F(Indirect, GatherRows) {
  Tensor index = blank(I64, {2, 2}).assign({5, 0, -2, 1});
  auto wanted = [&](const Index &i) {
    return std::array{50, 0, 40, 10}[i[0] * 2 + i[1]] + 7 + i[2];
  };
  Tensor to = blank(F32, {2, 2, 4}), again = blank(F32, {2, 2, 4});
  Op op("embedding_gather");
  op.in("src", table).in("index", index).out("dst", to).integers("bound", {6});
  run(op.integers("offsets", {0, 0, 7}).integers("numels", {2, 2, 10}));
  expectValues(to.window({0, 0, 0}, {2, 2, 3}), wanted);
  EXPECT_EQ(to.marks({0, 0, 3}), kUninitialized);
  Op custom = builtin("index_select");
  custom.in("inputs", table).in("inputs", index).integers("inputs", {0, 6, 2, 2, 10, 0, 7, 10, 1});
  run(custom.out("outputs", again));
  expectValues(again.window({0, 0, 0}, {2, 2, 3}), wanted);
}

TEST_F(Indirect, ScatterAlongAnAxis) {
  Tensor values = blank(F32, {2, 2}).assign({-1, -2, -3, -4});
  Op op("scatterT");
  op.out("dst", table)
      .in("value", values)
      .in("index_tile", blank(I32, {2, 2}).assign({0, 5, 3, 6}));
  op.integers("index_boundary", {6}).integers("dim", {0}).integers("dst_stride", {10, 1});
  run(op.integers("index_shape", {2, 4}).integers("offsets", {0, 2}));
  expectValues(table, [](const Index &i) {
    return i[0] == 2 ? -1 : i[0] == 53 ? -2 : i[0] == 32 ? -3 : i[0];
  });

  Op put("index_put");
  put.out("dst", table).in("index", list(I32, {4, 1})).in("value", values);
  put.integers("scatter_dim", {0}).integers("bound", {6}).integers("dst_stride", {10, 1});
  run(put.integers("end_offset", {2, 10}).integers("start_offset", {0, 8}));
  EXPECT_THAT((std::array{table(48), table(49), table(18), table(19)}),
              ElementsAre(-1, -2, -3, -4));
}

TEST_F(Indirect, Atomics) {
  Tensor index = list(I32, {1, 1, 2}), values = list(I32, {10, 20, 30}), old = blank(I32, {3});
  auto apply = [&](const std::string &kind) {
    Tensor cells = list(I32, {1, 2, 3}, Space::GM);
    Op op = builtin("indirect_atomic").set("extra_attr", "operate=" + kind);
    op.in("inputs", cells).in("inputs", index);
    if (kind == "cas")
      op.in("inputs", list(I32, {2, 2, 3}));
    Outcome outcome = run(op.in("inputs", values).out("outputs", old));
    EXPECT_TRUE(outcome.touched(cells, {2}, AccessKind::Atomic));
    return cells.values();
  };
  EXPECT_THAT(apply("add"), ElementsAre(1, 32, 33));
  EXPECT_THAT(old.values(), ElementsAre(2, 12, 3));
  EXPECT_THAT(apply("xchg"), ElementsAre(1, 20, 30));
  EXPECT_THAT(apply("cas"), ElementsAre(1, 10, 30));
}

TEST_F(Indirect, AnUnknownRoutineIsIncompleteOnlyWithGlobalMemory) {
  Tensor to = blank(F32, {4});
  Op op = Op("custom").set("name", "mine").in("inputs", random(F32, {4})).out("outputs", to);
  EXPECT_THAT(run(op).findings, testing::IsEmpty());
  EXPECT_EQ(to.marks({0}), kPoisoned);
  EXPECT_THAT(run(op.in("inputs", table)).findings, ElementsAre(FindingKind::Incomplete));
}

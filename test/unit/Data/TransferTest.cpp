// Loads, stores, copies and the ops that move elements about, against plain loops.

#include "Machine.h"

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using testing::ElementsAre;

namespace {
class Transfer : public Machine {};
class Rearrangement : public Machine {};
class Debug : public Machine {};
} // namespace

TEST_F(Transfer, CopiesAnyStrides) {
  for (const char *mnemonic : {"load", "store", "copy", "memref.copy"})
    for (ElementType type : {I1, I8, F16, F32, I64})
      for (Layout layout : {Layout::Dense, Layout::Strided}) {
        Tensor from = random(type, {2, 3, 11}), to = blank(type, {2, 3, 11}, layout, Space::GM);
        run(Op(mnemonic).in("src", from).out("dst", to));
        expectValues(to, [&](const Index &i) { return from.at(i); });
      }
}

TEST_F(Transfer, OverlappingCopyReadsFirst) {
  Tensor all = list(I32, {1, 2, 3, 4, 5}).mark({1}, kPoisoned);
  run(Op("copy").in("src", all.window({0}, {4})).out("dst", all.window({1}, {4})));
  EXPECT_THAT(all.values(), ElementsAre(1, 1, 2, 3, 4));
  expectMarks(all, [](const Index &i) { return i[0] == 2 ? kPoisoned : 0; });
}

TEST_F(Transfer, LoadPadsOnTheLeftAndToTheEndOfTheBlock) {
  Tensor from = random(F32, {2, 9}, Layout::Padded, Space::GM);
  Tensor rows = blank(F32, {2, 24}, Layout::Dense), to = rows.window({0, 2}, {2, 9});
  Op op("load");
  op.in("src", from).out("dst", to).scalar("pad_value", F32, -7).integers("left_padding_num", {2});
  Outcome outcome = run(op.set("pad_mode", "PadValue"));
  expectValues(rows.window({0, 0}, {2, 16}),
               [&](const Index &i) { return i[1] < 2 || i[1] >= 11 ? -7 : from(i[0], i[1] - 2); });
  EXPECT_FALSE(outcome.touched(rows, {0, 16}, AccessKind::Write));
  run(op.set("pad_mode", "PadFirstElem"));
  EXPECT_EQ(rows(1, 0), from(1, 0));
  EXPECT_EQ(rows(1, 15), from(1, 0));
}

TEST_F(Transfer, AnEmptyLoadTouchesNothing) {
  Tensor from = random(F32, {4}).window({0}, {-3}), to = blank(F32, {4}).window({1}, {-3});
  Op op("load");
  op.in("src", from).out("dst", to).scalar("pad_value", F32, 0).set("pad_mode", "PadValue");
  EXPECT_THAT(run(op).touches, testing::IsEmpty());
}

TEST_F(Transfer, InitialFillIsIncompleteOnlyIfItHappens) {
  for (int condition : {0, 1}) {
    Op op("load");
    op.in("src", random(F32, {4})).out("dst", blank(F32, {4})).set("init_out_buffer", 1);
    EXPECT_EQ(run(op.scalar("init_condition", I1, condition)).findings.size(), size_t(condition));
  }
}

TEST_F(Transfer, AtomicStores) {
  std::map<std::string, std::vector<double>> kinds = {
      {"add", {4, 9}}, {"max", {5, 6}},  {"min", {-1, 3}},  {"and", {5, 2}},
      {"or", {-1, 7}}, {"xor", {-6, 5}}, {"umax", {-1, 6}}, {"umin", {5, 3}}};
  Tensor from = list(I32, {-1, 6});
  for (const auto &[kind, wanted] : kinds) {
    Tensor to = list(I32, {5, 3}, Space::GM);
    Outcome outcome = run(Op("store").in("src", from).out("dst", to).set("atomic_kind", kind));
    EXPECT_EQ(to.values(), wanted) << kind;
    EXPECT_TRUE(outcome.touched(to, {1}, AccessKind::Atomic));
  }
  control = 4 << 6 | 1 << 9;
  Tensor to = list(I32, {5, 3}, Space::GM).mark({0}, kUninitialized);
  run(Op("store").in("src", from).out("dst", to));
  EXPECT_THAT(to.values(), ElementsAre(5, 6));
  expectMarks(to, [](const Index &i) { return i[0] ? 0 : kUninitialized; });
}

TEST_F(Transfer, StridedLoadAndStore) {
  Tensor global = random(F16, {100}, Layout::Dense, Space::GM), local = blank(F16, {4, 6});
  auto strided = [](Op op) {
    return op.integers("offset", {3}).integers("stride", {20, 2}).integers("numel", {3, 5});
  };
  run(strided(Op("stride_load").in("src", global).out("dst", local).scalar("other", F16, 9)));
  expectValues(local, [&](const Index &i) {
    return i[0] < 3 && i[1] < 5 ? global(3 + i[0] * 20 + i[1] * 2) : 9;
  });
  Tensor target = blank(F16, {100}, Layout::Dense, Space::GM);
  Outcome outcome = run(strided(Op("stride_store").out("dst", target).in("src", local)));
  EXPECT_EQ(target(51), local(2, 4));
  EXPECT_FALSE(outcome.touched(target, {53}, AccessKind::Write));
}

TEST_F(Rearrangement, Broadcast) {
  for (ElementType type : {I1, I8, F16, I64}) {
    Tensor from = random(type, {3, 1, 1}), to = blank(type, {3, 4, 13});
    run(Op("vbrc").in("src", from).out("dst", to));
    expectValues(to, [&](const Index &i) { return from(i[0], 0, 0); });
    run(Op("vbrc").scalar("src", type, 1).out("dst", to));
    expectValues(to, [](const Index &) { return 1; });
  }
}

TEST_F(Rearrangement, TransposeAndFlip) {
  Tensor from = random(F32, {2, 3, 5}).mark({1, 2, 0}, kUninitialized);
  Tensor turned = blank(F32, {5, 2, 3}, Layout::Strided);
  run(Op("vtranspose").in("src", from).out("dst", turned).set("permutation", Index{2, 0, 1}));
  expectMarks(turned, [&](const Index &i) { return from.marks({i[1], i[2], i[0]}); });
  expectValues(turned.window({1, 0, 0}, {4, 2, 3}),
               [&](const Index &i) { return from(i[1], i[2], i[0] + 1); });

  Tensor inPlace = random(I16, {3, 5});
  std::vector<double> before = inPlace.values();
  run(Op("vflip").in("src", inPlace).out("dst", inPlace).set("flip_axis", 0));
  expectValues(inPlace, [&](const Index &i) { return before[(2 - i[0]) * 5 + i[1]]; });
}

TEST_F(Rearrangement, InterleaveAndBack) {
  Tensor a = random(F16, {3, 7}), b = random(F16, {3, 7}, Layout::Strided),
         both = blank(F16, {3, 14});
  run(Op("vinterleave").in("src", a).in("src", b).out("dst", both));
  expectValues(both, [&](const Index &i) { return (i[1] % 2 ? b : a)(i[0], i[1] / 2); });
  Tensor even = blank(F16, {3, 7}), odd = blank(F16, {3, 7});
  run(Op("vdeinterleave").in("src", both).out("dst", even).out("dst", odd));
  EXPECT_EQ(even.values(), a.values());
  EXPECT_EQ(odd.values(), b.values());
  run(Op("vdeinterleave").in("src", both).out("dst", even).set("index_mode", "CHANNEL_1"));
  EXPECT_EQ(even.values(), b.values());
}

TEST_F(Rearrangement, ConcatKeepsGarbageApart) {
  Tensor a = random(I32, {2, 3}), garbage = blank(I32, {2, 1}), b = random(I32, {2, 5});
  Tensor all = blank(I32, {2, 9});
  run(Op("vconcat").in("src", a).in("src", garbage).in("src", b).out("dst", all).set("dim", 1));
  EXPECT_EQ(all.window({0, 0}, {2, 3}).values(), a.values());
  EXPECT_EQ(all.window({0, 4}, {2, 5}).values(), b.values());
  expectMarks(all, [](const Index &i) { return i[1] == 3 ? kUninitialized : 0; });
}

TEST_F(Rearrangement, Pad) {
  Tensor from = random(F32, {2, 3}), to = blank(F32, {4, 8});
  Op op("vpad");
  op.in("src", from).out("dst", to).scalar("pad_value", F32, 9).integers("low", {4});
  run(op.set("static_low", Index{1, INT64_MIN}));
  expectValues(to, [&](const Index &i) {
    return i[0] >= 1 && i[0] < 3 && i[1] >= 4 && i[1] < 7 ? from(i[0] - 1, i[1] - 4) : 9;
  });
}

TEST_F(Rearrangement, ANegativePadCrops) {
  Tensor from = random(I16, {3, 7}), to = blank(I16, {3, 4});
  Op op("vpad");
  op.in("src", from).out("dst", to).scalar("pad_value", I16, 9);
  run(op.set("static_low", Index{1, -2}));
  expectValues(to, [&](const Index &i) { return i[0] ? from(i[0] - 1, i[1] + 2) : 9; });
  run(op.set("static_low", Index{0, -8}));
  expectValues(to, [](const Index &) { return 9; });
}

TEST_F(Rearrangement, Range) {
  for (ElementType type : {I32, F16}) {
    Tensor to = blank(type, {3, 5});
    run(Op("varange").out("dst", to).integers("offset", {-4}).integers("strides", {10, 2}));
    expectValues(to, [](const Index &i) { return -4 + 10 * i[0] + 2 * i[1]; });
  }
}

TEST_F(Debug, Print) {
  Tensor x = blank(F32, {2, 2}).assign({1.5, -2, 0.1, 4}).mark({1, 1}, kUninitialized);
  EXPECT_EQ(run(Op("debug").in("arg", x).set("debugtype", "print").set("prefix", "x:")).printed,
            "x: [[1.5, -2], [0.1, ?]]\n");
  EXPECT_EQ(run(Op("debug").scalar("arg", I16, -1).set("debugtype", "print").set("hex", 1)).printed,
            "0xffff\n");
}

TEST_F(Debug, Assert) {
  auto check = [&](const Tensor &condition) {
    return run(Op("debug").in("arg", condition).set("debugtype", "assert").set("prefix", "x > 0"));
  };
  EXPECT_THAT(check(list(I8, {1, 2})).findings, testing::IsEmpty());
  Outcome failed = check(list(I8, {1, 0}));
  EXPECT_THAT(failed.findings, ElementsAre(FindingKind::DeviceAssert));
  EXPECT_EQ(failed.messages, "assertion failed at element 1: x > 0");
  EXPECT_THAT(check(list(I8, {0}).mark({0}, kPoisoned)).findings,
              ElementsAre(FindingKind::Incomplete));
}

// Elementwise ops and casts, against plain loops.

#include "Machine.h"

#include <cmath>
#include <set>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using testing::ElementsAre;

namespace {

class Elementwise : public Machine {
protected:
  std::vector<double> cast(ElementType from, ElementType to, std::vector<double> values,
                           std::map<std::string, Attribute> attributes = {}) {
    Tensor source = list(from, values), result = blank(to, source.shape());
    Op op("vcast");
    op.in("src", source).out("dst", result);
    for (auto &[name, value] : attributes)
      op.set(name, value);
    run(op);
    return result.values();
  }
};

struct Reference {
  std::string op;
  unsigned arity;
  std::vector<ElementType> types;
  double (*formula)(double, double);
};

using D = double;
using L = int64_t;
const std::vector<ElementType> kFloats = {F32, F16, BF16}, kIntegers = {I8, I16, I32, I64},
                               kNumbers = {F32, F16, BF16, I16, I32, I64},
                               kBits = {I1, I8, I32, U16};
const Reference kReferences[] = {
    {"vadd", 2, kNumbers, [](D a, D b) { return a + b; }},
    {"vsub", 2, kNumbers, [](D a, D b) { return a - b; }},
    {"vmul", 2, kNumbers, [](D a, D b) { return a * b; }},
    {"vmax", 2, kNumbers, [](D a, D b) { return std::max(a, b); }},
    {"vmin", 2, kNumbers, [](D a, D b) { return std::min(a, b); }},
    {"vdiv", 2, kFloats, [](D a, D b) { return a / b; }},
    {"vdiv", 2, kIntegers, [](D a, D b) { return b ? std::trunc(a / b) : -1; }},
    {"vmod", 2, kFloats, [](D a, D b) { return std::fmod(a, b); }},
    {"vmod", 2, kIntegers, [](D a, D b) { return b ? std::fmod(a, b) : a; }},
    {"vmodui", 2, {I8}, [](D a, D b) { return b ? D(uint8_t(L(a)) % uint8_t(L(b))) : a; }},
    {"vpow", 2, kFloats, [](D a, D b) { return std::pow(a, b); }},
    {"vldexp", 2, kFloats, [](D a, D b) { return a * b; }},
    {"vand", 2, kBits, [](D a, D b) { return D(L(a) & L(b)); }},
    {"vor", 2, kBits, [](D a, D b) { return D(L(a) | L(b)); }},
    {"vxor", 2, kBits, [](D a, D b) { return D(L(a) ^ L(b)); }},
    {"vshl", 2, kIntegers, [](D a, D b) { return b < 0 ? 0 : std::ldexp(a, int(b)); }},
    {"vshr", 2, kIntegers, [](D a, D b) { return D(L(a) >> (b < 0 ? 63 : L(b))); }},
    {"vnot", 1, {I8, I32, U16}, [](D a, D) { return D(~L(a)); }},
    {"vnot", 1, {I1}, [](D a, D) { return D(!a); }},
    {"vabs", 1, kNumbers, [](D a, D) { return std::abs(a); }},
    {"vrelu", 1, kNumbers, [](D a, D) { return std::max(a, 0.0); }},
    {"vrec", 1, kFloats, [](D a, D) { return 1 / a; }},
    {"vsqrt", 1, kFloats, [](D a, D) { return std::sqrt(a); }},
    {"vrsqrt", 1, kFloats, [](D a, D) { return 1 / std::sqrt(a); }},
    {"vexp", 1, kFloats, [](D a, D) { return std::exp(a); }},
    {"vexp2", 1, kFloats, [](D a, D) { return std::exp2(a); }},
    {"vexpm1", 1, kFloats, [](D a, D) { return std::expm1(a); }},
    {"vln", 1, kFloats, [](D a, D) { return std::log(a); }},
    {"vlog2", 1, kFloats, [](D a, D) { return std::log2(a); }},
    {"vlog10", 1, kFloats, [](D a, D) { return std::log10(a); }},
    {"vlog1p", 1, kFloats, [](D a, D) { return std::log1p(a); }},
    {"vilogb", 1, kFloats, [](D a, D) { return std::floor(std::log2(std::abs(a))); }},
    {"vsin", 1, kFloats, [](D a, D) { return std::sin(a); }},
    {"vcos", 1, kFloats, [](D a, D) { return std::cos(a); }},
    {"vtan", 1, kFloats, [](D a, D) { return std::tan(a); }},
    {"vatan", 1, kFloats, [](D a, D) { return std::atan(a); }},
    {"vtanh", 1, kFloats, [](D a, D) { return std::tanh(a); }},
    {"verf", 1, kFloats, [](D a, D) { return std::erf(a); }},
};

class EachOp : public Machine, public testing::WithParamInterface<Reference> {};

void PrintTo(const Reference &reference, std::ostream *out) { *out << reference.op; }

} // namespace

TEST_P(EachOp, MatchesItsFormula) {
  auto [mnemonic, arity, types, formula] = GetParam();
  for (ElementType type : types)
    for (const auto &[layout, shape] : {std::pair(Layout::Padded, Index{3, 19}),
                                        {Layout::Strided, {2, 2, 5}},
                                        {Layout::Dense, {2, 40}}}) {
      Tensor a = random(type, shape, layout), b = random(type, shape, layout);
      Tensor result = blank(type, shape, layout);
      Op op(mnemonic);
      op.in("src", a).out("dst", result);
      run(arity == 2 ? op.in("src", b) : op);
      expectValues(
          result, [&](const Index &i) { return formula(a.at(i), b.at(i)); },
          type == F32 ? 3e-7 : 0);
    }
}
INSTANTIATE_TEST_SUITE_P(Elementwise, EachOp, testing::ValuesIn(kReferences));

TEST_F(Elementwise, EveryOpOfTheTableHasATest) {
  std::set<std::string, std::less<>> tested = {"vsel", "visinf", "visnan", ""};
  for (const Reference &reference : kReferences)
    tested.insert(reference.op);
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value)                              \
  EXPECT_TRUE(tested.contains(std::string_view(op))) << (op);
#include "hivm/Semantics/Elementwise.def"
}

TEST_F(Elementwise, LongRowsInPlaceWithAScalar) {
  for (ElementType type : {F32, F16, I32}) {
    Tensor a = random(type, {2501});
    std::vector<double> before = a.values();
    run(Op("vsub").scalar("src", type, 2).in("src", a).out("dst", a));
    expectValues(a, [&](const Index &i) { return 2 - before[i[0]]; });
  }
}

TEST_F(Elementwise, BroadcastAndTranspose) {
  Tensor column = random(F16, {5, 1}), row = random(F16, {1, 7}), sum = blank(F16, {5, 7});
  Tensor scratch = blank(F16, {16});
  Outcome outcome =
      run(Op("vadd").in("src", column).in("src", row).out("dst", sum).out("temp_buffer", scratch));
  expectValues(sum, [&](const Index &i) { return column(i[0], 0) + row(0, i[1]); });
  EXPECT_TRUE(outcome.touched(scratch, {15}, AccessKind::Write));

  Tensor cube = random(F32, {2, 3, 5}), turned = blank(F32, {3, 2, 5});
  run(Op("vabs").in("src", cube).out("dst", turned).set("transpose", Index{1, 0, 2}));
  expectValues(turned, [&](const Index &i) { return std::abs(cube(i[1], i[0], i[2])); });
}

TEST_F(Elementwise, Comparisons) {
  std::map<std::string, bool (*)(D, D)> modes = {
      {"eq", [](D a, D b) { return a == b; }}, {"ne", [](D a, D b) { return a != b; }},
      {"lt", [](D a, D b) { return a < b; }},  {"le", [](D a, D b) { return a <= b; }},
      {"gt", [](D a, D b) { return a > b; }},  {"ge", [](D a, D b) { return a >= b; }}};
  for (auto [mode, formula] : modes)
    for (auto [type, layout] :
         {std::pair(F32, Layout::Dense), {I32, Layout::Dense}, {F16, Layout::Padded}}) {
      Tensor a = random(type, {7, 43}, layout), b = random(type, {7, 43}, layout);
      Tensor mask = blank(I1, {7, 43}, layout);
      run(Op("vcmp").in("src", a).in("src", b).out("dst", mask).set("compare_mode", mode));
      expectValues(mask, [&](const Index &i) { return formula(a.at(i), b.at(i)); });
    }
}

TEST_F(Elementwise, UnsignedForms) {
  Tensor a = list(I8, {-2, 100}), b = list(I8, {3, -1}), out = blank(I8, {2});
  auto apply = [&](Op op) {
    return run(op.in("src", a).in("src", b).out("dst", out)), out.values();
  };
  EXPECT_THAT(apply(Op("vmax").set("is_signed", 0)), ElementsAre(-2, -1));
  EXPECT_THAT(apply(Op("vdiv").set("isSigned", 0)), ElementsAre(84, 0));
  EXPECT_THAT(apply(Op("vshr").set("is_signed", 0)), ElementsAre(31, 0));
  EXPECT_THAT(apply(Op("vcmp").set("is_signed", 0).set("compare_mode", "lt")), ElementsAre(0, 1));
}

TEST_F(Elementwise, SpecialValues) {
  Tensor x = list(F32, {NAN, HUGE_VAL, -HUGE_VAL, -200, 200, 0});
  Tensor out = blank(F32, {6}), mask = blank(I1, {6});
  run(Op("vexp").in("src", x).out("dst", out));
  EXPECT_THAT(out.values(), ElementsAre(testing::IsNan(), HUGE_VAL, 0, 0, HUGE_VAL, 1));
  run(Op("vmax").in("src", x).scalar("src", F32, 1).out("dst", out));
  EXPECT_THAT(out.values(), ElementsAre(testing::IsNan(), HUGE_VAL, 1, 1, 200, 1));
  run(Op("visnan").in("src", x).out("dst", mask));
  EXPECT_THAT(mask.values(), ElementsAre(1, 0, 0, 0, 0, 0));
  run(Op("visinf").in("src", x).out("dst", mask));
  EXPECT_THAT(mask.values(), ElementsAre(0, 1, 1, 0, 0, 0));

  Tensor base = list(I64, {-0x1p63, 3, -1, 2}), other = list(I64, {-1, 4, -3, -1});
  Tensor result = blank(I64, {4});
  run(Op("vdiv").in("src", base).in("src", other).out("dst", result));
  EXPECT_THAT(result.values(), ElementsAre(-0x1p63, 0, 0, -2));
  run(Op("vpow").in("src", base).in("src", other).out("dst", result));
  EXPECT_THAT(result.values(), ElementsAre(0, 81, -1, 0));
}

TEST_F(Elementwise, WideProducts) {
  Tensor a = list(I32, {-3, 1 << 30}), b = list(I32, {5, 24});
  Tensor first = blank(I32, {2}, Layout::Strided), second = blank(I32, {2});
  run(Op("vmulext").in("src", a).in("src", b).out("dst", first).out("dst", second));
  EXPECT_THAT(first.values(), ElementsAre(-15, 0));
  EXPECT_THAT(second.values(), ElementsAre(-1, 6));
  run(Op("vmulextui").in("src", a).in("src", b).out("dst", first).out("dst", second));
  EXPECT_THAT(second.values(), ElementsAre(4, 6));

  Tensor wide = list(I64, {-0x1p40}), high = blank(I64, {1});
  run(Op("vmulext")
          .in("src", wide)
          .in("src", list(I64, {0x1p30}))
          .out("dst", wide)
          .out("dst", high));
  EXPECT_EQ(high(0), -64);
  Tensor c = list(I16, {300}), top = blank(I16, {1}), bottom = blank(I16, {1});
  run(Op("vmulextended").in("src", c).in("src", c).out("dst", top).out("dst", bottom));
  EXPECT_EQ(top(0) * 65536 + bottom(0), 90000);
}

TEST_F(Elementwise, SelectTakesTheMarksOfTheChosenLane) {
  for (ElementType type : {BF16, I32}) {
    Tensor mask = random(I1, {3, 21}), a = random(type, {3, 21}), garbage = blank(type, {3, 21});
    Tensor result = blank(type, {3, 21}, Layout::Strided);
    run(Op("vsel").in("src", mask).in("src", a).scalar("src", type, 9).out("dst", result));
    expectValues(result, [&](const Index &i) { return mask.at(i) ? a.at(i) : 9; });
    mask.mark({1, 3}, kPoisoned);
    run(Op("vsel").in("src", mask).in("src", a).in("src", garbage).out("dst", result));
    expectMarks(result,
                [&](const Index &i) { return mask.marks(i) | (mask.at(i) ? 0 : kUninitialized); });
  }
}

TEST_F(Elementwise, GarbageStaysInItsOwnBitOfAMask) {
  Tensor x = blank(F32, {16}), mask = blank(I1, {16}), valid = blank(I1, {16});
  x.window({0}, {13}).fill([](const Index &) { return 1; });
  run(Op("vcmp").in("src", x).in("src", x).out("dst", mask));
  expectMarks(mask, [](const Index &i) { return i[0] < 13 ? 0 : kUninitialized; });
  valid.fill([](const Index &i) { return i[0] < 14; });
  run(Op("vand").in("src", mask).in("src", valid).out("dst", mask));
  expectMarks(mask, [](const Index &i) { return i[0] == 13 ? kUninitialized : 0; });
}

TEST_F(Elementwise, SubBlockMarksPassWithAndWithoutData) {
  for (bool withData : {true, false}) {
    computes = withData;
    Tensor clean = random(F32, {8}), varying = random(F32, {8}).mark({2}, kSubBlock);
    Tensor mask = list(I1, {1, 1, 1, 1, 1, 1, 1, 1}), result = random(F32, {8});
    run(Op("vsel").in("src", mask).in("src", clean).in("src", varying).out("dst", result));
    EXPECT_EQ(result.marks({2}), kSubBlock);
    run(Op("vabs").in("src", clean).out("dst", result));
    EXPECT_EQ(result.marks({2}), 0);
    scalarMarks = kSubBlock;
    run(Op("vabs").in("src", clean).out("dst", result));
    EXPECT_EQ(result.marks({2}), kSubBlock);
    scalarMarks = 0;
  }
}

TEST_F(Elementwise, WhatIsNotModelledPoisons) {
  Tensor x = random(F32, {4}), doubles = random(F64, {4});
  for (Op op : {Op("vfuture").in("src", x), Op("vcast").in("src", x).set("round_mode", "dither"),
                Op("vabs").in("src", doubles)}) {
    Tensor result = blank(F32, {4});
    EXPECT_THAT(run(op.out("dst", result)).findings, testing::IsEmpty());
    expectMarks(result, [](const Index &) { return kPoisoned; });
  }
}

TEST_F(Elementwise, AViewThatRepeatsWithoutEndIsRefused) {
  Tensor x = random(F32, {1, 1});
  x.view.sizes = {1LL << 40, 1LL << 40};
  x.view.strides = {0, 0};
  EXPECT_THAT(run(Op("vabs").in("src", x).out("dst", x)).findings,
              ElementsAre(FindingKind::Incomplete));
}

TEST_F(Elementwise, CastsBetweenEveryUsualPair) {
  const ElementType types[] = {I1, I8, U8, I16, I32, I64, F8E4M3, F16, BF16, F32};
  for (ElementType from : types)
    for (ElementType to : types) {
      Tensor source =
          blank(from, {2, 9}).fill([](const Index &i) { return (i[0] * 9 + i[1]) % 7; });
      Tensor result = blank(to, {2, 9}, Layout::Dense);
      run(Op("vcast").in("src", source).out("dst", result));
      expectValues(result, [&](const Index &i) { return source.at(i); });
    }
}

TEST_F(Elementwise, CastRoundsAndSaturates) {
  std::map<std::string, std::vector<double>> modes = {{"rint", {2, -2, 2}},
                                                      {"round", {3, -2, 2}},
                                                      {"floor", {2, -2, 1}},
                                                      {"ceil", {3, -1, 2}},
                                                      {"trunc", {2, -1, 1}}};
  for (const auto &[mode, wanted] : modes)
    for (ElementType to : {F32, I32})
      EXPECT_EQ(cast(F32, to, {2.5, -1.5, 1.75}, {{"round_mode", mode}}), wanted) << mode;
  EXPECT_THAT(cast(F32, F16, {2049, 2051, 1e6}), ElementsAre(2048, 2052, HUGE_VAL));
  EXPECT_THAT(cast(F32, BF16, {257, 259}), ElementsAre(256, 260));
  EXPECT_THAT(cast(F32, F16, {2049}, {{"round_mode", "odd"}}), ElementsAre(2050));
  EXPECT_THAT(cast(F16, I8, {300, -300}), ElementsAre(127, -128));
  EXPECT_THAT(cast(I32, I8, {300}, {{"round_mode", "truncwithoverflow"}}), ElementsAre(44));
  EXPECT_THAT(cast(I32, I8, {300}, {{"enable_saturate", 0}}), ElementsAre(44));
  EXPECT_THAT(cast(I8, F16, {-1}, {{"cast", "cast_unsigned"}}), ElementsAre(255));
  EXPECT_THAT(cast(F32, I32, {1}, {{"cast", "bitcast"}}), ElementsAre(0x3f800000));

  target = Target::of(Arch::Dav3510);
  control = 1ULL << 60;
  EXPECT_THAT(cast(F32, F16, {1e6}), ElementsAre(65504));
  control |= 1ULL << 48;
  EXPECT_THAT(cast(F32, F16, {1e6}), ElementsAre(HUGE_VAL));
}

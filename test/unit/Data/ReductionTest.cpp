// Reductions, scans and sorts, against plain loops.

#include "Machine.h"

#include <cmath>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using testing::ElementsAre;

namespace {

class Reduction : public Machine {};

using D = double;
using Combine = D (*)(D, D);
const std::map<std::string, Combine> kCombine = {
    {"sum", [](D a, D b) { return a + b; }},
    {"prod", [](D a, D b) { return a * b; }},
    {"max", [](D a, D b) { return std::max(a, b); }},
    {"min", [](D a, D b) { return std::min(a, b); }},
    {"xori", [](D a, D b) { return D(int(a) ^ int(b)); }},
    {"ori", [](D a, D b) { return D(int(a) | int(b)); }},
    {"andi", [](D a, D b) { return D(int(a) & int(b)); }},
    {"any", [](D a, D b) { return D(a || b); }},
    {"all", [](D a, D b) { return D(a && b); }}};

/// Combines the elements of `tensor` whose index is `wanted`.
D foldWhere(const Tensor &tensor, Combine combine, auto wanted) {
  std::optional<D> result;
  forEachIndex(tensor.shape(), [&](const Index &index) {
    if (wanted(index))
      result = result ? combine(*result, tensor.at(index)) : tensor.at(index);
  });
  return *result;
}

} // namespace

TEST_F(Reduction, EveryKindAlongAnyAxes) {
  for (const auto &[kind, combine] : kCombine)
    for (const Index &axes : {Index{0}, {1}, {2}, {0, 2}}) {
      ElementType type = kind.ends_with('i')     ? I32
                         : kind.starts_with('a') ? I1
                         : axes[0]               ? F32
                                                 : F16;
      Index shape = {3, 4, 7};
      Tensor from = random(type, shape);
      for (int64_t axis : axes)
        shape[axis] = 1;
      Tensor to = blank(type, shape, Layout::Strided);
      run(Op("vreduce").in("src", from).out("dst", to).set("arith", kind).set("reduce_dims", axes));
      auto formula = [&](const Index &at) {
        return foldWhere(from, combine, [&](Index i) {
          for (int64_t axis : axes)
            i[axis] = 0;
          return i == at;
        });
      };
      expectValues(to, formula, kind == "prod" ? 1e-3 : 0);
    }
}

TEST_F(Reduction, GarbageStaysInItsLine) {
  Tensor from = random(F32, {4, 9}).mark({3, 8}, kUninitialized), to = blank(F32, {4, 1});
  run(Op("vreduce")
          .in("src", from)
          .out("dst", to)
          .set("arith", "sum")
          .set("reduce_dims", Index{1}));
  expectMarks(to, [](const Index &i) { return i[0] == 3 ? kUninitialized : 0; });
}

TEST_F(Reduction, WithIndices) {
  Tensor from = blank(F16, {4, 2}).assign({3, -1, 7, NAN, 7, -5, -2, -5});
  Tensor values = blank(F16, {1, 2}), positions = blank(I32, {1, 2});
  auto reduce = [&](const std::string &kind, Op op = Op("vreduce")) {
    op.in("src", from).out("dst", values).out("dst", positions);
    run(op.set("arith", kind).set("reduce_dims", Index{0}));
    return positions.values();
  };
  EXPECT_THAT(reduce("max_with_index_left"), ElementsAre(1, 1));
  EXPECT_THAT(values.values(), ElementsAre(7, testing::IsNan()));
  EXPECT_THAT(reduce("max_with_index_right"), ElementsAre(2, 1));
  from.window({1, 1}, {1, 1}).assign({0});
  EXPECT_THAT(reduce("min_with_index"), ElementsAre(3, 2));
  EXPECT_THAT(reduce("min_with_index", Op("vreduce").set("tie_break_left", 0)), ElementsAre(3, 3));
  Tensor numbers = blank(I32, {4, 2}).fill([](const Index &i) { return 10 * i[0]; });
  EXPECT_THAT(reduce("min_with_index", Op("vreduce").in("indices", numbers)), ElementsAre(30, 20));
}

TEST_F(Reduction, Unsigned) {
  Tensor to = blank(I8, {1});
  Op op("vreduce");
  op.in("src", list(I8, {5, -1, 7}))
      .out("dst", to)
      .set("arith", "max")
      .set("reduce_dims", Index{0});
  run(op.set("unsigned_src", 1));
  EXPECT_EQ(to(0), -1);
}

TEST_F(Reduction, Scans) {
  for (std::string kind : {"sum", "prod", "max", "min"})
    for (int64_t axis : {0, 1})
      for (bool reverse : {false, true}) {
        ElementType type = reverse ? F32 : I32;
        Tensor from = random(type, {3, 5}), to = blank(type, {3, 5}, Layout::Strided);
        Op op("vcum" + kind);
        run(op.in("src", from).out("dst", to).set("cum_dims", Index{axis}).set("reverse", reverse));
        expectValues(to, [&](const Index &at) {
          return foldWhere(from, kCombine.at(kind), [&](const Index &i) {
            return i[1 - axis] == at[1 - axis] &&
                   (reverse ? i[axis] >= at[axis] : i[axis] <= at[axis]);
          });
        });
      }
}

TEST_F(Reduction, ScanOfNaNAndOfGarbage) {
  Tensor from = list(F32, {1, NAN, 3, 0}).mark({3}, kUninitialized), to = blank(F32, {4});
  Op op("vcummax");
  run(op.in("src", from).out("dst", to).set("cum_dims", Index{0}));
  EXPECT_THAT(to(2), testing::IsNan());
  expectMarks(to, [](const Index &i) { return i[0] == 3 ? kUninitialized : 0; });
  run(op.set("propagate_nan", 0));
  EXPECT_THAT(to.values(), ElementsAre(1, 1, 3, 3));
}

TEST_F(Reduction, Sort) {
  for (ElementType type : {F16, I32})
    for (bool descending : {false, true}) {
      Tensor from = random(type, {3, 21}), to = blank(type, {3, 21}), order = blank(I32, {3, 21});
      run(Op("vsort")
              .in("src", from)
              .out("dst", to)
              .out("dst", order)
              .set("descending", descending));
      for (int row = 0; row < 3; ++row) {
        std::vector<std::pair<double, int>> wanted;
        for (int i = 0; i < 21; ++i)
          wanted.emplace_back(descending ? -from(row, i) : from(row, i), i);
        std::ranges::sort(wanted);
        expectValues(order.window({row, 0}, {1, 21}),
                     [&](const Index &i) { return wanted[i[1]].second; });
      }
      expectValues(to, [&](const Index &i) { return from(i[0], order.at(i)); });
    }
}

// Ops along an axis: reductions, scans and sorts.

#include "Bodies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

using namespace hivm;
using namespace hivm::rt;

namespace {

/// Sees an array as [outer, length, inner], with a set of its dimensions in the middle.
class Along {
public:
  static std::optional<Along> axes(std::span<const int64_t> axes, unsigned rank) {
    Along along;
    for (int64_t written : axes) {
      std::optional<unsigned> axis = axisOf(written, rank);
      if (!axis)
        return std::nullopt;
      along.chosen |= 1u << *axis;
    }
    if (!along.chosen)
      return std::nullopt;
    for (int part : {0, 1, 2})
      for (unsigned d = 0; d < rank; ++d)
        if (along.partOf(d) == part)
          along.order.push_back(d);
    return along;
  }

  struct Extents {
    int64_t outer, length, inner;
  };

  Extents extents(const Array &array) const {
    int64_t products[] = {1, 1, 1};
    for (unsigned d = 0; d < array.rank; ++d)
      products[partOf(d)] *= array.sizes[d];
    return {products[0], products[1], products[2]};
  }

  Array arrange(const Array &array) const { return array.permuted(order); }

  /// The first element along the chosen dimensions.
  Array front(Array array) const {
    for (unsigned d = 0; d < array.rank; ++d)
      array.sizes[d] = has(d) ? 1 : array.sizes[d];
    return array;
  }

  /// The same within scratch data that was made from `arrange(original)`.
  Array frontOfArranged(Array arranged) const {
    for (unsigned d = 0; d < arranged.rank; ++d)
      arranged.sizes[d] = has(order[d]) ? 1 : arranged.sizes[d];
    return arranged;
  }

private:
  bool has(int64_t d) const { return chosen >> d & 1; }
  int partOf(unsigned d) const { return has(d) ? 1 : chosen % (1u << d) ? 2 : 0; }

  unsigned chosen = 0;
  std::vector<int64_t> order;
};

Loop unionLoop() { return findArithmetic("vor")->unsignedIntegers; }

/// Folds each line pairwise into its first element. Halves are adjacent lanes, so this vectorises
/// along any axis, and a sum's error grows only with the logarithm of its length.
void fold(Loop loop, const Dense &lanes, Along::Extents extents) {
  int64_t step = extents.inner * bitWidth(lanes.type) / 8;
  for (int64_t length = extents.length; length > 1; length -= length / 2)
    for (int64_t line = 0; line < extents.outer; ++line) {
      std::byte *first = lanes.memory + line * extents.length * step;
      const std::byte *in[] = {first, first + (length - length / 2) * step};
      loop(first, in, length / 2 * extents.inner);
    }
}

void scan(Loop loop, const Dense &lanes, Along::Extents extents) {
  int64_t step = extents.inner * bitWidth(lanes.type) / 8;
  for (int64_t i = 0; i < extents.outer * extents.length; ++i) {
    if (i % extents.length == 0)
      continue;
    const std::byte *in[] = {lanes.memory + (i - 1) * step, lanes.memory + i * step};
    loop(lanes.memory + i * step, in, extents.inner);
  }
}

/// For each line of `source`, the union of its marks, in the line's first element.
Dense foldMarks(const Array &source, const Along &along) {
  Dense marks = Dense::of(marksOf(along.arrange(source)), ElementType::U64);
  fold(unionLoop(), marks, along.extents(source));
  return marks;
}

/// Integers in the order of the elements, with every NaN as `nan`.
Dense sortKeys(const Array &array, int64_t nan) {
  Dense keys = Dense::of(array, isFloat(array.type) ? ElementType::F64 : ElementType::I64);
  for (int64_t &key : std::span(keys.data<int64_t>(), keys.count())) {
    if (array.type == ElementType::U64)
      key ^= INT64_MIN;
    else if (isFloat(array.type))
      key = std::isnan(std::bit_cast<double>(key)) ? nan : key < 0 ? -(key & INT64_MAX) : key;
  }
  return keys;
}

/// Calls `visit(first, step)` with the positions of each line in arranged scratch data.
void forEachLine(Along::Extents extents, auto visit) {
  for (int64_t outer = 0; outer < extents.outer; ++outer)
    for (int64_t inner = 0; inner < extents.inner; ++inner)
      visit(outer * extents.length * extents.inner + inner, extents.inner);
}

/// A reduction to an extreme value and its position.
struct Extreme {
  bool largest, firstOfEqual;

  /// Leaves each line's result in its first element of `values` and of `positions`.
  void find(const Dense &values, const Dense &positions, bool numbered,
            Along::Extents extents) const {
    Dense keyArray = sortKeys(values, largest ? INT64_MAX : INT64_MIN);
    const int64_t *keys = keyArray.data<int64_t>();
    auto *position = positions.data<int64_t>();
    unsigned width = bitWidth(values.type);
    forEachLine(extents, [&](int64_t first, int64_t step) {
      int64_t best = first;
      for (int64_t at = first; at < first + extents.length * step; at += step)
        if (keys[at] == keys[best] ? !firstOfEqual : (keys[at] > keys[best]) == largest)
          best = at;
      storeBits(values.memory, first * width, width, values.load(best));
      position[first] = numbered ? position[best] : (best - first) / step;
    });
  }
};

std::string_view foldingOp(std::string_view kind) {
  static constexpr std::pair<std::string_view, std::string_view> ops[] = {
      {"sum", "vadd"}, {"prod", "vmul"}, {"max", "vmax"}, {"min", "vmin"}, {"any", "vor"},
      {"all", "vand"}, {"xori", "vxor"}, {"ori", "vor"},  {"andi", "vand"}};
  for (auto [name, op] : ops)
    if (name == kind)
      return op;
  return "";
}

} // namespace

Body rt::makeReduce(const Site &site) {
  unsigned source = operandNamed(site, "src");
  std::vector<unsigned> results = operandsNamed(site, "dst");
  std::optional<unsigned> indices = site.findOperand("indices");
  auto kind = site.attribute<std::string>("arith");
  ElementType type = site.operands[source].type;
  if (site.attribute<int64_t>("unsigned_src"))
    type = unsignedOf(type);
  std::optional<Extreme> extreme;
  if (kind.find("_with_index") != std::string::npos)
    extreme = {kind.starts_with("max"), kind.ends_with("index")
                                            ? site.attribute<int64_t>("tie_break_left", 1) != 0
                                            : kind.ends_with("left")};
  const Arithmetic *arithmetic = findArithmetic(foldingOp(kind));
  Loop loop = loopFor(arithmetic, type);
  auto along =
      Along::axes(site.attribute<std::vector<int64_t>>("reduce_dims"), rankOf(site, source));
  if (!along || (!loop && !extreme) || results.size() != (extreme ? 2 : 1))
    return nullptr;

  return [=, along = *along](Execution &run) {
    Array from = run.operand(source).as(type);
    for (unsigned result : results)
      if (!run.operand(result).hasShapeOf(along.front(from)))
        return run.runOpaque();
    if (indices && !run.operand(*indices).hasShapeOf(from))
      return run.runOpaque();
    // The vendor's library returns at once, and the result keeps the value that it had.
    if (from.empty())
      return;
    run.read(from);
    if (indices)
      run.read(run.operand(*indices));
    for (unsigned result : results)
      run.write(run.operand(result));
    if (!run.computes())
      return;

    auto resultAt = [&](size_t i) { return along.arrange(run.operand(results[i])); };
    if (run.mixed()) {
      Dense marks = foldMarks(from, along);
      if (indices)
        apply("vor", marks, marks, foldMarks(run.operand(*indices), along));
      for (size_t i = 0; i < results.size(); ++i)
        run.mark(resultAt(i), along.frontOfArranged(marks));
    }
    Dense values = Dense::of(along.arrange(from), extreme ? type : laneOf(type));
    if (extreme) {
      Dense positions = indices ? Dense::of(along.arrange(run.operand(*indices)), ElementType::I64)
                                : Dense(ElementType::I64, values.shape());
      extreme->find(values, positions, indices.has_value(), along.extents(from));
      copy(resultAt(1), along.frontOfArranged(positions));
    } else if (Along::Extents extents = along.extents(from); isFloat(type) && extents.inner == 1) {
      arithmetic->foldFloats(values.memory, extents.outer, extents.length);
    } else {
      fold(loop, values, extents);
    }
    copy(resultAt(0), along.frontOfArranged(values));
  };
}

Body rt::makeScan(const Site &site) {
  unsigned source = operandNamed(site, "src"), result = operandNamed(site, "dst");
  std::string op(foldingOp(mnemonicOf(site).substr(std::string_view("vcum").size())));
  if (!site.attribute<int64_t>("propagate_nan", 1))
    op += ".number";
  ElementType type = site.operands[source].type;
  Loop loop = loopFor(findArithmetic(op), type);
  bool reverse = site.attribute<int64_t>("reverse");
  std::vector<std::pair<unsigned, Along>> axes;
  for (int64_t axis : site.attribute<std::vector<int64_t>>("cum_dims")) {
    std::optional<Along> along = Along::axes({&axis, 1}, rankOf(site, source));
    if (!along)
      return nullptr;
    axes.emplace_back(*axisOf(axis, rankOf(site, source)), *along);
  }
  if (!loop)
    return nullptr;

  return [=](Execution &run) {
    Array from = run.operand(source), to = run.operand(result);
    if (!to.hasShapeOf(from))
      return run.runOpaque();
    run.read(from);
    run.write(to);
    if (!run.computes() || to.empty())
      return;
    for (const auto &[axis, along] : axes)
      for (Array *array : {&from, &to})
        if (reverse)
          *array = array->slice(axis, array->sizes[axis] - 1, array->sizes[axis], -1);
    auto scanned = [&](Loop combine, const Array &array, ElementType lane) {
      Dense lanes = Dense::of(array, lane);
      for (const auto &[axis, along] : axes)
        scan(combine, lanes, along.extents(array));
      return lanes;
    };
    if (run.mixed())
      run.mark(to, scanned(unionLoop(), marksOf(from), ElementType::U64));
    copy(to, scanned(loop, from, laneOf(type)));
  };
}

Body rt::makeSort(const Site &site) {
  unsigned source = operandNamed(site, "src");
  std::vector<unsigned> results = operandsNamed(site, "dst");
  auto axis = site.attribute<int64_t>("sort_axis", -1);
  bool descending = site.attribute<int64_t>("descending");
  std::optional<Along> along = Along::axes({&axis, 1}, rankOf(site, source));
  if (!along || results.empty() || results.size() > 2)
    return nullptr;

  return [=, along = *along](Execution &run) {
    Array from = run.operand(source);
    for (unsigned result : results)
      if (!run.operand(result).hasShapeOf(from))
        return run.runOpaque();
    run.read(from);
    for (unsigned result : results)
      run.write(run.operand(result));
    if (!run.computes() || from.empty())
      return;
    if (run.mixed()) {
      Dense marks = foldMarks(from, along);
      for (unsigned result : results)
        run.mark(run.operand(result), along.front(marks).broadcastTo(from));
    }

    Dense values = Dense::of(from, from.type), keyArray = sortKeys(from, INT64_MAX);
    Dense sorted(from.type, from.shape()), positions(ElementType::I64, from.shape());
    Along::Extents extents = along.extents(from);
    std::vector<int64_t> order(extents.length);
    unsigned width = bitWidth(from.type);
    forEachLine(extents, [&](int64_t first, int64_t step) {
      const int64_t *keys = keyArray.data<int64_t>() + first;
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](int64_t at) {
        return std::pair(descending ? ~keys[at * step] : keys[at * step], at);
      });
      for (int64_t at = first; int64_t position : order) {
        storeBits(sorted.memory, at * width, width, values.load(first + position * step));
        positions.data<int64_t>()[at] = position;
        at += step;
      }
    });
    copy(run.operand(results[0]), sorted);
    if (results.size() == 2)
      copy(run.operand(results[1]), positions);
  };
}

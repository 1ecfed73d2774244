// Vector ops that move elements about without arithmetic, and ranges.

#include "Bodies.h"

#include <algorithm>
#include <limits>

using namespace hivm;
using namespace hivm::rt;

namespace {

/// An op whose one result is a view of its source, which `arrange(source, result)` gives.
Body makeRearrangement(const Site &site, auto arrange) {
  unsigned source = operandNamed(site, "src"), result = operandNamed(site, "dst");
  if (rankOf(site, source) != 0 && rankOf(site, source) != rankOf(site, result))
    return nullptr;
  return [=](Execution &run) {
    Array to = run.operand(result), from = run.operand(source);
    if (from.empty() && !to.empty())
      return run.runOpaque();
    from = arrange(from, to).broadcastTo(to);
    run.read(from);
    run.write(to);
    run.move(to, from);
  };
}

/// Whether `part` has the sizes of `whole` in every dimension but `axis`.
bool matchesOutside(Array part, const Array &whole, unsigned axis) {
  part.sizes[axis] = whole.sizes[axis];
  return part.hasShapeOf(whole);
}

/// An op that lays its sources along `axis` of its result: one after another, or taking turns.
Body makeJoin(const Site &site, int64_t axisAttribute, bool interleaves) {
  std::vector<unsigned> sources = operandsNamed(site, "src"), all = sources;
  unsigned result = operandNamed(site, "dst");
  all.push_back(result);
  std::optional<unsigned> axis = axisOf(axisAttribute, rankOf(site, result));
  if (!axis || sources.empty() || !areAlike(site, all))
    return nullptr;
  return [=, axis = *axis](Execution &run) {
    Array to = run.operand(result);
    int64_t channels = sources.size(), total = 0;
    for (unsigned source : sources) {
      Array from = run.operand(source);
      int64_t length = from.sizes[axis];
      if (!matchesOutside(from, to, axis) || length < 0 || length > to.sizes[axis] - total ||
          (interleaves && length != to.sizes[axis] / channels))
        return run.runOpaque();
      total += length;
    }
    if (total != to.sizes[axis])
      return run.runOpaque();
    for (unsigned source : sources)
      run.read(run.operand(source));
    run.selectsElements();
    run.write(to);
    for (int64_t begin = 0; unsigned source : sources) {
      Array from = run.operand(source);
      run.move(to.slice(axis, begin, from.sizes[axis], interleaves ? channels : 1), from);
      begin += interleaves ? 1 : from.sizes[axis];
    }
  };
}

} // namespace

Body rt::makeBroadcast(const Site &site) {
  return makeRearrangement(site, [](const Array &from, const Array &) { return from; });
}

Body rt::makeTranspose(const Site &site) {
  auto order = site.attribute<std::vector<int64_t>>("permutation");
  if (!isPermutation(order, rankOf(site, operandNamed(site, "src"))))
    return nullptr;
  return makeRearrangement(site,
                           [=](const Array &from, const Array &) { return from.permuted(order); });
}

Body rt::makeFlip(const Site &site) {
  auto axis =
      axisOf(site.attribute<int64_t>("flip_axis", -1), rankOf(site, operandNamed(site, "src")));
  if (!axis)
    return nullptr;
  return makeRearrangement(site, [axis = *axis](const Array &from, const Array &) {
    return from.slice(axis, from.sizes[axis] - 1, from.sizes[axis], -1);
  });
}

Body rt::makeInterleave(const Site &site) { return makeJoin(site, -1, true); }

Body rt::makeConcat(const Site &site) {
  return makeJoin(site, site.attribute<int64_t>("dim"), false);
}

Body rt::makeDeinterleave(const Site &site) {
  unsigned source = operandNamed(site, "src");
  std::vector<unsigned> results = operandsNamed(site, "dst"), all = results;
  all.push_back(source);
  auto channels = site.attribute<int64_t>("channel_num", 2);
  int64_t first = site.attribute<std::string>("index_mode") == "CHANNEL_1";
  if (!areAlike(site, all) || rankOf(site, source) == 0 ||
      first + int64_t(results.size()) > channels)
    return nullptr;
  return [=](Execution &run) {
    Array from = run.operand(source);
    unsigned last = from.rank - 1;
    for (unsigned result : results) {
      Array to = run.operand(result);
      if (!matchesOutside(to, from, last) ||
          (to.sizes[last] > 0 &&
           (from.sizes[last] <= 0 || to.sizes[last] > from.sizes[last] / channels)))
        return run.runOpaque();
    }
    run.read(from);
    for (unsigned result : results)
      run.write(run.operand(result));
    for (int64_t channel = first; unsigned result : results) {
      Array to = run.operand(result);
      run.move(to, from.slice(last, channel++, to.sizes[last], channels));
    }
  };
}

Body rt::makePad(const Site &site) {
  constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();
  unsigned source = operandNamed(site, "src"), result = operandNamed(site, "dst");
  unsigned value = operandNamed(site, "pad_value");
  auto low = site.attribute<std::vector<int64_t>>("static_low");
  std::vector<unsigned> dynamicLow = operandsNamed(site, "low");
  if (!areAlike(site, std::array{source, result}) || low.size() != rankOf(site, source) ||
      size_t(std::count(low.begin(), low.end(), kDynamic)) != dynamicLow.size())
    return nullptr;
  return [=](Execution &run) {
    Array from = run.operand(source), to = run.operand(result), inside = to;
    for (unsigned d = 0, next = 0; d < to.rank; ++d) {
      int64_t before = low[d] == kDynamic ? run.integer(dynamicLow[next++]) : low[d];
      // A negative amount, on either side, crops the source.
      int64_t length = std::max<int64_t>(from.sizes[d], 0),
              room = std::max<int64_t>(to.sizes[d], 0);
      int64_t cropped = -std::clamp<int64_t>(before, -length, 0);
      int64_t first = std::clamp<int64_t>(before, 0, room);
      from = from.slice(d, cropped, std::min(length - cropped, room - first));
      inside = inside.slice(d, first, from.sizes[d]);
    }
    run.read(from);
    run.selectsElements();
    run.write(to);
    run.move(to, run.operand(value).broadcastTo(to));
    run.move(inside, from);
  };
}

Body rt::makeRange(const Site &site) {
  unsigned result = operandNamed(site, "dst");
  std::optional<unsigned> offset = site.findOperand("offset");
  std::vector<unsigned> steps = operandsNamed(site, "strides");
  if (steps.size() != rankOf(site, result))
    return nullptr;
  return [=](Execution &run) {
    Array to = run.operand(result);
    run.write(to);
    if (!run.computes() || to.empty())
      return;
    Dense values(ElementType::I64, to.shape());
    auto *data = values.data<int64_t>();
    data[0] = run.integer(offset, 0);
    // Each dimension repeats what the dimensions inside it have filled.
    for (unsigned d = to.rank; d-- > 0;) {
      int64_t filled = values.strides[d], step = run.integer(steps[d]);
      for (int64_t i = filled; i < filled * to.sizes[d]; ++i)
        data[i] = data[i - filled] + step;
    }
    copy(to, values);
  };
}

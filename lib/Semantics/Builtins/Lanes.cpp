// Turns masks and strides into a few strided regions.

#include "Lanes.h"

#include <algorithm>

namespace hivm::sem::cce {

Layout Layout::strided(Call &call, std::string_view name, ElementType type) {
  int64_t unit = perBlock(type);
  return {call.at(name, type), unit, call.optional(cat(name, "BlockStride"), 1) * unit,
          call[cat(name, "RepeatStride")] * unit};
}

std::optional<int64_t> ActiveLanes::countOf(Call &call) {
  if (!(call.read(Setting::Control) & kCountMode))
    return std::nullopt;
  // Far beyond UB, and too little to overflow.
  return int64_t(std::min<uint64_t>(call.read(Setting::MaskLow), uint64_t(1) << 32));
}

ActiveLanes ActiveLanes::all(int64_t repeats, int64_t width) {
  ActiveLanes lanes;
  if (repeats && width) {
    lanes.repeats = repeats;
    lanes.width = width;
    lanes.runs = {{0, repeats, 0, width}};
  }
  return lanes;
}

ActiveLanes ActiveLanes::unmasked(Call &call, int64_t width) {
  std::optional<int64_t> count = countOf(call);
  ActiveLanes lanes = all(count ? *count / width : call["repeat"], width);
  if (count && *count % width) {
    lanes.runs.push_back({lanes.repeats++, 1, 0, *count % width});
    lanes.width = width;
  }
  return lanes;
}

ActiveLanes ActiveLanes::masked(Call &call, int64_t width) {
  ActiveLanes lanes = unmasked(call, width);
  if (countOf(call) || !lanes.repeats)
    return lanes;
  uint64_t words[] = {call.read(Setting::MaskLow), width > 64 ? call.read(Setting::MaskHigh) : 0};
  lanes.runs.clear();
  for (int64_t lane = 0; lane < std::min<int64_t>(width, 128); ++lane) {
    if (!(words[lane / 64] >> lane % 64 & 1))
      continue;
    if (lanes.runs.empty() || lanes.runs.back().end != lane)
      lanes.runs.push_back({0, lanes.repeats, lane});
    lanes.runs.back().end = lane + 1;
  }
  return lanes.runs.empty() ? ActiveLanes() : lanes;
}

int64_t ActiveLanes::count() const {
  int64_t total = 0;
  for (const Run &run : runs)
    total += run.repeats * (run.end - run.first);
  return total;
}

ActiveLanes ActiveLanes::folded(int64_t group) const {
  ActiveLanes result;
  result.repeats = repeats;
  result.width = width / group;
  for (Run run : runs) {
    run.first /= group;
    run.end = cce::countOf(run.end, group);
    Run *last = result.runs.empty() ? nullptr : &result.runs.back();
    if (last && last->firstRepeat == run.firstRepeat && last->end >= run.first)
      last->end = run.end;
    else
      result.runs.push_back(run);
  }
  return result;
}

namespace {

/// The same lanes in each layout.
using Box = std::vector<Region>;

/// Cuts runs of lanes at the ends of blocks, so that each piece is strided in every layout.
struct Cutter {
  std::span<const Layout> layouts;
  /// The lanes in a block of each layout that has gaps between them, most first, and then 1.
  std::vector<int64_t> units;
  int64_t firstRepeat = 0, repeats = 0;
  std::vector<Box> boxes = {};

  void cut(int64_t first, int64_t end, size_t level = 0) {
    if (first >= end)
      return;
    int64_t unit = units[level], low = alignUp(first, unit), high = end / unit * unit;
    if (low > high)
      return cut(first, end, level + 1);
    cut(first, low, level + 1);
    if (low < high)
      add(low, high - low, level);
    cut(high, end, level + 1);
  }

  void add(int64_t first, int64_t count, size_t level) {
    Box &box = boxes.emplace_back();
    for (const Layout &layout : layouts) {
      Region region = shaped(layout.start, {{repeats, layout.repeatStride}},
                             firstRepeat * layout.repeatStride + layout.positionOf(first));
      for (int64_t outer = count; int64_t unit : std::span(units).subspan(level))
        region = shaped(region, {{std::exchange(outer, unit) / unit, layout.positionOf(unit)}});
      box.push_back(region);
    }
  }
};

/// Whether `next` is `first` moved by `times` the distance from that to `second`.
bool continues(const Box &first, const Box &second, const Box &next, int64_t times) {
  for (size_t i = 0; i < first.size(); ++i) {
    const Region &a = first[i], &c = next[i];
    if (a.rank != c.rank || !(c.offset - a.offset).is((second[i].offset - a.offset) * times))
      return false;
    for (unsigned d = 0; d < a.rank; ++d)
      if (!a.sizes[d].is(c.sizes[d]) || !a.strides[d].is(c.strides[d]))
        return false;
  }
  return true;
}

/// Makes one box of each series that is evenly spaced, as a mask of every other lane gives.
std::vector<Box> joinSeries(const std::vector<Box> &boxes) {
  std::vector<Box> joined;
  for (size_t first = 0, end = 1; first < boxes.size(); first = end++) {
    while (end < boxes.size() && continues(boxes[first], boxes[first + 1], boxes[end], end - first))
      ++end;
    Box &box = joined.emplace_back(boxes[first]);
    for (size_t i = 0; i < box.size() && end - first > 1; ++i)
      box[i] = box[i].expanded(1, int64_t(end - first), boxes[first + 1][i].offset - box[i].offset);
  }
  return joined;
}

} // namespace

std::vector<Matrix> ActiveLanes::of(std::span<const Layout> operands) const {
  std::vector<Layout> layouts(operands.begin(), operands.end());
  layouts.push_back(Layout::dense({}, width));
  std::vector<int64_t> units = {1};
  for (const Layout &layout : operands)
    if (!layout.isLinear() && !std::ranges::count(units, layout.lanesPerBlock))
      units.push_back(layout.lanesPerBlock);
  std::ranges::sort(units, std::greater());

  std::vector<Matrix> matrices;
  for (const Layout &layout : operands)
    matrices.push_back({layout.start.type, repeats, width});
  for (auto run = runs.begin(); run != runs.end();) {
    Cutter cutter = {layouts, units, run->firstRepeat, run->repeats};
    for (; run != runs.end() && run->firstRepeat == cutter.firstRepeat; ++run)
      cutter.cut(run->first, run->end);
    // Once within blocks, and once across them.
    for (const Box &box : joinSeries(joinSeries(cutter.boxes)))
      for (size_t i = 0; i < matrices.size(); ++i)
        matrices[i].parts.push_back({box[i], box.back()});
  }
  return matrices;
}

} // namespace hivm::sem::cce

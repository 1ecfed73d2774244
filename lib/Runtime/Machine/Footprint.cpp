// Normalising views, and intersecting the results.

#include "Footprint.h"

#include <algorithm>

namespace hivm::rt {

using Dimension = Shape::Dimension;

/// Sorts dimensions of positive stride and folds each that it can into the run or the dimension
/// below. Gaps of up to `slack` count as part of the run. Returns how many are left.
static unsigned simplify(int64_t &run, std::span<Dimension> dimensions, int64_t slack = 0) {
  std::sort(dimensions.begin(), dimensions.end());
  unsigned rank = 0;
  for (Dimension next : dimensions) {
    Dimension *last = rank ? &dimensions[rank - 1] : nullptr;
    if (!last && next.stride <= run + slack)
      run += (next.count - 1) * next.stride;
    else if (last && next.stride <= last->stride * last->count && next.stride % last->stride == 0)
      last->count += (next.count - 1) * (next.stride / last->stride);
    else
      dimensions[rank++] = next;
  }
  return rank;
}

Footprint Footprint::repeated(int64_t step, int64_t count) const {
  Footprint result = *this;
  if (count == 1 || step == 0)
    return result;
  result.start += std::min<int64_t>(0, step * (count - 1));
  Shape &grown = result.shape;
  grown.dimensions[grown.rank] = {std::abs(step), count};
  grown.rank = simplify(grown.run, std::span(grown.dimensions).first(grown.rank + 1));
  std::fill(grown.dimensions.begin() + grown.rank, grown.dimensions.end(), Dimension());
  return result;
}

/// Whether some choice of an index for each term gives a sum from `low` to `high`. `reach` is the
/// largest sum. Terms are by ascending stride, so few indices of the last leave the rest a chance.
static bool hasSum(std::span<const Dimension> terms, int64_t reach, int64_t low, int64_t high) {
  if (high < 0 || low > reach)
    return false;
  if (low <= 0 || high >= reach)
    return true;
  auto [stride, count] = terms.back();
  int64_t rest = reach - (count - 1) * stride;
  int64_t first = low > rest ? (low - rest + stride - 1) / stride : 0;
  int64_t last = std::min(count - 1, high / stride);
  for (int64_t index = first; index <= last; ++index)
    if (hasSum(terms.first(terms.size() - 1), rest, low - index * stride, high - index * stride))
      return true;
  return false;
}

bool Footprint::intersects(const Footprint &other) const {
  ByteRange mine = bounds(), theirs = other.bounds();
  if (!mine.overlaps(theirs))
    return false;
  if (!shape.rank && !other.shape.rank)
    return true;

  // Counting the other's bytes back from its last turns the difference of two addresses into a sum,
  // in which dimensions of equal stride merge. Two tiles of one matrix thus need no loop over rows.
  std::array<Dimension, 2 * (Shape::kMaxViewRank + 1)> terms;
  auto *end = std::copy_n(shape.dimensions.data(), shape.rank, terms.data());
  end = std::copy_n(other.shape.dimensions.data(), other.shape.rank, end);
  int64_t run = shape.run + other.shape.run - 1;
  unsigned rank = simplify(run, {terms.data(), end});
  int64_t target = theirs.high - 1 - mine.low;
  int64_t reach = mine.size() + theirs.size() - 1 - run;
  return hasSum(std::span(terms).first(rank), reach, target - run + 1, target);
}

std::optional<ByteRange> boundsOf(const View &view) {
  if (isWild(view.base) || isWild(view.offset))
    return std::nullopt;
  int64_t low = view.offset, high = view.offset;
  for (unsigned d = 0; d < view.rank; ++d) {
    int64_t span;
    if (__builtin_mul_overflow(view.sizes[d] - 1, view.strides[d], &span) || isWild(span))
      return std::nullopt;
    (span < 0 ? low : high) += span;
  }
  int64_t bits = bitWidth(view.type);
  return ByteRange{view.base + (low * bits >> 3), view.base + (((high + 1) * bits + 7) >> 3)};
}

namespace {
/// A footprint in bits, which may have too many dimensions or strides that split bytes.
struct BitFootprint {
  int64_t run;
  std::span<const Dimension> dimensions;
  const std::function<bool(const Footprint &)> &visit;

  /// Keeps what dimensions it can, from `index` on, and takes the others one index at a time.
  bool split(int64_t start, size_t index, Shape shape) const {
    if (index == dimensions.size()) {
      Footprint footprint = Footprint::of({start >> 3, (start + run + 7) >> 3});
      for (unsigned d = 0; d < shape.rank; ++d)
        footprint = footprint.repeated(shape.dimensions[d].stride, shape.dimensions[d].count);
      return visit(footprint);
    }
    auto [stride, count] = dimensions[index];
    if (stride % 8 == 0 && shape.rank < Shape::kMaxViewRank) {
      shape.dimensions[shape.rank++] = {stride / 8, count};
      return split(start, index + 1, shape);
    }
    for (int64_t i = 0; i < count; ++i)
      if (!split(start + i * stride, index + 1, shape))
        return false;
    return true;
  }
};
} // namespace

void forEachFootprint(const View &view, const std::function<bool(const Footprint &)> &visit) {
  int64_t bits = bitWidth(view.type), start = view.firstBit(), run = bits;
  std::array<Dimension, kMaxRank> dimensions;
  unsigned rank = 0;
  for (unsigned d = 0; d < view.rank; ++d) {
    if (view.sizes[d] == 1 || view.strides[d] == 0)
      continue;
    int64_t stride = view.strides[d] * bits;
    start += std::min<int64_t>(0, stride * (view.sizes[d] - 1));
    dimensions[rank++] = {std::abs(stride), view.sizes[d]};
  }
  // A gap of under a byte leaves no byte untouched.
  rank = simplify(run, std::span(dimensions).first(rank), 7);
  BitFootprint{run, std::span(dimensions).first(rank), visit}.split(start, 0, {});
}

} // namespace hivm::rt

// Splitting a view at the ends of its argument, and the scratch memory that stands in for it.

#include "Overhang.h"

#include "Machine/Footprint.h"

namespace hivm::rt {

constexpr int64_t kMaxScratchBytes = int64_t(1) << 30;

static bool isWithin(ByteRange bounds, const Buffer &buffer) {
  return bounds.low >= 0 && bounds.high <= buffer.size();
}

bool overhangsArgument(const View &view) {
  if (!view.buffer || view.buffer->space() != Space::GM || view.buffer->grows())
    return false;
  std::optional<ByteRange> bounds = boundsOf(view);
  return bounds && !isWithin(*bounds, *view.buffer);
}

void forEachPartInBounds(const View &view, const std::function<void(const Array &)> &visit,
                         const std::function<bool()> &proceed) {
  Array whole{view};
  ByteRange bounds = *boundsOf(view);
  if (isWithin(bounds, *view.buffer))
    return visit(whole);
  if (!bounds.overlaps({0, view.buffer->size()}) || !proceed())
    return;
  auto reach = [&](unsigned d) { return std::abs(view.strides[d]) * (view.sizes[d] - 1); };
  unsigned widest = 0;
  for (unsigned d = 1; d < view.rank; ++d)
    widest = reach(d) > reach(widest) ? d : widest;
  if (!view.rank || !reach(widest))
    return;
  int64_t half = view.sizes[widest] / 2;
  forEachPartInBounds(whole.slice(widest, 0, half), visit, proceed);
  forEachPartInBounds(whole.slice(widest, half, view.sizes[widest] - half), visit, proceed);
}

std::optional<Overhang> Overhang::of(const View &view, unsigned operand) {
  ByteRange bounds = *boundsOf(view);
  int64_t bytes = bounds.high - bounds.low;
  if (bytes > kMaxScratchBytes)
    return std::nullopt;
  Overhang result;
  result.view = view;
  result.operand = operand;
  result.firstByte = bounds.low;
  result.scratch = std::make_unique<Buffer>(view.buffer->name(), Space::GM, bytes);
  if (result.scratch->size() != bytes)
    return std::nullopt;
  Array elements = result.redirect(Array{view}).as(bitsOf(view.type));
  uint64_t garbage = ~uint64_t(0);
  copy(elements, Array::scalar(elements.type, &garbage).broadcastTo(elements));
  return result;
}

Array Overhang::redirect(const Array &array) const {
  Array moved = array;
  moved.buffer = scratch.get();
  moved.base -= firstByte;
  std::optional<ByteRange> bounds = moved.empty() ? std::nullopt : boundsOf(moved);
  return bounds && isWithin(*bounds, *scratch) ? moved : array;
}

} // namespace hivm::rt

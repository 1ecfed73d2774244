// Gathers the many small accesses of a vector function into a few strided regions.

#include "Footprint.h"

#include <algorithm>
#include <tuple>
#include <utility>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::vf;

int64_t Box::end() const {
  int64_t last = start + length;
  for (Repeat repeat : repeats)
    last += (repeat.count - 1) * repeat.stride;
  return last;
}

View Box::view(Buffer *buffer) const {
  int64_t bits = start | length;
  for (Repeat repeat : repeats)
    bits |= repeat.stride;
  unsigned shift = bits % 8 == 0 ? 3 : 0;

  View view;
  view.buffer = buffer;
  view.base = start / 8;
  view.offset = start % 8;
  view.type = shift ? ElementType::I8 : ElementType::I1;
  view.rank = 0;
  for (unsigned d = kMaxRepeats; d-- > 0;) {
    if (repeats[d].count == 1)
      continue;
    view.sizes[view.rank] = repeats[d].count;
    view.strides[view.rank++] = repeats[d].stride >> shift;
  }
  view.sizes[view.rank] = length >> shift;
  view.strides[view.rank++] = 1;
  return view;
}

/// The same bits with the fewest repeats, whose strides are positive and ascend.
static Box simplify(Box box) {
  for (Box::Repeat &repeat : box.repeats) {
    if (repeat.stride < 0) {
      box.start += (repeat.count - 1) * repeat.stride;
      repeat.stride = -repeat.stride;
    }
  }
  std::ranges::sort(box.repeats, {}, &Box::Repeat::stride);

  Box result = {box.start, box.length};
  unsigned rank = 0;
  for (auto [count, stride] : box.repeats) {
    Box::Repeat *inner = rank ? &result.repeats[rank - 1] : nullptr;
    if (!inner && stride <= result.length)
      result.length += (count - 1) * stride;
    else if (inner && stride % inner->stride == 0 && stride / inner->stride <= inner->count)
      inner->count += (count - 1) * (stride / inner->stride);
    else
      result.repeats[rank++] = {count, stride};
  }
  return result;
}

void FootprintRecorder::clear() {
  std::ranges::fill(streams, Stream());
  regions.clear();
  nextMerge = 4096;
}

void FootprintRecorder::add(size_t index, const ArgumentBits &access) {
  Stream &stream = streams[index];
  Box &run = stream.run.box;
  if (run.length && stream.run.handle != access.handle)
    close(stream);
  int64_t distance = access.box.start - run.start;
  if (run.length && distance >= 0 && distance <= run.length) {
    run.length = std::max(run.length, distance + access.box.length);
    return;
  }
  if (run.length)
    push(stream, 0, run);
  stream.run = access;
}

/// Extends the open box of a level by `box`, or else hands it to the next level and starts anew.
void FootprintRecorder::push(Stream &stream, unsigned level, const Box &box) {
  if (level == Box::kMaxRepeats) {
    ArgumentBits region = stream.run;
    region.box = simplify(box);
    // Any two runs form a repeat. Apart, they can still merge with their neighbours.
    Box::Repeat &inner = region.box.repeats[0];
    if (inner.count == 2 && region.box.repeats[1].count == 1) {
      int64_t stride = std::exchange(inner, {}).stride;
      regions.push_back(region);
      region.box.start += stride;
    }
    regions.push_back(region);
    if (regions.size() >= nextMerge) {
      merge();
      nextMerge = std::max(nextMerge, 2 * regions.size());
    }
    return;
  }

  Box &open = stream.open[level];
  if (open.length == box.length &&
      std::equal(box.repeats.begin(), box.repeats.begin() + level, open.repeats.begin())) {
    Box::Repeat &repeat = open.repeats[level];
    int64_t distance = box.start - open.start;
    if (distance == 0)
      return;
    if (repeat.count == 1)
      repeat.stride = distance;
    if (distance == repeat.count * repeat.stride) {
      ++repeat.count;
      return;
    }
  }
  if (open.length)
    push(stream, level + 1, open);
  open = box;
}

void FootprintRecorder::close(Stream &stream) {
  if (!stream.run.box.length)
    return;
  push(stream, 0, stream.run.box);
  for (unsigned level = 0; level < Box::kMaxRepeats; ++level)
    if (stream.open[level].length)
      push(stream, level + 1, stream.open[level]);
  stream = {};
}

/// Joins regions that repeat alike and whose runs meet, such as those of an unrolled loop.
void FootprintRecorder::merge() {
  auto family = [](const ArgumentBits &region) {
    return std::tuple(region.kind != AccessKind::Read, region.group, region.handle,
                      region.box.repeats);
  };
  std::ranges::sort(regions, {}, [&](const ArgumentBits &region) {
    return std::pair(family(region), region.box.start);
  });
  size_t kept = 0;
  for (const ArgumentBits &region : regions) {
    ArgumentBits *last = kept ? &regions[kept - 1] : nullptr;
    int64_t distance = last ? region.box.start - last->box.start : 0;
    if (last && family(*last) == family(region) && distance <= last->box.length)
      last->box.length = std::max(last->box.length, distance + region.box.length);
    else
      regions[kept++] = region;
  }
  regions.resize(kept);
  for (ArgumentBits &region : regions)
    region.box = simplify(region.box);
}

std::vector<ArgumentBits> FootprintRecorder::finish() {
  for (Stream &stream : streams)
    close(stream);
  // The first merge can close the gaps of a repeat, which makes new neighbours.
  merge();
  merge();
  return std::move(regions);
}

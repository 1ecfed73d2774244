// The recorder's regions must hold exactly the bits that were added, and be few for regular loops.

#include "../../../lib/Runtime/VectorFunction/Footprint.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::vf;

static void addBits(const View &view, unsigned dimension, int64_t first, std::set<int64_t> &bits) {
  int64_t width = bitWidth(view.type);
  if (dimension == view.rank) {
    for (int64_t bit = 0; bit < width; ++bit)
      bits.insert(first + bit);
    return;
  }
  for (int64_t i = 0; i < view.sizes[dimension]; ++i)
    addBits(view, dimension + 1, first + i * view.strides[dimension] * width, bits);
}

TEST(Footprint, IsExactForRandomLoopNests) {
  std::mt19937 random(1);
  auto between = [&](int64_t low, int64_t high) {
    return low + int64_t(random() % (high - low + 1));
  };
  FootprintRecorder recorder(2);
  for (int trial = 0; trial < 500; ++trial) {
    recorder.clear();
    std::set<int64_t> expected[2], actual[2];
    int64_t unit = trial % 2 ? 8 : 1;
    for (int nest = 0; nest < 3; ++nest) {
      size_t stream = between(0, 1);
      Handle handle = between(0, 1);
      int64_t length = between(1, 4) * unit, start = between(500, 510) * unit;
      int64_t counts[5], strides[5], total = 1;
      for (int d = 0; d < 5; ++d) {
        total *= counts[d] = between(1, 3);
        strides[d] = between(-12, 24) * unit;
      }
      for (int64_t iteration = 0; iteration < total; ++iteration) {
        int64_t first = start;
        for (int64_t d = 0, rest = iteration; d < 5; rest /= counts[d++])
          first += rest % counts[d] * strides[d];
        recorder.add(stream, {AccessKind::Write, 0, handle, {first, length}});
        for (int64_t bit = 0; bit < length; ++bit)
          expected[handle].insert(first + bit);
      }
    }
    for (const ArgumentBits &region : recorder.finish()) {
      View view = region.box.view(nullptr);
      addBits(view, 0, view.firstBit(), actual[region.handle]);
    }
    ASSERT_EQ(actual[0], expected[0]) << "trial " << trial;
    ASSERT_EQ(actual[1], expected[1]) << "trial " << trial;
  }
}

TEST(Footprint, JoinsTheHalvesOfAnUnrolledLoop) {
  FootprintRecorder recorder(2);
  recorder.clear();
  for (int64_t i = 0; i < 100; ++i)
    recorder.add(i % 2, {AccessKind::Read, 0, 0, {i * 2048, 2048}});
  std::vector<ArgumentBits> regions = recorder.finish();
  ASSERT_EQ(regions.size(), 1u);
  EXPECT_EQ(regions[0].box.length, 100 * 2048);
}

TEST(Footprint, MakesOneRegionOfAFractalStore) {
  FootprintRecorder recorder(1);
  recorder.clear();
  for (int64_t row = 0; row < 32; ++row)
    for (int64_t block = 0; block < 8; ++block)
      recorder.add(0, {AccessKind::Write, 0, 0, {(block * 33 + row) * 256, 256}});
  std::vector<ArgumentBits> regions = recorder.finish();
  ASSERT_EQ(regions.size(), 1u);
  EXPECT_EQ(regions[0].box.length, 32 * 256);
  EXPECT_EQ(regions[0].box.repeats[0], (Box::Repeat{8, 33 * 256}));
}

// Footprints and shadow memory against a model that keeps every byte of every access.

#include "Checks/Shadow.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

using namespace hivm;
using namespace hivm::rt;

namespace {

constexpr int64_t kBytes = 1 << 13;
using ByteSet = std::bitset<kBytes>;

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}
  int64_t below(int64_t limit) { return int64_t(engine() % limit); }

  /// One that lies in the first `limit` bytes.
  View view(unsigned maxRank, int64_t maxStride, int64_t limit) {
    constexpr ElementType types[] = {ElementType::I1, ElementType::I4, ElementType::I8,
                                     ElementType::I8, ElementType::F32};
    for (;;) {
      View view = {nullptr, below(limit), below(8), types[below(5)], unsigned(below(maxRank + 1))};
      for (unsigned d = 0; d < view.rank; ++d) {
        view.sizes[d] = 1 + below(4);
        view.strides[d] = below(2) ? int64_t(1) << below(7) : below(maxStride) - maxStride / 4;
      }
      if (ByteRange{0, limit}.contains(*boundsOf(view)))
        return view;
    }
  }

private:
  std::mt19937 engine;
};

void addBytes(const View &view, unsigned d, int64_t bit, ByteSet &bytes) {
  int64_t width = bitWidth(view.type);
  if (d == view.rank)
    for (int64_t byte = bit / 8; byte <= (bit + width - 1) / 8; ++byte)
      bytes.set(byte);
  else
    for (int64_t index = 0; index < view.sizes[d]; ++index)
      addBytes(view, d + 1, bit + index * view.strides[d] * width, bytes);
}

ByteSet bytesOf(const View &view) {
  ByteSet bytes;
  addBytes(view, 0, view.firstBit(), bytes);
  return bytes;
}

std::vector<Footprint> footprintsOf(const View &view) {
  std::vector<Footprint> footprints;
  forEachFootprint(view, [&](const Footprint &footprint) {
    footprints.push_back(footprint);
    return true;
  });
  return footprints;
}

struct Recorder final : Accessor {
  bool conflict(const MemoryAccess &earlier, const MemoryAccess &later) override {
    found.push_back(earlier);
    return false;
  }
  std::vector<MemoryAccess> found;
};

} // namespace

TEST(Footprint, IntersectsExactly) {
  Random random(1);
  int overlapping = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    View a = random.view(5, 40, 256), b = random.view(5, 40, 256);
    bool found = false;
    std::vector<Footprint> others = footprintsOf(b);
    for (const Footprint &x : footprintsOf(a))
      for (const Footprint &y : others)
        found |= x.intersects(y);
    ASSERT_EQ(found, (bytesOf(a) & bytesOf(b)).any()) << "trial " << trial;
    overlapping += found;
  }
  EXPECT_GT(overlapping, 500);
}

// Strided walks by several pipes, with flags between them at random.
TEST(Shadow, FindsAConflictExactlyWhenThereIsOne) {
  struct Past {
    MemoryAccess access;
    ByteSet bytes;
  };
  int racing = 0, quiet = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    Random random(seed);
    Shadow shadow;
    std::vector<Past> history;
    std::array<Clock, 4> clocks;
    Ticks started = {};
    std::vector<View> earlierWalks;

    for (SiteId walk = 0; walk < 100; ++walk) {
      View view = walk && random.below(3) == 0 ? earlierWalks[random.below(walk)]
                                               : random.view(2, 100, kBytes);
      earlierWalks.push_back(view);
      auto lane = Lane(random.below(4));
      auto kind =
          std::array{AccessKind::Read, AccessKind::Write, AccessKind::Atomic}[random.below(3)];
      bool isInPlace = kind == AccessKind::Write && random.below(2);
      int64_t step = random.below(2) ? 64 * (random.below(5) - 2) : random.below(40) - 10;

      for (int64_t i = random.below(12); i >= 0; --i, view.base += step) {
        if (!ByteRange{0, kBytes}.contains(*boundsOf(view)))
          break;
        if (random.below(2 + seed) == 0) {
          int64_t from = random.below(4);
          Clock signal = clocks[from];
          signal.lanes[from] = started[from];
          clocks[random.below(4)].join(signal);
        }
        MemoryAccess access = {
            .epoch = {0, ++started[lane], lane}, .kind = kind, .place = {walk, {i}}};
        ByteSet bytes = bytesOf(view);
        auto conflicts = [&](const Past &past) {
          return (kind == AccessKind::Write || kind != past.access.kind) &&
                 !clocks[lane].knows(past.access.epoch, 0) && (bytes & past.bytes).any();
        };

        Recorder recorder;
        recorder.clock = &clocks[lane];
        recorder.walks = true;
        auto add = [&](AccessKind as) {
          for (const Footprint &footprint : footprintsOf(view)) {
            access.kind = as;
            access.footprint = footprint;
            shadow.add(access, recorder);
          }
        };
        if (isInPlace)
          add(AccessKind::Read);
        add(kind);
        ASSERT_EQ(!recorder.found.empty(), std::ranges::any_of(history, conflicts))
            << "seed " << seed << ", walk " << walk;
        for (const MemoryAccess &blamed : recorder.found)
          ASSERT_TRUE(std::ranges::any_of(history, [&](const Past &past) {
            return past.access.epoch.tick == blamed.epoch.tick &&
                   past.access.place.site == blamed.place.site &&
                   past.access.place.iteration == blamed.place.iteration && conflicts(past);
          }));
        ++(recorder.found.empty() ? quiet : racing);
        history.push_back({access, bytes});
      }
    }
  }
  EXPECT_GT(racing, 3000);
  EXPECT_GT(quiet, 3000);
}

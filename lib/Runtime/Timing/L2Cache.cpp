// A transfer hits if it repeats a recent one, or lies in a buffer that is all there.

#include "L2Cache.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hivm::rt {

constexpr unsigned kTileBits = 15;
/// A transfer that ends in the same sector as another is taken to have come with it.
constexpr int64_t kSectorBytes = 128;

bool L2Cache::access(Residence &buffer, ByteRange bounds, double bytes, double &progress) {
  if (!buffer.id)
    buffer = {++numBuffers, bounds};
  tiles.resize(1 << kTileBits);
  uint64_t key = uint64_t(buffer.id) << 40 ^ uint64_t((bounds.high - 1) / kSectorBytes);
  uint64_t hash = key * 0x9E3779B97F4A7C15;
  hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
  Tile &tile = tiles[hash >> (64 - kTileBits)];
  uint32_t tag = uint32_t(hash >> 16) | 1;

  // The latest use need not be the nearest, since each block starts again from the beginning.
  double epochBytes = capacity / blocks;
  int epoch = int(std::fmod(progress / epochBytes, 64));
  uint64_t epochs = tile.tag == tag ? tile.epochs : 0;
  int epochsBack = std::countl_zero(std::rotr(epochs, epoch + 1));
  double distance = std::min(std::abs(progress - tile.lastUse) / epochBytes, epochsBack + 1.0);
  bool isRecent = epochsBack == 0 || distance * missed < moved;
  auto span = double(buffer.touched.size());
  bool hits = tile.tag == tag
                  ? isRecent
                  : buffer.touched.contains(bounds) && buffer.missed >= span && 2 * span < capacity;
  moved += bytes;
  progress += bytes;
  if (!hits) {
    bytes = std::max(bytes, double(kSectorBytes));
    missed += bytes;
    buffer.missed += bytes;
    buffer.touched = {std::min(buffer.touched.low, bounds.low),
                      std::max(buffer.touched.high, bounds.high)};
  }
  tile = {tag, float(progress), epochs | uint64_t(1) << epoch};
  return hits;
}

} // namespace hivm::rt

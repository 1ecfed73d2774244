// Guesses which transfers find their bytes in L2, at a cost that does not grow with their size.

#pragma once

#include "Moment.h"

namespace hivm::rt {

class L2Cache {
public:
  /// `blocks` run at once.
  L2Cache(double capacity, int64_t blocks) : capacity(capacity), blocks(double(blocks)) {}

  /// Blocks are run one after another, but on the chip they go side by side. So the time of an
  /// access is its block's progress: the bytes moved on its cores. This is that of a late starter.
  double progressSoFar() const { return moved / blocks; }
  /// Whether the `bytes` within `bounds` were there. They are afterwards.
  bool access(Residence &buffer, ByteRange bounds, double bytes, double &progress);

private:
  /// A transfer, known by its buffer and its end.
  struct Tile {
    uint32_t tag = 0;
    float lastUse = 0;
    /// A bit for each epoch in which some block used it, in a ring. An epoch can just fill L2.
    uint64_t epochs = 0;
  };

  double capacity, blocks;
  double moved = 0, missed = 0;
  uint32_t numBuffers = 0;
  std::vector<Tile> tiles;
};

} // namespace hivm::rt

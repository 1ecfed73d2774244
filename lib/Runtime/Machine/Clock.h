// Happens-before clocks: a fixed vector for a block's own pipes, and a shared tree for the rest.

#pragma once

#include "Support.h"

#include <algorithm>

namespace hivm::rt {

/// Counts the instructions of one pipe. Signed, because SSE2 compares only signed lanes.
using Tick = int32_t;

/// One pipe of one core of a block. Each core also has a lane for issue, which publishes the scalar
/// unit's waits but not its memory accesses.
using Lane = uint8_t;
inline constexpr unsigned kNumLanes = 20;

struct Ticks : std::array<Tick, kNumLanes> {
  void join(const Ticks &__restrict other) __restrict {
    for (unsigned lane = 0; lane < kNumLanes; ++lane)
      (*this)[lane] = std::max((*this)[lane], other[lane]);
  }
  bool covers(const Ticks &other) const {
    Tick behind = 0;
    for (unsigned lane = 0; lane < kNumLanes; ++lane)
      behind |= (*this)[lane] < other[lane];
    return !behind;
  }
};

/// One instruction.
struct Epoch {
  int32_t block = 0;
  Tick tick = 0;
  Lane lane = 0;

  bool operator==(const Epoch &) const = default;
};

/// The lanes of any number of blocks, as an immutable trie. Versions share their subtrees, so a
/// join costs only as much as they differ.
class Knowledge {
public:
  Knowledge() = default;
  Knowledge(int32_t block, const Ticks &lanes);

  /// Null if nothing is known of `block`.
  const Ticks *find(int32_t block) const;
  void join(const Knowledge &other) {
    if (other.root && other.root != root)
      root = merge(root, other.root);
  }
  bool covers(const Knowledge &other) const {
    return !other.root || merge(root, other.root) == root;
  }

private:
  static constexpr unsigned kFanOut = 8;

  struct Node : Counted<Node> {
    Node();
    Ticks lanes = {};
    std::array<Ref<const Node>, kFanOut> children;
    uint64_t id;
    /// A node that this one is known to cover. After a barrier every pipe asks the same question.
    mutable uint64_t coveredId = 0;
  };

  static Ref<const Node> merge(const Ref<const Node> &a, const Ref<const Node> &b);

  Ref<const Node> root;
};

/// The instructions that are known to have completed, as seen from inside one block.
struct Clock {
  Ticks lanes = {};
  Knowledge otherBlocks;

  /// Both must belong to the same block.
  void join(const Clock &other) {
    lanes.join(other.lanes);
    otherBlocks.join(other.otherBlocks);
  }
  bool covers(const Clock &other) const {
    return lanes.covers(other.lanes) && otherBlocks.covers(other.otherBlocks);
  }

  /// The last tick known of a lane of `block`, to a clock that belongs to `ownBlock`.
  Tick known(int32_t block, Lane lane, int32_t ownBlock) const {
    if (block == ownBlock)
      return lanes[lane];
    const Ticks *found = otherBlocks.find(block);
    return found ? (*found)[lane] : 0;
  }
  bool knows(Epoch epoch, int32_t ownBlock) const {
    return epoch.tick <= known(epoch.block, epoch.lane, ownBlock);
  }

  /// What `knowledge` is to `ownBlock`.
  static Clock of(const Knowledge &knowledge, int32_t ownBlock) {
    const Ticks *own = knowledge.find(ownBlock);
    return {own ? *own : Ticks{}, knowledge};
  }
};

} // namespace hivm::rt

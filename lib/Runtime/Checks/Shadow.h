// The accesses to one buffer that a later access may still race with.

#pragma once

#include "Machine/Clock.h"
#include "Machine/Footprint.h"
#include "Machine/Place.h"
#include "hivm/Semantics/Computation.h"

#include <map>
#include <set>

namespace hivm::rt {

struct MemoryAccess {
  Footprint footprint;
  Epoch epoch;
  /// Never `ReadWrite`, which conflicts with just what a write does.
  AccessKind kind = AccessKind::Read;
  sem::AtomicClass atomic;
  /// What it writes may differ between the vector cores of a block.
  bool dependsOnSubBlock = false;
  /// The unordered block lock under which it was issued, or 0.
  uint32_t lock = 0;
  Place place;

  /// Whether the order of the two makes no difference.
  bool commutesWith(const MemoryAccess &other) const {
    return kind == other.kind && kind != AccessKind::Write && atomic == other.atomic;
  }
};

/// Who makes an access.
class Accessor {
public:
  /// What the accessor knows to have completed.
  const Clock *clock = nullptr;
  /// Whether its pipe orders its own instructions.
  bool ordersItself = false;
  /// Whether to merge the access with earlier ones that it continues. That pays where a loop walks
  /// through memory, and does not where it cycles through a few buffers.
  bool walks = false;

  /// Receives two accesses that share a byte, do not commute and are not ordered. Returns whether
  /// that was reported as an error, after which `earlier` may be forgotten.
  virtual bool conflict(const MemoryAccess &earlier, const MemoryAccess &later) = 0;

protected:
  ~Accessor() = default;
};

/// Accesses by one site whose address, tick and loop variables all advance evenly.
struct Series {
  ByteRange bounds;
  int64_t count = 1;
  MemoryAccess first;
  int64_t addressStep = 0;
  Tick tickStep = 0;
  std::array<int64_t, kReportedLoops> iterationStep = {};
  /// When it was last made or extended.
  uint64_t lastUse = 0;

  MemoryAccess at(int64_t index) const;
  /// The bytes of `length` members from `index` on.
  Footprint footprint(int64_t index, int64_t length) const;
  /// Adds `access` if it is the next member.
  bool extend(const MemoryAccess &access);
  void dropFirst();
};

/// Series by where they lie. They are classed by size and by their longest stride, then sorted by
/// band and by offset within that stride. So a tile finds its neighbours in a matrix without
/// looking at its whole row or column, and a block's share of a strided loop does not meet the
/// others.
class Archive {
public:
  bool empty() const { return classes.empty(); }
  void clear() { classes.clear(); }
  /// Of two series of the same bytes by the same pipe, keeps the later and returns the earlier.
  std::optional<Series> insert(const Series &series);
  /// Visits at least the series that intersect `footprint`, and erases those it returns true for.
  void eraseIf(const Footprint &footprint, const std::function<bool(const Series &)> &visit);

private:
  /// Where a series starts: in which band of the buffer, and where in its period.
  using Position = std::pair<int64_t, int64_t>;
  struct Entry {
    Position position;
    Series series;
  };
  struct Order {
    using is_transparent = void;
    bool operator()(const Entry &a, const Entry &b) const;
    bool operator()(const Entry &a, Position b) const { return a.position < b; }
  };
  struct Class {
    /// The most bytes that a member spans in one period.
    int64_t width = 0;
    std::set<Entry, Order> entries;
  };

  /// By the logarithm of a band's bytes, which no member exceeds, and by period.
  std::map<std::pair<int, int64_t>, Class> classes;
};

class Shadow {
public:
  /// Gives `accessor` each conflict with an earlier access, then remembers this one. Accesses must
  /// arrive in an order that agrees with happens-before.
  void add(const MemoryAccess &access, Accessor &accessor);
  void clear();

private:
  void makeRoom();
  void archive(const Series &series);

  /// Few enough to scan. A loop's working set stays here.
  std::vector<Series> recent;
  Archive reads, writes, atomics;
  /// That of the first atomic access, and whether any has differed.
  std::optional<sem::AtomicClass> firstAtomic;
  bool hasMixedAtomics = false;
  uint64_t uses = 0;
  /// What the reads of the latest instruction have replaced. Its writes may still race with these,
  /// though never with its own reads.
  std::vector<Series> replaced;
  Epoch latestInstruction;
};

} // namespace hivm::rt

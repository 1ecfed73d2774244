// Which threads have touched each byte, for as long as another could race with them.
//
// A call's records are dropped when it ends, since the executor judges its footprint as a whole.
// Only those of GM through which threads may signal to other blocks are kept.

#pragma once

#include "Machine/Footprint.h"
#include "Order.h"
#include "hivm/Runtime/Buffer.h"

#include <deque>

namespace hivm::rt {

/// Two of these are at worst doubtful.
constexpr bool isSignal(ThreadAccess how) { return how >= ThreadAccess::VolatileRead; }

/// The same access by `count` evenly spaced threads.
struct Stamp {
  ThreadId first = 0;
  uint16_t count = 0, stride = 0;
  Tick time = 0;
  SiteId site : 24 = 0;
  ThreadAccess how : 8 = ThreadAccess::Read;

  ThreadId last() const { return first + (count - 1) * stride; }
};

/// Two accesses of single threads, which have no race if the lanes of a warp keep in step.
constexpr bool mayBeInStep(const Stamp &a, const Stamp &b) {
  return a.first / kWarpSize == b.first / kWarpSize && a.site != b.site;
}

/// Two kinds of access that mostly need an order, but that a lock or a flag may leave without one.
bool isDoubtful(ThreadAccess a, ThreadAccess b);

class ThreadShadow {
public:
  explicit ThreadShadow(const ThreadOrder &order) : order(order) {}

  /// Records an access of `thread`. Gives one earlier access, by a single thread, that it races
  /// with. That is one that `mayBeInStep` or `isDoubtful` only if there is no other.
  std::optional<Stamp> add(Buffer &buffer, ByteRange bytes, unsigned thread, SiteId site,
                           ThreadAccess how);
  /// Whether it has reached its limit, of about 4 GiB.
  bool isFull() const;

  struct Run {
    Buffer *buffer;
    ByteRange bytes;
    AccessKind kind;
    SiteId site;
    /// Its records are kept, so later calls are judged against it here.
    bool isKept;
  };
  /// Ends a call, and gives its footprint. Runs of different sites are joined unless `bySite`.
  std::span<const Run> endCall(bool bySite);

private:
  static constexpr int64_t kPageBytes = 256;
  static constexpr unsigned kWidestCell = 2;

  struct Link {
    Stamp stamp;
    /// An index into `links`, or 0.
    uint32_t next = 0;
  };
  struct Cell {
    Stamp write;
    /// Reads and signals, latest first.
    Link others;
    /// A bit for each `ThreadAccess` that may be among those.
    uint16_t kinds = 0;
  };
  struct Page {
    Buffer *buffer = nullptr;
    int64_t first = 0;
    /// The logarithm of a cell's bytes.
    unsigned shift = 0;
    bool isInThisCall = false, isKept = false;
    std::vector<Cell> cells;
  };

  Page &pageOf(Buffer &buffer, int64_t byte);
  void split(Page &page, unsigned shift);
  /// These leave the worst race that is known so far in `race`.
  void findRace(const Cell &cell, unsigned thread, const Stamp &own, uint16_t conflicts,
                std::optional<Stamp> &race) const;
  void findUnordered(const Stamp &stamp, unsigned thread, const Stamp &own,
                     std::optional<Stamp> &race) const;
  void remember(Cell &cell, unsigned thread, const Stamp &stamp);
  uint32_t store(Link link);
  void dropLatest(Cell &cell);
  void addRuns(const Page &page, bool bySite);

  const ThreadOrder &order;
  /// By the address of the first byte.
  std::unordered_map<const void *, Page *> pages;
  std::array<Page *, 256> recent = {};
  std::deque<Page> pool;
  std::vector<Page *> touched, spare;
  std::vector<Link> links = {{}};
  uint32_t freeLink = 0;
  std::vector<Run> runs;
  /// For each `AccessKind`, the run that the next bytes may extend.
  std::array<size_t, 4> openRuns = {};
};

} // namespace hivm::rt

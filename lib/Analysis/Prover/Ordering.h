// Happens-before as a finite state: the flags that are set, and the work that may be unfinished,
// with the pipes and flags that already come after it.

#pragma once

#include "Model/Footprint.h"

#include <bitset>

namespace hivm::model {

/// Names a flag inside a core, or the way from one core to a counter of another.
using Channel = uint16_t;

/// The id of an order that an op imposes with a flag of its own.
inline constexpr int64_t kPrivateEvent = kNumEventIds;

Channel flagChannel(unsigned core, Pipe source, Pipe destination, int64_t id);
Channel latchChannel(unsigned core, unsigned latch);
bool isCrossCore(Channel channel);
bool isLatch(Channel channel);
int64_t idOf(Channel channel);

/// Work that some later statement may still have to come after.
struct Pending {
  enum Kind : uint8_t { Access, CrossSet, CrossWait };
  /// A bit for each pipe, then one for each token in order.
  using OrderedAfter = std::bitset<256>;

  Kind kind;
  PipeId pipeId;
  /// For a `CrossWait`, how many have followed it on its channel. For an access, how many
  /// iterations its carrier has begun.
  uint8_t age = 0;
  /// An access and its footprint, or a statement and its channel.
  unsigned source;
  unsigned place;
  /// The outermost loop around an access that has begun an iteration since.
  unsigned carrier = kNone;
  /// It is forgotten once all of these come after it.
  PipeSet conflictingPipes;
  /// What is known to come after its end.
  OrderedAfter orderedAfter;
  /// It is kept apart from entries that have less after them, so that every order shows.
  bool isWatched = false;

  PipeSet pipesAfter() const;
  auto identity() const { return std::tie(source, place, carrier, kind, age); }
};

/// A set flag, or one count of a counter.
struct Token {
  Channel channel;
  /// The statement that set it. States that differ only in this are one state.
  unsigned setter;

  bool operator==(const Token &other) const { return channel == other.channel; }
  friend llvm::hash_code hash_value(const Token &token) { return token.channel; }
};

struct Ordering {
  /// Sorted by channel, oldest first.
  llvm::SmallVector<Token, 0> tokens;
  /// Entries evolve independently, so the union of two states with equal tokens loses nothing.
  std::vector<Pending> pending;

  unsigned count(Channel channel) const;
  bool isFull() const {
    return tokens.size() + kNumPipeIds + kMaxCores > Pending::OrderedAfter().size();
  }
  void post(Channel channel, PipeId pipeId, unsigned setter);
  /// Takes the oldest token, which must exist.
  void take(Channel channel, PipeId pipeId);
  /// The two halves of `take`. Without a token, they do nothing. Given several channels, the pipe
  /// awaits one of them, and so follows only what all of them do.
  void follow(llvm::ArrayRef<Channel> channels, PipeId pipeId);
  void remove(Channel channel);
  void barrier(unsigned core, Pipe pipe);
  /// Drops each entry that another makes redundant, and sorts the rest.
  void compact();
  /// Adds the entries of `other`, and leaves in `other` only those that were new. Both are compact.
  void absorb(Ordering &other);
};

/// What statements do to an ordering, and what can be wrong with them.
class OrderingRules {
public:
  using OnSuspect = llvm::function_ref<void(const Suspect &)>;

  explicit OrderingRules(const Model &model);

  /// `footprints` has an entry for each access of the statement, `kNone` if it touches nothing.
  void touch(Ordering &ordering, unsigned at, llvm::ArrayRef<unsigned> footprints,
             OnSuspect report);
  /// Notes that `loop` begins another iteration.
  void repeat(Ordering &ordering, unsigned loop, unsigned maxDistance) const;

  /// Where a `CrossSet` posts, or where a `CrossWait` takes.
  llvm::SmallVector<Channel, 2> channelsOf(const Statement &statement, int64_t id) const;
  bool isReady(const Ordering &ordering, const Statement &await, int64_t id) const;
  void signal(Ordering &ordering, unsigned at, int64_t id, OnSuspect report) const;
  void await(Ordering &ordering, unsigned at, int64_t id, OnSuspect report) const;

  FootprintTable footprints;
  /// For each access that is watched, the statement of its core at which that ends; else 0.
  std::vector<unsigned> watchedUntil;

private:
  void checkPairing(Ordering &ordering, unsigned at, Channel channel, OnSuspect report) const;

  const Model &model;
  /// For each id, the pipes that set it and that wait for it.
  std::array<PipeSet, kNumCrossCoreIds> setters = {}, waiters = {};
};

} // namespace hivm::model

// The effect of flags, barriers and accesses on an ordering.

#include "Ordering.h"

#include "llvm/ADT/STLExtras.h"

namespace hivm::model {
namespace {

using OrderedAfter = Pending::OrderedAfter;

constexpr Channel kCrossCoreBit = 1 << 15;
constexpr Channel kLatchBit = 1 << 14;

Channel counterChannel(CrossCoreMode mode, unsigned sender, unsigned receiver, int64_t id) {
  return kCrossCoreBit | unsigned(mode) << 8 | sender << 6 | receiver << 4 | id;
}

unsigned senderOf(Channel channel) { return channel >> 6 & 3; }

/// What the scalar unit has waited for comes before all that it issues afterwards.
PipeSet pipesStalledBy(PipeId pipeId) {
  return pipeId % kNumPipes == pipeIndex(Pipe::S) ? pipesOfCore(pipeId / kNumPipes) : 1u << pipeId;
}

void dropSettled(std::vector<Pending> &pending) {
  llvm::erase_if(pending,
                 [](Pending &each) { return !(each.conflictingPipes & ~each.pipesAfter()); });
}

/// Whatever races with `b` also races with `a`.
bool subsumes(const Pending &a, const Pending &b) {
  return a.identity() == b.identity() && (a.isWatched ? a.orderedAfter == b.orderedAfter
                                                      : (a.orderedAfter & ~b.orderedAfter).none());
}

bool byIdentity(const Pending &a, const Pending &b) { return a.identity() < b.identity(); }

} // namespace

PipeSet Pending::pipesAfter() const {
  return (orderedAfter & OrderedAfter((1u << kNumPipeIds) - 1)).to_ulong();
}

Channel flagChannel(unsigned core, Pipe source, Pipe destination, int64_t id) {
  return core << 10 | pipeIndex(source) << 7 | pipeIndex(destination) << 4 | id;
}

bool isCrossCore(Channel channel) { return channel & kCrossCoreBit; }

Channel latchChannel(unsigned core, unsigned latch) { return kLatchBit | core << 12 | latch; }

bool isLatch(Channel channel) { return channel & kLatchBit; }

int64_t idOf(Channel channel) { return channel & 15; }

unsigned Ordering::count(Channel channel) const { return llvm::count(tokens, Token{channel, 0}); }

void Ordering::post(Channel channel, PipeId pipeId, unsigned setter) {
  auto *place = llvm::partition_point(tokens, [&](Token &each) { return each.channel <= channel; });
  size_t bit = kNumPipeIds + (place - tokens.begin());
  tokens.insert(place, {channel, setter});
  OrderedAfter above = ~OrderedAfter() << bit;
  for (Pending &each : pending) {
    each.orderedAfter = (each.orderedAfter & ~above) | (each.orderedAfter & above) << 1;
    each.orderedAfter[bit] = each.pipeId == pipeId || each.orderedAfter[pipeId];
  }
}

void Ordering::take(Channel channel, PipeId pipeId) {
  follow(channel, pipeId);
  remove(channel);
}

void Ordering::follow(llvm::ArrayRef<Channel> channels, PipeId pipeId) {
  OrderedAfter bits;
  for (Channel channel : channels) {
    auto *place = llvm::find(tokens, Token{channel, 0});
    if (place == tokens.end())
      return;
    bits.set(kNumPipeIds + (place - tokens.begin()));
  }
  OrderedAfter behind = pipesStalledBy(pipeId);
  for (Pending &each : pending)
    if ((each.orderedAfter & bits) == bits)
      each.orderedAfter |= behind;
  dropSettled(pending);
}

void Ordering::remove(Channel channel) {
  auto *place = llvm::find(tokens, Token{channel, 0});
  if (place == tokens.end())
    return;
  OrderedAfter above = ~OrderedAfter() << (kNumPipeIds + (place - tokens.begin()));
  tokens.erase(place);
  for (Pending &each : pending)
    each.orderedAfter = (each.orderedAfter & ~above) | (each.orderedAfter >> 1 & above);
}

void Ordering::barrier(unsigned core, Pipe pipe) {
  PipeSet pipes = pipe == Pipe::All ? pipesOfCore(core) : 1u << pipeIdOf(core, pipe);
  for (Pending &each : pending)
    if ((1u << each.pipeId | each.pipesAfter()) & pipes)
      each.orderedAfter |= pipes;
  dropSettled(pending);
}

void Ordering::compact() {
  llvm::sort(pending, [](const Pending &a, const Pending &b) {
    return a.identity() != b.identity() ? byIdentity(a, b)
                                        : a.orderedAfter.count() < b.orderedAfter.count();
  });
  auto kept = pending.begin(), group = kept;
  for (const Pending &each : pending) {
    if (group != kept && group->identity() != each.identity())
      group = kept;
    if (std::none_of(group, kept, [&](const Pending &other) { return subsumes(other, each); }))
      *kept++ = each;
  }
  pending.erase(kept, pending.end());
}

void Ordering::absorb(Ordering &other) {
  llvm::erase_if(other.pending, [&](const Pending &each) {
    auto [first, last] = std::equal_range(pending.begin(), pending.end(), each, byIdentity);
    return std::any_of(first, last, [&](const Pending &own) { return subsumes(own, each); });
  });
  if (other.pending.empty())
    return;
  llvm::append_range(pending, other.pending);
  compact();
}

OrderingRules::OrderingRules(const Model &model)
    : watchedUntil(model.accesses.size()), model(model) {
  for (const Statement &statement : model.statements)
    for (int id = 0; statement.isCrossCore() && id < kNumCrossCoreIds; ++id)
      if ((*model.terms)[statement.term].range.contains(id))
        (statement.kind == Statement::CrossSet ? setters : waiters)[id] |=
            1u << model.pipeIdOf(statement);
}

void OrderingRules::touch(Ordering &ordering, unsigned at, llvm::ArrayRef<unsigned> places,
                          OnSuspect report) {
  const Statement &statement = model.statements[at];
  PipeId pipeId = model.pipeIdOf(statement);
  bool ordersItself = model.target.ordersItself(statement.pipe);
  for (const Pending &each : ordering.pending) {
    if (each.kind != Pending::Access || !(each.conflictingPipes >> pipeId & 1) ||
        each.orderedAfter[pipeId] || (each.pipeId == pipeId && ordersItself))
      continue;
    const SymbolicAccess &earlier = model.accesses[each.source];
    const ModelLoop *carrier = each.carrier == kNone ? nullptr : &model.loops[each.carrier];
    for (auto [index, later] : llvm::enumerate(model.accessesOf(statement))) {
      if (places[index] == kNone || later.space != earlier.space || later.owner != earlier.owner ||
          !conflict(later, earlier))
        continue;
      Overlap result =
          overlap(footprints[each.place], footprints[places[index]], carrier, *model.terms);
      if (result != Overlap::No)
        report({Suspect::Race, at, earlier.statement, std::nullopt,
                unsigned(statement.first + index), each.source, each.carrier,
                result == Overlap::Yes, each.age,
                std::max(footprints[each.place].begin, footprints[places[index]].begin),
                std::min(footprints[each.place].end, footprints[places[index]].end)});
    }
  }
  for (auto [index, access] : llvm::enumerate(model.accessesOf(statement)))
    if (unsigned number = statement.first + index; places[index] != kNone)
      ordering.pending.push_back({Pending::Access,
                                  pipeId,
                                  0,
                                  number,
                                  places[index],
                                  kNone,
                                  access.conflictingPipes,
                                  {},
                                  watchedUntil[number] != 0});
}

void OrderingRules::repeat(Ordering &ordering, unsigned index, unsigned maxDistance) const {
  const ModelLoop &loop = model.loops[index];
  for (Pending &each : ordering.pending) {
    if (each.kind != Pending::Access ||
        !loop.holds(each.pipeId / kNumPipes, model.accesses[each.source].statement))
      continue;
    if (each.carrier == kNone || model.loops[each.carrier].depth > loop.depth) {
      each.carrier = index;
      each.age = 0;
    }
    each.age += each.carrier == index && each.age < maxDistance;
  }
}

llvm::SmallVector<Channel, 2> OrderingRules::channelsOf(const Statement &statement,
                                                        int64_t id) const {
  llvm::SmallVector<Channel, 2> channels;
  unsigned own = statement.core;
  for (auto [peer, core] : llvm::enumerate(model.cores))
    if ((core.kind == model.cores[own].kind) != (statement.mode == CrossCoreMode::IntraBlock) &&
        (statement.peer == kNone || statement.peer == peer))
      channels.push_back(statement.kind == Statement::CrossSet
                             ? counterChannel(statement.mode, own, peer, id)
                             : counterChannel(statement.mode, peer, own, id));
  return channels;
}

bool OrderingRules::isReady(const Ordering &ordering, const Statement &await, int64_t id) const {
  llvm::SmallVector<Channel, 2> channels = channelsOf(await, id);
  return !channels.empty() &&
         llvm::all_of(channels, [&](Channel channel) { return ordering.count(channel) > 0; });
}

/// The k-th wait meets the k-th set only if the sets are in order, and the waits too.
void OrderingRules::checkPairing(Ordering &ordering, unsigned at, Channel channel,
                                 OnSuspect report) const {
  const Statement &statement = model.statements[at];
  PipeId pipeId = model.pipeIdOf(statement);
  Pending::Kind kind =
      statement.kind == Statement::CrossSet ? Pending::CrossSet : Pending::CrossWait;
  for (Pending &each : ordering.pending) {
    if (each.kind != kind || each.place != channel)
      continue;
    if (each.age++ == 0 && each.pipeId != pipeId && !each.orderedAfter[pipeId])
      report({Suspect::AmbiguousPairing, at, each.source, idOf(channel)});
  }
  llvm::erase_if(ordering.pending, [&](const Pending &each) {
    return each.kind == kind && each.age >= (kind == Pending::CrossSet ? 1 : kMaxCounterValue);
  });
}

void OrderingRules::signal(Ordering &ordering, unsigned at, int64_t id, OnSuspect report) const {
  const Statement &statement = model.statements[at];
  PipeId pipeId = model.pipeIdOf(statement);
  for (Channel channel : channelsOf(statement, id)) {
    checkPairing(ordering, at, channel, report);
    // The k-th set must come after wait k - 15.
    int age = kMaxCounterValue - 1 - int(ordering.count(channel));
    if (age < 0 || llvm::any_of(
                       ordering.pending,
                       [&](const Pending &each) {
                         return each.kind == Pending::CrossWait && each.place == channel &&
                                each.age == age && !each.orderedAfter[pipeId];
                       }))
      report({Suspect::CounterOverflow, at, kNone, id});
    if (PipeSet others = setters[id] & pipesOfCore(statement.core) & ~(1u << pipeId))
      ordering.pending.push_back({Pending::CrossSet, pipeId, 0, at, channel, kNone, others, {}});
    ordering.post(channel, pipeId, at);
  }
}

void OrderingRules::await(Ordering &ordering, unsigned at, int64_t id, OnSuspect report) const {
  const Statement &statement = model.statements[at];
  PipeId pipeId = model.pipeIdOf(statement);
  for (Channel channel : channelsOf(statement, id)) {
    checkPairing(ordering, at, channel, report);
    PipeSet conflictingPipes = (setters[id] & pipesOfCore(senderOf(channel))) |
                               (waiters[id] & pipesOfCore(statement.core));
    ordering.pending.push_back({Pending::CrossWait, pipeId, 0, at, channel, kNone, conflictingPipes,
                                pipesStalledBy(pipeId)});
    ordering.take(channel, pipeId);
  }
}

} // namespace hivm::model

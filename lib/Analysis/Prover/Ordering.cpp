// The effect of flags, barriers and accesses on an ordering.

#include "Ordering.h"

#include "llvm/ADT/STLExtras.h"

namespace hivm::model {
namespace {

using Followers = Pending::Followers;

constexpr Channel kCrossCoreBit = 1 << 15;
constexpr Channel kLatchBit = 1 << 14;

Channel counterChannel(CrossCoreMode mode, unsigned sender, unsigned receiver, int64_t id) {
  return kCrossCoreBit | unsigned(mode) << 8 | sender << 6 | receiver << 4 | id;
}

unsigned senderOf(Channel channel) { return channel >> 6 & 3; }

Lanes lanesIn(const Followers &followers) {
  return (followers & Followers((1u << kNumLanes) - 1)).to_ulong();
}

/// What the scalar unit has waited for comes before all that it issues afterwards.
Lanes lanesBehind(Lane lane) {
  return lane % kNumPipes == pipeIndex(Pipe::S) ? lanesOf(lane / kNumPipes) : 1u << lane;
}

void dropSettled(std::vector<Pending> &pending) {
  llvm::erase_if(pending, [](Pending &each) { return !(each.rivals & ~lanesIn(each.followers)); });
}

/// Whatever races with `b` also races with `a`.
bool subsumes(const Pending &a, const Pending &b) {
  return a.identity() == b.identity() && (a.followers & ~b.followers).none();
}

bool byIdentity(const Pending &a, const Pending &b) { return a.identity() < b.identity(); }

} // namespace

Channel flagChannel(unsigned core, Pipe source, Pipe destination, int64_t id) {
  return core << 10 | pipeIndex(source) << 7 | pipeIndex(destination) << 4 | id;
}

bool isCrossCore(Channel channel) { return channel & kCrossCoreBit; }

Channel latchChannel(unsigned core, unsigned latch) { return kLatchBit | core << 12 | latch; }

bool isLatch(Channel channel) { return channel & kLatchBit; }

int64_t idOf(Channel channel) { return channel & 15; }

unsigned Ordering::count(Channel channel) const { return llvm::count(tokens, Token{channel, 0}); }

void Ordering::post(Channel channel, Lane lane, unsigned setter) {
  auto *place = llvm::partition_point(tokens, [&](Token &each) { return each.channel <= channel; });
  size_t bit = kNumLanes + (place - tokens.begin());
  tokens.insert(place, {channel, setter});
  Followers above = ~Followers() << bit;
  for (Pending &each : pending) {
    each.followers = (each.followers & ~above) | (each.followers & above) << 1;
    each.followers[bit] = each.lane == lane || each.followers[lane];
  }
}

void Ordering::take(Channel channel, Lane lane) {
  follow(channel, lane);
  remove(channel);
}

void Ordering::follow(Channel channel, Lane lane) {
  auto *place = llvm::find(tokens, Token{channel, 0});
  if (place == tokens.end())
    return;
  size_t bit = kNumLanes + (place - tokens.begin());
  Followers behind = lanesBehind(lane);
  for (Pending &each : pending)
    if (each.followers[bit])
      each.followers |= behind;
  dropSettled(pending);
}

void Ordering::remove(Channel channel) {
  auto *place = llvm::find(tokens, Token{channel, 0});
  if (place == tokens.end())
    return;
  Followers above = ~Followers() << (kNumLanes + (place - tokens.begin()));
  tokens.erase(place);
  for (Pending &each : pending)
    each.followers = (each.followers & ~above) | (each.followers >> 1 & above);
}

void Ordering::barrier(unsigned core, Pipe pipe) {
  Lanes lanes = pipe == Pipe::All ? lanesOf(core) : 1u << laneOf(core, pipe);
  for (Pending &each : pending)
    if ((1u << each.lane | lanesIn(each.followers)) & lanes)
      each.followers |= lanes;
  dropSettled(pending);
}

void Ordering::compact() {
  llvm::sort(pending, [](const Pending &a, const Pending &b) {
    return a.identity() != b.identity() ? byIdentity(a, b)
                                        : a.followers.count() < b.followers.count();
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

Rules::Rules(const Model &model) : model(model) {
  for (const Instruction &instruction : model.instructions)
    for (int id = 0; instruction.isCrossCore() && id < kNumCrossCoreIds; ++id)
      if ((*model.terms)[instruction.term].range.contains(id))
        (instruction.kind == Instruction::Signal ? setters : waiters)[id] |=
            1u << model.laneOf(instruction);
}

void Rules::touch(Ordering &ordering, unsigned at, llvm::ArrayRef<unsigned> places, Report report) {
  const Instruction &instruction = model.instructions[at];
  Lane lane = model.laneOf(instruction);
  bool ordersItself = model.target.ordersItself(instruction.pipe);
  for (const Pending &each : ordering.pending) {
    if (each.kind != Pending::Access || !(each.rivals >> lane & 1) || each.followers[lane] ||
        (each.lane == lane && ordersItself))
      continue;
    const Access &earlier = model.accesses[each.source];
    const Loop *carrier = each.carrier == kNone ? nullptr : &model.loops[each.carrier];
    for (auto [index, later] : llvm::enumerate(model.accessesOf(instruction))) {
      if (places[index] == kNone || later.space != earlier.space || later.owner != earlier.owner ||
          !conflict(later.kind, earlier.kind))
        continue;
      Overlap result =
          overlap(footprints[each.place], footprints[places[index]], carrier, *model.terms);
      if (result != Overlap::No)
        report({Suspect::Race, at, earlier.instruction, std::nullopt,
                unsigned(instruction.first + index), each.source, each.carrier,
                result == Overlap::Yes, each.age,
                std::max(footprints[each.place].begin, footprints[places[index]].begin),
                std::min(footprints[each.place].end, footprints[places[index]].end)});
    }
  }
  for (auto [index, access] : llvm::enumerate(model.accessesOf(instruction)))
    if (places[index] != kNone)
      ordering.pending.push_back({Pending::Access,
                                  lane,
                                  0,
                                  unsigned(instruction.first + index),
                                  places[index],
                                  kNone,
                                  access.rivals,
                                  {}});
}

void Rules::repeat(Ordering &ordering, unsigned index, unsigned maxDistance) const {
  const Loop &loop = model.loops[index];
  for (Pending &each : ordering.pending) {
    if (each.kind != Pending::Access ||
        !loop.holds(each.lane / kNumPipes, model.accesses[each.source].instruction))
      continue;
    if (each.carrier == kNone || model.loops[each.carrier].depth > loop.depth) {
      each.carrier = index;
      each.age = 0;
    }
    each.age += each.carrier == index && each.age < maxDistance;
  }
}

llvm::SmallVector<Channel, 2> Rules::channelsOf(const Instruction &instruction, int64_t id) const {
  llvm::SmallVector<Channel, 2> channels;
  unsigned own = instruction.core;
  for (auto [peer, core] : llvm::enumerate(model.cores))
    if ((core.kind == model.cores[own].kind) != (instruction.mode == CrossCoreMode::IntraBlock) &&
        (instruction.peer == kNone || instruction.peer == peer))
      channels.push_back(instruction.kind == Instruction::Signal
                             ? counterChannel(instruction.mode, own, peer, id)
                             : counterChannel(instruction.mode, peer, own, id));
  return channels;
}

bool Rules::isReady(const Ordering &ordering, const Instruction &await, int64_t id) const {
  llvm::SmallVector<Channel, 2> channels = channelsOf(await, id);
  return !channels.empty() &&
         llvm::all_of(channels, [&](Channel channel) { return ordering.count(channel) > 0; });
}

/// The k-th wait meets the k-th set only if the sets are in order, and the waits too.
void Rules::checkPairing(Ordering &ordering, unsigned at, Channel channel, Report report) const {
  const Instruction &instruction = model.instructions[at];
  Lane lane = model.laneOf(instruction);
  Pending::Kind kind = instruction.kind == Instruction::Signal ? Pending::Signal : Pending::Await;
  for (Pending &each : ordering.pending) {
    if (each.kind != kind || each.place != channel)
      continue;
    if (each.age++ == 0 && each.lane != lane && !each.followers[lane])
      report({Suspect::AmbiguousPairing, at, each.source, idOf(channel)});
  }
  llvm::erase_if(ordering.pending, [&](const Pending &each) {
    return each.kind == kind && each.age >= (kind == Pending::Signal ? 1 : kMaxCounterValue);
  });
}

void Rules::signal(Ordering &ordering, unsigned at, int64_t id, Report report) const {
  const Instruction &instruction = model.instructions[at];
  Lane lane = model.laneOf(instruction);
  for (Channel channel : channelsOf(instruction, id)) {
    checkPairing(ordering, at, channel, report);
    // The k-th set must come after wait k - 15.
    int age = kMaxCounterValue - 1 - int(ordering.count(channel));
    if (age < 0 || llvm::any_of(
                       ordering.pending,
                       [&](const Pending &each) {
                         return each.kind == Pending::Await && each.place == channel &&
                                each.age == age && !each.followers[lane];
                       }))
      report({Suspect::CounterOverflow, at, kNone, id});
    if (Lanes others = setters[id] & lanesOf(instruction.core) & ~(1u << lane))
      ordering.pending.push_back({Pending::Signal, lane, 0, at, channel, kNone, others, {}});
    ordering.post(channel, lane, at);
  }
}

void Rules::await(Ordering &ordering, unsigned at, int64_t id, Report report) const {
  const Instruction &instruction = model.instructions[at];
  Lane lane = model.laneOf(instruction);
  for (Channel channel : channelsOf(instruction, id)) {
    checkPairing(ordering, at, channel, report);
    Lanes rivals =
        (setters[id] & lanesOf(senderOf(channel))) | (waiters[id] & lanesOf(instruction.core));
    ordering.pending.push_back(
        {Pending::Await, lane, 0, at, channel, kNone, rivals, lanesBehind(lane)});
    ordering.take(channel, lane);
  }
}

} // namespace hivm::model

// One concrete run of a model, with a queue for each pipe. It counts every order that
// may exist and only the bytes that are surely touched, so it can miss a fault but not invent one.

#include "Replay.h"
#include "Ordering.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace hivm::model {
namespace {

/// Of a loop that holds only accesses, so many iterations are run.
constexpr int64_t kSampledIterations = 4;
constexpr int64_t kMaxElementsRead = 64;
/// A witness must be quick to run, and its buffers small.
constexpr int64_t kMaxTrips = 1 << 17;
constexpr int64_t kMaxBits = int64_t(1) << 32;

/// How often each all-core flag was set and awaited, by kind of core and id.
struct BarrierCount {
  int64_t sets = 0;
  int64_t waits = 0;
  unsigned lastWait = kNone;
};
using BarrierCounts = std::map<std::pair<unsigned, int64_t>, BarrierCount>;

/// The cores of one block.
class BlockReplay {
public:
  BlockReplay(const Model &model, FailingLaunch &record, int64_t &budget)
      : model(model), terms(*model.terms), record(record), budget(budget), rules(model),
        leaves(terms.numAtoms()) {
    for (auto [index, core] : llvm::enumerate(model.cores))
      positions[index] = core.entry;
  }

  /// False if it had to give up.
  bool run();

  std::optional<Suspect> fault;
  BarrierCounts barriers;

private:
  struct Issued {
    Statement::Kind kind;
    unsigned at;
    /// A channel, or the id of a cross-core flag.
    int64_t id = 0;
    llvm::SmallVector<unsigned, 4> footprints;
  };

  std::optional<int64_t> valueOf(TermId term);
  std::optional<int64_t> valueOfAtom(AtomId atom);
  void assign(AtomId leaf, std::optional<int64_t> value);

  bool liesInBuffer(const SymbolicFootprint &footprint) const;
  bool isIdle(unsigned core) const;
  bool canIssue(unsigned core) const;
  void issue(unsigned core);
  void issueFlag(unsigned at);
  void issueLatch(const Statement &statement);
  void issueLoop(unsigned at, unsigned &next);
  void push(PipeId pipeId, Issued issued);
  bool execute(PipeId pipeId, const Issued &issued);
  void onSuspect(const Suspect &suspect);
  void checkEnd();

  const Model &model;
  const Terms &terms;
  FailingLaunch &record;
  int64_t &budget;
  OrderingRules rules;
  Ordering ordering;
  std::array<unsigned, kMaxCores> positions = {};
  std::array<std::deque<Issued>, kNumPipeIds> queues;
  /// The core that is issuing. Each leaf has a value for each core, even a shared loop's counter.
  unsigned current = 0;
  std::vector<std::array<std::optional<int64_t>, kMaxCores>> leaves;
  llvm::DenseMap<AtomId, std::optional<int64_t>> cache;
  /// Sets less waits in the order of issue, and the last set.
  llvm::DenseMap<unsigned, std::pair<int, unsigned>> issued;
  llvm::DenseSet<Channel> raisedLatches;
  /// For each cross-core id, the cores that may have set it too often.
  std::array<unsigned, kNumCrossCoreIds> overflowing = {};
  bool gaveUp = false;
  /// After an ambiguous pairing the order is not known, so only a hang is still certain.
  bool hangOnly = false;
};

std::optional<int64_t> BlockReplay::valueOfAtom(AtomId id) {
  const Atom &atom = terms.atom(id);
  if (atom.kind == Atom::Input) {
    if (atom.payload < 0)
      return atom.payload == kBlockIndex ? record.block : record.launch.blocks;
    auto given = record.launch.arguments.find(atom.payload);
    return given == record.launch.arguments.end() ? std::nullopt : std::optional(given->second);
  }
  if (atom.operands.empty())
    return atom.kind == Atom::VectorCounter && !atom.support.fromData ? 0 : leaves[id][current];
  if (auto known = cache.find(id); known != cache.end())
    return known->second;

  llvm::SmallVector<Range, 3> operands;
  for (TermId operand : atom.operands) {
    std::optional<int64_t> value = valueOf(operand);
    operands.push_back(value ? Range::exactly(*value) : terms[operand].range);
  }
  Range result = apply(atom, operands);
  if (atom.kind == Atom::Load && operands[0].isConstant() && operands[0].low >= 0) {
    int64_t index = operands[0].low / operands[1].low;
    auto given = record.launch.arguments.find(atom.payload);
    if (given == record.launch.arguments.end() || given->second == 0) {
      result = Range::exactly(0);
    } else if (index < kMaxElementsRead && atom.range.contains(index * given->second)) {
      result = Range::exactly(index * given->second);
      record.elementsRead[atom.payload] = std::max(record.elementsRead[atom.payload], index + 1);
    }
  }
  return cache[id] = result.isConstant() ? std::optional(result.low) : std::nullopt;
}

std::optional<int64_t> BlockReplay::valueOf(TermId term) {
  __int128 total = terms[term].constant;
  for (const Addend &addend : terms[term].addends) {
    --budget;
    std::optional<int64_t> value = valueOfAtom(addend.atom);
    total += __int128(value.value_or(0)) * addend.factor;
    if (!value || total <= -kInfinity || total >= kInfinity)
      return std::nullopt;
  }
  return int64_t(total);
}

void BlockReplay::assign(AtomId leaf, std::optional<int64_t> value) {
  leaves[leaf][current] = value;
  cache.clear();
}

void BlockReplay::onSuspect(const Suspect &suspect) {
  if (fault || hangOnly)
    return;
  const Statement &later = model.statements[suspect.statement];
  if (suspect.kind == Suspect::AmbiguousPairing) {
    hangOnly = true;
  } else if (suspect.kind == Suspect::CounterOverflow) {
    // A counter gains only when all of its senders have set it.
    unsigned &cores = overflowing[*suspect.id] |= 1u << later.core;
    if (llvm::all_of(llvm::enumerate(model.cores), [&](auto core) {
          return core.value().kind != model.cores[later.core].kind || cores >> core.index() & 1;
        }))
      fault = suspect;
  } else if (suspect.overlaps) {
    // A race of the two vector cores may be harmless, which only a run can tell.
    const Statement &earlier = model.statements[suspect.other];
    if (earlier.core == later.core ||
        model.cores[earlier.core].kind != model.cores[later.core].kind)
      fault = suspect;
  }
}

bool BlockReplay::execute(PipeId pipeId, const Issued &issued) {
  const Statement &statement = model.statements[issued.at];
  auto report = [&](const Suspect &suspect) { onSuspect(suspect); };
  budget -= ordering.pending.size();
  if ((gaveUp |= ordering.isFull()))
    return false;
  switch (issued.kind) {
  case Statement::Set:
    ordering.post(issued.id, pipeId, issued.at);
    return true;
  case Statement::Wait:
    if (ordering.count(issued.id) == 0)
      return false;
    // The product returns the flag in a way that is not followed here.
    gaveUp |= statement.kind == Statement::WaitAndSet;
    ordering.take(issued.id, pipeId);
    return true;
  case Statement::CrossSet:
    rules.signal(ordering, issued.at, issued.id, report);
    return true;
  case Statement::CrossWait:
    if (!rules.isReady(ordering, statement, issued.id))
      return false;
    rules.await(ordering, issued.at, issued.id, report);
    return true;
  case Statement::Barrier:
    ordering.barrier(statement.core, statement.pipe);
    return true;
  default:
    // Name the latest conflicting access: a flag after it tends to order the earlier ones too.
    llvm::SmallVector<Suspect, 0> races;
    rules.touch(ordering, issued.at, issued.footprints,
                [&](const Suspect &race) { races.push_back(race); });
    llvm::for_each(llvm::reverse(races), report);
    return true;
  }
}

void BlockReplay::push(PipeId pipeId, Issued work) {
  queues[pipeId].push_back(std::move(work));
  for (bool moved = queues[pipeId].size() == 1; moved;) {
    moved = false;
    for (auto [index, queue] : llvm::enumerate(queues))
      for (; !queue.empty() && execute(index, queue.front()); moved = true)
        queue.pop_front();
  }
}

void BlockReplay::issueFlag(unsigned at) {
  const Statement &statement = model.statements[at];
  std::optional<int64_t> id = valueOf(statement.term);
  if ((gaveUp |= !id) || (statement.kind == Statement::WaitAndSet && *id == -1))
    return;
  if (*id < 0 || *id >= (statement.isCrossCore() ? kNumCrossCoreIds : kNumEventIds)) {
    fault = {Suspect::BadId, at, kNone, id};
    return;
  }
  if (statement.isCrossCore()) {
    if (statement.mode == CrossCoreMode::AllCores) {
      BarrierCount &count = barriers[{statement.core, *id}];
      ++(statement.kind == Statement::CrossSet ? count.sets : count.waits);
      if (statement.kind == Statement::CrossWait)
        count.lastWait = at;
    }
    return push(model.pipeIdOf(statement), {statement.kind, at, *id, {}});
  }

  auto channelOf = [&](int64_t id) {
    return flagChannel(statement.core, statement.pipe, statement.otherPipe, id);
  };
  Channel channel = channelOf(*id);
  if (statement.kind == Statement::WaitAndSet) {
    std::optional<int64_t> other = valueOf(statement.otherTerm);
    if (other && *other >= 0 && *other < kNumEventIds && issued.lookup(channel).first <= 0 &&
        issued.lookup(channelOf(*other)).first <= 0)
      push(pipeIdOf(statement.core, statement.otherPipe), {Statement::Wait, at, channel, {}});
    return;
  }
  auto &[balance, lastSet] = issued[channel];
  if (statement.kind == Statement::Wait) {
    --balance;
  } else {
    if (++balance > 1)
      fault = {Suspect::DoubleSet, at, lastSet, id};
    lastSet = at;
  }
  push(model.pipeIdOf(statement), {statement.kind, at, channel, {}});
}

/// The launch may hang at a latch that is not as expected, and then has no later fault.
void BlockReplay::issueLatch(const Statement &statement) {
  budget -= statement.count;
  for (unsigned index = 0; index < statement.count; ++index) {
    Channel latch = latchChannel(statement.core, statement.first + index);
    if (statement.kind == Statement::Raise)
      raisedLatches.insert(latch);
    else if (statement.kind == Statement::Lower)
      raisedLatches.erase(latch);
    else
      gaveUp |= raisedLatches.contains(latch) != (statement.term == kOne);
  }
}

void BlockReplay::issueLoop(unsigned at, unsigned &next) {
  const Statement &statement = model.statements[at];
  const ModelLoop &loop = model.loops[statement.first];
  std::optional<int64_t> trips = loop.trips == kNoTerm ? kInfinity : valueOf(loop.trips);
  const ModelLoop::OnCore &part = loop.parts[current];
  auto isInert = [&] {
    return loop.trips != kNoTerm &&
           std::none_of(&model.statements[part.enter], &model.statements[part.repeat],
                        [&](const Statement &each) {
                          return each.isSync() ||
                                 llvm::any_of(each.assignments, [&](auto &assignment) {
                                   return terms.atom(assignment.variable).kind == Atom::Carried;
                                 });
                        });
  };
  if (statement.kind == Statement::Enter) {
    gaveUp |= trips ? *trips > kMaxTrips && loop.trips != kNoTerm : !isInert();
    if (trips && loop.trips != kNoTerm && !terms.asConstant(loop.trips))
      record.trips[statement.first] = std::max<int64_t>(*trips, 0);
    assign(loop.counter, 0);
    if (trips <= 0)
      next = statement.target;
    return;
  }
  int64_t done = *leaves[loop.counter][current] + 1;
  if (done < trips && !(done == kSampledIterations && isInert())) {
    assign(loop.counter, done);
    next = statement.target;
    ordering.compact();
  }
}

/// A run reports any other access as out of bounds, and not as a race.
bool BlockReplay::liesInBuffer(const SymbolicFootprint &footprint) const {
  auto size = model.bufferBits.find(footprint.buffer);
  return footprint.begin >= 0 &&
         footprint.end <= (size == model.bufferBits.end() ? kMaxBits : size->second);
}

void BlockReplay::issue(unsigned core) {
  if (std::exchange(current, core) != core)
    cache.clear();
  unsigned at = positions[core]++;
  const Statement &statement = model.statements[at];
  budget -= 8;
  switch (statement.kind) {
  case Statement::Set:
  case Statement::Wait:
  case Statement::WaitAndSet:
  case Statement::CrossSet:
  case Statement::CrossWait:
    return issueFlag(at);
  case Statement::Raise:
  case Statement::Lower:
  case Statement::Expect:
    return issueLatch(statement);
  case Statement::PossibleOrder: {
    Channel channel = flagChannel(core, statement.pipe, statement.otherPipe, kPrivateEvent);
    push(pipeIdOf(core, statement.pipe), {Statement::Set, at, channel, {}});
    return push(pipeIdOf(core, statement.otherPipe), {Statement::Wait, at, channel, {}});
  }
  case Statement::Barrier:
    if (statement.pipe == Pipe::All)
      return ordering.barrier(core, Pipe::All);
    return push(model.pipeIdOf(statement), {Statement::Barrier, at, 0, {}});
  case Statement::Access: {
    Issued work{Statement::Access, at, 0, {}};
    for (const SymbolicAccess &access : model.accessesOf(statement)) {
      if (access.space == Space::GM)
        gaveUp |= std::abs(valueOf(access.offset).value_or(0)) > kMaxBits;
      std::optional<SymbolicFootprint> footprint;
      if (access.conflictingPipes)
        footprint = sureFootprint(access, [&](TermId term) { return valueOf(term); });
      if (footprint && access.space == Space::GM && !liesInBuffer(*footprint))
        footprint.reset();
      work.footprints.push_back(footprint ? rules.footprints.intern(*footprint) : kNone);
    }
    return push(model.pipeIdOf(statement), std::move(work));
  }
  case Statement::Assign: {
    llvm::SmallVector<std::optional<int64_t>> values;
    for (auto [variable, value] : statement.assignments)
      values.push_back(value == kNoTerm ? std::nullopt : valueOf(value));
    for (auto [assignment, value] : llvm::zip(statement.assignments, values))
      assign(assignment.variable, value);
    return;
  }
  case Statement::Branch: {
    std::optional<int64_t> condition = valueOf(statement.term);
    gaveUp |= !condition;
    if (condition == 0)
      positions[core] = statement.target;
    return;
  }
  case Statement::Enter:
  case Statement::Repeat:
    return issueLoop(at, positions[core]);
  case Statement::Require:
  case Statement::Assume:
    gaveUp |= valueOf(statement.term) == 0;
    return;
  case Statement::LibraryFlag: {
    int64_t id = terms[statement.term].constant;
    auto [balance, lastSet] =
        issued.lookup(flagChannel(core, statement.pipe, statement.otherPipe, id));
    if (balance > 0 && valueOf(statement.condition) == 1)
      fault = {Suspect::DoubleSet, at, lastSet, id};
    return;
  }
  case Statement::BrokenRule:
    if (valueOf(statement.condition) == 1)
      fault = {Suspect::BrokenRule, at};
    return;
  case Statement::Obstacle:
    gaveUp |= !statement.inherent;
    return;
  default:
    return;
  }
}

bool BlockReplay::isIdle(unsigned core) const {
  return llvm::all_of(kPipes, [&](Pipe pipe) { return queues[pipeIdOf(core, pipe)].empty(); });
}

bool BlockReplay::canIssue(unsigned core) const {
  const Statement &next = model.statements[positions[core]];
  if (next.kind == Statement::Barrier && next.pipe == Pipe::All)
    return isIdle(core);
  return next.kind != Statement::End && queues[pipeIdOf(core, Pipe::S)].empty();
}

void BlockReplay::checkEnd() {
  // The cause of a hang is a wait for which no set was ever issued, if there is one.
  auto isStarved = [&](const Issued &wait) {
    return wait.kind == Statement::Wait && idOf(wait.id) != kPrivateEvent &&
           llvm::none_of(queues, [&](const std::deque<Issued> &queue) {
             return llvm::any_of(queue, [&](const Issued &each) {
               return each.kind == Statement::Set && each.id == wait.id;
             });
           });
  };
  auto rank = [&](const Issued &wait) {
    return std::pair(isStarved(wait) ? 0 : wait.kind == Statement::CrossWait ? 1 : 2, wait.at);
  };
  const Issued *cause = nullptr;
  for (const std::deque<Issued> &queue : queues)
    if (!queue.empty() && (!cause || rank(queue.front()) < rank(*cause)))
      cause = &queue.front();
  if (cause) {
    // The cycle may run through a `PossibleOrder`, and so may not exist.
    if (!isStarved(*cause) &&
        llvm::any_of(queues,
                     [](const std::deque<Issued> &queue) {
                       return !queue.empty() && queue.front().kind == Statement::Wait &&
                              idOf(queue.front().id) == kPrivateEvent;
                     }) &&
        cause->kind != Statement::CrossWait)
      return;
    fault = {Suspect::Deadlock, cause->at, kNone, idOf(cause->id)};
    return;
  }
  for (auto [channel, setter] : ordering.tokens)
    if (!isCrossCore(channel) && !fault)
      fault = {Suspect::FlagLeak, setter, kNone, idOf(channel)};
}

bool BlockReplay::run() {
  auto cores = llvm::seq<unsigned>(model.cores.size());
  while (!fault && !gaveUp && budget > 0) {
    // A core that waits for another lets it catch up, which keeps the queues short.
    auto next = llvm::find_if(cores, [&](unsigned core) { return isIdle(core) && canIssue(core); });
    if (next == cores.end())
      next = llvm::find_if(cores, [&](unsigned core) { return canIssue(core); });
    if (next == cores.end()) {
      checkEnd();
      return true;
    }
    issue(*next);
  }
  return fault.has_value();
}

} // namespace

std::optional<FailingLaunch> replay(const Model &model, const TrialLaunch &launch,
                                    int64_t &budget) {
  FailingLaunch failure{{}, launch};
  std::vector<BarrierCounts> barriers;
  for (; failure.block < launch.blocks; ++failure.block) {
    failure.trips.clear();
    BlockReplay block(model, failure, budget);
    if (!block.run())
      return std::nullopt;
    if (block.fault) {
      failure.fault = *block.fault;
      return failure;
    }
    barriers.push_back(std::move(block.barriers));
  }
  // Each block was run as if the others kept up with its all-core flags.
  failure.trips.clear();
  for (auto [index, own] : llvm::enumerate(barriers)) {
    for (auto [flag, count] : BarrierCounts(own)) {
      if (llvm::any_of(barriers,
                       [&](BarrierCounts &other) { return other[flag].sets < count.waits; })) {
        failure.fault = {Suspect::Deadlock, count.lastWait, kNone, flag.second};
        failure.block = index;
        return failure;
      }
    }
  }
  return std::nullopt;
}

} // namespace hivm::model

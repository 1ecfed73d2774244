// The fixed point over states. A state is a position for each core, facts and an ordering; states
// that agree in all but their pending work are merged.

#include "Explorer.h"
#include "Ordering.h"
#include "hivm/Analysis/StopRequest.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <numeric>

namespace hivm::model {
namespace {

struct PathState {
  Positions positions = {};
  Facts facts;
  Ordering ordering;
};

/// States, of which no two can be merged.
class StateSet {
public:
  /// Returns the state that now stands for `state`, and whether that is new. If it is not, `state`
  /// keeps only the pending work that the set lacked.
  std::pair<PathState *, bool> merge(PathState &state) {
    size_t hash = llvm::hash_combine(llvm::ArrayRef(state.positions), llvm::ArrayRef(state.facts),
                                     llvm::ArrayRef(state.ordering.tokens));
    for (auto &[key, own] : llvm::make_range(states.equal_range(hash))) {
      if (own.positions == state.positions && own.facts == state.facts &&
          own.ordering.tokens == state.ordering.tokens) {
        own.ordering.absorb(state.ordering);
        return {&own, false};
      }
    }
    return {&states.emplace(hash, state)->second, true};
  }

  std::multimap<size_t, PathState> states;
};

class Explorer {
public:
  Explorer(const Model &model, const ExploreOptions &options)
      : model(model), terms(*model.terms), options(options), policy(model, options.precision),
        rules(model), fixedFootprints(model.accesses.size(), kNone) {}

  std::vector<Suspect> run();
  /// Makes `run` fill `orderingStatements`.
  void watch(const Suspect &race);

  llvm::BitVector orderingStatements;
  uint64_t spent = 0;

private:
  enum class Progress : uint8_t {
    /// The core has moved on to its next statement.
    Moved,
    Blocked,
    /// The path has ended, or goes on in states that are queued.
    Left,
  };

  void follow(PathState &state);
  Progress execute(PathState &state, FactSolver &solver, unsigned core);
  Progress executeFlag(PathState &state, FactSolver &solver, unsigned at);
  Progress executeLatch(Ordering &ordering, unsigned at);
  Progress executeAccess(PathState &state, FactSolver &solver, unsigned at);
  Progress executeAssign(PathState &state, FactSolver &solver, unsigned at);
  Progress executeBranch(PathState &state, FactSolver &solver, unsigned at);
  Progress executeLoop(PathState &state, FactSolver &solver, unsigned at);
  void startIteration(PathState state, const Statement &statement);
  void widen(PathState &state, const ModelLoop &loop);
  void checkLibraryFlag(const Ordering &ordering, unsigned at);
  void checkEnd(const PathState &state);
  size_t countUnordered(const PathState &state) const;

  Progress fork(const PathState &state, const Split &split);
  void tidy(PathState &state);
  void enqueue(PathState state);
  void report(const Suspect &suspect);
  void checkBudget(const PathState &state);

  const Model &model;
  Terms &terms;
  const ExploreOptions &options;
  FactPolicy policy;
  OrderingRules rules;
  /// The footprints of the accesses whose terms are constant.
  std::vector<unsigned> fixedFootprints;
  /// By the sum of their positions, so that paths meet before either goes on.
  std::map<unsigned, StateSet> queue;
  StateSet loopHeads;
  bool stopped = false;
  std::vector<Suspect> suspects;
  std::map<std::array<unsigned, 5>, size_t> reported;
};

void Explorer::report(const Suspect &suspect) {
  auto [entry, isNew] = reported.try_emplace(
      {suspect.kind, suspect.statement, suspect.access, suspect.otherAccess, suspect.carrier},
      suspects.size());
  if (isNew)
    suspects.push_back(suspect);
  spent += isNew ? 128 : 16;
  suspects[entry->second].overlaps |= suspect.overlaps;
  suspects[entry->second].distance = std::min(suspects[entry->second].distance, suspect.distance);
  stopped |= !options.exhaustive && !isInGlobalMemory(suspect, model);
}

void Explorer::checkBudget(const PathState &state) {
  if (stopped ||
      (spent <= options.budget && suspects.size() <= options.maxSuspects && !isStopRequested()))
    return;
  report({Suspect::OverBudget, state.positions[0]});
  stopped = true;
}

void Explorer::tidy(PathState &state) {
  FactSolver(terms, state.facts).forget([&](AtomId atom) {
    return !policy.isLive(atom, state.positions);
  });
  state.ordering.compact();
  spent += 64 + 8 * state.ordering.pending.size() + 32 * state.facts.size();
}

void Explorer::enqueue(PathState state) {
  tidy(state);
  queue[std::reduce(state.positions.begin(), state.positions.end())].merge(state);
}

Explorer::Progress Explorer::fork(const PathState &state, const Split &split) {
  for (const Range &range : split.cases) {
    PathState next = state;
    // The statement runs again, so the new fact must not be dropped as dead before it does.
    if (FactSolver(terms, next.facts).assume(split.term, range)) {
      next.ordering.compact();
      spent += 64 + 8 * next.ordering.pending.size() + 32 * next.facts.size();
      queue[std::reduce(next.positions.begin(), next.positions.end())].merge(next);
    }
  }
  return Progress::Left;
}

Explorer::Progress Explorer::executeFlag(PathState &state, FactSolver &solver, unsigned at) {
  const Statement &statement = model.statements[at];
  Ordering &ordering = state.ordering;
  auto fail = [&](Suspect::Kind kind, std::optional<int64_t> id, unsigned other = kNone) {
    report({kind, at, other, id});
    return Progress::Left;
  };
  if (ordering.isFull())
    return fail(Suspect::OverBudget, std::nullopt);

  llvm::SmallVector<Channel, 2> halves;
  for (TermId term : {statement.term, statement.otherTerm}) {
    if (term == kNoTerm)
      continue;
    Range range = solver.evaluate(term);
    if (range.isEmpty())
      return Progress::Left;
    if (!range.isConstant()) {
      std::optional<Split> split = solver.splitValue(term);
      return split ? fork(state, *split) : fail(Suspect::BadId, std::nullopt);
    }
    int64_t id = range.low;
    if (id == -1 && statement.kind == Statement::WaitAndSet)
      continue;
    if (id < 0 || id >= (statement.isCrossCore() ? kNumCrossCoreIds : kNumEventIds))
      return fail(Suspect::BadId, id);

    if (statement.isCrossCore()) {
      bool overflows = false;
      auto onSuspect = [&](const Suspect &suspect) {
        overflows |= suspect.kind == Suspect::CounterOverflow;
        report(suspect);
      };
      if (statement.kind == Statement::CrossSet)
        rules.signal(ordering, at, id, onSuspect);
      else if (rules.isReady(ordering, statement, id))
        rules.await(ordering, at, id, onSuspect);
      else
        return Progress::Blocked;
      return overflows ? Progress::Left : Progress::Moved;
    }

    Channel channel = flagChannel(statement.core, statement.pipe, statement.otherPipe, id);
    const Token *token = llvm::find(ordering.tokens, Token{channel, 0});
    bool isSet = token != ordering.tokens.end();
    if (statement.kind == Statement::Set) {
      if (isSet)
        return fail(Suspect::DoubleSet, id, token->setter);
      ordering.post(channel, model.pipeIdOf(statement), at);
    } else if (!isSet) {
      return fail(Suspect::Deadlock, id);
    } else if (statement.kind == Statement::Wait) {
      ordering.take(channel, model.pipeIdOf(statement));
    } else {
      halves.push_back(channel);
    }
  }
  if (statement.kind == Statement::WaitAndSet) {
    // A flag that the product has just set follows all that an older one does.
    Channel own = flagChannel(statement.core, statement.pipe, statement.otherPipe, kPrivateEvent);
    if (halves.empty())
      ordering.post(halves.emplace_back(own), pipeIdOf(statement.core, statement.pipe), at);
    ordering.follow(halves, model.pipeIdOf(statement));
    ordering.remove(own);
  }
  return Progress::Moved;
}

void Explorer::checkLibraryFlag(const Ordering &ordering, unsigned at) {
  const Statement &use = model.statements[at];
  int64_t id = terms[use.term].constant;
  const Token *held =
      llvm::find(ordering.tokens, Token{flagChannel(use.core, use.pipe, use.otherPipe, id), 0});
  if (held != ordering.tokens.end())
    report({Suspect::DoubleSet, at, held->setter, id});
}

Explorer::Progress Explorer::executeLatch(Ordering &ordering, unsigned at) {
  const Statement &statement = model.statements[at];
  for (unsigned index = 0; index < statement.count; ++index) {
    Channel latch = latchChannel(statement.core, statement.first + index);
    bool isUnexpected = statement.kind == Statement::Expect &&
                        (ordering.count(latch) > 0) != (statement.term == kOne);
    if (isUnexpected || ordering.isFull()) {
      report({isUnexpected ? Suspect::Obstacle : Suspect::OverBudget, at});
      return Progress::Left;
    }
    if (statement.kind == Statement::Follow)
      ordering.follow(latch, model.pipeIdOf(statement));
    else if (statement.kind != Statement::Expect)
      ordering.remove(latch);
    if (statement.kind == Statement::Raise)
      ordering.post(latch, model.pipeIdOf(statement), at);
  }
  return Progress::Moved;
}

Explorer::Progress Explorer::executeAccess(PathState &state, FactSolver &solver, unsigned at) {
  const Statement &statement = model.statements[at];
  llvm::SmallVector<unsigned, 8> places(statement.count, kNone);
  for (auto [index, access] : llvm::enumerate(model.accessesOf(statement))) {
    unsigned number = statement.first + index;
    if (!access.conflictingPipes || (places[index] = fixedFootprints[number]) != kNone)
      continue;
    std::optional<Split> split = solver.splitChoices(access.buffer, [](auto &) { return true; });
    if (!split)
      split = solver.splitChoices(access.offset,
                                  [&](auto &atom) { return policy.mayChoose(access, atom); });
    if (split)
      return fork(state, *split);
    std::optional<SymbolicFootprint> footprint = possibleFootprint(access, terms, solver);
    spent += 64;
    if (!footprint)
      continue;
    places[index] = rules.footprints.intern(*footprint);
    auto isFixed = [&](TermId term) { return terms[term].addends.empty(); };
    if (isFixed(access.buffer) && isFixed(access.condition) && isFixed(access.offset) &&
        llvm::all_of(access.dimensions,
                     [&](auto &each) { return isFixed(each.count) && isFixed(each.stride); }))
      fixedFootprints[number] = places[index];
  }
  rules.touch(state.ordering, at, places, [&](const Suspect &suspect) { report(suspect); });
  return Progress::Moved;
}

Explorer::Progress Explorer::executeAssign(PathState &state, FactSolver &solver, unsigned at) {
  const auto &assignments = model.statements[at].assignments;
  llvm::SmallVector<Range> values(assignments.size());
  for (auto [assignment, range] : llvm::zip(assignments, values)) {
    auto [variable, value] = assignment;
    if (!policy.tracks(variable) || value == kNoTerm)
      continue;
    std::optional<Split> split = policy.grows(variable)
                                     ? solver.splitResidue(value, policy.period(variable))
                                     : solver.splitChoices(value, [](auto &) { return true; });
    if (split)
      return fork(state, *split);
    if ((range = solver.evaluate(value)).isEmpty())
      return Progress::Left;
  }
  for (auto [assignment, range] : llvm::zip(assignments, values)) {
    auto [variable, value] = assignment;
    if (value != kNoTerm && terms[value].addends == terms[terms.of(variable)].addends) {
      solver.advance(variable, terms[value].constant);
    } else {
      solver.forgetLeaf(variable);
      solver.define(variable, range);
    }
  }
  return Progress::Moved;
}

Explorer::Progress Explorer::executeBranch(PathState &state, FactSolver &solver, unsigned at) {
  const Statement &branch = model.statements[at];
  Range condition = solver.evaluate(branch.term);
  if (!condition.isConstant() && llvm::all_of(terms[branch.term].addends, [&](const Addend &each) {
        return policy.isLive(each.atom, state.positions);
      }))
    if (std::optional<Split> split = solver.splitValue(branch.term))
      return fork(state, *split);
  if (condition.contains(0)) {
    PathState taken = state;
    taken.positions[branch.core] = branch.target;
    enqueue(std::move(taken));
  }
  return condition.contains(1) ? Progress::Moved : Progress::Left;
}

void Explorer::widen(PathState &state, const ModelLoop &loop) {
  for (Fact &fact : state.facts) {
    const Term &form = terms[fact.form];
    int64_t period = 0;
    for (AtomId leaf : form.support.leaves)
      if (leaf == loop.counter || (terms.atom(leaf).kind == Atom::Carried && policy.grows(leaf)))
        period = std::gcd(period, policy.period(leaf));
    if (period)
      fact.range = fact.range.widen(policy.limit(fact.form), period).meet(form.range);
  }
  llvm::erase_if(state.facts, [&](Fact &fact) { return fact.range == terms[fact.form].range; });
}

void Explorer::startIteration(PathState state, const Statement &statement) {
  const ModelLoop &loop = model.loops[statement.first];
  FactSolver solver(terms, state.facts);
  if (statement.kind == Statement::Repeat) {
    solver.advance(loop.counter, 1);
    rules.repeat(state.ordering, statement.first, options.maxDistance);
  } else if (policy.tracks(loop.counter)) {
    solver.define(loop.counter, Range::exactly(0));
    if (loop.trips != kNoTerm &&
        !solver.assume(terms.sub(loop.trips, terms.of(loop.counter)), Range::atLeast(1)))
      return;
  }
  for (auto [core, part] : llvm::enumerate(loop.parts))
    if (part.op)
      state.positions[core] = part.enter + 1;
  tidy(state);
  widen(state, loop);
  if (!loopHeads.merge(state).second && state.ordering.pending.empty())
    return;
  // Only the last iteration can have a partial tile, so it gets a state of its own.
  if (options.precision == Precision::Thorough && loop.trips != kNoTerm &&
      !terms.asConstant(loop.trips) && policy.tracks(loop.counter))
    fork(state,
         {terms.sub(loop.trips, terms.of(loop.counter)), {Range::atMost(1), Range::atLeast(2)}});
  else
    queue[std::reduce(state.positions.begin(), state.positions.end())].merge(state);
}

Explorer::Progress Explorer::executeLoop(PathState &state, FactSolver &solver, unsigned at) {
  const Statement &statement = model.statements[at];
  const ModelLoop &loop = model.loops[statement.first];
  bool enters = statement.kind == Statement::Enter;
  for (auto [core, part] : llvm::enumerate(loop.parts))
    if (part.op && state.positions[core] != (enters ? part.enter : part.repeat))
      return Progress::Blocked;
  if (enters)
    solver.forgetLeaf(loop.counter);
  if (loop.trips == kNoTerm) {
    startIteration(state, statement);
    return Progress::Left;
  }

  TermId remaining =
      enters ? loop.trips : terms.offset(terms.sub(loop.trips, terms.of(loop.counter)), -1);
  for (bool goesOn : {true, false}) {
    Range range = goesOn ? Range::atLeast(1) : Range::atMost(0);
    if (solver.evaluate(remaining).meet(range).isEmpty())
      continue;
    PathState next = state;
    if (policy.tracks(loop.counter) && !FactSolver(terms, next.facts).assume(remaining, range))
      continue;
    if (goesOn) {
      startIteration(std::move(next), statement);
      continue;
    }
    for (auto [core, part] : llvm::enumerate(loop.parts))
      if (part.op)
        next.positions[core] = part.repeat + 1;
    enqueue(std::move(next));
  }
  return Progress::Left;
}

Explorer::Progress Explorer::execute(PathState &state, FactSolver &solver, unsigned core) {
  unsigned at = state.positions[core];
  const Statement &statement = model.statements[at];
  switch (statement.kind) {
  case Statement::Nothing:
  case Statement::PossibleOrder:
  case Statement::Require:
    return Progress::Moved;
  case Statement::Assume:
    return solver.assume(statement.term, Range::exactly(1)) ? Progress::Moved : Progress::Left;
  case Statement::LibraryFlag:
    if (solver.evaluate(statement.condition).contains(1))
      checkLibraryFlag(state.ordering, at);
    return Progress::Moved;
  case Statement::BrokenRule:
    if (solver.evaluate(statement.condition).contains(1))
      report({Suspect::BrokenRule, at});
    return Progress::Moved;
  case Statement::Raise:
  case Statement::Lower:
  case Statement::Follow:
  case Statement::Expect:
    return executeLatch(state.ordering, at);
  case Statement::Set:
  case Statement::Wait:
  case Statement::WaitAndSet:
  case Statement::CrossSet:
  case Statement::CrossWait:
    return executeFlag(state, solver, at);
  case Statement::Barrier:
    state.ordering.barrier(core, statement.pipe);
    return Progress::Moved;
  case Statement::Access:
    return executeAccess(state, solver, at);
  case Statement::Assign:
    return executeAssign(state, solver, at);
  case Statement::Branch:
    return executeBranch(state, solver, at);
  case Statement::Enter:
  case Statement::Repeat:
    return executeLoop(state, solver, at);
  case Statement::Obstacle:
    report({Suspect::Obstacle, at});
    return Progress::Moved;
  case Statement::End:
    return Progress::Blocked;
  }
  llvm_unreachable("unknown statement");
}

void Explorer::checkEnd(const PathState &state) {
  auto positions = llvm::ArrayRef(state.positions).take_front(model.cores.size());
  for (unsigned at : positions)
    if (model.statements[at].kind == Statement::CrossWait)
      return report({Suspect::Deadlock, at, kNone, terms.asConstant(model.statements[at].term)});
  for (unsigned at : positions)
    if (model.statements[at].kind != Statement::End)
      return report({Suspect::OutOfStep, at});
  for (auto [channel, setter] : state.ordering.tokens)
    if (!isLatch(channel))
      report({isCrossCore(channel) ? Suspect::CounterLeak : Suspect::FlagLeak, setter, kNone,
              idOf(channel)});
}

void Explorer::watch(const Suspect &race) {
  orderingStatements.resize(model.statements.size());
  unsigned core = model.statements[race.statement].core, last = race.statement;
  for (unsigned loop = model.statements[last].loop; loop != kNone;) {
    last = model.loops[loop].parts[core].repeat;
    loop = model.statements[model.loops[loop].parts[core].enter].loop;
  }
  // Across cores, either access may come first, and at any time.
  if (model.statements[race.other].core != core)
    rules.watchedUntil[race.access] = rules.watchedUntil[race.otherAccess] = kNone;
  rules.watchedUntil[race.otherAccess] = std::max(rules.watchedUntil[race.otherAccess], last + 1);
}

/// The pipes that do not yet come after a watched access, summed over those accesses.
size_t Explorer::countUnordered(const PathState &state) const {
  size_t count = 0;
  for (const Pending &each : state.ordering.pending)
    if (each.isWatched &&
        state.positions[each.pipeId / kNumPipes] < rules.watchedUntil[each.source])
      count += kNumPipeIds - llvm::popcount(each.pipesAfter());
  return count;
}

/// Runs the first core that can run. Unless a pairing is ambiguous, which is reported, every
/// schedule pairs the same sets and waits, so one is enough.
void Explorer::follow(PathState &state) {
  FactSolver solver(terms, state.facts);
  for (unsigned core = 0; core < model.cores.size();) {
    checkBudget(state);
    if (stopped)
      return;
    unsigned &at = state.positions[core];
    spent += 8 + state.ordering.pending.size();
    bool watches = !orderingStatements.empty() && model.statements[at].isSync();
    size_t unordered = watches ? countUnordered(state) : 0;
    Progress progress = execute(state, solver, core);
    if (watches && countUnordered(state) != unordered)
      orderingStatements.set(at);
    if (progress == Progress::Left)
      return;
    if (progress == Progress::Blocked) {
      ++core;
      continue;
    }
    bool signalled = model.statements[at].kind == Statement::CrossSet;
    if (policy.isJoin(++at))
      return enqueue(std::move(state));
    if (signalled)
      core = 0;
  }
  if (!stopped)
    checkEnd(state);
}

std::vector<Suspect> Explorer::run() {
  PathState start;
  for (auto [index, core] : llvm::enumerate(model.cores))
    start.positions[index] = core.entry;
  enqueue(start);
  while (!queue.empty() && !stopped) {
    StateSet batch = std::move(queue.extract(queue.begin()).mapped());
    for (auto &[hash, state] : batch.states)
      follow(state);
  }
  return std::move(suspects);
}

} // namespace

bool endsPath(const Suspect &suspect, const Model &model) {
  if (suspect.kind == Suspect::Obstacle)
    return model.statements[suspect.statement].kind == Statement::Expect;
  return !llvm::is_contained({Suspect::Race, Suspect::FlagLeak, Suspect::CounterLeak,
                              Suspect::AmbiguousPairing, Suspect::BrokenRule},
                             suspect.kind);
}

std::vector<Suspect> explore(const Model &model, const ExploreOptions &options) {
  Explorer explorer(model, options);
  std::vector<Suspect> suspects = explorer.run();
  if (options.work)
    *options.work += explorer.spent;
  return suspects;
}

llvm::BitVector findOrderingStatements(const Model &model, const ExploreOptions &options,
                                       llvm::ArrayRef<Suspect> races) {
  Explorer explorer(model, options);
  for (const Suspect &race : races)
    explorer.watch(race);
  if (!llvm::all_of(explorer.run(),
                    [&](const Suspect &suspect) { return isInGlobalMemory(suspect, model); }))
    explorer.orderingStatements.set();
  return std::move(explorer.orderingStatements);
}

} // namespace hivm::model

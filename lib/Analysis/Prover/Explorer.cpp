// The fixed point over states. A state is a position for each core, facts and an ordering; states
// that agree in all but their pending work are merged.

#include "Explorer.h"
#include "Ordering.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <numeric>

namespace hivm::model {
namespace {

struct State {
  Positions positions = {};
  Facts facts;
  Ordering ordering;
};

/// States, of which no two can be merged.
class StateSet {
public:
  /// Returns the state that now stands for `state`, and whether that is new. If it is not, `state`
  /// keeps only the pending work that the set lacked.
  std::pair<State *, bool> merge(State &state) {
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

  std::multimap<size_t, State> states;
};

class Explorer {
public:
  Explorer(const Model &model, const ExploreOptions &options)
      : model(model), terms(*model.terms), options(options), plan(model, options.precision),
        rules(model), fixedFootprints(model.accesses.size(), kNone) {}

  std::vector<Suspect> run();

private:
  enum class Step : uint8_t {
    /// The core has moved on to its next instruction.
    Moved,
    Blocked,
    /// The path has ended, or goes on in states that are queued.
    Left,
  };

  void follow(State &state);
  Step execute(State &state, Knowledge &knowledge, unsigned core);
  Step executeFlag(State &state, Knowledge &knowledge, unsigned at);
  Step executeLatch(Ordering &ordering, unsigned at);
  Step executeTouch(State &state, Knowledge &knowledge, unsigned at);
  Step executeAssign(State &state, Knowledge &knowledge, unsigned at);
  Step executeBranch(State &state, Knowledge &knowledge, unsigned at);
  Step executeLoop(State &state, Knowledge &knowledge, unsigned at);
  void startIteration(State state, const Instruction &instruction);
  void widen(State &state, const Loop &loop);
  void checkEnd(const State &state);

  Step fork(const State &state, const Split &split);
  void tidy(State &state);
  void enqueue(State state);
  void report(const Suspect &suspect);

  const Model &model;
  Terms &terms;
  const ExploreOptions &options;
  Plan plan;
  Rules rules;
  /// The footprints of the accesses whose terms are constant.
  std::vector<unsigned> fixedFootprints;
  /// By the sum of their positions, so that paths meet before either goes on.
  std::map<unsigned, StateSet> queue;
  StateSet loopHeads;
  uint64_t spent = 0;
  bool stopped = false;
  std::vector<Suspect> suspects;
  std::map<std::array<unsigned, 5>, size_t> reported;
};

void Explorer::report(const Suspect &suspect) {
  auto [entry, isNew] = reported.try_emplace(
      {suspect.kind, suspect.instruction, suspect.access, suspect.otherAccess, suspect.carrier},
      suspects.size());
  if (isNew)
    suspects.push_back(suspect);
  suspects[entry->second].overlaps |= suspect.overlaps;
  suspects[entry->second].distance = std::min(suspects[entry->second].distance, suspect.distance);
  stopped |= !options.exhaustive && !isInGlobalMemory(suspect, model);
}

void Explorer::tidy(State &state) {
  Knowledge(terms, state.facts).forget([&](AtomId atom) {
    return !plan.isLive(atom, state.positions);
  });
  state.ordering.compact();
  spent += 64 + 8 * state.ordering.pending.size() + 32 * state.facts.size();
}

void Explorer::enqueue(State state) {
  tidy(state);
  queue[std::reduce(state.positions.begin(), state.positions.end())].merge(state);
}

Explorer::Step Explorer::fork(const State &state, const Split &split) {
  for (const Range &range : split.cases) {
    State next = state;
    // The instruction runs again, so the new fact must not be dropped as dead before it does.
    if (Knowledge(terms, next.facts).assume(split.term, range)) {
      next.ordering.compact();
      spent += 64 + 8 * next.ordering.pending.size() + 32 * next.facts.size();
      queue[std::reduce(next.positions.begin(), next.positions.end())].merge(next);
    }
  }
  return Step::Left;
}

Explorer::Step Explorer::executeFlag(State &state, Knowledge &knowledge, unsigned at) {
  const Instruction &instruction = model.instructions[at];
  Ordering &ordering = state.ordering;
  auto fail = [&](Suspect::Kind kind, std::optional<int64_t> id, unsigned other = kNone) {
    report({kind, at, other, id});
    return Step::Left;
  };
  if (ordering.isFull())
    return fail(Suspect::OverBudget, std::nullopt);

  for (TermId term : {instruction.term, instruction.otherTerm}) {
    if (term == kNoTerm)
      continue;
    Range range = knowledge.evaluate(term);
    if (range.isEmpty())
      return Step::Left;
    if (!range.isConstant()) {
      std::optional<Split> split = knowledge.splitValue(term);
      return split ? fork(state, *split) : fail(Suspect::BadId, std::nullopt);
    }
    int64_t id = range.low;
    if (id < 0 || id >= (instruction.isCrossCore() ? kNumCrossCoreIds : kNumEventIds))
      return fail(Suspect::BadId, id);

    if (instruction.isCrossCore()) {
      bool overflows = false;
      auto onSuspect = [&](const Suspect &suspect) {
        overflows |= suspect.kind == Suspect::CounterOverflow;
        report(suspect);
      };
      if (instruction.kind == Instruction::Signal)
        rules.signal(ordering, at, id, onSuspect);
      else if (rules.isReady(ordering, instruction, id))
        rules.await(ordering, at, id, onSuspect);
      else
        return Step::Blocked;
      return overflows ? Step::Left : Step::Moved;
    }

    Channel channel = flagChannel(instruction.core, instruction.pipe, instruction.otherPipe, id);
    const Token *token = llvm::find(ordering.tokens, Token{channel, 0});
    bool isSet = token != ordering.tokens.end();
    if (instruction.kind == Instruction::Set) {
      if (isSet)
        return fail(Suspect::DoubleSet, id, token->setter);
      ordering.post(channel, model.laneOf(instruction), at);
    } else if (!isSet) {
      return fail(Suspect::Deadlock, id);
    } else if (instruction.kind == Instruction::Wait) {
      ordering.take(channel, model.laneOf(instruction));
    }
  }
  return Step::Moved;
}

Explorer::Step Explorer::executeLatch(Ordering &ordering, unsigned at) {
  const Instruction &instruction = model.instructions[at];
  for (unsigned index = 0; index < instruction.count; ++index) {
    Channel latch = latchChannel(instruction.core, instruction.first + index);
    bool isUnexpected = instruction.kind == Instruction::Expect &&
                        (ordering.count(latch) > 0) != (instruction.term == kOne);
    if (isUnexpected || ordering.isFull()) {
      report({isUnexpected ? Suspect::Obstacle : Suspect::OverBudget, at});
      return Step::Left;
    }
    if (instruction.kind == Instruction::Follow)
      ordering.follow(latch, model.laneOf(instruction));
    else if (instruction.kind != Instruction::Expect)
      ordering.remove(latch);
    if (instruction.kind == Instruction::Raise)
      ordering.post(latch, model.laneOf(instruction), at);
  }
  return Step::Moved;
}

Explorer::Step Explorer::executeTouch(State &state, Knowledge &knowledge, unsigned at) {
  const Instruction &instruction = model.instructions[at];
  llvm::SmallVector<unsigned, 8> places(instruction.count, kNone);
  for (auto [index, access] : llvm::enumerate(model.accessesOf(instruction))) {
    unsigned number = instruction.first + index;
    if (!access.rivals || (places[index] = fixedFootprints[number]) != kNone)
      continue;
    std::optional<Split> split = knowledge.splitChoices(access.buffer, [](auto &) { return true; });
    if (!split)
      split = knowledge.splitChoices(access.offset,
                                     [&](auto &atom) { return plan.mayChoose(access, atom); });
    if (split)
      return fork(state, *split);
    std::optional<Footprint> footprint = possibleFootprint(access, terms, knowledge);
    spent += 64;
    if (!footprint)
      continue;
    places[index] = rules.footprints.intern(*footprint);
    auto isFixed = [&](TermId term) { return terms[term].addends.empty(); };
    if (isFixed(access.buffer) && isFixed(access.offset) &&
        llvm::all_of(access.dimensions,
                     [&](auto &each) { return isFixed(each.count) && isFixed(each.stride); }))
      fixedFootprints[number] = places[index];
  }
  rules.touch(state.ordering, at, places, [&](const Suspect &suspect) { report(suspect); });
  return Step::Moved;
}

Explorer::Step Explorer::executeAssign(State &state, Knowledge &knowledge, unsigned at) {
  const auto &assignments = model.instructions[at].assignments;
  llvm::SmallVector<Range> values(assignments.size());
  for (auto [assignment, range] : llvm::zip(assignments, values)) {
    auto [variable, value] = assignment;
    if (!plan.tracks(variable) || value == kNoTerm)
      continue;
    std::optional<Split> split = plan.grows(variable)
                                     ? knowledge.splitResidue(value, plan.period(variable))
                                     : knowledge.splitChoices(value, [](auto &) { return true; });
    if (split)
      return fork(state, *split);
    if ((range = knowledge.evaluate(value)).isEmpty())
      return Step::Left;
  }
  for (auto [assignment, range] : llvm::zip(assignments, values)) {
    auto [variable, value] = assignment;
    if (value != kNoTerm && terms[value].addends == terms[terms.of(variable)].addends) {
      knowledge.advance(variable, terms[value].constant);
    } else {
      knowledge.forgetLeaf(variable);
      knowledge.define(variable, range);
    }
  }
  return Step::Moved;
}

Explorer::Step Explorer::executeBranch(State &state, Knowledge &knowledge, unsigned at) {
  const Instruction &branch = model.instructions[at];
  Range condition = knowledge.evaluate(branch.term);
  if (!condition.isConstant() && llvm::all_of(terms[branch.term].addends, [&](const Addend &each) {
        return plan.isLive(each.atom, state.positions);
      }))
    if (std::optional<Split> split = knowledge.splitValue(branch.term))
      return fork(state, *split);
  if (condition.contains(0)) {
    State taken = state;
    taken.positions[branch.core] = branch.target;
    enqueue(std::move(taken));
  }
  return condition.contains(1) ? Step::Moved : Step::Left;
}

void Explorer::widen(State &state, const Loop &loop) {
  for (Fact &fact : state.facts) {
    const Term &form = terms[fact.form];
    int64_t period = 0;
    for (AtomId leaf : form.support.leaves)
      if (leaf == loop.counter || (terms.atom(leaf).kind == Atom::Carried && plan.grows(leaf)))
        period = std::gcd(period, plan.period(leaf));
    if (period)
      fact.range = fact.range.widen(plan.limit(fact.form), period).meet(form.range);
  }
  llvm::erase_if(state.facts, [&](Fact &fact) { return fact.range == terms[fact.form].range; });
}

void Explorer::startIteration(State state, const Instruction &instruction) {
  const Loop &loop = model.loops[instruction.first];
  Knowledge knowledge(terms, state.facts);
  if (instruction.kind == Instruction::Repeat) {
    knowledge.advance(loop.counter, 1);
    rules.repeat(state.ordering, instruction.first, options.maxDistance);
  } else if (plan.tracks(loop.counter)) {
    knowledge.define(loop.counter, Range::exactly(0));
    if (loop.trips != kNoTerm &&
        !knowledge.assume(terms.sub(loop.trips, terms.of(loop.counter)), Range::atLeast(1)))
      return;
  }
  for (auto [core, part] : llvm::enumerate(loop.parts))
    if (part.op)
      state.positions[core] = part.enter + 1;
  tidy(state);
  widen(state, loop);
  if (!loopHeads.merge(state).second && state.ordering.pending.empty())
    return;
  // The last iteration is the one whose tile may be ragged.
  if (options.precision == Precision::Thorough && loop.trips != kNoTerm &&
      !terms.asConstant(loop.trips) && plan.tracks(loop.counter))
    fork(state,
         {terms.sub(loop.trips, terms.of(loop.counter)), {Range::atMost(1), Range::atLeast(2)}});
  else
    queue[std::reduce(state.positions.begin(), state.positions.end())].merge(state);
}

Explorer::Step Explorer::executeLoop(State &state, Knowledge &knowledge, unsigned at) {
  const Instruction &instruction = model.instructions[at];
  const Loop &loop = model.loops[instruction.first];
  bool enters = instruction.kind == Instruction::Enter;
  for (auto [core, part] : llvm::enumerate(loop.parts))
    if (part.op && state.positions[core] != (enters ? part.enter : part.repeat))
      return Step::Blocked;
  if (enters)
    knowledge.forgetLeaf(loop.counter);
  if (loop.trips == kNoTerm) {
    startIteration(state, instruction);
    return Step::Left;
  }

  TermId remaining =
      enters ? loop.trips : terms.offset(terms.sub(loop.trips, terms.of(loop.counter)), -1);
  for (bool goesOn : {true, false}) {
    Range range = goesOn ? Range::atLeast(1) : Range::atMost(0);
    if (knowledge.evaluate(remaining).meet(range).isEmpty())
      continue;
    State next = state;
    if (plan.tracks(loop.counter) && !Knowledge(terms, next.facts).assume(remaining, range))
      continue;
    if (goesOn) {
      startIteration(std::move(next), instruction);
      continue;
    }
    for (auto [core, part] : llvm::enumerate(loop.parts))
      if (part.op)
        next.positions[core] = part.repeat + 1;
    enqueue(std::move(next));
  }
  return Step::Left;
}

Explorer::Step Explorer::execute(State &state, Knowledge &knowledge, unsigned core) {
  unsigned at = state.positions[core];
  const Instruction &instruction = model.instructions[at];
  switch (instruction.kind) {
  case Instruction::Nothing:
  case Instruction::MayOrder:
  case Instruction::Require:
    return Step::Moved;
  case Instruction::Assume:
    return knowledge.assume(instruction.term, Range::exactly(1)) ? Step::Moved : Step::Left;
  case Instruction::Raise:
  case Instruction::Lower:
  case Instruction::Follow:
  case Instruction::Expect:
    return executeLatch(state.ordering, at);
  case Instruction::Set:
  case Instruction::Wait:
  case Instruction::Borrow:
  case Instruction::Signal:
  case Instruction::Await:
    return executeFlag(state, knowledge, at);
  case Instruction::Barrier:
    state.ordering.barrier(core, instruction.pipe);
    return Step::Moved;
  case Instruction::Touch:
    return executeTouch(state, knowledge, at);
  case Instruction::Assign:
    return executeAssign(state, knowledge, at);
  case Instruction::Branch:
    return executeBranch(state, knowledge, at);
  case Instruction::Enter:
  case Instruction::Repeat:
    return executeLoop(state, knowledge, at);
  case Instruction::Obstacle:
    report({Suspect::Obstacle, at});
    return Step::Moved;
  case Instruction::End:
    return Step::Blocked;
  }
  llvm_unreachable("unknown instruction");
}

void Explorer::checkEnd(const State &state) {
  auto positions = llvm::ArrayRef(state.positions).take_front(model.cores.size());
  for (unsigned at : positions)
    if (model.instructions[at].kind == Instruction::Await)
      return report({Suspect::Deadlock, at, kNone, terms.asConstant(model.instructions[at].term)});
  for (unsigned at : positions)
    if (model.instructions[at].kind != Instruction::End)
      return report({Suspect::OutOfStep, at});
  for (auto [channel, setter] : state.ordering.tokens)
    if (!isLatch(channel))
      report({isCrossCore(channel) ? Suspect::CounterLeak : Suspect::FlagLeak, setter, kNone,
              idOf(channel)});
}

/// Runs the first core that can run. One schedule is enough, because no wait has a choice.
void Explorer::follow(State &state) {
  Knowledge knowledge(terms, state.facts);
  for (unsigned core = 0; core < model.cores.size() && !stopped;) {
    unsigned &at = state.positions[core];
    spent += 8 + state.ordering.pending.size();
    Step step = execute(state, knowledge, core);
    if (step == Step::Left)
      return;
    if (step == Step::Blocked) {
      ++core;
      continue;
    }
    bool signalled = model.instructions[at].kind == Instruction::Signal;
    if (plan.isJoin(++at))
      return enqueue(std::move(state));
    if (signalled)
      core = 0;
  }
  if (!stopped)
    checkEnd(state);
}

std::vector<Suspect> Explorer::run() {
  State start;
  for (auto [index, core] : llvm::enumerate(model.cores))
    start.positions[index] = core.entry;
  enqueue(start);
  while (!queue.empty() && !stopped) {
    StateSet batch = std::move(queue.extract(queue.begin()).mapped());
    for (auto &[hash, state] : batch.states) {
      if (spent > options.budget) {
        report({Suspect::OverBudget, state.positions[0]});
        return suspects;
      }
      follow(state);
    }
  }
  return suspects;
}

} // namespace

std::vector<Suspect> explore(const Model &model, const ExploreOptions &options) {
  return Explorer(model, options).run();
}

} // namespace hivm::model

// Works back from ids, slots and conditions to the facts that they need.

#include "FactPolicy.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <numeric>

namespace hivm::model {
namespace {

/// One more than any id, or any count that a counter can hold.
constexpr int64_t kMaxLimit = kMaxCounterValue + 2;
constexpr int64_t kMaxPeriod = 32;
/// A loop this short may index the slots of a multi-buffer, so its counter is tracked exactly.
constexpr int64_t kShortLoop = 4;

} // namespace

FactPolicy::FactPolicy(const Model &model, Precision precision)
    : model(model), terms(*model.terms), precision(precision), tracked(terms.numAtoms()),
      growing(terms.numAtoms()), joins(model.statements.size()), periods(terms.numAtoms(), 1),
      ends(terms.numAtoms()) {
  for (const Statement &statement : model.statements)
    if (statement.kind >= Statement::Branch && statement.kind <= Statement::Repeat)
      joins.set(statement.target);
  do {
    changed = false;
    for (unsigned at = model.statements.size(); at-- > 0;)
      demand(at);
  } while (changed);
}

bool FactPolicy::isLive(AtomId atom, const Positions &positions) const {
  for (unsigned core = 0; atom < ends.size() && core < model.cores.size(); ++core)
    if (positions[core] < ends[atom][core])
      return true;
  return false;
}

bool FactPolicy::mayChoose(const SymbolicAccess &access, const Atom &atom) const {
  for (AtomId leaf : atom.support.leaves)
    if (Atom::Kind kind = terms.atom(leaf).kind;
        kind == Atom::VectorCounter || (kind == Atom::Counter && !tracked[leaf]))
      return false;
  // In global memory, only a small remainder of a counter is likely to be a slot.
  return access.space != Space::GM ||
         (atom.kind == Atom::Mod && atom.range.hasAtMost(kShortLoop) && atom.support.depth > 0 &&
          atom.support.height == 1 && !atom.support.fromData);
}

bool FactPolicy::changesFlags(unsigned begin, unsigned end) const {
  std::map<std::tuple<Pipe, Pipe, TermId, unsigned>, int> balance;
  for (const Statement &each : llvm::ArrayRef(model.statements).slice(begin, end - begin)) {
    if (each.isCrossCore() || each.usesLatches() || each.kind == Statement::Obstacle)
      return true;
    if (each.kind == Statement::Set || each.kind == Statement::Wait)
      balance[{each.pipe, each.otherPipe, each.term, each.loop}] +=
          each.kind == Statement::Set ? 1 : -1;
  }
  return llvm::any_of(balance, [](auto &entry) { return entry.second != 0; });
}

/// Whether a condition may pick a slot, as `k % 2 == 0` does, or a bit that a loop flips.
bool FactPolicy::mayPickSlot(TermId condition) const {
  return llvm::any_of(terms[condition].addends, [&](const Addend &addend) {
    const Atom &atom = terms.atom(addend.atom);
    if (atom.kind == Atom::Mod || atom.kind == Atom::Carried)
      return atom.support.depth + atom.support.variesInIteration > 0 &&
             (atom.kind == Atom::Carried || atom.range.hasAtMost(kShortLoop));
    return atom.kind == Atom::IsZero && mayPickSlot(atom.operands[0]);
  });
}

bool FactPolicy::assignsTracked(unsigned begin, unsigned end) const {
  for (unsigned at = begin; at < end; ++at)
    for (auto [variable, value] : model.statements[at].assignments)
      if (tracked[variable] && terms.atom(variable).kind == Atom::Carried)
        return true;
  return false;
}

void FactPolicy::raiseLimit(TermId form, int64_t limit) {
  if (int64_t &current = limits[form]; current < limit) {
    current = limit;
    changed = true;
  }
}

void FactPolicy::use(TermId term, unsigned at) {
  unsigned core = model.statements[at].core;
  for (const Addend &addend : terms[term].addends) {
    const Atom &atom = terms.atom(addend.atom);
    // A value that a loop does not change is used again in its next iteration.
    unsigned end = at + 1;
    for (unsigned index = model.statements[at].loop;
         index != kNone && model.loops[index].depth > atom.support.depth;) {
      const ModelLoop::OnCore &part = model.loops[index].parts[core];
      end = part.repeat + 1;
      index = model.statements[part.enter].loop;
    }
    if (ends[addend.atom][core] >= end)
      continue;
    ends[addend.atom][core] = end;
    if (atom.isVariable() && !tracked[addend.atom]) {
      tracked.set(addend.atom);
      changed = true;
    }
    if (atom.kind == Atom::NonNegative || atom.kind == Atom::IsZero) {
      auto [form, factor, constant] = terms.factorize(atom.operands[0]);
      if (int64_t bound = std::abs(constant / factor) + 1; bound <= kMaxLimit)
        raiseLimit(form, bound);
    }
    if (atom.kind == Atom::Mod)
      usePeriod(atom.operands[0], terms.asConstant(atom.operands[1]).value_or(1));
    for (TermId operand : atom.operands)
      use(operand, at);
  }
}

void FactPolicy::usePeriod(TermId term, int64_t period) {
  if (period <= 1 || period > kMaxPeriod)
    return;
  for (const Addend &addend : terms[term].addends) {
    const Atom &atom = terms.atom(addend.atom);
    int64_t &current = periods[addend.atom];
    int64_t wanted = std::lcm(current, period / std::gcd(period, addend.factor));
    if (wanted == current || wanted > kMaxPeriod)
      continue;
    current = wanted;
    changed = true;
    if (atom.kind == Atom::FloorDiv)
      wanted *= std::min(terms.asConstant(atom.operands[1]).value_or(0), kMaxPeriod);
    if (atom.kind == Atom::FloorDiv || atom.kind == Atom::Mul || atom.kind == Atom::Select)
      for (TermId operand : atom.operands)
        usePeriod(operand, wanted);
  }
}

/// The value of `term` itself matters, not just some test of it.
void FactPolicy::useValue(TermId term, int64_t wanted) {
  for (const Addend &addend : terms[term].addends) {
    const Atom &atom = terms.atom(addend.atom);
    if (limit(atom.term) >= wanted || atom.kind == Atom::Mod || atom.kind == Atom::NonNegative ||
        atom.kind == Atom::IsZero)
      continue;
    raiseLimit(atom.term, wanted);
    for (TermId operand : atom.operands)
      useValue(operand, wanted);
  }
}

bool FactPolicy::mayGrow(TermId id) const {
  const Term &term = terms[id];
  if (term.range.hasAtMost(kMaxPeriod) ||
      (term.support.depth == 0 && !term.support.variesInIteration))
    return false;
  if (term.addends.size() != 1)
    return true;
  auto [only, factor] = term.addends[0];
  const Atom &atom = terms.atom(only);
  // A copy, or a swap between two values such as `4096 - x`.
  if (atom.isVariable() && (id == atom.term || factor == -1))
    return growing[only];
  return atom.kind != Atom::Select || id != atom.term || mayGrow(atom.operands[1]) ||
         mayGrow(atom.operands[2]);
}

void FactPolicy::demandLoop(unsigned at) {
  const Statement &repeat = model.statements[at];
  const ModelLoop &loop = model.loops[repeat.first];
  auto body = llvm::ArrayRef(model.statements).slice(repeat.target, at - repeat.target);
  bool thorough = precision == Precision::Thorough;
  if (!tracked[loop.counter]) {
    auto matters = [&](const Statement &each) {
      return each.isSync() || (precision == Precision::Slots && each.kind == Statement::Access &&
                               each.pipe != Pipe::S);
    };
    if (!thorough && llvm::none_of(body, matters) && !assignsTracked(repeat.target, at))
      return;
    tracked.set(loop.counter);
    changed = true;
  }
  TermId counter = terms.of(loop.counter);
  use(counter, at);
  if (loop.trips == kNoTerm)
    return;
  use(loop.trips, at);
  // How many iterations remain, so far as the loop's own test needs it.
  if (!terms.asConstant(loop.trips)) {
    auto [form, factor, constant] = terms.factorize(terms.sub(loop.trips, counter));
    raiseLimit(form, std::abs(constant) + 2);
  }
  bool counts = llvm::any_of(body, std::mem_fn(&Statement::isCrossCore)) ||
                (thorough && llvm::any_of(body, std::mem_fn(&Statement::isSync)));
  if (int64_t most = terms[loop.trips].range.high; most <= (counts ? kMaxLimit : kShortLoop))
    raiseLimit(counter, most);
}

void FactPolicy::demand(unsigned at) {
  const Statement &statement = model.statements[at];
  switch (statement.kind) {
  case Statement::Set:
  case Statement::Wait:
  case Statement::WaitAndSet:
  case Statement::CrossSet:
  case Statement::CrossWait:
    for (TermId id : {statement.term, statement.otherTerm}) {
      if (id != kNoTerm) {
        use(id, at);
        useValue(id, kMaxLimit);
      }
    }
    break;
  case Statement::Access:
    for (const SymbolicAccess &access : model.accessesOf(statement)) {
      if (!access.conflictingPipes)
        continue;
      use(access.buffer, at);
      if (precision == Precision::Thorough)
        use(access.condition, at);
      for (const Addend &addend : terms[access.offset].addends)
        if (const Atom &atom = terms.atom(addend.atom); mayChoose(access, atom))
          use(atom.term, at);
      if (access.space == Space::GM)
        continue;
      for (auto [count, stride] : access.dimensions)
        for (TermId term : {count, stride})
          if (terms[term].support.variesInIteration || precision == Precision::Thorough)
            use(term, at);
    }
    break;
  case Statement::Assign:
    for (auto [variable, value] : statement.assignments) {
      if (!tracked[variable] || value == kNoTerm)
        continue;
      use(value, at);
      usePeriod(value, periods[variable]);
      useValue(value, limit(terms.of(variable)));
      if (!growing[variable] && mayGrow(value)) {
        growing.set(variable);
        changed = true;
      }
    }
    break;
  case Statement::Branch: {
    // The last statement of a `then` part jumps over the `else` part.
    const Statement &last = model.statements[statement.target - 1];
    bool hasElse = last.kind == Statement::Branch && last.term == kZero;
    unsigned end = hasElse ? last.target : statement.target;
    if (statement.term != kZero &&
        (precision == Precision::Thorough || last.kind == Statement::Repeat ||
         (precision == Precision::Slots && mayPickSlot(statement.term)) ||
         changesFlags(at, statement.target) || changesFlags(statement.target, end) ||
         assignsTracked(at, end)))
      use(statement.term, at);
    break;
  }
  case Statement::LibraryFlag:
  case Statement::BrokenRule:
    if (precision == Precision::Thorough)
      use(statement.condition, at);
    break;
  case Statement::Repeat:
    demandLoop(at);
    break;
  default:
    break;
  }
}

} // namespace hivm::model

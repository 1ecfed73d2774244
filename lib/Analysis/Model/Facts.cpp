// Evaluates terms under facts, and picks case splits.

#include "Facts.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace hivm::model {
namespace {

/// The most cases of one split: enough for every id of a cross-core flag.
constexpr int64_t kMaxCases = 32;
/// A remainder by a larger modulus is an index, and not the slot of a multi-buffer.
constexpr int64_t kMaxSlots = 8;
/// On-chip addresses, in bits, fit this width. A select between wider values is not split.
constexpr unsigned kAddressBits = 25;

Split residuesOf(TermId term, int64_t modulus) {
  Split split{term, {}};
  for (int64_t residue = 0; residue < modulus; ++residue)
    split.cases.push_back(Range::congruent(residue, modulus));
  return split;
}

Range dividendsOf(const Range &quotients, int64_t divisor) {
  return quotients * Range::exactly(divisor) + Range::of(0, divisor - 1);
}

bool anyAtom(const Atom &) { return true; }

} // namespace

FactSolver::FactSolver(Terms &terms, Facts &facts) : terms(terms), facts(facts) { changed(); }

void FactSolver::changed() {
  termValues.clear();
  atomValues.clear();
  filter = 0;
  for (const Fact &fact : facts)
    filter |= terms[fact.form].support.filter;
}

Range FactSolver::evaluateAtom(AtomId id) {
  const Atom &atom = terms.atom(id);
  if (!(atom.support.filter & filter))
    return atom.range;
  // Facts can lead back to what is being evaluated, which then has its widest range.
  if (auto [known, isNew] = atomValues.try_emplace(id, atom.range); !isNew)
    return known->second;
  Range range = atom.range;
  if (!atom.operands.empty()) {
    llvm::SmallVector<Range, 3> operands;
    for (TermId operand : atom.operands)
      operands.push_back(evaluate(operand));
    range = range.meet(apply(atom, operands));
  }
  for (const Fact &fact : facts)
    if (fact.form == atom.term)
      range = range.meet(fact.range);
  return atomValues[id] = range;
}

Range FactSolver::evaluate(TermId id) {
  const Term &term = terms[id];
  if (!(term.support.filter & filter))
    return term.range;
  if (auto [known, isNew] = termValues.try_emplace(id, term.range); !isNew)
    return known->second;

  // The value of `term - multiple * form`, atom by atom.
  auto remainder = [&](const Sum &form, int64_t multiple) {
    Range total = Range::exactly(term.constant);
    for (const Addend &addend : term.addends)
      if (__int128 factor = addend.factor - __int128(multiple) * form.factorOf(addend.atom))
        total = total + evaluateAtom(addend.atom) * Range::exactly(factor);
    for (const Addend &addend : form.addends)
      if (!term.factorOf(addend.atom))
        total =
            total + evaluateAtom(addend.atom) * Range::exactly(-__int128(multiple) * addend.factor);
    return total;
  };
  Range range = term.range.meet(remainder({}, 0));
  auto narrow = [&](const Term &form, const Range &known) {
    for (const Addend &addend : form.addends) {
      int64_t factor = term.factorOf(addend.atom);
      if (factor == 0 || factor % addend.factor != 0)
        continue;
      int64_t multiple = factor / addend.factor;
      Range sum = known + Range::exactly(-form.constant);
      range = range.meet(sum * Range::exactly(multiple) + remainder(form, multiple));
      return;
    }
  };
  // Quotients tie the size of a ragged tile to the number of iterations that remain.
  for (const Fact &fact : facts) {
    const Term &form = terms[fact.form];
    if (form.addends.size() < 2 || !(form.support.filter & term.support.filter))
      continue;
    narrow(form, fact.range);
    if (std::optional<Terms::Quotient> quotient = terms.asQuotient(fact.form))
      narrow(terms[quotient->dividend], dividendsOf(fact.range, quotient->divisor));
  }
  if (std::optional<Terms::Quotient> quotient = terms.asQuotient(id))
    range = range.meet(evaluate(quotient->dividend).floorDiv(Range::exactly(quotient->divisor)));
  return termValues[id] = range;
}

void FactSolver::record(TermId form, Range range) {
  auto *place = llvm::partition_point(facts, [&](const Fact &fact) { return fact.form < form; });
  if (place != facts.end() && place->form == form)
    place->range = range;
  else if (range != terms[form].range)
    facts.insert(place, {form, range});
  changed();
}

bool FactSolver::assumeOfOperands(const Atom &atom, Range range) {
  if (atom.operands.empty())
    return true;
  TermId operand = atom.operands[0];
  int64_t divisor = terms.asConstant(atom.operands.back()).value_or(0);
  switch (atom.kind) {
  case Atom::NonNegative:
    return !range.isConstant() ||
           assume(operand, range.low ? Range::atLeast(0) : Range::atMost(-1));
  case Atom::IsZero:
    return range.low == 0 || assume(operand, Range::exactly(0));
  case Atom::Mod:
    return divisor <= 0 || !range.isConstant() ||
           assume(operand, Range::congruent(range.low, divisor));
  case Atom::FloorDiv:
    return divisor <= 0 || assume(operand, dividendsOf(range, divisor));
  default:
    return true;
  }
}

bool FactSolver::assume(TermId term, Range range) {
  auto [form, factor, constant] = terms.factorize(term);
  Range before = evaluate(form);
  range = before.meet((range + Range::exactly(-constant)).divideExactly(factor));
  if (range.isEmpty() || form == kZero)
    return !range.isEmpty();
  record(form, range);
  if (std::optional<AtomId> atom = terms.asAtom(form))
    if (range != before && !assumeOfOperands(terms.atom(*atom), range))
      return false;
  uint64_t touched = terms[form].support.filter;
  return llvm::none_of(facts, [&](const Fact &fact) {
    return (terms[fact.form].support.filter & touched) && evaluate(fact.form).isEmpty();
  });
}

void FactSolver::define(AtomId leaf, Range range) {
  if (!terms.atom(leaf).range.isConstant())
    record(terms.of(leaf), range.meet(terms.atom(leaf).range));
}

void FactSolver::advance(AtomId leaf, int64_t by) {
  forget([&](AtomId atom) { return atom != leaf && terms.atom(atom).support.has(leaf); });
  for (Fact &fact : facts)
    if (int64_t factor = terms[fact.form].factorOf(leaf))
      fact.range = fact.range + Range::exactly(__int128(factor) * by);
  changed();
}

void FactSolver::forget(llvm::function_ref<bool(AtomId)> isGone) {
  auto goes = [&](const Addend &addend) { return isGone(addend.atom); };
  Facts implied, kept;
  for (const Fact &fact : facts) {
    const Term &form = terms[fact.form];
    if (llvm::none_of(form.addends, goes)) {
      kept.push_back(fact);
    } else if (!llvm::all_of(form.addends, goes)) {
      Sum rest = form;
      llvm::erase_if(rest.addends, goes);
      TermId restForm = terms.factorize(terms.sum(rest)).form;
      implied.push_back({restForm, evaluate(restForm)});
    }
  }
  if (kept.size() == facts.size())
    return;
  facts = std::move(kept);
  changed();
  // A contradiction that shows only now just leaves an impossible path to be explored.
  for (const Fact &fact : implied)
    (void)assume(fact.form, fact.range);
}

void FactSolver::forgetLeaf(AtomId leaf) {
  forget([&](AtomId atom) { return terms.atom(atom).support.has(leaf); });
}

std::optional<Split> FactSolver::splitChoice(AtomId id,
                                             llvm::function_ref<bool(const Atom &)> mayChoose) {
  const Atom &atom = terms.atom(id);
  Range range = evaluateAtom(id);
  if (range.isConstant() || atom.operands.empty())
    return std::nullopt;
  TermId operand = atom.operands[0];
  switch (atom.kind) {
  case Atom::NonNegative:
  case Atom::IsZero:
    if (!mayChoose(atom))
      return std::nullopt;
    if (evaluate(operand).hasAtMost(kMaxSlots))
      if (std::optional<Split> split = splitChoices(operand, mayChoose))
        return split;
    if (atom.kind == Atom::NonNegative)
      return Split{operand, {Range::atLeast(0), Range::atMost(-1)}};
    return Split{operand, {Range::exactly(0), Range::atLeast(1), Range::atMost(-1)}};
  case Atom::Select:
    if (Range condition = evaluate(operand); condition.isConstant())
      return splitChoices(atom.operands[condition.low ? 1 : 2], mayChoose);
    return range.fits(kAddressBits) ? splitChoices(operand, mayChoose) : std::nullopt;
  case Atom::Mod:
    if (int64_t modulus = terms.asConstant(atom.operands[1]).value_or(0);
        modulus > 0 && modulus <= kMaxSlots && mayChoose(atom))
      return splitResidue(operand, modulus);
    return std::nullopt;
  case Atom::Mul:
  case Atom::FloorDiv:
  case Atom::And:
  case Atom::Or:
  case Atom::Xor:
  case Atom::Wrap:
    for (TermId part : atom.operands)
      if (evaluate(part).hasAtMost(kMaxCases))
        if (std::optional<Split> split = splitChoices(part, mayChoose))
          return split;
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

std::optional<Split> FactSolver::splitChoices(TermId term,
                                              llvm::function_ref<bool(const Atom &)> mayChoose) {
  if (evaluate(term).isConstant())
    return std::nullopt;
  for (const Addend &addend : terms[term].addends)
    if (std::optional<Split> split = splitChoice(addend.atom, mayChoose))
      return split;
  return std::nullopt;
}

std::optional<Split> FactSolver::splitValue(TermId term) {
  if (std::optional<Split> split = splitChoices(term, anyAtom))
    return split;
  Range range = evaluate(term);
  if (range.isConstant() || range.isEmpty() || !range.hasAtMost(kMaxCases))
    return std::nullopt;
  Split split{term, {}};
  for (int64_t value = range.low; value <= range.high; value += range.modulus)
    split.cases.push_back(Range::exactly(value));
  return split;
}

std::optional<Split> FactSolver::splitResidue(TermId term, int64_t modulus) {
  if (modulus > kMaxCases || evaluate(term).fixesResidue(modulus))
    return std::nullopt;
  // Split on the addends first: a fact about a counter survives the iteration, one about a sum may
  // not.
  for (const Addend &addend : terms[term].addends) {
    const Atom &atom = terms.atom(addend.atom);
    int64_t needed = modulus / std::gcd(modulus, addend.factor);
    if (evaluateAtom(addend.atom).fixesResidue(needed))
      continue;
    std::optional<Split> split;
    if (atom.kind == Atom::Mul) {
      split = splitResidue(atom.operands[0], needed);
      split = split ? split : splitResidue(atom.operands[1], needed);
    } else if (atom.kind == Atom::FloorDiv) {
      int64_t divisor = terms.asConstant(atom.operands[1]).value_or(0);
      if (divisor > 0 && divisor <= kMaxSlots && atom.support.depth > 0)
        split = splitResidue(atom.operands[0], needed * divisor);
    } else if (atom.range.hasAtMost(kMaxSlots)) {
      split = splitChoice(addend.atom, anyAtom);
    }
    return split ? split : residuesOf(atom.term, needed);
  }
  return residuesOf(term, modulus);
}

} // namespace hivm::model

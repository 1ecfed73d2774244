// Builds terms, and brings them into normal form.

#include "Terms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <numeric>

namespace hivm::model {
namespace {

constexpr int64_t kOverflow = -1;

/// `a + factor * b`, unless a number grows too large.
std::optional<Sum> combine(const Sum &a, const Sum &b, int64_t factor) {
  bool fits = true;
  auto narrow = [&](__int128 value) {
    fits &= value > -kInfinity && value < kInfinity;
    return int64_t(value);
  };
  Sum result{narrow(a.constant + __int128(factor) * b.constant), {}};
  const Addend *left = a.addends.begin();
  for (const Addend &right : b.addends) {
    for (; left != a.addends.end() && left->atom < right.atom; ++left)
      result.addends.push_back(*left);
    int64_t own = left != a.addends.end() && left->atom == right.atom ? (left++)->factor : 0;
    if (int64_t total = narrow(own + __int128(factor) * right.factor))
      result.addends.push_back({right.atom, total});
  }
  result.addends.append(left, a.addends.end());
  return fits ? std::optional(result) : std::nullopt;
}

int64_t commonFactor(const Sum &sum) {
  int64_t common = 0;
  for (const Addend &addend : sum.addends)
    common = std::gcd(common, addend.factor);
  return common;
}

Range applyBitwise(Atom::Kind kind, const Range &a, const Range &b) {
  if (a.isConstant() && b.isConstant())
    return Range::exactly(kind == Atom::And  ? a.low & b.low
                          : kind == Atom::Or ? a.low | b.low
                                             : a.low ^ b.low);
  if (kind == Atom::And && (a.low >= 0 || b.low >= 0))
    return Range::of(0, std::min(a.low >= 0 ? a.high : kInfinity, b.low >= 0 ? b.high : kInfinity));
  if (a.low < 0 || b.low < 0)
    return {};
  return Range::of(0, __int128(std::bit_ceil(uint64_t(std::max(a.high, b.high)) + 1)) - 1);
}

Range truthOf(bool canBeFalse, bool canBeTrue) { return Range::of(!canBeFalse, canBeTrue); }

} // namespace

Range apply(const Atom &atom, llvm::ArrayRef<Range> operands) {
  if (llvm::any_of(operands, [](const Range &range) { return range.isEmpty(); }))
    return Range::none();
  const Range &a = operands[0], &b = operands[operands.size() > 1];
  switch (atom.kind) {
  case Atom::Mul:
    return a * b;
  case Atom::FloorDiv:
    return a.floorDiv(b);
  case Atom::Mod:
    return a.mod(b);
  case Atom::TruncDiv:
  case Atom::TruncRem:
    if (a.isConstant() && b.isConstant() && b.low != 0)
      return Range::exactly(atom.kind == Atom::TruncDiv ? a.low / b.low : a.low % b.low);
    if (atom.kind == Atom::TruncDiv && b.low < 0)
      return {};
    return Range::of(std::min<int64_t>(a.low, 0), std::max<int64_t>(a.high, 0));
  case Atom::Min:
    return a.min(b);
  case Atom::Max:
    return a.max(b);
  case Atom::And:
  case Atom::Or:
  case Atom::Xor:
    return applyBitwise(atom.kind, a, b);
  case Atom::Select:
    return !a.isConstant() ? b.join(operands[2]) : a.low ? b : operands[2];
  case Atom::NonNegative:
    return truthOf(a.low < 0, a.high >= 0);
  case Atom::IsZero:
    return truthOf(a != Range::exactly(0), a.contains(0));
  case Atom::Load:
    return b.low == 32 ? Range().wrap(32) : Range();
  case Atom::Wrap:
    return a.wrap(atom.payload);
  default:
    return {};
  }
}

void Support::add(const Support &other) {
  for (AtomId leaf : other.leaves)
    if (auto *place = llvm::lower_bound(leaves, leaf); place == leaves.end() || *place != leaf)
      leaves.insert(place, leaf);
  filter |= other.filter;
  depth = std::max(depth, other.depth);
  height = std::max(height, other.height);
  fromData |= other.fromData;
  variesInIteration |= other.variesInIteration;
}

bool Support::has(AtomId leaf) const { return llvm::binary_search(leaves, leaf); }

int64_t Sum::factorOf(AtomId atom) const {
  for (const Addend &addend : addends)
    if (addend.atom == atom)
      return addend.factor;
  return 0;
}

Terms::Terms() {
  constant(0);
  constant(1);
}

std::optional<int64_t> Terms::asConstant(TermId term) const {
  return terms[term].addends.empty() ? std::optional(terms[term].constant) : std::nullopt;
}

std::optional<AtomId> Terms::asAtom(TermId term) const {
  const Term &sum = terms[term];
  if (sum.addends.size() == 1 && atoms[sum.addends[0].atom].term == term)
    return sum.addends[0].atom;
  return std::nullopt;
}

AtomId Terms::leaf(Atom::Kind kind, Range range, unsigned depth, int64_t payload, bool fromData) {
  AtomId id = atoms.size();
  Atom &atom = atoms.emplace_back(Atom{kind, payload, {}, kNoTerm, range, {}});
  atom.support = {{id},     uint64_t(1) << id % 64,
                  depth,    0,
                  fromData, kind == Atom::Carried || kind == Atom::VectorCounter};
  atom.term = range.isConstant() ? constant(range.low) : sum({0, {{id, 1}}});
  return id;
}

TermId Terms::constant(int64_t value) {
  if (value <= -kInfinity || value >= kInfinity)
    return make(Atom::Opaque, {kZero}, value);
  return sum({value, {}});
}

/// Adding up the atoms' ranges would lose `min(n, i + 64) - i <= 64`, the size of a ragged tile.
Range Terms::rangeOf(const Sum &sum, unsigned effort) const {
  Range range = Range::exactly(sum.constant);
  for (const Addend &addend : sum.addends)
    range = range + atoms[addend.atom].range * Range::exactly(addend.factor);
  if (effort == 0 || sum.addends.size() < 2 || sum.addends.size() > 8)
    return range;
  for (const Addend &addend : llvm::reverse(sum.addends)) {
    const Atom &atom = atoms[addend.atom];
    if (atom.kind != Atom::Min && atom.kind != Atom::Max)
      continue;
    std::optional<Sum> rest = combine(sum, terms[atom.term], -addend.factor);
    auto with = [&](TermId operand) {
      std::optional<Sum> replaced = combine(*rest, terms[operand], addend.factor);
      return replaced ? rangeOf(*replaced, effort - 1) : Range();
    };
    Range a = with(atom.operands[0]), b = with(atom.operands[1]);
    return range.meet((atom.kind == Atom::Min) == (addend.factor > 0) ? a.min(b) : a.max(b));
  }
  return range;
}

TermId Terms::sum(Sum sum) {
  llvm::hash_code hash = llvm::hash_value(sum.constant);
  for (const Addend &addend : sum.addends)
    hash = llvm::hash_combine(hash, addend.atom, addend.factor);
  for (auto [key, id] : llvm::make_range(termsByHash.equal_range(hash)))
    if (static_cast<const Sum &>(terms[id]) == sum)
      return id;
  Range range = rangeOf(sum, 4);
  Term term{std::move(sum), range, {}};
  for (const Addend &addend : term.addends)
    term.support.add(atoms[addend.atom].support);
  terms.push_back(std::move(term));
  return termsByHash.emplace(hash, terms.size() - 1)->second;
}

TermId Terms::make(Atom::Kind kind, llvm::ArrayRef<TermId> operands, int64_t payload) {
  size_t hash = llvm::hash_combine(kind, payload, operands);
  for (auto [key, id] : llvm::make_range(atomsByHash.equal_range(hash)))
    if (atoms[id].kind == kind && atoms[id].payload == payload &&
        llvm::equal(operands, atoms[id].operands))
      return atoms[id].term;

  AtomId id = atoms.size();
  Atom atom{kind, payload, llvm::SmallVector<TermId, 3>(operands), kNoTerm, {}, {}};
  llvm::SmallVector<Range, 3> ranges;
  for (TermId operand : operands) {
    ranges.push_back(terms[operand].range);
    atom.support.add(terms[operand].support);
  }
  atom.range = apply(atom, ranges);
  if (atom.range.isConstant())
    return constant(atom.range.low);
  ++atom.support.height;
  // The value is unknown even if the operands are constant, so the atom counts as a leaf itself.
  if (kind == Atom::Load || atom.support.leaves.empty())
    atom.support.add({{id}, uint64_t(1) << id % 64, 0, 0, kind == Atom::Load, false});
  atoms.push_back(std::move(atom));
  atomsByHash.emplace(hash, id);
  return atoms[id].term = sum({0, {{id, 1}}});
}

TermId Terms::add(TermId a, TermId b, int64_t factor) {
  if (b == kZero || factor == 0)
    return a;
  if (std::optional<Sum> result = combine(terms[a], terms[b], factor))
    return sum(std::move(*result));
  return make(Atom::Opaque, {a, b, constant(factor)}, kOverflow);
}

TermId Terms::mul(TermId a, TermId b) {
  if (asConstant(a))
    std::swap(a, b);
  if (std::optional<int64_t> factor = asConstant(b))
    return scale(a, *factor);
  const Term &left = terms[a], &right = terms[b];
  if (left.addends.size() * right.addends.size() > 8)
    return make(Atom::Mul, {std::min(a, b), std::max(a, b)});
  TermId result = scale(b, left.constant);
  for (const Addend &x : left.addends) {
    TermId row = scale(of(x.atom), right.constant);
    for (const Addend &y : right.addends) {
      auto [first, second] = std::minmax(x.atom, y.atom);
      row = add(row, make(Atom::Mul, {of(first), of(second)}), y.factor);
    }
    result = add(result, row, x.factor);
  }
  return result;
}

TermId Terms::floorDiv(TermId a, TermId b) {
  std::optional<int64_t> divisor = asConstant(b);
  if (!divisor || *divisor <= 0) {
    // The iteration number of a loop whose step is not constant.
    for (AtomId leaf : terms[a].support.leaves)
      if (atoms[leaf].kind == Atom::Counter && mul(of(leaf), b) == a)
        return of(leaf);
    return make(Atom::FloorDiv, {a, b});
  }
  const Term &dividend = terms[a];
  Sum whole{llvm::divideFloorSigned(dividend.constant, *divisor), {}};
  Sum rest{llvm::mod(dividend.constant, *divisor), {}};
  for (const Addend &addend : dividend.addends) {
    if (addend.factor % *divisor == 0)
      whole.addends.push_back({addend.atom, addend.factor / *divisor});
    else
      rest.addends.push_back(addend);
  }
  int64_t common = std::gcd(commonFactor(rest), *divisor);
  rest.constant /= common;
  for (Addend &addend : rest.addends)
    addend.factor /= common;
  return add(sum(whole), make(Atom::FloorDiv, {sum(rest), constant(*divisor / common)}));
}

TermId Terms::ceilDiv(TermId a, TermId b) { return floorDiv(offset(add(a, b), -1), b); }

TermId Terms::mod(TermId a, TermId b) {
  std::optional<int64_t> divisor = asConstant(b);
  if (!divisor || *divisor <= 0)
    return make(Atom::Mod, {a, b});
  if (Range quotient = terms[a].range.floorDiv(terms[b].range); quotient.isConstant())
    return add(a, b, -quotient.low);
  Sum rest{llvm::mod(terms[a].constant, *divisor), {}};
  for (const Addend &addend : terms[a].addends) {
    const Atom &atom = atoms[addend.atom];
    int64_t period = atom.kind == Atom::Mod    ? asConstant(atom.operands[1]).value_or(0)
                     : atom.kind == Atom::Wrap ? int64_t(1) << atom.payload
                                               : 0;
    if (period > 0 && period % *divisor == 0)
      return mod(add(a, sub(atom.operands[0], atom.term), addend.factor), b);
    if (int64_t factor = addend.factor % *divisor)
      rest.addends.push_back({addend.atom, factor});
  }
  return make(Atom::Mod, {sum(rest), b});
}

TermId Terms::truncDiv(TermId a, TermId b) {
  if (asConstant(b).value_or(0) <= 0)
    return make(Atom::TruncDiv, {a, b});
  if (terms[a].range.fixesResidue(terms[b].constant) && mod(a, b) == kZero)
    return floorDiv(a, b);
  return select(nonNegative(a), floorDiv(a, b), ceilDiv(a, b));
}

TermId Terms::truncRem(TermId a, TermId b) {
  if (asConstant(b).value_or(0) <= 0)
    return make(Atom::TruncRem, {a, b});
  return select(nonNegative(a), mod(a, b), scale(mod(scale(a, -1), b), -1));
}

TermId Terms::min(TermId a, TermId b) {
  const Range &difference = terms[sub(a, b)].range;
  if (difference.high <= 0 || difference.low >= 0)
    return difference.high <= 0 ? a : b;
  return make(Atom::Min, {std::min(a, b), std::max(a, b)});
}

TermId Terms::max(TermId a, TermId b) {
  const Range &difference = terms[sub(a, b)].range;
  if (difference.high <= 0 || difference.low >= 0)
    return difference.high <= 0 ? b : a;
  return make(Atom::Max, {std::min(a, b), std::max(a, b)});
}

TermId Terms::bitwise(Atom::Kind kind, TermId a, TermId b) {
  if (terms[a].range.within(0, 1) && terms[b].range.within(0, 1))
    return kind == Atom::And ? both(a, b) : select(b, kind == Atom::Or ? kOne : negate(a), a);
  if (asConstant(a))
    std::swap(a, b);
  std::optional<int64_t> mask = asConstant(b);
  if (mask == -1)
    return kind == Atom::And ? a : kind == Atom::Or ? b : sub(b, a);
  // With one run of set bits, the common bits are a difference of two remainders.
  if (mask && *mask >= 0 && *mask < kInfinity / 2 && (!*mask || llvm::isShiftedMask_64(*mask))) {
    int64_t lowest = *mask & -*mask;
    TermId common = *mask ? sub(mod(a, constant(*mask + lowest)), mod(a, constant(lowest))) : kZero;
    return kind == Atom::And ? common : add(add(a, b), common, kind == Atom::Or ? -1 : -2);
  }
  return make(kind, {std::min(a, b), std::max(a, b)});
}

TermId Terms::select(TermId condition, TermId a, TermId b) {
  if (std::optional<int64_t> known = asConstant(condition))
    return *known ? a : b;
  if (std::optional<int64_t> difference = asConstant(sub(a, b)))
    return add(b, condition, *difference);
  return make(Atom::Select, {condition, a, b});
}

TermId Terms::nonNegative(TermId a) {
  const Term &term = terms[a];
  if (term.range.low >= 0 || term.range.high < 0)
    return term.range.low >= 0 ? kOne : kZero;
  if (term.range.hasAtMost(2) && term.addends.size() == 1)
    if (const Addend &only = term.addends[0]; atoms[only.atom].range.within(0, 1))
      return only.factor > 0 ? of(only.atom) : negate(of(only.atom));

  // A test of an induction variable takes the form of its loop's own test, `trips - counter`.
  const Addend *lead = term.addends.begin();
  for (const Addend &addend : term.addends)
    if (atoms[addend.atom].kind == Atom::Counter)
      lead = &addend;
  bool onCounter = atoms[lead->atom].kind == Atom::Counter;
  if ((lead->factor > 0) == onCounter)
    return negate(nonNegative(offset(scale(a, -1), -1)));
  int64_t divisor = onCounter ? -lead->factor : commonFactor(term);
  return make(Atom::NonNegative, {divisor == 1 ? a : floorDiv(a, constant(divisor))});
}

TermId Terms::isZero(TermId a) {
  const Range &range = terms[a].range;
  if (!range.contains(0))
    return kZero;
  if (range.low == 0 || range.high == 0)
    return nonNegative(range.low == 0 ? scale(a, -1) : a);
  return make(Atom::IsZero, {terms[a].addends[0].factor < 0 ? scale(a, -1) : a});
}

TermId Terms::wrap(TermId a, unsigned width) {
  if (terms[a].range.fits(width))
    return a;
  for (const Addend &addend : terms[a].addends)
    if (const Atom &atom = atoms[addend.atom]; atom.kind == Atom::Wrap && atom.payload >= width)
      return wrap(add(a, sub(atom.operands[0], atom.term), addend.factor), width);
  return make(Atom::Wrap, {a}, width);
}

llvm::SmallVector<TermId, 4> Terms::conjunctsOf(TermId condition) {
  if (condition == kOne)
    return {};
  // `a && b` is `a ? b : 0`, and `!(a || b)` is `1 - (a ? 1 : b)`.
  for (bool isNegated : {false, true}) {
    auto inSense = [&](TermId term) { return isNegated ? negate(term) : term; };
    std::optional<AtomId> id = asAtom(inSense(condition));
    if (!id || atoms[*id].kind != Atom::Select)
      continue;
    llvm::ArrayRef<TermId> operands = atoms[*id].operands;
    if (inSense(operands[isNegated ? 1 : 2]) != kZero)
      continue;
    llvm::SmallVector<TermId, 4> conjuncts = conjunctsOf(inSense(operands[0]));
    for (TermId next : conjunctsOf(inSense(operands[isNegated ? 2 : 1])))
      if (!llvm::is_contained(conjuncts, next))
        conjuncts.push_back(next);
    return conjuncts;
  }
  return {condition};
}

TermId Terms::unwrapped(TermId a) {
  if (auto known = unwrappedTerms.find(a); known != unwrappedTerms.end())
    return known->second;
  TermId result = constant(terms[a].constant);
  for (const Addend &addend : terms[a].addends) {
    const Atom &atom = atoms[addend.atom];
    TermId part = atom.term;
    if (atom.kind == Atom::Wrap && atom.payload >= 32)
      part = unwrapped(atom.operands[0]);
    else if (atom.kind == Atom::Mul)
      part = mul(unwrapped(atom.operands[0]), unwrapped(atom.operands[1]));
    result = add(result, part, addend.factor);
  }
  return unwrappedTerms[a] = result;
}

std::optional<Terms::Quotient> Terms::asQuotient(TermId term) {
  if (terms[term].addends.size() < 2)
    return std::nullopt;
  if (auto known = quotients.find(term); known != quotients.end())
    return known->second;
  std::optional<Quotient> result;
  for (auto [id, factor] : terms[term].addends) {
    const Atom &atom = atoms[id];
    int64_t divisor = atom.kind == Atom::FloorDiv ? asConstant(atom.operands[1]).value_or(0) : 0;
    if (divisor <= 0 || std::abs(factor) != 1)
      continue;
    TermId dividend = factor > 0 ? atom.operands[0] : sub(constant(divisor - 1), atom.operands[0]);
    result = {add(dividend, add(term, atom.term, -factor), divisor), divisor};
  }
  return quotients[term] = result;
}

Terms::Scaled Terms::factorize(TermId term) {
  const Term &whole = terms[term];
  if (whole.addends.empty())
    return {kZero, 1, whole.constant};
  int64_t factor = commonFactor(whole) * (whole.addends[0].factor < 0 ? -1 : 1);
  Sum form{0, whole.addends};
  for (Addend &addend : form.addends)
    addend.factor /= factor;
  return {sum(form), factor, whole.constant};
}

} // namespace hivm::model

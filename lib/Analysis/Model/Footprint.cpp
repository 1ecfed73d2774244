// Computes and compares footprints.

#include "Footprint.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace hivm::model {
namespace {

using Repetitions = llvm::ArrayRef<SymbolicFootprint::Repetition>;

int64_t saturate(__int128 value) { return std::clamp<__int128>(value, -kInfinity, kInfinity); }

int64_t extentOf(int64_t run, Repetitions repeats) {
  for (auto [count, stride] : repeats)
    run = saturate(run + __int128(count - 1) * stride);
  return run;
}

int64_t roundDown(int64_t bit, int64_t granule) { return bit - llvm::mod(bit, granule); }
int64_t roundUp(int64_t bit, int64_t granule) { return -roundDown(-bit, granule); }

/// Makes strides positive and ascending, and merges rows that touch.
void simplify(SymbolicFootprint &footprint) {
  for (auto &[count, stride] : footprint.repeats) {
    if (stride < 0) {
      footprint.start = saturate(footprint.start + __int128(count - 1) * stride);
      stride = -stride;
    }
  }
  llvm::sort(footprint.repeats, [](auto &a, auto &b) { return a.stride < b.stride; });
  llvm::erase_if(footprint.repeats, [&](const SymbolicFootprint::Repetition &repeat) {
    if (repeat.count > 1 && repeat.stride > footprint.run)
      return false;
    footprint.run = extentOf(footprint.run, repeat);
    return true;
  });
}

/// Whether two shapes meet when the second starts `distance` bits after the first.
Overlap meet(int64_t runA, Repetitions a, int64_t runB, Repetitions b, int64_t distance,
             int &effort) {
  if (distance >= extentOf(runA, a) || -distance >= extentOf(runB, b))
    return Overlap::No;
  if (a.empty() && b.empty())
    return Overlap::Yes;
  if (a.empty() || (!b.empty() && b.back().stride > a.back().stride))
    return meet(runB, b, runA, a, -distance, effort);
  // Only the rows of the first that reach the second are worth a look.
  auto [count, stride] = a.back();
  int64_t row = extentOf(runA, a.drop_back());
  int64_t first = std::max<int64_t>(0, llvm::divideFloorSigned(distance - row, stride) + 1);
  int64_t reach = saturate(__int128(distance) + extentOf(runB, b));
  for (int64_t index = first; index < count && __int128(index) * stride < reach; ++index) {
    if (--effort < 0)
      return Overlap::Maybe;
    if (Overlap result = meet(runA, a.drop_back(), runB, b, distance - index * stride, effort);
        result != Overlap::No)
      return result;
  }
  return Overlap::No;
}

/// How far after the start of `earlier` that of `later` lies.
Range distanceBetween(const SymbolicFootprint &earlier, const SymbolicFootprint &later,
                      const ModelLoop *carrier, const Terms &terms) {
  const Term &before = terms[earlier.base], &after = terms[later.base];
  Range distance = Range::exactly(__int128(later.start) - earlier.start);
  auto add = [&](const Range &range, int64_t factor) {
    distance = distance + range * Range::exactly(factor);
  };
  for (const Addend &addend : before.addends) {
    const Atom &atom = terms.atom(addend.atom);
    int64_t laterFactor = after.factorOf(addend.atom);
    if (!atom.support.variesInIteration && (!carrier || atom.support.depth < carrier->depth)) {
      add(atom.range, laterFactor - addend.factor);
    } else if (carrier && addend.atom == carrier->counter && laterFactor == addend.factor) {
      add(Range::of(1, atom.range.high), laterFactor);
    } else {
      add(atom.range, laterFactor);
      add(atom.range, -addend.factor);
    }
  }
  for (const Addend &addend : after.addends)
    if (!before.factorOf(addend.atom))
      add(terms.atom(addend.atom).range, addend.factor);
  return distance;
}

} // namespace

int64_t SymbolicFootprint::extent() const { return extentOf(run, repeats); }

std::optional<SymbolicFootprint> possibleFootprint(const SymbolicAccess &access, Terms &terms,
                                                   FactSolver &solver) {
  if (solver.evaluate(access.condition).high <= 0)
    return std::nullopt;
  SymbolicFootprint footprint;
  if (Range buffer = solver.evaluate(access.buffer); buffer.isConstant())
    footprint.buffer = buffer.low;
  auto anywhere = [&] {
    return SymbolicFootprint{footprint.buffer, kZero, -kInfinity / 2, kInfinity, {}};
  };
  if (access.unbounded)
    return anywhere();

  // Along a dimension whose stride is not known, all that is known is how far it reaches.
  footprint.run = access.elementBits;
  Range spread = Range::exactly(0);
  for (auto [countTerm, strideTerm] : access.dimensions) {
    Range count = solver.evaluate(countTerm), stride = solver.evaluate(strideTerm);
    if (count.high <= 0 || count.isEmpty())
      return std::nullopt;
    if (stride.isConstant() && (stride.low >= 0 || count.isBounded()))
      footprint.repeats.push_back({count.high, stride.low});
    else
      spread = spread + stride * Range::of(0, count.isBounded() ? count.high - 1 : kInfinity);
  }
  simplify(footprint);
  if (!spread.isBounded() || footprint.start == -kInfinity)
    return anywhere();
  if (!spread.isConstant()) {
    footprint.run = saturate(__int128(footprint.extent()) + spread.high - spread.low);
    footprint.start += spread.low;
    footprint.repeats.clear();
  }

  Range offset = solver.evaluate(access.offset);
  if (offset.isEmpty())
    return std::nullopt;
  Range first = offset + Range::exactly(footprint.start);
  bool rowsAlign = first.fixesResidue(access.granule) &&
                   llvm::all_of(footprint.repeats,
                                [&](auto &repeat) { return repeat.stride % access.granule == 0; });
  int64_t padding = rowsAlign ? llvm::mod(first.residue, access.granule) : access.granule - 1;
  footprint.start -= padding;
  footprint.run = saturate(rowsAlign ? roundUp(footprint.run + padding, access.granule)
                                     : footprint.run + 2 * padding);
  first = first + Range::exactly(-padding);
  footprint.begin = first.low;
  footprint.end =
      first.high == kInfinity ? kInfinity : saturate(__int128(first.high) + footprint.extent());
  if (footprint.extent() == kInfinity)
    footprint.end = kInfinity;
  if (access.last != kNoTerm)
    if (int64_t last = solver.evaluate(access.last).high; last < kInfinity)
      footprint.end = std::min(footprint.end, roundUp(last + access.elementBits, access.granule));

  if (offset.isConstant()) {
    footprint.start = first.low;
    return footprint;
  }
  Sum open;
  Range known = Range::exactly(terms[access.offset].constant + footprint.start);
  for (const Addend &addend : terms[access.offset].addends) {
    if (Range value = solver.evaluateAtom(addend.atom); value.isConstant())
      known = known + value * Range::exactly(addend.factor);
    else
      open.addends.push_back(addend);
  }
  if (!known.isConstant())
    return anywhere();
  footprint.start = known.low;
  footprint.base = terms.sum(open);
  return footprint;
}

std::optional<SymbolicFootprint>
sureFootprint(const SymbolicAccess &access,
              llvm::function_ref<std::optional<int64_t>(TermId)> valueOf) {
  if (access.unbounded || valueOf(access.sure) != 1)
    return std::nullopt;
  std::optional<int64_t> buffer = valueOf(access.buffer), offset = valueOf(access.offset);
  if (!buffer || !offset || *buffer < 0)
    return std::nullopt;
  SymbolicFootprint footprint{*buffer, kZero, *offset, access.elementBits, {}};
  for (auto [index, dimension] : llvm::enumerate(access.dimensions)) {
    std::optional<int64_t> count = valueOf(dimension.count), stride = valueOf(dimension.stride);
    if (!count || *count <= 0)
      return std::nullopt;
    if (index < access.sureDimensions && stride)
      footprint.repeats.push_back({*count, *stride});
  }
  simplify(footprint);
  footprint.begin = footprint.start;
  footprint.end = saturate(__int128(footprint.start) + footprint.extent());
  return footprint;
}

Overlap overlap(const SymbolicFootprint &earlier, const SymbolicFootprint &later,
                const ModelLoop *carrier, const Terms &terms) {
  if (!earlier.mayShareBuffer(later) || earlier.end <= later.begin || later.end <= earlier.begin)
    return Overlap::No;
  int64_t before = earlier.extent(), after = later.extent();
  if (earlier.buffer < 0 || later.buffer < 0 || before == kInfinity || after == kInfinity)
    return Overlap::Maybe;
  Range distances =
      distanceBetween(earlier, later, carrier, terms).meet(Range::of(1 - after, before - 1));
  if (distances.isEmpty())
    return Overlap::No;
  if (!distances.hasAtMost(64))
    return Overlap::Maybe;
  int effort = 1 << 14;
  for (int64_t distance = distances.low; distance <= distances.high;
       distance += std::max<int64_t>(distances.modulus, 1)) {
    Overlap result = meet(earlier.run, earlier.repeats, later.run, later.repeats, distance, effort);
    if (result != Overlap::No)
      return distances.isConstant() ? result : Overlap::Maybe;
  }
  return Overlap::No;
}

unsigned FootprintTable::intern(const SymbolicFootprint &footprint) {
  size_t hash = llvm::hash_combine(footprint.buffer, footprint.base, footprint.start, footprint.run,
                                   footprint.begin, footprint.end, Repetitions(footprint.repeats));
  for (auto [key, id] : llvm::make_range(byHash.equal_range(hash)))
    if (footprints[id] == footprint)
      return id;
  footprints.push_back(footprint);
  return byHash.emplace(hash, footprints.size() - 1)->second;
}

} // namespace hivm::model

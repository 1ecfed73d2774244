// The vocabulary in which an op is described.

#pragma once

#include "hivm/Findings/Text.h"
#include "hivm/Semantics/Meaning.h"

#include <utility>

namespace hivm::sem {

class Describer {
public:
  Describer(const Meaning &meaning, const Target &target, Operands &operands,
            Description &description)
      : target(target), chip(target.chip()), meaning(meaning), operands(operands),
        description(description) {}

  const Target &target;
  const Chip &chip;
  const Meaning &meaning;
  Operands &operands;

  /// All of a view, or a scalar.
  Region operand(unsigned index);
  Int integer(unsigned index) { return operands.integer(index); }
  Int integer(std::optional<unsigned> index, Int otherwise) {
    return index ? integer(*index) : otherwise;
  }
  /// The bits from the last multiple of `bytes` to the first element of a region.
  Int bitsPast(const Region &region, int64_t bytes = kBlockBytes);
  Int startsAligned(const Region &region) { return bitsPast(region) == 0; }
  Control control() { return {operands.read({Register::Control})}; }
  /// Whether the op is a routine of vector and scalar instructions on UB.
  bool isVectorRoutine() const { return chip.vectorWorksInMemory && !meaning.isBuiltin; }

  /// What `body` adds happens only if `condition` is 1.
  void when(Int condition, auto body) {
    Int outer = std::exchange(guard, guard & condition);
    if (!guard.is(0))
      body();
    guard = outer;
  }
  void add(decltype(Action::what) what) { description.push_back({guard, std::move(what)}); }
  void add(Int condition, decltype(Action::what) what) {
    when(condition, [&] { add(std::move(what)); });
  }
  /// Adds one instruction, which `body` fills in, with the op's scratch buffers and the faults of
  /// its operands.
  void on(Pipe pipe, auto body) {
    Work work = {pipe};
    body(work);
    finish(std::move(work));
  }
  /// `message` is called only if the fault may happen.
  void fault(Int condition, FindingKind kind, auto message) {
    when(condition, [&] { add(Fault{kind, message()}); });
  }
  /// The library's own flags from `pipe` to S and back, around scalar code.
  void usesScalarUnit(Int condition, Pipe pipe);
  /// Operands.cpp. A `bad-operand` unless the region lies in one of `spaces`.
  void expectIn(const Region &region, std::initializer_list<Space> spaces);

  Touch &touch(Work &work, const Region &region, AccessKind kind, Role role = Role::Data);
  Touch &read(Work &work, const Region &region) { return touch(work, region, AccessKind::Read); }
  Touch &write(Work &work, const Region &region) { return touch(work, region, AccessKind::Write); }
  /// Touches a tile piece by piece, and hands it to the arithmetic if it is data.
  void touch(Work &work, const Tile<Region> &tile, AccessKind kind, Role role = Role::Data);
  /// Between regions that are already touched.
  void move(Work &work, const Region &to, const Region &from);
  /// Writes `value`, a scalar, if `condition` is 1.
  void fill(Work &work, const Region &region, const Region &value, Int condition = 1,
            Role role = Role::Fill);

private:
  void finish(Work work);
  /// Alignment.cpp
  void checkAlignment(const Work &work);
  /// Operands.cpp
  void checkMemories(const Work &work);

  Description &description;
  Int guard = 1;
};

/// Takes [n1, m1, m0, n0], where element (r, c) is [c / n0, r / m0, r % m0, c % n0], or a plain
/// [rows, columns]; either may have a batch in front. The tile is all of it.
Tile<Region> tileOf(const Region &stored);
inline bool isTileRank(unsigned rank) { return rank >= 2 && rank <= 5; }
/// Whether the fractals of each block are adjacent. The cube can address no others.
Int isRegular(const Region &stored);
/// Cuts a size to one that is beyond every buffer, so that arithmetic on it cannot wrap.
Int tame(Int size);

} // namespace hivm::sem

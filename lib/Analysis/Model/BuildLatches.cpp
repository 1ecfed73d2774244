// Turns unit flags and mutexes into latches: tokens that any number of waits can follow.

#include "ModelBuilder.h"

using namespace mlir;

namespace hivm::model {

constexpr unsigned kMaxUnits = 512;

// The latches of a core. A unit of L0C has one for the product that filled it, and one for the
// `fixpipe` that emptied it. A mutex has one for each way to hold it, and for each pipe's release.
constexpr unsigned kFilled = 0;
constexpr unsigned kEmptied = kFilled + kMaxUnits;
constexpr unsigned kHeld = kEmptied + kMaxUnits;
constexpr unsigned kWaysToHold = 2 * kNumPipes;
constexpr unsigned kReleased = kHeld + kNumMutexIds * kWaysToHold;

void CoreBuilder::addLatch(Statement::Kind kind, Operation *op, Latches latches, Pipe pipe) {
  Statement &statement = emit(kind, op);
  statement.pipe = pipe;
  statement.first = latches.first;
  statement.count = latches.count;
  statement.inherent = true;
}

void CoreBuilder::expect(Operation *op, Latches latches, bool raised, StringRef otherwise) {
  addLatch(Statement::Expect, op, latches);
  model.statements.back().term = raised ? kOne : kZero;
  model.statements.back().target = model.obstacles.size();
  model.obstacles.push_back(otherwise.str());
}

/// A branch for each of the few values in `range` that `term` can have.
void CoreBuilder::forEachValue(Operation *op, TermId term, Range range,
                               function_ref<void(int64_t)> body) {
  range = range.meet(terms[term].range);
  if (range.isEmpty())
    return;
  if (!range.hasAtMost(kNumMutexIds))
    return obstacle(op, "the mutex or the unit flags that this op uses are not known");
  for (int64_t value = range.low; value <= range.high; value += std::max<int64_t>(range.modulus, 1))
    addBranch(op, terms.isZero(terms.offset(term, -value)), [&] { body(value); });
}

void CoreBuilder::addMutex(Operation *op, Pipe pipe, TermId id, bool blocks) {
  CoreKind kind = model.cores[core].kind;
  if (!obeys(op, syncRules().mutex(mnemonicOf(op), pipe)))
    return;
  forEachValue(op, id, {}, [&](int64_t mutex) {
    if (mutex < 0 || mutex >= kNumMutexIds)
      return obstacle(op, "the id of this mutex may be out of range");
    Latches anyHold{kHeld + unsigned(mutex) * kWaysToHold, kWaysToHold};
    Latches thisHold{anyHold.first + 2 * pipeIndex(pipe) + blocks};
    auto releaseBy = [&](Pipe by) {
      return Latches{kReleased + unsigned(mutex) * kNumPipes + pipeIndex(by)};
    };
    if (isa<RlsBufOp>(op)) {
      expect(op, thisHold, true, "this pipe may not hold this mutex, in this mode");
      addLatch(Statement::Lower, op, thisHold);
      return addLatch(Statement::Raise, op, releaseBy(pipe), pipe);
    }
    lastMutex = op;
    expect(op, anyHold, false, "this mutex may already be held");
    // A mutex does not order two sections on one pipe.
    for (Pipe other : model.target.pipes(kind)) {
      if (blocks && other != pipe) {
        addLatch(Statement::Follow, op, releaseBy(other), pipe);
        addPossibleOrder(op, other, pipe);
      }
    }
    addLatch(Statement::Raise, op, thisHold, pipe);
  });
}

void CoreBuilder::addUnitFlags(DescribedOp &described, const sem::UnitFlags &flags) {
  if (flags.kind == sem::UnitFlags::Skip)
    return;
  Operation *op = lastUnitFlag = described.op;
  auto addUnits = [&](unsigned first, unsigned end) {
    Latches filled{kFilled + first, end - first}, emptied{kEmptied + first, end - first};
    Latches given = flags.full ? filled : emptied;
    if (flags.kind == sem::UnitFlags::Update) {
      addLatch(Statement::Lower, op, flags.full ? emptied : filled);
      return addLatch(Statement::Raise, op, given, flags.pipe);
    }
    expect(op, filled, flags.full,
           flags.full ? "the unit flag of this tile may not be set by now"
                      : "the unit flag of this tile may still be set");
    addLatch(Statement::Follow, op, given, flags.pipe);
    addPossibleOrder(op, flags.full ? Pipe::M : Pipe::FIX, flags.pipe);
  };

  constexpr StringLiteral kUnknown = "the unit flags that this op uses are not known";
  SymbolicAccess tile = accessOf(described, flags.tile, AccessKind::Read, kOne);
  if (tile.last == kNoTerm || terms.asConstant(tile.buffer) != kPlannedMemory)
    return obstacle(op, kUnknown);
  addBranch(op, described.operands.termOf(!flags.tile.isEmpty()), [&] {
    forEachValue(op, tile.offset, {}, [&](int64_t begin) {
      forEachValue(op, terms.sub(tile.last, tile.offset), Range::atLeast(0), [&](int64_t span) {
        int64_t end = begin + span + tile.elementBits;
        if (begin < 0 || end > 8 * model.target.capacity(Space::L0C))
          return obstacle(op, kUnknown);
        addUnits(begin / (8 * kUnitFlagBytes), llvm::divideCeil(end, 8 * kUnitFlagBytes));
      });
    });
  });
}

void CoreBuilder::checkLatches() {
  if (lastUnitFlag)
    expect(lastUnitFlag, {kFilled, kMaxUnits}, false,
           "a unit flag may still be set when the kernel ends");
  if (lastMutex)
    expect(lastMutex, {kHeld, kReleased - kHeld}, false,
           "a mutex may still be held when the kernel ends");
}

} // namespace hivm::model

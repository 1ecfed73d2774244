// Turns unit flags and mutexes into latches: tokens that any number of waits can follow.

#include "ModelBuilder.h"

using namespace mlir;

namespace hivm::model {

constexpr int64_t kUnitBits = 512 * 8;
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

/// A branch for each of the few values that `term` can have.
void CoreBuilder::forEachValue(Operation *op, TermId term, function_ref<void(int64_t)> body) {
  Range range = terms[term].range;
  if (!range.hasAtMost(kNumMutexIds))
    return obstacle(op, "the mutex or the unit flags that this op uses are not known");
  for (int64_t value = range.low; value <= range.high; value += std::max<int64_t>(range.modulus, 1))
    addBranch(op, terms.isZero(terms.offset(term, -value)), [&] { body(value); });
}

void CoreBuilder::addMutex(Operation *op, Pipe pipe, TermId id, bool blocks) {
  CoreKind kind = model.cores[core].kind;
  if (!obeys(op, syncRules().mutex(mnemonicOf(op), pipe)))
    return;
  forEachValue(op, id, [&](int64_t mutex) {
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

std::pair<TermId, TermId> tileOf(const SymbolicView &view, Terms &terms) {
  auto size = [&](unsigned fromEnd) { return view.sizes[view.sizes.size() - 1 - fromEnd]; };
  if (view.sizes.size() < 2)
    return {kZero, kZero};
  if (view.sizes.size() < 4)
    return {size(1), size(0)};
  return {terms.mul(size(2), size(1)), terms.mul(size(3), size(0))};
}

void CoreBuilder::addUnitFlag(DataOp op, Pipe pipe, function_ref<void()> phase) {
  auto modes = op->getAttrOfType<ArrayAttr>("unit_flag_mode");
  if (!modes || (pipe != Pipe::M && pipe != Pipe::FIX))
    return phase();
  // The mode is the first whose condition holds.
  MutableArrayRef<OpOperand> conditions = op.getOperandGroup("unit_flag_cond");
  TermId waits = kZero, updates = kZero;
  for (size_t index = modes.size(); index-- > 0;) {
    TermId holds = index < conditions.size() ? term(conditions[index].get()) : kOne;
    std::string mode = getKeyword(modes[index]);
    waits = terms.select(holds, terms.constant(StringRef(mode).starts_with("ENABLED")), waits);
    updates = terms.select(holds, terms.constant(mode == "ENABLED_WITH_UPDATE"), updates);
  }
  if (waits == kZero)
    return phase();
  lastUnitFlag = op;

  bool fills = pipe == Pipe::M;
  OpOperand &operand = op.getOperandGroup(fills ? "c" : "src").front();
  SymbolicView tile = view(operand.get());
  SymbolicAccess bits = accessOf(operand, tile, AccessKind::Read);
  std::optional<int64_t> span;
  if (bits.last != kNoTerm && terms.asConstant(tile.buffer) == kPlannedMemory &&
      llvm::all_of(tile.sizes, [&](TermId size) { return terms[size].range.low > 0; }))
    span = terms.asConstant(terms.sub(bits.last, bits.offset));
  auto forUnits = [&](TermId condition, function_ref<void(Latches, Latches)> body) {
    addBranch(op, condition, [&] {
      forEachValue(op, bits.offset, [&](int64_t begin) {
        int64_t end = begin + span.value_or(0) + bits.elementBits;
        if (!span || begin < 0 || end > 8 * model.target.capacity(Space::L0C))
          return obstacle(op, "the unit flags that this op uses are not known");
        unsigned first = begin / kUnitBits, count = llvm::divideCeil(end, kUnitBits) - first;
        body({kFilled + first, count}, {kEmptied + first, count});
      });
    });
  };

  if (fills) {
    // The library falls back to plain flags if the product does not fill its tile.
    auto [rows, columns] = tileOf(tile, terms);
    auto equals = [&](StringRef size, TermId room) {
      return terms.isZero(terms.sub(term(op.getOperandGroup(size).front().get()), room));
    };
    TermId isFull = equals("real_n", columns);
    if (!model.target.chip().library.computesEveryRow)
      isFull = terms.both(isFull, equals("real_m", rows));
    else if (elementBits(op.getOperandGroup("a").front().get()) != 16)
      isFull = terms.both(
          isFull,
          terms.isZero(terms.mod(
              columns,
              terms.constant(elementBits(op.getOperandGroup("a").front().get()) < 16 ? 32 : 16))));
    addBranch(op, terms.both(terms.negate(isFull), updates),
              [&] { obstacle(op, "a unit flag is modelled only if its product fills its tile"); });
  }
  forUnits(waits, [&](Latches filled, Latches emptied) {
    expect(op, filled, !fills,
           fills ? "the unit flag of this tile may still be set"
                 : "the unit flag of this tile may not be set by now");
    addLatch(Statement::Follow, op, fills ? emptied : filled, pipe);
    addPossibleOrder(op, fills ? Pipe::FIX : Pipe::M, pipe);
  });
  phase();
  forUnits(updates, [&](Latches filled, Latches emptied) {
    addLatch(Statement::Lower, op, fills ? emptied : filled);
    addLatch(Statement::Raise, op, fills ? filled : emptied, pipe);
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

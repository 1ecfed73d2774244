// Turns the regions that an instruction touches into accesses.

#include "Footprint.h"
#include "ModelBuilder.h"

using namespace mlir;

namespace hivm::model {

/// Gives `offset` and the counts the bounds that they have whenever the access happens. A size such
/// as `min(n - i, 64)` has no lower bound of its own, and so the padding behind it has no upper
/// one.
static void boundByCondition(TermId &offset, SymbolicAccess &access, Terms &terms) {
  Facts facts;
  FactSolver solver(terms, facts);
  bool happens = llvm::all_of(terms.conjunctsOf(access.condition),
                              [&](TermId each) { return solver.assume(each, Range::exactly(1)); });
  for (auto [count, stride] : access.dimensions)
    happens = happens && solver.assume(count, Range::atLeast(1));
  if (!happens) {
    access.condition = kZero;
    return;
  }
  if (int64_t least = solver.evaluate(offset).low; least > terms[offset].range.low)
    offset = terms.max(offset, terms.constant(least));
  for (auto &[count, stride] : access.dimensions)
    if (int64_t most = solver.evaluate(count).high; most < terms[count].range.high)
      count = terms.min(count, terms.constant(most));
}

SymbolicAccess CoreBuilder::accessOf(DescribedOp &described, const sem::Region &region,
                                     AccessKind kind, TermId condition) {
  SymbolicOperands &operands = described.operands;
  SymbolicAccess access{nullptr, kind, region.space};
  access.elementBits = region.bits();
  access.sure = access.condition = condition;
  access.sureDimensions = region.rank;
  for (unsigned d = 0; d < region.rank; ++d)
    access.dimensions.push_back(
        {operands.termOf(region.sizes[d]), operands.termOf(region.strides[d] * region.bits())});

  TermId start = kZero, offset = operands.termOf(region.offset * region.bits());
  if (region.operand != sem::Region::kNoOperand) {
    access.operand = &described.op->getOpOperand(region.operand);
    access.buffer = operands.entries[region.operand].view.buffer;
    start = operands.firstBit(region.operand);
  }
  access.offset = terms.add(start, offset);
  if (access.space == Space::GM)
    return access;
  access.last = lastBitOf(access, terms);
  if (!terms[offset].range.isBounded() ||
      llvm::any_of(access.dimensions,
                   [&](auto &each) {
                     return terms[each.count].range.high > 8 * model.target.capacity(access.space);
                   }) ||
      condition != kOne) {
    boundByCondition(offset, access, terms);
    access.offset = terms.add(start, offset);
  }
  return access;
}

/// The operand to name for an access to a place that no operand gives, such as the bias table.
static OpOperand *standInFor(Operation *op, const sem::Work &work) {
  for (const sem::Touch &touch : work.touches)
    if (touch.region.operand != sem::Region::kNoOperand)
      return &op->getOpOperand(touch.region.operand);
  return &op->getOpOperand(0);
}

void CoreBuilder::addTouch(DescribedOp &described, const sem::Work &work, const sem::Touch &touch) {
  const sem::Region &region = touch.region;
  SymbolicAccess access =
      accessOf(described, region, touch.kind, described.operands.termOf(touch.when));
  if (access.condition == kZero)
    return;
  access.atomic = sem::atomicClassOf(work.atomicOp, region.type);
  access.unbounded = touch.reach >= sem::Reach::Indexed;
  if (touch.reach == sem::Reach::ToBlockEnds)
    access.granule = 8 * kBlockBytes;
  // Of a tile that starts with a block, the first column of each block is sure.
  bool isTile = !work.tiles.empty();
  if (touch.reach == sem::Reach::AtMost && isTile && llvm::all_of(work.tiles, [](auto &tile) {
        return (tile.firstColumn % tile.blockWidth()).is(0);
      }))
    access.sureDimensions = region.rank - 1;
  else if (touch.reach != sem::Reach::Exact)
    access.sure = kZero;

  if (!access.operand) {
    access.operand = standInFor(described.op, work);
  } else if (isTile && region.space != Space::GM && !access.unbounded) {
    // The size of a tile comes from other operands, and often has a bound only by contract.
    SymbolicAccess whole =
        accessOf(*access.operand, described.operands.entries[region.operand].view, touch.kind);
    auto leavesSpace = [&](const SymbolicAccess &each) {
      return each.last == kNoTerm ||
             terms[each.last].range.high >= 8 * model.target.capacity(each.space);
    };
    if (leavesSpace(access) && !leavesSpace(whole) &&
        (access.last == kNoTerm || !terms.asConstant(access.last))) {
      model.hasUnboundedTiles = true;
      whole.sure = kZero;
      // Insertion, which models one core alone, can afford to order what an argument may reach.
      bool isFromData = access.last != kNoTerm && terms[access.last].support.fromData;
      if (model.makesAssumptions && (model.cores[core].subBlock != kNone || isFromData))
        access = whole;
    }
  }
  addAccess(std::move(access), region.subBlock);
}

/// Products that guard the halves of L0 with the same flags cannot race there, and any others can.
/// So each pair of ids gets a byte of L0A, which M reads, and MTE1 writes the bytes of all others.
void CoreBuilder::addHalfAccesses(DescribedOp &described, const sem::Work &work) {
  auto [first, second] = *described.halfIds;
  if (terms.asConstant(first) == -1 && first == second)
    return;
  constexpr int64_t kIds = kNumEventIds + 1;
  sem::Int own =
      described.operands.intOf(first) * kIds + described.operands.intOf(second) + kIds + 1;
  auto add = [&](sem::Int begin, sem::Int end, AccessKind kind) {
    SymbolicAccess access =
        accessOf(described, sem::Region::bytes(Space::L0A, begin, end - begin), kind, kOne);
    access.operand = standInFor(described.op, work);
    access.sure = kZero;
    addAccess(std::move(access));
  };
  if (work.pipe == Pipe::M) {
    add(own, own + 1, AccessKind::Read);
  } else if (work.phase == 0) {
    // Atomic, since what orders these writes against M also orders them against each other.
    add(0, own, AccessKind::Atomic);
    add(own + 1, kIds * kIds, AccessKind::Atomic);
  }
}

void CoreBuilder::addWork(DescribedOp &described, const sem::Work &work) {
  unsigned first = model.accesses.size();
  // The halves of a `fixpipe` to both vector cores are one instruction.
  if (described.lastWork == here() - 1 && model.statements.back().slot == work.phase &&
      model.statements.back().kind == Statement::Access) {
    first = model.statements.back().first;
    model.statements.pop_back();
  }
  for (const sem::Touch &each : work.touches)
    if (!each.isCached)
      addTouch(described, work, each);
  if (described.halfIds)
    addHalfAccesses(described, work);
  touch(described.op, work.pipe, first, work.phase);
  described.lastWork = here() - 1;
}

/// Finds a forbidden overlap of a result and a source that lie a constant distance apart.
void CoreBuilder::checkOverlap(DescribedOp &described, const sem::Work &work, TermId condition) {
  if (work.limitsOverlap.is(0))
    return;
  SymbolicOperands &operands = described.operands;
  auto isData = [](const sem::Touch &touch) {
    return touch.role == sem::Role::Data && touch.reach == sem::Reach::Exact && touch.when.is(1) &&
           touch.region.operand != sem::Region::kNoOperand;
  };
  for (const sem::Touch &result : llvm::make_filter_range(work.touches, isData)) {
    for (const sem::Touch &source : llvm::make_filter_range(work.touches, isData)) {
      unsigned to = result.region.operand, from = source.region.operand;
      if (result.kind == AccessKind::Read || source.kind != AccessKind::Read ||
          result.region.space != source.region.space ||
          operands.entries[to].view.buffer != operands.entries[from].view.buffer)
        continue;
      TermId origin = operands.firstBit(from);
      sem::Int distance = operands.intOf(terms.sub(operands.firstBit(to), origin));
      if (!distance.isNumber() || !sem::mayOverlap(work, result, source, distance).is(0))
        continue;
      auto footprintOf = [&](const sem::Touch &touch) {
        SymbolicAccess access = accessOf(described, touch.region, touch.kind, kOne);
        access.offset = terms.sub(access.offset, origin);
        return sureFootprint(access, [&](TermId term) { return terms.asConstant(term); });
      };
      std::optional<SymbolicFootprint> written = footprintOf(result), read = footprintOf(source);
      if (written && read && overlap(*written, *read, nullptr, terms) == Overlap::Yes)
        return addBrokenRule(
            described, terms.both(condition, operands.termOf(work.limitsOverlap)),
            {FindingKind::Overlap, "writes over part of its source, which is safe only in place"});
    }
  }
}

} // namespace hivm::model

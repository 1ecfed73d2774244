// Writes planned sync into the IR: its ids, its conditions, and the slots of matrix products.

#include "Stages.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace hivm::insertion {

Value createId(OpBuilder &builder, Location location, int64_t id) {
  return arith::ConstantOp::create(builder, location, builder.getI64IntegerAttr(id));
}

void setSlot(DataOp product, Arch arch, unsigned slot, Value value) {
  OpBuilder builder(product);
  SmallVector<Value> values;
  for (OpOperand &operand : product.getOperandGroup(kSyncArgs))
    values.push_back(operand.get());
  Value none = values.empty() || !value ? createId(builder, product.getLoc(), -1) : nullptr;
  values.resize(getL0Handshake(product, arch)->numSyncArgs, none);
  values[slot] = value ? value : none;
  product.setOperandGroup(kSyncArgs, values);
}

static Value toI64(OpBuilder &builder, Location location, Value value) {
  Type type = builder.getI64Type();
  if (value.getType() == type)
    return value;
  if (value.getType().isIndex())
    return builder.createOrFold<arith::IndexCastOp>(location, type, value);
  if (value.getType().isInteger(1))
    return builder.createOrFold<arith::ExtUIOp>(location, type, value);
  return builder.createOrFold<arith::ExtSIOp>(location, type, value);
}

/// `(value - lower bound) / step`, rounded up.
static Value countSteps(OpBuilder &builder, scf::ForOp loop, Value value, bool isExact) {
  Location location = loop.getLoc();
  Value span = builder.createOrFold<arith::SubIOp>(location, value, loop.getLowerBound());
  return toI64(builder, location,
               isExact ? builder.createOrFold<arith::DivSIOp>(location, span, loop.getStep())
                       : builder.createOrFold<arith::CeilDivSIOp>(location, span, loop.getStep()));
}

Value createIteration(OpBuilder &builder, scf::ForOp loop) {
  return countSteps(builder, loop, loop.getInductionVar(), /*isExact=*/true);
}

namespace {

class Emitter {
public:
  Emitter(Outline &outline, MLIRContext *context)
      : outline(outline), builder(context), location(builder.getUnknownLoc()) {}

  void run();

private:
  Value offset(Value value, int64_t by);
  Value compute(Value value, Operation *anchor, IRMapping &copies);
  OpFoldResult turn(const Sync &flag, Value count, unsigned ahead);
  OpFoldResult idOf(const SyncPart &part, Operation *anchor);
  void enterConditions(const Sync &flag, const Gap *otherEnd, Operation *anchor);
  void createFlag(const Sync &flag, bool isSet, OpFoldResult id);
  void createTokens(const SyncPart &part);
  bool fillSlot(Gap &gap, const SyncPart &part);
  void create(const SyncPart &part, Operation *anchor);

  Outline &outline;
  OpBuilder builder;
  Location location;
  /// The id of a flag with a key is computed at its wait, and used again by its set.
  DenseMap<const Sync *, Value> keyedIds;
};

Value Emitter::offset(Value value, int64_t by) {
  return by ? arith::AddIOp::create(builder, location, value, createId(builder, location, by))
            : value;
}

/// A value of which `Outline::isAvailable` holds.
Value Emitter::compute(Value value, Operation *anchor, IRMapping &copies) {
  if (copies.contains(value) || outline.isDefined(value, anchor))
    return copies.lookupOrDefault(value);
  for (Value operand : value.getDefiningOp()->getOperands())
    compute(operand, anchor, copies);
  // Marks of the original, such as that it was read from a text, do not hold of the copy.
  builder.clone(*value.getDefiningOp(), copies)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  return copies.lookup(value);
}

/// The id whose turn it is `ahead` iterations after the first `count`.
OpFoldResult Emitter::turn(const Sync &flag, Value count, unsigned ahead) {
  if (std::optional<int64_t> known = getConstantIntValue(count))
    return builder.getI64IntegerAttr(flag.firstId + (*known + ahead) % flag.numIds());
  Value numIds = createId(builder, location, flag.numIds());
  return offset(
      arith::RemSIOp::create(builder, location, offset(count, ahead % flag.numIds()), numIds),
      flag.firstId);
}

OpFoldResult Emitter::idOf(const SyncPart &part, Operation *anchor) {
  const Sync &flag = *part.sync;
  if (flag.numIds() == 1)
    return builder.getI64IntegerAttr(flag.firstId);
  if (!flag.key)
    return turn(flag, createIteration(builder, cast<scf::ForOp>(flag.home->parent->op)),
                part.role == SyncPart::Set ? flag.tokens : 0);
  Value &id = keyedIds[&flag];
  if (!id || !outline.isDefined(id, anchor)) {
    IRMapping copies;
    id = offset(toI64(builder, location, compute(flag.key->value, anchor, copies)),
                flag.firstId - flag.key->first);
  }
  return id;
}

/// Makes the instruction that comes next run only if the other end of its flag does.
void Emitter::enterConditions(const Sync &flag, const Gap *otherEnd, Operation *anchor) {
  SmallVector<Sequence *> branches;
  for (Sequence *each = otherEnd->sequence; each != flag.home; each = each->parent->sequence)
    branches.push_back(each);
  IRMapping copies;
  for (Sequence *branch : llvm::reverse(branches)) {
    Value condition = compute(conditionOf(*branch), anchor, copies);
    bool isElse = branch != branch->parent->regions.front();
    auto guard = scf::IfOp::create(builder, location, condition, isElse);
    builder.setInsertionPointToStart(isElse ? guard.elseBlock() : guard.thenBlock());
  }
}

static Value findFFTSBase(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  for (BlockArgument argument : function.getArguments())
    if (getKeyword(function.getArgAttr(argument.getArgNumber(), "hacc.arg_type")) ==
        "ffts_base_address")
      return argument;
  return nullptr;
}

void Emitter::createFlag(const Sync &flag, bool isSet, OpFoldResult id) {
  Pipe source = flag.source.pipe, destination = flag.destination.pipe;
  if (!flag.crossesCores()) {
    if (isSet)
      SetFlagOp::create(builder, location, source, destination, id);
    else
      WaitFlagOp::create(builder, location, source, destination, id);
    return;
  }
  CoreKind core = (isSet ? flag.source : flag.destination).core;
  // A scope of the other core has no steps of this one, so any place beside it is as good.
  for (Operation *op = builder.getBlock()->getParentOp(); !isa<func::FuncOp>(op);
       op = op->getParentOp())
    if (getRequiredCore(op).value_or(core) != core)
      builder.setInsertionPoint(op);
  CoreType type = core == CoreKind::Cube ? CoreType::CUBE : CoreType::VECTOR;
  auto number = cast<IntegerAttr>(cast<Attribute>(id));
  Value base = outline.target.chip().crossCoreSetNeedsBase ? findFFTSBase(flag.client) : nullptr;
  if (isSet)
    SyncBlockSetOp::create(builder, location, type, source, destination, number, nullptr, base,
                           nullptr);
  else
    SyncBlockWaitOp::create(builder, location, type, source, destination, number, nullptr, nullptr);
}

/// The sets before a loop, or the waits after it.
void Emitter::createTokens(const SyncPart &part) {
  const Sync &flag = *part.sync;
  unsigned count = flag.key ? flag.key->count : flag.tokens;
  Value trips;
  if (part.role == SyncPart::Drain && count < flag.numIds()) {
    auto loop = cast<scf::ForOp>(flag.home->parent->op);
    Value end =
        builder.createOrFold<arith::MaxSIOp>(location, loop.getUpperBound(), loop.getLowerBound());
    trips = countSteps(builder, loop, end, /*isExact=*/false);
  }
  for (unsigned index = 0; index < count; ++index)
    createFlag(flag, part.role == SyncPart::Prime,
               trips ? turn(flag, trips, index)
                     : builder.getI64IntegerAttr(flag.firstId + index % flag.numIds()));
}

/// Hands a set or a wait to the product beside it, if that has a slot for it.
bool Emitter::fillSlot(Gap &gap, const SyncPart &part) {
  const Sync &flag = *part.sync;
  bool isSet = part.role == SyncPart::Set;
  OutlineNode *step = isSet ? gap.previous() : gap.next();
  if (!step || (!isSet && part.role != SyncPart::Wait) || flag.crossesCores() ||
      (isSet ? flag.wait : flag.set)->sequence != flag.home)
    return false;
  std::optional<SyncSlot> &slot = isSet ? step->setSlot : step->waitSlot;
  if (!slot || slot->source != flag.source.pipe || slot->destination != flag.destination.pipe)
    return false;
  builder.setInsertionPoint(step->op);
  OpFoldResult id = idOf(part, step->op);
  auto value = dyn_cast<Value>(id);
  setSlot(cast<DataOp>(step->op), outline.target.arch, slot->index,
          value ? value : createId(builder, location, *getConstantIntValue(id)));
  slot.reset();
  return true;
}

void Emitter::create(const SyncPart &part, Operation *anchor) {
  const Sync &sync = *part.sync;
  builder.setInsertionPoint(anchor);
  if (part.role == SyncPart::Barrier) {
    PipeBarrierOp::create(builder, location,
                          sync.kind == Sync::FullBarrier ? Pipe::All : sync.source.pipe);
  } else if (part.role == SyncPart::Prime || part.role == SyncPart::Drain) {
    createTokens(part);
  } else {
    bool isSet = part.role == SyncPart::Set;
    enterConditions(sync, isSet ? sync.wait : sync.set, anchor);
    createFlag(sync, isSet, idOf(part, anchor));
  }
}

void Emitter::run() {
  // Anchors are fixed first, since each new op would change them.
  struct Placed {
    Gap *gap;
    SyncPart part;
    Operation *anchor;
  };
  std::vector<Placed> all;
  for (Sequence &sequence : outline.sequences)
    for (Gap &gap : sequence.gaps)
      for (const SyncPart &part : gap.parts)
        all.push_back(
            {&gap, part,
             part.role == SyncPart::Set ? gap.afterOp()->earlyAnchor() : gap.lateAnchor()});
  for (auto &[gap, part, anchor] : all) {
    OutlineNode *previous = gap->previous();
    location =
        (part.role == SyncPart::Set && previous ? previous->op : part.sync->client)->getLoc();
    if (!fillSlot(*gap, part))
      create(part, anchor);
  }
}

} // namespace

void emit(Outline &outline) {
  Emitter(outline, outline.sequences.front().block->getParentOp()->getContext()).run();
}

} // namespace hivm::insertion

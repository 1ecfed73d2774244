// Builds the outline of a function, and keeps its gaps and its sync in step.

#include "Outline.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace hivm::insertion {

/// The longest chain of arithmetic that is worth computing a second time.
constexpr unsigned kMaxRecomputed = 8;

OutlineNode *Gap::previous() const { return index ? sequence->nodes[index - 1] : nullptr; }

OutlineNode *Gap::next() const {
  return index < sequence->nodes.size() ? sequence->nodes[index] : nullptr;
}

bool Gap::isInsideOp() const { return previous() && next() && previous()->op == next()->op; }

Gap *Gap::beforeOp() { return isInsideOp() ? previous()->before()->beforeOp() : this; }

Gap *Gap::afterOp() { return isInsideOp() ? next()->after()->afterOp() : this; }

Operation *Gap::earlyAnchor() {
  if (!previous())
    return &sequence->block->front();
  // A scalar store reaches global memory only with its `dcci`, so a set has to follow that too.
  Operation *last = previous()->op;
  for (Operation *op = last->getNextNode();
       op && (isa<DcciOp>(op) || isMemoryEffectFree(op)) && !op->getNumRegions();
       op = op->getNextNode())
    if (isa<DcciOp>(op))
      last = op;
  return last->getNextNode();
}

Operation *Gap::lateAnchor() {
  if (next())
    return next()->op;
  auto function = dyn_cast<func::FuncOp>(sequence->block->getParentOp());
  return function ? endOf(function) : &sequence->block->back();
}

Gap *OutlineNode::before() const { return &sequence->gaps[index]; }

Gap *OutlineNode::after() const { return &sequence->gaps[index + 1]; }

OutlineNode *OutlineNode::parent() const { return sequence->parent; }

bool OutlineNode::holds(const OutlineNode *other) const {
  return before()->order <= other->before()->order && other->after()->order <= after()->order;
}

OutlineNode *Sequence::around(OutlineNode *node) const {
  while (node && node->sequence != this)
    node = node->parent();
  return node;
}

bool Sequence::hasWork(const Gap *from, const Gap *to, CorePipes pipes) const {
  for (unsigned index = from->index; index < to->index; ++index)
    if (nodes[index]->pipes & pipes)
      return true;
  return false;
}

Sync Sync::adjacent(CorePipe source, CorePipe destination, Gap *gap, Operation *client) {
  gap = gap->beforeOp();
  Sync flag{Flag, source, destination, gap->sequence, gap, gap};
  flag.client = client;
  return flag;
}

PipeBarrierOp finalBarrierOf(func::FuncOp function) {
  for (Operation &op : llvm::reverse(function.getBody().back())) {
    if (auto barrier = dyn_cast<PipeBarrierOp>(op); barrier && barrier.getPipe() == Pipe::All)
      return barrier;
    if (op.getNumRegions() || isPipeSync(&op) ||
        llvm::any_of(op.getOperandTypes(), llvm::IsaPred<BaseMemRefType>) || isa<func::CallOp>(op))
      break;
  }
  return nullptr;
}

Operation *endOf(func::FuncOp function) {
  Operation *barrier = finalBarrierOf(function);
  return barrier ? barrier : &function.getBody().back().back();
}

OutlineNode *outermostLoop(const Sequence *sequence) {
  OutlineNode *loop = nullptr;
  for (OutlineNode *node = sequence->parent; node; node = node->parent())
    if (node->kind == OutlineNode::Loop)
      loop = node;
  return loop;
}

Sequence *commonSequence(OutlineNode *a, OutlineNode *b) {
  while (!a->sequence->around(b))
    a = a->parent();
  return a->sequence;
}

Value conditionOf(const Sequence &sequence) {
  auto branch = dyn_cast_or_null<scf::IfOp>(sequence.parent ? sequence.parent->op : nullptr);
  return branch ? branch.getCondition() : nullptr;
}

Outline::Outline(func::FuncOp function, ArrayRef<Step> steps, const Target &target, CoresOf coresOf)
    : target(target) {
  for (const Step &step : steps) {
    if (!function->isAncestor(step.op))
      continue;
    stepsByOp[step.op].push_back(step);
    for (Operation *op = step.op->getParentOp(); op != function; op = op->getParentOp())
      stepsByOp.try_emplace(op);
  }
  unsigned order = 0;
  number(*addSequence(function.getBody().front(), nullptr, coresOf), order);
}

Sequence *Outline::addSequence(Block &block, OutlineNode *parent, CoresOf coresOf) {
  Sequence &sequence = sequences.emplace_back(Sequence{parent, &block});
  addOps(block, sequence, coresOf);
  for (unsigned index = 0; index <= sequence.nodes.size(); ++index)
    sequence.gaps.push_back({&sequence, index});
  return &sequence;
}

OutlineNode &Outline::addNode(OutlineNode::Kind kind, Operation *op, Sequence &sequence) {
  OutlineNode &node =
      nodes.emplace_back(OutlineNode{kind, op, &sequence, unsigned(sequence.nodes.size())});
  sequence.nodes.push_back(&node);
  return node;
}

static bool isSureToRun(scf::ForOp loop) {
  std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> upper = getConstantIntValue(loop.getUpperBound());
  // From 0 on, signed and unsigned loops agree.
  return lower && upper && 0 <= *lower && *lower < *upper;
}

void Outline::addOps(Block &block, Sequence &sequence, CoresOf coresOf) {
  for (Operation &op : block) {
    if (!stepsByOp.contains(&op))
      continue;
    if (!op.getNumRegions()) {
      for (CoreKind core : coresOf(&op))
        addSteps(&op, sequence, core);
    } else if (!isa<scf::IfOp, LoopLikeOpInterface>(op)) {
      addOps(op.getRegion(0).front(), sequence, coresOf);
    } else {
      OutlineNode &node =
          addNode(isa<scf::IfOp>(op) ? OutlineNode::Branch : OutlineNode::Loop, &op, sequence);
      loops[&op] = &node;
      for (Region &region : op.getRegions())
        if (!region.empty())
          node.regions.push_back(addSequence(region.front(), &node, coresOf));
      if (auto loop = dyn_cast<scf::ForOp>(op))
        node.runs = isSureToRun(loop);
    }
  }
}

static bool isPositive(DataOp op, StringRef operand) {
  APInt size;
  return matchPattern(op.getOperandGroup(operand).front().get(), m_ConstantInt(&size)) &&
         size.isStrictlyPositive();
}

void Outline::addSteps(Operation *op, Sequence &sequence, CoreKind core) {
  auto data = dyn_cast<DataOp>(op);
  Phases phases;
  bool hasDepth = false, hasWork = false;
  if (data && getL0Handshake(data, target.arch)) {
    phases = *data.getPhases();
    hasDepth = isPositive(data, "real_k");
    hasWork = hasDepth && isPositive(data, "real_m") && isPositive(data, "real_n");
  }
  for (const Step &step : stepsByOp[op]) {
    OutlineNode &node = addNode(OutlineNode::Step, op, sequence);
    stepNodes[{op, step.phase}].push_back(&node);
    node.corePipe = {core, step.pipe};
    for (OutlineNode *around = &node; around; around = around->parent())
      around->pipes |= node.corePipe.bit();
    if (phases.empty())
      continue;
    if (hasWork && step.phase && phases[step.phase - 1].pipe != step.pipe)
      node.follows = {core, phases[step.phase - 1].pipe};
    // A product of dav-3510 skips its slots if K is empty.
    auto ifFree = [&](std::optional<SyncSlot> slot) {
      bool isUsable =
          slot && !getSlotId(data, *slot) && (hasDepth || target.chip().library.skipsEmptyProduct);
      return isUsable ? slot : std::nullopt;
    };
    node.waitSlot = ifFree(phases[step.phase].waitsBefore);
    node.setSlot = ifFree(phases[step.phase].setsAfter);
  }
}

void Outline::number(Sequence &sequence, unsigned &order) {
  for (Gap &gap : sequence.gaps) {
    gap.order = order++;
    if (gap.next())
      for (Sequence *region : gap.next()->regions)
        number(*region, order);
  }
}

ArrayRef<OutlineNode *> Outline::nodesOf(const Step &step) const {
  auto found = stepNodes.find({step.op, step.phase});
  return found == stepNodes.end() ? ArrayRef<OutlineNode *>() : found->second;
}

bool Outline::isAvailable(Value value, Operation *anchor, unsigned depth) const {
  if (isDefined(value, anchor))
    return true;
  Operation *op = value.getDefiningOp();
  return op && depth < kMaxRecomputed && !op->getNumRegions() && isPure(op) &&
         llvm::all_of(
             op->getOperands(),
             [&](Value operand) { return isAvailable(operand, anchor, depth + 1); });
}

static void forEachPart(Sync &sync, function_ref<void(Gap &, SyncPart)> action) {
  SyncPart::Role waits = sync.kind == Sync::Flag ? SyncPart::Wait : SyncPart::Barrier;
  for (auto [gap, role] :
       {std::pair(sync.set, SyncPart::Set), std::pair(sync.wait, waits),
        std::pair(sync.prime, SyncPart::Prime), std::pair(sync.drain, SyncPart::Drain)})
    if (gap)
      action(*gap, {role, &sync});
}

void Outline::enter(Sync &sync) {
  forEachPart(sync, [](Gap &gap, SyncPart part) {
    gap.parts.insert(
        llvm::partition_point(gap.parts, [&](SyncPart &other) { return other.role <= part.role; }),
        part);
  });
}

void Outline::withdraw(Sync &sync) {
  forEachPart(sync, [&](Gap &gap, SyncPart) {
    llvm::erase_if(gap.parts, [&](SyncPart &part) { return part.sync == &sync; });
  });
}

Sync &Outline::add(const Sync &sync) {
  enter(syncs.emplace_back(sync));
  places[&syncs.back()] = std::prev(syncs.end());
  return syncs.back();
}

void Outline::replace(Sync &sync, const Sync &shape) {
  withdraw(sync);
  sync = shape;
  enter(sync);
}

void Outline::erase(Sync &sync) {
  withdraw(sync);
  syncs.erase(places.lookup(&sync));
}

} // namespace hivm::insertion

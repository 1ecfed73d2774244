// Forward and backward slices over a graph of the kernel's values, and through its memory.

#include "hivm/Analysis/Slices.h"

#include "hivm/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm {

static bool isMemRef(Value value) { return isa<BaseMemRefType>(value.getType()); }

static bool inVectorFunction(Operation *op) {
  return isVectorFunction(op->getParentOfType<func::FuncOp>());
}

static func::FuncOp calleeOf(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr())
              : nullptr;
}

Slices::Slices(ArrayRef<func::FuncOp> entries) {
  for (func::FuncOp entry : entries)
    addFunction(entry);
  // Callees join the list as it is walked, so a long chain of calls needs no deep stack.
  for (size_t next = 0; next < ops.size(); ++next)
    addOp(ops[next]);
  findOrigins();
  findControl();
  findNeeded();
}

//===----------------------------------------------------------------------===//
// The graph
//===----------------------------------------------------------------------===//

void Slices::addFunction(func::FuncOp function) {
  if (guards.try_emplace(function).second)
    function.getBody().walk([&](Operation *op) { ops.push_back(op); });
}

void Slices::addDependence(ValueRange values, ValueRange from) {
  for (auto [value, input] : llvm::zip(values, from))
    inputs[value].push_back(input);
}

void Slices::addOp(Operation *op) {
  SmallVector<Value> common;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    common = {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
    inputs[loop.getInductionVar()] = {loop.getLowerBound(), loop.getStep()};
    addDependence(loop.getRegionIterArgs(), loop.getInitArgs());
    addDependence(loop.getRegionIterArgs(), loop.getYieldedValues());
    addDependence(loop.getResults(), loop.getRegionIterArgs());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    common = {loop.getConditionOp().getCondition()};
    addDependence(loop.getBeforeArguments(), loop.getInits());
    addDependence(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
    addDependence(loop.getAfterArguments(), loop.getConditionOp().getArgs());
    addDependence(loop.getResults(), loop.getConditionOp().getArgs());
  } else if (func::FuncOp callee = calleeOf(op); callee && !callee.isExternal()) {
    addFunction(callee);
    callers[callee].push_back(op);
    addDependence(callee.getArguments(), op->getOperands());
    for (auto exit : callee.getOps<func::ReturnOp>())
      addDependence(op->getResults(), exit.getOperands());
  } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    for (auto [index, successor] : llvm::enumerate(op->getSuccessors())) {
      addDependence(successor->getArguments(),
                    branch.getSuccessorOperands(index).getForwardedOperands());
      if (op->getNumSuccessors() > 1)
        for (Value argument : successor->getArguments())
          inputs[argument].push_back(op->getOperand(0));
    }
    if (op->getNumSuccessors() > 1)
      guards[op->getParentOp()].push_back(op->getOperand(0));
  } else {
    common = op->getOperands();
    for (mlir::Region &region : op->getRegions())
      for (Block &block : region)
        if (block.mightHaveTerminator())
          addDependence(op->getResults(), block.getTerminator()->getOperands());
  }
  if (op->getNumRegions())
    llvm::append_range(guards[op], common);
  if (!common.empty())
    for (Value result : op->getResults())
      llvm::append_range(inputs[result], common);
}

//===----------------------------------------------------------------------===//
// Forwards: origins
//===----------------------------------------------------------------------===//

void Slices::findOrigins() {
  for (Operation *op : ops)
    if (isa<memref::LoadOp, GetSubBlockIdxOp>(op) && !inVectorFunction(op))
      sources.push_back(op);
  if (sources.empty())
    return;

  DenseMap<Value, SmallVector<Value, 2>> users;
  for (auto &[value, from] : inputs)
    for (Value input : from)
      users[input].push_back(value);

  for (auto [index, source] : llvm::enumerate(sources)) {
    SmallVector<Value> work = {source->getResult(0)};
    while (!work.empty()) {
      Value value = work.pop_back_val();
      llvm::SmallBitVector &reaching = origins.try_emplace(value, sources.size()).first->second;
      if (reaching.test(index))
        continue;
      reaching.set(index);
      if (auto found = users.find(value); found != users.end())
        llvm::append_range(work, found->second);
    }
  }
}

Slices::Origin Slices::originOf(Operation *op) const {
  if (sources.empty())
    return {};
  llvm::SmallBitVector reaching(sources.size());
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (auto found = origins.find(value); found != origins.end())
        reaching |= found->second;
  };
  add(op->getOperands());
  llvm::SmallSetVector<Operation *, 4> inner;
  inner.insert(op);
  for (size_t next = 0; next < inner.size(); ++next)
    for (Operation *outer = inner[next]; (outer = outer->getParentOp());) {
      if (auto found = guards.find(outer); found != guards.end())
        add(found->second);
      if (auto found = callers.find(outer); found != callers.end())
        inner.insert_range(found->second);
    }

  Origin origin;
  for (unsigned index : reaching.set_bits()) {
    if (isa<GetSubBlockIdxOp>(sources[index]))
      origin.subBlock = true;
    else
      origin.loads.push_back(sources[index]);
  }
  return origin;
}

//===----------------------------------------------------------------------===//
// Backwards: control
//===----------------------------------------------------------------------===//

/// A load or a store in a vector function, in any dialect.
static bool accessesLanes(Operation *op) {
  return llvm::any_of(op->getOperands(), isMemRef) && !isMemoryEffectFree(op) &&
         inVectorFunction(op);
}

/// The indices and the mask of such an access. They follow its memref, and a mask precedes data.
static void addLaneAddresses(Operation *op, SmallVectorImpl<Value> &values) {
  StringRef name = op->getName().getStringRef();
  bool takesOffsets = name.contains("gather") || name.contains("scatter");
  for (Value operand :
       llvm::make_range(llvm::find_if(op->getOperands(), isMemRef), op->operand_end())) {
    auto vector = dyn_cast<VectorType>(operand.getType());
    bool isMask = vector && vector.getElementType().isInteger(1);
    if (isMask || operand.getType().isIndex() || (vector && takesOffsets))
      values.push_back(operand);
    if (isMask)
      return;
  }
}

/// The operands of `op` that pick a path, an address or an id.
static void addControlOperands(Operation *op, SmallVectorImpl<Value> &values) {
  llvm::append_range(values, llvm::make_filter_range(op->getOperands(), isMemRef));
  if (accessesLanes(op)) {
    addLaneAddresses(op, values);
  } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
    llvm::append_range(values, load.getIndices());
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    llvm::append_range(values, store.getIndices());
  } else if (isPipeSync(op) || isCrossCoreSync(op)) {
    llvm::append_range(values, op->getOperands());
  } else if (auto data = dyn_cast<DataOp>(op)) {
    // Sizes, strides and ids are the integers that could not be a memref instead.
    for (auto [spec, group] : llvm::zip(data.getOperandSpecs(), data.getOperandGroups()))
      for (OpOperand &operand : group.operands)
        if (!spec.kind && spec.name != "pad_value" && operand.get().getType().isIntOrIndex())
          values.push_back(operand.get());
  }
}

void Slices::findControl() {
  SmallVector<Value> work;
  for (auto &[op, values] : guards)
    llvm::append_range(work, values);
  for (Operation *op : ops)
    addControlOperands(op, work);
  while (!work.empty())
    if (Value value = work.pop_back_val(); control.insert(value).second)
      if (auto found = inputs.find(value); found != inputs.end())
        llvm::append_range(work, found->second);
}

//===----------------------------------------------------------------------===//
// Backwards through memory: what control needs
//===----------------------------------------------------------------------===//

struct Slices::Region {
  Space space;
  /// The allocation or argument. Null for all of the space.
  const void *object = nullptr;

  bool operator==(const Region &) const = default;
  bool overlaps(const Region &other) const {
    return space == other.space && (!object || !other.object || object == other.object);
  }
};

SmallVector<Slices::Region, 2> Slices::regionsOf(Value memref) const {
  SmallVector<Region, 2> regions;
  llvm::SmallSetVector<Value, 8> seen;
  seen.insert(memref);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    auto found = inputs.find(value);
    if (found != inputs.end() && llvm::any_of(found->second, isMemRef)) {
      seen.insert_range(llvm::make_filter_range(found->second, isMemRef));
      continue;
    }
    Space space = getSpace(value.getType());
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      // The two halves of a mixed kernel share their arguments.
      auto position = IntegerAttr::get(IndexType::get(value.getContext()), argument.getArgNumber());
      regions.push_back({space, position.getAsOpaquePointer()});
    } else if (value.getDefiningOp<PointerCastOp>()) {
      // Its type bounds nothing: views, indices and padding all reach past it.
      regions.push_back({space});
    } else {
      regions.push_back({space, value.getAsOpaquePointer()});
    }
  }
  return regions;
}

namespace {
struct MemRefUses {
  SmallVector<Value, 2> reads, writes;
  /// Which bytes it touches depends on what it reads.
  bool isIndexed = false;
};
} // namespace

static MemRefUses memRefUsesOf(Operation *op) {
  MemRefUses use;
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    use.writes = {store.getMemRef()};
  } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    use = {{copy.getSource()}, {copy.getTarget()}};
  } else if (auto data = dyn_cast<DataOp>(op)) {
    for (const Phase &phase : data.getPhases().value_or(Phases()))
      for (const Access &access : phase.accesses) {
        if (access.kind != AccessKind::Write)
          use.reads.push_back(access.operand->get());
        if (access.kind != AccessKind::Read)
          use.writes.push_back(access.operand->get());
        use.isIndexed |= access.extent == Extent::Unbounded;
      }
  } else if (func::FuncOp callee = calleeOf(op); callee && isVectorFunction(callee)) {
    llvm::append_range(use.reads, llvm::make_filter_range(op->getOperands(), isMemRef));
    use.writes = use.reads;
  }
  return use;
}

void Slices::findNeeded() {
  SmallVector<Value> values(control.begin(), control.end());
  SmallVector<Region> regions;
  auto needMemory = [&](Value memref) {
    for (const Region &region : regionsOf(memref))
      if (!llvm::is_contained(regions, region))
        regions.push_back(region);
  };
  auto needWriter = [&](Operation *op) {
    if (!neededWriters.insert(op).second)
      return;
    llvm::append_range(values, op->getOperands());
    llvm::for_each(memRefUsesOf(op).reads, needMemory);
  };
  auto drainValues = [&] {
    while (!values.empty()) {
      Value value = values.pop_back_val();
      if (!neededValues.insert(value).second)
        continue;
      if (auto found = inputs.find(value); found != inputs.end())
        llvm::append_range(values, found->second);
      if (Operation *op = value.getDefiningOp(); op && accessesLanes(op))
        llvm::for_each(callers.lookup(op->getParentOfType<func::FuncOp>()), needWriter);
      else if (auto load = value.getDefiningOp<memref::LoadOp>())
        needMemory(load.getMemRef());
    }
  };

  std::vector<std::pair<Operation *, MemRefUses>> writers;
  for (Operation *op : ops) {
    MemRefUses use = memRefUsesOf(op);
    if (use.isIndexed)
      needWriter(op);
    if (!use.writes.empty() && !inVectorFunction(op))
      writers.emplace_back(op, std::move(use));
  }
  drainValues();
  if (regions.empty())
    return;

  std::vector<std::pair<Operation *, Region>> writes;
  for (auto &[op, use] : writers)
    for (Value memref : use.writes)
      for (const Region &region : regionsOf(memref))
        writes.emplace_back(op, region);
  for (size_t next = 0; next < regions.size(); ++next) {
    for (auto &[op, region] : writes)
      if (region.overlaps(regions[next]))
        needWriter(op);
    drainValues();
  }
}

bool Slices::isNeeded(Operation *op) const {
  return neededWriters.contains(op) || inVectorFunction(op) ||
         llvm::any_of(op->getResults(), [&](Value value) { return neededValues.contains(value); });
}

} // namespace hivm

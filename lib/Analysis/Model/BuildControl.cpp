// Turns regions, loops and calls into statements.

#include "ModelBuilder.h"

#include "hivm/Analysis/OwningLoop.h"
#include "hivm/Dialect/Companions/Companions.h"

using namespace mlir;

namespace hivm::model {

constexpr size_t kMaxStatements = 1 << 18;
constexpr size_t kMaxNesting = 64;

Statement &CoreBuilder::emit(Statement::Kind kind, Operation *op) {
  Statement &statement = model.statements.emplace_back(Statement{kind, op});
  statement.core = core;
  statement.loop = loop;
  return statement;
}

void CoreBuilder::obstacle(Operation *op, const Twine &reason) {
  emit(Statement::Nothing, op);
  model.block(here() - 1, reason.str());
}

void CoreBuilder::require(Operation *op, TermId condition) {
  if (condition != kOne && !inVectorFunction)
    emit(Statement::Require, op).term = condition;
}

ValueRange CoreBuilder::addRegion(Region &region) {
  if (region.empty() || region.front().empty())
    return {};
  if (!region.hasOneBlock())
    obstacle(region.getParentOp(), "control flow between blocks is not modelled");
  for (Operation &op : region.front()) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      break;
    if (here() > kMaxStatements ||
        guards.size() + frames.size() + vectorLoops.size() > kMaxNesting) {
      model.truncated = true;
      obstacle(&op, "the kernel is too large or too deeply nested");
      break;
    }
    addOp(&op);
  }
  return region.front().back().getOperands();
}

bool isInert(Operation *op) {
  return isa<annotation::MarkOp, memref::DeallocOp, SetFFTSBaseAddrOp, DcciOp, SetMaskNormOp,
             InitDebugOp, FinishDebugOp, AnchorOp, GetSysCntOp, LoadScalarOp>(op) ||
         (op->getNumRegions() == 0 && isMemoryEffectFree(op));
}

/// Accesses through such a result would be looked for in the wrong memory.
static bool changesSpace(Operation *op) {
  return llvm::any_of(op->getResultTypes(), [&](Type result) {
    return isa<BaseMemRefType>(result) && llvm::any_of(op->getOperandTypes(), [&](Type operand) {
             return isa<BaseMemRefType>(operand) && getSpace(operand) != getSpace(result);
           });
  });
}

void CoreBuilder::addOp(Operation *op) {
  if (addScalar(op) || addView(op) || addBuffer(op))
    return;
  if (auto call = dyn_cast<func::CallOp>(op))
    return addCall(call);
  if (changesSpace(op) && !op->getNumRegions())
    obstacle(op, "a cast between address spaces is not modelled");
  if (inVectorFunction)
    return addVectorOp(op);
  if (addSync(op) || addMemoryOp(op))
    return;
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return addIf(branch);
  if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
    return addSwitch(choice);
  if (op->getName().getStringRef() == "llvm.intr.assume") {
    TermId promise = term(op->getOperand(0));
    model.hasAssumptions |= promise != kOne;
    emit(model.makesAssumptions ? Statement::Assume : Statement::Require, op).term = promise;
    return;
  }
  if (auto counted = dyn_cast<scf::ForOp>(op))
    return addFor(counted);
  if (auto open = dyn_cast<scf::WhileOp>(op))
    return addWhile(open);
  if (isa<scf::ExecuteRegionOp>(op) || op->getName().getStringRef() == "scope.scope")
    return bindAll(op->getResults(), addRegion(op->getRegion(0)));
  if (!isInert(op))
    obstacle(op, "'" + op->getName().getStringRef() + "' is not modelled");
  for (Value result : op->getResults())
    bindUnknown(result);
}

void CoreBuilder::addBranch(Operation *op, TermId condition, function_ref<void()> thenPart,
                            function_ref<void()> elsePart) {
  if (condition == kZero || condition == kOne) {
    if (function_ref<void()> part = condition == kOne ? thenPart : elsePart)
      part();
    return;
  }
  guards.push_back(condition);
  unsigned branch = here();
  emit(Statement::Branch, op).term = condition;
  thenPart();
  if (elsePart) {
    emit(Statement::Branch, op);
    model.statements[branch].target = here();
    branch = here() - 1;
    elsePart();
  }
  model.statements[branch].target = here();
  guards.pop_back();
}

void CoreBuilder::addIf(scf::IfOp op) {
  TermId condition = term(op.getCondition());
  SmallVector<Parts> results[2];
  auto addPart = [&](unsigned index) {
    for (Value value : addRegion(op->getRegion(index)))
      results[index].push_back(partsOf(value));
  };
  auto elsePart = [&] { addPart(1); };
  addBranch(
      op, condition, [&] { addPart(0); },
      op.getElseRegion().empty() ? function_ref<void()>() : elsePart);
  for (auto [index, result] : llvm::enumerate(op.getResults())) {
    Parts parts = results[condition == kZero][index];
    if (condition != kZero && condition != kOne)
      for (auto [part, other] : llvm::zip(parts, results[1][index]))
        part = terms.select(condition, part, other);
    bind(result, parts);
  }
}

void CoreBuilder::addSwitch(scf::IndexSwitchOp op) {
  SmallVector<Parts> results;
  auto addCase = [&](Region &region, TermId condition) {
    addBranch(op, condition, [&] {
      ValueRange yielded = addRegion(region);
      bool isFirst = results.empty();
      for (auto [index, value] : llvm::enumerate(yielded)) {
        Parts parts = partsOf(value);
        if (isFirst)
          results.push_back(parts);
        for (auto [result, part] : llvm::zip(results[index], parts))
          result = terms.select(condition, part, result);
      }
    });
  };
  TermId index = term(op.getArg()), isOther = kOne;
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    TermId matches = terms.isZero(terms.sub(index, terms.constant(value)));
    isOther = terms.sub(isOther, matches);
    addCase(region, matches);
  }
  addCase(op.getDefaultRegion(), terms.positive(isOther));
  for (auto [result, parts] : llvm::zip(op.getResults(), results))
    bind(result, parts);
}

static bool tradesFlags(Operation *loop) {
  return loop
      ->walk([](Operation *op) {
        return isCrossCoreSync(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The next loop of an earlier core that this one can keep step with.
unsigned CoreBuilder::findSharedLoop(Operation *op, TermId trips) {
  if (core == 0 || trips == kNoTerm || !tradesFlags(op) ||
      (shortLoops == ShortLoops::Apart && terms[trips].range.high <= kMaxCounterValue + 1))
    return kNone;
  for (unsigned index = lastSharedLoop; index < model.loops.size(); ++index) {
    const ModelLoop &other = model.loops[index];
    const ModelLoop::OnCore &part = *llvm::find_if(other.parts, [](auto &each) { return each.op; });
    if (other.trips == trips && !other.parts[core].op &&
        model.statements[part.enter].loop == loop && tradesFlags(part.op))
      return lastSharedLoop = index;
  }
  return kNone;
}

void CoreBuilder::openLoop(Operation *op, TermId trips) {
  unsigned index = findSharedLoop(op, trips);
  if (index == kNone) {
    // With a single value the counter would fold to a constant, and have no atom.
    int64_t most = trips == kNoTerm ? kInfinity : std::max<int64_t>(terms[trips].range.high, 2);
    Range range = Range::of(0, most == kInfinity ? most : most - 1);
    index = model.loops.size();
    model.loops.push_back({{}, terms.leaf(Atom::Counter, range, depth() + 1), trips, depth() + 1});
  }
  model.loops[index].parts[core] = {op, here(), 0};
  emit(Statement::Enter, op).first = index;
  openLoops[op] = loop = index;
  guards.push_back(trips);
  // `countIterations` adds its increment here.
  emit(Statement::Assign, op);
}

void CoreBuilder::closeLoop(Operation *op) {
  ModelLoop::OnCore &part = model.loops[loop].parts[core];
  part.repeat = here();
  Statement &repeat = emit(Statement::Repeat, op);
  repeat.first = loop;
  repeat.target = part.enter + 1;
  model.statements[part.enter].target = here();
  loop = model.statements[part.enter].loop;
  guards.pop_back();
  openLoops.erase(op);
  runningCounts.erase(op);
}

/// Makes variables of what a loop hands from one iteration to the next.
void CoreBuilder::carry(Operation *op, ValueRange arguments, ValueRange initial, ValueRange next) {
  SmallVector<Binding, 0> assignments;
  for (auto [argument, first, later] : llvm::zip(arguments, initial, next)) {
    Parts parts = partsOf(first);
    if (later != argument && later != first) {
      Range range = argument.getType().isIntOrIndex() ? rangeOf(argument.getType()) : Range();
      for (TermId &part : parts) {
        assignments.push_back({terms.leaf(Atom::Carried, range, depth()), part});
        part = terms.of(assignments.back().variable);
      }
    }
    bind(argument, parts);
  }
  emit(Statement::Assign, op).assignments = std::move(assignments);
}

/// The counterpart of `carry`, at the end of an iteration.
void CoreBuilder::assign(Operation *op, ValueRange arguments, ValueRange next) {
  SmallVector<Binding, 0> assignments;
  for (auto [argument, later] : llvm::zip(arguments, next))
    for (auto [variable, value] : llvm::zip(partsOf(argument), partsOf(later)))
      if (std::optional<AtomId> atom = terms.asAtom(variable);
          variable != value && atom && terms.atom(*atom).kind == Atom::Carried)
        assignments.push_back({*atom, value});
  emit(Statement::Assign, op).assignments = std::move(assignments);
}

/// Whether the loop counts upwards, and as it would with signed bounds.
bool CoreBuilder::hasPlainTrips(scf::ForOp op) {
  auto mayBeNegative = [&](Value value) { return terms[term(value)].range.low < 0; };
  return terms[term(op.getStep())].range.high > 0 && !op.getInductionVar().getType().isInteger(1) &&
         !(op->hasAttr("unsignedCmp") &&
           (mayBeNegative(op.getLowerBound()) || mayBeNegative(op.getUpperBound())));
}

void CoreBuilder::addFor(scf::ForOp op) {
  TermId lower = term(op.getLowerBound()), upper = term(op.getUpperBound());
  TermId step = term(op.getStep());
  if (!hasPlainTrips(op))
    obstacle(op, "the trip count of this loop is not modelled");
  require(op, terms.positive(step));
  // A counter can step over its bound and start again.
  Range type = rangeOf(op.getInductionVar().getType());
  if (int64_t end = terms[terms.add(upper, step)].range.high; step != kOne) {
    if (!type.isBounded())
      model.hasWideSums |= end == kInfinity;
    else if (end > type.high + 1 && type.fits(31))
      obstacle(op, "the counter of this loop may overflow");
    else if (end > type.high + 1)
      (type.fits(32) ? model.hasUnboundedCounters : model.hasWideSums) = true;
  }
  TermId trips = terms.ceilDiv(terms.sub(upper, lower), step);
  if (terms[trips].range.high <= 0)
    return bindAll(op.getResults(), op.getInitArgs());

  carry(op, op.getRegionIterArgs(), op.getInitArgs(), op.getYieldedValues());
  openLoop(op, trips);
  bind(op.getInductionVar(),
       terms.add(lower, terms.mul(step, terms.of(model.loops[loop].counter))));
  assign(op, op.getRegionIterArgs(), addRegion(op.getRegion()));
  closeLoop(op);
  bindAll(op.getResults(), op.getRegionIterArgs());
}

void CoreBuilder::addWhile(scf::WhileOp op) {
  carry(op, op.getBeforeArguments(), op.getInits(), op.getYieldOp().getOperands());
  unsigned start = here();
  size_t firstAccess = model.accesses.size();
  emit(Statement::Nothing, op);
  openLoop(op, kNoTerm);
  ValueRange passed = addRegion(op.getBefore());
  TermId condition = term(passed.front());
  unsigned exit = here();
  emit(Statement::Branch, op).term = condition;
  bindAll(op.getResults(), passed.drop_front());
  bindAll(op.getAfterArguments(), passed.drop_front());
  assign(op, op.getBeforeArguments(), addRegion(op.getAfter()));
  if (mayBeEndless(condition, ArrayRef(model.accesses).drop_front(firstAccess)))
    model.block(start, "this loop may never end, or may wait for another core through memory");
  closeLoop(op);
  model.statements[exit].target = here();
}

/// Whether nothing in the current loop changes its condition, or it polls shared memory.
bool CoreBuilder::mayBeEndless(TermId condition, ArrayRef<SymbolicAccess> body) const {
  auto isInvariant = [&](TermId term) {
    return terms[term].support.depth < depth() && !terms[term].support.variesInIteration;
  };
  if (isInvariant(condition))
    return condition != kZero;
  auto isScalarRead = [&](const SymbolicAccess &access) {
    return access.kind == AccessKind::Read && model.statements[access.statement].pipe == Pipe::S;
  };
  auto polls = [&](const SymbolicAccess &access) {
    return (access.space == Space::GM || access.space == Space::SSBuffer) &&
           access.kind != AccessKind::Write && isInvariant(access.offset) &&
           !isReadOnly(terms.asConstant(access.buffer).value_or(-1));
  };
  return llvm::any_of(body, isScalarRead) && llvm::any_of(body, polls);
}

void CoreBuilder::addCall(func::CallOp op) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, op.getCalleeAttr());
  if (!callee || callee.isExternal() ||
      llvm::is_contained(llvm::make_first_range(frames), callee)) {
    obstacle(op, "@" + op.getCallee() + " has no body, or calls itself");
    for (Value result : op.getResults())
      bindUnknown(result);
    return;
  }
  bool isInstruction = !inVectorFunction && isVectorFunction(callee);
  bindAll(callee.getArguments(), op.getOperands());
  if (isInstruction)
    for (auto [argument, operand] : llvm::zip(callee.getArguments(), op->getOpOperands()))
      sources[argument] = &operand;

  frames.emplace_back(callee, here());
  emit(Statement::Assign, op);
  unsigned first = model.accesses.size();
  inVectorFunction |= isInstruction;
  ValueRange results = addRegion(callee.getBody());
  frames.pop_back();
  if (!isInstruction)
    return bindAll(op.getResults(), results);
  inVectorFunction = false;
  auto hasNoSpace = [&](const SymbolicAccess &access) {
    return access.space == Space::Private && access.operand->getOwner() == op;
  };
  if (llvm::any_of(llvm::drop_begin(model.accesses, first), hasNoSpace))
    obstacle(op, "an operand has no address space; take a stage after memories are assigned");
  touch(op, Pipe::V, first);
  for (Value result : op.getResults())
    bindUnknown(result);
}

/// The number of earlier iterations of a loop, over all the times that it has been entered.
TermId CoreBuilder::countIterations(Operation *op) {
  if (!openLoops.contains(op))
    return unknown(Range::atLeast(0));
  const ModelLoop &counted = model.loops[openLoops[op]];
  if (counted.depth == 1)
    return terms.of(counted.counter);
  auto [entry, isNew] = runningCounts.try_emplace(op);
  if (isNew) {
    AtomId count = terms.leaf(Atom::Carried, Range::atLeast(-1), 0);
    entry->second = terms.of(count);
    model.statements[frames.back().second].assignments.push_back({count, terms.constant(-1)});
    model.statements[counted.parts[core].enter + 1].assignments.push_back(
        {count, terms.offset(entry->second, 1)});
  }
  return entry->second;
}

TermId CoreBuilder::slotOf(Value buffer, ValueRange choices) {
  Operation *owner = choices.size() > 1 ? getOwningLoop(buffer) : nullptr;
  if (!owner)
    return term(choices.front());
  TermId iteration = kZero, inner = kOne;
  if (model.target.chip().library.countsBufferSlots || !isa<scf::ForOp>(owner) ||
      inVectorFunction) {
    iteration = countIterations(owner);
  } else {
    for (Operation *op = owner; op; op = op->getParentOfType<scf::ForOp>()) {
      const ModelLoop &around = model.loops[openLoops[op]];
      iteration = terms.add(iteration, terms.mul(terms.of(around.counter), inner));
      inner = terms.mul(inner, around.trips);
    }
  }
  TermId slot = terms.mod(iteration, terms.constant(choices.size()));
  TermId chosen = term(choices.front());
  for (int64_t index = 1; index < int64_t(choices.size()); ++index)
    chosen = terms.select(terms.isZero(terms.offset(slot, -index)), term(choices[index]), chosen);
  return chosen;
}

void CoreBuilder::build() {
  func::FuncOp function = kernel.on(model.cores[core].kind);
  model.cores[core].entry = here();
  frames.emplace_back(function, here());
  emit(Statement::Assign, function);
  if (kernel.lacksHalf)
    obstacle(function, "the other half of this mixed kernel is missing");
  for (BlockArgument argument : function.getArguments())
    bindArgument(argument);
  addRegion(function.getBody());
  checkLocks();
  checkLatches();
  emit(Statement::End, function);
}

Scalars CoreBuilder::scalars() const {
  Scalars result;
  for (const auto &[value, parts] : values)
    if (parts.size() == 1)
      result[value] = parts.front();
  return result;
}

Model buildLoneModel(const Kernel &kernel, CoreKind kind, const Target &target, Terms &terms,
                     Scalars &scalars) {
  Model model{target, &terms};
  model.makesAssumptions = true;
  model.cores.push_back({kind, kNone, 0});
  CoreBuilder builder(model, kernel, 0, ShortLoops::Apart);
  builder.build();
  scalars = builder.scalars();
  for (Statement &statement : model.statements)
    if (statement.isCrossCore())
      statement.kind = Statement::Nothing;
  finish(model);
  return model;
}

Model buildModel(const Kernel &kernel, const Target &target, Terms &terms, ShortLoops shortLoops,
                 bool makesAssumptions) {
  Model model{target, &terms};
  model.makesAssumptions = makesAssumptions;
  if (kernel.aic)
    model.cores.push_back({CoreKind::Cube, 0, 0});
  unsigned vectorCores = kernel.isMixed() ? std::min(kernel.vectorCoresPerBlock, 2u) : 1;
  for (unsigned subBlock = 0; kernel.aiv && subBlock < vectorCores; ++subBlock)
    model.cores.push_back({CoreKind::Vector, subBlock, 0});

  SmallVector<unsigned> divergent;
  for (unsigned core = 0; core < model.cores.size(); ++core) {
    CoreBuilder builder(model, kernel, core, shortLoops);
    builder.build();
    divergent.append(builder.divergent);
  }
  // Only one block is modelled, so at an all-core flag every block must behave as that one does.
  if (llvm::any_of(model.statements,
                   [](auto &each) { return each.mode == CrossCoreMode::AllCores; })) {
    for (unsigned at : divergent) {
      model.block(at, "the kernel has an all-core flag, and blocks may differ in reaching this op");
      model.statements[at].inherent = true;
    }
  }
  if (model.mayBeAtomic)
    for (SymbolicAccess &access : model.accesses)
      if (access.space == Space::GM && access.kind == AccessKind::Write)
        access.sure = kZero;
  finish(model);
  return model;
}

} // namespace hivm::model

// Turns the description of an op, which lib/Semantics gives, into statements.

#include "Facts.h"
#include "ModelBuilder.h"

#include "hivm/Dialect/HIVM/Meaning.h"

using namespace mlir;

namespace hivm::model {

SymbolicOperands CoreBuilder::operandsOf(Operation *op) {
  SmallVector<SymbolicOperands::Entry, 4> entries;
  for (Value operand : op->getOperands()) {
    SymbolicOperands::Entry &entry = entries.emplace_back();
    if (operand.getType().isIntOrIndex()) {
      entry.integer = term(operand);
    } else if (isa<MemRefType>(operand.getType())) {
      entry.view = view(operand);
      entry.space = spaceOf(operand, entry.view);
      entry.hasSpace = getSpace(operand.getType()) != Space::Private;
      entry.elementBits = elementBits(operand);
    }
  }

  // A size that one view is assumed to keep in bounds has that bound wherever the op uses it.
  llvm::SmallDenseMap<TermId, TermId> bounded;
  for (const SymbolicOperands::Entry &entry : entries) {
    for (TermId size : entry.view.sizes) {
      if (auto original = assumedInBounds.find(size); original != assumedInBounds.end()) {
        TermId &least = bounded.try_emplace(original->second, size).first->second;
        least = terms[size].range.high < terms[least].range.high ? size : least;
      }
    }
  }
  auto bound = [&](TermId &term) {
    term = bounded.lookup_or(assumedInBounds.lookup_or(term, term), term);
  };
  for (SymbolicOperands::Entry &entry : entries) {
    bound(entry.integer);
    llvm::for_each(entry.view.sizes, bound);
  }
  return {terms, std::move(entries)};
}

/// A proof reports a rule that the op breaks whenever it has anything to do. One that depends on
/// an argument in any other way is left to a run.
void CoreBuilder::addBrokenRule(DescribedOp &described, TermId condition, const sem::Fault &fault) {
  Facts facts;
  FactSolver solver(terms, facts);
  for (const SymbolicOperands::Entry &entry : described.operands.entries)
    for (TermId size : entry.view.sizes)
      (void)solver.assume(size, Range::atLeast(std::clamp<int64_t>(terms[size].range.high, 1, 2)));
  if (solver.evaluate(condition) != Range::exactly(1))
    return;
  Statement &statement = emit(Statement::BrokenRule, described.op);
  statement.condition = condition;
  statement.rule = fault.kind;
  statement.target = model.obstacles.size();
  model.obstacles.push_back((mnemonicOf(described.op) + " " + fault.message).str());
}

/// Whether the module has buffers of its own where a product keeps its factors.
static bool namesL0(ModuleOp module) {
  auto isInL0 = [](Type type) {
    return llvm::is_contained({Space::L0A, Space::L0B}, getSpace(type));
  };
  return module
      .walk([&](DataOp op) {
        return llvm::any_of(op->getOperandTypes(), isInL0) ? WalkResult::interrupt()
                                                           : WalkResult::advance();
      })
      .wasInterrupted();
}

/// All steps along K are one here. More steps only add order, so a proof holds for any number.
void CoreBuilder::addBorrowedFlags(DescribedOp &described, const sem::BorrowedFlags &flags) {
  described.halfIds.reset();
  if (!flags.returns) {
    if (namesL0(described.op->getParentOfType<ModuleOp>())) {
      obstacle(described.op, "its use of L0A and L0B is not set against the kernel's own");
      model.productsBesideL0.push_back(described.op);
    }
    described.halfIds = {described.operands.termOf(flags.ids[0]),
                         described.operands.termOf(flags.ids[1])};
    addFlag(Statement::WaitAndSet, described.op, flags.source, flags.destination,
            described.halfIds->front(), kNone, /*inherent=*/true);
    model.statements.back().otherTerm = described.halfIds->back();
  }
  addPossibleOrder(described.op, flags.source, flags.destination);
}

void CoreBuilder::addAction(DescribedOp &described, const sem::Action &action) {
  Operation *op = described.op;
  std::visit(
      llvm::makeVisitor(
          [&](const sem::FlagAction &flag) {
            addFlag(flag.kind == sem::FlagAction::Set ? Statement::Set : Statement::Wait, op,
                    flag.source, flag.destination, described.operands.termOf(flag.id),
                    flag.slot.value_or(kNone),
                    /*inherent=*/!flag.slot);
          },
          [&](const sem::Assignment &assignment) {
            if (assignment.value.is(0))
              return;
            if (assignment.target.kind == sem::Register::FallenBack)
              obstacle(op, "a unit flag is modelled only if its product fills its tile");
            model.mayBeAtomic |= assignment.target.kind == sem::Register::Control &&
                                 assignment.mask & sem::Control::kAtomicType;
          },
          [&](const sem::Work &work) { addWork(described, work); },
          [&](const sem::BorrowedFlags &flags) { addBorrowedFlags(described, flags); },
          [&](const sem::Barrier &barrier) { addBarrier(op, barrier.pipe, /*inherent=*/true); },
          [&](const sem::Order &order) { addPossibleOrder(op, order.source, order.destination); },
          [&](const sem::UnitFlags &flags) { addUnitFlags(described, flags); },
          [&](const sem::LockAction &lock) { addLock(op, lock); },
          [&](const sem::Fault &fault) { obstacle(op, mnemonicOf(op) + " " + fault.message); },
          [&](const sem::CacheFlush &) {}),
      action.what);
}

/// Actions share the branches on their first conditions, so that no fact has to tie them together.
void CoreBuilder::addActions(DescribedOp &described, ArrayRef<GuardedAction> actions,
                             unsigned level) {
  auto conditionOf = [&](const GuardedAction &each) {
    return level < each.conditions.size() ? each.conditions[level] : kOne;
  };
  while (!actions.empty()) {
    TermId condition = conditionOf(actions.front());
    ArrayRef<GuardedAction> alike = actions.take_while(
        [&](const GuardedAction &each) { return conditionOf(each) == condition; });
    actions = actions.drop_front(alike.size());
    if (condition != kOne)
      addBranch(described.op, condition, [&] {
        addActions(described, alike, level + 1);
        described.lastWork = kNone;
      });
    else
      for (const GuardedAction &each : alike)
        addAction(described, *each.action);
  }
}

bool CoreBuilder::addDescribed(Operation *op) {
  std::optional<sem::Meaning> meaning = getMeaning(op);
  if (!meaning || op->getNumResults())
    return false;
  if (CoreKind kind = model.cores[core].kind; getRequiredCore(op).value_or(kind) != kind)
    obstacle(op, "this core cannot run this op");
  DescribedOp described{op, operandsOf(op)};
  sem::Description description;
  sem::describe(*meaning, model.target, described.operands, description);

  // What only has to be checked carries its own condition, which spares the paths a branch.
  SmallVector<GuardedAction> actions;
  for (const sem::Action &action : description) {
    TermId condition = described.operands.termOf(action.when);
    const auto *flag = std::get_if<sem::FlagAction>(&action.what);
    const auto *fault = std::get_if<sem::Fault>(&action.what);
    if (flag && flag->kind == sem::FlagAction::Use) {
      Statement &use = emit(Statement::LibraryFlag, op);
      use.pipe = flag->source;
      use.otherPipe = flag->destination;
      use.term = described.operands.termOf(flag->id);
      use.condition = condition;
    } else if (fault && fault->kind != FindingKind::Incomplete) {
      if (severityOf(fault->kind) == Severity::Error)
        addBrokenRule(described, condition, *fault);
    } else {
      if (const auto *work = std::get_if<sem::Work>(&action.what))
        checkOverlap(described, *work, condition);
      actions.push_back({&action, terms.conjunctsOf(condition)});
    }
  }
  addActions(described, actions, 0);
  return true;
}

} // namespace hivm::model

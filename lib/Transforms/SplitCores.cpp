// Splits a mixed function into the programs of its two cores.
//
// Scopes and Triton's functions are known by name and by interface, so that a host may bring the
// real dialects in place of ours.

#include "Exemption.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_SPLITCORESPASS
#include "hivm/Transforms/Passes.h.inc"

static bool isNamed(Operation *op, StringRef name) { return op->getName().getStringRef() == name; }

static bool isScope(Operation *op) { return isNamed(op, "scope.scope"); }

static std::string getHalfName(StringRef name, CoreKind core) {
  return (name + (core == CoreKind::Cube ? kCubeSuffix : kVectorSuffix)).str();
}

static void setCore(func::FuncOp function, CoreKind core) {
  FuncCoreType type = core == CoreKind::Cube ? FuncCoreType::AIC : FuncCoreType::AIV;
  function->setAttr(kFuncCoreTypeAttr, FuncCoreTypeAttr::get(function.getContext(), type));
}

void convertTritonFunctions(ModuleOp module) {
  module.walk([](Operation *op) {
    OpBuilder builder(op);
    if (isNamed(op, "tt.return")) {
      func::ReturnOp::create(builder, op->getLoc(), op->getOperands());
    } else if (isNamed(op, "tt.call")) {
      auto callee = cast<SymbolRefAttr>(cast<CallOpInterface>(op).getCallableForCallee());
      op->replaceAllUsesWith(func::CallOp::create(builder, op->getLoc(), callee,
                                                  op->getResultTypes(), op->getOperands()));
    } else if (isNamed(op, "tt.func")) {
      auto old = cast<FunctionOpInterface>(op);
      auto function = func::FuncOp::create(builder, op->getLoc(), old.getName(),
                                           cast<FunctionType>(old.getFunctionType()));
      function->setAttrs(op->getAttrDictionary());
      function.setVisibility(SymbolTable::getSymbolVisibility(op));
      function.getBody().takeBody(old.getFunctionBody());
    } else {
      return;
    }
    op->erase();
  });
}

/// Lets the passes that run after `scope` is gone know which sync they must keep.
static void markOwnSync(Operation *scope) {
  scope->walk([](Operation *op) {
    auto data = dyn_cast<DataOp>(op);
    if (isPipeSync(op) || isCrossCoreSync(op) || (data && !data.getOperandGroup(kSyncArgs).empty()))
      op->setAttr(kDisableAutoSyncAttr, UnitAttr::get(op->getContext()));
  });
}

/// Returns whether there were any.
static bool inlineScopes(func::FuncOp function) {
  bool found = false;
  function.walk([&](Operation *scope) {
    if (!isScope(scope))
      return;
    if (disablesAutoSync(scope))
      markOwnSync(scope);
    Block &body = scope->getRegion(0).front();
    scope->replaceAllUsesWith(body.getTerminator()->getOperands());
    body.getTerminator()->erase();
    scope->getBlock()->getOperations().splice(scope->getIterator(), body.getOperations());
    scope->erase();
    found = true;
  });
  return found;
}

static Operation *getCoreScope(Operation *op) {
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp())
    if (isScope(parent) && getRequiredCore(parent))
      return parent;
  return nullptr;
}

/// Inlining would hide a scope that lies in the other core's scope or function.
static LogicalResult checkScopes(func::FuncOp function, std::optional<CoreKind> functionCore) {
  WalkResult result = function.walk([&](Operation *scope) {
    std::optional<CoreKind> core = isScope(scope) ? getRequiredCore(scope) : std::nullopt;
    if (!core)
      return WalkResult::advance();
    Operation *outer = getCoreScope(scope);
    std::optional<CoreKind> outerCore = outer ? getRequiredCore(outer) : functionCore;
    if (!outerCore || outerCore == core)
      return WalkResult::advance();
    InFlightDiagnostic error = emitError(scope->getLoc())
                               << "a scope for the " << name(*core) << " lies in code for the "
                               << name(*outerCore);
    error.attachNote(outer ? outer->getLoc() : function.getLoc())
        << "this runs on the " << name(*outerCore);
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

/// Whether both cores get the same result from `op`, and running it twice does no harm.
static bool isRepeatable(Operation *op) {
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>())
    return true;
  if (isa<GetSubBlockIdxOp, GetSubBlockNumOp>(op))
    return false;
  return isMemoryEffectFree(op) || hasSingleEffect<MemoryEffects::Allocate>(op);
}

static bool usesMTE3(Operation *op) {
  if (auto data = dyn_cast<DataOp>(op))
    return llvm::any_of(data.getPhases().value_or(Phases()),
                        [](const Phase &phase) { return phase.pipe == Pipe::MTE3; });
  return isPipeSync(op) && llvm::any_of(op->getAttrs(), [](NamedAttribute attr) {
           auto pipe = dyn_cast<PipeAttr>(attr.getValue());
           return pipe && pipe.getValue() == Pipe::MTE3;
         });
}

/// The ops of a mixed function that `core` must not run.
static SmallVector<Operation *> findForeignOps(func::FuncOp function, CoreKind core) {
  SmallVector<Operation *> foreign, sharedOnMTE3;
  bool ownsMTE3Work = false;
  function.getBody().walk([&](Operation *op) {
    Operation *scope = getCoreScope(op);
    std::optional<CoreKind> owner = getRequiredCore(scope ? scope : op);
    if (owner == core)
      ownsMTE3Work |= usesMTE3(op);
    else if (owner && !isRepeatable(op))
      foreign.push_back(op);
    else if (!owner && usesMTE3(op))
      sharedOnMTE3.push_back(op);
  });
  // Not every cube core has an MTE3, so one that does not use it is spared the sync for it.
  if (core == CoreKind::Cube && !ownsMTE3Work)
    llvm::append_range(foreign, sharedOnMTE3);
  return foreign;
}

/// The values that an operand of a loop or of a yield is handed on to. Empty for any other use.
static SmallVector<Value, 2> getCarriers(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user); loop && index >= loop.getNumControlOperands())
    return {loop.getTiedLoopRegionIterArg(&use), loop.getTiedLoopResult(&use)};
  if (!isa<scf::YieldOp>(user))
    return {};
  if (auto loop = dyn_cast<scf::ForOp>(user->getParentOp()))
    return {loop.getRegionIterArg(index), loop.getResult(index)};
  if (isa<scf::IfOp>(user->getParentOp()))
    return {user->getParentOp()->getResult(index)};
  return {};
}

static Value createPlaceholder(Operation *before, Type type) {
  OpBuilder builder(before);
  if (type.isSignlessIntOrIndexOrFloat())
    return arith::ConstantOp::create(builder, before->getLoc(), builder.getZeroAttr(type));
  return UnrealizedConversionCastOp::create(builder, before->getLoc(), type, ValueRange())
      .getResult(0);
}

/// Checks that nothing `core` does depends on `missing`, which stand for the other core's results.
static LogicalResult checkUnneeded(ArrayRef<Value> missing, CoreKind core) {
  // Each dependent value, with the missing one that it derives from.
  llvm::MapVector<Value, Value> dependents;
  for (Value value : missing)
    dependents.insert({value, value});
  llvm::SetVector<Operation *> annotations;

  for (size_t index = 0; index < dependents.size(); ++index) {
    auto [value, origin] = *(dependents.begin() + index);
    for (OpOperand &use : value.getUses()) {
      SmallVector<Value, 2> derived = getCarriers(use);
      Operation *user = use.getOwner();
      if (isNamed(user, "annotation.mark")) {
        annotations.insert(user);
      } else if (derived.empty()) {
        Operation *whole = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
        if (!wouldOpBeTriviallyDead(whole)) {
          InFlightDiagnostic error = emitError(user->getLoc())
                                     << "the " << name(core)
                                     << " needs a value that only the other core has";
          error.attachNote(origin.getLoc())
              << "it comes from here; pass it through memory, with a cross-core flag";
          return error;
        }
        llvm::append_range(derived, whole->getResults());
      }
      for (Value next : derived)
        dependents.insert({next, origin});
    }
  }
  for (Operation *annotation : annotations)
    annotation->erase();
  return success();
}

/// Turns a copy of a mixed function into the program of one core.
static LogicalResult keepOnly(func::FuncOp function, CoreKind core) {
  SmallVector<Operation *> foreign = findForeignOps(function, core);
  inlineScopes(function);

  SmallVector<Value> missing;
  for (Operation *op : foreign) {
    for (Value result : op->getResults()) {
      missing.push_back(createPlaceholder(op, result.getType()));
      result.replaceAllUsesWith(missing.back());
    }
    op->erase();
  }
  if (failed(checkUnneeded(missing, core)))
    return failure();

  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

static LogicalResult split(func::FuncOp function, SymbolTable &symbols, bool isHelper) {
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    std::string halfName = getHalfName(function.getName(), core);
    if (Operation *other = symbols.lookup(halfName)) {
      InFlightDiagnostic error = emitError(function.getLoc())
                                 << "cannot split '" << function.getName()
                                 << "', because the name '" << halfName << "' is taken";
      error.attachNote(other->getLoc()) << "it is defined here";
      return error;
    }
    func::FuncOp half = function.clone();
    half.setName(halfName);
    symbols.insert(half, function->getIterator());
    setCore(half, core);
    half->setAttr(kPartOfMixAttr, UnitAttr::get(half.getContext()));
    if (isHelper)
      half.setPrivate();
    if (failed(keepOnly(half, core)))
      return failure();
  }
  return success();
}

LogicalResult splitCores(ModuleOp module) {
  module.getContext()->loadDialect<HIVMDialect, arith::ArithDialect, func::FuncDialect>();
  convertTritonFunctions(module);
  DenseSet<StringRef> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });

  // A function's core can follow from the scopes of those it calls, so decide before any change.
  llvm::MapVector<StringRef, func::FuncOp> mixed;
  SmallVector<std::pair<func::FuncOp, std::optional<CoreKind>>> plain;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() || isHostFunction(function))
      continue;
    std::optional<CoreKind> core = getFunctionCore(function);
    if (failed(checkScopes(function, core)))
      return failure();
    if (!core && isMixedFunction(function))
      mixed.insert({function.getName(), function});
    else
      plain.push_back({function, core});
  }

  SymbolTable symbols(module);
  for (auto [name, function] : mixed)
    if (failed(split(function, symbols, called.contains(name) && !function->hasAttr("hacc.entry"))))
      return failure();
  for (auto [function, core] : plain)
    if (inlineScopes(function) && core)
      setCore(function, *core);
  if (mixed.empty())
    return success();

  for (auto [name, function] : mixed)
    symbols.erase(function);
  for (auto function : module.getOps<func::FuncOp>()) {
    CoreKind core = getFunctionCore(function).value_or(CoreKind::Vector);
    function.walk([&](func::CallOp call) {
      if (mixed.contains(call.getCallee()))
        call.setCallee(getHalfName(call.getCallee(), core));
    });
  }
  return success();
}

namespace {
struct SplitCoresPass : impl::SplitCoresPassBase<SplitCoresPass> {
  void runOnOperation() override {
    if (failed(splitCores(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace hivm

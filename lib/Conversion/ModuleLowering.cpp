// What the functions of a kernel share while they are lowered: sites, declarations and globals.

#include "FunctionLowering.h"
#include "Polling.h"

#include "hivm/Analysis/Slices.h"
#include "hivm/Runtime/ABI.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm {

std::string nameOf(BlockArgument argument) {
  auto name = argument.getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "";
}

LoweredKernel convertToRuntime(const Kernel &kernel, const Target &target, bool computeData) {
  SmallVector<func::FuncOp, 2> entries;
  for (func::FuncOp function : {kernel.aic, kernel.aiv})
    if (function)
      entries.push_back(function);
  entries.front()
      .getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect, LLVM::LLVMDialect,
                    scf::SCFDialect>();

  LoweredKernel lowered{ModuleOp::create(entries.front().getLoc())};
  Slices slices(entries);
  lowering::ModuleLowering module(*lowered.module, kernel, target, slices, computeData);
  module.firstGlobalHandle +=
      llvm::count_if(entries.front().getArgumentTypes(), llvm::IsaPred<MemRefType>);
  for (func::FuncOp entry : entries) {
    module.core = entry == kernel.aic ? CoreKind::Cube : CoreKind::Vector;
    // Sync ops mean different things on the two cores, so each gets its own copy of a callee.
    module.functions.clear();
    module.lower(entry);
  }
  lowered.sites = std::move(module.sites);
  lowered.locations = std::move(module.locations);
  lowered.callers = std::move(module.callers);
  lowered.bodies = std::move(module.bodies);
  lowered.globals = std::move(module.globals);
  return lowered;
}

namespace lowering {

static ModuleOp moduleOf(const Kernel &kernel) {
  return (kernel.aiv ? kernel.aiv : kernel.aic)->getParentOfType<ModuleOp>();
}

ModuleLowering::ModuleLowering(ModuleOp result, const Kernel &kernel, Target target,
                               const Slices &slices, bool computeData)
    : result(result), kernel(kernel), target(target), slices(slices), computeData(computeData),
      mayPoll(hasOpenEndedLoop(moduleOf(kernel))) {}

rt::SiteId ModuleLowering::addSite(Operation *op) {
  rt::Site site;
  site.op = op->getName().getStringRef();
  for (Operation *outer = op; (outer = outer->getParentOp());)
    if (isa<scf::ForOp, scf::WhileOp>(outer))
      site.loops.insert(site.loops.begin(), siteOf(outer));
  sites.push_back(std::move(site));
  locations.push_back(op->getLoc());
  callers.push_back(calls);
  rt::SiteId id = sites.size() - 1;

  // A load in a loop can derive from itself, so its site has to be known first.
  if (isa<memref::LoadOp, LoopLikeOpInterface>(op))
    siteIds.try_emplace(op, id);
  if (isPipeSync(op) || isa<LoopLikeOpInterface>(op))
    return id;
  Slices::Origin origin = slices.originOf(op);
  sites[id].origin.subBlock = origin.subBlock;
  for (Operation *load : origin.loads) {
    rt::SiteId source = siteOf(load);
    sites[id].origin.loads.push_back(source);
  }
  return id;
}

rt::SiteId ModuleLowering::siteOf(Operation *op) {
  if (auto found = siteIds.find(op); found != siteIds.end()) {
    // Every copy of a function shares it, so it has no one call stack.
    if (callers[found->second] != calls)
      callers[found->second].clear();
    return found->second;
  }
  rt::SiteId id = addSite(op);
  siteIds[op] = id;
  if (isa<LoopLikeOpInterface>(op)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    std::string name = loop ? nameOf(cast<BlockArgument>(loop.getInductionVar())) : "";
    // With no name of its own, a loop goes by its depth: i, j, k.
    if (name.empty())
      name = std::string(1, char('i' + sites[id].loops.size() % 18));
    sites[id].attributes["variable"] = name;
  }
  return id;
}

/// A tree of calls can be exponentially larger than its text.
constexpr size_t kMaxCopiedOps = 2000;

func::FuncOp ModuleLowering::lower(func::FuncOp function, Operation *call) {
  bool isOwnCopy = call && copiedOps < kMaxCopiedOps;
  if (isOwnCopy)
    function.walk([&](Operation *) { ++copiedOps; });
  else if (func::FuncOp known = functions.lookup(function))
    return known;
  bool isEntry = function == kernel.aic || function == kernel.aiv;
  std::string name = isEntry && callStack.empty()
                         ? entrySymbol(core).str()
                         : llvm::formatv("{0}.{1}", entrySymbol(core), ++numFunctions).str();
  auto builder = OpBuilder::atBlockEnd(result.getBody());
  auto type = builder.getFunctionType(LLVM::LLVMPointerType::get(builder.getContext()), {});
  auto lowered = func::FuncOp::create(builder, function.getLoc(), name, type);
  if (!isOwnCopy)
    functions[function] = lowered;
  callStack.push_back(function);
  std::vector<Location> outerCalls = calls;
  if (isOwnCopy)
    calls.insert(calls.begin(), call->getLoc());
  else
    calls.clear();
  if (isVectorFunction(function))
    lowerVectorFunction(*this, function, lowered);
  else
    FunctionLowering(*this, function).run(lowered);
  calls = std::move(outerCalls);
  callStack.pop_back();
  return lowered;
}

template <typename T>
static Type abiType(Builder &builder) {
  static_assert(std::is_pointer_v<T> || std::is_same_v<T, int64_t>);
  if (std::is_pointer_v<T>)
    return LLVM::LLVMPointerType::get(builder.getContext());
  return builder.getI64Type();
}

template <typename Result, typename... Parameters>
static FunctionType abiType(Builder &builder, std::type_identity<Result(Parameters...)>) {
  SmallVector<Type> inputs = {abiType<Parameters>(builder)...}, results;
  if constexpr (!std::is_void_v<Result>)
    results.push_back(abiType<Result>(builder));
  return builder.getFunctionType(inputs, results);
}

func::FuncOp ModuleLowering::declare(Runtime function) {
  Builder builder(result.getContext());
  switch (function) {
#define HIVM_RT(name, result, parameters)                                                          \
  case Runtime::name:                                                                              \
    if (func::FuncOp known = declarations.lookup("hivm_rt_" #name))                                \
      return known;                                                                                \
    return declare("hivm_rt_" #name,                                                               \
                   abiType(builder, std::type_identity<decltype(hivm_rt_##name)>()));
#include "hivm/Runtime/ABI.def"
  }
  llvm_unreachable("every function is in the table");
}

func::FuncOp ModuleLowering::declare(StringRef name, FunctionType type) {
  func::FuncOp &declaration = declarations[name];
  if (!declaration) {
    auto builder = OpBuilder::atBlockBegin(result.getBody());
    declaration = func::FuncOp::create(builder, builder.getUnknownLoc(), name, type);
    declaration.setPrivate();
  }
  return declaration;
}

std::optional<rt::Handle> ModuleLowering::handleOf(Operation *op) {
  auto global = cast<memref::GlobalOp>(op);
  for (auto [index, known] : llvm::enumerate(globals))
    if (known.name == global.getName())
      return firstGlobalHandle + index;

  std::optional<rt::ElementType> type = elementTypeOf(global.getType().getElementType());
  auto contents = dyn_cast_or_null<DenseIntOrFPElementsAttr>(global.getInitialValueAttr());
  if (!type || rt::bitWidth(*type) < 8 || (!contents && !global.isUninitialized()))
    return std::nullopt;
  uint64_t bytes = rt::bitWidth(*type) / 8;
  for (int64_t size : global.getType().getShape())
    bytes = llvm::SaturatingMultiply(bytes, uint64_t(size));
  ArrayRef<char> raw = contents ? contents.getRawData() : ArrayRef<char>();
  globals.push_back({global.getName().str(), int64_t(std::min<uint64_t>(bytes, INT64_MAX)),
                     std::string(raw.begin(), raw.end())});
  return firstGlobalHandle + globals.size() - 1;
}

} // namespace lowering
} // namespace hivm

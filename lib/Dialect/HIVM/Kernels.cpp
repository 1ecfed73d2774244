// Finds a module's target and kernels, and the core that runs a function or an op.

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace hivm {

//===----------------------------------------------------------------------===//
// Targets
//===----------------------------------------------------------------------===//

/// Reads the printed form, since the entries sit inside an attribute of the hacc dialect.
static Target getSpecifiedTarget(Attribute specification) {
  std::string text = getKeyword(specification);
  auto getNumber = [&](StringRef key, int otherwise) {
    SmallVector<StringRef, 2> groups;
    int number = 0;
    if (llvm::Regex(("\"" + key + "\" ?[,=] ([0-9]+)").str()).match(text, &groups) &&
        !groups[1].getAsInteger(10, number) && number > 0)
      return number;
    return otherwise;
  };
  int64_t ubBytes = getNumber("UB_SIZE", 0) / 8;
  // A spec that names no chip means the first whose UB is large enough.
  const Chip *chip = llvm::find_if(
      kChips, [&](const Chip &each) { return StringRef(text).contains(each.specName); });
  if (chip == std::end(kChips))
    chip = std::find_if(kChips, chip - 1, [&](const Chip &each) {
      return ubBytes <= Target::of(each.arch).capacity(Space::UB);
    });
  Target target = Target::of(chip->arch);
  target.cubeCores = getNumber("CUBE_CORE_COUNT", target.cubeCores);
  target.vectorCores = getNumber("VECTOR_CORE_COUNT", target.vectorCores);
  return target;
}

static Attribute findEnclosingAttr(Operation *op, StringRef name) {
  for (; op; op = op->getParentOp())
    if (Attribute attr = op->getAttr(name))
      return attr;
  return {};
}

FailureOr<Target> getTarget(Operation *op, StringRef requested) {
  std::string part = getKeyword(findEnclosingAttr(op, "hacc.target"));
  std::optional<Target> own =
      part.empty() ? getSpecifiedTarget(findEnclosingAttr(op, "dlti.target_system_spec"))
                   : Target::named(part);
  // The name of an architecture says nothing against the module's own core counts.
  bool keepsOwn = requested.empty() || (own && requested == StringRef(name(own->arch)));
  if (std::optional<Target> target = keepsOwn ? own : Target::named(requested))
    return *target;
  return emitError(op->getLoc()) << "unknown target '" << (keepsOwn ? StringRef(part) : requested)
                                 << "'; use dav-2201, dav-3510 or a part such as Ascend910B1";
}

bool knowsCoreCounts(Operation *op, StringRef requested) {
  bool namesChip =
      llvm::any_of(kChips, [&](const Chip &chip) { return requested == StringRef(chip.name); });
  return (!requested.empty() && !namesChip) || findEnclosingAttr(op, "dlti.target_system_spec") ||
         (findEnclosingAttr(op, "hacc.target") && !findEnclosingAttr(op, kGuessedPartAttr));
}

//===----------------------------------------------------------------------===//
// The core of an op
//===----------------------------------------------------------------------===//

Space getSpace(Type type) {
  auto memref = dyn_cast<BaseMemRefType>(type);
  auto space = memref ? dyn_cast_or_null<AddressSpaceAttr>(memref.getMemorySpace()) : nullptr;
  return space ? space.getValue() : Space::Private;
}

using MaybeCore = std::optional<CoreKind>;

static MaybeCore either(MaybeCore first, MaybeCore second) { return first ? first : second; }

MaybeCore getCoreKind(CoreType type) {
  if (type == CoreType::CUBE)
    return CoreKind::Cube;
  if (type == CoreType::VECTOR)
    return CoreKind::Vector;
  return std::nullopt;
}

static MaybeCore getOwner(Pipe pipe) {
  if (pipe == Pipe::V)
    return CoreKind::Vector;
  if (pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX)
    return CoreKind::Cube;
  return std::nullopt;
}

static MaybeCore getOwner(Value memref) {
  Space space = getSpace(memref.getType());
  if (space == Space::UB)
    return CoreKind::Vector;
  if (space == Space::Private || space == Space::GM || space == Space::SSBuffer)
    return std::nullopt;
  return CoreKind::Cube;
}

static MaybeCore getTaggedCore(Operation *op, StringRef name) {
  auto type = op->getAttrOfType<CoreTypeAttr>(name);
  return type ? getCoreKind(type.getValue()) : std::nullopt;
}

/// A pipe that both cores have belongs to the owner of the first memory on the chip. That is the
/// source, for a copy from one core's memory to another's.
static MaybeCore getDataOpCore(DataOp op) {
  for (const Phase &phase : op.getPhases().value_or(Phases())) {
    MaybeCore core = getOwner(phase.pipe);
    for (const Access &access : phase.accesses)
      core = either(core, getOwner(access.operand->get()));
    if (core)
      return core;
  }
  return getTaggedCore(op, "tcoretype");
}

static MaybeCore getDeclaredCore(Operation *function) {
  auto type = function->getAttrOfType<FuncCoreTypeAttr>(kFuncCoreTypeAttr);
  if (type && type.getValue() == FuncCoreType::AIC)
    return CoreKind::Cube;
  if ((type && type.getValue() == FuncCoreType::AIV) || isVectorFunction(function))
    return CoreKind::Vector;
  StringRef name = SymbolTable::getSymbolName(function);
  if (name.ends_with(kCubeSuffix))
    return CoreKind::Cube;
  if (name.ends_with(kVectorSuffix))
    return CoreKind::Vector;
  return std::nullopt;
}

MaybeCore getRequiredCore(Operation *operation) {
  MaybeCore core =
      TypeSwitch<Operation *, MaybeCore>(operation)
          .Case<SetFlagOp, WaitFlagOp>(
              [](auto op) { return either(getOwner(op.getSetPipe()), getOwner(op.getWaitPipe())); })
          .Case<PipeBarrierOp, GetBufOp, RlsBufOp>([](auto op) { return getOwner(op.getPipe()); })
          .Case([](SyncBlockSetOp op) {
            return either(getCoreKind(op.getTcoreType()), getOwner(op.getTpipe()));
          })
          .Case<SyncBlockWaitOp, SyncIntraBlockSetOp, SyncIntraBlockWaitOp>([](auto op) {
            return either(getCoreKind(op.getTcoreType()), getOwner(op.getPipe()));
          })
          .Case([](SyncBlockOp op) -> MaybeCore {
            SyncBlockMode mode = op.getSyncBlockMode();
            if (mode == SyncBlockMode::ALL)
              return std::nullopt;
            bool cube = mode == SyncBlockMode::ALL_CUBE || mode == SyncBlockMode::BARRIER_CUBE;
            return cube ? CoreKind::Cube : CoreKind::Vector;
          })
          .Case<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(
              [](auto) { return CoreKind::Vector; })
          .Case<memref::LoadOp, memref::StoreOp>([](auto op) { return getOwner(op.getMemref()); })
          .Case([](func::CallOp op) {
            Operation *callee = SymbolTable::lookupNearestSymbolFrom(op, op.getCalleeAttr());
            return callee ? getDeclaredCore(callee) : std::nullopt;
          })
          .Case([](DataOp op) { return getDataOpCore(op); })
          .Default([](Operation *) { return std::nullopt; });
  // Older frontends tag a scope without the dialect's prefix.
  return either(core, either(getTaggedCore(operation, kCoreTypeAttr),
                             getTaggedCore(operation, "tcore_type")));
}

//===----------------------------------------------------------------------===//
// Functions and kernels
//===----------------------------------------------------------------------===//

std::optional<int64_t> getWorkspaceBytes(const Kernel &kernel) {
  auto module = (kernel.aiv ? kernel.aiv : kernel.aic)->getParentOfType<ModuleOp>();
  SmallVector<StringRef> names = {kernel.name};
  for (func::FuncOp half : {kernel.aic, kernel.aiv})
    if (half)
      names.push_back(half.getName());
  for (StringRef name : names) {
    auto host = module.lookupSymbol<func::FuncOp>((name + "_infer_workspace_shape_function").str());
    Operation *end = host && host.getBody().hasOneBlock() ? host.front().getTerminator() : nullptr;
    APInt bytes;
    if (end && end->getNumOperands() == 1 &&
        matchPattern(end->getOperand(0), m_ConstantInt(&bytes)) && bytes.isIntN(40))
      return bytes.getZExtValue();
  }
  return std::nullopt;
}

bool usesSIMT(const Kernel &kernel) {
  std::string mode = kernel.aiv ? getKeyword(kernel.aiv->getAttr("hivm.vf_mode")) : "";
  return mode == "SIMT" || mode == "MIX";
}

bool isHostFunction(Operation *function) {
  return getKeyword(function->getAttr("hacc.function_kind")) == "HOST";
}

bool isVectorFunction(Operation *function) { return function->hasAttr("hivm.vector_function"); }

namespace {
struct CoreSet {
  bool cube = false;
  bool vector = false;
};
} // namespace

static CoreSet getCores(Operation *function) {
  if (MaybeCore core = getDeclaredCore(function))
    return {core == CoreKind::Cube, core == CoreKind::Vector};
  auto type = function->getAttrOfType<FuncCoreTypeAttr>(kFuncCoreTypeAttr);
  if (type && type.getValue() == FuncCoreType::MIX)
    return {true, true};

  CoreSet cores;
  llvm::SetVector<Operation *> reached;
  reached.insert(function);
  for (size_t index = 0; index < reached.size(); ++index)
    reached[index]->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (MaybeCore core = getRequiredCore(op)) {
        (core == CoreKind::Cube ? cores.cube : cores.vector) = true;
        return WalkResult::skip();
      }
      if (auto call = dyn_cast<func::CallOp>(op))
        if (Operation *callee = SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr()))
          reached.insert(callee);
      return WalkResult::advance();
    });
  return cores;
}

MaybeCore getFunctionCore(Operation *function) {
  CoreSet cores = getCores(function);
  if (cores.cube == cores.vector)
    return std::nullopt;
  return cores.cube ? CoreKind::Cube : CoreKind::Vector;
}

bool isMixedFunction(Operation *function) {
  CoreSet cores = getCores(function);
  return cores.cube && cores.vector;
}

static bool hasHalfSuffix(StringRef name) {
  return name.ends_with(kCubeSuffix) || name.ends_with(kVectorSuffix);
}

/// The core of an entry that only an attribute marks as a half.
static MaybeCore getCoreOfUnnamedHalf(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function || !op->hasAttr(kPartOfMixAttr) || function.isExternal() || isVectorFunction(op) ||
      hasHalfSuffix(function.getName()))
    return std::nullopt;
  bool isEntry = op->hasAttr("hacc.entry") ||
                 (function.isPublic() && SymbolTable::symbolKnownUseEmpty(op, op->getParentOp()));
  return isEntry ? getFunctionCore(op) : std::nullopt;
}

static StringRef getCommonPrefix(Operation *first, Operation *second) {
  StringRef a = SymbolTable::getSymbolName(first), b = SymbolTable::getSymbolName(second);
  return a.take_front(std::ranges::mismatch(a, b).in1 - a.begin());
}

/// The half for the other core whose name is most like that of `half`. Null if two are as alike.
static Operation *findLikestHalf(Operation *half) {
  MaybeCore core = getCoreOfUnnamedHalf(half);
  if (!core)
    return nullptr;
  Operation *likest = nullptr;
  std::optional<size_t> most;
  for (Operation &other : *half->getBlock()) {
    if (getCoreOfUnnamedHalf(&other).value_or(*core) == core)
      continue;
    StringRef a = SymbolTable::getSymbolName(half), b = SymbolTable::getSymbolName(&other);
    size_t alike = getCommonPrefix(half, &other).size() +
                   (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
    if (alike >= most)
      likest = alike == most ? nullptr : &other;
    most = std::max(most, std::optional(alike));
  }
  return likest;
}

std::optional<StringRef> getMixedKernelName(Operation *function) {
  StringRef name = SymbolTable::getSymbolName(function);
  if (hasHalfSuffix(name))
    return name.drop_back(kCubeSuffix.size());
  Operation *other = findLikestHalf(function);
  if (!other || findLikestHalf(other) != function)
    return std::nullopt;

  StringRef common = getCommonPrefix(function, other);
  StringRef words = common.take_front(common.contains('_') ? common.rfind('_') : 0);
  auto startsAlike = [&](FunctionOpInterface third) {
    return third != function && third != other && third.getName().starts_with(words) &&
           !isVectorFunction(third) && !isHostFunction(third);
  };
  if (!words.empty() &&
      llvm::none_of(function->getBlock()->getOps<FunctionOpInterface>(), startsAlike))
    return words;
  return SymbolTable::getSymbolName(getFunctionCore(function) == CoreKind::Cube ? function : other);
}

SmallVector<Kernel> getKernels(ModuleOp module) {
  llvm::StringSet<> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });

  SmallVector<Kernel> kernels;
  llvm::StringMap<size_t> firstHalves;
  for (auto function : module.getOps<func::FuncOp>()) {
    StringRef name = function.getName();
    bool isEntry =
        function->hasAttr("hacc.entry") || (function.isPublic() && !called.contains(name));
    if (!isEntry || function.isExternal() || isHostFunction(function) ||
        isVectorFunction(function) || function->hasAttr("hivm.backup_function"))
      continue;

    CoreSet cores = getCores(function);
    std::optional<StringRef> mixedName = getMixedKernelName(function);
    // A suffix that contradicts the function's own attribute says nothing.
    bool isHalf = mixedName && !name.ends_with(cores.cube ? kVectorSuffix : kCubeSuffix);
    name = isHalf ? *mixedName : name;
    size_t index = kernels.size();
    if (isHalf)
      index = firstHalves.try_emplace(name, index).first->second;
    if (index == kernels.size())
      kernels.push_back({name.str()});

    Kernel &kernel = kernels[index];
    if (cores.cube)
      kernel.aic = function;
    if (cores.vector || !cores.cube)
      kernel.aiv = function;
    kernel.lacksHalf = isHalf && !kernel.isMixed();
    if (auto ratio = function->getAttrOfType<CoreRatioAttr>("hivm.core_ratio"))
      kernel.vectorCoresPerBlock = ratio.getVector() == 1 ? 1 : 2;
  }
  return kernels;
}

} // namespace hivm

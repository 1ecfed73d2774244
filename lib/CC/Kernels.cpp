// Splits a file's IR into the host's and each core's, and joins the three again.

#include "Kernels.h"

#include "Instrument.h"
#include "Marks.h"
#include "Tables.h"
#include "hivm/CC/ABI.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace hivm::cc {

constexpr StringLiteral kKernelTypeCall = "__hivm_kernel_type";

static bool isKernel(const Function &function) {
  return function.hasFnAttribute(marks::kKernel) && !function.isDeclaration();
}

/// A device function that another file may call, or that another file defines.
static bool isShared(const Function &function) {
  return function.hasFnAttribute(marks::kDevice) && !function.hasFnAttribute(marks::kKernel) &&
         !function.isDiscardableIfUnused() && !function.getName().starts_with("__hivm_");
}

static std::string symbolOf(const GlobalValue &value, CoreKind core) {
  return (value.getName() + (core == CoreKind::Cube ? ".aic" : ".aiv")).str();
}

using Reached = SetVector<const GlobalValue *>;

/// All that `roots` refer to, however indirectly, but not through the functions that it `skips`.
static Reached reachFrom(ArrayRef<const Function *> roots,
                         function_ref<bool(const Function &)> skips = nullptr) {
  Reached reached(roots.begin(), roots.end());
  SmallVector<const User *> pending(roots);
  SmallPtrSet<const Constant *, 32> seen;
  auto addOperandsOf = [&](const User &user) {
    for (const Value *operand : user.operands())
      if (const auto *constant = dyn_cast<Constant>(operand);
          constant && !isa<ConstantData>(constant) && seen.insert(constant).second)
        pending.push_back(constant);
  };
  while (!pending.empty()) {
    const User *next = pending.pop_back_val();
    if (const auto *global = dyn_cast<GlobalValue>(next))
      reached.insert(global);
    addOperandsOf(*next);
    if (const auto *function = dyn_cast<Function>(next); function && !(skips && skips(*function)))
      for_each(instructions(function), addOperandsOf);
  }
  return reached;
}

// The cores of a kernel.

namespace {
struct Cores {
  int64_t cubes = 0, vectors = 0, isMixed = 0;
};
} // namespace

static std::optional<Cores> declaredCores(const Function &kernel) {
  if (const Function *marker = kernel.getParent()->getFunction(kKernelTypeCall))
    for (const User *user : marker->users())
      if (const auto *call = dyn_cast<CallBase>(user); call && call->getFunction() == &kernel) {
        auto valueOf = [&](unsigned index) {
          const auto *number = dyn_cast<ConstantInt>(call->getArgOperand(index));
          return number ? int64_t(number->getZExtValue()) : -1;
        };
        return Cores{valueOf(0), valueOf(1), valueOf(2)};
      }
  if (!kernel.hasFnAttribute(marks::kCores))
    return std::nullopt;
  Cores cores;
  StringRef text = kernel.getFnAttribute(marks::kCores).getValueAsString();
  for (int64_t *field : {&cores.cubes, &cores.vectors, &cores.isMixed})
    if (text.consumeInteger(10, *field) || !text.consume_front(","))
      *field = -1;
  return cores;
}

static bool hasMarked(const Reached &reached, StringRef mark) {
  return any_of(reached, [&](const GlobalValue *value) {
    return isa<Function>(value) && cast<Function>(value)->hasFnAttribute(mark);
  });
}

static Cores inferCores(const Function &kernel, const Function *cubeCopy) {
  if (!cubeCopy || !hasMarked(reachFrom(cubeCopy), marks::kCubeOnly))
    return {0, 1, false};
  auto isCallOf = [](const GlobalValue &value, StringRef name) {
    return value.getName().starts_with(("_ZN7AscendC" + Twine(name.size()) + name).str());
  };
  Reached reached = reachFrom(&kernel);
  // DataCopy picks its memories at run time, so it always reaches a copy of UB. In code that does
  // not tell the cores apart, that is no sign of work for the vector cores.
  if (any_of(reached, [&](const GlobalValue *value) { return isCallOf(*value, "Mmad"); }))
    reached =
        reachFrom(&kernel, [&](const Function &callee) { return isCallOf(callee, "DataCopy"); });
  return hasMarked(reached, marks::kVectorOnly) ? Cores{1, 2, true} : Cores{1, 0, false};
}

static Expected<Cores> coresOf(const Function &kernel, const Function *cubeCopy,
                               std::optional<CoreKind> onlyCore) {
  std::optional<Cores> cores = declaredCores(kernel);
  if (!cores && onlyCore)
    return Cores{onlyCore == CoreKind::Cube, onlyCore == CoreKind::Vector};
  if (!cores)
    return inferCores(kernel, cubeCopy);
  if (uint64_t(cores->cubes) > 1 || uint64_t(cores->vectors) > 1 + uint64_t(cores->cubes) ||
      cores->cubes + cores->vectors == 0)
    return errorAt(kernel,
                   "a kernel's cube and vector cores must be (0, 1), (1, 0), (1, 1) or (1, 2)");
  if (cores->cubes && !cubeCopy)
    return errorAt(kernel, "this kernel needs a cube core, and is not defined under __DAV_CUBE__");
  if (cores->vectors && onlyCore == CoreKind::Cube)
    return errorAt(kernel, "this kernel needs a vector core, and its file is built for the cube");
  return *cores;
}

bool needsCubeCopy(const Module &module, const KernelOptions &options) {
  return options.onlyCore != CoreKind::Cube && any_of(module, [&](const Function &function) {
           if (!isKernel(function))
             return isShared(function) && !function.isDeclaration() && !options.onlyCore;
           std::optional<Cores> cores = declaredCores(function);
           return cores ? cores->cubes != 0 : !options.onlyCore;
         });
}

// Arguments, from the stub to the cores.

namespace {
struct Packing {
  explicit Packing(const Function &kernel);
  AllocaInst *allocate(IRBuilder<> &builder) const;

  struct Slot {
    uint64_t offset;
    /// Set if the argument is a pointer to the object that is really passed.
    std::optional<uint64_t> objectBytes;
  };
  SmallVector<Slot> slots;
  uint64_t bytes = 0;
};
} // namespace

/// Enough for any argument.
constexpr Align kSlotAlignment = Align::Constant<64>();

Packing::Packing(const Function &kernel) {
  const DataLayout &layout = kernel.getDataLayout();
  for (const Argument &argument : kernel.args()) {
    Slot &slot = slots.emplace_back(Slot{bytes});
    if (Type *type = argument.getParamByValType())
      slot.objectBytes = layout.getTypeAllocSize(type);
    else if (Attribute size = argument.getAttributes().getAttribute(marks::kBytes); size.isValid())
      slot.objectBytes = numberIn(size);
    bytes += alignTo(slot.objectBytes.value_or(layout.getTypeAllocSize(argument.getType())),
                     kSlotAlignment);
  }
}

AllocaInst *Packing::allocate(IRBuilder<> &builder) const {
  AllocaInst *pack = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  pack->setAlignment(kSlotAlignment);
  return pack;
}

/// A function that calls the kernel with a copy of the packed arguments on the core's own stack.
static void addEntry(Function &kernel, StringRef symbol) {
  LLVMContext &context = kernel.getContext();
  auto *type = FunctionType::get(Type::getVoidTy(context), PointerType::getUnqual(context), false);
  auto *entry = Function::Create(type, GlobalValue::ExternalLinkage, symbol, kernel.getParent());
  IRBuilder<> builder(BasicBlock::Create(context, "", entry));
  Packing packing(kernel);
  Value *pack = packing.allocate(builder);
  builder.CreateMemCpy(pack, {}, entry->getArg(0), {}, packing.bytes);
  SmallVector<Value *> arguments;
  for (auto [argument, slot] : zip_equal(kernel.args(), packing.slots)) {
    Value *address = builder.CreateConstGEP1_64(builder.getInt8Ty(), pack, slot.offset);
    arguments.push_back(slot.objectBytes ? address
                                         : builder.CreateLoad(argument.getType(), address));
  }
  CallInst *call = builder.CreateCall(&kernel, arguments);
  call->setAttributes(kernel.getAttributes().removeFnAttributes(context));
  call->setIsNoInline();
  builder.CreateRetVoid();
  kernel.setLinkage(GlobalValue::InternalLinkage);
}

static void makeStub(Function &kernel, Constant *description) {
  GlobalValue::LinkageTypes linkage = kernel.getLinkage();
  kernel.deleteBody();
  kernel.setLinkage(linkage);
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", &kernel));
  Packing packing(kernel);
  Value *pack = packing.allocate(builder);
  for (auto [argument, slot] : zip_equal(kernel.args(), packing.slots)) {
    Value *address = builder.CreateConstGEP1_64(builder.getInt8Ty(), pack, slot.offset);
    if (slot.objectBytes)
      builder.CreateMemCpy(address, {}, &argument, {}, *slot.objectBytes);
    else
      builder.CreateStore(&argument, address);
  }
  callRuntime(builder, "__hivm_stage", {description, pack});
  builder.CreateRetVoid();
}

static Constant *listParameters(const Function &kernel, Tables &tables) {
  SmallVector<Constant *> words;
  Packing packing(kernel);
  for (auto [argument, slot] : zip_equal(kernel.args(), packing.slots))
    if (argument.getType()->isPointerTy() && !slot.objectBytes && argument.hasName() &&
        !argument.getName().contains('.'))
      words.append({tables.string(argument.getName()), tables.word(slot.offset)});
  words.append(sizeof(Parameter) / 8, tables.null());
  return tables.record(words);
}

/// For a kernel with a C name, unless the host's ABI has rearranged a struct among its parameters.
static void addSignature(Function &kernel, Constant *description, Tables &tables) {
  if (kernel.hasLocalLinkage() || kernel.getName().starts_with("_Z"))
    return;
  SmallVector<Constant *> words;
  Packing packing(kernel);
  for (auto [argument, slot] : zip_equal(kernel.args(), packing.slots)) {
    if (slot.objectBytes || argument.getName().contains('.'))
      return;
    words.append({tables.word(slot.offset),
                  tables.word(kernel.getDataLayout().getTypeAllocSize(argument.getType()))});
  }
  words.append(sizeof(Signature::Argument) / 8, tables.null());
  Constant *signature = ConstantStruct::getAnon({description, tables.record(words)});
  new GlobalVariable(*kernel.getParent(), signature->getType(), true, GlobalValue::WeakAnyLinkage,
                     signature, kernel.getName() + kSignatureSuffix);
}

static Expected<Constant *> listArrays(ArrayRef<const Function *> copies, Tables &tables) {
  SmallVector<Constant *> arrays;
  for (const Function *copy : copies) {
    Reached reached = reachFrom(copy);
    for (const GlobalVariable &variable : copy->getParent()->globals()) {
      if (!variable.getAddressSpace() || !reached.contains(&variable))
        continue;
      if (variable.getAddressSpace() >= kNumSpaces)
        return errorAt(variable, "the chip has no memory with this address space");
      if (variable.hasInitializer() && !variable.getInitializer()->isNullValue() &&
          !isa<UndefValue>(variable.getInitializer()))
        return errorAt(variable, "an on-chip variable cannot have an initial value");
      arrays.push_back(tables.array(variable));
    }
  }
  arrays.push_back(tables.null());
  return tables.record(arrays);
}

// One core's copy of the device code.

static void removeMarkers(Module &module) {
  if (GlobalVariable *annotations = module.getNamedGlobal("llvm.global.annotations"))
    annotations->eraseFromParent();
  if (Function *marker = module.getFunction(kKernelTypeCall))
    for (User *call : make_early_inc_range(marker->users()))
      if (isa<CallInst>(call))
        cast<CallInst>(call)->eraseFromParent();
}

/// Everything in the result is private to it, except the entries, the functions that files share,
/// and the variables that can change, which it shares with `host`.
static Expected<std::unique_ptr<Module>> extractDevice(const Module &source, CoreKind core,
                                                       SmallVector<const Function *> kernels,
                                                       const Module &host, bool optimizes) {
  SmallVector<const Function *> roots = kernels;
  for (const Function &function : source)
    if (isShared(function) && !function.isDeclaration())
      roots.push_back(&function);
  Reached reached = reachFrom(roots);
  ValueToValueMapTy copies;
  std::unique_ptr<Module> device = CloneModule(source, copies, [&](const GlobalValue *value) {
    const auto *variable = dyn_cast<GlobalVariable>(value);
    bool isHosts = variable && !variable->isConstant() && !variable->getAddressSpace() &&
                   host.getNamedGlobal(value->getName()) &&
                   !(variable->hasInitializer() && hasOnChipAddress(variable->getInitializer()));
    return reached.contains(value) && !isHosts;
  });
  device->setModuleInlineAsm("");

  SmallVector<std::pair<Function *, std::string>> entries;
  for (const Function *kernel : kernels)
    entries.emplace_back(cast<Function>(copies[kernel]), symbolOf(*kernel, core) + ".entry");
  for (GlobalObject &object : device->global_objects()) {
    auto *function = dyn_cast<Function>(&object);
    auto *variable = dyn_cast<GlobalVariable>(&object);
    if (variable && !variable->isConstant() && !variable->getAddressSpace())
      continue;
    object.setComdat(nullptr);
    if (function && isShared(*function)) {
      function->setName(symbolOf(*function, core));
    } else if (!object.isDeclaration()) {
      object.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  // They have to outlive the removal of dead code, and the entries must not be instrumented.
  for (auto &[kernel, symbol] : entries)
    kernel->setLinkage(GlobalValue::ExternalLinkage);
  if (Error error = instrument(*device, optimizes))
    return error;
  for (auto &[kernel, symbol] : entries)
    addEntry(*kernel, symbol);
  return device;
}

static Error link(Module &host, std::unique_ptr<Module> device) {
  // A file's own variables have to be visible for the two halves to share them.
  SmallVector<std::pair<std::string, GlobalValue::LinkageTypes>> opened;
  for (const GlobalVariable &used : device->globals())
    if (GlobalVariable *own = host.getNamedGlobal(used.getName());
        own && own->hasLocalLinkage() && used.isDeclaration()) {
      opened.emplace_back(own->getName(), own->getLinkage());
      own->setLinkage(GlobalValue::ExternalLinkage);
    }
  if (Linker::linkModules(host, std::move(device)))
    return errorAt(nullptr, "the host's and the cores' copies of this file do not fit together");
  for (auto &[name, linkage] : opened)
    host.getNamedGlobal(name)->setLinkage(linkage);
  return Error::success();
}

// The whole file.

static const Function *calleeOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call ? call->getCalledFunction() : nullptr;
}

static bool isLaunch(const Function &callee) {
  return callee.getName().contains("__hivm_configure");
}

/// A kernel that is called like a function would silently do nothing.
static Error checkLaunches(const Module &host) {
  for (const Function &function : host) {
    SmallVector<const Instruction *> unlaunched;
    for (const Instruction &instruction : instructions(function)) {
      const Function *callee = calleeOf(instruction);
      if (callee && callee->hasFnAttribute(marks::kKernel))
        unlaunched.push_back(&instruction);
      else if (callee && isLaunch(*callee) && !unlaunched.empty())
        unlaunched.pop_back();
    }
    if (!unlaunched.empty() && !function.hasFnAttribute(marks::kDevice))
      return errorAt(unlaunched.front()->getDebugLoc(), "a call of a kernel needs <<<blocks>>>");
  }
  return Error::success();
}

Error lowerKernels(Module &host, Module *cube, const KernelOptions &options) {
  Module *vector = &host;
  if (options.onlyCore == CoreKind::Cube)
    cube = std::exchange(vector, nullptr);
  Tables tables(host);
  SmallVector<const Function *> onCube, onVector;
  SmallVector<std::pair<Function *, Constant *>> stubs;
  SmallVector<std::string> entries;
  for (Function *kernel : to_vector(make_pointer_range(make_filter_range(host, isKernel)))) {
    if (!kernel->getReturnType()->isVoidTy() || kernel->hasStructRetAttr() || kernel->isVarArg())
      return errorAt(*kernel, "a kernel must return void, and cannot be variadic");
    const Function *cubeCopy = cube ? cube->getFunction(kernel->getName()) : nullptr;
    Expected<Cores> cores =
        coresOf(*kernel, cubeCopy && isKernel(*cubeCopy) ? cubeCopy : nullptr, options.onlyCore);
    if (!cores)
      return cores.takeError();

    SmallVector<const Function *> copies;
    auto addCopy = [&](const Function *copy, CoreKind core) {
      copies.push_back(copy);
      (core == CoreKind::Cube ? onCube : onVector).push_back(copy);
      FunctionCallee entry =
          host.getOrInsertFunction(entries.emplace_back(symbolOf(*kernel, core) + ".entry"),
                                   kernel->getReturnType(), tables.null()->getType());
      return cast<Constant>(entry.getCallee());
    };
    Constant *vectorEntry = cores->vectors ? addCopy(kernel, CoreKind::Vector) : tables.null();
    Constant *cubeEntry = cores->cubes ? addCopy(cubeCopy, CoreKind::Cube) : tables.null();
    Expected<Constant *> arrays = listArrays(copies, tables);
    if (!arrays)
      return arrays.takeError();
    uint64_t flags = (cores->isMixed ? uint64_t(Kernel::IsMixed) : 0) |
                     (options.hasAutoSync ? uint64_t(Kernel::HasAutoSync) : 0);
    stubs.emplace_back(
        kernel,
        tables.record({tables.string(kernel->getFnAttribute(marks::kName).getValueAsString()),
                       tables.string(options.target), cubeEntry, vectorEntry,
                       tables.word(cores->vectors), tables.word(flags),
                       tables.word(Packing(*kernel).bytes), listParameters(*kernel, tables),
                       *arrays}));
  }

  SmallVector<std::unique_ptr<Module>> devices;
  for (const auto &[source, core, kernels] :
       {std::tuple(vector, CoreKind::Vector, onVector), std::tuple(cube, CoreKind::Cube, onCube)}) {
    if (!source)
      continue;
    removeMarkers(*source);
    // The vendor's headers define one in every file that includes them.
    for (GlobalVariable &variable : source->globals())
      if (variable.hasAttribute(marks::kPerCore) && variable.isStrongDefinitionForLinker() &&
          !variable.hasLocalLinkage())
        variable.setLinkage(GlobalValue::WeakAnyLinkage);
    if (Error error = extractDevice(*source, core, kernels, host, options.optimizes)
                          .moveInto(devices.emplace_back()))
      return error;
  }
  for (auto [kernel, description] : stubs) {
    makeStub(*kernel, description);
    addSignature(*kernel, description, tables);
  }
  if (Error error = checkLaunches(host))
    return error;
  for (std::unique_ptr<Module> &device : devices)
    if (Error error = link(host, std::move(device)))
      return error;
  for (const std::string &entry : entries)
    host.getFunction(entry)->setLinkage(GlobalValue::InternalLinkage);

  Constant *target = ConstantDataArray::getString(host.getContext(), options.target);
  new GlobalVariable(host, target->getType(), true, GlobalValue::WeakAnyLinkage, target,
                     "__hivm_target");
  removeDeadGlobals(host);
  return Error::success();
}

static bool isRuntimeCall(const Function &callee) {
  return callee.isDeclaration() &&
         (callee.getName().starts_with("aclrt") || callee.getName().starts_with("aclmdl"));
}

void placeHostCalls(Module &module) {
  Tables tables(module);
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const Function *callee = calleeOf(instruction);
          callee && (isLaunch(*callee) || isRuntimeCall(*callee))) {
        IRBuilder<> builder(&instruction);
        callRuntime(builder, "__hivm_at", {tables.line(instruction.getDebugLoc())});
      }
}

} // namespace hivm::cc

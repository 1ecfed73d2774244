// The JIT. It does not optimise: a kernel's scalar code is small beside the runtime calls it makes.

#include "Jit.h"
#include "Elements.h"

#include "hivm/Conversion/ScalarMath.h"
#include "hivm/Runtime/ABI.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"

#include <cmath>

using namespace llvm;

namespace hivm {

/// LLVM passes both 16-bit floats in a float register, as it does a `_Float16`.
template <typename Wide, rt::ElementType narrow>
static _Float16 truncateFloat(Wide value) {
  return bit_cast<_Float16>(uint16_t(encodeFloat(value, narrow)));
}

static float extendHalf(_Float16 value) { return readElement(&value, 0, rt::ElementType::F16); }

/// All that compiled code can call. The process's own symbols are out of its reach.
static orc::SymbolMap callableSymbols(orc::LLJIT &engine) {
  orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[engine.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                             JITSymbolFlags::Exported | JITSymbolFlags::Callable};
  };
#define HIVM_RT(name, result, parameters) add("hivm_rt_" #name, hivm_rt_##name);
#include "hivm/Runtime/ABI.def"
  for (const ScalarMathFunction &function : scalarMathFunctions())
    add(function.symbol(), function.evaluate);

  // LLVM's code generator calls these where the host has no instruction.
  using enum rt::ElementType;
  add("__extendhfsf2", extendHalf);
  add("__truncsfhf2", truncateFloat<float, F16>);
  add("__truncdfhf2", truncateFloat<double, F16>);
  add("__truncsfbf2", truncateFloat<float, BF16>);
  add("__truncdfbf2", truncateFloat<double, BF16>);
  return symbols;
}

Jit::Jit() = default;
Jit::~Jit() = default;

Expected<std::unique_ptr<Jit>> Jit::compile(mlir::ModuleOp module) {
  static const bool lacksHost = InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (lacksHost)
    return createStringError("this LLVM cannot generate code for the host");

  mlir::registerBuiltinDialectTranslation(*module.getContext());
  mlir::registerLLVMDialectTranslation(*module.getContext());
  auto context = std::make_unique<LLVMContext>();
  context->setDiscardValueNames(true);
  std::unique_ptr<Module> code =
      mlir::translateModuleToLLVMIR(module, *context, "kernel", /*disableVerification=*/true);
  if (!code)
    return createStringError("the lowered kernel has no LLVM form");
  for (llvm::Function &function : *code)
    function.setDoesNotThrow();

  auto machine = orc::JITTargetMachineBuilder::detectHost();
  if (!machine)
    return machine.takeError();
  machine->setCodeGenOptLevel(CodeGenOptLevel::None);

  std::unique_ptr<Jit> jit(new Jit);
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(std::move(*machine))
                        .setLinkProcessSymbolsByDefault(false)
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .create()
                        .moveInto(jit->engine))
    return error;
  orc::LLJIT &engine = *jit->engine;
  if (Error error = engine.getMainJITDylib().define(orc::absoluteSymbols(callableSymbols(engine))))
    return error;
  if (Error error = engine.addIRModule({std::move(code), std::move(context)}))
    return error;
  return jit;
}

Expected<Jit::Function> Jit::lookup(StringRef name) {
  auto address = engine->lookup(name);
  if (!address)
    return address.takeError();
  return address->toPtr<Function>();
}

} // namespace hivm

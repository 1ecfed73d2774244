// The lowering as passes, which also write down the table of sites.

#include "hivm/Conversion/Passes.h"

#include "hivm/Conversion/Lowering.h"
#include "hivm/Transforms/Sync.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_CONVERTHIVMTORUNTIME
#define GEN_PASS_DEF_HIVMLOWERTOLLVM
#include "hivm/Conversion/Passes.h.inc"

/// Such as "1: hivm.hir.load on MTE2, src = [?, ?, 0, 64, 1], dst = [6, 0, 0, 64, 1]".
static std::string describe(size_t id, const rt::Site &site) {
  std::string text = llvm::formatv("{0}: {1}", id, site.op);
  for (const rt::Phase &phase : site.phases)
    text += (&phase == site.phases.data() ? " on " : " then ") + std::string(name(phase.pipe));
  if (auto reason = site.attribute<std::string>("reason"); !reason.empty())
    return text + ", " + reason;
  if (site.words.empty())
    return text;

  auto words = llvm::map_to_vector(site.words, [](int64_t word) { return std::to_string(word); });
  for (unsigned index : site.dynamicWords)
    words[index] = "?";
  for (const rt::Operand &operand : site.operands) {
    size_t count = operand.rank ? rt::kViewHeaderWords + 2 * *operand.rank : 1;
    text += llvm::formatv(", {0} = [{1}]", operand.name,
                          llvm::join(ArrayRef(words).slice(operand.firstWord, count), ", "));
  }
  return text;
}

static LogicalResult lowerKernels(ModuleOp module, StringRef targetName, bool toLLVM) {
  FailureOr<Target> target = getTarget(module, targetName);
  if (failed(target) || failed(splitCores(module)))
    return failure();

  Builder builder(module.getContext());
  SmallVector<OwningOpRef<ModuleOp>> results;
  for (const Kernel &kernel : getKernels(module)) {
    LoweredKernel lowered = convertToRuntime(kernel, *target, /*computeData=*/true);
    if (toLLVM && failed(lowerToLLVM(*lowered.module)))
      return failure();
    SmallVector<Attribute> sites;
    for (auto [id, site] : llvm::enumerate(lowered.sites))
      sites.push_back(builder.getStringAttr(describe(id, site)));
    lowered.module->setName(kernel.name);
    lowered.module.get()->setAttr("hivm.sites", builder.getArrayAttr(sites));
    results.push_back(std::move(lowered.module));
  }
  module.getBody()->clear();
  for (OwningOpRef<ModuleOp> &result : results)
    module.push_back(result.release());
  return success();
}

namespace {

struct ConvertHIVMToRuntime : impl::ConvertHIVMToRuntimeBase<ConvertHIVMToRuntime> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(lowerKernels(getOperation(), targetName, /*toLLVM=*/false)))
      signalPassFailure();
  }
};

struct HIVMLowerToLLVM : impl::HIVMLowerToLLVMBase<HIVMLowerToLLVM> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(lowerKernels(getOperation(), targetName, /*toLLVM=*/true)))
      signalPassFailure();
  }
};

} // namespace
} // namespace hivm

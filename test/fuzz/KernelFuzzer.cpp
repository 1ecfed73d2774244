// Whatever passes the verifier goes through every pass and is run, and stays valid on the way.

#include "QuietContext.h"
#include "hivm/Driver/Program.h"
#include "hivm/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace hivm;

static void runPasses(mlir::ModuleOp module) {
  [[maybe_unused]] static bool registered = (registerHIVMPasses(), true);
  for (const char *pipeline :
       {"hivm-verify-sync", "hivm-split-cores", "hivm-strip-sync", "hivm-prove-sync{budget=1}",
        "hivm-insert-sync{prove=false}", "hivm-prune-sync"}) {
    mlir::PassManager passes(module.getContext());
    passes.enableVerifier(false);
    if (failed(mlir::parsePassPipeline(pipeline, passes)))
      llvm::report_fatal_error("no such pipeline");
    mlir::OwningOpRef<mlir::ModuleOp> copy = module.clone();
    if (succeeded(passes.run(*copy)) && failed(mlir::verify(*copy)))
      llvm::report_fatal_error(llvm::Twine(pipeline) + " left invalid IR");
  }
}

static llvm::Error run(mlir::ModuleOp module) {
  llvm::Expected<std::unique_ptr<Program>> program = Program::compile(module);
  if (!program)
    return program.takeError();
  std::vector<Argument> arguments;
  for (const Parameter &parameter : (*program)->parameters())
    arguments.push_back(parameter.memref ? Argument()
                                         : int64_t(parameter.type == rt::ElementType::I1 ? 1 : 3));
  RunOptions options;
  options.blocks = 2;
  options.launch.limits.steps = 2000;
  options.launch.limits.bufferBytes = 1 << 22;
  options.launch.print = [](std::string_view) {};
  return (*program)->run(arguments, options).takeError();
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (isBytecode({data, size}))
    return -1;
  ReadResult read = readModule({data, size}, "fuzz.mlir", getQuietContext());
  // Only valid kernels are worth mutating further.
  if (!read.module)
    return -1;
  runPasses(*read.module);
  if (std::string refusal = toString(run(*read.module)); refusal.starts_with("internal error"))
    llvm::report_fatal_error(refusal.c_str());
  return 0;
}

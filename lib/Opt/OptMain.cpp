// The hivm-opt command: mlir-opt's flags, around the vendor's syntax.

#include "hivm/Opt/OptMain.h"

#include "hivm/Conversion/Passes.h"
#include "hivm/Dialect/Companions/Companions.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Reports/CommandLine.h"
#include "hivm/Reports/OutputFiles.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/VendorSyntax/Input.h"
#include "hivm/VendorSyntax/Printer.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace hivm {
namespace {

enum Status : uint8_t { Success = 0, ErrorsFound = 1, Unusable = 2 };

void registerPassesAndFlags() {
  registerOptPasses();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
}

struct OptOptions {
  cl::opt<std::string> input{cl::Positional, cl::desc("<IR, bytecode or compiler log>"),
                             cl::init("-")};
  cl::opt<std::string> output{"o", cl::desc("Output file"), cl::value_desc("file"), cl::init("-")};
  cl::opt<std::string> stage{"stage", cl::value_desc("name"),
                             cl::desc("The stage of a log to read (default: the last with sync)")};
  cl::opt<bool> listStages{"list-stages", cl::desc("List the stages of a log, and stop")};
  cl::opt<std::string> target{"target", cl::value_desc("name"),
                              cl::desc("dav-2201, dav-3510 or a part, in place of the module's")};
  cl::opt<uint64_t> maxBytes{"max-input-bytes", cl::desc("Refuse a larger input"),
                             cl::init(InputLimits().maxBytes)};
  cl::opt<unsigned> maxNesting{"max-nesting", cl::desc("Refuse an input that nests deeper"),
                               cl::init(InputLimits().maxNesting)};
  cl::opt<bool> split{"split-input-file", cl::desc("Process each part between '// -----' alone")};
  cl::opt<bool> verifyDiagnostics{"verify-diagnostics",
                                  cl::desc("Check diagnostics against expected-* comments")};
  cl::opt<bool> verifyEach{"verify-each", cl::desc("Verify after each pass"), cl::init(true)};
  cl::opt<bool> allowUnregistered{"allow-unregistered-dialect",
                                  cl::desc("Accept unknown ops in generic form")};
  cl::opt<bool> emitBytecode{"emit-bytecode", cl::desc("Write bytecode instead of text")};
  cl::opt<bool> showDialects{"show-dialects", cl::desc("List the dialects, and stop")};
  PassPipelineCLParser pipeline{"", "Passes to run", "p"};

  InputLimits limits() const { return {maxBytes, maxNesting}; }
};

Status fail(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "hivm-opt") << message << '\n';
  return Unusable;
}

void listStages(const Input &input, raw_ostream &os) {
  os << "attempt     line  state     stage\n";
  for (const Stage &stage : input.stages()) {
    StringRef state = !stage.runnable ? "-" : stage.synchronized ? "runnable" : "no sync";
    os << llvm::formatv("{0,7} {1,8}  {2,-8}  {3}\n", stage.attempt, stage.line, state, stage.name);
  }
}

/// Makes the passes and the printer agree on `name`.
void retarget(ModuleOp module, StringRef name) {
  Arch arch = Target::named(name)->arch;
  if (name == StringRef(hivm::name(arch))) {
    // The module's own part is more exact, if it has one of that architecture.
    ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) { return success(); });
    if (FailureOr<Target> own = getTarget(module); succeeded(own) && own->arch == arch)
      return;
    name = hacc::getUsualPart(arch);
  }
  if (name == hacc::getTargetName(module))
    return;
  hacc::setTargetName(module, name);
  // It describes the old part.
  module->removeAttr("dlti.target_system_spec");
}

Status process(const Input &input, const OptOptions &options, MLIRContext &context,
               raw_ostream &os) {
  ReadResult read = input.read(options.stage, context);
  if (!read.module)
    return read.failedVerification ? ErrorsFound : Unusable;
  ModuleOp module = *read.module;
  if (!options.target.empty())
    retarget(module, options.target);

  PassManager passes(&context, ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
  passes.enableVerifier(options.verifyEach);
  applyDefaultTimingPassManagerCLOptions(passes);
  auto badPipeline = [](const Twine &message) { return failure(fail(message)); };
  if (failed(applyPassManagerCLOptions(passes)) ||
      failed(options.pipeline.addToPipeline(passes, badPipeline)))
    return Unusable;
  if (failed(passes.run(module)))
    return ErrorsFound;

  if (options.emitBytecode)
    return failed(writeBytecodeToFile(module, os)) ? ErrorsFound : Success;
  printForVendor(module, os);
  os << '\n';
  return Success;
}

/// Whether `text` has only comments.
bool isBlank(StringRef text) {
  return llvm::all_of(llvm::split(text, '\n'), [](StringRef line) {
    return line.trim().empty() || line.ltrim().starts_with("//");
  });
}

Status processParts(const Input &input, const OptOptions &options, MLIRContext &context,
                    raw_ostream &os) {
  if (!options.split)
    return process(input, options, context, os);
  std::string marker = std::string(kDefaultSplitMarker) + '\n';
  Status status = Success;
  size_t linesBefore = 0;
  llvm::ListSeparator separator(marker);
  for (StringRef text : llvm::split(input.text(), marker)) {
    std::string padded = std::string(linesBefore, '\n').append(text);
    linesBefore += text.count('\n') + 1;
    if (isBlank(text))
      continue;
    os << separator;
    llvm::Expected<Input> part = Input::fromBytes(padded, input.name(), options.limits());
    status = std::max(status, part ? process(*part, options, context, os)
                                   : fail(toString(part.takeError())));
  }
  return status;
}

Status run(const OptOptions &options, std::string &output) {
  llvm::raw_string_ostream os(output);
  DialectRegistry registry;
  registerInputDialects(registry);
  if (options.showDialects) {
    os << "Available Dialects: " << llvm::join(registry.getDialectNames(), ",") << '\n';
    return Success;
  }
  if (!options.target.empty() && !Target::named(options.target))
    return fail("unknown target '" + options.target +
                "': use dav-2201, dav-3510 or a part such as Ascend910B1");

  llvm::Expected<Input> input = Input::open(options.input, options.limits());
  if (!input)
    return fail(toString(input.takeError()));
  if (options.listStages) {
    listStages(*input, os);
    return Success;
  }

  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(options.allowUnregistered);
  // The source line says as much, and the whole op can be a whole kernel.
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  input->addTo(sources);
  if (!options.verifyDiagnostics) {
    SourceMgrDiagnosticHandler handler(sources, &context);
    return processParts(*input, options, context, os);
  }
  SourceMgrDiagnosticVerifierHandler handler(sources, &context);
  processParts(*input, options, context, os);
  return failed(handler.verify()) ? ErrorsFound : Success;
}

} // namespace

void registerOptPasses() {
  registerHIVMPasses();
  registerHIVMConversionPasses();
  registerCanonicalizer();
  registerCSE();
  registerSymbolDCE();
}

static int runCommand(int argc, char **argv) {
  // LLVM's flags register themselves for good, so they are made once.
  static OptOptions &options = *(registerPassesAndFlags(), new OptOptions);
  cl::ResetAllOptionOccurrences();
  if (!parseCommandLine({argv, size_t(argc)}, "Runs passes on HIVM kernels\n", llvm::errs()))
    return Unusable;

  std::string output;
  Status status = run(options, output);
  // A failure leaves an existing file as it was. The parts that did succeed are of use to tests.
  if (status != Success && !(options.split && options.output == "-"))
    return status;
  OutputFiles files;
  llvm::Error error = files.add(options.output, [&](raw_ostream &os) { os << output; });
  if (!error)
    error = files.commit();
  return error ? fail(toString(std::move(error))) : status;
}

int optMain(int argc, char **argv) {
  return runCheckingOutput("hivm-opt", [&] { return runCommand(argc, argv); });
}

} // namespace hivm

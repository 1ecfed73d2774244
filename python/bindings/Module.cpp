// Binds modules: reading, printing and running passes.

#include "Unlocked.h"

#include "hivm/Analysis/StopRequest.h"
#include "hivm/Opt/OptMain.h"
#include "hivm/VendorSyntax/Input.h"
#include "hivm/VendorSyntax/Printer.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <nanobind/stl/string.h>

namespace hivm::python {
namespace {

const char *severityName(mlir::DiagnosticSeverity severity) {
  if (severity == mlir::DiagnosticSeverity::Error)
    return "error";
  return severity == mlir::DiagnosticSeverity::Warning ? "warning" : "remark";
}

/// The Python line, where the IR has one.
mlir::FileLineColLoc shownLocation(mlir::Location location) {
  if (mlir::LocationAttr original = getOriginalLocation(location))
    if (auto line = original.findInstanceOf<mlir::FileLineColLoc>())
      return line;
  return location->findInstanceOf<mlir::FileLineColLoc>();
}

/// Prints one diagnostic with its source line.
std::string render(Context &context, mlir::Diagnostic &diagnostic) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // The printer registers itself with a context, which must not be the one that is reporting.
  mlir::MLIRContext unused(mlir::MLIRContext::Threading::DISABLED);
  mlir::SourceMgrDiagnosticHandler printer(context.sources, &unused, os);
  auto print = [&](mlir::Diagnostic &part) {
    mlir::FileLineColLoc line = shownLocation(part.getLocation());
    printer.emitDiagnostic(line ? line : part.getLocation(), part.str(), part.getSeverity());
  };
  print(diagnostic);
  llvm::for_each(diagnostic.getNotes(), print);
  return text;
}

Module read(const nb::bytes &bytes, const std::string &name, const std::string &stage) {
  auto context = std::make_shared<Context>();
  Input input =
      valueOrThrow<CompileError>(Input::fromBytes(std::string(bytes.c_str(), bytes.size()), name));
  context->sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(input.text(), name), {});
  Diagnostics diagnostics(*context);
  ReadResult result = input.read(stage, context->mlir);
  if (!result.module)
    diagnostics.fail("cannot read " + name);
  for (const Diagnostics::Entry &entry : diagnostics.entries)
    if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", entry.text.c_str()) != 0)
      throw nb::python_error();
  return {context, std::move(result.module)};
}

nb::str print(Module &module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  std::lock_guard lock(module.context->mutex);
  printForVendor(*module.op, os);
  return decode(text);
}

/// Returns the new module, or None if a pass failed, and the diagnostics.
nb::tuple runPasses(Module &module, const std::string &pipeline) {
  [[maybe_unused]] static bool registered = (registerOptPasses(), true);
  Module result{module.context};
  bool passed = false;
  std::vector<Diagnostics::Entry> said;
  runInterruptibly([&](const std::atomic<bool> &isInterrupted) {
    std::lock_guard lock(module.context->mutex);
    auto passes = mlir::PassManager::on<mlir::ModuleOp>(&module.context->mlir,
                                                        mlir::PassManager::Nesting::Implicit);
    std::string complaint;
    llvm::raw_string_ostream os(complaint);
    if (failed(mlir::parsePassPipeline(pipeline, passes, os)))
      throw std::invalid_argument(complaint);

    stopRequest = &isInterrupted;
    Diagnostics diagnostics(*module.context);
    result.op = module.op->clone();
    passed = succeeded(passes.run(*result.op));
    said = std::move(diagnostics.entries);
  });
  nb::list entries;
  for (const Diagnostics::Entry &entry : said)
    entries.append(nb::make_tuple(entry.severity, decode(entry.message), decode(entry.file),
                                  entry.line, entry.column, decode(entry.text)));
  return nb::make_tuple(passed ? nb::cast(std::move(result)) : nb::none(), entries);
}

} // namespace

Context::Context() : mlir(mlir::MLIRContext::Threading::DISABLED) {
  mlir::DialectRegistry registry;
  registerInputDialects(registry);
  mlir.appendDialectRegistry(registry);
  mlir.printOpOnDiagnostic(false);
}

Diagnostics::Diagnostics(Context &context) : context(context) {
  handler = context.mlir.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
    Entry &entry = entries.emplace_back(severityName(diagnostic.getSeverity()), diagnostic.str());
    entry.text = render(this->context, diagnostic);
    if (mlir::FileLineColLoc line = shownLocation(diagnostic.getLocation())) {
      entry.file = line.getFilename().str();
      entry.line = line.getLine();
      entry.column = line.getColumn();
    }
  });
}

Diagnostics::~Diagnostics() { context.mlir.getDiagEngine().eraseHandler(handler); }

void Diagnostics::fail(const std::string &fallback) const {
  std::string text;
  for (const Entry &entry : entries)
    text += entry.text;
  throw CompileError(text.empty() ? fallback : llvm::StringRef(text).rtrim().str());
}

void bindModule(nb::module_ &extension) {
  nb::class_<Module>(extension, "Module").def("text", print).def("run_passes", runPasses);
  extension.def("read", read);
}

} // namespace hivm::python

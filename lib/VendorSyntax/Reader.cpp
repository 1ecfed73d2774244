// Parses one stage of a log, or bytecode, into a verified module.

#include "Reader.h"

#include "Differences.h"
#include "Locations.h"
#include "Text.h"
#include "TextIndex.h"
#include "hivm/Dialect/Companions/Companions.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hivm::syntax {
namespace {

constexpr StringLiteral kHowToDump =
    "to get IR that can be checked, run bishengir-compile with "
    "--mlir-print-ir-before=convert-hivm-to-std and keep its standard error";

/// While it lives, attributes of dialects that we lack parse as text. Their ops are still refused.
class TolerantParsing {
public:
  explicit TolerantParsing(MLIRContext &context)
      : context(context), wasAllowed(context.allowsUnregisteredDialects()),
        handler(&context, reword) {
    context.allowUnregisteredDialects();
  }
  ~TolerantParsing() { context.allowUnregisteredDialects(wasAllowed); }

private:
  /// MLIR's message for an op of an unknown dialect is advice to the tool's authors.
  static LogicalResult reword(Diagnostic &diagnostic) {
    std::string message = diagnostic.str();
    if (StringRef(message).starts_with("Dialect `")) {
      StringRef op = StringRef(message).split("custom op '").second.split('\'').first;
      diagnostic = Diagnostic(diagnostic.getLocation(), diagnostic.getSeverity());
      diagnostic << Twine("custom op '") + op + "' is unknown";
      if (llvm::is_contained({"bufferization", "hfusion", "linalg", "tensor"}, op.split('.').first))
        diagnostic.attachNote() << "it belongs to an early stage; " << kHowToDump;
    }
    return failure();
  }

  MLIRContext &context;
  bool wasAllowed;
  ScopedDiagnosticHandler handler;
};

/// Returns the module that `block` holds, or a new one around its ops.
OwningOpRef<ModuleOp> takeModule(Block &block, Location location) {
  if (llvm::hasSingleElement(block))
    if (auto module = dyn_cast<ModuleOp>(block.front());
        module && module->getNumRegions() == 1 && llvm::hasNItemsOrLess(module->getRegion(0), 1)) {
      // In generic form, a module all of whose functions were left out has no block.
      if (module->getRegion(0).empty())
        module->getRegion(0).emplaceBlock();
      module->remove();
      return module;
    }
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  module->getBody()->getOperations().splice(module->getBody()->end(), block.getOperations());
  return module;
}

LogicalResult checkOpsAreKnown(ModuleOp module) {
  if (module.getContext()->allowsUnregisteredDialects())
    return success();
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (op->isRegistered())
      return success();
    return emitError(op->getLoc()) << "op '" << op->getName() << "' is unknown";
  });
  return failure(result.wasInterrupted());
}

/// Triton's own dump has the kernel alone, but its calls say which callees are vector functions.
void declareVectorFunction(ModuleOp module, func::CallOp call) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto callee =
      func::FuncOp::create(builder, call.getLoc(), call.getCallee(), call.getCalleeType());
  callee.setPrivate();
  callee->setAttr(kVectorFunctionMark, builder.getUnitAttr());
}

/// Any other missing callee is a fault of the dump, which the verifier would blame on the kernel.
LogicalResult checkCalleesAreDefined(ModuleOp module) {
  llvm::DenseSet<Attribute> defined;
  SmallVector<func::CallOp> calls;
  module.walk([&](Operation *op) {
    if (isa<FunctionOpInterface>(op))
      defined.insert(op->getAttr(SymbolTable::getSymbolAttrName()));
    else if (auto call = dyn_cast<func::CallOp>(op); call && call.getCalleeAttr())
      calls.push_back(call);
  });
  for (func::CallOp call : calls) {
    if (defined.contains(call.getCalleeAttr().getAttr()))
      continue;
    if (call->hasAttr(kVectorFunctionMark)) {
      declareVectorFunction(module, call);
      defined.insert(call.getCalleeAttr().getAttr());
      continue;
    }
    InFlightDiagnostic error = emitError(call.getLoc(), describeMissing(call.getCallee()));
    error.attachNote() << kHowToDump;
    return error;
  }
  return success();
}

} // namespace

Location Reader::locate(const char *position) const {
  StringRef before = text.take_front(position - text.begin());
  size_t lineStart = before.rfind('\n') + 1;
  return FileLineColLoc::get(&context, name, before.count('\n') + 1, before.size() - lineStart + 1);
}

OwningOpRef<ModuleOp> Reader::parse(const Dump &dump, function_ref<bool(const Definition &)> keep) {
  // Empty lines in front give the parser the log's own line numbers.
  size_t padding = dump.textLine - 1;
  std::string source = std::string(padding, '\n').append(dump.text);
  auto omit = [&](StringRef range) {
    blank({source.data() + padding + (range.begin() - dump.text.begin()), range.size()});
  };
  llvm::for_each(dump.noise, omit);
  for (const Definition &definition : dump.definitions)
    if (!keep(definition))
      omit(definition.text);

  if (std::optional<TextFault> fault = findParserHazard(source, limits)) {
    emitError(locate(dump.text.begin() + (fault->position - source.data() - padding)),
              fault->message);
    return nullptr;
  }

  source = upgradeText(source);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source, name), SMLoc());
  TolerantParsing tolerant(context);
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(sources, &block, ParserConfig(&context, /*verifyAfterParse=*/false),
                                options.keepInputLocations ? &state : nullptr)))
    return nullptr;
  attachInputLocations(state, sources);
  if (options.index)
    options.index->add(state, sources);
  return takeModule(block, FileLineColLoc::get(&context, name, dump.line, 1));
}

OwningOpRef<ModuleOp> Reader::assemble(const StageText &stage) {
  OwningOpRef<ModuleOp> module;
  if (stage.header) {
    module = parse(*stage.header, [](const Definition &) { return false; });
    if (!module)
      return nullptr;
  } else {
    module = ModuleOp::create(FileLineColLoc::get(&context, name, stage.parts[0].dump->line, 1));
    inferTarget(*module, stage);
  }

  llvm::MapVector<const Dump *, llvm::SmallPtrSet<const Definition *, 4>> wanted;
  for (Part part : stage.parts)
    wanted[part.dump].insert(part.definition);
  for (auto &[dump, definitions] : wanted) {
    OwningOpRef<ModuleOp> piece = parse(
        *dump, [&](const Definition &definition) { return definitions.contains(&definition); });
    if (!piece)
      return nullptr;
    Block *body = module->getBody();
    body->getOperations().splice(body->end(), piece->getBody()->getOperations());
  }
  return module;
}

/// The default target would misjudge a dav-3510 kernel.
static void guessChip(ModuleOp module, StringRef function) {
  if (!function.contains("#hivm.vf_mode<") && !function.contains(kVectorFunctionMark))
    return;
  hacc::setTargetName(module, hacc::getUsualPart(Arch::Dav3510));
  module->setAttr(kGuessedPartAttr, UnitAttr::get(module.getContext()));
}

/// Bare functions name no target.
void Reader::inferTarget(ModuleOp module, const StageText &stage) {
  // The compiler repeats its command line when it fails.
  StringRef named = text.split(" --target=").second.take_while([](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '-';
  });
  if (named.starts_with("Ascend") && Target::named(named))
    return hacc::setTargetName(module, named);
  for (Part part : stage.parts)
    guessChip(module, part.definition->text);
}

ReadResult Reader::finish(OwningOpRef<ModuleOp> module) {
  if (!module || failed(upgradeOps(*module)) || failed(checkOpsAreKnown(*module)) ||
      failed(checkCalleesAreDefined(*module)))
    return {};
  upgradeViews(*module);
  upgradeGathers(*module);
  if (failed(verify(*module)))
    return {nullptr, /*failedVerification=*/true};
  return {std::move(module)};
}

ReadResult Reader::readStage(const StageText &stage) {
  if (stage.obstacle) {
    emitError(locate(stage.obstacle->position), stage.obstacle->message).attachNote() << kHowToDump;
    return {};
  }
  if (!stage.whole)
    return finish(assemble(stage));
  OwningOpRef<ModuleOp> module = parse(*stage.whole, [](const Definition &) { return true; });
  if (module && !stage.whole->isModule)
    guessChip(*module, stage.whole->text);
  return finish(std::move(module));
}

ReadResult Reader::readBytecode(StringRef bytes) {
  Location start = FileLineColLoc::get(&context, name, 1, 1);
  // Bytecode stores an op's properties by position, so another build's would be misread.
  // The producer's name follows the four bytes of magic and one of version.
  StringRef producer = bytes.substr(5, 32).take_while(llvm::isPrint);
  if (!producer.starts_with("MLIR" + std::to_string(LLVM_VERSION_MAJOR))) {
    InFlightDiagnostic error = emitError(start);
    error << "this bytecode was written by '" << producer << "', whose encoding of ops differs";
    error.attachNote() << "turn it into text with the vendor's tool: bishengir-opt " << name;
    return {};
  }

  Block block;
  {
    TolerantParsing tolerant(context);
    if (failed(readBytecodeFile(llvm::MemoryBufferRef(bytes, name), &block,
                                ParserConfig(&context, /*verifyAfterParse=*/false))))
      return {};
  }
  return finish(takeModule(block, start));
}

} // namespace hivm::syntax

// Reads what users bring: a module, bare functions, bytecode, or a raw log of the vendor's
// compiler.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace hivm {

struct Edit;

namespace syntax {
class TextIndex;
} // namespace syntax

/// Registers the dialects that the vendor's bufferized IR uses. Each loads on its first use.
void registerInputDialects(mlir::DialectRegistry &registry);

struct InputLimits {
  uint64_t maxBytes = uint64_t(1) << 30;
  /// Of regions, types, attributes and locations together.
  unsigned maxNesting = 256;
};

/// The program as it stood before or after one pass. A file that is not a log has one stage.
struct Stage {
  /// Unique in its log: `cse`, `cse#2` if the pass ran more than once, or `before:cse`.
  std::string name;
  /// The pass's flag; empty if the file is not a log.
  std::string pass;
  /// Whether this is the pass's input rather than its output.
  bool before = false;
  /// From 1. The vendor's compiler starts again after a failure.
  unsigned attempt = 1;
  /// The line of its first banner.
  unsigned line = 1;
  /// Whether the compiler had inserted sync by then.
  bool synchronized = false;
  /// Whether it is complete, bufferized, and not yet lowered to library calls.
  bool runnable = false;
};

struct ReadOptions {
  /// MLIR forgets where an op stands in the file if the text gives it a `loc(...)`. This keeps
  /// both, for `getInputLocation` and `getOriginalLocation`.
  bool keepInputLocations = true;
  /// Is told how the text spells each op, for a `TextEditor`.
  syntax::TextIndex *index = nullptr;
};

/// The module, or why there is none. The details have gone to the context's diagnostic engine.
struct ReadResult {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// With no module: whether it was read and the verifier rejected it, rather than unreadable.
  bool failedVerification = false;
};

/// The text of one file, and an index of its stages. Nothing is parsed until `read`.
class Input {
public:
  /// Reads a file; "-" is standard input.
  static llvm::Expected<Input> open(llvm::StringRef path, InputLimits limits = {});
  /// `name` is the file name that locations carry.
  static llvm::Expected<Input> fromBytes(std::string bytes, llvm::StringRef name,
                                         InputLimits limits = {});
  Input(Input &&) noexcept;
  Input &operator=(Input &&) noexcept;
  ~Input();

  llvm::StringRef name() const;
  /// As UTF-8 with LF line ends, and the file's own line numbers. Empty for bytecode.
  llvm::StringRef text() const;
  /// The file with `edits`, which are in the order of its text. Other lines keep their bytes,
  /// except that UTF-16 becomes UTF-8.
  std::string edited(llvm::ArrayRef<Edit> edits) const;
  /// Lets diagnostics quote `text`. The input has to outlive `sources`.
  void addTo(llvm::SourceMgr &sources) const;

  /// Whether it is a `.ttadapter`, which the vendor's compiler has yet to compile.
  bool isCompilerInput() const;

  /// In the order of the pipeline, attempt by attempt.
  llvm::ArrayRef<Stage> stages() const;

  /// Parses and verifies one of `stages`. One that is not runnable gets an error that says why.
  ReadResult read(const Stage &stage, mlir::MLIRContext &context, ReadOptions options = {}) const;
  /// The same by name. A pass's flag stands for its last runnable stage, and "" for the last
  /// stage that is runnable and synchronized.
  ReadResult read(llvm::StringRef stageName, mlir::MLIRContext &context,
                  ReadOptions options = {}) const;

private:
  struct Impl;
  explicit Input(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl;
};

/// `Input::fromBytes` and `read` in one step.
ReadResult readModule(llvm::StringRef bytes, llvm::StringRef name, mlir::MLIRContext &context,
                      llvm::StringRef stageName = "");

/// Where an op stands in the file that was read, or null if that is not known.
mlir::FileLineColLoc getInputLocation(mlir::Location location);
/// What the text's `loc(...)` said of an op, usually a Python line, or null if it said nothing.
mlir::LocationAttr getOriginalLocation(mlir::Location location);

} // namespace hivm

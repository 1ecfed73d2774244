// What the files of the extension share. Each file binds one subject.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

#include <nanobind/nanobind.h>

#include <mutex>

namespace hivm::python {

namespace nb = nanobind;

/// Owns a module's IR and the text that its diagnostics quote.
struct Context {
  Context();

  mlir::MLIRContext mlir;
  llvm::SourceMgr sources;
  /// Passes run without the GIL, so whoever uses the two holds this. Its holder never waits for the
  /// GIL.
  std::mutex mutex;
};

struct Module {
  std::shared_ptr<Context> context;
  mlir::OwningOpRef<mlir::ModuleOp> op;
};

/// Becomes `hivm.CompileError`.
struct CompileError : std::runtime_error {
  using runtime_error::runtime_error;
};

template <typename Exception, typename T>
T valueOrThrow(llvm::Expected<T> value) {
  if (!value)
    throw Exception(llvm::toString(value.takeError()));
  return std::move(*value);
}

/// Collects the diagnostics of a context while it lives.
class Diagnostics {
public:
  struct Entry {
    std::string severity, message, file;
    unsigned line = 0, column = 0;
    /// With its source line and notes, as the tools print it.
    std::string text;
  };

  explicit Diagnostics(Context &context);
  ~Diagnostics();

  /// Throws a `CompileError` of everything collected, or else of `fallback`.
  [[noreturn]] void fail(const std::string &fallback) const;

  std::vector<Entry> entries;

private:
  Context &context;
  uint64_t handler;
};

/// Text from a user's file need not be valid UTF-8.
inline nb::str decode(llvm::StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void bindBuilder(nb::module_ &extension);
void bindLedger(nb::module_ &extension);
void bindModule(nb::module_ &extension);
void bindProgram(nb::module_ &extension);
void bindTools(nb::module_ &extension);

} // namespace hivm::python

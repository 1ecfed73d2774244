// A kernel that is verified, lowered and compiled, and can be run any number of times.

#pragma once

#include "hivm/Reports/Ruling.h"
#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/Launch.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace hivm {

struct Parameter {
  enum class Role : uint8_t { User, FftsAddress, Workspace, Lock };

  /// As the IR names it, without the `%`.
  std::string name;
  Role role = Role::User;
  rt::ElementType type = rt::ElementType::I64;
  /// Null for a scalar.
  mlir::MemRefType memref;
  /// The kernel reads a dynamic size of this buffer, so it cannot be left to grow.
  bool needsShape = false;

  /// Such as "6 (%n: i32)".
  std::string describe(size_t position) const;
};

struct BufferArgument {
  std::shared_ptr<rt::Buffer> buffer;
  /// Row-major. Empty if unknown.
  std::vector<int64_t> shape;
  /// Where the argument starts. Arguments that overlap have to share one buffer.
  int64_t byteOffset = 0;
};

/// An argument with no value gets the default for its parameter, if that has one.
using Argument = std::variant<std::monostate, int64_t, double, BufferArgument>;

struct CompileOptions {
  /// An architecture or a part. Empty means the module's.
  std::string target;
  /// Needed only if the module holds several kernels.
  std::string entry;
  /// If false, skips the arithmetic that no branch or address depends on.
  bool computeData = true;
};

struct RunOptions {
  /// Fills the last three arguments.
  std::optional<std::array<int64_t, 3>> grid;
  /// By default the grid's size, capped at the cores if the kernel loops over blocks itself.
  std::optional<int64_t> blocks;
  /// Limits and callbacks. The program fills in the rest.
  rt::Launch launch;
  /// The positions of the arguments whose values the caller will look at, if not all. The run is
  /// incomplete if one of those holds data that could not be computed.
  std::optional<std::vector<size_t>> inspected;
};

class Program {
public:
  /// Leaves `module` as it was. Illegal sync is no failure here: every run reports it. A failure
  /// that has a location goes to the context's diagnostics as well.
  static llvm::Expected<std::unique_ptr<Program>> compile(mlir::ModuleOp module,
                                                          const CompileOptions &options = {});
  ~Program();

  const std::string &name() const;
  const Target &target() const;
  /// Its name and chip, by which a ledger knows it.
  Subject subject() const;
  /// A remark that points at the kernel's function.
  rt::Remark remark(std::string message) const;
  llvm::ArrayRef<Parameter> parameters() const;
  /// What the events of a timeline refer to.
  std::span<const rt::Site> sites() const;
  /// False if its sync is illegal. `run` then reports that, whatever the arguments.
  bool canRun() const;

  /// A buffer for a parameter, which grows unless its size is static. A workspace holds garbage,
  /// and any other zeros.
  llvm::Expected<BufferArgument> makeBuffer(size_t position, const rt::Limits &limits = {}) const;

  /// Takes an argument for each parameter, and fills in the defaults, so that the caller can read
  /// every buffer afterwards. Fails only on wrong usage. Several threads may run one program.
  llvm::Expected<rt::Report> run(llvm::MutableArrayRef<Argument> arguments,
                                 const RunOptions &options = {}) const;

private:
  struct Impl;
  explicit Program(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace hivm

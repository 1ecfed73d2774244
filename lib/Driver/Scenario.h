// One launch as the command line describes it: its arguments, and what to do with its buffers.

#pragma once

#include "hivm/Driver/Npy.h"
#include "hivm/Driver/Program.h"

#include "llvm/Support/MemoryBuffer.h"

namespace hivm {

/// The values of `--arg`, `--expect`, `--out` and `--sweep`, as typed.
struct ScenarioFlags {
  std::vector<std::string> arguments, expectations, outputs, sweeps;
  std::optional<double> rtol, atol;
};

struct NpyFile {
  static llvm::Expected<NpyFile> open(llvm::StringRef path, const Parameter &parameter,
                                      size_t position);

  std::shared_ptr<llvm::MemoryBuffer> bytes;
  NpyArray array;
};

/// An inclusive range of values for an integer argument.
struct SweepRange {
  size_t position;
  int64_t first, last;
};

class Scenario {
public:
  static llvm::Expected<Scenario> parse(const Program &program, const ScenarioFlags &flags);

  /// Fresh buffers each time, so that runs share nothing.
  llvm::Expected<std::vector<Argument>> makeArguments(const rt::Limits &limits) const;
  /// The arguments that are saved or compared.
  std::vector<size_t> inspected() const;
  /// After a run: adds the mismatches.
  void check(llvm::ArrayRef<Argument> arguments, rt::Report &report) const;
  /// Each `--out` file, with an array that refers to the argument's buffer.
  std::vector<std::pair<std::string, NpyArray>> outputsOf(llvm::ArrayRef<Argument> arguments) const;

  std::vector<SweepRange> sweeps;

private:
  /// The words of a buffer's first elements.
  using Elements = std::vector<int64_t>;
  using Value = std::variant<std::monostate, int64_t, double, Elements, NpyFile>;

  explicit Scenario(const Program &program) : program(&program) {}
  llvm::Expected<Value> parseValue(size_t position, llvm::StringRef text) const;

  const Program *program;
  std::vector<Value> values;
  std::vector<std::pair<size_t, NpyFile>> expectations;
  std::vector<std::pair<size_t, std::string>> outputs;
  std::optional<double> rtol, atol;
};

} // namespace hivm

// Any lines are refused as values of `--arg` and `--sweep`, or become a kernel's arguments.

#include "QuietContext.h"
#include "Scenario.h"

using namespace hivm;

constexpr llvm::StringLiteral kKernel = R"(
func.func @k(%n: i32, %bit: i1, %byte: ui8, %wide: i64, %i: index, %scale: f32, %half: bf16,
             %x: memref<?xf32>, %few: memref<3xi16>, %bits: memref<?xi1>, %tiny: memref<5xi4>,
             %tile: memref<2x2xf8E4M3FN>, %big: memref<?xui64>, %none: memref<0xf64>) {
  return
})";

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static ReadResult read = readModule(kKernel, "k.mlir", getQuietContext());
  static std::unique_ptr<Program> program = cantFail(Program::compile(*read.module));
  llvm::StringRef text(data, size);
  // It would open a file.
  if (text.contains('@'))
    return -1;
  ScenarioFlags flags;
  for (llvm::StringRef line : split(text, '\n'))
    (line.consume_front("sweep ") ? flags.sweeps : flags.arguments).push_back(line.str());
  llvm::Expected<Scenario> scenario = Scenario::parse(*program, flags);
  consumeError(scenario ? scenario->makeArguments({}).takeError() : scenario.takeError());
  return 0;
}

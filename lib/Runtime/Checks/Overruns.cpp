// `overrun`: an access that leaves its own buffer, but not its memory.

#include "Machine/Machine.h"

namespace hivm::rt {

void Overruns::report(RunningInstruction &instruction, const Touched &touched) {
  // The compiler's own views do it routinely, into padding that it has planned.
  bool isError = instruction.site->attribute<int64_t>(sem::kBuiltinAttribute);
  if (!isError && !machine.launch.reportsOverruns)
    return;
  // Whole blocks are the least that any buffer takes.
  auto [low, high] = touched.allocation;
  if (ByteRange{low, sem::roundUp(high, kBlockBytes).raw()}.contains(touched.bounds))
    return;
  const Buffer &buffer = *touched.memory.buffer;
  Finding *finding = instruction.reportIn(
      buffer, isError ? FindingKind::Overrun : FindingKind::ViewOverrun,
      cat(instruction.site->name(), touched.kind == AccessKind::Read ? " reads " : " writes ",
          describe(buffer, touched.bounds), ", but its buffer is ",
          describe(buffer, touched.allocation)));
  if (finding)
    machine.reporter.explain(*finding, {buffer, low});
}

} // namespace hivm::rt

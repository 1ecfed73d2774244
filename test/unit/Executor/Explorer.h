// A reference for the executor that has no clocks: it tries every interleaving of a small program,
// and calls it a race when two conflicting accesses are ever in flight together.

#pragma once

#include "hivm/Runtime/Report.h"

namespace hivm::rt::test {

struct Step {
  enum class Kind : uint8_t { Access, Set, Wait, Barrier, CrossSet, CrossWait };
  Kind kind;
  /// An index into the program's cores.
  size_t core;
  /// The pipe that runs it.
  Pipe pipe;
  /// For a flag, the pipe at the other end.
  Pipe partner = Pipe::S;
  int id = 0;
  CrossCoreMode mode = CrossCoreMode::IntraBlock;

  AccessKind access = AccessKind::Read;
  Space space = Space::GM;
  /// `rows` runs of `width` bytes, `stride` apart, all within the first 64 bytes.
  int start = 0, width = 0, rows = 0, stride = 0;
};

struct SmallProgram {
  Arch arch;
  std::vector<CoreId> cores;
  /// At most 32. Those of one core are in its program order.
  std::vector<Step> steps;
};

/// What some interleaving shows.
struct Outcome {
  bool race = false;
  bool deadlock = false;
  /// Looked for only if no interleaving hangs.
  bool doubleSet = false, flagLeak = false, counterLeak = false;

  bool operator==(const Outcome &) const = default;
};

Outcome explore(const SmallProgram &program);

} // namespace hivm::rt::test

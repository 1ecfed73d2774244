// How long one instruction takes.

#pragma once

#include "hivm/Semantics/Description.h"
#include "hivm/Target/Timing.h"

namespace hivm::rt {

/// What an instruction has moved.
struct Traffic {
  double gmBytes = 0, readBytes = 0, writtenBytes = 0;
  /// The accesses on the chip.
  unsigned accesses = 0;
  /// Set by an instruction that counts its own.
  std::optional<double> cycles;

  void add(Space space, AccessKind kind, double bytes) {
    (space == Space::GM ? gmBytes : kind == AccessKind::Read ? readBytes : writtenBytes) += bytes;
    accesses += space != Space::GM;
  }
};

struct Cost {
  /// For which it occupies its pipe, and after those until it is complete.
  double cycles, latency;
};

/// `gmRate` is the bytes a cycle that one pipe gets of GM.
Cost costOf(const Timing &timing, double gmRate, Pipe pipe, const sem::Effort &effort,
            const Traffic &traffic);

} // namespace hivm::rt

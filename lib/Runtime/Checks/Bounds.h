// `out-of-bounds`. It is no observer, since an access that fails it is not made.

#pragma once

#include "Machine/RunningInstruction.h"

namespace hivm::rt {

inline bool isWithin(const Memory &memory, ByteRange bounds) {
  return bounds.low >= 0 && bounds.high <= memory.limit.value_or(memory.buffer->size());
}

/// For bytes that are not within the memory. True if it could grow to hold them.
bool growOrReport(Machine &machine, RunningInstruction &instruction, Memory &memory,
                  ByteRange bounds, AccessKind kind);
[[gnu::cold]] void reportWildAddress(RunningInstruction &instruction, const Memory &memory,
                                     AccessKind kind);

} // namespace hivm::rt

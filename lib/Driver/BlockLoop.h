// The loop with which a kernel goes over the grid itself, from its block's index.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

namespace hivm {

struct BlockLoop {
  /// The number of cores that the kernel was compiled for, if the loop shows it.
  std::optional<int> cores;
};

/// The vendor's automatic blockifying makes it.
std::optional<BlockLoop> findBlockLoop(const Kernel &kernel);

} // namespace hivm

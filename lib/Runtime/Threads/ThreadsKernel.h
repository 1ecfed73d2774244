// Runs the body of a site of `kThreadsOp`.

#pragma once

#include "hivm/Runtime/Kernel.h"
#include "hivm/Runtime/Threads.h"

namespace hivm::rt {

std::unique_ptr<Kernel> makeThreadsKernel();

/// The core whose V is running a SIMT function on this thread, or null. It need not be the core
/// whose program is running.
const CoreId *coreOfThreads();

} // namespace hivm::rt

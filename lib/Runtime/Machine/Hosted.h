// Runs an instruction whose body is the host's own code.

#pragma once

#include "hivm/Runtime/HostProgram.h"
#include "hivm/Runtime/Kernel.h"

namespace hivm::rt {

std::unique_ptr<Kernel> makeHostedKernel();

} // namespace hivm::rt

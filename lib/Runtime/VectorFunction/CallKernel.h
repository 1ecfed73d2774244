// The kernel of a call of a vector function.

#pragma once

#include "hivm/Runtime/Kernel.h"

namespace hivm::rt::vf {

/// For a site whose `body` is set.
std::unique_ptr<Kernel> makeCallKernel(const Site &site, std::span<const Site> sites);

} // namespace hivm::rt::vf

// The values of the small floats that only C++ has, beside those of IR.

#pragma once

#include "../Numbers.h"
#include "hivm/Semantics/Builtins.h"

namespace hivm::rt {

double decodeFloat(sem::cce::Format format, uint64_t bits);
/// hif8 always rounds to the nearest, and a tie away from zero.
uint64_t encodeFloat(sem::cce::Format format, double value, Conversion how = {});

} // namespace hivm::rt

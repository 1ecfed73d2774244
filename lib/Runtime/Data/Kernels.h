// The table of ops that have arithmetic.

#pragma once

#include <string_view>

namespace hivm::rt {

/// What is modelled of the op with this full name, for the manual. Empty if it has no arithmetic.
std::string_view describeArithmetic(std::string_view op);

} // namespace hivm::rt

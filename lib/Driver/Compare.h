// Where, and by how much, a buffer differs from what was expected.

#pragma once

#include "hivm/Driver/Npy.h"
#include "hivm/Runtime/Buffer.h"

namespace hivm {

/// Empty if every element is within `atol + rtol * |expected|`; each defaults by type. Otherwise
/// how many differ, and then the details.
std::vector<std::string> compare(const rt::Buffer &buffer, rt::ElementType type,
                                 const NpyArray &expected, std::optional<double> rtol,
                                 std::optional<double> atol);

} // namespace hivm

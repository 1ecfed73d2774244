// Where reports point.

#pragma once

#include "hivm/Runtime/Report.h"

#include "mlir/IR/Location.h"

namespace hivm {

/// At the Python line if the IR carries one, and then with the line of IR too.
rt::Remark remarkAt(mlir::Location location, std::string message = {});

/// The user's calls that a front end has inlined the op through, innermost first.
std::vector<rt::Location> callersOf(mlir::Location location);

} // namespace hivm

// Where reports point.

#pragma once

#include "hivm/Runtime/Report.h"

#include "mlir/IR/Location.h"

namespace hivm {

/// At the Python line if the IR carries one, and then with the line of IR too.
rt::Remark remarkAt(mlir::Location location, std::string message = {});

} // namespace hivm

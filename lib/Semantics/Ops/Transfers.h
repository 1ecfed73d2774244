// What the transfers that keep a layout share with those that change it.

#pragma once

#include "../Decoders.h"

namespace hivm::sem {

/// The op of an atomic write to `to`, if the control register makes it one.
std::optional<AtomicOp> atomicByControl(Describer &describer, const Region &to);

/// Makes the work's writes atomic, and returns their kind.
AccessKind combineWith(Work &work, std::optional<AtomicOp> op, ElementType type);

} // namespace hivm::sem

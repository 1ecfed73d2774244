// Two accesses that the prover could not keep apart, in terms of the IR.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

namespace hivm {

/// One operand of a data op, of a scalar load or store, or of a call of a vector function.
struct MemoryUse {
  mlir::OpOperand *operand;
  /// Its place in `DataOp::getPhases()`; 0 for other ops.
  unsigned phase;
  CoreKind core;
  Pipe pipe;
  AccessKind kind;
  Space space;

  mlir::Operation *op() const { return operand->getOwner(); }
  bool operator==(const MemoryUse &) const = default;
};

/// Two uses that may touch the same bytes, at least one of them writing, with nothing to order
/// them. Uses on a pipe that orders itself are never such a pair.
struct Conflict {
  /// On one core, in the order of issue. Across cores, in the order of some schedule.
  MemoryUse earlier;
  MemoryUse later;
  /// The outermost loop around `earlier` that begins an iteration between the two, or null. A pair
  /// is listed once for each loop that can carry it.
  mlir::Operation *carrier;
  /// On some path the offsets show an overlap, as opposed to not ruling one out.
  bool overlaps;
  /// The uses are on different cores, which may be the two vector cores of a block.
  bool crossesCores;

  bool isBetweenVectorCores() const { return crossesCores && earlier.core == later.core; }
  bool operator==(const Conflict &) const = default;
};

} // namespace hivm

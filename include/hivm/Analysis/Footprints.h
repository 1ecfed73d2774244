// What memory each op of a kernel can touch, and which ops can touch the same.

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

  bool operator==(const Conflict &) const = default;
};

/// The bytes from `begin` up to `end` of a buffer. A strided footprint has gaps within them.
struct ByteRange {
  /// For an on-chip address, 0. Each argument and allocation has a number of its own, and memory
  /// that could be any has a negative one.
  int64_t buffer;
  /// Absent where there is no bound.
  std::optional<int64_t> begin;
  std::optional<int64_t> end;

  bool operator==(const ByteRange &) const = default;
};

/// Follows views, selects, multi-buffers, loop-carried memrefs and the bodies of vector functions
/// along every path of a kernel, whatever sync it has. Every answer errs towards overlap, under
/// the assumptions of a proof (see docs/prover.md). Changing the kernel invalidates it.
class Footprints {
public:
  Footprints(const Kernel &kernel, const Target &target);

  /// An op that is not modelled or that was too costly, and why. If there is one, the answers below
  /// may lack entries.
  mlir::Operation *obstacle() const { return obstacleOp; }
  llvm::StringRef obstacleReason() const { return reason; }

  /// The uses that some path reaches, in program order.
  llvm::ArrayRef<MemoryUse> uses() const { return allUses; }
  /// Where a use can lie: one range for each slot of a multi-buffer. Sorted.
  llvm::ArrayRef<ByteRange> rangesOf(const MemoryUse &use) const;
  /// The pairs that sync has to order, leaving out only what ops order within themselves.
  llvm::ArrayRef<Conflict> conflicts() const { return allConflicts; }

private:
  mlir::Operation *obstacleOp = nullptr;
  std::string reason;
  std::vector<MemoryUse> allUses;
  std::vector<Conflict> allConflicts;
  llvm::DenseMap<std::pair<mlir::OpOperand *, unsigned>, llvm::SmallVector<ByteRange, 2>> ranges;
};

} // namespace hivm

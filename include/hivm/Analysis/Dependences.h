// The orders that one core's program needs and its sync does not give.

#pragma once

#include "hivm/Analysis/Prover.h"

namespace hivm {

/// Dependences that span more iterations are said to span this many.
inline constexpr unsigned kMaxDistance = 4;

/// The part of an op that runs on one pipe.
struct Step {
  mlir::Operation *op;
  /// Its place in `DataOp::getPhases()`; 0 for other ops.
  unsigned phase;
  Pipe pipe;
};

/// A value in the body of `loop` that picks the slot of a multi-buffer. It is one of `count`
/// consecutive integers.
struct SlotKey {
  mlir::Operation *loop;
  mlir::Value value;
  int64_t first;
  unsigned count;
  /// That holds only under the conditions around its definition, so it cannot be moved.
  bool isLocal;
};

/// Two steps that may touch the same bytes, at least one of them writing.
struct Dependence {
  /// Places in `Dependences::steps`, in the order of issue.
  unsigned earlier;
  unsigned later;
  /// The outermost loop around both that begins an iteration between the two, or null.
  mlir::Operation *carrier;
  /// The fewest iterations that it begins.
  unsigned distance;
  /// Places in `Dependences::keys`, innermost loop first. The steps conflict only if each of these
  /// has the same value for both.
  llvm::SmallVector<unsigned, 2> keys;
  /// They meet only in global memory, where the offsets neither show nor rule out an overlap.
  bool isUndecided = true;
};

/// A set or a wait inside a core that the program already has.
struct FlagUse {
  SyncPoint point;
  bool isSet;
  Pipe source;
  Pipe destination;
  /// A bit for each id that it may have.
  uint8_t ids;
};

/// A flag that may not be set and awaited in turn.
struct FlagFault {
  FaultKind kind;
  /// A wait that may never end, a second set, or a set that is left over.
  FlagUse use;
  /// For a second set, the first.
  mlir::Operation *earlierSet;
  std::optional<int64_t> id;
};

/// Every answer errs towards a dependence, under the assumptions of a proof.
struct Dependences {
  /// Includes the steps of the functions that are called.
  std::vector<Step> steps;
  std::vector<SlotKey> keys;
  std::vector<Dependence> all;
  std::vector<FlagUse> flags;

  /// Ops whose effect on memory is not known. No dependence mentions them.
  llvm::SmallVector<mlir::Operation *> opaque;
  /// Paths end at a fault, so `all` lacks what lies behind it.
  llvm::SmallVector<FlagFault, 0> faults;
  /// The program is too large to follow, and `all` may lack anything.
  bool tooLarge = false;
  /// It is so only for the `effort` that was asked for.
  bool isCrowded = false;
};

/// Whether flags count as ordering anything.
enum class ExistingFlags : uint8_t { Trusted, Ignored };

/// For the function of `kernel` that runs on `core`. If the kernel is not split, these are the
/// dependences of its one function, run in program order with no sync at all. Given an
/// `effort`, it stops at that multiple of the work and the pairs that a planner can take.
Dependences findDependences(const Kernel &kernel, CoreKind core, const Target &target,
                            ExistingFlags flags = ExistingFlags::Trusted,
                            std::optional<unsigned> effort = std::nullopt);

/// Just the `flags` of that, in program order.
std::vector<FlagUse> findFlags(const Kernel &kernel, CoreKind core, const Target &target);

/// Drops the dependences that a round trip through another core orders.
void discountCrossCoreSync(const Kernel &kernel, const Target &target, Dependences &cube,
                           Dependences &vector);

} // namespace hivm

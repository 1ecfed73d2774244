// What an op that runs on a pipe tells the lowering and the analyses about itself.

#pragma once

#include "hivm/Target/Target.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <string>
#include <variant>
#include <vector>

namespace hivm {

/// The bytes that an access touches, against the view that the op is given, if the sizes of its
/// operands agree. `getMeaning` has the exact account.
enum class Extent : uint8_t {
  /// Exactly the view.
  Whole,
  /// Some of the view, perhaps all.
  Part,
  /// The view, and padding up to the 32-byte boundaries around each of its rows.
  Padded,
  /// Any part of the buffer behind the view.
  Unbounded,
};

struct Access {
  /// Always a memref.
  mlir::OpOperand *operand;
  AccessKind kind;
  Extent extent;
};

/// A flag that an op sets or awaits itself. Its id is the value at `index` in the operand
/// `kSyncArgs`. There is no flag if that is -1, or if the operand is empty.
struct SyncSlot {
  unsigned index;
  Pipe source;
  Pipe destination;
};

inline constexpr llvm::StringLiteral kSyncArgs = "sync_related_args";

/// The part of an op that runs on one pipe.
struct Phase {
  Pipe pipe;
  llvm::SmallVector<Access, 4> accesses;
  std::optional<SyncSlot> waitsBefore;
  std::optional<SyncSlot> setsAfter;
  /// It has the effect of `pipe_barrier[ALL]` both before and after its accesses.
  bool fenced = false;
};

using Phases = llvm::SmallVector<Phase, 1>;

/// An operand as the op's definition declares it.
struct OperandSpec {
  llvm::StringLiteral name;
  /// Absent if the operand never names memory.
  std::optional<AccessKind> kind;
  Extent extent = Extent::Whole;
};

struct OperandGroup {
  llvm::StringRef name;
  llvm::MutableArrayRef<mlir::OpOperand> operands;
};

namespace detail {
/// All the accesses that the operands of `op` declare, on `pipe`.
Phases getOnePhase(mlir::Operation *op, Pipe pipe);
/// The phases of the op's description. Without one, its declared accesses on the `declared` pipe.
mlir::FailureOr<Phases> describePhases(mlir::Operation *op, std::optional<Pipe> declared);
/// The memory effects that follow from the op's phases.
void getEffects(mlir::Operation *op,
                llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);
/// `groups` has the values of each declared operand, in order.
void buildDataOp(mlir::OperationState &state, llvm::ArrayRef<mlir::ValueRange> groups,
                 llvm::ArrayRef<mlir::NamedAttribute> attributes);
} // namespace detail

} // namespace hivm

#include "hivm/Dialect/HIVM/DataOp.h.inc"

namespace hivm {

/// The flags inside a matrix product. For each step along K, it waits for the M to MTE1 flag of one
/// half of L0, runs its MTE1 phases, sets and awaits `readyEvent` from MTE1 to M, runs its M phase,
/// and sets the half's flag again. The halves alternate.
struct L0Handshake {
  unsigned readyEvent;
  /// The length of `kSyncArgs` when it is not empty.
  unsigned numSyncArgs;
  /// The slots with the ids of the halves' flags. For a slot that holds no flag, the op primes and
  /// drains a private one. If there are no slots, the ids are 0 and 1 and the kernel primes them.
  std::optional<std::array<SyncSlot, 2>> halves;
  /// The slot with the loop counter that picks the first half, or half 0 if it holds -1. If there
  /// is no slot, the halves go on alternating from one product to the next.
  std::optional<unsigned> counterSlot;
};

/// Absent unless `op` is a matrix product whose phases are modelled.
std::optional<L0Handshake> getL0Handshake(DataOp op, Arch arch);

/// The id in `slot`, or null if the op has no sync arguments or the id is the constant -1.
mlir::Value getSlotId(DataOp op, SyncSlot slot);

using PlainAttribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<std::string>>;

/// An enum of any dialect becomes its case as printed, a type its printed form, and a unit or
/// boolean 0 or 1. Nested arrays of integers are flattened.
PlainAttribute toPlainAttribute(mlir::Attribute attr);

/// What stands between the angle brackets of `#dialect.name<...>`, without quotes; empty for null.
/// This reads another dialect's attributes without depending on its classes.
std::string getKeyword(mlir::Attribute attr);

} // namespace hivm

// The hivm dialect: its attributes, its sync and scalar ops, and the interface of its data ops.
// The classes of the data ops are in the headers beside this one; few passes need them.

#pragma once

#include "hivm/Dialect/HIVM/DataOp.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "hivm/Dialect/HIVM/Dialect.h.inc"
#include "hivm/Dialect/HIVM/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/HIVM/Attributes.h.inc"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/SyncOps.h.inc"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/ScalarOps.h.inc"

namespace hivm {

//===----------------------------------------------------------------------===//
// Modules and functions
//===----------------------------------------------------------------------===//

inline constexpr llvm::StringLiteral kFuncCoreTypeAttr = "hivm.func_core_type";
inline constexpr llvm::StringLiteral kCoreTypeAttr = "hivm.tcore_type";
inline constexpr llvm::StringLiteral kPartOfMixAttr = "hivm.part_of_mix";
/// On a module whose `hacc.target` only stands for its chip, since its text named no part.
inline constexpr llvm::StringLiteral kGuessedPartAttr = "hivm.guessed_part";
inline constexpr llvm::StringLiteral kCubeSuffix = "_mix_aic";
inline constexpr llvm::StringLiteral kVectorSuffix = "_mix_aiv";

/// The target called `name`, if that is not empty. Otherwise the one that the module around `op`
/// names in `hacc.target` or describes in its DLTI spec, or else dav-2201. Reports an unknown name.
mlir::FailureOr<Target> getTarget(mlir::Operation *op, llvm::StringRef name = {});

/// Whether `getTarget` knows the numbers of cores, and does not just take those of the usual part.
bool knowsCoreCounts(mlir::Operation *op, llvm::StringRef name = {});

/// What one launch runs. A mixed kernel has both functions.
struct Kernel {
  std::string name;
  mlir::func::FuncOp aic;
  mlir::func::FuncOp aiv;
  /// The vector cores in a block of a mixed kernel.
  unsigned vectorCoresPerBlock = 2;
  /// It is named as one half of a mixed kernel, and the module lacks the other.
  bool lacksHalf = false;

  bool isMixed() const { return aic && aiv; }
  /// False if both are one mixed function, which `splitCores` has yet to take apart.
  bool isSplit() const { return aic != aiv; }
  mlir::func::FuncOp on(CoreKind core) const { return core == CoreKind::Cube ? aic : aiv; }
};

/// The name of the mixed kernel of which `function` is one half. `X_mix_aic` and `X_mix_aiv` are
/// the halves of `X`. So are a cube and a vector entry that are `hivm.part_of_mix`, and whose names
/// are most alike; `X` is then the words with which both start.
std::optional<llvm::StringRef> getMixedKernelName(mlir::Operation *function);

/// The device functions that are marked as entries, or are public and never called, with the halves
/// of a mixed kernel together. A function that either core could run is given to a vector core.
llvm::SmallVector<Kernel> getKernels(mlir::ModuleOp module);

/// The bytes of workspace that the launcher allocates for each block, if a host function says.
std::optional<int64_t> getWorkspaceBytes(const Kernel &kernel);
/// Whether the kernel has SIMT code, which takes part of UB for a cache.
bool usesSIMT(const Kernel &kernel);

bool isHostFunction(mlir::Operation *function);
/// An outlined body that runs as one instruction of the V pipe.
bool isVectorFunction(mlir::Operation *function);

/// The core that a function's attribute or name gives, or else the only one that its ops need.
/// Absent if it is mixed or could run on either.
std::optional<CoreKind> getFunctionCore(mlir::Operation *function);
/// Whether a function holds the work of both cores, or is marked `MIX`.
bool isMixedFunction(mlir::Operation *function);

//===----------------------------------------------------------------------===//
// Ops and values
//===----------------------------------------------------------------------===//

/// Absent for `CUBE_OR_VECTOR` and `CUBE_AND_VECTOR`.
std::optional<CoreKind> getCoreKind(CoreType type);

/// The only core that can run `op`, going by its pipes, its memories and its own core type, which
/// is how a scope names its core. Its regions are not looked at. Absent if either core can.
std::optional<CoreKind> getRequiredCore(mlir::Operation *op);

/// `Space::Private` for a memref with no address space, and for any other type.
Space getSpace(mlir::Type type);

/// A flag, a barrier or a mutex: an op that orders the pipes of one core.
bool isPipeSync(mlir::Operation *op);
/// An op that sets or awaits a cross-core flag, or stands for some that do.
bool isCrossCoreSync(mlir::Operation *op);

/// One instruction of cross-core sync, as one core runs it.
struct SyncStep {
  enum Kind : uint8_t { Barrier, Set, Wait };
  Kind kind;
  Pipe pipe;
  /// These two mean nothing for a barrier. The id is an `IntegerAttr` or an `i64` value.
  CrossCoreMode mode = CrossCoreMode::Unspecified;
  mlir::OpFoldResult id;
};

/// The instructions that `core` runs for an op of which `isCrossCoreSync` holds: one for a set or a
/// wait, and the expansion of a `sync_block`, which depends on whether the kernel is mixed.
llvm::SmallVector<SyncStep, 1> getSyncSteps(mlir::Operation *op, CoreKind core, bool mixed);

} // namespace hivm

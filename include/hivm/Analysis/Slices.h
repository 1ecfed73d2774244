// What a kernel's scalars derive from, and what its branches and addresses depend on.
//
// Compiled scalars carry no provenance marks, so this one static analysis stands in for them. Every
// answer errs towards dependence.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SmallBitVector.h"

namespace hivm {

class Slices {
public:
  /// `entries` are the functions of one kernel. Those they call are analysed too.
  explicit Slices(llvm::ArrayRef<mlir::func::FuncOp> entries);

  struct Origin {
    bool subBlock = false;
    llvm::SmallVector<mlir::Operation *> loads;
  };

  /// Of an op's operands and of the branches that lead to it.
  Origin originOf(mlir::Operation *op) const;

  /// Whether the value decides a branch, an address or an id.
  bool feedsControl(mlir::Value value) const { return control.contains(value); }

  /// Whether control depends on the op's results or on what it writes, even through memory. A run
  /// without data computes only these ops.
  bool isNeeded(mlir::Operation *op) const;

private:
  /// All of a space, or of one argument or allocation.
  struct Region;

  void addFunction(mlir::func::FuncOp function);
  void addOp(mlir::Operation *op);
  void addDependence(mlir::ValueRange values, mlir::ValueRange sources);
  void findOrigins();
  void findControl();
  void findNeeded();
  llvm::SmallVector<Region, 2> regionsOf(mlir::Value memref) const;

  /// Every op of the kernel's functions.
  std::vector<mlir::Operation *> ops;
  /// The values that each value is computed from.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> inputs;
  /// The values that decide whether, and how often, an op's regions run.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 3>> guards;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *, 1>> callers;

  /// The scalar loads and reads of the sub-block index, and which of them reach each value.
  std::vector<mlir::Operation *> sources;
  llvm::DenseMap<mlir::Value, llvm::SmallBitVector> origins;

  llvm::DenseSet<mlir::Value> control;
  llvm::DenseSet<mlir::Value> neededValues;
  llvm::DenseSet<mlir::Operation *> neededWriters;
};

} // namespace hivm

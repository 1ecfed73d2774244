// Syntax and checks that several groups of ops share.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/IR/Builders.h"

namespace hivm {

mlir::ParseResult parseUnitFlagMode(mlir::OpAsmParser &parser, mlir::ArrayAttr &modes);
void printUnitFlagMode(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ArrayAttr modes);

/// Of a memref or tensor; a scalar has rank 0.
int64_t getRank(mlir::Value value);

/// Each of these reports what it finds wrong.
mlir::LogicalResult verifyCount(mlir::Operation *op, llvm::StringRef what, size_t actual,
                                size_t expected);
/// The memrefs and tensors among `values` have one rank.
mlir::LogicalResult verifySameRank(mlir::Operation *op, mlir::ValueRange values);
/// The elements of `values` have one width. The vendor's compiler mixes signless and unsigned
/// types.
mlir::LogicalResult verifySameWidth(mlir::Operation *op, mlir::ValueRange values);
/// `dimensions` are distinct, and all below `rank`.
mlir::LogicalResult verifyDimensions(mlir::Operation *op, llvm::StringRef what,
                                     llvm::ArrayRef<int64_t> dimensions, int64_t rank);
/// `permutation` is empty or permutes `rank` dimensions.
mlir::LogicalResult verifyPermutation(mlir::Operation *op, llvm::StringRef what,
                                      llvm::ArrayRef<int64_t> permutation, int64_t rank);
mlir::LogicalResult verifyUnitFlags(mlir::Operation *op, mlir::ArrayAttr modes,
                                    mlir::ValueRange conditions);

} // namespace hivm

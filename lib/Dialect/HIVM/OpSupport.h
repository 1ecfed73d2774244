// Syntax and checks that several groups of ops share.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/ODSSupport.h"

namespace hivm {

/// Generated code finds this overload when it reads `operandSegmentSizes` in the generic form.
/// Builds of the vendor's compiler differ in the optional operands that end an op, so a short list
/// means that those are absent.
template <size_t N>
mlir::LogicalResult convertFromAttribute(std::array<int32_t, N> &sizes, mlir::Attribute attr,
                                         llvm::function_ref<mlir::InFlightDiagnostic()> emitError) {
  sizes.fill(0);
  auto given = llvm::dyn_cast<mlir::DenseI32ArrayAttr>(attr);
  size_t count = given ? std::min<size_t>(N, given.size()) : N;
  return mlir::convertFromAttribute(llvm::MutableArrayRef(sizes.data(), count), attr, emitError);
}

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

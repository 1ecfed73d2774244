// An op's operands as terms, in the form in which the library of meanings asks for them.

#pragma once

#include "Model.h"
#include "hivm/Semantics/Meaning.h"

namespace hivm::model {

/// A memref as terms. `base` is in bits; the offset and strides are in elements.
struct SymbolicView {
  TermId buffer = kZero;
  TermId base = kZero;
  TermId offset = kZero;
  llvm::SmallVector<TermId, 4> sizes;
  llvm::SmallVector<TermId, 4> strides;
  /// Inside a vector function, the operand of the call that it comes from.
  mlir::OpOperand *source = nullptr;
};

class SymbolicOperands final : public sem::Operands, sem::Algebra {
public:
  /// An integer, or a memref.
  struct Entry {
    TermId integer = kZero;
    SymbolicView view;
    Space space = Space::Private;
    bool hasSpace = false;
    unsigned elementBits = 0;
  };

  SymbolicOperands(Terms &terms, llvm::SmallVector<Entry, 4> entries)
      : entries(std::move(entries)), terms(terms) {}

  TermId termOf(sem::Int value) {
    return value.isNumber() ? terms.constant(value.raw()) : value.raw();
  }
  sem::Int intOf(TermId term);
  /// Where a memref's first element lies in its buffer.
  TermId firstBit(unsigned operand);

  bool areNumbers() const override { return false; }
  sem::Int integer(unsigned operand) override { return intOf(entries[operand].integer); }
  sem::Int size(unsigned operand, unsigned dim) override;
  sem::Int stride(unsigned operand, unsigned dim) override;
  Space space(unsigned operand) override { return entries[operand].space; }
  bool hasSpace(unsigned operand) override { return entries[operand].hasSpace; }
  bool isPlanned(unsigned operand) override;
  sem::Int baseModulo(unsigned operand, int64_t unit) override;
  sem::Int offsetModulo(unsigned operand, int64_t unit) override;

  const llvm::SmallVector<Entry, 4> entries;

private:
  sem::Int apply(Operator op, sem::Int left, sem::Int right) override;
  sem::Int select(sem::Int condition, sem::Int a, sem::Int b) override;

  Terms &terms;
};

} // namespace hivm::model

// Answers the questions of a description with terms.

#include "SymbolicOperands.h"

#include "llvm/Support/ErrorHandling.h"

namespace hivm::model {

sem::Int SymbolicOperands::intOf(TermId term) {
  std::optional<int64_t> number = terms.asConstant(term);
  return number ? sem::Int(*number) : sem::Int(*this, term);
}

TermId SymbolicOperands::firstBit(unsigned operand) {
  const Entry &entry = entries[operand];
  return terms.add(entry.view.base, entry.view.offset, entry.elementBits);
}

sem::Int SymbolicOperands::size(unsigned operand, unsigned dim) {
  return intOf(entries[operand].view.sizes[dim]);
}

sem::Int SymbolicOperands::stride(unsigned operand, unsigned dim) {
  return intOf(entries[operand].view.strides[dim]);
}

bool SymbolicOperands::isPlanned(unsigned operand) {
  return terms[entries[operand].view.buffer].range.low <= kPlannedMemory;
}

sem::Int SymbolicOperands::baseModulo(unsigned operand, int64_t unit) {
  return intOf(entries[operand].view.base) % unit;
}

sem::Int SymbolicOperands::offsetModulo(unsigned operand, int64_t unit) {
  return intOf(entries[operand].view.offset) * entries[operand].elementBits % unit;
}

sem::Int SymbolicOperands::apply(Operator op, sem::Int left, sem::Int right) {
  TermId a = termOf(left), b = termOf(right);
  auto byPositive = [&](TermId (Terms::*divide)(TermId, TermId)) {
    return intOf(terms.select(terms.positive(b), (terms.*divide)(a, terms.max(b, kOne)), kZero));
  };
  switch (op) {
  case Operator::Add:
    return intOf(terms.add(a, b));
  case Operator::Multiply:
    return intOf(terms.mul(a, b));
  case Operator::Divide:
    return byPositive(&Terms::floorDiv);
  case Operator::Remainder:
    return byPositive(&Terms::mod);
  case Operator::Min:
    return intOf(terms.min(a, b));
  case Operator::Max:
    return intOf(terms.max(a, b));
  case Operator::Equal:
    return intOf(terms.isZero(terms.sub(a, b)));
  case Operator::Less:
    return intOf(terms.positive(terms.sub(b, a)));
  }
  llvm_unreachable("unknown operator");
}

sem::Int SymbolicOperands::select(sem::Int condition, sem::Int a, sem::Int b) {
  return intOf(terms.select(termOf(condition), termOf(a), termOf(b)));
}

} // namespace hivm::model

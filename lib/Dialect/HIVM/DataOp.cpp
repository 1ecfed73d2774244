// The parts of the data op interface that follow from an op's declared operands.

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "hivm/Dialect/HIVM/DataOp.cpp.inc"

namespace hivm {

static constexpr StringLiteral kSegmentSizes = "operandSegmentSizes";

SmallVector<OperandGroup> DataOp::getOperandGroups() {
  SmallVector<OperandGroup> groups;
  for (auto [index, spec] : llvm::enumerate(getOperandSpecs())) {
    auto [first, count] = getODSOperandIndexAndLength(index);
    groups.push_back({spec.name, (*this)->getOpOperands().slice(first, count)});
  }
  return groups;
}

MutableArrayRef<OpOperand> DataOp::getOperandGroup(StringRef name) {
  for (OperandGroup group : getOperandGroups())
    if (group.name == name)
      return group.operands;
  return {};
}

void DataOp::setOperandGroup(StringRef name, ValueRange values) {
  Operation *op = getOperation();
  SmallVector<int32_t> sizes;
  unsigned first = 0;
  for (OperandGroup group : getOperandGroups()) {
    if (group.name == name)
      op->setOperands(first, group.operands.size(), values);
    sizes.push_back(group.name == name ? values.size() : group.operands.size());
    first += sizes.back();
  }
  if (op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    op->setAttr(kSegmentSizes, DenseI32ArrayAttr::get(op->getContext(), sizes));
}

NamedAttrList DataOp::getInherentAttrs() {
  NamedAttrList attrs;
  (*this)->getName().populateInherentAttrs(getOperation(), attrs);
  attrs.erase(kSegmentSizes);
  return attrs;
}

Phases detail::getOnePhase(Operation *operation, Pipe pipe) {
  auto op = cast<DataOp>(operation);
  Phase phase{pipe};
  for (auto [spec, group] : llvm::zip_equal(op.getOperandSpecs(), op.getOperandGroups()))
    for (OpOperand &operand : group.operands)
      if (spec.kind && isa<MemRefType>(operand.get().getType()))
        phase.accesses.push_back({&operand, *spec.kind, spec.extent});
  return {phase};
}

void detail::buildDataOp(OperationState &state, ArrayRef<ValueRange> groups,
                         ArrayRef<NamedAttribute> attributes) {
  SmallVector<int32_t> sizes;
  for (ValueRange group : groups) {
    state.addOperands(group);
    sizes.push_back(group.size());
  }
  // The optional operands at the end may be left out.
  if (auto *data = state.name.getInterface<DataOp>())
    sizes.resize(std::max(sizes.size(), data->getOperandSpecs().size()));
  state.addAttributes(attributes);
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute(kSegmentSizes, DenseI32ArrayAttr::get(state.getContext(), sizes));
}

Value getSlotId(DataOp op, SyncSlot slot) {
  MutableArrayRef<OpOperand> args = op.getOperandGroup(kSyncArgs);
  if (args.empty())
    return {};
  Value id = args[slot.index].get();
  APInt constant;
  return matchPattern(id, m_ConstantInt(&constant)) && constant.isAllOnes() ? Value() : id;
}

template <typename T>
static std::string toText(T printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

std::string getKeyword(Attribute attr) {
  if (!attr)
    return {};
  return StringRef(toText(attr)).split('<').second.rsplit('>').first.trim('"').str();
}

static PlainAttribute toPlainArray(ArrayAttr array) {
  std::vector<int64_t> integers;
  std::vector<std::string> strings;
  for (Attribute element : array) {
    PlainAttribute plain = toPlainAttribute(element);
    if (auto *integer = std::get_if<int64_t>(&plain))
      integers.push_back(*integer);
    else if (auto *nested = std::get_if<std::vector<int64_t>>(&plain))
      llvm::append_range(integers, *nested);
    auto *string = std::get_if<std::string>(&plain);
    if (string || std::holds_alternative<double>(plain))
      strings.push_back(string ? *string : toText(element));
  }
  return strings.empty() ? PlainAttribute(integers) : PlainAttribute(strings);
}

PlainAttribute toPlainAttribute(Attribute attr) {
  return TypeSwitch<Attribute, PlainAttribute>(attr)
      .Case([](UnitAttr) { return int64_t(1); })
      .Case([](BoolAttr value) { return int64_t(value.getValue()); })
      .Case([](IntegerAttr value) { return value.getValue().sextOrTrunc(64).getSExtValue(); })
      .Case([](FloatAttr value) { return value.getValueAsDouble(); })
      .Case([](StringAttr value) { return value.str(); })
      .Case([](TypeAttr value) { return toText(value.getValue()); })
      .Case<DenseI32ArrayAttr, DenseI64ArrayAttr>([](auto array) {
        return std::vector<int64_t>(array.asArrayRef().begin(), array.asArrayRef().end());
      })
      .Case([](ArrayAttr array) { return toPlainArray(array); })
      .Default([](Attribute other) {
        std::string keyword = getKeyword(other);
        return keyword.empty() ? toText(other) : keyword;
      });
}

} // namespace hivm

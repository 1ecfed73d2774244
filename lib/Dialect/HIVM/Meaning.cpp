// Spells an op for the library of meanings, and derives its phases and effects from the answer.

#include "hivm/Dialect/HIVM/Meaning.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace hivm {

std::optional<ElementType> elementTypeOf(Type type) {
  using enum ElementType;
  if (type.isIndex())
    return I64;
  if (auto integer = dyn_cast<IntegerType>(type)) {
    for (ElementType candidate : {I1, I4, I8, I16, I32, I64, U8, U16, U32, U64})
      if (bitWidth(candidate) == integer.getWidth() && (candidate >= U8) == integer.isUnsigned())
        return candidate;
    return std::nullopt;
  }
  return llvm::TypeSwitch<Type, std::optional<ElementType>>(type)
      .Case([](Float4E2M1FNType) { return F4E2M1; })
      .Case([](Float8E4M3FNType) { return F8E4M3; })
      .Case([](Float8E5M2Type) { return F8E5M2; })
      .Case([](Float8E8M0FNUType) { return F8E8M0; })
      .Case([](Float16Type) { return F16; })
      .Case([](BFloat16Type) { return BF16; })
      .Case([](Float32Type) { return F32; })
      .Case([](Float64Type) { return F64; })
      .Default([](Type) { return std::nullopt; });
}

std::optional<SmallVector<StringRef>> getOperandNames(Operation *op) {
  SmallVector<StringRef> names;
  if (auto data = dyn_cast<DataOp>(op))
    for (const OperandGroup &group : data.getOperandGroups())
      names.append(group.operands.size(), group.name);
  else if (isa<memref::CopyOp>(op))
    names = {"src", "dst"};
  else if (isa<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(op))
    names.append(op->getNumOperands(), "lock_var");
  else if (isa<SetCtrlOp, SetAtomicOp, DcciOp>(op))
    names.append(op->getNumOperands(), "ptr");
  else
    return std::nullopt;
  return names;
}

sem::Attributes getPlainAttributes(Operation *op) {
  sem::Attributes attributes;
  auto add = [&](NamedAttribute attr) {
    if (attr.getName() != "operandSegmentSizes")
      attributes[attr.getName().str()] = toPlainAttribute(attr.getValue());
  };
  llvm::for_each(op->getDiscardableAttrs(), add);
  if (auto data = dyn_cast<DataOp>(op))
    llvm::for_each(data.getInherentAttrs(), add);
  else if (auto inherent = dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute()))
    llvm::for_each(inherent, add);
  return attributes;
}

/// Absent if the type is not modelled.
static std::optional<sem::Spelling::Operand> spellOperand(StringRef name, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  std::optional<ElementType> element = elementTypeOf(getElementTypeOrSelf(type));
  if (!element || (shaped && (!shaped.hasRank() || shaped.getRank() > kMaxRank)))
    return std::nullopt;
  return {{name, *element, shaped ? std::optional<unsigned>(shaped.getRank()) : std::nullopt}};
}

/// `spareSlots` more operands stand for `sync_related_args` that the op could be given.
static std::optional<sem::Meaning> decode(Operation *op, ArrayRef<sem::DeclaredPhase> declared,
                                          unsigned spareSlots = 0) {
  std::optional<SmallVector<StringRef>> names = getOperandNames(op);
  if (!names)
    return std::nullopt;
  sem::Attributes attributes = getPlainAttributes(op);
  sem::Spelling spelling = {op->getName().getStringRef(), {}, attributes, declared};
  for (auto [name, type] : llvm::zip_equal(*names, op->getOperandTypes())) {
    std::optional<sem::Spelling::Operand> operand = spellOperand(name, type);
    if (!operand)
      return std::nullopt;
    spelling.operands.push_back(*operand);
  }
  spelling.operands.insert(spelling.operands.end(), spareSlots, {kSyncArgs, ElementType::I64});
  return sem::decode(spelling);
}

std::vector<sem::DeclaredPhase> toDeclared(const Phases &phases) {
  std::vector<sem::DeclaredPhase> declared;
  for (const Phase &phase : phases) {
    declared.push_back({phase.pipe});
    for (const Access &access : phase.accesses)
      declared.back().accesses.push_back({access.operand->getOperandNumber(), access.kind});
  }
  return declared;
}

std::optional<sem::Meaning> getMeaning(Operation *op) {
  auto data = dyn_cast<DataOp>(op);
  FailureOr<Phases> phases = data ? data.getPhases() : Phases();
  return succeeded(phases) ? decode(op, toDeclared(*phases)) : std::nullopt;
}

namespace {

/// Knows the memories of an op's operands and whether a product clears, and nothing else.
class AnyOperands final : public sem::Operands, sem::Algebra {
public:
  explicit AnyOperands(Operation *op) : op(op) {}

  bool areNumbers() const override { return false; }
  sem::Int integer(unsigned operand) override {
    bool isTrue = operand < op->getNumOperands() && typeOf(operand).isInteger(1) &&
                  matchPattern(op->getOperand(operand), m_NonZero());
    return isTrue ? 1 : unknown();
  }
  sem::Int size(unsigned operand, unsigned dim) override { return unknown(); }
  sem::Int stride(unsigned operand, unsigned dim) override { return unknown(); }
  Space space(unsigned operand) override { return getSpace(typeOf(operand)); }
  bool hasSpace(unsigned operand) override { return space(operand) != Space::Private; }
  sem::Int baseModulo(unsigned operand, int64_t unit) override { return unknown(); }
  sem::Int offsetModulo(unsigned operand, int64_t unit) override { return unknown(); }

private:
  Type typeOf(unsigned operand) { return op->getOperand(operand).getType(); }
  sem::Int unknown() { return {*this, ++numUnknowns}; }
  sem::Int apply(Operator, sem::Int, sem::Int) override { return unknown(); }
  sem::Int select(sem::Int, sem::Int, sem::Int) override { return unknown(); }

  Operation *op;
  int64_t numUnknowns = 0;
};

} // namespace

/// What the op's definition declares, widened by a touch of padding or of the whole allocation.
static Extent extentOf(const sem::Touch &touch, Extent declared) {
  if (touch.reach >= sem::Reach::Indexed)
    return Extent::Unbounded;
  return touch.role == sem::Role::Fill || touch.role == sem::Role::Padding
             ? std::max(declared, Extent::Padded)
             : declared;
}

static void addAccesses(DataOp op, const sem::Work &work, Phase &phase) {
  for (auto [spec, group] : llvm::zip_equal(op.getOperandSpecs(), op.getOperandGroups())) {
    for (OpOperand &operand : group.operands) {
      std::optional<Access> access;
      for (const sem::Touch &touch : work.touches) {
        if (touch.region.operand != operand.getOperandNumber())
          continue;
        if (!access)
          access = {&operand, touch.kind, spec.extent};
        access->extent = extentOf(touch, access->extent);
      }
      if (access && isa<MemRefType>(operand.get().getType()))
        phase.accesses.push_back(*access);
    }
  }
}

FailureOr<Phases> detail::describePhases(Operation *operation, std::optional<Pipe> declared) {
  auto op = cast<DataOp>(operation);
  constexpr unsigned kMostSlots = 8;
  std::optional<sem::Meaning> meaning =
      decode(op, {}, op.getOperandGroup(kSyncArgs).empty() ? kMostSlots : 0);
  if (!meaning || meaning->isDeclared) {
    if (!declared)
      return failure();
    return getOnePhase(op, *declared);
  }

  // No chip has other pipes or slots for an op than any other.
  AnyOperands operands(op);
  sem::Description description;
  sem::describe(*meaning, Target(), operands, description);
  Phases phases;
  std::optional<SyncSlot> awaited;
  for (const sem::Action &action : description) {
    if (auto *work = std::get_if<sem::Work>(&action.what); work && work->phase == phases.size()) {
      phases.push_back({work->pipe, {}, std::exchange(awaited, std::nullopt)});
      addAccesses(op, *work, phases.back());
    } else if (auto *flag = std::get_if<sem::FlagAction>(&action.what); flag && flag->slot) {
      // Those before any work are also listed for a product with nothing to multiply.
      SyncSlot slot = {*flag->slot, flag->source, flag->destination};
      if (flag->kind == sem::FlagAction::Wait)
        awaited = slot;
      else if (!phases.empty())
        phases.back().setsAfter = slot;
    } else if (auto *barrier = std::get_if<sem::Barrier>(&action.what);
               barrier && !phases.empty()) {
      phases.back().fenced = barrier->pipe == Pipe::All;
    }
  }
  return phases.empty() ? FailureOr<Phases>(failure()) : phases;
}

namespace {
/// An op's place among the flags and barriers of its pipe, which no pass may change.
struct PipeQueues : SideEffects::Resource::Base<PipeQueues> {
  StringRef getName() final { return "hivm.pipes"; }
};
} // namespace

void detail::getEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), PipeQueues::get());
  FailureOr<Phases> phases = cast<DataOp>(op).getPhases();
  if (failed(phases)) {
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
    return;
  }
  for (const Phase &phase : *phases) {
    for (const Access &access : phase.accesses) {
      if (access.kind != AccessKind::Write)
        effects.emplace_back(MemoryEffects::Read::get(), access.operand);
      if (access.kind != AccessKind::Read)
        effects.emplace_back(MemoryEffects::Write::get(), access.operand);
    }
  }
}

} // namespace hivm

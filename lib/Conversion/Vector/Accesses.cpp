// Describes the loads and stores of a vector function to the runtime.

#include "VectorLowering.h"

using namespace mlir;
using namespace hivm;
using namespace hivm::lowering;
using rt::ElementType;
using vf::Step;

size_t Placement::size() const {
  size_t count = 1;
  for (const Dimension &dimension : dimensions)
    count *= dimension.lanes;
  return count;
}

static ElementType storedTypeOf(Value memref) {
  return *elementTypeOf(cast<MemRefType>(memref.getType()).getElementType());
}

/// The position of the argument that a memref is a view of. Others may share it.
static uint8_t groupOf(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  auto argument = dyn_cast<BlockArgument>(memref);
  return argument ? argument.getArgNumber() % 64 : 0;
}

Placement VectorLowering::place(Value memref, ValueRange indices) {
  Descriptor view = descriptor(memref);
  Placement placement = {memref, view.offset};
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    placement.offset = add(placement.offset, multiply(read(index), stride));
  return placement;
}

/// Drops what is known to be idle, so that most accesses end up as one whole, unmasked row.
static void simplify(Placement &placement) {
  auto &dimensions = placement.dimensions;
  llvm::erase_if(dimensions, [](const Placement::Dimension &dimension) {
    return dimension.lanes == 1 && dimension.limit.isConstant() && dimension.limit.constant > 0;
  });
  if (dimensions.empty())
    dimensions.push_back({1});

  Placement::Dimension &outer = dimensions.front();
  size_t inner = placement.size() / outer.lanes;
  if (outer.limit.isConstant())
    outer.lanes = std::clamp<int64_t>(outer.limit.constant, 0, outer.lanes);
  if (!placement.mask)
    return;
  size_t end = placement.size();
  while (end > 0 && (*placement.mask)[end - 1].is(0))
    --end;
  outer.lanes = llvm::divideCeil(end, inner);
  placement.mask = placement.mask->slice(placement.size());
  if (llvm::all_of(placement.mask->lanes, [](Lane lane) { return lane.is(1); }))
    placement.mask.reset();
}

/// A step for the access, but for its kind and its data.
Step VectorLowering::describe(Placement &placement) {
  Descriptor view = descriptor(placement.memref);
  vf::Access access = {storedTypeOf(placement.memref), groupOf(placement.memref),
                       slotOf(view.handle), slotOf(view.base), slotOf(placement.offset)};
  for (const Placement::Dimension &dimension : placement.dimensions)
    access.dimensions.push_back(
        {uint32_t(dimension.lanes), slotOf(dimension.stride), slotOf(dimension.limit)});

  Step step = {.width = uint8_t(vf::laneBytes(access.type)),
               .lanes = uint32_t(placement.size()),
               .index = uint32_t(function.accesses.size())};
  if (placement.mask)
    step.in[Step::kMask] = steps.materialize(*placement.mask);
  if (placement.indices) {
    // The hardware's 16-bit indices reach 65535.
    Lanes indices = placement.indices->slice(step.lanes);
    step.in[Step::kIndices] = steps.materialize(
        steps.convert(indices.width() <= 2 ? indices.asUnsigned() : indices, ElementType::I64));
  }
  function.accesses.push_back(std::move(access));
  return step;
}

Lanes VectorLowering::load(Placement placement, const std::optional<Lanes> &padding) {
  size_t count = placement.size();
  Lanes idle = Lanes::splat(storedTypeOf(placement.memref), count);
  if (padding)
    idle = padding->slice(count);
  simplify(placement);
  if (placement.size() == 0)
    return idle;

  // Constant padding past the last lane that is loaded stays in place from the start.
  Lanes result = steps.allocate(idle);
  Step step = describe(placement);
  step.kind = Step::Kind::Load;
  step.out = result[0].source;
  if (!llvm::all_of(idle.lanes, [](Lane lane) { return lane.is(0); }))
    step.in[Step::kPadding] = steps.materialize(idle);
  function.steps.push_back(step);
  if (!idle.isConstant())
    std::copy(idle.lanes.begin() + step.lanes, idle.lanes.end(), result.lanes.begin() + step.lanes);
  return result;
}

void VectorLowering::store(Placement placement, const Lanes &value) {
  simplify(placement);
  if (placement.size() == 0)
    return;
  Lanes stored = steps.bitcast(value, storedTypeOf(placement.memref));
  vf::Register source = steps.materialize(stored.slice(placement.size()));
  Step step = describe(placement);
  step.kind = Step::Kind::Store;
  step.in[Step::kValue] = source;
  function.steps.push_back(step);
}

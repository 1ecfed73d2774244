// Builds the steps of a vector function from values whose lanes are tracked one by one.

#include "StepBuilder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace hivm;
using namespace hivm::lowering;
using llvm::ArrayRef;
using llvm::function_ref;
using rt::ElementType;
using vf::Operation;
using vf::Step;

static uint64_t allBits(ElementType type) {
  return llvm::maskTrailingOnes<uint64_t>(rt::bitWidth(type));
}

static uint64_t signBit(ElementType type) { return allBits(type) / 2 + 1; }

static bool isSigned(ElementType type) {
  return type >= ElementType::I8 && type <= ElementType::I64;
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

Lanes Lanes::splat(ElementType type, size_t count, Lane lane) {
  return {type, std::vector(count, lane)};
}

Lanes Lanes::constant(ElementType type, size_t count, uint64_t bits) {
  return splat(type, count, {vf::kNoRegister, bits & allBits(type)});
}

Lanes Lanes::generate(ElementType type, size_t count, function_ref<Lane(size_t)> lane) {
  Lanes result = splat(type, count);
  for (size_t i = 0; i < count; ++i)
    result.lanes[i] = lane(i);
  return result;
}

bool Lanes::isConstant() const {
  return llvm::all_of(lanes, [](Lane lane) { return lane.isConstant(); });
}

Lanes Lanes::as(ElementType other) const {
  assert(vf::laneBytes(other) == width());
  return {other, lanes};
}

Lanes Lanes::asUnsigned() const {
  constexpr ElementType types[] = {ElementType::U8, ElementType::U16, ElementType::U32,
                                   ElementType::U64};
  return as(types[llvm::Log2_32(width())]);
}

Lanes Lanes::pick(size_t count, function_ref<size_t(size_t)> index) const {
  return generate(type, count, [&](size_t i) { return (*this)[index(i)]; });
}

Lanes Lanes::slice(size_t count, size_t first, size_t stride) const {
  Lanes result = splat(type, count);
  for (size_t i = 0; i < count; ++i)
    result.lanes[i] = (*this)[first + i * stride];
  return result;
}

Lanes Lanes::spread(size_t count, size_t first, size_t stride) const {
  Lanes result = splat(type, count);
  for (size_t i = 0; i < size() && first + i * stride < count; ++i)
    result.lanes[first + i * stride] = lanes[i];
  return result;
}

Lanes Lanes::concat(const Lanes &other) const {
  Lanes result = *this;
  llvm::append_range(result.lanes, other.lanes);
  return result;
}

Lanes Lanes::zip(const Lanes &other) const {
  return generate(type, 2 * size(), [&](size_t i) { return (i % 2 ? other : *this)[i / 2]; });
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

static Lanes lanesOfRegister(vf::Register source, ElementType type, size_t count) {
  Lanes result = Lanes::splat(type, count);
  for (size_t i = 0; i < count; ++i)
    result.lanes[i] = {source, i};
  return result;
}

StepBuilder::StepBuilder(vf::Function &function) : function(function) {
  function.registers.resize(vf::kRegisterAlignment);
}

Lanes StepBuilder::allocate(const Lanes &initial) {
  size_t start = function.registers.size(), width = initial.width();
  size_t count = std::max<size_t>(initial.size(), 1);
  function.registers.resize(start + llvm::alignTo(count, vf::kBlockLanes) * width);
  for (size_t i = 0; i < initial.size(); ++i)
    if (initial.lanes[i].isConstant())
      std::memcpy(&function.registers[start + i * width], &initial.lanes[i].value, width);
  return lanesOfRegister(start, initial.type, count);
}

Lanes StepBuilder::copy(const Lanes &value) {
  Lanes result = allocate(value);
  // Each step moves lanes that are evenly spaced on both sides.
  llvm::MapVector<vf::Register, llvm::SmallVector<Step, 1>> moves;
  for (auto [index, lane] : llvm::enumerate(value.lanes)) {
    if (lane.isConstant())
      continue;
    auto &steps = moves[lane.source];
    auto from = int32_t(lane.value), to = int32_t(index);
    if (!steps.empty()) {
      Step &last = steps.back();
      auto count = int32_t(last.lanes);
      if (count == 1) {
        last.from.stride = from - last.from.first;
        last.to.stride = to - last.to.first;
      }
      if (from == last.from.first + count * last.from.stride &&
          to == last.to.first + count * last.to.stride) {
        ++last.lanes;
        continue;
      }
    }
    steps.push_back({.kind = Step::Kind::Move,
                     .width = uint8_t(value.width()),
                     .lanes = 1,
                     .out = result[0].source,
                     .in = {lane.source},
                     .from = {from},
                     .to = {to}});
  }
  for (auto &[source, steps] : moves)
    llvm::append_range(function.steps, steps);
  return result;
}

vf::Register StepBuilder::materialize(const Lanes &value) {
  vf::Register source = value[0].source;
  bool inPlace = source != vf::kNoRegister;
  for (size_t i = 0; inPlace && i < value.size(); ++i)
    inPlace = value.lanes[i] == Lane{source, i};
  return inPlace ? source : copy(value)[0].source;
}

Lanes StepBuilder::settle(const Lanes &value) {
  return value.isConstant() ? value : lanesOfRegister(materialize(value), value.type, value.size());
}

void StepBuilder::assign(const Lanes &target, const Lanes &value) {
  vf::Register source = materialize(value.slice(target.size()));
  if (source != target[0].source)
    function.steps.push_back({.kind = Step::Kind::Move,
                              .width = uint8_t(target.width()),
                              .lanes = uint32_t(target.size()),
                              .out = target[0].source,
                              .in = {source}});
}

Lanes StepBuilder::emit(Step step, ElementType type, size_t count) {
  Lanes result = allocate(Lanes::splat(type, count));
  step.width = result.width();
  step.lanes = result.size();
  step.out = result[0].source;
  function.steps.push_back(step);
  return result;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Lanes StepBuilder::map(Step step, ElementType type, ArrayRef<Lanes> operands) {
  size_t count = operands.front().size();
  for (auto [input, operand] : llvm::zip(step.in, operands))
    input = materialize(operand.size() == count ? operand : operand.slice(count));
  step.count = count;
  return emit(step, type, count);
}

static bool haveOneWidth(ArrayRef<Lanes> operands) {
  return llvm::all_of(operands, [&](const Lanes &x) { return x.width() == operands[0].width(); });
}

/// Computes in a wider float type, and rounds back.
Lanes StepBuilder::widened(ElementType wide, ArrayRef<Lanes> operands,
                           function_ref<Lanes(ArrayRef<Lanes>)> compute) {
  Lanes result = compute(llvm::map_to_vector(operands, [&](auto &x) { return convert(x, wide); }));
  return result.type == wide ? convert(result, operands.front().type) : result;
}

Lanes StepBuilder::apply(Operation operation, ArrayRef<Lanes> operands) {
  const Lanes &first = operands.front();
  bool compares = operation >= Operation::Equal && operation <= Operation::LessEqual;
  bool bitwise = operation >= Operation::And && operation <= Operation::Xor;
  ElementType result = compares ? ElementType::I1 : first.type;
  if (rt::isFloat(first.type) && first.width() < 4 && !bitwise)
    return widened(ElementType::F32, operands, [&](auto wide) { return apply(operation, wide); });

  Step step = {Step::Kind::Map};
  step.loop = vf::findLoop(operation, bitwise ? first.asUnsigned().type : first.type);
  if (!step.loop || !haveOneWidth(operands))
    return poison(result, first.size(), operands);
  if (first.type == ElementType::I1 && bitwise && operation != Operation::Xor) {
    step.kind = Step::Kind::Logic;
    step.index = operation == Operation::Or;
  }
  // The vendor joins the even and the odd half of a register this way.
  auto isJoin = [](auto pair) { return std::get<0>(pair).is(0) || std::get<1>(pair).is(0); };
  if (operation == Operation::Or && llvm::all_of(llvm::zip(first.lanes, operands[1].lanes), isJoin))
    return Lanes::generate(result, first.size(),
                           [&](size_t i) { return operands[first[i].is(0)][i]; });
  return map(step, result, operands);
}

Lanes StepBuilder::call(llvm::StringRef name, ArrayRef<Lanes> operands) {
  const Lanes &first = operands.front();
  if (!rt::isFloat(first.type) || !haveOneWidth(operands) ||
      !vf::findFunction(name, ElementType::F64))
    return poison(first.type, first.size(), operands);
  if (vf::Loop loop = vf::findFunction(name, first.type))
    return map({.kind = Step::Kind::Map, .loop = loop}, first.type, operands);
  ElementType wide = first.type == ElementType::F32 ? ElementType::F64 : ElementType::F32;
  return widened(wide, operands, [&](auto wider) { return call(name, wider); });
}

Lanes StepBuilder::select(const Lanes &condition, const Lanes &chosen, const Lanes &otherwise) {
  std::vector<size_t> open;
  Lanes result = Lanes::generate(chosen.type, chosen.size(), [&](size_t i) {
    if (!condition[i].isConstant())
      open.push_back(i);
    return (condition[i].value ? chosen : otherwise)[i];
  });
  if (open.empty())
    return result;

  auto gather = [&](const Lanes &x) {
    return x.pick(open.size(), [&](size_t i) { return open[i]; });
  };
  Lanes selected =
      map({.kind = Step::Kind::Select, .loop = vf::findLoop(Operation::Select, chosen.type)},
          chosen.type, {gather(condition), gather(chosen), gather(otherwise)});
  for (auto [index, lane] : llvm::zip(open, selected.lanes))
    result.lanes[index] = lane;
  return result;
}

/// For `f32`, `f64` and the integers.
static uint64_t identityOf(Operation operation, ElementType type) {
  auto number = [&](double value) -> uint64_t {
    return type == ElementType::F32 ? std::bit_cast<uint32_t>(float(value))
                                    : std::bit_cast<uint64_t>(value);
  };
  bool isFloat = rt::isFloat(type);
  uint64_t lowest = isSigned(type) ? signBit(type) : 0;
  switch (operation) {
  case Operation::Mul:
    return isFloat ? number(1) : 1;
  case Operation::Min:
    return isFloat ? number(HUGE_VAL) : ~lowest;
  case Operation::Max:
    return isFloat ? number(-HUGE_VAL) : lowest;
  case Operation::MinNumber:
  case Operation::MaxNumber:
    return number(NAN);
  case Operation::And:
    return allBits(type);
  default:
    return 0;
  }
}

Lanes StepBuilder::reduce(Operation operation, const Lanes &value, const Lanes &mask) {
  std::vector<size_t> active;
  for (size_t i = 0; i < value.size(); ++i)
    if (!mask[i].is(0))
      active.push_back(i);
  auto gather = [&](const Lanes &x) {
    return x.pick(std::max<size_t>(active.size(), 1),
                  [&](size_t i) { return active.empty() ? 0 : active[i]; });
  };

  bool widens = rt::isFloat(value.type) && value.width() < 4;
  Lanes terms = widens ? convert(gather(value), ElementType::F32) : gather(value);
  Step step = {.kind = Step::Kind::Reduce, .loop = vf::findReduction(operation, terms.type)};
  if (!step.loop)
    return poison(value.type, 1, value);
  step.count = llvm::alignTo(terms.size(), vf::kBlockLanes);
  Lanes identity = Lanes::constant(terms.type, step.count, identityOf(operation, terms.type));
  step.in[0] = materialize(select(gather(mask), terms.slice(step.count), identity));
  return convert(emit(step, terms.type, 1), value.type);
}

Lanes StepBuilder::convert(const Lanes &value, ElementType type, llvm::StringRef rounding,
                           bool saturates) {
  if (value.type == type)
    return value;
  Step step = {.kind = Step::Kind::Convert, .index = uint32_t(function.casts.size())};
  function.casts.push_back({value.type, type, rounding.str(), saturates});
  return map(step, type, value);
}

Lanes StepBuilder::bitcast(const Lanes &value, ElementType type) {
  if (rt::bitWidth(value.type) == rt::bitWidth(type))
    return value.as(type);
  size_t count = llvm::divideCeil(value.size() * rt::bitWidth(value.type), rt::bitWidth(type));
  if (value.type == ElementType::I1 || type == ElementType::I1)
    return poison(type, count, value);
  Lanes whole = value.slice(count * vf::laneBytes(type) / value.width());
  return emit({.kind = Step::Kind::Reinterpret,
               .in = {materialize(whole)},
               .count = uint32_t(whole.size())},
              type, count);
}

Lanes StepBuilder::poison(ElementType type, size_t count, ArrayRef<Lanes> operands) {
  Lanes result = emit({.kind = Step::Kind::Poison, .index = currentSite()}, type, count);
  Step step = function.steps.back();
  for (const Lanes &operand : operands) {
    step.in[0] = materialize(operand);
    step.count = operand.size();
    function.steps.push_back(step);
  }
  return result;
}

Lanes StepBuilder::underMask(const Lanes &mask, ArrayRef<Lanes> operands,
                             function_ref<Lanes(ArrayRef<Lanes>)> compute) {
  std::vector<size_t> active;
  for (size_t i = 0; i < mask.size(); ++i)
    if (!mask[i].is(0))
      active.push_back(i);
  if (active.empty())
    active.push_back(0);
  auto gather = [&](const Lanes &x) {
    return x.pick(active.size(), [&](size_t i) { return active[i]; });
  };

  Lanes computed = compute(llvm::map_to_vector(operands, gather));
  computed = select(gather(mask), computed, computed.filled(0));
  Lanes result = Lanes::splat(computed.type, mask.size());
  for (auto [index, lane] : llvm::zip(active, computed.lanes))
    result.lanes[index] = lane;
  return result;
}

Lanes StepBuilder::invert(const Lanes &value) {
  return apply(Operation::Xor, {value, value.filled(-1)});
}

Lanes StepBuilder::negate(const Lanes &value) {
  if (rt::isFloat(value.type))
    return apply(Operation::Xor, {value, value.filled(signBit(value.type))});
  return apply(Operation::Sub, {value.filled(0), value});
}

Lanes StepBuilder::absolute(const Lanes &value) {
  if (rt::isFloat(value.type))
    return apply(Operation::And, {value, value.filled(~signBit(value.type))});
  return isSigned(value.type) ? apply(Operation::Max, {value, negate(value)}) : value;
}

Lanes StepBuilder::round(const Lanes &value, llvm::StringRef rounding) {
  return call(llvm::StringSwitch<llvm::StringRef>(rounding)
                  .Case("rint", "roundeven")
                  .Case("truncwithoverflow", "trunc")
                  .Default(rounding),
              value);
}

// The vector builtins that compute each lane from the same lane of their sources.

#include "Descriptions.h"
#include "Lanes.h"

#include <algorithm>

namespace hivm::sem::cce {

using enum ElementType;
using enum Lanewise::Input;

namespace {

/// The result's layout first.
Arithmetic over(const ActiveLanes &lanes, std::span<const Layout> layouts,
                decltype(Arithmetic::what) what) {
  std::vector<Matrix> matrices = lanes.of(layouts);
  Arithmetic arithmetic = {std::move(what), std::move(matrices.front())};
  arithmetic.sources.assign(std::move_iterator(matrices.begin() + 1),
                            std::move_iterator(matrices.end()));
  return arithmetic;
}

/// Adds `A` and `B`, as far as the call has them.
void addSources(Call &call, std::vector<Layout> &layouts, ElementType type) {
  for (std::string_view name : {"src", "src0", "src1"})
    if (call.has(name))
      layouts.push_back(Layout::strided(call, name, type));
  if (call.has("value"))
    layouts.push_back(Layout::uniform(call.at("value")));
}

ElementType sourceTypeOf(Call &call) {
  return call.typeOf(call.has("src") ? "src" : call.has("src0") ? "src0" : "dst");
}

/// A repeat is eight blocks of the wider type.
int64_t widthOf(ElementType a, ElementType b) { return std::min(perRepeat(a), perRepeat(b)); }

bool saturates(Call &call, ElementType from, ElementType to, bool converts) {
  uint64_t control = call.read(Setting::Control);
  return isFloat(to) ? bitWidth(to) == 16 && !(control & kFloatsOverflow)
         : converts  ? !(control & kCastsWrap)
                     : control & kIntegersSaturate;
}

/// A chip without the memory instructions runs a routine in their place, which takes more types.
bool refusesType(Call &call, Function function, ElementType type) {
  bool isArithmetic = domainOf(function) <= Domain::Floats;
  bool isNative = bitWidth(type) == 16 || bitWidth(type) == 32;
  if (isArithmetic)
    isNative &=
        type == F16 || type == F32 || (isSignedInteger(type) && function != Function::Divide);
  if (appliesTo(function, type) && (isNative || !call.d.chip.vectorWorksInMemory))
    return false;
  call.refuse(FindingKind::BadOperand, "cannot take ", type, " on ", call.d.target.arch);
  return true;
}

bool isSlow(const Lanewise::Step &step) {
  using enum Function;
  return step.function == Exp || step.function == Log || step.function == Sqrt ||
         step.function == Divide;
}

} // namespace

void lanewise(Call &call, std::vector<Lanewise::Step> steps) {
  ElementType from = sourceTypeOf(call), to = call.typeOf("dst");
  if (!steps.empty() && domainOf(steps.front().function) == Domain::Bits)
    from = to = bitsOf(to);
  if (!steps.empty() && refusesType(call, steps.front().function, from))
    return;
  std::vector layouts = {Layout::strided(call, "dst", to)};
  addSources(call, layouts, from);
  if (std::ranges::count(steps, Dst, &Lanewise::Step::b))
    layouts.push_back(layouts.front());

  ActiveLanes lanes = ActiveLanes::masked(call, widthOf(from, to));
  Effort effort;
  if (std::ranges::any_of(steps, isSlow))
    effort = {Effort::SlowElements, lanes.count()};
  bool isExact = steps.empty() || domainOf(steps.front().function) > Domain::Floats;
  Arithmetic arithmetic = over(lanes, layouts,
                               Lanewise{std::move(steps), from, Rounding::NearestEven,
                                        !isExact && saturates(call, from, to, from != to)});
  // The unit forwards a result to the second source of the next repeat, if one of them stays put.
  bool forwards = call.has("src1") && lanes.repeats > 1 &&
                  (!layouts[0].repeatStride || !layouts[2].repeatStride);
  arithmetic.accumulates = 1 << Dst | forwards << B;
  call.issue(Pipe::V, std::move(arithmetic), effort);
}

void shiftRight(Call &call) {
  ElementType type = call.typeOf("dst");
  if (!call["rounds"] || !isSignedInteger(type) || !call["value"])
    return lanewise(call, {{Function::ShiftRight, A, B}});
  // It rounds by adding half of what it drops.
  Layout layouts[] = {Layout::strided(call, "dst", type), Layout::strided(call, "src", type)};
  int64_t distance = std::min<int64_t>(call["value"], 33);
  Arithmetic arithmetic =
      over(ActiveLanes::masked(call, perRepeat(type)), layouts,
           Lanewise{{{Function::Add, A, Dst}, {Function::ShiftRight, First, B}}, I64});
  arithmetic.sources.push_back(constant(I64, distance));
  arithmetic.sources.push_back(constant(I64, uint64_t(1) << (distance - 1)));
  call.issue(Pipe::V, std::move(arithmetic));
}

void copyLanes(Call &call) {
  ElementType type = bitsOf(call.typeOf("dst"));
  std::optional<int64_t> count = ActiveLanes::countOf(call);
  Layout layouts[] = {Layout::strided(call, "dst", type), Layout::strided(call, "src", type)};
  call.issue(Pipe::V, over(count ? ActiveLanes::all(call["repeat"], *count)
                                 : ActiveLanes::masked(call, perRepeat(type)),
                           layouts, Lanewise{{}, type}));
}

void convert(Call &call, ElementType from, ElementType to, Rounding rounding) {
  constexpr Function kToWhole[] = {Function::RoundEven, Function::RoundAway, Function::Floor,
                                   Function::Ceil, Function::Truncate};
  Lanewise what = {{}, from, rounding, saturates(call, from, to, /*converts=*/true)};
  if (from == to)
    what = {{{kToWhole[size_t(rounding)], A}}, from};
  Layout layouts[] = {Layout::strided(call, "dst", to), Layout::strided(call, "src", from)};
  call.issue(Pipe::V, over(ActiveLanes::masked(call, widthOf(from, to)), layouts, std::move(what)));
}

void dequantize(Call &call) {
  Layout layouts[] = {Layout::strided(call, "dst", F16), Layout::strided(call, "src", I32)};
  Arithmetic arithmetic = over(ActiveLanes::masked(call, perRepeat(I32)), layouts,
                               Lanewise{{{Function::Multiply, A, B}},
                                        F32,
                                        Rounding::NearestEven,
                                        saturates(call, I32, F16, /*converts=*/true)});
  arithmetic.sources.push_back(constant(F16, call.read(Setting::DeqScale)));
  call.issue(Pipe::V, std::move(arithmetic));
}

void requantize(Call &call, bool hasTable, int half) {
  constexpr int64_t kLanes = perBlock(I16);
  Layout layouts[] = {Layout::strided(call, "dst", U8), Layout::strided(call, "src", I16)};
  layouts[0].lanesPerBlock = kLanes;
  layouts[0].start.offset += half * kLanes;
  Arithmetic arithmetic = over(ActiveLanes::masked(call, perRepeat(I16)), layouts, Quantization());
  uint64_t word = call.read(Setting::DeqScale);
  arithmetic.sources.push_back(
      hasTable ? matrixOf(shaped(fixed(Space::UB, fieldOf(word, 0, 14) * kBlockBytes, U64),
                                 {{1, 0}, {kBlocksPerRepeat, 0}, {kLanes, 1}}))
               : Matrix{U64, 1, perRepeat(I16), {}, word});
  call.issue(Pipe::V, std::move(arithmetic));
}

static Region compareMask(ElementType type) {
  return fixed(Space::Private, Results::kCompareMask, type);
}

void compare(Call &call, Function function) {
  ElementType type = sourceTypeOf(call);
  if (refusesType(call, function, type))
    return;
  int64_t width = perRepeat(type);
  // The bits of all repeats follow one another, whatever the strides say.
  std::vector layouts = {call.has("dst") ? Layout::dense(call.at("dst", I1), width)
                                         : Layout::dense(compareMask(I1), 0)};
  addSources(call, layouts, type);
  call.issue(Pipe::V,
             over(ActiveLanes::unmasked(call, width), layouts, Lanewise{{{function, A, B}}, type}));
}

void choose(Call &call) {
  enum Mode : int64_t { ByCompareMask, AgainstScalar, ByBitsInMemory };
  ElementType type = bitsOf(call.typeOf("dst"));
  if (bitWidth(type) < 16)
    return call.refuse(FindingKind::BadOperand, "cannot take ", call.typeOf("dst"));
  int64_t mode = call.has("mode") ? call.atMost("mode", ByBitsInMemory) : ByCompareMask;
  int64_t width = perRepeat(type);
  Layout layouts[] = {Layout::strided(call, "dst", type), Layout::dense(compareMask(I1), 0),
                      Layout::strided(call, "src0", type), Layout::strided(call, "src1", type)};
  if (mode == AgainstScalar) {
    layouts[1] = Layout::dense(call.at("src1", I1), width);
    layouts[3] = Layout::uniform(compareMask(type));
  } else if (mode == ByBitsInMemory) {
    layouts[1] = Layout::dense(fixed(Space::UB, 0, I1), width);
  }
  Arithmetic arithmetic = over(ActiveLanes::masked(call, width), layouts,
                               Lanewise{{{Function::Select, A, B, Dst}}, type});
  arithmetic.sources[A].isIndirect = mode == ByBitsInMemory;
  call.issue(Pipe::V, std::move(arithmetic));
}

void moveCompareMask(Call &call) {
  bool sets = call.has("src");
  auto bytesAt = [](const Region &start) {
    return matrixOf(shaped(start, {{1, 0}, {Results::kCompareMaskBytes, 1}}));
  };
  Matrix memory = bytesAt(call.at(sets ? "src" : "dst", U8)), mask = bytesAt(compareMask(U8));
  call.issue(Pipe::V, {Lanewise{{}, U8}, sets ? mask : memory, {sets ? memory : mask}});
}

} // namespace hivm::sem::cce

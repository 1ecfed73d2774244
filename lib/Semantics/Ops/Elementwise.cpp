// Ops that compute each element of a result from the same element of their operands.

#include "../Decoders.h"

#include <algorithm>

namespace hivm::sem {

namespace {

struct FunctionRow {
  unsigned operands;
  Domain domain;
  Rate rate;
};

constexpr FunctionRow kFunctions[] = {
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value)                              \
  {operands, Domain::domain, Rate::rate},
#include "hivm/Semantics/Elementwise.def"
};

/// What a routine looks at to see whether it has to fall back to scalar code.
enum class AlignmentTest : uint8_t {
  Address,
  /// Only the offsets of views: it takes their buffers to be aligned.
  Offset,
};

/// The operands of an elementwise op, and how its sources line up with its results.
struct Signature {
  std::vector<unsigned> sources, results;
  std::vector<int64_t> transpose;
  /// The types as which the operands are taken, in the order of the sources and then the results.
  std::vector<ElementType> types;
  AlignmentTest test = AlignmentTest::Address;
  Rate rate = Rate::Fast;
  /// Why the chip has no such instruction, or else whether we lack its arithmetic.
  std::string refusal;
  bool isModelled = true;

  explicit Signature(const Spelling &spelling)
      : sources(spelling.all("src")), results(spelling.all("dst")),
        transpose(spelling.attribute<std::vector<int64_t>>("transpose")) {
    for (const std::vector<unsigned> &list : {sources, results})
      for (unsigned operand : list)
        types.push_back(spelling.typeOf(operand));
  }

  bool fits(const Spelling &spelling, size_t arity, size_t maxResults = 1) const {
    if (sources.size() != arity || results.empty() || results.size() > maxResults ||
        !spelling.areAlike(results))
      return false;
    unsigned rank = spelling.rankOf(results[0]);
    return (transpose.empty() || isPermutation(transpose, rank)) &&
           std::ranges::all_of(sources, [&](unsigned source) {
             return spelling.rankOf(source) == 0 || spelling.rankOf(source) == rank;
           });
  }

  void operator()(Describer &d) const {
    if (!refusal.empty())
      d.add(Fault{FindingKind::BadOperand, refusal});
    Region shape = d.operand(results[0]);
    d.on(Pipe::V, [&](Work &work) {
      work.isModelled = isModelled && refusal.empty();
      if (rate == Rate::Slow && d.operands.areNumbers())
        work.effort = {Effort::SlowElements, shape.count()};
      for (size_t i = 0; i < sources.size(); ++i) {
        Region source = d.operand(sources[i]).as(types[i]);
        if (source.rank && !transpose.empty())
          source = source.permuted(transpose);
        // The result's sizes decide how much is read.
        Int isEmpty = source.isEmpty();
        work.isModelled &= (!isEmpty) | shape.isEmpty();
        Touch &read = d.read(work, isEmpty.is(1) ? source : source.broadcastTo(shape));
        // The compiler puts a selection over its own mask.
        if (sources.size() == 3 && source.type == ElementType::I1)
          read.sharing = Sharing::Any;
      }
      for (size_t i = 0; i < results.size(); ++i)
        d.write(work, d.operand(results[i]).as(types[sources.size() + i]).broadcastTo(shape));
      chooseUnit(d, work);
    });
  }

private:
  /// On the vector unit operands have to be aligned, and may not overlap as they can in a loop.
  void chooseUnit(Describer &d, Work &work) const {
    if (!d.isVectorRoutine())
      return;
    Int looksAligned = 1;
    for (const Touch &touch : work.touches) {
      const Region &region = touch.region;
      if (region.isScalar)
        continue;
      Int past = test == AlignmentTest::Address
                     ? d.bitsPast(region)
                     : d.operands.offsetModulo(region.operand, 8 * kBlockBytes);
      looksAligned &= (past == 0) | (Int(touch.kind == AccessKind::Read) & region.isSingle());
    }
    d.usesScalarUnit((!looksAligned) & !work.touches.back().region.isEmpty(), Pipe::V);
    work.isScalarLoop = !looksAligned;
    if (test == AlignmentTest::Address)
      return;
    Int isVector = looksAligned;
    for (const Touch &touch : work.touches)
      if (!touch.region.isScalar)
        isVector &= touch.region.hasAlignedRows() & touch.region.hasDenseRows();
    for (Touch &touch : work.touches) {
      touch.aligned = Aligned::Start;
      touch.needsAlignment = isVector;
    }
  }
};

Decoded decodeHalves(const Spelling &spelling, bool isUnsigned, bool highFirst) {
  Signature signature(spelling);
  if (!signature.fits(spelling, 2, 2))
    return std::nullopt;
  ElementType &type = signature.types[0];
  type = isUnsigned ? unsignedOf(type) : type;
  unsigned width = bitWidth(type);
  signature.isModelled = !isFloat(type) && width >= 8;
  Function high = width == 8    ? Function::HighHalf8
                  : width == 16 ? Function::HighHalf16
                  : width == 32 ? Function::HighHalf32
                                : Function::HighHalf64;
  WideProduct product = {{signature.sources[0], signature.sources[1]}, type};
  bool isHigh = highFirst || signature.results.size() == 1;
  for (unsigned result : signature.results)
    product.results.emplace_back(result,
                                 std::exchange(isHigh, !isHigh) ? high : Function::Multiply);
  return Meaning{signature, product};
}

} // namespace

Domain domainOf(Function function) { return kFunctions[size_t(function)].domain; }

bool appliesTo(Function function, ElementType type) {
  Domain domain = domainOf(function);
  return type != ElementType::F64 &&
         (domain <= Domain::Folding || (domain == Domain::Floats) == isFloat(type));
}

Decoded decodeElementwise(const Spelling &spelling, Function function) {
  const FunctionRow &row = kFunctions[size_t(function)];
  Signature signature(spelling);
  if (!signature.fits(spelling, row.operands))
    return std::nullopt;
  bool isUnsigned = row.domain == Domain::Unsigned ||
                    !spelling.attribute<int64_t>("is_signed", 1) ||
                    !spelling.attribute<int64_t>("isSigned", 1);
  for (ElementType &type : signature.types)
    type = row.domain == Domain::Bits ? bitsOf(type) : isUnsigned ? unsignedOf(type) : type;

  bool selects = function == Function::Select;
  ElementType type = signature.types[selects ? 1 : 0];
  signature.isModelled = type != ElementType::F64;
  if (signature.isModelled && !appliesTo(function, type))
    signature.refusal = cat("takes ", isFloat(type) ? "integers" : "floats", ", not ", type);
  signature.rate = row.rate;
  if (selects || (function >= Function::Equal && function <= Function::GreaterEqual))
    signature.test = AlignmentTest::Offset;
  return Meaning{signature,
                 Elementwise{function, signature.sources, signature.results[0], signature.types}};
}

Decoded decodeComparison(const Spelling &spelling) {
  using enum Function;
  auto function = lookUp<Function>(spelling.attribute<std::string>("compare_mode", "eq"),
                                   {{"eq", Equal},
                                    {"ne", NotEqual},
                                    {"lt", Less},
                                    {"le", LessEqual},
                                    {"gt", Greater},
                                    {"ge", GreaterEqual}});
  return function ? decodeElementwise(spelling, *function) : std::nullopt;
}

Decoded decodeSignedHalves(const Spelling &spelling) {
  return decodeHalves(spelling, /*isUnsigned=*/false, /*highFirst=*/false);
}

Decoded decodeUnsignedHalves(const Spelling &spelling) {
  return decodeHalves(spelling, /*isUnsigned=*/true, /*highFirst=*/false);
}

Decoded decodeHalvesHighFirst(const Spelling &spelling) {
  return decodeHalves(spelling, /*isUnsigned=*/false, /*highFirst=*/true);
}

Decoded decodeCast(const Spelling &spelling) {
  Signature signature(spelling);
  auto mode = spelling.attribute<std::string>("round_mode", "rint");
  auto kind = spelling.attribute<std::string>("cast", "cast_signed");
  std::optional<Rounding> rounding = roundingNamed(mode);
  if (!signature.fits(spelling, 1) || !rounding)
    return std::nullopt;
  signature.test = AlignmentTest::Offset;

  ElementType &from = signature.types[0], &to = signature.types[1];
  auto signs = spelling.attribute<std::string>(
      "hivm.unsigned_mode", spelling.attribute<std::string>(
                                "unsigned_mode", kind == "cast_unsigned" ? "ui2ui" : "si2si"));
  from = signs.starts_with("ui") ? unsignedOf(from) : from;
  to = signs.ends_with("ui") ? unsignedOf(to) : to;
  if (kind == "bitcast") {
    if (bitWidth(from) != bitWidth(to))
      return std::nullopt;
    from = to = bitsOf(to);
  }

  // Between floats of one type, the op rounds to a whole number.
  if (from == to && isFloat(to)) {
    constexpr Function toWhole[] = {Function::RoundEven, Function::RoundAway, Function::Floor,
                                    Function::Ceil, Function::Truncate};
    signature.isModelled = to != ElementType::F64 && *rounding != Rounding::Odd;
    Function function = toWhole[signature.isModelled ? size_t(*rounding) : 0];
    return Meaning{signature,
                   Elementwise{function, signature.sources, signature.results[0], signature.types}};
  }
  bool saturates =
      isFloat(to) ? spelling.attribute<int64_t>("enable_saturate", 0)
                  : to == ElementType::I1 || (mode != "truncwithoverflow" &&
                                              spelling.attribute<int64_t>("enable_saturate", 1));
  return Meaning{signature, Cast{signature.sources[0], signature.results[0], from, *rounding,
                                 saturates, isFloat(from) && isFloat(to) && bitWidth(to) < 32}};
}

} // namespace hivm::sem

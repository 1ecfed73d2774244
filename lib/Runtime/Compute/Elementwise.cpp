// Ops that compute each element of a result from the same element of their operands.

#include "Bodies.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

namespace {

constexpr unsigned kMaxSources = Walk::kMaxArrays - 1;
using Sources = std::array<Array, kMaxSources>;

/// The operands of an elementwise op, and how its sources line up with a result.
struct Signature {
  std::vector<unsigned> sources, results;
  std::vector<int64_t> transpose;

  explicit Signature(const Site &site)
      : sources(operandsNamed(site, "src")), results(operandsNamed(site, "dst")),
        transpose(site.attribute<std::vector<int64_t>>("transpose")) {}

  bool fits(const Site &site, size_t arity, size_t maxResults = 1) const {
    if (sources.size() != arity || results.empty() || results.size() > maxResults ||
        !areAlike(site, results))
      return false;
    unsigned rank = rankOf(site, results[0]);
    return (transpose.empty() || isPermutation(transpose, rank)) &&
           std::ranges::all_of(sources, [&](unsigned source) {
             return rankOf(site, source) == 0 || rankOf(site, source) == rank;
           });
  }

  /// Reads the sources in the shape of `result`.
  std::span<Array> read(Execution &run, const Array &result, Sources &storage) const {
    std::span<Array> in(storage.data(), sources.size());
    for (size_t i = 0; i < in.size(); ++i) {
      Array source = run.operand(sources[i]);
      if (source.rank && !transpose.empty())
        source = source.permuted(transpose);
      in[i] = source.broadcastTo(result);
      if (!source.empty())
        run.read(in[i]);
      else
        run.require(result.empty());
    }
    return in;
  }
};

Dense unionOfMarks(std::span<const Array> in) {
  Dense marks = marksOf(in[0]);
  for (const Array &source : in.subspan(1))
    apply("vor", marks, marks, marksOf(source));
  return marks;
}

Dense selectedMarks(std::span<const Array> in) {
  Dense marks(ElementType::U8, in[0].shape());
  Dense first = marksOf(in[1]), second = marksOf(in[2]);
  Sources choice = {in[0], first, second};
  apply(findArithmetic("vsel")->unsignedIntegers, ElementType::U64, marks, choice);
  apply("vor", marks, marks, marksOf(in[0]));
  return marks;
}

/// For `and` and `or`: a clean operand that equals `absorbing` decides the result by itself.
Dense absorbedMarks(std::span<const Array> in, int64_t absorbing) {
  Dense marks = unionOfMarks(in);
  for (const Array &source : in) {
    Dense values = Dense::of(source, ElementType::I64), own = marksOf(source);
    int64_t decisive = decodeInteger(source.type, absorbing);
    for (int64_t i = 0, count = marks.count(); i < count; ++i)
      if (values.data<int64_t>()[i] == decisive && !(own.data<Marks>()[i] & ~kSubBlock))
        marks.data<Marks>()[i] = 0;
  }
  return marks;
}

/// Turns a mask whose rows are whole bytes into those bytes.
bool packIntoBytes(Array &mask) {
  if (mask.type != ElementType::I1 || mask.rank == 0)
    return false;
  unsigned last = mask.rank - 1;
  int64_t bits = mask.offset | mask.sizes[last];
  for (unsigned d = 0; d < last; ++d)
    bits |= mask.strides[d], mask.strides[d] /= 8;
  mask.type = ElementType::U8;
  mask.offset /= 8;
  mask.sizes[last] /= 8;
  return bits % 8 == 0 && mask.strides[last] == 1;
}

bool isBitwise(std::string_view op) {
  return op == "vnot" || op == "vand" || op == "vor" || op == "vxor";
}

/// The register's bit 60 hands saturation from the instruction to the register, where bit 48 turns
/// it off for floats.
bool floatsSaturate(const Instruction &instruction, bool requested) {
  if (instruction.target->chip().controlSetsSaturation && (instruction.control >> 60 & 1))
    return !(instruction.control >> 48 & 1);
  return requested;
}

void cast(const Array &to, const Array &from, Conversion how) {
  bool integers = !isFloat(from.type) && !isFloat(to.type);
  bool widens = bitWidth(from.type) < bitWidth(to.type);
  // Only an integer of at most 8 bits is exact in each of the usual float types.
  bool exact =
      widens &&
      (isFloat(to.type)
           ? to.type >= ElementType::F16 && (isFloat(from.type) || bitWidth(from.type) <= 8)
           : integers && (isSignedInteger(to.type) || !isSignedInteger(from.type)));
  if (exact || (integers && !how.saturates))
    how = {};
  bool plain = how.rounding == Rounding::NearestEven && !how.saturates;
  // Common pairs that lack a loop of their own have one to lanes and one from them.
  ElementType lane = integers ? laneOf(from.type) : ElementType::F32;
  if (plain && (integers || (exact && to.type != ElementType::F64)) &&
      !loops().converter(from.type, to.type))
    return apply(loopFor(findArithmetic("identity"), lane), lane, to, {&from, 1});
  copy(to, from, how);
}

} // namespace

Body rt::makeElementwise(const Site &site) {
  std::string name(mnemonicOf(site));
  if (name == "vcmp")
    name += "." + site.attribute<std::string>("compare_mode", "eq");
  const Arithmetic *arithmetic = findArithmetic(name);
  Signature signature(site);
  if (!arithmetic || !signature.fits(site, arithmetic->arity))
    return nullptr;

  bool bitwise = isBitwise(name), selects = name == "vsel";
  bool isUnsigned = name == "vmodui" || !site.attribute<int64_t>("is_signed", 1) ||
                    !site.attribute<int64_t>("isSigned", 1);
  auto retype = [=](ElementType type) {
    return bitwise ? bitsOf(type) : isUnsigned ? unsignedOf(type) : type;
  };
  ElementType type = retype(site.operands[signature.sources[selects ? 1 : 0]].type);
  Loop loop = loopFor(arithmetic, type);
  if (!loop)
    return nullptr;
  std::optional<int64_t> absorbing;
  if (name == "vand" || name == "vor")
    absorbing = name == "vand" ? 0 : -1;

  return [=](Execution &run) {
    Array out = run.operand(signature.results[0]);
    Sources storage;
    std::span<Array> in = signature.read(run, out, storage);
    if (selects || absorbing)
      run.selectsElements();
    run.write(out);
    if (!run.computes() || out.empty())
      return;
    out.type = retype(out.type);
    for (Array &source : in)
      source.type = retype(source.type);
    if (run.mixed())
      run.mark(out, selects     ? selectedMarks(in)
                    : absorbing ? absorbedMarks(in, *absorbing)
                                : unionOfMarks(in));
    if (bitwise && type == ElementType::I1) {
      Sources bytes = storage;
      std::span<Array> packedIn(bytes.data(), in.size());
      if (Array packed = out; packIntoBytes(packed) && std::ranges::all_of(packedIn, packIntoBytes))
        return apply(loop, laneOf(type), packed, packedIn);
    }
    apply(loop, laneOf(type), out, in);
  };
}

Body rt::makeWideProduct(const Site &site) {
  Signature signature(site);
  if (!signature.fits(site, 2, 2))
    return nullptr;
  std::string_view name = mnemonicOf(site);
  ElementType type = site.operands[signature.sources[0]].type;
  if (name == "vmulextui")
    type = unsignedOf(type);
  std::string high = "vmul.high" + std::to_string(bitWidth(type));
  if (!loopFor(findArithmetic(high), type))
    return nullptr;
  bool highFirst = name == "vmulextended" || signature.results.size() == 1;

  return [=](Execution &run) {
    Array shape = run.operand(signature.results[0]);
    Sources storage;
    std::span<Array> in = signature.read(run, shape, storage);
    for (unsigned result : signature.results)
      run.write(run.operand(result).broadcastTo(shape));
    if (!run.computes())
      return;
    // Copies, because the first result may overwrite a source.
    Dense a = Dense::of(in[0].as(type), type), b = Dense::of(in[1], type);
    Dense marks = run.mixed() ? unionOfMarks(in) : Dense();
    for (size_t i = 0; i < signature.results.size(); ++i) {
      Array out = run.operand(signature.results[i]).broadcastTo(shape);
      apply((i == 0) == highFirst ? high : "vmul", out, a, b);
      if (run.mixed())
        run.mark(out, marks);
    }
  };
}

Body rt::makeCast(const Site &site) {
  Signature signature(site);
  auto mode = site.attribute<std::string>("round_mode", "rint");
  auto kind = site.attribute<std::string>("cast", "cast_signed");
  std::optional<Rounding> rounding = roundingNamed(mode);
  if (!signature.fits(site, 1) || !rounding)
    return nullptr;

  ElementType from = site.operands[signature.sources[0]].type;
  ElementType to = site.operands[signature.results[0]].type;
  auto signs = site.attribute<std::string>(
      "hivm.unsigned_mode",
      site.attribute<std::string>("unsigned_mode", kind == "cast_unsigned" ? "ui2ui" : "si2si"));
  from = signs.starts_with("ui") ? unsignedOf(from) : from;
  to = signs.ends_with("ui") ? unsignedOf(to) : to;
  if (kind == "bitcast") {
    if (bitWidth(from) != bitWidth(to))
      return nullptr;
    from = to = bitsOf(to);
  }

  // Between floats of one type, the op rounds to a whole number.
  Loop toWhole = nullptr;
  if (from == to && isFloat(to) && !(toWhole = loopFor(findArithmetic("vcast." + mode), to)))
    return nullptr;
  bool saturates = isFloat(to)
                       ? site.attribute<int64_t>("enable_saturate", 0)
                       : to == ElementType::I1 || (mode != "truncwithoverflow" &&
                                                   site.attribute<int64_t>("enable_saturate", 1));
  bool narrowsFloat = isFloat(from) && isFloat(to) && bitWidth(to) < 32;

  return [=](Execution &run) {
    Array out = run.operand(signature.results[0]).as(to);
    Sources storage;
    std::span<Array> in = signature.read(run, out, storage);
    run.write(out);
    if (!run.computes() || out.empty())
      return;
    if (run.mixed())
      run.mark(out, marksOf(in[0]));
    if (toWhole)
      return apply(toWhole, ElementType::F32, out, in);
    cast(out, in[0].as(from),
         {*rounding, narrowsFloat ? floatsSaturate(run.instruction, saturates) : saturates});
  };
}

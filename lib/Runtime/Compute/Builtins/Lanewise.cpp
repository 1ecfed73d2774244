// The arithmetic of builtins that make each element of their result from one of each source.

#include "../Operands.h"
#include "Formats.h"
#include "Matrices.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace hivm;
using namespace hivm::rt;
using sem::cce::Lanewise;

namespace {

constexpr size_t kMaxSources = Lanewise::First, kMaxSteps = 3;

unsigned arityOf(sem::Function function) {
  constexpr uint8_t kArities[] = {
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value) operands,
#include "hivm/Semantics/Elementwise.def"
  };
  return kArities[size_t(function)];
}

void computeLanes(const Lanewise &op, Execution &run, const Array &out, std::span<Array> sources) {
  Conversion how = {op.rounding, op.saturates};
  bool isDirect = op.steps.size() == 1 && !op.saturates && sources.back().type == op.type;
  if (isDirect)
    return applyWithMarks(run, op.steps.front().function, out, sources);
  if (run.mixed())
    run.mark(out, unionOfMarks(sources));
  if (op.steps.empty())
    return cast(out, sources.front(), how);

  ElementType lane = laneOf(op.type);
  std::array<Array, kMaxSources + kMaxSteps> values;
  std::array<Dense, kMaxSteps> results;
  std::ranges::copy(sources, values.begin());
  size_t made = 0;
  for (const Lanewise::Step &step : op.steps) {
    values[Lanewise::First + made] = results[made] = Dense(lane, out.shape());
    std::array in = {values[step.a], values[step.b], values[step.c]};
    apply(loopFor(step.function, op.type), lane, results[made++],
          {in.data(), arityOf(step.function)});
  }
  cast(out, results[made - 1], how);
}

/// Whether a repeat may read what an earlier one has written.
bool isTangled(Matrices &matrices) {
  const Instruction &instruction = matrices.run.instruction;
  auto startOf = [&](const Matrix &matrix) -> std::optional<int64_t> {
    const sem::Region *region = matrix.parts.empty() ? nullptr : &matrix.parts.front().stored;
    if (!region || region->isScalar || region->operand == sem::Region::kNoOperand)
      return std::nullopt;
    return firstBitOf(instruction.site->operands[region->operand], instruction.words);
  };
  std::optional<int64_t> to = matrices.result.rows > 1 ? startOf(matrices.result) : std::nullopt;
  return to && std::ranges::any_of(matrices.sources, [&](const Matrix &source) {
           std::optional<int64_t> from = startOf(source);
           return from && entanglementOf(matrices.result, source, *to - *from) ==
                              sem::cce::Entanglement::Tangled;
         });
}

} // namespace

void rt::compute(const Lanewise &op, Matrices &matrices) {
  const Matrix &result = matrices.result;
  // A scalar argument becomes the instruction's type first, as it would in a typed prototype.
  uint64_t argument = 0;
  auto sourceOf = [&](const Matrix &source, size_t index) {
    if (source.parts.empty())
      return Array::scalar(source.type, &source.elsewhere);
    Array array = matrices.bind(source, source.parts[index]);
    if (!source.parts[index].stored.isScalar)
      return array;
    argument = array.type == op.type ? array.load(0) : convert(array.load(0), array.type, op.type);
    return Array::scalar(op.type, &argument);
  };
  auto computePart = [&](size_t index, std::optional<int64_t> repeat) {
    Array out = matrices.bind(result, result.parts[index]);
    int64_t row = repeat ? *repeat - result.firstRowOf(result.parts[index]) : 0;
    if (out.empty() || row < 0 || row >= out.sizes[0])
      return;
    if (repeat)
      out = out.slice(0, row, 1);
    std::array<Array, kMaxSources> in;
    for (size_t i = 0; i < matrices.sources.size(); ++i) {
      in[i] = sourceOf(matrices.sources[i], index);
      if (!in[i].rank)
        in[i] = in[i].broadcastTo(out);
      else if (repeat)
        in[i] = in[i].slice(0, row, 1);
    }
    computeLanes(op, matrices.run, out, {in.data(), matrices.sources.size()});
  };

  bool goesByRepeats = isTangled(matrices);
  // Garbage may travel from one repeat to the next.
  if (goesByRepeats)
    matrices.run.selectsElements();
  for (int64_t repeat = 0; repeat < (goesByRepeats ? result.rows : 1); ++repeat)
    for (size_t index = 0; index < result.parts.size(); ++index)
      computePart(index, goesByRepeats ? std::optional(repeat) : std::nullopt);
}

void rt::compute(const sem::cce::Rearrangement &, Matrices &matrices) {
  const Matrix &source = matrices.sources.front();
  matrices.store(matrices.load(source, source.type), matrices.loadMarks(source));
}

namespace {
/// A quantisation word.
struct Scale {
  uint64_t word;

  /// It has 10 bits of fraction.
  float factor() const { return std::bit_cast<float>(uint32_t(word) & 0xffffe000); }

  float toFloat(int32_t value) const {
    bool shifts = word >> 36 & 1;
    return float(shifts ? std::clamp(value >> ((word >> 32 & 15) + 1), -32768, 32767) : value);
  }

  /// The sum with the offset has 9 bits, and saturates to a byte of either sign.
  uint8_t toByte(float value) const {
    int offset = int(int64_t(word << 18) >> 55), lowest = word >> 46 & 1 ? -128 : 0;
    int whole = std::isnan(value) ? 0 : int(std::clamp(std::rint(value), -256.0f, 255.0f));
    return uint8_t(std::clamp(whole + offset, lowest, lowest + 255));
  }
};
} // namespace

void rt::compute(const sem::cce::Quantization &op, Matrices &matrices) {
  using enum ElementType;
  const Matrix &source = matrices.sources.front();
  bool isFloats = isFloat(source.type);
  Dense values = matrices.load(source, isFloats ? F32 : I32), marks = matrices.loadMarks(source);
  auto rectified = [&](float value) {
    return !op.slope || !(value < 0) ? value : *op.slope ? value * *op.slope : 0;
  };
  if (matrices.sources.size() == 1) {
    for (int64_t i = 0, count = values.count(); i < count; ++i) {
      if (isFloats)
        values.data<float>()[i] = rectified(values.data<float>()[i]);
      else if (int32_t &value = values.data<int32_t>()[i]; value < 0)
        value = int32_t(std::clamp(rectified(float(value)), -0x1p30f, 0x1p30f));
    }
    return matrices.store(values, marks);
  }

  Dense words = matrices.load(matrices.sources[1], U64);
  if (marks.memory)
    apply(sem::Function::Or, marks, marks, matrices.loadMarks(matrices.sources[1]));
  bool toBytes = !isFloat(matrices.result.type);
  Dense scaled(toBytes ? matrices.result.type : F32, values.shape());
  constexpr float kLargestHalf = 65504;
  for (int64_t row = 0, i = 0; row < source.rows; ++row) {
    for (int64_t column = 0; column < source.columns; ++column, ++i) {
      Scale scale = {words.data<uint64_t>()[column]};
      float value = isFloats ? values.data<float>()[i] : scale.toFloat(values.data<int32_t>()[i]);
      value = rectified(value) * scale.factor();
      if (op.format)
        scaled.data<uint8_t>()[i] = encodeFloat(*op.format, value, {.saturates = true});
      else if (toBytes)
        scaled.data<uint8_t>()[i] = scale.toByte(value);
      else
        scaled.data<float>()[i] =
            matrices.result.type == F16 ? std::clamp(value, -kLargestHalf, kLargestHalf) : value;
    }
  }
  matrices.store(scaled, marks);
}

// The arithmetic of `mad`, on what L0A, L0B, L0C and the bias table really hold.

#include "../Operands.h"
#include "Formats.h"
#include "Matrices.h"

#include <numeric>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::sem::cce;
using enum ElementType;

constexpr int64_t kIndicesPerByte = 4;

void rt::compute(const SparseIndices &op, Matrices &matrices) {
  const Instruction &instruction = matrices.run.instruction;
  const Matrix &source = matrices.sources.front();
  int64_t byte = firstBitOf(instruction.site->operands[op.destination], instruction.words) / 8;
  copy(matrices.registers(Results::kSparseIndices + byte / kIndicesPerByte, U8, source.columns)
           .expanded(0),
       matrices.bind(source, source.parts.front()));
}

/// Each two elements of the transpose of B stand for four. The first is one of the first three of
/// those, and the second one of the last three.
static Dense expandSparse(Matrices &matrices, const Dense &packed, int64_t k) {
  const Matrix &b = matrices.sources[1];
  Array indices = matrices.registers(Results::kSparseIndices, U8);
  int64_t first = matrices.bind(b, b.parts.front()).firstBit() / 8, width = kBlockBytes;
  Dense full(F32, {b.rows, k});
  std::fill_n(full.data<float>(), full.count(), 0);
  for (int64_t row = 0; row < b.rows; ++row) {
    for (int64_t column = 0; column < b.columns; ++column) {
      int64_t byte = first + (column / width * b.rows + row) * width + column % width;
      int64_t index =
          int64_t(indices.load(byte / kIndicesPerByte) >> byte % kIndicesPerByte * 2 & 3);
      if (int64_t depth = column / 2 * 4 + column % 2 + index; depth < k)
        full.data<float>()[row * k + depth] += packed.data<float>()[row * b.columns + column];
    }
  }
  return full;
}

/// The union of the marks in each row, as a column.
static Dense marksOfRows(const Dense &marks) {
  Dense rows(U8, {marks.sizes[0], 1});
  for (int64_t row = 0; row < marks.sizes[0]; ++row) {
    const Marks *first = marks.data<Marks>() + row * marks.sizes[1];
    rows.data<Marks>()[row] = std::reduce(first, first + marks.sizes[1], Marks(0), std::bit_or());
  }
  return rows;
}

/// Replaces bits, which were loaded as integers, by the small floats that they are.
static void decode(const Dense &bits, Format format) {
  std::array<float, 256> values;
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = float(decodeFloat(format, index % (size_t(1) << format.bits())));
  for (float &value : std::span(bits.data<float>(), bits.count()))
    value = values[uint8_t(int(value))];
}

static void scale(Matrices &matrices, const Dense &factor, const Matrix &scales) {
  constexpr int64_t kGroup = 32;
  Dense powers = matrices.load(scales, F32);
  decode(powers, F8E8M0);
  for (int64_t row = 0, i = 0; row < factor.sizes[0]; ++row)
    for (int64_t column = 0; column < factor.sizes[1]; ++column)
      factor.data<float>()[i++] *= powers.data<float>()[row * scales.columns + column / kGroup];
}

void rt::compute(const MatrixProduct &op, Matrices &matrices) {
  const Matrix &left = matrices.sources[0], &right = matrices.sources[1];
  const Matrix &start = matrices.sources[2], &result = matrices.result;
  auto inEveryRow = [&](const Dense &rows) {
    Array shape = rows;
    shape.sizes[0] = result.rows;
    return rows.sizes[0] == result.rows ? rows : Dense::of(rows.broadcastTo(shape), rows.type);
  };
  Dense a = matrices.load(left, F32), b = matrices.load(right, F32);
  if (op.formats)
    decode(a, op.formats->first), decode(b, op.formats->second);
  if (op.isScaled)
    scale(matrices, a, matrices.sources[3]), scale(matrices, b, matrices.sources[4]);
  if (op.roundsToHF32)
    roundToHF32(a), roundToHF32(b);
  int64_t k = left.columns;
  if (op.isSparse)
    b = expandSparse(matrices, b, k);
  Dense sums = inEveryRow(matrices.load(start, laneOf(result.type)));
  addProducts(sums, 0, {a.data<float>(), k, false}, {b.data<float>(), k, true}, k);

  // Garbage in a factor stays in its own rows or columns.
  Dense marks = matrices.loadMarks(start);
  if (marks.memory) {
    marks = inEveryRow(marks);
    auto marksOfFactor = [&](size_t index) {
      Dense own = marksOfRows(matrices.loadMarks(matrices.sources[index]));
      if (op.isScaled)
        apply(sem::Function::Or, own, own,
              marksOfRows(matrices.loadMarks(matrices.sources[index + 3])));
      return own;
    };
    Dense rows = marksOfFactor(0), columns = marksOfFactor(1);
    for (int64_t row = 0, i = 0; row < result.rows; ++row)
      for (int64_t column = 0; column < result.columns; ++column)
        marks.data<Marks>()[i++] |= rows.data<Marks>()[row] | columns.data<Marks>()[column];
  }
  matrices.store(sums, marks);
}

// Moves a builtin's operands between their parts in memory and plain arrays.

#include "Matrices.h"

using namespace hivm;
using namespace hivm::rt;
using sem::cce::Results;

void rt::compute(const sem::cce::Arithmetic &arithmetic, Execution &run) {
  Matrices matrices(arithmetic, run);
  matrices.readTheRest();
  if (!run.computes())
    return;
  std::visit([&](const auto &op) { compute(op, matrices); }, arithmetic.what);
  matrices.finish();
}

static bool isInRegisters(const sem::Region &region) {
  return !region.isScalar && region.space == Space::Private;
}

/// Where a part lies in the plain array of its matrix.
static Array placeIn(const Array &plain, const sem::Region &place) {
  Array array = plain;
  array.offset += place.offset.raw();
  array.rank = place.rank;
  for (unsigned d = 0; d < place.rank; ++d) {
    array.sizes[d] = place.sizes[d].raw();
    array.strides[d] = place.strides[d].raw();
  }
  return array;
}

Array Matrices::registers(int64_t byte, ElementType type, int64_t count) {
  return {{run.instruction.resolve(kResultsHandle), byte, 0, type, 1, {count}, {1}}};
}

void Matrices::setRegister(int64_t byte, uint64_t value) {
  Array word = registers(byte, ElementType::U64);
  storeBits(word.bytes(), word.firstBit(), 64, value);
  word.buffer->setMarks(word, run.state.marks);
}

Array Matrices::bind(const Matrix &matrix, const Matrix::Part &part) {
  Array array = run.bind(part.stored);
  if (isInRegisters(part.stored))
    array.buffer = run.instruction.resolve(kResultsHandle);
  else if (matrix.isIndirect && &matrix != &result)
    array.base = int64_t(registers(Results::kCompareMask, ElementType::U32).load(0));
  return array;
}

void Matrices::readTheRest() {
  for (const Matrix &source : sources) {
    for (const Matrix::Part &part : source.parts) {
      if (source.isIndirect) {
        run.readPart(bind(source, part));
      } else if (isInRegisters(part.stored)) {
        Array array = bind(source, part);
        run.state.marks |= array.buffer->marksOf(array);
        run.selectsElements();
      }
    }
  }
}

void Matrices::finish() {
  for (const Matrix::Part &part : result.parts) {
    if (isInRegisters(part.stored) && !run.mixed()) {
      Array array = bind(result, part);
      array.buffer->setMarks(array, run.state.marks);
    }
  }
}

Dense Matrices::load(const Matrix &matrix, ElementType type) {
  Dense plain(type, {matrix.rows, matrix.columns});
  int64_t covered = 0;
  for (const Matrix::Part &part : matrix.parts)
    covered += part.place.count().raw();
  if (covered < plain.count())
    copy(plain, Array::scalar(matrix.type, &matrix.elsewhere).broadcastTo(plain));
  for (const Matrix::Part &part : matrix.parts)
    copy(placeIn(plain, part.place), bind(matrix, part));
  return plain;
}

Dense Matrices::loadMarks(const Matrix &matrix) {
  // Whatever loads a matrix keeps garbage to the elements that it reaches.
  run.selectsElements();
  if (!run.mixed())
    return {};
  Dense plain(ElementType::U8, {matrix.rows, matrix.columns});
  std::fill_n(plain.data<Marks>(), plain.count(), 0);
  for (const Matrix::Part &part : matrix.parts)
    copy(placeIn(plain, part.place), marksOf(bind(matrix, part)));
  return plain;
}

void Matrices::store(const Array &values, const Array &marks) {
  for (const Matrix::Part &part : result.parts) {
    Array to = bind(result, part), from = placeIn(values, part.place);
    Array own = marks.memory ? placeIn(marks, part.place) : marks;
    if (run.work.atomicOp != sem::AtomicOp::Unknown) {
      run.combine(to, Dense::of(from, to.type), own);
      continue;
    }
    copy(to, from);
    if (marks.memory)
      run.mark(to, own);
  }
}

void Matrices::storeFirst(int64_t count, const Array &values, const Array &marks) {
  if (count)
    storeAt(bind(result, result.parts.front()).slice(1, 0, count), values.slice(1, 0, count),
            marks.memory ? marks.slice(1, 0, count) : marks);
}

void Matrices::storeAt(const Array &to, const Array &values, const Array &marks) {
  Marks all = run.state.marks | run.instruction.scalarMarks;
  if (!run.touchPart(to, AccessKind::Write, all))
    return;
  copy(to, values);
  if (marks.memory)
    run.mark(to, marks);
  else
    to.buffer->setMarks(to, all);
}

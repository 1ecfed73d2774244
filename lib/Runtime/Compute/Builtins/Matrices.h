// Loads and stores the operands of a builtin, and the arithmetic that works on them.

#pragma once

#include "../Execution.h"
#include "hivm/Semantics/Builtins.h"

namespace hivm::rt {

using sem::cce::Matrix;

/// One run of a builtin's arithmetic.
class Matrices {
public:
  Matrices(const sem::cce::Arithmetic &arithmetic, Execution &run)
      : run(run), result(arithmetic.result), sources(arithmetic.sources) {}

  Execution &run;
  const Matrix &result;
  std::span<const Matrix> sources;

  /// Takes in the sources that no touch has: those in registers, and indirect ones.
  void readTheRest();
  /// Gives a result in registers its marks, unless the arithmetic has.
  void finish();

  Array bind(const Matrix &matrix, const Matrix::Part &part);
  /// `count` elements of `sem::cce::Results`, from `byte` on.
  Array registers(int64_t byte, ElementType type, int64_t count = 1);
  /// Sets one of the 64-bit registers among those.
  void setRegister(int64_t byte, uint64_t value);

  /// These are all [rows, columns].
  Dense load(const Matrix &matrix, ElementType type);
  /// Empty unless the run is mixed.
  Dense loadMarks(const Matrix &matrix);
  void store(const Array &values, const Array &marks);
  /// For an indirect result: touches and stores only its first `count` elements.
  void storeFirst(int64_t count, const Array &values, const Array &marks);
  /// Touches and stores any elements.
  void storeAt(const Array &to, const Array &values, const Array &marks);
};

/// Copies element `from` of one dense array to element `to` of another of the same width.
inline void moveElement(const Dense &target, int64_t to, const Dense &source, int64_t from) {
  if (unsigned width = bitWidth(target.type); target.memory)
    storeBits(target.memory, to * width, width, source.load(from));
}

// Lanewise.cpp
void compute(const sem::cce::Lanewise &op, Matrices &matrices);
void compute(const sem::cce::Rearrangement &op, Matrices &matrices);
void compute(const sem::cce::Quantization &op, Matrices &matrices);
// AcrossLanes.cpp
void compute(const sem::cce::Fold &op, Matrices &matrices);
void compute(const sem::cce::GatherByOffset &op, Matrices &matrices);
void compute(const sem::cce::Compression &op, Matrices &matrices);
void compute(const sem::cce::SortPairs &op, Matrices &matrices);
void compute(const sem::cce::MergePairs &op, Matrices &matrices);
void compute(const sem::cce::AddressList &op, Matrices &matrices);
void compute(const sem::cce::BlockTranspose &op, Matrices &matrices);
// Products.cpp
void compute(const sem::cce::MatrixProduct &op, Matrices &matrices);
void compute(const sem::cce::SparseIndices &op, Matrices &matrices);

} // namespace hivm::rt

// The innermost loops, compiled once for each instruction set and chosen for the host.

#pragma once

#include "hivm/Runtime/View.h"
#include "hivm/Semantics/Computation.h"

#include <cstddef>

namespace hivm::rt {

/// Computes `count` adjacent lanes. `out` may be one of `in`, and nothing need be aligned.
using Loop = void (*)(std::byte *out, const std::byte *const *in, int64_t count);

/// The arithmetic of one elementwise op. Every float type is computed in `float` lanes and every
/// integer type in 64-bit lanes. A loop is null where the op has no meaning.
struct TypedLoops {
  Loop floats = nullptr, signedIntegers = nullptr, unsignedIntegers = nullptr;
  /// Folds each of `count` adjacent lines of floats pairwise into its first element.
  void (*foldFloats)(std::byte *lines, int64_t count, int64_t length) = nullptr;
};

/// Rows of adjacent elements. The pitch is in bytes.
struct PitchedRows {
  std::byte *data;
  int64_t pitch;
};

/// Converts `rows` by `width` elements, rounding to nearest and wrapping. Rows of `i1` start and
/// end on byte boundaries.
using Converter = void (*)(PitchedRows out, PitchedRows in, int64_t rows, int64_t width);

/// A dense row-major matrix, or the transpose of one.
struct Factor {
  const float *data;
  int64_t pitch;
  bool transposed;
};

struct Loops {
  /// By `sem::Function`.
  const TypedLoops *arithmetic;
  /// Null unless the pair is common enough to have a loop. Equal types have one.
  Converter (*converter)(ElementType from, ElementType to);
  /// Repeats the first element of each row of `in`, which is `bytes` wide.
  void (*fill)(PitchedRows out, PitchedRows in, int64_t rows, int64_t width, unsigned bytes);
  /// c[m, n] += a[m, k] * b[k, n], with `c` dense and row-major.
  void (*multiply)(float *c, Factor a, Factor b, int64_t m, int64_t k, int64_t n);
};

/// The loops for this host.
const Loops &loops();

inline const TypedLoops &arithmeticOf(sem::Function function) {
  return loops().arithmetic[size_t(function)];
}

} // namespace hivm::rt

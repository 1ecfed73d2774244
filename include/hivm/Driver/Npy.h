// NumPy's `.npy` format.

#pragma once

#include "hivm/Runtime/View.h"

#include "llvm/Support/Error.h"

namespace hivm {

/// A little-endian, row-major array. It refers to its data and does not own it.
struct NpyArray {
  /// NumPy's kind and size, such as "f4".
  std::string dtype;
  std::vector<int64_t> shape;
  llvm::StringRef data;

  static llvm::Expected<NpyArray> parse(llvm::StringRef file);
  void write(llvm::raw_ostream &os) const;

  int64_t itemBytes() const;
  int64_t size() const { return int64_t(data.size()) / itemBytes(); }

  /// NumPy lacks the narrow floats and packed integers, so those travel as raw bytes.
  static std::string dtypeOf(rt::ElementType type);
  /// Signless integers take either sign, and the types that NumPy lacks take their bits.
  bool holds(rt::ElementType type) const;
  /// Such as "float32".
  static std::string describe(llvm::StringRef dtype);
};

} // namespace hivm

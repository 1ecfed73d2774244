// Single elements of any type, as numbers and as the bits that buffers and words hold.

#pragma once

#include "hivm/Runtime/View.h"

#include "llvm/Support/Error.h"

namespace hivm {

/// Rounds to nearest.
int64_t encodeFloat(double value, rt::ElementType type);
/// The word for an integer type. Fails unless the value fits, as signed or as unsigned.
llvm::Expected<int64_t> encodeInteger(int64_t value, rt::ElementType type);

/// Wide enough for every integer.
long double readElement(const void *data, int64_t index, rt::ElementType type);
void writeElement(void *data, int64_t index, rt::ElementType type, int64_t word);

inline int64_t bytesOf(int64_t elements, rt::ElementType type) {
  return (elements * rt::bitWidth(type) + 7) / 8;
}

} // namespace hivm

// Stands for a high-level call: a library's function on tensors, with no sync of its own.

#pragma once
#pragma clang system_header

#include "kernel_operator.h"

namespace AscendC {

template <typename T>
__aicore__ inline T LastOfCopy(const LocalTensor<T> &copy, const LocalTensor<T> &source,
                               int32_t count) {
  Adds(copy, source, T(0), count);
  return copy.GetValue(count - 1);
}

} // namespace AscendC

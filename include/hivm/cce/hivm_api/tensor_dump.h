// DumpTensor.

#pragma once

#include "debug.h"
#include "tensor.h"

namespace AscendC {

/// The elements are printed in one row, whatever the shape.
template <typename T>
void DumpTensor(const LocalTensor<T> &tensor, uint32_t label, uint32_t count,
                const ShapeInfo & = {}) {
  using namespace hivm_api;
  if (memoryOf(tensor) == Hardware::L1)
    asc_dump(inL1(tensor), label, count);
  else if (memoryOf(tensor) == Hardware::L0C)
    asc_dump(inL0C(tensor), label, count);
  else if (memoryOf(tensor) == Hardware::UB)
    asc_dump(inUB(tensor), label, count);
}
template <typename T>
void DumpTensor(const GlobalTensor<T> &tensor, uint32_t label, uint32_t count,
                const ShapeInfo & = {}) {
  asc_dump(tensor.GetPhyAddr(), label, count);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor &tensor, uint32_t label, uint32_t first, uint32_t count) {
  DumpTensor(tensor[first], label, count);
}

} // namespace AscendC

// What the probes on the Tensor API share.

#pragma once

#include "kernel_operator.h"
#include "probe.h"

using namespace AscendC;

__aicore__ inline GlobalTensor<int32_t> inGM(GM_ADDR address) {
  GlobalTensor<int32_t> tensor;
  tensor.SetGlobalBuffer((__gm__ int32_t *)address);
  return tensor;
}

__aicore__ inline LocalTensor<int32_t> inUB(uint32_t slot) {
  return LocalTensor<int32_t>(TPosition::VECCALC, slot * kCount * sizeof(int32_t), kCount);
}

// The two halves of a sum across vector cores. The sync between them is the caller's.

#pragma once

#include "kernel_operator.h"

constexpr uint32_t kLength = 32;

template <AscendC::HardEvent event>
__aicore__ inline void order() {
  AscendC::SetFlag<event>(EVENT_ID0);
  AscendC::WaitFlag<event>(EVENT_ID0);
}

class Sum {
public:
  __aicore__ Sum(GM_ADDR rowAddress, GM_ADDR sumAddress, GM_ADDR resultAddress) {
    row.SetGlobalBuffer((__gm__ float *)rowAddress, kLength);
    sum.SetGlobalBuffer((__gm__ float *)sumAddress, kLength);
    result.SetGlobalBuffer((__gm__ float *)resultAddress, kLength);
  }

  /// Adds the row, times this core's index.
  __aicore__ void addShare() {
    using namespace AscendC;
    DataCopy(share, row, kLength);
    order<HardEvent::MTE2_V>();
    Muls(share, share, float(GetBlockIdx()), kLength);
    order<HardEvent::V_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(sum, share, kLength);
    SetAtomicNone();
  }

  __aicore__ void copyTotal() {
    using namespace AscendC;
    DataCopy(total, sum, kLength);
    order<HardEvent::MTE2_MTE3>();
    DataCopy(result, total, kLength);
  }

private:
  AscendC::GlobalTensor<float> row, sum, result;
  AscendC::LocalTensor<float> share{AscendC::TPosition::VECIN, 0, kLength};
  AscendC::LocalTensor<float> total{AscendC::TPosition::VECOUT, kLength * sizeof(float), kLength};
};

// Vector cores add their index into one sum, meet, and the first of them reads the total back: all
// sixteen in mode 0, and then cores 2 and 3, which share a block, in mode 1.
//
// Usage: sum [TARGET]

#include <hivm/AscendC/AscendC.h>

#include <iostream>

using namespace AscendC;

constexpr int kCount = 32;

template <uint8_t mode>
static void sumIndices(GlobalTensor<float> ones, GlobalTensor<float> sum,
                       GlobalTensor<float> result, int first, int last) {
  if (ASCEND_IS_AIC || GetBlockIdx() < first || GetBlockIdx() > last)
    return;
  LocalTensor<float> part(TPosition::VECIN, 0, kCount), total(TPosition::VECIN, 128, kCount);

  DataCopy(part, ones, kCount);
  SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  Muls(part, part, float(GetBlockIdx()), kCount);
  SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
  WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
  SetAtomicAdd<float>();
  DataCopy(sum, part, kCount);
  SetAtomicNone();

  CrossCoreSetFlag<mode, PIPE_MTE3>(0);
  CrossCoreWaitFlag(0);

  if (GetBlockIdx() == first) {
    DataCopy(total, sum, kCount);
    SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    DataCopy(result, total, kCount);
  }
}

template <uint8_t mode>
static bool check(const char *target, int first, int last, float expected) {
  std::vector<float> ones(kCount, 1), sum(kCount), result(kCount);
  using hivm::asc::Global;
  hivm::rt::Report report = hivm::asc::launch(
      {.target = target, .type = KERNEL_TYPE_MIX_AIC_1_2, .blocks = 8}, sumIndices<mode>,
      Global{"ones", ones}, Global{"sum", sum}, Global{"result", result}, first, last);
  hivm::asc::print(std::cout, report);
  std::cout << "mode " << int(mode) << ": " << result[0] << '\n';
  return report.verdict() == hivm::rt::Verdict::Clean && result == std::vector(kCount, expected);
}

int main(int argc, char **argv) {
  const char *target = argc > 1 ? argv[1] : "dav-2201";
  return !(check<0>(target, 0, 15, 120) && check<1>(target, 2, 3, 5));
}

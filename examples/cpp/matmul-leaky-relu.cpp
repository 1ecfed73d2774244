// C = LeakyRelu(A * B), with K cut in 8.
//
// In each block, one vector core casts a slice of A to f16 and the other a slice of B. The cube
// core multiplies them and adds into C. When all cube cores are done, each vector core finishes two
// rows.
//
// Usage: matmul-leaky-relu [TARGET]

#include <hivm/AscendC/AscendC.h>

#include <algorithm>
#include <iostream>

using namespace AscendC;

constexpr int64_t kM = 32, kK = 32, kN = 64, kBlocks = 8, kDepth = kK / kBlocks;
constexpr float kSlope = 0.001F;
enum Flag : uint8_t { SlicesCast, AllAdded, ProductDone };

/// Casts `rows` by `columns` of a matrix whose rows are `pitch` elements apart.
static void castSlice(GlobalTensor<half> to, GlobalTensor<uint8_t> from, int64_t rows,
                      int64_t columns, int64_t pitch) {
  // In UB, every row starts a block of 32 bytes.
  int64_t blocks = (columns + 31) / 32, count = rows * blocks * 32;
  LocalTensor<uint8_t> bytes(TPosition::VECIN, 0, count);
  LocalTensor<half> halves(TPosition::VECOUT, 2048, count);

  DataCopyPad(bytes, from, {.blockCount = rows, .blockLen = columns, .srcStride = pitch - columns});
  SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  Cast(halves, bytes, RoundMode::CAST_NONE, count);
  SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
  WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
  DataCopyPad(to, halves,
              {.blockCount = rows,
               .blockLen = 2 * columns,
               .srcStride = 2 * blocks - (2 * columns + 31) / 32,
               .dstStride = 2 * (pitch - columns)});
}

static void multiplySlices(GlobalTensor<float> c, GlobalTensor<half> a, GlobalTensor<half> b) {
  LocalTensor<half> left(TPosition::A1, 0, kM * 16), right(TPosition::B1, 2048, 16 * kN);
  LocalTensor<float> product(TPosition::CO1, 0, kM * kN);

  DataCopy(left, a, {.nValue = kM, .dValue = kDepth, .srcDValue = kK, .dstNzC0Stride = kM});
  DataCopy(right, b, {.nValue = kDepth, .dValue = kN, .srcDValue = kN, .dstNzC0Stride = 16});
  SetFlag<HardEvent::MTE2_MTE1>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_MTE1>(EVENT_ID0);
  MmadL1(product, left, right, {.m = kM, .n = kN, .k = kDepth});
  SetFlag<HardEvent::M_FIX>(EVENT_ID0);
  WaitFlag<HardEvent::M_FIX>(EVENT_ID0);
  SetAtomicAdd<float>();
  Fixpipe(c, product, {.nSize = kN, .mSize = kM, .srcStride = kM, .dstStride = kN});
  SetAtomicNone();
}

static void leakyRelu(GlobalTensor<float> rows, int64_t count) {
  LocalTensor<float> values(TPosition::VECIN, 4096, count), scaled(TPosition::VECCALC, 8192, count);

  DataCopy(values, rows, count);
  SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  Muls(scaled, values, kSlope, count);
  PipeBarrier<PIPE_V>();
  Max(values, values, scaled, count);
  SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
  WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
  DataCopy(rows, values, count);
}

static void kernel(GlobalTensor<uint8_t> a, GlobalTensor<uint8_t> b, GlobalTensor<float> c,
                   GlobalTensor<half> halfA, GlobalTensor<half> halfB) {
  int64_t start = GetBlockIdx() / GetTaskRation() * kDepth;
  if (ASCEND_IS_AIC) {
    // This passes when both vector cores of the block have set the flag.
    CrossCoreWaitFlag(SlicesCast);
    multiplySlices(c, halfA[start], halfB[start * kN]);
    CrossCoreSetFlag<0, PIPE_FIX>(AllAdded);
    CrossCoreWaitFlag(AllAdded);
    CrossCoreSetFlag<2, PIPE_FIX>(ProductDone);
    return;
  }
  if (GetSubBlockIdx() == 0)
    castSlice(halfA[start], a[start], kM, kDepth, kK);
  else
    castSlice(halfB[start * kN], b[start * kN], kDepth, kN, kN);
  CrossCoreSetFlag<2, PIPE_MTE3>(SlicesCast);
  CrossCoreWaitFlag(ProductDone);
  leakyRelu(c[GetBlockIdx() * 2 * kN], 2 * kN);
}

int main(int argc, char **argv) {
  std::vector<uint8_t> a(kM * kK), b(kK * kN);
  std::ranges::generate(a, [i = 0]() mutable { return i++ * 7 % 11; });
  std::ranges::generate(b, [i = 0]() mutable { return i++ * 5 % 13; });
  // Starting from here, some sums end below zero.
  std::vector<float> c(kM * kN, -960), expected = c;
  for (int64_t i = 0; i < kM * kN; ++i) {
    for (int64_t k = 0; k < kK; ++k)
      expected[i] += float(a[i / kN * kK + k] * b[k * kN + i % kN]);
    expected[i] = std::max(expected[i], expected[i] * kSlope);
  }

  std::vector<half> halfA(a.size()), halfB(b.size());
  using hivm::asc::Global;
  hivm::rt::Report report =
      hivm::asc::launch({.target = argc > 1 ? argv[1] : "dav-2201",
                         .type = KERNEL_TYPE_MIX_AIC_1_2,
                         .blocks = kBlocks},
                        kernel, Global{"A", a}, Global{"B", b}, Global{"C", c},
                        Global{"halfA", halfA}, Global{"halfB", halfB});
  hivm::asc::print(std::cout, report);
  std::cout << "C is from " << std::ranges::min(c) << " to " << std::ranges::max(c) << ", "
            << (c == expected ? "as expected" : "which is wrong") << '\n';
  return report.verdict() != hivm::rt::Verdict::Clean || c != expected;
}

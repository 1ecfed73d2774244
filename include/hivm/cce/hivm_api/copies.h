// DataCopy and DataCopyPad, apart from the copies out of L0C.

#pragma once

#include "queues.h"
#include "vector.h"

namespace AscendC {

// clang-format off
HIVM_PARAMS(DataCopyParams, 4,
  uint16_t blockCount = 1, blockLen = 0;
  union { uint16_t srcStride = 0, srcGap; };
  union { uint16_t dstStride = 0, dstGap; };);
HIVM_PARAMS(DataCopyExtParams, 5,
  uint16_t blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;);
HIVM_PARAMS(DataCopyPadParams, 4,
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  uint64_t paddingValue = 0;);
HIVM_PARAMS(Nd2NzParams, 8,
  uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;);
HIVM_PARAMS(Nz2NdParamsFull, 7,
  uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;);
HIVM_PARAMS(SliceInfo, 4,
  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;);
// clang-format on

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool isPad, uint8_t left, uint8_t right, T value)
      : isPad(isPad), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue = 0;
};

} // namespace AscendC

namespace hivm_api {

/// A vector core of dav-2201 reaches L1 only by asking the matmul library on the cube core.
inline void needCubeCore() {
  if ASCEND_IS_AIV
    __hivm_give_up("a copy from a vector core into L1 needs the vendor's headers; use --toolkit");
}

/// A count that fills no whole unit is cut, as the vendor's headers cut it.
template <typename T>
AscendC::DataCopyParams oneBurst(uint32_t count, uint32_t unitBytes = kBlockBytes) {
  return {1, uint64_t(count) * kBits<T> / 8 / unitBytes, 0, 0};
}

/// The rows of a slice. Its first dimension is the innermost, and is copied in bursts.
struct SliceRows {
  const AscendC::SliceInfo *slices;
  AscendC::ShapeInfo shape;
  uint32_t rank;

  uint32_t countIn(uint32_t d, uint32_t run = 1) const {
    return (slices[d].endIndex - slices[d].startIndex + 1 + slices[d].stride) /
           (run + slices[d].stride);
  }
  uint32_t count() const {
    uint32_t rows = 1;
    for (uint32_t d = 1; d < rank; ++d)
      rows *= countIn(d);
    return rows;
  }
  uint64_t startOf(uint32_t row) const {
    uint64_t start = slices[0].startIndex, pitch = 1;
    for (uint32_t d = 1; d < rank; row /= countIn(d++)) {
      pitch *= slices[0].shapeValue ? slices[d - 1].shapeValue : shape.shape[d - 1];
      start += pitch * (slices[d].startIndex + row % countIn(d) * (1 + slices[d].stride));
    }
    return start;
  }
};

} // namespace hivm_api

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &p) {
  using namespace hivm_api;
  if (memoryOf(dst) == Hardware::UB) {
    if ASCEND_IS_AIV
      copy_gm_to_ubuf(inUB(dst), src.GetPhyAddr(), 0, p.blockCount, p.blockLen, p.srcStride,
                      p.dstStride);
  } else if ASCEND_IS_AIC {
    copy_gm_to_cbuf(inL1(dst), src.GetPhyAddr(), 0, p.blockCount, p.blockLen, p.srcStride,
                    p.dstStride, PAD_NONE);
  } else if (dst.where.position == TPosition::TSCM) {
    needCubeCore();
  }
}

template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &p) {
  using namespace hivm_api;
  if (memoryOf(src) == Hardware::UB) {
    if ASCEND_IS_AIV
      copy_ubuf_to_gm(dst.GetPhyAddr(), inUB(src), 0, p.blockCount, p.blockLen, p.srcStride,
                      p.dstStride);
  } else if ASCEND_IS_AIC {
    copy_cbuf_to_gm(dst.GetPhyAddr(), inL1(src), 0, p.blockCount, p.blockLen, p.srcStride,
                    p.dstStride);
  }
}

/// Into the bias table, a `half` may become a `float`.
template <typename T, typename U>
void DataCopy(const LocalTensor<T> &dst, const LocalTensor<U> &src, const DataCopyParams &p) {
  using namespace hivm_api;
  if (memoryOf(src) == Hardware::UB) {
    if (memoryOf(dst) == Hardware::L1)
      needCubeCore();
    else if ASCEND_IS_AIV
      copy_ubuf_to_ubuf(inUB(dst), inUB(src), 0, p.blockCount, p.blockLen, p.srcStride,
                        p.dstStride);
  } else if ASCEND_IS_AIC {
    if (memoryOf(dst) == Hardware::BIAS)
      copy_cbuf_to_bt(dst.GetPhyAddr(), inL1(src), !std::is_same_v<T, U>, p.blockCount, p.blockLen,
                      p.srcStride, p.dstStride);
    else
      copy_cbuf_to_fbuf(inFixBuffer(dst), inL1(src), p.blockCount, p.blockLen, p.srcStride,
                        p.dstStride);
  }
}

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, uint32_t count) {
  DataCopy(dst, src, hivm_api::oneBurst<T>(count));
}
template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count) {
  DataCopy(dst, src, hivm_api::oneBurst<T>(count));
}
template <typename T>
void DataCopy(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count) {
  Hardware memory = hivm_api::memoryOf(dst);
  uint32_t blocks = memory == Hardware::BIAS ? 2 : memory == Hardware::FIXBUF ? 4 : 1;
  DataCopy(dst, src, hivm_api::oneBurst<T>(count, blocks * ONE_BLK_SIZE));
}

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  set_mov_pad_val(value);
}

template <typename T>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyExtParams &p,
                 const DataCopyPadExtParams<T> &pad) {
  if ASCEND_IS_AIV {
    if (pad.isPad)
      set_mov_pad_val(pad.paddingValue);
    hivm_api::loadBytes(hivm_api::inUB(dst), src.GetPhyAddr(), p.blockCount, p.blockLen,
                        pad.leftPadding, pad.rightPadding, p.srcStride, p.dstStride);
  }
}
template <typename T>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &p,
                 const DataCopyPadParams &pad) {
  DataCopyPad(
      dst, src, DataCopyExtParams(p.blockCount, p.blockLen, p.srcStride, p.dstStride, 0),
      {pad.isPad, pad.leftPadding, pad.rightPadding, hivm_api::fromBits<T>(pad.paddingValue)});
}
template <typename T>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                 const DataCopyExtParams &p) {
  if ASCEND_IS_AIV
    hivm_api::storeBytes(dst.GetPhyAddr(), hivm_api::inUB(src), p.blockCount, p.blockLen,
                         p.srcStride, p.dstStride);
}
template <typename T>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &p) {
  DataCopyPad(dst, src, DataCopyExtParams(p.blockCount, p.blockLen, p.srcStride, p.dstStride, 0));
}

/// Rows become fractals.
template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Nd2NzParams &p) {
  using namespace hivm_api;
  if (memoryOf(dst) != Hardware::UB) {
    if ASCEND_IS_AIC
      loadAsFractals(inL1(dst), src.GetPhyAddr(), p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride,
                     p.srcDValue, p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride);
    return;
  }
  // In UB a fractal of floats is 16 wide too.
  constexpr uint32_t kWidth = std::is_same_v<T, float> ? BLOCK_CUBE : kPerBlock<T>;
  for (uint32_t matrix = 0; matrix < p.ndNum; ++matrix) {
    for (uint32_t first = 0; first < p.dValue; first += kWidth) {
      uint32_t width = Std::min(kWidth, p.dValue - first), blocks = DivCeil(width, kPerBlock<T>);
      uint32_t rowBlocks = Std::max<uint32_t>(p.dstNzNStride, kWidth / kPerBlock<T>);
      DataCopyPad(
          dst[matrix * p.dstNzMatrixStride + first / kWidth * p.dstNzC0Stride * kPerBlock<T>],
          src[matrix * p.srcNdMatrixStride + first],
          DataCopyExtParams(p.nValue, width * sizeof(T), (p.srcDValue - width) * sizeof(T),
                            rowBlocks - blocks, 0),
          {});
    }
  }
}

/// Fractals in UB become rows.
template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const Nz2NdParamsFull &p) {
  for (uint32_t matrix = 0; matrix < p.ndNum; ++matrix) {
    for (uint32_t first = 0; first < p.dValue; first += BLOCK_CUBE) {
      uint32_t width = Std::min<uint32_t>(BLOCK_CUBE, p.dValue - first);
      uint32_t unused = (BLOCK_CUBE - width) / hivm_api::kPerBlock<T>;
      DataCopyPad(dst[matrix * p.dstNdMatrixStride + first],
                  src[matrix * p.srcNdMatrixStride * CUBE_MAX_SIZE + first * p.srcNStride],
                  DataCopyExtParams(p.nValue, width * sizeof(T), unused,
                                    (p.dstDStride - width) * sizeof(T), 0));
    }
  }
}

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t rank = 1) {
  constexpr uint32_t kPerBlock = hivm_api::kPerBlock<T>;
  hivm_api::SliceRows to = {dstSlices, dst.GetShapeInfo(), rank};
  hivm_api::SliceRows from = {srcSlices, src.GetShapeInfo(), rank};
  DataCopyExtParams bursts(from.countIn(0, srcSlices->burstLen * kPerBlock),
                           srcSlices->burstLen * ONE_BLK_SIZE, srcSlices->stride * sizeof(T),
                           dstSlices->stride / kPerBlock, 0);
  for (uint32_t row = 0; row < from.count(); ++row)
    DataCopyPad(dst[to.startOf(row)], src[from.startOf(row)], bursts, {});
}
template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t rank = 1) {
  constexpr uint32_t kPerBlock = hivm_api::kPerBlock<T>;
  hivm_api::SliceRows to = {dstSlices, dst.GetShapeInfo(), rank};
  hivm_api::SliceRows from = {srcSlices, src.GetShapeInfo(), rank};
  DataCopyExtParams bursts(from.countIn(0, srcSlices->burstLen * kPerBlock),
                           srcSlices->burstLen * ONE_BLK_SIZE, srcSlices->stride / kPerBlock,
                           dstSlices->stride * sizeof(T), 0);
  for (uint32_t row = 0; row < from.count(); ++row)
    DataCopyPad(dst[to.startOf(row)], src[from.startOf(row)], bursts);
}

} // namespace AscendC

namespace hivm_api {

/// Fills global memory, by way of at most `mostBytes` of the UB that the pipe has not handed out.
template <typename T>
void fillGM(const AscendC::GlobalTensor<T> &dst, uint64_t count, T value, uint32_t mostBytes) {
  using namespace AscendC;
  if ASCEND_IS_AIV {
    LocalTensor<T> spare;
    if (!PopStackBuffer<T, TPosition::LCM>(spare))
      fail("out-of-bounds", "this call needs a part of UB that no buffer has");
    uint64_t piece = Std::min(spare.GetLength(), mostBytes) / sizeof(T);
    Duplicate(spare, value, piece);
    order(PIPE_V, PIPE_MTE3);
    for (uint64_t done = 0; done < count; done += piece)
      DataCopyPad(dst[done], spare,
                  DataCopyExtParams(1, Std::min(piece, count - done) * sizeof(T), 0, 0, 0));
  }
}

} // namespace hivm_api

namespace AscendC {

template <typename T>
void InitOutput(const GlobalTensor<T> &dst, uint32_t count, hivm_api::Same<T> value = 0) {
  hivm_api::fillGM(dst, count, value, MAX_REPEAT_TIMES * ONE_BLK_SIZE);
}
template <typename T>
void Fill(const GlobalTensor<T> &dst, uint64_t count, hivm_api::Same<T> value) {
  hivm_api::fillGM(dst, count, value, MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE);
  if ASCEND_IS_AIV
    PipeBarrier<PIPE_MTE3>();
}
template <typename T>
void InitGlobalMemory(const GlobalTensor<T> &dst, uint64_t count, hivm_api::Same<T> value) {
  Fill(dst, count, value);
}

} // namespace AscendC

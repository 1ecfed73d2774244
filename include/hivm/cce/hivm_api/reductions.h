// Sums, maxima and minima over pairs, blocks, repeats and whole tensors.

#pragma once

#include "vector.h"

namespace AscendC {

enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX,
};

#define HIVM_OPERANDS                                                                              \
  hivm_api::inUB(dst), hivm_api::inUB(src), repeats, dstStride, blockStride, srcStride
#define HIVM_STRIDES int32_t dstStride, int32_t blockStride, int32_t srcStride

template <ReduceType kind, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T> &dst, const LocalTensor<U> &src, hivm_api::Mask mask,
                     int32_t repeats, HIVM_STRIDES) {
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    if constexpr (kind == ReduceType::SUM)
      vcgadd(HIVM_OPERANDS);
    else if constexpr (kind == ReduceType::MAX)
      vcgmax(HIVM_OPERANDS);
    else
      vcgmin(HIVM_OPERANDS);
  }
}

template <ReduceType kind, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T> &dst, const LocalTensor<U> &src, hivm_api::Mask mask,
                    int32_t repeats, HIVM_STRIDES) {
  static_assert(kind == ReduceType::SUM, "pairs can only be added");
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    vcpadd(HIVM_OPERANDS);
  }
}

template <ReduceType kind, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T> &dst, const LocalTensor<U> &src, hivm_api::Mask mask,
                  int32_t repeats, HIVM_STRIDES,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    if constexpr (kind == ReduceType::SUM)
      vcadd(HIVM_OPERANDS, false);
    else if constexpr (kind == ReduceType::MAX)
      vcmax(HIVM_OPERANDS, Order_t(order));
    else
      vcmin(HIVM_OPERANDS, Order_t(order));
  }
}

// The older names. All but the last three take the repeats before the mask.
#define HIVM_REPEATS_FIRST(Name, call, kind)                                                       \
  template <typename T, bool isSetMask = true>                                                     \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats,                 \
            hivm_api::Mask mask, HIVM_STRIDES) {                                                   \
    call<ReduceType::kind, T, T, isSetMask>(dst, src, mask, repeats, dstStride, blockStride,       \
                                            srcStride);                                            \
  }
#define HIVM_MASK_FIRST(Name, kind)                                                                \
  template <typename T, bool isSetMask = true>                                                     \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, hivm_api::Mask mask,             \
            int32_t repeats, HIVM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {   \
    ReduceRepeat<ReduceType::kind, T, T, isSetMask>(dst, src, mask, repeats, dstStride,            \
                                                    blockStride, srcStride, order);                \
  }
HIVM_REPEATS_FIRST(BlockReduceSum, ReduceDataBlock, SUM)
HIVM_REPEATS_FIRST(BlockReduceMax, ReduceDataBlock, MAX)
HIVM_REPEATS_FIRST(BlockReduceMin, ReduceDataBlock, MIN)
HIVM_REPEATS_FIRST(PairReduceSum, ReducePairElem, SUM)
HIVM_MASK_FIRST(WholeReduceSum, SUM)
HIVM_MASK_FIRST(WholeReduceMax, MAX)
HIVM_MASK_FIRST(WholeReduceMin, MIN)
#undef HIVM_REPEATS_FIRST
#undef HIVM_MASK_FIRST
#undef HIVM_OPERANDS
#undef HIVM_STRIDES

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats,
                     int32_t mask, int32_t, int32_t blockStride, int32_t dstStride,
                     int32_t srcStride) {
  WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstStride, blockStride, srcStride);
}

template <typename T>
T GetReduceRepeatSumSpr() {
  return hivm_api::fromBits<T>(get_acc_val());
}
template <typename T>
T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}
template <typename T>
void GetReduceRepeatMaxMinSpr(T &value, T &index) {
  uint64_t both = get_max_min_cnt();
  value = hivm_api::fromBits<T>(both);
  index = hivm_api::fromBits<T>(both >> 32);
}
template <typename T>
void GetReduceMaxMinCount(T &value, T &index) {
  GetReduceRepeatMaxMinSpr(value, index);
}

} // namespace AscendC

namespace hivm_api {

/// Reduces each repeat on V into `scratch`, and those results on S. The last repeat has a mask of
/// its own. An index counts from the first element of `src`, and is stored as bits. With an
/// index, a lone repeat is V's work alone, and so is not ordered before MTE3.
template <AscendC::ReduceType kind, typename T>
void reduceAll(const AscendC::LocalTensor<T> &dst, const AscendC::LocalTensor<T> &src,
               const AscendC::LocalTensor<T> &scratch, Mask mask, Mask lastMask, int32_t repeats,
               int32_t stride, bool wantsIndex) {
  using AscendC::ReduceType;
  if ASCEND_IS_AIV {
    if (repeats <= 0 || !(mask.low | mask.high))
      return;
    if (wantsIndex && repeats == 1)
      return AscendC::ReduceRepeat<kind>(dst, src, lastMask, 1, 1, 1, stride);
    constexpr int32_t kWords = kind == ReduceType::SUM ? 1 : 2, kMost = 240;
    T best = 0;
    uint32_t bestIndex = 0;
    for (int32_t first = 0; first < repeats;) {
      int32_t count = AscendC::Std::max(AscendC::Std::min(kMost, repeats - 1 - first), 1);
      AscendC::ReduceRepeat<kind>(scratch, src[first * stride * kPerBlock<T>],
                                  first + 1 == repeats ? lastMask : mask, count, 1, 1, stride);
      OnBehalfOfVector scalarCode;
      for (int32_t i = 0; i < count; ++i, ++first) {
        T value = scratch.GetValue(kWords * i);
        if constexpr (kind == ReduceType::SUM) {
          best += value;
        } else {
          // A choice without a branch, so that garbage among the values steers nothing.
          bool wins = (first == 0) | (kind == ReduceType::MAX ? value > best : value < best);
          uint32_t index = first * stride * kPerBlock<T> + toBits(scratch.GetValue(2 * i + 1));
          best = wins ? value : best;
          bestIndex = wins ? index : bestIndex;
        }
      }
    }
    OnBehalfOfVector scalarCode;
    dst.SetValue(0, best);
    if (wantsIndex)
      dst.SetValue(1, fromBits<T>(bestIndex));
    order(PIPE_S, PIPE_MTE3);
    resetMask();
  }
}

} // namespace hivm_api

namespace AscendC {

#define HIVM_EXTREMUM(Name, kind)                                                                  \
  template <typename T>                                                                            \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &scratch,   \
            hivm_api::Mask mask, int32_t repeats, int32_t stride, bool wantsIndex = false) {       \
    hivm_api::reduceAll<ReduceType::kind>(dst, src, scratch, mask, mask, repeats, stride,          \
                                          wantsIndex);                                             \
  }                                                                                                \
  template <typename T>                                                                            \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &scratch,   \
            int32_t count, bool wantsIndex = false) {                                              \
    constexpr uint32_t kLanes = hivm_api::kPerRepeat<T>;                                           \
    hivm_api::reduceAll<ReduceType::kind>(dst, src, scratch, kLanes, (count - 1) % kLanes + 1,     \
                                          DivCeil(count, kLanes), DEFAULT_REPEAT_STRIDE,           \
                                          wantsIndex);                                             \
  }
HIVM_EXTREMUM(ReduceMax, MAX)
HIVM_EXTREMUM(ReduceMin, MIN)
#undef HIVM_EXTREMUM

template <typename T>
void ReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &scratch,
               hivm_api::Mask mask, int32_t repeats, int32_t stride) {
  hivm_api::reduceAll<ReduceType::SUM>(dst, src, scratch, mask, mask, repeats, stride, false);
}

/// The scalar unit stores the sum, and orders that before V and MTE3.
template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &,
               int32_t count) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    if (count <= 0)
      return;
    Counting counting(count, isSetMask);
    vcadd(inUB(dst), inUB(src), 1, 1, 1, DEFAULT_REPEAT_STRIDE, true);
    OnBehalfOfVector scalarCode;
    dst.SetValue(0, GetAccVal<T>());
    order(PIPE_S, PIPE_MTE3);
  }
}

} // namespace AscendC

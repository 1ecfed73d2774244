// Vector calls that move, gather, number or sort elements.

#pragma once

#include "copies.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16, MRG_SORT_ELEMENT_LEN = 4;

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_ND2ND_B16 = 10,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
};

// clang-format off
HIVM_PARAMS(BrcbRepeatParams, 2, uint16_t dstBlkStride = 1, dstRepStride = 8;);
HIVM_PARAMS(GatherRepeatParams, 2, uint8_t dstBlkStride = 1; uint16_t dstRepStride = 8;);
HIVM_PARAMS(GatherMaskParams, 4,
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;);
HIVM_PARAMS(TransDataTo5HDParams, 5,
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;);
HIVM_PARAMS(TransposeParamsExt, 5,
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;);
// clang-format on

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint8_t repeats,
          const BrcbRepeatParams &p) {
  if ASCEND_IS_AIV {
    ResetMask();
    vbrcb(hivm_api::inUB(dst), hivm_api::inUB(src), p.dstBlkStride, p.dstRepStride, repeats);
  }
}

/// S numbers the first block, and V derives the others from it.
template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, hivm_api::Same<T> first, uint32_t count) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    for (uint32_t i = 0; i < Std::min(count, kPerBlock<T>); ++i)
      dst.SetValue(i, first + T(i));
    order(PIPE_S, PIPE_V);
    for (uint32_t done = kPerBlock<T>; done < count; done *= 2) {
      if (done > kPerBlock<T>)
        PipeBarrier<PIPE_V>();
      Adds(dst[done], dst, T(done), Std::min(done, count - done));
    }
    PipeBarrier<PIPE_V>();
  }
}
/// S numbers the first repeat, or only its first block if the mask is a number of lanes.
template <typename T, typename Lanes>
void CreateVecIndex(const LocalTensor<T> &dst, hivm_api::Same<T> first, Lanes lanes,
                    uint8_t repeats, uint16_t blockStride, uint8_t repeatStride) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    constexpr uint32_t kBlock = kPerBlock<T>;
    constexpr uint32_t kOnScalar = std::is_pointer_v<Lanes> ? kPerRepeat<T> : kBlock;
    Mask mask(lanes);
    auto blockOf = [&](uint32_t lane) { return dst[lane / kBlock * blockStride * kBlock]; };
    for (uint32_t lane = 0; lane < kOnScalar; ++lane)
      if (mask.has(lane))
        blockOf(lane).SetValue(lane % kBlock, first + T(lane));
    order(PIPE_S, PIPE_V);
    if constexpr (!std::is_pointer_v<Lanes>)
      for (uint32_t lane = kBlock; lane < uint32_t(lanes); lane += kBlock)
        Adds(blockOf(lane), dst, T(lane), Std::min<uint32_t>(kBlock, lanes - lane), 1, {});
    PipeBarrier<PIPE_V>();
    for (uint32_t i = 1; i < repeats; ++i) {
      Adds(dst[i * repeatStride * kBlock], dst, T(i * kPerRepeat<T>), mask, 1,
           {blockStride, blockStride, 0, 0});
      PipeBarrier<PIPE_V>();
    }
  }
}

/// Offsets count bytes.
template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, uint32_t base, hivm_api::Mask mask,
            uint8_t repeats, uint16_t dstStride) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    mask.set();
    vgather(inUB(dst), inUB(offsets), uint64_t(inUB(src)) + base, dstStride, repeats);
  }
}
template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, uint32_t base, uint32_t count) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    Counting counting(count);
    vgather(inUB(dst), inUB(offsets), uint64_t(inUB(src)) + base, DEFAULT_REPEAT_STRIDE, 1);
  }
}
template <typename T>
void Gatherb(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &offsets, uint8_t repeats, const GatherRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    resetMask();
    vgatherb(inUB(dst), inUB(offsets), uint64_t(inUB(src)), p.dstRepStride, p.dstBlkStride,
             repeats);
  }
}

/// `pattern` is a tensor of bits, or the number of a fixed pattern.
template <typename T, typename Pattern>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, const Pattern &pattern,
                bool counts, uint32_t mask, const GatherMaskParams &p, uint64_t &kept) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    auto issue = [&](auto *bits, uint8_t number) {
      vreducev2(inUB(dst), inUB(src), bits, p.repeatTimes, p.src0BlockStride, number,
                p.src0RepeatStride, p.src1RepeatStride);
    };
    counts ? set_mask_count() : set_mask_norm();
    set_vector_mask(0, mask);
    if constexpr (std::is_integral_v<Pattern>)
      issue(inUB(src), pattern);
    else
      issue(inUB(pattern), 0);
    kept = get_rsvd_cnt();
    set_mask_norm();
  }
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<U> &pattern,
                bool counts, uint32_t mask, const GatherMaskParams &p, uint64_t &kept) {
  GatherMask<T, LocalTensor<U>>(dst, src, pattern, counts, mask, p, kept);
}

/// A square of 16 by 16 elements of 16 bits.
template <typename T>
void Transpose(const LocalTensor<T> &dst, const LocalTensor<T> &src) {
  if ASCEND_IS_AIV
    vtranspose(hivm_api::inUB(dst), hivm_api::inUB(src));
}
template <typename T>
void Transpose(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &,
               const TransposeParamsExt &p) {
  if (p.transposeType == TransposeType::TRANSPOSE_ND2ND_B16)
    return Transpose(dst, src);
  uint32_t pixels = p.hSize * p.wSize, size = pixels * p.cSize;
  uint32_t rows = p.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC ? p.cSize : pixels;
  // S moves the elements. V copies them before and after, so that they need V's flags.
  auto copyOnVector = [&](const LocalTensor<T> &from) {
    auto bits = from.template ReinterpretCast<uint16_t>();
    Or(dst.template ReinterpretCast<uint16_t>(), bits, bits, p.nSize * size * sizeof(T) / 2);
  };
  copyOnVector(src);
  {
    hivm_api::OnBehalfOfVector scalarCode;
    for (uint32_t image = 0; image < p.nSize; ++image)
      for (uint32_t i = 0, columns = size / rows; i < size; ++i)
        dst.SetValue(image * size + i % columns * rows + i / columns,
                     src.GetValue(image * size + i));
  }
  copyOnVector(dst);
}

} // namespace AscendC

namespace hivm_api {

/// From the blocks that VA2 and VA3 name to those of VA0 and VA1.
template <typename T>
void transposeBlocks(const AscendC::TransDataTo5HDParams &p) {
  if constexpr (sizeof(T) == 1)
    scatter_vnchwconv_b8(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride, p.dstHighHalf,
                         p.srcHighHalf);
  else if constexpr (sizeof(T) == 2)
    scatter_vnchwconv_b16(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride);
  else
    scatter_vnchwconv_b32(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride);
}

} // namespace hivm_api

namespace AscendC {

template <typename T>
void TransDataTo5HD(const uint64_t dst[], const uint64_t src[], const TransDataTo5HDParams &p) {
  if ASCEND_IS_AIV {
    set_va_reg_sb(VA0, dst);
    set_va_reg_sb(VA1, dst + NCHW_CONV_ADDR_LIST_SIZE / 2);
    set_va_reg_sb(VA2, src);
    set_va_reg_sb(VA3, src + NCHW_CONV_ADDR_LIST_SIZE / 2);
    hivm_api::transposeBlocks<T>(p);
  }
}
template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams &p) {
  uint64_t to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i)
    to[i] = dst[i].GetPhyAddr(), from[i] = src[i].GetPhyAddr();
  TransDataTo5HD<T>(to, from, p);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t> &dst, const LocalTensor<uint64_t> &src,
                    const TransDataTo5HDParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    // The registers take 16 bits for each address, in blocks. The lists are packed in place.
    const LocalTensor<uint64_t> *lists[] = {&dst, &src};
    for (const LocalTensor<uint64_t> *list : lists) {
      for (uint32_t word = 0; word < 4; ++word) {
        uint64_t packed = 0;
        for (uint32_t i = 0; i < 4; ++i)
          packed |= (list->GetValue(4 * word + i) / kBlockBytes & 0x1fff) << 16 * i;
        list->SetValue(word, packed);
      }
    }
    order(PIPE_S, PIPE_V);
    vld_va_reg(VA0, inUB(dst), L128);
    vld_va_reg(VA1, inUB(dst), H128);
    vld_va_reg(VA2, inUB(src), L128);
    vld_va_reg(VA3, inUB(src), H128);
    transposeBlocks<T>(p);
  }
}

// A sorted element takes 8 bytes: its value and its index.

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[], bool suspends, uint16_t lists, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(suspends), validBit(lists), repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(LocalTensor<T> a, LocalTensor<T> b, LocalTensor<T> c, LocalTensor<T> d)
      : src1(a), src2(b), src3(c), src4(d) {}

  LocalTensor<T> src1, src2, src3, src4;
};

template <typename T>
constexpr uint32_t GetSortLen(uint32_t count) {
  return count * 8 / sizeof(T);
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t index) {
  return GetSortLen<T>(index);
}

template <typename T>
void Sort32(const LocalTensor<T> &dst, const LocalTensor<T> &values,
            const LocalTensor<uint32_t> &indices, int32_t repeats) {
  using namespace hivm_api;
  if ASCEND_IS_AIV
    vbitsort(inUB(dst), inUB(values), inUB(indices), repeats);
}

template <typename T>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &src, const MrgSort4Info &p) {
  if ASCEND_IS_AIV {
    // A list that is not valid may have no buffer.
    __ubuf__ T *lists[] = {(__ubuf__ T *)src.src1.GetPhyAddr(), (__ubuf__ T *)src.src2.GetPhyAddr(),
                           (__ubuf__ T *)src.src3.GetPhyAddr(),
                           (__ubuf__ T *)src.src4.GetPhyAddr()};
    const uint16_t *n = p.elementLengths;
    vmrgsort4(hivm_api::inUB(dst), lists, p.repeatTimes, n[0], n[1], n[2], n[3],
              p.ifExhaustedSuspension, p.validBit);
  }
}

inline void GetMrgSortResult(uint16_t &a, uint16_t &b, uint16_t &c, uint16_t &d) {
  uint64_t counts = get_vms4_sr();
  a = counts, b = counts >> 16, c = counts >> 32, d = counts >> 48;
}

template <typename T, bool suspends = false>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &src, const uint16_t lengths[],
             uint32_t taken[], uint16_t lists, int32_t repeats) {
  MrgSort(dst, src, MrgSort4Info(lengths, suspends, lists, repeats));
  if constexpr (suspends && g_coreType == AIV) {
    hivm_api::order(PIPE_V, PIPE_S);
    for (uint64_t i = 0, counts = get_vms4_sr(); i < MRG_SORT_ELEMENT_LEN; ++i)
      taken[i] = uint16_t(counts >> 16 * i);
  }
}

/// These chips sort values as they lie.
template <typename T>
void Concat(LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &, int32_t) {
  dst = src;
}

/// Each repeat sorts 32 values. A full sort then merges these runs in fours, by way of `scratch`.
template <typename T, bool isFull>
void Sort(const LocalTensor<T> &dst, const LocalTensor<T> &values,
          const LocalTensor<uint32_t> &indices, const LocalTensor<T> &scratch, int32_t repeats) {
  Sort32(dst, values, indices, repeats);
  for (int32_t run = 32, count = repeats * run; isFull && run < count;
       run *= MRG_SORT_ELEMENT_LEN) {
    PipeBarrier<PIPE_V>();
    DataCopy(scratch, dst, GetSortLen<T>(count));
    PipeBarrier<PIPE_V>();
    // A last run that has no partner stays where it is.
    for (int32_t first = 0; first + run < count; first += MRG_SORT_ELEMENT_LEN * run) {
      auto list = [&](int i) { return scratch[GetSortOffset<T>(first + i * run)]; };
      MrgSort4Info p;
      for (int i = 0; i < MRG_SORT_ELEMENT_LEN && first + i * run < count; ++i) {
        p.elementLengths[i] = Std::min(run, count - first - i * run);
        p.validBit |= 1 << i;
      }
      MrgSort(dst[GetSortOffset<T>(first)], {list(0), list(1), list(2), list(3)}, p);
    }
  }
}

/// Splits sorted elements into values and indices. A repeat takes 256 bytes of floats, but 512 of
/// halves for their indices.
template <typename T>
void Extract(const LocalTensor<T> &values, const LocalTensor<uint32_t> &indices,
             const LocalTensor<T> &sorted, int32_t repeats) {
  constexpr uint8_t kEven = 1, kOdd = 2, kFirstOfFour = 3;
  uint64_t kept;
  GatherMask(values, sorted, sizeof(T) == 2 ? kFirstOfFour : kEven, false, 0, {1, repeats, 8, 0},
             kept);
  PipeBarrier<PIPE_V>();
  GatherMask(indices, sorted.template ReinterpretCast<uint32_t>(), kOdd, false, 0,
             {1, repeats * 4 / sizeof(T), 8, 0}, kept);
}

} // namespace AscendC

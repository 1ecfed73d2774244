// Comparisons, which give one bit for each lane, and selection by such bits.

#pragma once

#include "vector.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

} // namespace AscendC

namespace hivm_api {

#define HIVM_COMPARISONS(name, family)                                                             \
  template <typename... Operands>                                                                  \
  void name(AscendC::CMPMODE mode, Operands... operands) {                                         \
    switch (mode) {                                                                                \
    case AscendC::CMPMODE::LT:                                                                     \
      return family##_lt(operands...);                                                             \
    case AscendC::CMPMODE::GT:                                                                     \
      return family##_gt(operands...);                                                             \
    case AscendC::CMPMODE::EQ:                                                                     \
      return family##_eq(operands...);                                                             \
    case AscendC::CMPMODE::LE:                                                                     \
      return family##_le(operands...);                                                             \
    case AscendC::CMPMODE::GE:                                                                     \
      return family##_ge(operands...);                                                             \
    case AscendC::CMPMODE::NE:                                                                     \
      return family##_ne(operands...);                                                             \
    }                                                                                              \
  }
HIVM_COMPARISONS(compareIntoRegister, vcmp)
HIVM_COMPARISONS(compare, vcmpv)
HIVM_COMPARISONS(compareWithScalar, vcmpvs)
#undef HIVM_COMPARISONS

/// A comparison takes only whole repeats. Calls `issue` with each first element and its repeats.
template <typename T, typename Issue>
void inWholeRepeats(uint32_t count, Issue issue) {
  // As many as keep the bits of the next piece aligned.
  constexpr uint32_t kMost = 252;
  uint32_t repeats = count / kPerRepeat<T>;
  if (count % kPerRepeat<T>)
    __hivm_report("bad-operand", "a comparison needs a count that fills a multiple of 256 bytes");
  for (uint32_t done = 0; done < repeats; done += kMost)
    issue(done * kPerRepeat<T>, AscendC::Std::min(kMost, repeats - done));
}

/// Puts a value into the comparison register, by way of the scratch space in UB.
template <typename T>
void loadCompareRegister(T value) {
  auto *scratch = (__ubuf__ T *)uint64_t(AscendC::TMP_UB_OFFSET);
  uint64_t control = get_ctrl();
  set_mask_norm();
  Mask(kPerBlock<T>).set();
  vector_dup(scratch, value, 1, 1, 1, kBlocksPerRepeat, 0);
  set_ctrl(control);
  pipe_barrier(PIPE_V);
  set_cmpmask(scratch);
  pipe_barrier(PIPE_V);
}

/// Prepares a selection, and returns the second source that its instruction takes.
template <typename T, typename U>
hivm_cce::Ub prepareSelection(const AscendC::LocalTensor<U> &bits,
                              const AscendC::LocalTensor<T> &other, AscendC::SELMODE mode) {
  if (mode == AscendC::SELMODE::VSEL_CMPMASK_SPR) {
    set_cmpmask(inUB(bits));
    pipe_barrier(PIPE_V);
  } else {
    loadCompareRegister(uint32_t(bits.GetPhyAddr()));
  }
  return inUB(other);
}
template <typename T, typename U>
hivm_cce::Ub prepareSelection(const AscendC::LocalTensor<U> &bits, Same<T> other,
                              AscendC::SELMODE) {
  loadCompareRegister(other);
  return inUB(bits);
}

} // namespace hivm_api

namespace AscendC {

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, hivm_api::Mask mask, uint8_t repeats, const BinaryRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    compare(mode, inUB(dst), inUB(src0), inUB(src1), repeats, HIVM_STRIDES_2(p));
  }
}
template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, uint32_t count) {
  hivm_api::inWholeRepeats<T>(count, [&](uint32_t first, uint8_t repeats) {
    Compare<T, U, false>(dst[first / hivm_api::kBits<U>], src0[first], src1[first], mode,
                         MASK_PLACEHOLDER, repeats, {});
  });
}
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode,
             hivm_api::Mask mask, const BinaryRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    compareIntoRegister(mode, inUB(src0), inUB(src1), 1, HIVM_STRIDES_2(p));
  }
}

#define HIVM_COMPARE_SCALAR(Name)                                                                  \
  template <typename T, typename U, bool isSetMask = true>                                         \
  void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src, hivm_api::Same<T> value,         \
            CMPMODE mode, hivm_api::Mask mask, uint8_t repeats, const UnaryRepeatParams &p) {      \
    using namespace hivm_api;                                                                      \
    if ASCEND_IS_AIV {                                                                             \
      mask.set<isSetMask>();                                                                       \
      compareWithScalar(mode, inUB(dst), inUB(src), value, repeats, HIVM_STRIDES_1(p));            \
    }                                                                                              \
  }                                                                                                \
  template <typename T, typename U>                                                                \
  void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src, hivm_api::Same<T> value,         \
            CMPMODE mode, uint32_t count) {                                                        \
    hivm_api::inWholeRepeats<T>(count, [&](uint32_t first, uint8_t repeats) {                      \
      Name<T, U, false>(dst[first / hivm_api::kBits<U>], src[first], value, mode,                  \
                        MASK_PLACEHOLDER, repeats, {});                                            \
    });                                                                                            \
  }
HIVM_COMPARE_SCALAR(Compares)
HIVM_COMPARE_SCALAR(CompareScalar)
#undef HIVM_COMPARE_SCALAR

template <typename T>
void GetCmpMask(const LocalTensor<T> &dst) {
  if ASCEND_IS_AIV
    get_cmpmask(hivm_api::inUB(dst));
}
template <typename T>
void SetCmpMask(const LocalTensor<T> &src) {
  if ASCEND_IS_AIV
    set_cmpmask(hivm_api::inUB(src));
}

/// `src1` is a tensor or a scalar.
template <typename T, typename U, bool = true, typename Other>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const Other &src1, SELMODE mode, hivm_api::Mask mask, uint8_t repeats,
            const BinaryRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    hivm_cce::Ub second = prepareSelection<T>(bits, src1, mode);
    mask.set();
    vsel(inUB(dst), inUB(src0), second, repeats, HIVM_STRIDES_2(p), uint8_t(mode));
  }
}
template <typename T, typename U, typename Other>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const Other &src1, SELMODE mode, uint32_t count) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    hivm_cce::Ub second = prepareSelection<T>(bits, src1, mode);
    Counting counting(count);
    vsel(inUB(dst), inUB(src0), second, 1, HIVM_STRIDES_2(BinaryRepeatParams()), uint8_t(mode));
  }
}

// For these the caller has set the comparison register and the mask.
template <typename T, SELMODE mode>
void Select(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
            uint8_t repeats, const BinaryRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV
    vsel(inUB(dst), inUB(src0), inUB(src1), repeats, HIVM_STRIDES_2(p), uint8_t(mode));
}
template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            uint8_t repeats, const BinaryRepeatParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIV
    vsel(inUB(dst), inUB(src0), inUB(bits), repeats, HIVM_STRIDES_2(p),
         uint8_t(SELMODE::VSEL_TENSOR_SCALAR_MODE));
}

} // namespace AscendC

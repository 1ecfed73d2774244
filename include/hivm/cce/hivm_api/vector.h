// Vector calls that work lane by lane. Most have two forms: one takes a count, and the other a
// mask, a number of repeats and strides.

#pragma once

#include "sync.h"

namespace hivm_api {

/// The lanes of each repeat: the first so many, or those whose bits are set in two words.
struct Mask {
  Mask(uint64_t lanes)
      : low(lanes >= 64 ? ~uint64_t(0) : (uint64_t(1) << lanes) - 1),
        high(lanes >= 128 ? ~uint64_t(0)
             : lanes > 64 ? (uint64_t(1) << (lanes - 64)) - 1
                          : 0) {}
  template <typename Word>
  Mask(Word *words) : low(words[0]), high(words[1]) {}

  bool has(uint32_t lane) const { return (lane < 64 ? low : high) >> lane % 64 & 1; }
  template <bool isWanted = true>
  void set() const {
    if constexpr (isWanted)
      set_vector_mask(high, low);
  }

  uint64_t low, high;
};

/// A call that still lacks its destination.
template <typename T>
struct Expression {
  using Tensor = const AscendC::LocalTensor<T> &;
  void (*call)(Tensor dst, Tensor a, Tensor b, int32_t count);
  Tensor a, b;
};

/// While it lives, scalar code stands in for V: it follows V's earlier work, and V's later work
/// follows it.
struct OnBehalfOfVector {
  OnBehalfOfVector() { order(PIPE_V, PIPE_S); }
  ~OnBehalfOfVector() { order(PIPE_S, PIPE_V); }
};

} // namespace hivm_api

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};
enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { hivm_api::resetMask(); }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  set_vector_mask(high, low);
}
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t count) {
  if constexpr (mode == MaskMode::COUNTER)
    set_vector_mask(0, count);
  else
    hivm_api::Mask(count).set();
}

struct AscendCUtils {
  static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t elementBytes) { return ONE_BLK_SIZE / elementBytes; }
  template <typename T, bool isSetMask = true, typename... Words>
  static void SetMask(Words... words) {
    if constexpr (isSetMask && g_coreType == AIV)
      SetVectorMask<T>(words...);
  }
  static void ResetMask() { AscendC::ResetMask(); }
};

// clang-format off
HIVM_PARAMS(UnaryRepeatParams, 4,
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
  bool halfBlock = false, repeatStrideMode = false, strideSizeMode = false;
  uint32_t blockNumber = 8;);
HIVM_PARAMS(BinaryRepeatParams, 6,
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
  uint32_t blockNumber = 8;);
HIVM_PARAMS(CopyRepeatParams, 4,
  uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;);
// clang-format on

} // namespace AscendC

namespace hivm_api {

template <typename Dst, typename Src>
constexpr AscendC::UnaryRepeatParams kDenseUnary = {1, 1, kRepeatStride<Dst, Src>,
                                                    kRepeatStride<Src, Dst>};
template <typename Dst, typename Src>
constexpr AscendC::BinaryRepeatParams kDenseBinary = {
    1, 1, 1, kRepeatStride<Dst, Src>, kRepeatStride<Src, Dst>, kRepeatStride<Src, Dst>};

/// dav-2201 has `And` and `Or` only for 16 bits, so a count of wider elements covers half of them.
template <typename T>
using BitwiseLane = __ubuf__ std::conditional_t<sizeof(T) == 4 && !kIs3510, uint16_t, T>;
#define HIVM_BITWISE(name, builtin)                                                                \
  template <typename T, typename... Rest>                                                          \
  void name(__ubuf__ T *dst, __ubuf__ T *src0, __ubuf__ T *src1, Rest... rest) {                   \
    builtin((BitwiseLane<T> *)dst, (BitwiseLane<T> *)src0, (BitwiseLane<T> *)src1, rest...);       \
  }
HIVM_BITWISE(bitwiseAnd, vand)
HIVM_BITWISE(bitwiseOr, vor)
#undef HIVM_BITWISE

} // namespace hivm_api

#define HIVM_STRIDES_1(p) p.dstBlkStride, p.srcBlkStride, p.dstRepStride, p.srcRepStride
#define HIVM_STRIDES_2(p)                                                                          \
  p.dstBlkStride, p.src0BlkStride, p.src1BlkStride, p.dstRepStride, p.src0RepStride, p.src1RepStride

/// Both forms of a call on `dst` of type `T`, from sources of type `Src`. `statement` issues it,
/// with `repeats` and the strides `p`.
#define HIVM_BOTH_FORMS(Name, types, Src, Arity, operands, statement)                              \
  template <HIVM_LIST types, bool isSetMask = true>                                                \
  void Name(const LocalTensor<T> &dst, HIVM_LIST operands, hivm_api::Mask mask, uint8_t repeats,   \
            const Arity##RepeatParams &p) {                                                        \
    using namespace hivm_api;                                                                      \
    if ASCEND_IS_AIV {                                                                             \
      mask.set<isSetMask>();                                                                       \
      statement;                                                                                   \
    }                                                                                              \
  }                                                                                                \
  template <HIVM_LIST types, bool isSetMask = true>                                                \
  void Name(const LocalTensor<T> &dst, HIVM_LIST operands, int32_t count) {                        \
    using namespace hivm_api;                                                                      \
    if ASCEND_IS_AIV {                                                                             \
      Counting counting(count, isSetMask);                                                         \
      constexpr uint8_t repeats = 1;                                                               \
      constexpr Arity##RepeatParams p = kDense##Arity<T, Src>;                                     \
      statement;                                                                                   \
    }                                                                                              \
  }

#define HIVM_UNARY(Name, builtin)                                                                  \
  HIVM_BOTH_FORMS(Name, (typename T), T, Unary, (const LocalTensor<T> &src),                       \
                  builtin(inUB(dst), inUB(src), repeats, HIVM_STRIDES_1(p)))
#define HIVM_WITH_SCALAR(Name, builtin, types, Src)                                                \
  HIVM_BOTH_FORMS(Name, types, Src, Unary,                                                         \
                  (const LocalTensor<Src> &src, hivm_api::Same<Src> value),                        \
                  builtin(inUB(dst), inUB(src), value, repeats, HIVM_STRIDES_1(p)))
#define HIVM_BINARY(Name, builtin, types, Src)                                                     \
  HIVM_BOTH_FORMS(Name, types, Src, Binary,                                                        \
                  (const LocalTensor<Src> &src0, const LocalTensor<Src> &src1),                    \
                  builtin(inUB(dst), inUB(src0), inUB(src1), repeats, HIVM_STRIDES_2(p)))
#define HIVM_ONE_TYPE(form, Name, builtin) HIVM_##form(Name, builtin, (typename T), T)
#define HIVM_TWO_TYPES(form, Name, builtin) HIVM_##form(Name, builtin, (typename T, typename U), U)

namespace AscendC {

HIVM_UNARY(Abs, vabs)
HIVM_UNARY(Exp, vexp)
HIVM_UNARY(Ln, vln)
HIVM_UNARY(Not, vnot)
HIVM_UNARY(Reciprocal, vrec)
HIVM_UNARY(Relu, vrelu)
HIVM_UNARY(Rsqrt, vrsqrt)
HIVM_UNARY(Sqrt, vsqrt)

/// A caller may name the scalar's type as well as the tensors'.
#define HIVM_SCALAR_CALL(Name, builtin)                                                            \
  HIVM_ONE_TYPE(WITH_SCALAR, Name, builtin)                                                        \
  HIVM_WITH_SCALAR(Name, builtin, (typename T, typename Scalar), T)
HIVM_SCALAR_CALL(Adds, vadds)
HIVM_SCALAR_CALL(Muls, vmuls)
HIVM_SCALAR_CALL(Maxs, vmaxs)
HIVM_SCALAR_CALL(Mins, vmins)
HIVM_SCALAR_CALL(LeakyRelu, vlrelu)
#undef HIVM_SCALAR_CALL
HIVM_ONE_TYPE(WITH_SCALAR, ShiftLeft, vshl)
HIVM_TWO_TYPES(WITH_SCALAR, Axpy, vaxpy)

HIVM_ONE_TYPE(BINARY, Add, vadd)
HIVM_ONE_TYPE(BINARY, Sub, vsub)
HIVM_ONE_TYPE(BINARY, Mul, vmul)
HIVM_ONE_TYPE(BINARY, Div, vdiv)
HIVM_ONE_TYPE(BINARY, Max, vmax)
HIVM_ONE_TYPE(BINARY, Min, vmin)
HIVM_ONE_TYPE(BINARY, And, bitwiseAnd)
HIVM_ONE_TYPE(BINARY, Or, bitwiseOr)
HIVM_ONE_TYPE(BINARY, AddRelu, vaddrelu)
HIVM_ONE_TYPE(BINARY, SubRelu, vsubrelu)
HIVM_ONE_TYPE(BINARY, FusedMulAdd, vmadd)
HIVM_ONE_TYPE(BINARY, MulAddRelu, vmaddrelu)
HIVM_ONE_TYPE(BINARY, FusedMulAddRelu, vmaddrelu)
HIVM_TWO_TYPES(BINARY, MulAddDst, vmla)

/// `dst = a + b` takes as many elements as `dst` has.
#define HIVM_OPERATOR(symbol, Name)                                                                \
  template <typename T>                                                                            \
  hivm_api::Expression<T> operator symbol(const LocalTensor<T> &a, const LocalTensor<T> &b) {      \
    return {Name<T>, a, b};                                                                        \
  }
HIVM_OPERATOR(+, Add)
HIVM_OPERATOR(-, Sub)
HIVM_OPERATOR(*, Mul)
HIVM_OPERATOR(/, Div)
HIVM_OPERATOR(&, And)
HIVM_OPERATOR(|, Or)
#undef HIVM_OPERATOR

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T> &dst, const LocalTensor<T> &src, hivm_api::Same<T> bits,
                hivm_api::Mask mask, uint8_t repeats, const UnaryRepeatParams &p,
                bool rounds = false) {
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    vshr(hivm_api::inUB(dst), hivm_api::inUB(src), bits, repeats, HIVM_STRIDES_1(p), rounds);
  }
}
template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T> &dst, const LocalTensor<T> &src, hivm_api::Same<T> bits,
                int32_t count) {
  hivm_api::Counting counting(count, isSetMask);
  ShiftRight<T, false>(dst, src, bits, MASK_PLACEHOLDER, 1, {});
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T> &dst, hivm_api::Same<T> value, hivm_api::Mask mask,
               uint8_t repeats, uint16_t blockStride, uint8_t repeatStride) {
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    vector_dup(hivm_api::inUB(dst), value, repeats, blockStride, 1, repeatStride, 0);
  }
}
template <typename T>
void Duplicate(const LocalTensor<T> &dst, hivm_api::Same<T> value, int32_t count) {
  hivm_api::Counting counting(count);
  Duplicate<T, false>(dst, value, MASK_PLACEHOLDER, 1, 1, DEFAULT_REPEAT_STRIDE);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, hivm_api::Mask mask,
          uint8_t repeats, const CopyRepeatParams &p) {
  if ASCEND_IS_AIV {
    mask.set<isSetMask>();
    vcopy(hivm_api::inUB(dst), hivm_api::inUB(src), repeats, p.dstStride, p.srcStride,
          p.dstRepeatSize, p.srcRepeatSize);
  }
}

} // namespace AscendC

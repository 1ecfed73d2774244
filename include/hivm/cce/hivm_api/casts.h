// Vector calls that change the type.

#pragma once

#include "vector.h"

namespace AscendC {

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
};

} // namespace AscendC

namespace hivm_api {

template <typename To, typename From, typename... Rest>
void convert(AscendC::RoundMode mode, __ubuf__ To *dst, __ubuf__ From *src, Rest... rest) {
  using AscendC::RoundMode;
#define HIVM_CASE(from, to, when, builtin)                                                         \
  if constexpr (std::is_same_v<From, from> && std::is_same_v<To, to>)                              \
    if (mode == RoundMode::when)                                                                   \
      return vconv_##builtin(dst, src, rest...);
#define HIVM_CONVERTS(from, to, builtin, name) HIVM_CASE(from, to, CAST_NONE, builtin)
#define HIVM_ROUNDS(from, to, builtin, name)                                                       \
  HIVM_CASE(from, to, CAST_RINT, builtin##r)                                                       \
  HIVM_CASE(from, to, CAST_FLOOR, builtin##f)                                                      \
  HIVM_CASE(from, to, CAST_CEIL, builtin##c)                                                       \
  HIVM_CASE(from, to, CAST_ROUND, builtin##a)                                                      \
  HIVM_CASE(from, to, CAST_TRUNC, builtin##z)
#include "conversions.def"
  HIVM_CASE(float, half, CAST_ODD, f322f16o)
#undef HIVM_CASE
  // This one scales, and takes any mode.
  if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>)
    vconv_deq(dst, src, rest...);
  else
    __hivm_report("bad-operand", "the chip has no cast between these types with this RoundMode");
}

/// Picks the builtin of a family for its two types.
#define HIVM_RELU_CASTS(name, family)                                                              \
  template <typename To, typename From, typename... Rest>                                          \
  void name(__ubuf__ To *dst, __ubuf__ From *src0, Rest... rest) {                                 \
    if constexpr (std::is_same_v<From, float>)                                                     \
      family##_f322f16(dst, src0, rest..., false);                                                 \
    else if constexpr (std::is_same_v<From, half>)                                                 \
      family##_f162s8(dst, src0, rest..., false);                                                  \
    else                                                                                           \
      family##_s162s8(dst, src0, rest..., false);                                                  \
  }
HIVM_RELU_CASTS(addReluCast, vaddreluconv)
HIVM_RELU_CASTS(subReluCast, vsubreluconv)
#undef HIVM_RELU_CASTS

/// `isHigh` picks the half of each block that 8-bit results go to.
template <bool hasTable, bool isHigh, typename To, typename From, typename... Rest>
void dequantize(__ubuf__ To *dst, __ubuf__ From *src, Rest... rest) {
  if constexpr (std::is_same_v<From, int32_t>)
    vconv_deq(dst, src, rest...);
  else if constexpr (hasTable)
    isHigh ? vconv_vdeqs162b8h(dst, src, rest...) : vconv_vdeqs162b8l(dst, src, rest...);
  else
    isHigh ? vconv_deqs162b8h(dst, src, rest...) : vconv_deqs162b8l(dst, src, rest...);
}

template <typename To, typename... Rest>
void mulCast(__ubuf__ To *dst, Rest... rest) {
  if constexpr (std::is_signed_v<To>)
    vmulconv_f162s8(dst, rest...);
  else
    vmulconv_f162u8(dst, rest...);
}

} // namespace hivm_api

namespace AscendC {

HIVM_BOTH_FORMS(Cast, (typename T, typename U), U, Unary,
                (const LocalTensor<U> &src, RoundMode mode),
                convert(mode, inUB(dst), inUB(src), repeats, HIVM_STRIDES_1(p)))
HIVM_TWO_TYPES(BINARY, AddReluCast, addReluCast)
HIVM_TWO_TYPES(BINARY, SubReluCast, subReluCast)
HIVM_TWO_TYPES(BINARY, MulCast, mulCast)

#define HIVM_DEQUANTIZE(Name)                                                                      \
  template <typename T, typename U, bool isSetMask = true, bool hasTable = true,                   \
            bool isHigh = true>                                                                    \
  void Name(const LocalTensor<T> &dst, const LocalTensor<U> &src, hivm_api::Mask mask,             \
            uint8_t repeats, const UnaryRepeatParams &p) {                                         \
    using namespace hivm_api;                                                                      \
    if ASCEND_IS_AIV {                                                                             \
      mask.set<isSetMask>();                                                                       \
      dequantize<hasTable, isHigh>(inUB(dst), inUB(src), repeats, HIVM_STRIDES_1(p));              \
    }                                                                                              \
  }                                                                                                \
  template <typename T, typename U, bool hasTable = true, bool isHigh = true>                      \
  void Name(const LocalTensor<T> &dst, const LocalTensor<U> &src, uint32_t count) {                \
    hivm_api::Counting counting(count);                                                            \
    Name<T, U, false, hasTable, isHigh>(dst, src, MASK_PLACEHOLDER, 1,                             \
                                        sizeof(U) == 4 ? hivm_api::kDenseUnary<T, U>               \
                                                       : UnaryRepeatParams());                     \
  }
HIVM_DEQUANTIZE(CastDequant)
HIVM_DEQUANTIZE(CastDeq)
#undef HIVM_DEQUANTIZE

constexpr uint8_t VDEQ_TENSOR_SIZE = 16;
struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float scales[], const int16_t offsets[], const bool areSigned[]) {
    for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
      vdeqScale[i] = scales[i], vdeqOffset[i] = offsets[i], vdeqSignMode[i] = areSigned[i];
  }

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

template <typename T>
void SetDeqScale(const LocalTensor<T> &table, const VdeqInfo &info) {
  for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
    table.SetValue(
        i, hivm_api::packDeqScale(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]));
  set_deqscale(table.GetPhyAddr() / ONE_BLK_SIZE);
}
inline void SetDeqScale(half scale) { set_deqscale(scale); }
inline void SetDeqScale(float scale, int16_t offset, bool isSigned) {
  set_deqscale(hivm_api::packDeqScale(scale, offset, isSigned));
}

template <typename From, typename To, RoundMode mode>
To ScalarCast(From value) {
  if constexpr (mode == RoundMode::CAST_ODD)
    return conv_f322f16o(value);
  else
    return mode == RoundMode::CAST_FLOOR   ? conv_f322s32f(value)
           : mode == RoundMode::CAST_CEIL  ? conv_f322s32c(value)
           : mode == RoundMode::CAST_ROUND ? conv_f322s32a(value)
                                           : conv_f322s32r(value);
}
template <typename From, typename To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}

} // namespace AscendC

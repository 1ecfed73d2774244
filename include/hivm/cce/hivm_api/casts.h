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

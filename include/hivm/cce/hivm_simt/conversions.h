// A thread's conversions, in each way of rounding.

#pragma once

#include "../registers.h"

namespace hivm_simt {

/// It holds every float and every 64-bit integer.
using Exact = long double;

inline Exact roundToInteger(Exact value, ROUND mode) {
  Exact whole = __builtin_truncl(value);
  switch (mode) {
  case ROUND::R:
    return __builtin_rintl(value);
  case ROUND::F:
    return __builtin_floorl(value);
  case ROUND::C:
    return __builtin_ceill(value);
  case ROUND::Z:
    return whole;
  case ROUND::O:
    return whole == value || __builtin_fmodl(whole, 2) != 0 ? whole
                                                            : whole + __builtin_copysignl(1, value);
  default:
    return __builtin_roundl(value);
  }
}

struct Format {
  int fractionBits, leastExponent;
  double largest;
};
template <typename T>
constexpr Format kFormat = {23, -126, __FLT_MAX__};
template <>
inline constexpr Format kFormat<half> = {10, -14, 65504};
template <>
inline constexpr Format kFormat<bfloat16_t> = {7, -126, 0x1.fep127};
template <>
inline constexpr Format kFormat<float8_e4m3_t> = {3, -6, 448};
template <>
inline constexpr Format kFormat<float8_e5m2_t> = {2, -14, 57344};

inline float roundTo(Format format, Exact value, ROUND mode, bool saturates) {
  if (value != value || value == 0)
    return saturates && value != value ? 0 : float(value);
  bool isFinite = __builtin_isfinite(value);
  if (isFinite) {
    int last = __max(__builtin_ilogbl(value), format.leastExponent) - format.fractionBits;
    value = __builtin_ldexpl(roundToInteger(__builtin_ldexpl(value, -last), mode), last);
  }
  if (__builtin_fabsl(value) <= format.largest)
    return float(value);
  bool isInward = mode == ROUND::Z || mode == ROUND::O || mode == (value > 0 ? ROUND::F : ROUND::C);
  return float(__builtin_copysignl(
      saturates || (isFinite && isInward) ? format.largest : __builtin_inf(), value));
}

template <typename T>
constexpr bool kIsFloat8 = __is_same(T, float8_e4m3_t) || __is_same(T, float8_e5m2_t);

// An e5m2 is the top byte of a half. So is an e4m3, once it is scaled and moved by one bit.
inline float decode(float8_e5m2_t value) {
  return bitsAs<half>(uint16_t(bitsAs<uint8_t>(value) << 8));
}
inline float decode(float8_e4m3_t value) {
  uint8_t bits = bitsAs<uint8_t>(value), magnitude = bits & 0x7f;
  float size =
      magnitude == 0x7f ? __builtin_nanf("") : 256.f * bitsAs<half>(uint16_t(magnitude << 7));
  return bits & 0x80 ? -size : size;
}
/// `value` has been rounded to `T`.
template <typename T>
inline T encode(float value) {
  if constexpr (__is_same(T, float8_e5m2_t))
    return bitsAs<T>(bitsAs<uint16_t>(half(value)) >> 8);
  uint16_t bits = bitsAs<uint16_t>(half(value / 256));
  return bitsAs<T>((bits >> 8 & 0x80) | (__builtin_isfinite(value) ? bits >> 7 & 0x7f : 0x7f));
}

/// To the same type it rounds to a whole number. To an integer it always saturates.
template <typename To, ROUND mode, bool saturates, typename From>
inline To convert(From value) {
  if constexpr (__is_same(From, hifloat8_t) || __is_same(To, hifloat8_t)) {
    __hivm_give_up("a thread's conversions of hifloat8_t are not modelled");
  } else if constexpr (kIsFloat8<From>) {
    return To(decode(value));
  } else if constexpr (sizeof(From) == 2 && !__is_integral(From) && !__is_same(From, To)) {
    float wide = value;
    if constexpr (__is_same(To, float))
      return wide;
    else
      return convert<To, mode, saturates>(wide);
  } else if constexpr (__is_same(From, To)) {
    return To(float(roundToInteger(float(value), mode)));
  } else if constexpr (__is_integral(To)) {
    constexpr To largest = To(~0ull >> (64 - 8 * sizeof(To) + __is_signed(To))), least = ~largest;
    Exact whole = roundToInteger(value, mode);
    return whole != whole ? 0 : whole > largest ? largest : whole < least ? least : To(whole);
  } else if constexpr (kIsFloat8<To>) {
    return encode<To>(roundTo(kFormat<To>, value, mode, saturates));
  } else if constexpr (mode == ROUND::R && !saturates && __is_same(From, float)) {
    return To(value);
  } else {
    return To(roundTo(kFormat<To>, value, mode, saturates));
  }
}

} // namespace hivm_simt

#define HIVM_CONVERSION(To)                                                                        \
  template <ROUND mode, RoundingSaturation saturation = {}, typename From>                         \
  inline To __cvt_##To(From value) {                                                               \
    return hivm_simt::convert<To, mode, bool(saturation)>(value);                                  \
  }
HIVM_CONVERSION(float)
HIVM_CONVERSION(half)
HIVM_CONVERSION(bfloat16_t)
HIVM_CONVERSION(int32_t)
HIVM_CONVERSION(uint32_t)
HIVM_CONVERSION(int64_t)
HIVM_CONVERSION(uint64_t)
#undef HIVM_CONVERSION

#define HIVM_PAIR_CONVERSION(Pair, To)                                                             \
  template <ROUND mode, RoundingSaturation saturation = {}, typename From>                         \
  inline Pair __cvt_##Pair(From pair) {                                                            \
    return {hivm_simt::convert<To, mode, bool(saturation)>(pair.x),                                \
            hivm_simt::convert<To, mode, bool(saturation)>(pair.y)};                               \
  }
HIVM_PAIR_CONVERSION(float2, float)
HIVM_PAIR_CONVERSION(half2, half)
HIVM_PAIR_CONVERSION(bfloat16x2_t, bfloat16_t)
HIVM_PAIR_CONVERSION(float8_e4m3x2_t, float8_e4m3_t)
HIVM_PAIR_CONVERSION(float8_e5m2x2_t, float8_e5m2_t)
HIVM_PAIR_CONVERSION(hifloat8x2_t, hifloat8_t)
#undef HIVM_PAIR_CONVERSION

// What the SIMT API adds to the C library's `math.h`: more functions, narrow floats, and casts.

#pragma once

#include <math.h>
#include <stdlib.h>

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_nanf("")
#define ASCRT_MAX_NORMAL_F __FLT_MAX__
#define ASCRT_MIN_DENORM_F __FLT_DENORM_MIN__
#define ASCRT_ZERO_F 0.f
#define ASCRT_NEG_ZERO_F (-0.f)
#define ASCRT_ONE_F 1.f
#define ASCRT_PI_F float(M_PI)
#define ASCRT_PIO2_F float(M_PI_2)
#define ASCRT_PIO4_F float(M_PI_4)
#define ASCRT_2_OVER_PI_F float(M_2_PI)
#define ASCRT_SQRT_TWO_F float(M_SQRT2)
#define ASCRT_SQRT_HALF_F float(M_SQRT1_2)
#define ASCRT_SQRT_2_OVER_PI_F float(M_2_SQRTPI * M_SQRT1_2)
#define ASCRT_L2E_F float(M_LOG2E)
#define ASCRT_LN2_F float(M_LN2)
#define ASCRT_INF_FP16 half(ASCRT_INF_F)
#define ASCRT_NAN_FP16 half(ASCRT_NAN_F)
#define ASCRT_MAX_NORMAL_FP16 half(65504)
#define ASCRT_ZERO_FP16 half(0)
#define ASCRT_ONE_FP16 half(1)
#define ASCRT_INF_BF16 bfloat16_t(ASCRT_INF_F)
#define ASCRT_NAN_BF16 bfloat16_t(ASCRT_NAN_F)
#define ASCRT_MAX_NORMAL_BF16 bfloat16_t(0x1.fep127f)
#define ASCRT_ZERO_BF16 bfloat16_t(0)
#define ASCRT_ONE_BF16 bfloat16_t(1)

inline float rsqrtf(float x) { return float(1 / __builtin_sqrt(x)); }
inline float rcbrtf(float x) { return float(1 / __builtin_cbrt(x)); }
inline float rhypotf(float x, float y) { return float(1 / __builtin_hypot(x, y)); }
inline float normcdff(float x) { return float(__builtin_erfc(-x * M_SQRT1_2) / 2); }
inline float norm3df(float x, float y, float z) { return float(hypot(hypot(double(x), y), z)); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline float fdividef(float x, float y) { return x / y; }
inline unsigned umax(unsigned a, unsigned b) { return __max(a, b); }
inline unsigned umin(unsigned a, unsigned b) { return __min(a, b); }
inline long long llmax(long long a, long long b) { return __max(a, b); }
inline long long llmin(long long a, long long b) { return __min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return __max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return __min(a, b); }

inline float __int_as_float(int bits) { return hivm_simt::bitsAs<float>(bits); }
inline float __uint_as_float(unsigned bits) { return hivm_simt::bitsAs<float>(bits); }
inline int __float_as_int(float value) { return hivm_simt::bitsAs<int>(value); }
inline unsigned __float_as_uint(float value) { return hivm_simt::bitsAs<unsigned>(value); }
inline half __ushort_as_half(unsigned short bits) { return hivm_simt::bitsAs<half>(bits); }
inline bfloat16_t __ushort_as_bfloat16(unsigned short bits) {
  return hivm_simt::bitsAs<bfloat16_t>(bits);
}

#define HIVM_NARROW_FUNCTION(T, Pair, name, value)                                                 \
  inline T h##name(T narrow) {                                                                     \
    float x = narrow;                                                                              \
    return T(value);                                                                               \
  }                                                                                                \
  inline Pair h2##name(Pair pair) { return {h##name(pair.x), h##name(pair.y)}; }
#define HIVM_NARROW(T, Pair)                                                                       \
  HIVM_NARROW_FUNCTION(T, Pair, ceil, ceilf(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, cos, cosf(x))                                                      \
  HIVM_NARROW_FUNCTION(T, Pair, exp, expf(x))                                                      \
  HIVM_NARROW_FUNCTION(T, Pair, exp2, exp2f(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, exp10, powf(10, x))                                                \
  HIVM_NARROW_FUNCTION(T, Pair, floor, floorf(x))                                                  \
  HIVM_NARROW_FUNCTION(T, Pair, log, logf(x))                                                      \
  HIVM_NARROW_FUNCTION(T, Pair, log2, log2f(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, log10, log10f(x))                                                  \
  HIVM_NARROW_FUNCTION(T, Pair, rcp, 1 / x)                                                        \
  HIVM_NARROW_FUNCTION(T, Pair, rint, rintf(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, rsqrt, rsqrtf(x))                                                  \
  HIVM_NARROW_FUNCTION(T, Pair, sin, sinf(x))                                                      \
  HIVM_NARROW_FUNCTION(T, Pair, sqrt, sqrtf(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, tanh, tanhf(x))                                                    \
  HIVM_NARROW_FUNCTION(T, Pair, trunc, truncf(x))                                                  \
  inline T __habs(T x) { return T(fabsf(x)); }                                                     \
  inline T __hmax(T a, T b) { return __max(a, b); }                                                \
  inline T __hmin(T a, T b) { return __min(a, b); }                                                \
  inline Pair __lowhigh2highlow(Pair pair) { return pair.yx; }                                     \
  inline T __hfma(T a, T b, T c) { return __fma(a, b, c); }                                        \
  inline bool __hisnan(T x) { return __isnan(x); }                                                 \
  inline bool __hisinf(T x) { return __isinf(x); }                                                 \
  inline float __low2float(Pair pair) { return pair.x; }                                           \
  inline float __high2float(Pair pair) { return pair.y; }
HIVM_NARROW(half, half2)
HIVM_NARROW(bfloat16_t, bfloat16x2_t)
#undef HIVM_NARROW
#undef HIVM_NARROW_FUNCTION

// `__float2half_rn` and its kin. They are templates so that a compile skips those it does not use.
#define HIVM_CAST(name, From, To, mode)                                                            \
  template <ROUND rounding = ROUND::mode>                                                          \
  inline To name(From value) {                                                                     \
    return __cvt_##To<rounding>(value);                                                            \
  }                                                                                                \
  template <ROUND rounding = ROUND::mode>                                                          \
  inline To name##_sat(From value) {                                                               \
    return __cvt_##To<rounding, RoundingSaturation::RS_ENABLE_VALUE>(value);                       \
  }
#define HIVM_CASTS(from, From, to, To)                                                             \
  HIVM_CAST(__##from##2##to, From, To, R)                                                          \
  HIVM_CAST(__##from##2##to##_rn, From, To, R)                                                     \
  HIVM_CAST(__##from##2##to##_rna, From, To, A)                                                    \
  HIVM_CAST(__##from##2##to##_rd, From, To, F)                                                     \
  HIVM_CAST(__##from##2##to##_ru, From, To, C)                                                     \
  HIVM_CAST(__##from##2##to##_rz, From, To, Z)                                                     \
  HIVM_CAST(__##from##2##to##_ro, From, To, O)
#define HIVM_BOTH_WAYS(a, A, b, B) HIVM_CASTS(a, A, b, B) HIVM_CASTS(b, B, a, A)
#define HIVM_CASTS_OF(name, T)                                                                     \
  HIVM_BOTH_WAYS(name, T, int, int32_t)                                                            \
  HIVM_BOTH_WAYS(name, T, uint, uint32_t)                                                          \
  HIVM_BOTH_WAYS(name, T, ll, int64_t)                                                             \
  HIVM_BOTH_WAYS(name, T, ull, uint64_t)
HIVM_CASTS_OF(float, float)
HIVM_CASTS_OF(half, half)
HIVM_CASTS_OF(bfloat16, bfloat16_t)
HIVM_CASTS(float, float, float, float)
HIVM_BOTH_WAYS(float, float, half, half)
HIVM_BOTH_WAYS(float, float, bfloat16, bfloat16_t)
HIVM_BOTH_WAYS(half, half, bfloat16, bfloat16_t)
HIVM_BOTH_WAYS(float2, float2, half2, half2)
HIVM_BOTH_WAYS(float2, float2, bfloat162, bfloat16x2_t)
#undef HIVM_CASTS_OF
#undef HIVM_BOTH_WAYS
#undef HIVM_CASTS
#undef HIVM_CAST

inline half2 __halves2half2(half x, half y) { return {x, y}; }
inline half2 __floats2half2_rn(float x, float y) { return {half(x), half(y)}; }
inline half __low2half(half2 pair) { return pair.x; }
inline half __high2half(half2 pair) { return pair.y; }
inline bfloat16x2_t __halves2bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }
inline bfloat16_t __low2bfloat16(bfloat16x2_t pair) { return pair.x; }
inline bfloat16_t __high2bfloat16(bfloat16x2_t pair) { return pair.y; }
inline bfloat16x2_t __floats2bfloat162_rn(float x, float y) {
  return {bfloat16_t(x), bfloat16_t(y)};
}

enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
typedef unsigned short __asc_fp8x2_storage_t;

inline float2 __e4m3x22float2(float8_e4m3x2_t pair) { return __cvt_float2<ROUND::R>(pair); }
inline float2 __e5m2x22float2(float8_e5m2x2_t pair) { return __cvt_float2<ROUND::R>(pair); }
inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 pair, __asc_saturation_t saturates,
                                                       __asc_fp8_interpretation_t format) {
  using namespace hivm_simt;
  auto bitsOf = [=](auto type, float value) {
    using T = decltype(type);
    return bitsAs<uint8_t>(encode<T>(roundTo(kFormat<T>, value, ROUND::R, saturates)));
  };
  return format == __ASC_E4M3
             ? bitsOf(float8_e4m3_t(), pair.x) | bitsOf(float8_e4m3_t(), pair.y) << 8
             : bitsOf(float8_e5m2_t(), pair.x) | bitsOf(float8_e5m2_t(), pair.y) << 8;
}

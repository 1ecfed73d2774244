// The shapes and short vectors of SIMT code.

#pragma once

struct dim3 {
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};

constexpr int32_t warpSize = 32;

/// Calls `apply(name, type)` for each type that has vectors of one to four.
#define HIVM_SIMT_VECTOR_ELEMENTS(apply)                                                           \
  apply(char, signed char) apply(uchar, unsigned char) apply(short, short)                         \
      apply(ushort, unsigned short) apply(int, int) apply(uint, unsigned) apply(long, long)        \
          apply(ulong, unsigned long) apply(longlong, long long)                                   \
              apply(ulonglong, unsigned long long) apply(float, float)

// Unlike a struct, a vector can be copied to and from UB. One of three would be padded.
#define HIVM_VECTORS(name, type)                                                                   \
  typedef type name##1 __attribute__((ext_vector_type(1)));                                        \
  typedef type name##2 __attribute__((ext_vector_type(2)));                                        \
  struct name##3 {                                                                                 \
    type x, y, z;                                                                                  \
    type &operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }                                \
  };                                                                                               \
  typedef type name##4 __attribute__((ext_vector_type(4)));
HIVM_SIMT_VECTOR_ELEMENTS(HIVM_VECTORS)
#undef HIVM_VECTORS

typedef half half2 __attribute__((ext_vector_type(2)));
typedef bfloat16_t bfloat16x2_t __attribute__((ext_vector_type(2)));

struct alignas(2) float8_e4m3x2_t {
  float8_e4m3_t x, y;
};
struct alignas(2) float8_e5m2x2_t {
  float8_e5m2_t x, y;
};
struct alignas(2) hifloat8x2_t {
  hifloat8_t x, y;
};

namespace hivm_simt {

/// The low bytes of `from`, with zeros after them if it is narrower.
template <typename To, typename From>
inline To bitsAs(From from) {
  To to = {};
  __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

} // namespace hivm_simt

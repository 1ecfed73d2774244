// Printing and assertions.

#pragma once

#include "basics.h"

#include <assert.h>
#include <stdio.h>

namespace hivm_api {

template <typename T>
constexpr bool kIsFloat =
    std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

/// A kernel's `%d` and `%f` take numbers of any width.
template <typename T>
auto widened(T value) {
  if constexpr (kIsFloat<T>)
    return double(float(value));
  else if constexpr (std::is_pointer_v<T>)
    return (const void *)uint64_t(value);
  else
    return int64_t(value);
}

template <typename... Values>
void print(const char *format, Values... values) {
  __hivm_printf(format, widened(values)...);
}

/// It waits for all pipes, so it can hide a race that the kernel has without it.
template <typename Read>
void dump(uint32_t label, const char *memory, uint32_t count, Read read) {
  pipe_barrier(PIPE_ALL);
  print("DumpTensor: desc=%d, position=%s, dump_size=%d\n[", label, memory, count);
  for (uint32_t i = 0; i < count; ++i) {
    auto value = read(i);
    print(kIsFloat<decltype(value)> ? "%s%f" : "%s%ld", i ? ", " : "", value);
  }
  print("]\n");
  pipe_barrier(PIPE_ALL);
}

template <typename... Values>
[[noreturn]] void failAssertion(const char *message, const char *format = "", Values... values) {
  print(format, values...);
  fail("device-assert", message);
}

} // namespace hivm_api

#define ascendc_assert(condition, ...)                                                             \
  ((condition) ? void() : hivm_api::failAssertion("assertion failed: " #condition, ##__VA_ARGS__))
// Only a debugging build on the host has these.
#define ASCENDC_ASSERT(condition, action)
#define KERNEL_LOG(level, ...)
#ifndef ASSERT
#define ASSERT(condition)
#endif

namespace AscendC {

template <typename... Values>
int printf(const char *format, Values... values) {
  hivm_api::print(format, values...);
  return 0;
}
template <typename... Values>
void PRINTF(const char *format, Values... values) {
  hivm_api::print(format, values...);
}
inline void PrintTimeStamp(uint32_t) {}

} // namespace AscendC

using AscendC::PRINTF;

/// A library may put its own calls for kernels here, as TileLang does. Threads see the same ones.
namespace __asc_aicore {}
using namespace __asc_aicore;

template <typename T>
void asc_dump_gm(T *data, uint32_t label, uint32_t count) {
  hivm_api::dump(label, "GM", count, [=](uint32_t i) {
    return hivm_api::fromBits<T>(ld_dev((hivm_api::BitsOf<T> *)data + i, 0));
  });
}
template <typename T>
void asc_dump(T *data, uint32_t label, uint32_t count) {
  asc_dump_gm(data, label, count);
}

#define HIVM_DUMP(name, qualifier, memory, core)                                                   \
  template <typename T>                                                                            \
  void name(qualifier T *data, uint32_t label, uint32_t count) {                                   \
    if core                                                                                        \
      hivm_api::dump(label, memory, count, [=](uint32_t i) -> T { return data[i]; });              \
  }                                                                                                \
  template <typename T>                                                                            \
  void asc_dump(qualifier T *data, uint32_t label, uint32_t count) {                               \
    name(data, label, count);                                                                      \
  }
#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
HIVM_DUMP(asc_dump_ubuf, __ubuf__, "UB", ASCEND_IS_AIV)
#endif
HIVM_DUMP(asc_dump_l1buf, __cbuf__, "L1", ASCEND_IS_AIC)
HIVM_DUMP(asc_dump_cbuf, __cc__, "L0C", ASCEND_IS_AIC)
#undef HIVM_DUMP

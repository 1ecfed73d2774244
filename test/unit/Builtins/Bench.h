// Runs builtins on one core, with no compiler and no acl in between.

#pragma once

#include "hivm/Target/Target.h"
#include "hivm/cce/builtins.h"

#include <cstring>
#include <functional>
#include <gmock/gmock.h>
#include <string>
#include <vector>

namespace hivm::cce::test {

using namespace hivm_cce::builtins;
using testing::Contains, testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;
using half = _Float16;

#define HIVM_TEST_POINTER(function, space)                                                         \
  template <typename T = float>                                                                    \
  auto *function(uint64_t byte) {                                                                  \
    return (__attribute__((address_space(int(Space::space)))) T *)byte;                            \
  }
HIVM_TEST_POINTER(ub, UB)
HIVM_TEST_POINTER(l1, L1)
HIVM_TEST_POINTER(l0a, L0A)
HIVM_TEST_POINTER(l0b, L0B)
HIVM_TEST_POINTER(l0c, L0C)
HIVM_TEST_POINTER(fixBuffer, FixBuffer)
#undef HIVM_TEST_POINTER

/// GM is one buffer of this size, which starts as zeros. A pointer into it is its offset.
inline constexpr int64_t kGlobalBytes = 1 << 17;
template <typename T = float>
T *gm(uint64_t byte) {
  return reinterpret_cast<T *>(byte);
}

using Kernel = std::function<void()>;
/// Each finding as "kind: message".
std::vector<std::string> run(CoreKind core, const Kernel &kernel, Arch arch = Arch::Dav2201);
inline auto onVector(const Kernel &kernel) { return run(CoreKind::Vector, kernel); }
inline auto onCube(const Kernel &kernel) { return run(CoreKind::Cube, kernel); }
/// Matches the findings of a run that has just one, which contains `text`.
inline auto finds(const char *text) { return ElementsAre(HasSubstr(text)); }

// These are for a kernel. They go through the scalar unit, between barriers.
void putBytes(Space space, int64_t byte, const void *data, size_t count);
void getBytes(Space space, int64_t byte, void *data, size_t count);

template <typename T>
void put(Space space, int64_t byte, const std::vector<T> &values) {
  putBytes(space, byte, values.data(), values.size() * sizeof(T));
}

/// As `Value`, since a test cannot print a `half`.
template <typename T, typename Value = T>
std::vector<Value> get(Space space, int64_t byte, size_t count) {
  std::vector<T> values(count);
  getBytes(space, byte, values.data(), count * sizeof(T));
  return {values.begin(), values.end()};
}

template <typename T>
std::vector<T> table(int count, auto valueAt) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = T(valueAt(i));
  return values;
}

template <typename T>
std::vector<T> counting(int count, int first = 0) {
  return table<T>(count, [&](int i) { return first + i; });
}

/// Whether a scalar store to this byte, straight after `kernel`, races with it.
bool touches(CoreKind core, const Kernel &kernel, Space space, int64_t byte);

inline void withCount(uint64_t count, const Kernel &kernel) {
  set_mask_count();
  set_vector_mask(0, count);
  kernel();
  set_mask_norm();
  set_vector_mask(-1, -1);
}

} // namespace hivm::cce::test

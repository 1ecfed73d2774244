// Copies lanes of any width between registers and memory.

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace hivm::rt::vf {

static_assert(std::endian::native == std::endian::little, "a lane is the low bytes of a word");

template <typename Lane>
void copyLanesOf(std::byte *to, int64_t toStride, const std::byte *from, int64_t fromStride,
                 uint32_t count) {
  constexpr int64_t width = sizeof(Lane);
  if (toStride == 1 && fromStride == 0) {
    Lane lane;
    std::memcpy(&lane, from, width);
    for (size_t i = 0; i < count; ++i)
      std::memcpy(to + i * width, &lane, width);
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * toStride * width, from + i * fromStride * width, width);
}

/// `width` is 1, 2, 4 or 8 bytes, and strides count lanes. The two sides do not overlap.
inline void copyLanes(unsigned width, void *to, int64_t toStride, const void *from,
                      int64_t fromStride, uint32_t count) {
  if (toStride == 1 && fromStride == 1 && count > 1) {
    std::memcpy(to, from, size_t(count) * width);
    return;
  }
  auto copy = width == 4   ? copyLanesOf<uint32_t>
              : width == 2 ? copyLanesOf<uint16_t>
              : width == 1 ? copyLanesOf<uint8_t>
                           : copyLanesOf<uint64_t>;
  copy(static_cast<std::byte *>(to), toStride, static_cast<const std::byte *>(from), fromStride,
       count);
}

} // namespace hivm::rt::vf

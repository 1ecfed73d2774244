// Element types, and strided views of the executor's buffers.

#pragma once

#include "hivm/Target/Target.h"

namespace hivm::rt {

class Buffer;

/// Types narrower than a byte are packed, lowest bits first. A signless integer counts as signed.
enum class ElementType : uint8_t {
  I1,
  I4,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F4E2M1,
  F8E4M3,
  F8E5M2,
  F8E8M0,
  F16,
  BF16,
  F32,
  F64,
};
inline constexpr unsigned kNumElementTypes = unsigned(ElementType::F64) + 1;

constexpr unsigned bitWidth(ElementType type) {
  constexpr std::array<uint8_t, kNumElementTypes> widths = {1,  4, 8, 16, 32, 64, 8,  16, 32,
                                                            64, 4, 8, 8,  8,  16, 16, 32, 64};
  return widths[size_t(type)];
}

constexpr bool isFloat(ElementType type) { return type >= ElementType::F4E2M1; }

/// As MLIR spells it.
constexpr std::string_view name(ElementType type) {
  constexpr std::array<std::string_view, kNumElementTypes> names = {
      "i1",   "i4",       "i8",       "i16",    "i32",       "i64", "ui8",  "ui16", "ui32",
      "ui64", "f4E2M1FN", "f8E4M3FN", "f8E5M2", "f8E8M0FNU", "f16", "bf16", "f32",  "f64"};
  return names[size_t(type)];
}

/// Names a buffer in compiled code, which never holds a pointer to one. An on-chip space's handle
/// is its `Space`, and means the running core's own. The launch's buffers follow, then allocations.
using Handle = int64_t;
inline constexpr Handle kFirstGlobalHandle = 16;

/// Where a kernel turns a GM buffer into an integer, its handle stands above this many bits.
inline constexpr unsigned kAddressBits = 40;

inline constexpr unsigned kMaxRank = 8;

/// Element `i` starts `(offset + sum(i[d] * strides[d])) * bitWidth(type)` bits after byte `base`.
/// The numbers come from the kernel and may be wild. A size of 0 or less touches nothing.
struct View {
  /// Null if the handle named no buffer.
  Buffer *buffer;
  int64_t base;
  int64_t offset;
  ElementType type;
  unsigned rank;
  std::array<int64_t, kMaxRank> sizes;
  std::array<int64_t, kMaxRank> strides;

  bool empty() const {
    for (unsigned d = 0; d < rank; ++d)
      if (sizes[d] <= 0)
        return true;
    return false;
  }

  /// Where the first element starts in the buffer, for a view that is in bounds.
  int64_t firstBit() const {
    return int64_t(uint64_t(base) * 8 + uint64_t(offset) * bitWidth(type));
  }
};

} // namespace hivm::rt

// Strided views of the executor's buffers.

#pragma once

#include "hivm/Semantics/ElementType.h"
#include "hivm/Target/Target.h"

namespace hivm::rt {

class Buffer;

using hivm::bitWidth, hivm::isFloat, hivm::name;
using hivm::ElementType, hivm::kNumElementTypes, hivm::kMaxRank;

/// Names a buffer in compiled code, which never holds a pointer to one. An on-chip space's handle
/// is its `Space`, and means the running core's own. The launch's buffers follow, then allocations.
using Handle = int64_t;
inline constexpr Handle kFirstGlobalHandle = 16;

/// Where a kernel turns a GM buffer into an integer, its handle stands above this many bits.
inline constexpr unsigned kAddressBits = 40;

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
  /// The size of the allocation that it was cut from, which starts at `base`. 0 if not known.
  int64_t allocatedBytes = 0;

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

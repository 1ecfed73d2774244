// The buffers that a program has made of the on-chip memories, which are otherwise only offsets.

#pragma once

#include "hivm/CC/ABI.h"
#include "hivm/Runtime/Launch.h"

namespace hivm::cce {

struct NamedBuffer {
  Space space;
  int64_t first, end;
  /// May be null.
  const char *name = nullptr;
  /// Where it was declared, or else the call that set it up.
  const cc::Line *line = nullptr;
  rt::SiteId site = 0;
  /// For a queue's: the pipes that EnQue and DeQue order.
  std::optional<std::pair<Pipe, Pipe>> queue = {};

  void explain(rt::Finding &finding, const rt::FaultyBytes &bytes,
               std::span<const rt::Site> sites) const;
};

class NamedBuffers {
public:
  void add(const NamedBuffer &buffer);
  void clear() { bySpace = {}; }
  /// Of those that have this byte, the one that ends last.
  const NamedBuffer *find(Space space, int64_t offset) const;

private:
  struct Entry {
    NamedBuffer buffer;
    /// Of this and all earlier entries, the one that ends last.
    size_t longest = 0;
  };
  /// By first byte.
  std::array<std::vector<Entry>, kNumSpaces> bySpace;
};

/// The on-chip variables of one launch, which have the same offsets on every core.
class Arrays {
public:
  Arrays(const cc::Kernel &kernel, uint64_t dynamicBytes);
  /// One in another file than the kernel is placed when it is first used.
  int64_t offsetOf(const cc::Array &array);

  NamedBuffers buffers;

private:
  uint64_t dynamicBytes;
  std::map<std::string_view, int64_t> offsets;
  std::array<int64_t, kNumSpaces> ends = {};
  /// All `extern` arrays of a space are the same bytes.
  std::array<std::optional<int64_t>, kNumSpaces> dynamicStarts;
};

} // namespace hivm::cce

// Gathers the many small accesses of a vector function into a few strided regions.

#pragma once

#include "hivm/Runtime/View.h"

#include <vector>

namespace hivm::rt::vf {

/// A run of bits, repeated along a few dimensions.
struct Box {
  static constexpr unsigned kMaxRepeats = 4;

  struct Repeat {
    int64_t count = 1;
    int64_t stride = 0;

    auto operator<=>(const Repeat &) const = default;
  };

  int64_t start = 0;
  /// 0 if the box is empty.
  int64_t length = 0;
  /// Innermost first.
  std::array<Repeat, kMaxRepeats> repeats;

  /// One past the last bit, if no stride is negative.
  int64_t end() const;
  View view(Buffer *buffer) const;
};

/// Bits that one argument of the function reads or writes.
struct ArgumentBits {
  AccessKind kind = AccessKind::Read;
  uint8_t group = 0;
  Handle handle = 0;
  Box box;
};

/// Its regions hold exactly the bits that were added. Memory follows the regions, not the accesses.
class FootprintRecorder {
public:
  /// Each stream is one op of the body, whose successive addresses are expected to be regular.
  explicit FootprintRecorder(size_t streams) : streams(streams) {}

  void clear();
  /// `access.box` is one run.
  void add(size_t stream, const ArgumentBits &access);
  /// Whether the accesses are so scattered that recording them would exhaust memory.
  bool overflowed() const { return regions.size() > kMaxRegions; }
  /// Reads come first, and no stride is negative.
  std::vector<ArgumentBits> finish();

private:
  static constexpr size_t kMaxRegions = 1 << 20;

  struct Stream {
    ArgumentBits run;
    /// The box at level `n` is growing along its repeat `n`.
    std::array<Box, Box::kMaxRepeats> open;
  };

  void push(Stream &stream, unsigned level, const Box &box);
  void close(Stream &stream);
  void merge();

  std::vector<Stream> streams;
  std::vector<ArgumentBits> regions;
  size_t nextMerge = 0;
};

} // namespace hivm::rt::vf

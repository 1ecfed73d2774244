// The bytes of an on-chip space or of a kernel argument, and where they came from.

#pragma once

#include "hivm/Runtime/View.h"

#include <memory>
#include <string>

namespace hivm::rt {

/// The provenance of data, as a set of bits that every op passes on to its results.
using Marks = uint8_t;
/// Nothing wrote it.
inline constexpr Marks kUninitialized = 1;
/// An op that we cannot compute wrote it.
inline constexpr Marks kPoisoned = 2;
/// It may differ between the two vector cores of a block.
inline constexpr Marks kSubBlock = 4;

class Buffer {
public:
  /// Zero-filled memory of its own, in which every byte starts with `marks`. If it `grows`, it
  /// becomes as large as the kernel needs.
  Buffer(std::string name, Space space, int64_t bytes, bool grows = false, Marks marks = 0);
  /// The caller's memory, which the kernel changes in place.
  Buffer(std::string name, std::span<std::byte> memory);
  ~Buffer();

  /// As messages spell it: "ub", or an argument's name.
  const std::string &name() const { return label; }
  Space space() const { return addressSpace; }
  bool grows() const { return canGrow; }
  /// Growing moves the data.
  std::byte *data() const { return bytes.data(); }
  int64_t size() const { return int64_t(bytes.size()); }
  /// Makes a buffer that grows at least this large; false if memory ran out.
  [[nodiscard]] bool growTo(int64_t size);

  /// Whether anything reads it after the run, so that marked data must not reach it. False for a
  /// workspace and for everything on chip.
  bool isOutput = false;

  /// The union of the marks on a view that is in bounds.
  Marks marksOf(const View &view) const;
  void setMarks(const View &view, Marks marks);
  /// Gives every byte `marks`, as when a new block starts on a core.
  void resetMarks(Marks marks);
  /// The union of the marks on every byte.
  Marks allMarks() const;

private:
  struct State;

  std::string label;
  Space addressSpace;
  bool canGrow = false;
  std::span<std::byte> bytes;
  std::unique_ptr<State> state;
};

} // namespace hivm::rt

// A set of the bytes of one register.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace hivm::cce::registers {

inline constexpr unsigned kRegisterBytes = 256;

/// The width of a lane is a power of two, up to 32 bytes.
struct ByteSet {
  std::array<uint64_t, kRegisterBytes / 64> words = {};

  /// Bit `i` of `pattern` stands for byte `i` of each lane.
  static constexpr ByteSet inEachLane(unsigned width, uint64_t pattern) {
    uint64_t word = firstBytes(width) * pattern;
    return {{word, word, word, word}};
  }
  static constexpr ByteSet all() { return inEachLane(1, 1); }
  static constexpr ByteSet range(unsigned first, unsigned count) {
    return below(first + count) & ~below(first);
  }
  static constexpr uint64_t ones(unsigned count) {
    return count < 64 ? (uint64_t(1) << count) - 1 : ~uint64_t(0);
  }

  bool operator==(const ByteSet &) const = default;
  explicit operator bool() const { return words[0] | words[1] | words[2] | words[3]; }
  constexpr ByteSet operator~() const {
    return each([&](size_t i) { return ~words[i]; });
  }
  constexpr ByteSet operator&(const ByteSet &other) const {
    return each([&](size_t i) { return words[i] & other.words[i]; });
  }
  constexpr ByteSet operator|(const ByteSet &other) const {
    return each([&](size_t i) { return words[i] | other.words[i]; });
  }
  ByteSet &operator|=(const ByteSet &other) { return *this = *this | other; }

  /// The part of one lane that starts at `byte`, as bits.
  uint64_t at(unsigned byte, unsigned count = 1) const {
    return words[byte / 64] >> byte % 64 & ones(count);
  }
  void add(unsigned byte, uint64_t bits = 1) { words[byte / 64] |= bits << byte % 64; }

  /// The whole lanes whose byte `index` is in the set.
  ByteSet lanesBy(unsigned width, unsigned index = 0) const {
    return each([&](size_t i) { return (words[i] >> index & firstBytes(width)) * ones(width); });
  }
  /// The whole lanes that have any byte in the set.
  ByteSet wholeLanes(unsigned width) const { return ~*this ? smear(width) : *this; }

  /// Calls `visit(first, count)` for each run of adjacent bytes.
  void forEachRun(auto visit) const {
    if (!~*this)
      return visit(0u, kRegisterBytes);
    for (unsigned first = next(0), end; first < kRegisterBytes; first = next(end))
      visit(first, (end = (~*this).next(first)) - first);
  }

private:
  static constexpr uint64_t firstBytes(unsigned width) {
    constexpr uint64_t kByWidth[] = {~uint64_t(0),       0x5555555555555555, 0x1111111111111111,
                                     0x0101010101010101, 0x0001000100010001, 0x0000000100000001};
    return kByWidth[std::countr_zero(width)];
  }
  static constexpr ByteSet each(auto word) { return {{word(0), word(1), word(2), word(3)}}; }
  static constexpr ByteSet below(unsigned end) {
    return each([&](unsigned i) { return ones(end - std::min(end, 64 * i)); });
  }
  [[gnu::noinline]] ByteSet smear(unsigned width) const {
    ByteSet smeared = *this;
    for (unsigned shift = 1; shift < width; shift *= 2)
      smeared = each([&](size_t i) { return smeared.words[i] | smeared.words[i] >> shift; });
    return smeared.lanesBy(width);
  }
  unsigned next(unsigned byte) const {
    for (; byte < kRegisterBytes; byte = (byte | 63) + 1)
      if (uint64_t rest = words[byte / 64] >> byte % 64)
        return byte + std::countr_zero(rest);
    return kRegisterBytes;
  }
};

} // namespace hivm::cce::registers

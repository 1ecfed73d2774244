// The types of the elements that instructions work on.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hivm {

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

constexpr bool isSignedInteger(ElementType type) {
  return type >= ElementType::I4 && type <= ElementType::I64;
}

/// The unsigned type of an integer's width. Other types are left alone.
constexpr ElementType unsignedOf(ElementType type) {
  bool hasTwin = type >= ElementType::I8 && type <= ElementType::I64;
  return hasTwin ? ElementType(unsigned(type) + 4) : type;
}

/// The integer type that holds the same bits, unsigned from a byte up.
constexpr ElementType bitsOf(ElementType type) {
  using enum ElementType;
  unsigned width = bitWidth(type);
  return width == 1    ? I1
         : width == 4  ? I4
         : width == 8  ? U8
         : width == 16 ? U16
         : width == 32 ? U32
                       : U64;
}

enum class Rounding : uint8_t { NearestEven, NearestAway, Down, Up, TowardZero, Odd };

/// From the IR's "rint", "round", "floor", "ceil", "trunc", "truncwithoverflow" or "odd".
std::optional<Rounding> roundingNamed(std::string_view name);

inline constexpr unsigned kMaxRank = 8;

} // namespace hivm

// The elements that an instruction touches, relative to its operands.

#pragma once

#include "hivm/Semantics/Reshaping.h"
#include "hivm/Target/Target.h"

namespace hivm::sem {

/// Element `i` lies `offset + sum(i[d] * strides[d])` elements after the first of its operand. So a
/// region holds no address, and serves every run of its instruction with the same sizes. It may
/// reach past the operand's view, as the hardware would. A size of 0 or less touches nothing.
struct Region : Reshaping<Region, Int> {
  static constexpr unsigned kNoOperand = ~0u;

  /// Without one, it counts from the start of `space`, or if it is a scalar it is 0.
  unsigned operand = kNoOperand;
  /// A value, which lies in no memory.
  bool isScalar = false;
  Space space = Space::Private;
  /// For a cube core's access to UB: whose.
  uint8_t subBlock = 0;
  ElementType type = ElementType::I8;
  unsigned rank = 0;
  Int offset;
  std::array<Int, kMaxRank> sizes, strides;

  static Region zero(ElementType type) { return {.isScalar = true, .type = type}; }
  /// Bytes at a fixed place, such as half of L0A.
  static Region bytes(Space space, Int first, Int count) {
    return {.space = space, .rank = 1, .offset = first, .sizes = {count}, .strides = {1}};
  }

  unsigned last() const { return rank - 1; }
  int64_t bits() const { return bitWidth(type); }
  Int count() const;
  Int isEmpty() const;
  /// Whether it has at most one element.
  Int isSingle() const;
  /// Whether the sizes are equal, in every dimension but `except`.
  Int hasShapeOf(const Region &other, unsigned except = kMaxRank) const;
  /// Whether each dimension but the last has one index, or steps by whole blocks.
  Int hasAlignedRows() const;
  /// Whether the elements of a row are adjacent.
  Int hasDenseRows() const;
  Region withSizesOf(const Region &other) const;
};

} // namespace hivm::sem

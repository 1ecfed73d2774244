// The ways to see strided elements differently, for descriptions and for arithmetic alike.

#pragma once

#include "hivm/Semantics/ElementType.h"
#include "hivm/Semantics/Int.h"

#include <cassert>
#include <span>

namespace hivm::sem {

/// `Self` has a `type`, a `rank`, and an `offset`, `sizes` and `strides` of `Number` in elements.
/// Nothing here checks bounds.
template <typename Self, typename Number>
struct Reshaping {
  using Size = Number;

  /// The same bits as another type of the same width.
  Self as(ElementType other) const {
    Self result = self();
    result.type = other;
    return result;
  }

  /// The same bits as a narrower type, which lengthens the last dimension. That must be dense.
  Self unpacked(ElementType narrower) const {
    int64_t parts = bitWidth(self().type) / bitWidth(narrower);
    Self result = as(narrower);
    result.offset *= parts;
    result.sizes[result.rank - 1] *= parts;
    for (unsigned d = 0; d + 1 < result.rank; ++d)
      result.strides[d] *= parts;
    return result;
  }

  Self slice(unsigned dim, Number begin, Number size, Number step = 1) const {
    Self result = self();
    result.offset += begin * result.strides[dim];
    result.sizes[dim] = size;
    result.strides[dim] *= step;
    return result;
  }

  Self reversed(unsigned dim) const {
    return slice(dim, self().sizes[dim] - 1, self().sizes[dim], -1);
  }

  /// Dimension `d` of the result is dimension `order[d]` of this.
  Self permuted(std::span<const int64_t> order) const {
    Self result = self();
    for (unsigned d = 0; d < result.rank; ++d) {
      result.sizes[d] = self().sizes[order[d]];
      result.strides[d] = self().strides[order[d]];
    }
    return result;
  }

  Self swapped(unsigned first, unsigned second) const {
    Self result = self();
    std::swap(result.sizes[first], result.sizes[second]);
    std::swap(result.strides[first], result.strides[second]);
    return result;
  }

  /// Adds a dimension before `dim`.
  Self expanded(unsigned dim, Number size = 1, Number stride = 0) const {
    assert(self().rank < kMaxRank);
    Self result = self();
    for (unsigned d = result.rank++; d > dim; --d) {
      result.sizes[d] = self().sizes[d - 1];
      result.strides[d] = self().strides[d - 1];
    }
    result.sizes[dim] = size;
    result.strides[dim] = stride;
    return result;
  }

  /// Takes the sizes of `other`, repeating dimensions of size 1. A scalar takes its rank too.
  template <typename Other>
  Self broadcastTo(const Other &other) const {
    const Self &from = self();
    assert(from.rank == 0 || from.rank == other.rank);
    Self result = from;
    result.rank = other.rank;
    for (unsigned d = 0; d < other.rank; ++d) {
      result.sizes[d] = other.sizes[d];
      if (from.rank == 0)
        result.strides[d] = 0;
      else if constexpr (std::is_integral_v<Number>)
        result.strides[d] = from.sizes[d] == 1 ? 0 : from.strides[d];
      else if (!from.sizes[d].is(other.sizes[d]))
        result.strides[d] = select(from.sizes[d] == 1, 0, from.strides[d]);
    }
    return result;
  }

private:
  const Self &self() const { return static_cast<const Self &>(*this); }
};

} // namespace hivm::sem

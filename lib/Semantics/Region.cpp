// Questions about the shape of a region.

#include "hivm/Semantics/Region.h"

namespace hivm::sem {

Int Region::count() const {
  Int product = 1;
  for (unsigned d = 0; d < rank; ++d)
    product *= max(sizes[d], 0);
  return product;
}

Int Region::isEmpty() const {
  Int empty = 0;
  for (unsigned d = 0; d < rank; ++d)
    empty |= sizes[d] <= 0;
  return empty;
}

Int Region::isSingle() const {
  Int single = 1;
  for (unsigned d = 0; d < rank; ++d)
    single &= (sizes[d] <= 1) | (strides[d] == 0);
  return single;
}

Int Region::hasShapeOf(const Region &other, unsigned except) const {
  if (rank != other.rank)
    return 0;
  Int same = 1;
  for (unsigned d = 0; d < rank; ++d)
    if (d != except)
      same &= sizes[d] == other.sizes[d];
  return same;
}

Int Region::hasAlignedRows() const {
  Int aligned = 1;
  for (unsigned d = 0; d + 1 < rank; ++d)
    aligned &= (sizes[d] <= 1) | (strides[d] * bits() % (8 * kBlockBytes) == 0);
  return aligned;
}

Int Region::hasDenseRows() const {
  return rank == 0 ? 1 : (strides[last()] == 1) | (sizes[last()] <= 1);
}

Region Region::withSizesOf(const Region &other) const {
  Region result = *this;
  result.sizes = other.sizes;
  return result;
}

} // namespace hivm::sem

// `overlap`: how the result of a vector instruction may lie over its source.

#include "hivm/Semantics/Description.h"

namespace hivm::sem {

// The vector unit reads a few blocks, writes their results, and goes on. That is safe in place, and
// where the result falls behind its source from the same start, as a narrower type does.
Int mayOverlap(const Region &result, const Region &source, Int distance) {
  // The unit reads a lone element first, and the compiler puts a selection over its own mask.
  if (source.isSingle().is(1) || source.type == ElementType::I1)
    return 1;
  if (result.rank != source.rank || result.bits() > source.bits())
    return 0;
  Int staysBehind = distance + result.offset * result.bits() == source.offset * source.bits();
  for (unsigned d = 0; d < result.rank; ++d) {
    Int step = result.strides[d] * result.bits(), sourceStep = source.strides[d] * source.bits();
    staysBehind &=
        (result.sizes[d] <= 1) | (step == sourceStep) | ((step > 0) & (step < sourceStep));
  }
  return staysBehind | source.isSingle();
}

} // namespace hivm::sem

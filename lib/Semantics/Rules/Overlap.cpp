// `overlap`: how the result of a vector instruction may lie over its source.

#include "hivm/Semantics/Description.h"

namespace hivm::sem {

// The vector unit reads a few blocks, writes their results, and goes on. That is safe in place, and
// where the result falls behind its source from the same start, as a narrower type does.
Int mayOverlap(const Work &work, const Touch &written, const Touch &touch, Int distance) {
  const Region &result = written.region, &source = touch.region;
  if (touch.sharing == Sharing::OwnPart && &written != &touch + 1)
    return 0;
  // The unit reads a lone element first.
  if (source.isSingle().is(1) || touch.sharing == Sharing::Any)
    return 1;
  if (result.rank != source.rank || result.bits() > source.bits() || touch.sharing == Sharing::None)
    return 0;
  Int lead = distance + result.offset * result.bits() - source.offset * source.bits();
  Int staysBehind = (lead == 0) | (work.isScalarLoop & (lead < 0));
  for (unsigned d = 0; d < result.rank; ++d) {
    Int step = result.strides[d] * result.bits(), sourceStep = source.strides[d] * source.bits();
    staysBehind &=
        (result.sizes[d] <= 1) | (step == sourceStep) |
        (touch.sharing == Sharing::Repeated ? sourceStep == 0 : (step > 0) & (step < sourceStep));
  }
  return staysBehind | source.isSingle();
}

} // namespace hivm::sem

// Conversions to and from 16-bit floats.

#include "hivm/cce/acl/acl.h"

#include "llvm/ADT/APFloat.h"

#include <bit>

float aclFloat16ToFloat(aclFloat16 value) { return float(std::bit_cast<_Float16>(value)); }

aclFloat16 aclFloatToFloat16(float value) { return std::bit_cast<aclFloat16>(_Float16(value)); }

/// The result's bits go in the low half of a float's register. Returning a `__bf16` would call the
/// very function that this implements.
static float toBFloat(llvm::APFloat value) {
  bool isInexact = false;
  value.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return std::bit_cast<float>(uint32_t(value.bitcastToAPInt().getZExtValue()));
}

// Clang calls these to make a `bfloat16_t`, and libgcc has them only from GCC 13.
extern "C" float __truncsfbf2(float value) { return toBFloat(llvm::APFloat(value)); }
extern "C" float __truncdfbf2(double value) { return toBFloat(llvm::APFloat(value)); }

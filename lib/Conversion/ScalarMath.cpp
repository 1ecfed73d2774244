// Scalar float functions. All compute in double precision, and the caller rounds.

#include "hivm/Conversion/ScalarMath.h"

#include <cmath>

namespace hivm {

#define FUNCTION(op, expression) {op, [](double x, double y, double z) { return expression; }}
#define UNARY(name) FUNCTION("math." #name, std::name(x))

std::span<const ScalarMathFunction> scalarMathFunctions() {
  static constexpr ScalarMathFunction functions[] = {
      UNARY(acos),
      UNARY(acosh),
      UNARY(asin),
      UNARY(asinh),
      UNARY(atan),
      UNARY(atanh),
      UNARY(cbrt),
      UNARY(ceil),
      UNARY(cos),
      UNARY(cosh),
      UNARY(erf),
      UNARY(erfc),
      UNARY(exp),
      UNARY(exp2),
      UNARY(expm1),
      UNARY(floor),
      UNARY(log),
      UNARY(log10),
      UNARY(log1p),
      UNARY(log2),
      UNARY(round),
      UNARY(sin),
      UNARY(sinh),
      UNARY(sqrt),
      UNARY(tan),
      UNARY(tanh),
      UNARY(trunc),
      FUNCTION("math.absf", std::fabs(x)),
      FUNCTION("math.atan2", std::atan2(x, y)),
      FUNCTION("math.copysign", std::copysign(x, y)),
      FUNCTION("math.fma", std::fma(x, y, z)),
      FUNCTION("math.powf", std::pow(x, y)),
      FUNCTION("math.roundeven", std::nearbyint(x)),
      FUNCTION("math.rsqrt", 1 / std::sqrt(x)),
      // LLVM would turn these into calls of the C library.
      FUNCTION("arith.maxnumf", std::fmax(x, y)),
      FUNCTION("arith.minnumf", std::fmin(x, y)),
      FUNCTION("arith.remf", std::fmod(x, y)),
  };
  return functions;
}

} // namespace hivm

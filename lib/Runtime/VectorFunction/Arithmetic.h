// Converts the lanes of a register.

#pragma once

#include "../Data/Loops.h"
#include "../Data/Numbers.h"
#include "hivm/Runtime/VectorFunction.h"

namespace hivm::rt::vf {

/// A cast, with the fastest loop that gives its exact result.
class Caster {
public:
  explicit Caster(const Cast &cast);
  void operator()(std::byte *out, std::byte *in, int64_t count) const;

private:
  ElementType from, to;
  Conversion how;
  Loop loop = nullptr;
  Converter converter = nullptr;
};

} // namespace hivm::rt::vf

// Chooses the loops that suit the host's instruction set.

#include "Loops.h"

namespace hivm::rt {

extern const Loops kBaselineLoops, kAvx2Loops, kAvx512Loops;

static const Loops &chooseLoops() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4"))
    return kAvx512Loops;
  if (__builtin_cpu_supports("x86-64-v3"))
    return kAvx2Loops;
#endif
  return kBaselineLoops;
}

const Loops &loops() {
  static const Loops &chosen = chooseLoops();
  return chosen;
}

} // namespace hivm::rt

// The entry points of the builtins that work on registers.

#include "Transfers.h"

using namespace hivm;
using namespace hivm::cce::registers;
using namespace hivm_cce;
using enum Operation;

#define HIVM_OR(value)
#define HIVM_REGISTERS(Result, name, form, parameters, meaning)                                    \
  Result builtins::name parameters {                                                               \
    [[maybe_unused]] Recorder &r = Recorder::of(#name);                                            \
    return meaning;                                                                                \
  }
#include "hivm/cce/registers.def"

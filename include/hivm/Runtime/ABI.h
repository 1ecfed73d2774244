// The flat C interface that scalar programs call. ABI.def describes each function.

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HIVM_RT(name, result, parameters) result hivm_rt_##name parameters;
#include "hivm/Runtime/ABI.def"

#ifdef __cplusplus
}
#endif

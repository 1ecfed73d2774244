// What the vendor's headers expect of bisheng, beside its builtins.

#pragma once

#include <stdio.h>

/// The C library's stands in for the toolkit's own, which writes to a buffer that we do not have.
namespace __asc_aicore {
using ::printf;
} // namespace __asc_aicore

#define __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__
#define KERNEL_TASK_TYPE_DEFAULT(type)                                                             \
  __hivm_kernel_type((type) != KERNEL_TYPE_AIV_ONLY && (type) != KERNEL_TYPE_MIX_AIV_1_0,          \
                     (type) == KERNEL_TYPE_MIX_AIC_1_2                                             \
                         ? 2                                                                       \
                         : (type) != KERNEL_TYPE_AIC_ONLY && (type) != KERNEL_TYPE_MIX_AIC_1_0,    \
                     (type) != KERNEL_TYPE_AIV_ONLY && (type) != KERNEL_TYPE_AIC_ONLY)

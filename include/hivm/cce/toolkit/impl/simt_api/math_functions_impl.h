// Stands in front of the toolkit's header, to leave out what C++ cannot overload.

#pragma once

#pragma push_macro("__ASCENDC_INCLUDE_INTERNAL_HEADERS__")
#define __ASCENDC_INCLUDE_INTERNAL_HEADERS__

#include "simt_api/device_types.h"
#include "simt_api/math_constants.h"

// With this the header has one form of each function, not one for each memory.
#pragma push_macro("__NPU_COMPILER_INTERNAL_PURE_SIMT__")
#undef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#define __NPU_COMPILER_INTERNAL_PURE_SIMT__ 1
// Kernels call those of <cmath>.
#define isfinite __hivm_hidden_isfinite
#define isinf __hivm_hidden_isinf
#define isnan __hivm_hidden_isnan
#define signbit __hivm_hidden_signbit
#define signbitf __builtin_signbitf

#include_next "impl/simt_api/math_functions_impl.h"

#undef signbitf
#undef signbit
#undef isnan
#undef isinf
#undef isfinite
#pragma pop_macro("__NPU_COMPILER_INTERNAL_PURE_SIMT__")
#pragma pop_macro("__ASCENDC_INCLUDE_INTERNAL_HEADERS__")

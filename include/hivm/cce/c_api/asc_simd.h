// Ascend C's C API, in which a call is one builtin on raw pointers.

#pragma once

#include "hivm_api/c_copies.h"
#include "hivm_api/c_system.h"
#include "hivm_api/c_vector.h"
#include "hivm_api/debug.h"

#if __NPU_ARCH__ == 3510
#include "hivm_api/c_cube3510.h"
#include "hivm_api/c_modes.h"
#include "hivm_api/c_registers.h"
#endif

// The mock's part of the prologue that `__kfc_workspace__` asks for.

#pragma once

#include "../../kernel_operator.h"

namespace AscendC {
inline __aicore__ void SetSysWorkspaceForce(__gm__ float *) { printf("workspace set\n"); }
inline __aicore__ void clearWorkspace(__gm__ float *) { printf("workspace cleared\n"); }
inline __aicore__ __gm__ float *GetUserWorkspace(__gm__ float *whole) { return whole + 4; }
} // namespace AscendC

// Overloads that only bisheng can tell apart.

#pragma once

__simt_callee__ inline bool isnan(float x) { return __isnan(x); }
__simt_callee__ inline int signbit(float x) { return signbitf(x); }
__simt_callee__ inline float normf(int, float *a) { return isnan(*a) ? 0 : fabsf(*a); }
#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
__simt_callee__ inline float normf(int, __gm__ float *a) { return 0; }
#endif

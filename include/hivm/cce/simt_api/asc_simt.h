// Ascend C's SIMT API. Its arithmetic is the C library's, which hivm-cc lets threads call.

#pragma once

#if __NPU_ARCH__ != 3510
#error "SIMT needs --npu-arch=dav-3510"
#endif

#include "hivm_api/c_system.h"
#include "hivm_api/debug.h"
#include "hivm_api/simt_math.h"

#define __SIMT_DEVICE_FUNCTIONS_DECL__ __simt_callee__

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
template <auto function, typename... Arguments>
inline void asc_vf_call(dim3 threads, Arguments &&...arguments) {
  if ASCEND_IS_AIV
    cce::async_invoke<function>(threads, arguments...);
}
#endif

inline void asc_syncthreads() { __sync_workitems(); }
inline void asc_threadfence() { __threadfence(); }
inline void asc_threadfence_block() { __threadfence_block(); }

#define HIVM_FORWARD(name, builtin)                                                                \
  template <typename... Arguments>                                                                 \
  inline auto name(Arguments... arguments) -> decltype(builtin(arguments...)) {                    \
    return builtin(arguments...);                                                                  \
  }
HIVM_FORWARD(asc_all, __all)
HIVM_FORWARD(asc_any, __any)
HIVM_FORWARD(asc_ballot, __ballot)
HIVM_FORWARD(asc_shfl, __shfl)
HIVM_FORWARD(asc_shfl_up, __shfl_up)
HIVM_FORWARD(asc_shfl_down, __shfl_down)
HIVM_FORWARD(asc_shfl_xor, __shfl_xor)
HIVM_FORWARD(asc_reduce_add, __reduce_add)
HIVM_FORWARD(asc_reduce_max, __reduce_max)
HIVM_FORWARD(asc_reduce_min, __reduce_min)
HIVM_FORWARD(asc_atomic_add, __atomic_add)
HIVM_FORWARD(asc_atomic_sub, __atomic_sub)
HIVM_FORWARD(asc_atomic_exch, __atomic_exch)
HIVM_FORWARD(asc_atomic_max, __atomic_max)
HIVM_FORWARD(asc_atomic_min, __atomic_min)
HIVM_FORWARD(asc_atomic_inc, __atomic_inc)
HIVM_FORWARD(asc_atomic_dec, __atomic_dec)
HIVM_FORWARD(asc_atomic_cas, __atomic_cas)
HIVM_FORWARD(asc_atomic_and, __atomic_and)
HIVM_FORWARD(asc_atomic_or, __atomic_or)
HIVM_FORWARD(asc_atomic_xor, __atomic_xor)
HIVM_FORWARD(asc_ldca, __ldg)
HIVM_FORWARD(asc_ldcg, __ldg)
HIVM_FORWARD(asc_stcg, __stg)
HIVM_FORWARD(asc_stwt, __stg)
#undef HIVM_FORWARD

inline uint32_t asc_activemask() { return __activemask(); }
inline void asc_nop() {}
inline void asc_dcci_entire(void *address) { dcci(address, ENTIRE_DATA_CACHE); }
[[noreturn]] inline void __trap() { __builtin_abort(); }

#define HIVM_MAKERS(name, type)                                                                    \
  inline name##2 make_##name##2(type x, type y) { return {x, y}; }                                 \
  inline name##3 make_##name##3(type x, type y, type z) { return {x, y, z}; }                      \
  inline name##4 make_##name##4(type x, type y, type z, type w) { return {x, y, z, w}; }
HIVM_SIMT_VECTOR_ELEMENTS(HIVM_MAKERS)
#undef HIVM_MAKERS
inline half2 make_half2(half x, half y) { return {x, y}; }
inline bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

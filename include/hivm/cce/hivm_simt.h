// What bisheng itself gives SIMT functions. The prelude includes this on a chip that has threads.

#pragma once

// Each needs those above it.
// clang-format off
#include "hivm_simt/runtime.h"
#include "hivm_simt/types.h"
#include "hivm_simt/math.h"
#include "hivm_simt/conversions.h"
#include "hivm_simt/memory.h"
#include "hivm_simt/warps.h"
// clang-format on

#define __launch_bounds__(threads, ...) __hivm_mark("hivm.launch-bound", threads)
#define __maxnreg__(registers)

namespace cce {

using ::dim3;

template <auto function, typename... Arguments>
__hivm_vector_only inline void async_invoke(dim3 threads, Arguments... arguments) {
  auto call = [=] { function(arguments...); };
  __hivm_simt_call(
      threads.x, threads.y, threads.z,
      [](const void *copy) { (*static_cast<const decltype(call) *>(copy))(); }, &call, sizeof call);
}

} // namespace cce

inline void __sync_workitems() { __hivm_simt_barrier(); }
inline void __syncthreads() { __hivm_simt_barrier(); }
inline void __threadfence() { __hivm_simt_fence(true); }
inline void __threadfence_block() { __hivm_simt_fence(false); }
/// No time passes inside a function.
inline uint64_t __cce_simt_get_CLOCK64() { return 0; }

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#undef __global__
#define __global__ __hivm_mark("hivm.kernel") __hivm_mark("hivm.threads") __vector__

__attribute__((always_inline, nodebug)) inline void
__hivm_configure(dim3 blocks, dim3 threads, uint64_t ubBytes = 0, void *stream = nullptr) {
  __hivm_simt_launch(&blocks, &threads, ubBytes, stream);
}
#endif

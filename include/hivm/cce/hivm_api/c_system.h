// The C API: sync, registers, the cache and scalar helpers.

#pragma once

#include "basics.h"

#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_NOT_AIC ASCEND_IS_NOT_AIC
#define ASC_IS_NOT_AIV ASCEND_IS_NOT_AIV

/// Another name for a builtin.
#define HIVM_ALIAS(name, builtin)                                                                  \
  template <typename... Arguments>                                                                 \
  auto asc_##name(Arguments... arguments) {                                                        \
    return builtin(arguments...);                                                                  \
  }

/// Gives a call its form that waits for all pipes afterwards.
#define HIVM_WITH_SYNC(name)                                                                       \
  template <typename... Arguments>                                                                 \
  void asc_##name##_sync(Arguments... arguments) {                                                 \
    asc_##name(arguments...);                                                                      \
    pipe_barrier(PIPE_ALL);                                                                        \
  }

inline void asc_init() { hivm_api::resetRegisters(); }

inline void asc_sync_notify(pipe_t from, pipe_t to, int id) { set_flag(from, to, id); }
inline void asc_sync_wait(pipe_t from, pipe_t to, int id) { wait_flag(from, to, id); }
inline void asc_sync_pipe(pipe_t pipe) { pipe_barrier(pipe); }
inline void asc_sync() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_vec() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_data_barrier(mem_dsb_t memory) { dsb(memory); }

namespace hivm_api {
/// Orders the earlier work of a vector core's copying pipe before all its pipes but S.
inline void drain(pipe_t pipe, int id) {
  const pipe_t others[] = {pipe == PIPE_MTE2 ? PIPE_MTE3 : PIPE_MTE2, PIPE_V};
  for (pipe_t other : others) {
    set_flag(pipe, other, id);
    wait_flag(pipe, other, id);
  }
  pipe_barrier(pipe);
}
} // namespace hivm_api
inline void asc_sync_mte2(int id) { hivm_api::drain(PIPE_MTE2, id); }
inline void asc_sync_mte3(int id) { hivm_api::drain(PIPE_MTE3, id); }

#define HIVM_ACROSS_CORES(scope, mode)                                                             \
  inline void asc_sync_##scope##_arrive(pipe_t pipe, int64_t id) {                                 \
    hivm_api::setAcrossCores(mode, pipe, id);                                                      \
  }                                                                                                \
  inline void asc_sync_##scope##_wait(pipe_t pipe, int64_t id) {                                   \
    hivm_api::waitAcrossCores(pipe, id);                                                           \
  }
HIVM_ACROSS_CORES(inter, 0)
HIVM_ACROSS_CORES(subblock, 1)
HIVM_ACROSS_CORES(block, 2)
#undef HIVM_ACROSS_CORES
HIVM_ALIAS(sync_intra_arrive, set_intra_block)
HIVM_ALIAS(sync_intra_wait, wait_intra_block)

enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
inline void asc_lock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
  get_buf(pipe, id, mode);
}
inline void asc_unlock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
  rls_buf(pipe, id, mode);
}

HIVM_ALIAS(get_block_idx, get_block_idx)
HIVM_ALIAS(get_block_num, get_block_num)
HIVM_ALIAS(get_sub_block_id, get_subblockid)
HIVM_ALIAS(get_sub_block_num, get_subblockdim)
HIVM_ALIAS(get_core_id, get_coreid)
HIVM_ALIAS(get_system_cycle, get_sys_cnt)
HIVM_ALIAS(get_program_counter, get_pc)
HIVM_ALIAS(get_status, get_status)
HIVM_ALIAS(get_ctrl, get_ctrl)
HIVM_ALIAS(set_ctrl, set_ctrl)
HIVM_ALIAS(get_ffts_base_addr, get_ffts_base_addr)
HIVM_ALIAS(set_ffts_base_addr, set_ffts_base_addr)
HIVM_ALIAS(get_phy_buf_addr, get_imm)
inline void asc_get_arch_ver(uint32_t &version) { version = get_arch_ver() >> 32 & 0xfff; }

#define HIVM_ATOMIC(op, name, Type)                                                                \
  inline void asc_set_atomic_##op##_##name() {                                                     \
    set_atomic_##op();                                                                             \
    hivm_api::setAtomicType<Type>();                                                               \
  }
#define HIVM_ATOMICS(name, Type)                                                                   \
  HIVM_ATOMIC(add, name, Type) HIVM_ATOMIC(max, name, Type) HIVM_ATOMIC(min, name, Type)
HIVM_ATOMICS(float, float)
HIVM_ATOMICS(float16, half)
HIVM_ATOMICS(bfloat, bfloat16_t)
HIVM_ATOMICS(int, int32_t)
HIVM_ATOMICS(int16, int16_t)
HIVM_ATOMICS(int8, int8_t)
#undef HIVM_ATOMICS
#undef HIVM_ATOMIC
HIVM_ALIAS(set_atomic_none, set_atomic_none)

inline void asc_dcci_single(void *line) { dcci(line, SINGLE_CACHE_LINE); }
inline void asc_dcci_entire_all() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ALL); }
inline void asc_dcci_entire_out() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT); }
inline void asc_dcci_entire_ub() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_UB); }
inline void asc_dcci_entire_atomic() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ATOMIC); }
HIVM_ALIAS(datacache_preload, dc_preload)
HIVM_ALIAS(icache_preload, preload)
template <typename T>
void asc_store_dev(T *address, hivm_api::Same<T> value) {
  st_dev(value, address, 0);
}

HIVM_ALIAS(clz, clz)
HIVM_ALIAS(ffs, sff1)
HIVM_ALIAS(ffz, sff0)
HIVM_ALIAS(popc, bcnt1)
HIVM_ALIAS(zero_bits_cnt, bcnt0)
HIVM_ALIAS(sflbits, sflbits)
HIVM_ALIAS(set_nthbit, sbitset1)
HIVM_ALIAS(clear_nthbit, sbitset0)

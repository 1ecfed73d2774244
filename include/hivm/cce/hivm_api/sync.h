// Flags, barriers and mutexes, and the pool of event ids.

#pragma once

#include "system.h"

// clang-format off
#define HIVM_EVENTS(X) \
  X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3) \
  X(M, V) X(V, M) X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) X(MTE2, M) X(M, MTE2) X(V, MTE1) \
  X(M, FIX) X(FIX, M) X(MTE3, MTE2) X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) \
  X(MTE3, S) X(MTE2, FIX) X(FIX, MTE2) X(FIX, S) X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) \
  X(FIX, FIX)
// clang-format on

namespace AscendC {

enum class HardEvent : uint8_t {
#define HIVM_CASE(from, to) from##_##to,
  HIVM_EVENTS(HIVM_CASE) MAX
#undef HIVM_CASE
};
using TEventID = int8_t;

} // namespace AscendC

namespace hivm_api {

using AscendC::HardEvent;

struct Event {
  pipe_t from, to;

  /// Code that both cores run may name the other core's usual flags, which then do nothing.
  constexpr bool isIdle() const {
    auto joins = [this](pipe_t a, pipe_t b) {
      return (from == a && to == b) || (from == b && to == a);
    };
    if ASCEND_IS_AIC
      return from == PIPE_V || to == PIPE_V;
    return joins(PIPE_MTE2, PIPE_MTE1) || joins(PIPE_MTE1, PIPE_M) || joins(PIPE_M, PIPE_FIX);
  }
  constexpr Event reversed() const { return {to, from}; }
  constexpr bool operator!=(Event other) const { return from != other.from || to != other.to; }

  void set(int id) const {
    if (isIdle())
      return;
    if (from == to)
      pipe_barrier(from);
    else
      set_flag(from, to, id);
  }
  void wait(int id) const {
    if (!isIdle() && from != to)
      wait_flag(from, to, id);
  }
};

constexpr Event eventOf(HardEvent event) {
#define HIVM_PAIR(from, to) {PIPE_##from, PIPE_##to},
  constexpr Event kEvents[] = {HIVM_EVENTS(HIVM_PAIR)};
#undef HIVM_PAIR
  return kEvents[int(event)];
}
#undef HIVM_EVENTS

/// The ids that a `TPipe` has handed out, for each pair of pipes.
struct EventIds {
  bool hasPipe;
  uint8_t taken[PIPE_FIX + 1][PIPE_FIX + 1];

  int lowestFree(Event event) const {
    uint8_t bits = taken[event.from][event.to];
    if (bits == 0xff)
      fail("bad-id", "all 8 ids between these two pipes are in use; release one, or use fewer "
                     "buffers in queues of this kind");
    return __builtin_ctz(~bits);
  }
  int take(Event event) {
    int id = lowestFree(event);
    taken[event.from][event.to] |= 1 << id;
    return id;
  }
  void release(Event event, int id) { taken[event.from][event.to] &= ~(1 << (id & 7)); }
};
__BLOCK_LOCAL__ inline EventIds eventIds;

/// Orders two steps of one call. Without a `TPipe`, the last id is kept for this.
inline void order(pipe_t from, pipe_t to) {
  Event event = {from, to};
  int id = eventIds.hasPipe ? eventIds.lowestFree(event) : EVENT_ID7;
  event.set(id);
  event.wait(id);
}

} // namespace hivm_api

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id) {
  constexpr hivm_api::Event pipes = hivm_api::eventOf(event);
  pipes.set(id);
}
template <HardEvent event>
void WaitFlag(int32_t id) {
  constexpr hivm_api::Event pipes = hivm_api::eventOf(event);
  pipes.wait(id);
}

template <pipe_t from, pipe_t to>
struct TQueSync {
  void SetFlag(TEventID id) { set_flag(from, to, id); }
  void WaitFlag(TEventID id) { wait_flag(from, to, id); }
};

template <pipe_t pipe>
void PipeBarrier() {
  if constexpr (pipe != PIPE_V || g_coreType == AIV)
    pipe_barrier(pipe);
}

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
template <MemDsbT memory>
void DataSyncBarrier() {
  dsb(mem_dsb_t(memory));
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id) {
  static_assert(mode <= 2 || mode == 4, "the modes are 0, 1, 2 and 4");
  if constexpr (mode == 4)
    set_intra_block(pipe, id);
  else
    hivm_api::setAcrossCores(mode, pipe, id);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
  if constexpr (mode == 4)
    wait_intra_block(pipe, id);
  else
    hivm_api::waitAcrossCores(pipe, id);
}
template <pipe_t pipe>
void NotifyEvent(uint16_t id) {
  CrossCoreSetFlag<2, pipe>(id);
}
template <pipe_t pipe = PIPE_S>
void WaitEvent(uint16_t id) {
  CrossCoreWaitFlag<2, pipe>(id);
}
inline void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

/// It takes the cross-core ids 11 to 14.
template <bool isVectorOnly = true>
void SyncAll() {
  constexpr uint16_t kCubes = 11, kToCube = 12, kFromCube = 13, kVectors = 14;
  pipe_barrier(PIPE_ALL);
  if constexpr (isVectorOnly) {
    CrossCoreSetFlag<0, PIPE_MTE3>(kVectors);
    CrossCoreWaitFlag(kVectors);
  } else if ASCEND_IS_AIV {
    CrossCoreSetFlag<2, PIPE_MTE3>(kToCube);
    CrossCoreWaitFlag(kFromCube);
  } else {
    CrossCoreWaitFlag(kToCube);
    CrossCoreSetFlag<0, PIPE_FIX>(kCubes);
    CrossCoreWaitFlag(kCubes);
    CrossCoreSetFlag<2, PIPE_FIX>(kFromCube);
  }
}

/// These let fused kernels overlap, and do nothing in a kernel that is launched alone.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

using MutexID = uint8_t;
struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id) {
    if constexpr (hivm_api::kIs3510)
      get_buf(pipe, id, false);
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id) {
    if constexpr (hivm_api::kIs3510)
      rls_buf(pipe, id, false);
  }
};
__BLOCK_LOCAL__ inline uint32_t g_takenMutexes;
inline MutexID AllocMutexID() {
  if (!~g_takenMutexes)
    hivm_api::fail("bad-id", "every mutex is in use");
  MutexID id = __builtin_ctz(~g_takenMutexes);
  g_takenMutexes |= 1u << id;
  return id;
}
inline void ReleaseMutexID(MutexID id) { g_takenMutexes &= ~(1u << (id & 31)); }

} // namespace AscendC

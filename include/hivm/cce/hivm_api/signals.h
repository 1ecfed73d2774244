// Sync between vector cores through global memory, which has to start as zeros.
//
// Each word has one writer at a time, who writes again only once it is known to have been read. So
// every wait has one write that can end it, and a run covers all schedules.

#pragma once

#include "sync.h"

namespace hivm_api {

constexpr int kWordsPerCore = kPerBlock<int32_t>;

inline void signal(int32_t *word, int32_t value) { st_dev(value, word, 0); }
inline void await(int32_t *word, int32_t value) {
  while (int32_t(ld_dev(word, 0)) != value) {
  }
}

inline int64_t countVectorCores(bool isVectorOnly) {
  return get_block_num() * (isVectorOnly ? 1 : get_subblockdim());
}

/// Waits for the word of a block and an event to hold `from`, and flips it.
inline void flip(int32_t *workspace, bool isVectorOnly, int32_t block, int32_t event, bool from) {
  if ASCEND_IS_AIV {
    int32_t *word = workspace + (countVectorCores(isVectorOnly) * event + block) * kWordsPerCore;
    pipe_barrier(PIPE_ALL);
    await(word, from);
    signal(word, !from);
    pipe_barrier(PIPE_ALL);
  }
}

/// How often this core has passed its turn on.
__BLOCK_LOCAL__ inline int32_t turnsTaken;

} // namespace hivm_api

namespace AscendC {

template <bool isVectorOnly = true>
void IBSet(const GlobalTensor<int32_t> &workspace, const LocalTensor<int32_t> &, int32_t block,
           int32_t event) {
  hivm_api::flip(workspace.GetPhyAddr(), isVectorOnly, block, event, false);
}
template <bool isVectorOnly = true>
void IBWait(const GlobalTensor<int32_t> &workspace, const LocalTensor<int32_t> &, int32_t block,
            int32_t event) {
  hivm_api::flip(workspace.GetPhyAddr(), isVectorOnly, block, event, true);
}

template <bool isVectorOnly = true>
void SyncAll(const GlobalTensor<int32_t> &workspace, const LocalTensor<int32_t> &,
             int32_t usedCores = 0) {
  using namespace hivm_api;
  if ASCEND_IS_AIV {
    // A core's first two words take the rounds in turn, and its third counts them.
    int32_t *words = workspace.GetPhyAddr();
    int32_t *own = words + (isVectorOnly ? get_block_idx() : GetBlockIdx()) * kWordsPerCore;
    pipe_barrier(PIPE_ALL);
    int32_t round = ld_dev(own + 2, 0) + 1;
    signal(own + 2, round);
    signal(own + round % 2, round);
    for (int64_t core = usedCores ? usedCores : countVectorCores(isVectorOnly); core-- > 0;)
      await(words + core * kWordsPerCore + round % 2, round);
    pipe_barrier(PIPE_ALL);
  }
}

inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t> &workspace,
                                          LocalTensor<int32_t> &) {
  if ASCEND_IS_AIV {
    pipe_barrier(PIPE_ALL);
    for (int64_t block = 0; block < GetBlockNum() && GetBlockIdx() == 0; ++block)
      hivm_api::signal(workspace.GetPhyAddr(block * hivm_api::kWordsPerCore), 0);
    hivm_api::turnsTaken = 0;
  }
}
inline void WaitPreBlock(GlobalTensor<int32_t> &workspace, LocalTensor<int32_t> &) {
  if ASCEND_IS_AIV {
    pipe_barrier(PIPE_ALL);
    hivm_api::await(workspace.GetPhyAddr(GetBlockIdx() * hivm_api::kWordsPerCore),
                    hivm_api::turnsTaken + (GetBlockIdx() != 0));
    pipe_barrier(PIPE_ALL);
  }
}
inline void NotifyNextBlock(GlobalTensor<int32_t> &workspace, LocalTensor<int32_t> &) {
  if ASCEND_IS_AIV {
    pipe_barrier(PIPE_ALL);
    int64_t next = (GetBlockIdx() + 1) % GetBlockNum();
    hivm_api::signal(workspace.GetPhyAddr(next * hivm_api::kWordsPerCore), ++hivm_api::turnsTaken);
  }
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

/// Each core of one group waits until every core of another has arrived.
template <PipeMode mode>
class GroupBarrier {
public:
  GroupBarrier(uint8_t *workspace, uint32_t arrivers, uint32_t waiters)
      : workspace(workspace), arrivers(arrivers), waiters(waiters) {}

  void Arrive(uint32_t index) {
    if ASCEND_IS_AIV {
      for (uint32_t waiter = 0; waiter < waiters && arrivals; ++waiter)
        hivm_api::await(wordOf(waiter, kWaited), arrivals);
      if constexpr (mode == PipeMode::MTE3_MODE)
        hivm_api::order(PIPE_MTE3, PIPE_S);
      hivm_api::signal(wordOf(index, kArrived), ++arrivals);
    }
  }
  void Wait(uint32_t index) {
    if ASCEND_IS_AIV {
      ++waits;
      for (uint32_t arriver = 0; arriver < arrivers; ++arriver)
        hivm_api::await(wordOf(arriver, kArrived), waits);
      hivm_api::signal(wordOf(index, kWaited), waits);
    }
  }
  uint64_t GetWorkspaceLen() const { return kCoreBytes * Std::max(arrivers, waiters); }

private:
  static constexpr uint64_t kCoreBytes = 512, kArrived = 0, kWaited = 64;

  int32_t *wordOf(uint32_t core, uint64_t offset) {
    return (int32_t *)(workspace + core * kCoreBytes + offset);
  }

  uint8_t *workspace;
  uint32_t arrivers, waiters;
  int32_t arrivals = 0, waits = 0;
};

} // namespace AscendC

// The block, and groups of lanes within one warp.

#pragma once

#include "asc_simt.h"

namespace cooperative_groups {

struct thread_block {
  static void sync() { asc_syncthreads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
  static unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
};
inline thread_block this_thread_block() { return {}; }

class coalesced_group {
public:
  explicit coalesced_group(uint32_t lanes) : lanes(lanes) {}

  void sync() const { asc_threadfence_block(); }
  unsigned thread_rank() const { return __popc(lanes & lanemask_lt()); }
  unsigned num_threads() const { return __popc(lanes); }
  unsigned size() const { return num_threads(); }
  int any(int predicate) const { return (asc_ballot(predicate) & lanes) != 0; }
  int all(int predicate) const { return !any(!predicate); }

protected:
  uint32_t lanes;
};
inline coalesced_group coalesced_threads() { return coalesced_group(asc_activemask()); }

template <unsigned width, typename Parent = void>
struct thread_block_tile : coalesced_group {
  static_assert(width && warpSize % width == 0, "a tile wider than a warp needs --toolkit");

  thread_block_tile() : coalesced_group(~0u >> (warpSize - width) << (laneid() & -width)) {}
  template <typename Other>
  thread_block_tile(thread_block_tile<width, Other> other) : coalesced_group(other) {}

  unsigned meta_group_rank() const { return thread_block::thread_rank() / width; }
  unsigned meta_group_size() const { return (thread_block::size() + width - 1) / width; }
  unsigned ballot(int predicate) const {
    return (asc_ballot(predicate) & lanes) >> (laneid() & -width);
  }

#define HIVM_SHUFFLE(name)                                                                         \
  template <typename T>                                                                            \
  T name(T value, int lane) const {                                                                \
    return asc_##name(value, lane, width);                                                         \
  }
  HIVM_SHUFFLE(shfl)
  HIVM_SHUFFLE(shfl_up)
  HIVM_SHUFFLE(shfl_down)
  HIVM_SHUFFLE(shfl_xor)
#undef HIVM_SHUFFLE
};

template <unsigned width>
inline thread_block_tile<width, thread_block> tiled_partition(thread_block) {
  return {};
}

} // namespace cooperative_groups

// The instructions that the lanes of a warp run together.

#pragma once

extern const dim3 threadIdx __asm__("__hivm_simt_thread_index");
extern const dim3 blockDim __asm__("__hivm_simt_block_shape");
extern const dim3 blockIdx __asm__("__hivm_simt_block_index");
extern const dim3 gridDim __asm__("__hivm_simt_grid_shape");

static inline int32_t laneid() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}
static inline int32_t lanemask_eq() { return 1u << laneid(); }
static inline int32_t lanemask_lt() { return (1u << laneid()) - 1; }
static inline int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
static inline int32_t lanemask_gt() { return ~lanemask_le(); }
static inline int32_t lanemask_ge() { return ~lanemask_lt(); }

namespace hivm_simt {

template <typename T>
inline T shuffle(T value, int32_t lane) {
  static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
  unsigned long values[warpSize];
  uint32_t source = uint32_t(lane) % warpSize;
  if (!(__hivm_simt_exchange(bitsAs<unsigned long>(value), values) >> source & 1))
    __hivm_simt_read_idle_lane(source);
  return bitsAs<T>(values[source]);
}

/// As a tree, over the lanes that take part.
template <typename T, typename Combine>
inline T reduce(T value, Combine combine) {
  unsigned long values[warpSize];
  uint32_t active = __hivm_simt_exchange(bitsAs<unsigned long>(value), values);
  for (int step = 1; step < warpSize; step *= 2) {
    for (int lane = 0; lane < warpSize; lane += 2 * step) {
      if (!(active >> (lane + step) & 1))
        continue;
      T other = bitsAs<T>(values[lane + step]);
      values[lane] = bitsAs<unsigned long>(
          active >> lane & 1 ? T(combine(bitsAs<T>(values[lane]), other)) : other);
      active |= 1u << lane;
    }
  }
  return bitsAs<T>(values[0]);
}

} // namespace hivm_simt

inline uint32_t __ballot(int32_t predicate) {
  return hivm_simt::reduce(uint32_t(predicate != 0) << laneid(),
                           [](uint32_t a, uint32_t b) { return a | b; });
}
inline uint32_t __activemask() { return __ballot(1); }
inline int32_t __any(int32_t predicate) { return __ballot(predicate) != 0; }
inline int32_t __all(int32_t predicate) { return __ballot(!predicate) == 0; }
inline int32_t __uni(int32_t predicate) { return __all(predicate) | !__any(predicate); }

// A lane whose source lies outside its group of `width` keeps its own value.
template <typename T>
inline T __shfl(T value, int32_t source, int32_t width = warpSize) {
  return hivm_simt::shuffle(value, (laneid() & -width) | (source & (width - 1)));
}
template <typename T>
inline T __shfl_up(T value, uint32_t delta, int32_t width = warpSize) {
  int32_t lane = laneid();
  return hivm_simt::shuffle(value, uint32_t(lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <typename T>
inline T __shfl_down(T value, uint32_t delta, int32_t width = warpSize) {
  int32_t lane = laneid();
  return hivm_simt::shuffle(value, uint32_t(~lane & (width - 1)) >= delta ? lane + delta : lane);
}
/// This one may also read an earlier group.
template <typename T>
inline T __shfl_xor(T value, int32_t mask, int32_t width = warpSize) {
  int32_t lane = laneid(), source = (lane ^ mask) & (warpSize - 1);
  return hivm_simt::shuffle(value, source <= (lane | (width - 1)) ? source : lane);
}

template <typename T>
inline T __reduce_add(T value) {
  return hivm_simt::reduce(value, [](T a, T b) { return a + b; });
}
template <typename T>
inline T __reduce_max(T value) {
  return hivm_simt::reduce(value, [](T a, T b) { return __max(a, b); });
}
template <typename T>
inline T __reduce_min(T value) {
  return hivm_simt::reduce(value, [](T a, T b) { return __min(a, b); });
}

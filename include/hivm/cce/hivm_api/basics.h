// What the C API and the Tensor API share: which core this is, masks, and refusals.

#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __DAV_CUBE__
#define ASCEND_IS_AIC constexpr(true)
#define ASCEND_IS_AIV constexpr(false)
#else
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_AIV constexpr(true)
#endif
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t *
#endif

/// Takes the parentheses off a macro's argument.
#define HIVM_LIST(...) __VA_ARGS__

/// Half a byte in memory, so only a tensor can index it.
struct int4b_t {
  int4b_t() = default;
  int4b_t(int value) : bits(value & 15) {}
  operator int() const { return (bits ^ 8) - 8; }
  uint8_t bits;
};

namespace hivm_api {

constexpr uint32_t kBlockBytes = 32, kBlocksPerRepeat = 8;
constexpr bool kIs3510 = __NPU_ARCH__ == 3510;
#ifdef __DAV_CUBE__
constexpr bool kIsVectorCore = false;
#else
constexpr bool kIsVectorCore = true;
#endif
/// The bits of the control register that choose what products take, how they round and which way
/// they walk.
constexpr int kHiFloat8Bit = 45, kHF32Bit = 46, kHF32RoundingBit = 47, kRowMajorBit = 51;

template <typename T>
constexpr uint32_t kBits = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);
template <typename T>
constexpr uint32_t kPerBlock = 8 * kBlockBytes / kBits<T>;
template <typename T>
constexpr uint32_t kPerRepeat = kBlocksPerRepeat * kPerBlock<T>;

/// The blocks that one repeat takes of a dense `T`, in an instruction that also works on `Other`.
template <typename T, typename Other>
constexpr uint8_t kRepeatStride =
    kBits<T> < kBits<Other> ? kBlocksPerRepeat * kBits<T> / kBits<Other> : kBlocksPerRepeat;

template <typename T>
struct Identity {
  using type = T;
};
/// Keeps an argument out of deduction, so that it converts.
template <typename T>
using Same = typename Identity<T>::type;

template <typename T>
using BitsOf =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

template <typename T>
BitsOf<T> toBits(T value) {
  return __builtin_bit_cast(BitsOf<T>, value);
}
template <typename T>
T fromBits(uint64_t bits) {
  return __builtin_bit_cast(T, BitsOf<T>(bits));
}

/// For a call that the kernel cannot go on from.
[[noreturn]] inline void fail(const char *kind, const char *message) {
  __hivm_report(kind, message);
  __hivm_stop();
}

inline void setControlBit(int bit, bool on) {
  set_ctrl(on ? sbitset1(get_ctrl(), bit) : sbitset0(get_ctrl(), bit));
}

inline void resetMask() { set_vector_mask(~uint64_t(0), ~uint64_t(0)); }

/// While it lives, vector instructions take `count` elements, and ignore their repeats. It does
/// nothing for a caller who sets the mask itself.
struct Counting {
  explicit Counting(uint32_t count, bool isWanted = true) : isWanted(isWanted) {
    if (!isWanted)
      return;
    set_mask_count();
    set_vector_mask(0, count);
  }
  ~Counting() {
    if (!isWanted)
      return;
    set_mask_norm();
    resetMask();
  }

  bool isWanted;
};

inline void resetRegisters() {
  set_atomic_none();
  set_mask_norm();
  if ASCEND_IS_AIC {
    set_l1_3d_size(0);
    set_padding(0);
  } else {
    resetMask();
  }
}

template <typename T>
void setAtomicType() {
  if constexpr (std::is_same_v<T, float>)
    set_atomic_f32();
  else if constexpr (std::is_same_v<T, half>)
    set_atomic_f16();
  else if constexpr (std::is_same_v<T, bfloat16_t>)
    set_atomic_bf16();
  else if constexpr (std::is_same_v<T, int32_t>)
    set_atomic_s32();
  else if constexpr (std::is_same_v<T, int16_t>)
    set_atomic_s16();
  else if constexpr (std::is_same_v<T, int8_t>)
    set_atomic_s8();
  else
    __hivm_report("bad-operand", "a copy cannot be atomic on this type");
}

inline void checkCrossCoreId(int64_t id) {
  if (id < 0 || id > 15)
    __hivm_report("bad-id", "a cross-core flag's id has to lie in 0..15");
}

/// Modes 0 to 2.
inline void setAcrossCores(int mode, pipe_t pipe, int64_t id) {
  checkCrossCoreId(id);
  ffts_cross_core_sync(pipe, 1 | mode << 4 | (id & 15) << 8);
}

inline void waitAcrossCores(pipe_t pipe, int64_t id) {
  if constexpr (kIs3510)
    wait_flag_dev(pipe, id);
  else
    wait_flag_dev(id);
}

/// Bursts of any number of bytes. A gap counts bytes in GM, and blocks in UB.
template <typename T>
void loadBytes(__ubuf__ T *dst, const T *src, uint16_t bursts, uint32_t bytes, uint8_t left,
               uint8_t right, uint32_t srcGap, uint32_t dstGap) {
  if constexpr (sizeof(T) == 1)
    copy_gm_to_ubuf_align_b8(dst, src, 0, bursts, bytes, left, right, srcGap, dstGap);
  else if constexpr (sizeof(T) == 2)
    copy_gm_to_ubuf_align_b16(dst, src, 0, bursts, bytes, left, right, srcGap, dstGap);
  else
    copy_gm_to_ubuf_align_b32(dst, src, 0, bursts, bytes, left * sizeof(T) / 4,
                              right * sizeof(T) / 4, srcGap, dstGap);
}

template <typename T>
void storeBytes(T *dst, const __ubuf__ T *src, uint16_t bursts, uint32_t bytes, uint32_t srcGap,
                uint32_t dstGap) {
  copy_ubuf_to_gm_align_b8(dst, src, 0, bursts, bytes, 0, 0, srcGap, dstGap);
}

template <typename T, typename... Fields>
void loadAsFractals(__cbuf__ T *dst, const T *src, Fields... fields) {
  if constexpr (sizeof(T) == 1)
    copy_gm_to_cbuf_multi_nd2nz_b8(dst, src, 0, fields...);
  else if constexpr (sizeof(T) == 2)
    copy_gm_to_cbuf_multi_nd2nz_b16(dst, src, 0, fields...);
  else
    copy_gm_to_cbuf_multi_nd2nz_b32s(dst, src, 0, fields...);
}

inline uint64_t packMatrices(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
  return count | uint64_t(srcStride) << 16 | uint64_t(dstStride) << 32;
}

inline uint64_t packDeqScale(float scale, int16_t offset, bool isSigned) {
  return toBits(scale) | uint64_t(offset & 0x1ff) << 37 | uint64_t(isSigned) << 46;
}

} // namespace hivm_api

#if __NPU_ARCH__ == 3510
/// Calls a register function. The form for threads is in simt_api/asc_simt.h.
template <auto function, typename... Arguments>
inline void asc_vf_call(Arguments &&...arguments) {
  if ASCEND_IS_AIV
    function(arguments...);
}
#endif

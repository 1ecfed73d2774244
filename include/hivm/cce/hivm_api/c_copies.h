// The C API: copies, and the cube. A lone size counts bytes.

#pragma once

#include "c_system.h"

/// Bursts of whole blocks. `tail` ends the builtin's arguments.
#define HIVM_BLOCK_COPY(name, core, To, From, builtin, ...)                                        \
  inline void asc_copy_##name(To void *dst, const From void *src, uint16_t bursts,                 \
                              uint16_t blocks, uint16_t srcGap, uint16_t dstGap) {                 \
    if core                                                                                        \
      builtin(dst, src, 0, bursts, blocks, srcGap, dstGap, ##__VA_ARGS__);                         \
  }                                                                                                \
  inline void asc_copy_##name(To void *dst, const From void *src, uint32_t bytes) {                \
    asc_copy_##name(dst, src, 1, bytes / hivm_api::kBlockBytes, 0, 0);                             \
  }                                                                                                \
  HIVM_WITH_SYNC(copy_##name)

template <typename T>
void asc_copy_gm2ub_align(__ubuf__ T *dst, const T *src, uint16_t bursts, uint32_t bytes,
                          uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap) {
  if ASC_IS_AIV
    hivm_api::loadBytes(dst, src, bursts, bytes, left, right, srcGap, dstGap);
}
template <typename T>
void asc_copy_gm2ub_align(__ubuf__ T *dst, const T *src, uint32_t bytes) {
  asc_copy_gm2ub_align(dst, src, 1, bytes, 0, 0, 0, 0);
}
template <typename T>
void asc_copy_ub2gm_align(T *dst, const __ubuf__ T *src, uint16_t bursts, uint32_t bytes, uint8_t,
                          uint8_t, uint32_t srcGap, uint32_t dstGap) {
  if ASC_IS_AIV
    hivm_api::storeBytes(dst, src, bursts, bytes, srcGap, dstGap);
}
template <typename T>
void asc_copy_ub2gm_align(T *dst, const __ubuf__ T *src, uint32_t bytes) {
  asc_copy_ub2gm_align(dst, src, 1, bytes, 0, 0, 0, 0);
}
HIVM_ALIAS(set_copy_pad_val, set_mov_pad_val)
HIVM_BLOCK_COPY(ub2ub, ASC_IS_AIV, __ubuf__, __ubuf__, copy_ubuf_to_ubuf)

#if __NPU_ARCH__ == 3510

// Here every copy counts bytes, and a stride goes from the start of a burst to that of the next.

// clang-format off
enum class asc_load_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_KEEP = 4, NOTALLOC_CLEAN,
  NOTALLOC_DROP,
};
enum class asc_store_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_CLEAN = 4,
};
// clang-format on

template <typename T, typename Mode>
void asc_copy_gm2ub_align(__ubuf__ T *dst, const T *src, uint16_t bursts, uint32_t bytes,
                          uint8_t left, uint8_t right, bool padsWithConstant, Mode mode,
                          int64_t srcStride, uint32_t dstStride) {
  if ASC_IS_AIV
    copy_gm_to_ubuf_align_v2(dst, src, 0, bursts, bytes, left, right, padsWithConstant,
                             uint8_t(mode), srcStride, dstStride);
}
template <typename T, typename Mode>
void asc_copy_ub2gm_align(T *dst, const __ubuf__ T *src, uint16_t bursts, uint32_t bytes, Mode mode,
                          int64_t dstStride, uint32_t srcStride) {
  if ASC_IS_AIV
    copy_ubuf_to_gm_align_v2(dst, src, 0, bursts, bytes, uint8_t(mode), dstStride, srcStride);
}
inline void asc_copy_gm2ub(__ubuf__ void *dst, const void *src, uint16_t bursts, uint32_t bytes,
                           int64_t srcStride, uint32_t dstStride) {
  asc_copy_gm2ub_align((__ubuf__ uint8_t *)dst, (const uint8_t *)src, bursts, bytes, 0, 0, false, 0,
                       srcStride, dstStride);
}
inline void asc_copy_ub2gm(void *dst, const __ubuf__ void *src, uint16_t bursts, uint32_t bytes,
                           int64_t dstStride, uint32_t srcStride) {
  asc_copy_ub2gm_align((uint8_t *)dst, (const __ubuf__ uint8_t *)src, bursts, bytes, 0, dstStride,
                       srcStride);
}
inline void asc_copy_gm2ub(__ubuf__ void *dst, const void *src, uint32_t bytes) {
  asc_copy_gm2ub(dst, src, 1, bytes, 0, 0);
}
inline void asc_copy_ub2gm(void *dst, const __ubuf__ void *src, uint32_t bytes) {
  asc_copy_ub2gm(dst, src, 1, bytes, 0, 0);
}
HIVM_WITH_SYNC(copy_gm2ub)
HIVM_WITH_SYNC(copy_ub2gm)

#else

HIVM_BLOCK_COPY(gm2ub, ASC_IS_AIV, __ubuf__, __gm__, copy_gm_to_ubuf)
HIVM_BLOCK_COPY(ub2gm, ASC_IS_AIV, __gm__, __ubuf__, copy_ubuf_to_gm)
HIVM_BLOCK_COPY(gm2l1, ASC_IS_AIC, __cbuf__, __gm__, copy_gm_to_cbuf, PAD_NONE)
HIVM_BLOCK_COPY(l12gm, ASC_IS_AIC, __gm__, __cbuf__, copy_cbuf_to_gm)

/// A call of the cube core. `statement` issues it from `dst`, `src` and `rest`.
#define HIVM_ON_CUBE_CORE(name, statement)                                                         \
  template <typename Dst, typename Src, typename... Rest>                                          \
  void asc_##name(Dst dst, Src src, Rest... rest) {                                                \
    if ASC_IS_AIC {                                                                                \
      statement;                                                                                   \
    }                                                                                              \
  }                                                                                                \
  HIVM_WITH_SYNC(name)

/// With four fields it loads fractals, and with more the patches of an image.
#define HIVM_INTO_L0(side)                                                                         \
  HIVM_ON_CUBE_CORE(copy_l12l0##side, if constexpr (sizeof...(rest) == 4) load_cbuf_to_c##side(    \
                                          dst, src, rest..., 0, false, false);                     \
                    else img2colv2_cbuf_to_c##side(dst, src, rest...))                             \
  HIVM_ON_CUBE_CORE(copy_l12l0##side##_trans, load_cbuf_to_c##side##_transpose(dst, src, rest...)) \
  HIVM_ON_CUBE_CORE(copy_gm2l0##side, load_gm_to_c##side(dst, src, rest..., 0, false))
HIVM_INTO_L0(a)
HIVM_INTO_L0(b)

HIVM_ON_CUBE_CORE(copy_gm2l1_nd2nz, hivm_api::loadAsFractals(dst, src, rest...))
HIVM_ON_CUBE_CORE(copy_l12bt, copy_cbuf_to_bt(dst, src, rest...))
HIVM_ON_CUBE_CORE(copy_l12fb, copy_cbuf_to_fbuf(dst, src, rest...))
HIVM_ON_CUBE_CORE(mmad, mad(dst, src, rest...))
HIVM_ON_CUBE_CORE(mmad_s4, mad_s4(dst, src, rest...))
HIVM_ON_CUBE_CORE(mmad_sparse, mad_sp(dst, src, rest...))
HIVM_ON_CUBE_CORE(copy_l0c2gm, copy_matrix_cc_to_gm(dst, src, 0, rest...))
HIVM_ON_CUBE_CORE(copy_l0c2l1, copy_matrix_cc_to_cbuf(dst, src, 0, rest...))
#undef HIVM_INTO_L0
#undef HIVM_ON_CUBE_CORE

inline void asc_set_l0c2gm_nz2nd(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
  set_nd_para(hivm_api::packMatrices(count, srcStride, dstStride));
}
HIVM_ALIAS(set_l13d_padding, set_padding)
HIVM_ALIAS(set_l13d_size, set_l1_3d_size)

#endif

HIVM_ALIAS(set_l0c_copy_prequant, set_quant_pre)
HIVM_ALIAS(set_l0c2gm_lrelu_alpha, set_lrelu_alpha)
HIVM_WITH_SYNC(copy_gm2ub_align)
HIVM_WITH_SYNC(copy_ub2gm_align)
#undef HIVM_BLOCK_COPY

inline void asc_enable_hf32() { hivm_api::setControlBit(hivm_api::kHF32Bit, true); }
inline void asc_set_fp32_mode() { hivm_api::setControlBit(hivm_api::kHF32Bit, false); }
inline void asc_enable_hf32_trans(bool on) {
  hivm_api::setControlBit(hivm_api::kHF32RoundingBit, on);
}
inline void asc_set_mmad_direction_m() { hivm_api::setControlBit(hivm_api::kRowMajorBit, false); }
inline void asc_set_mmad_direction_n() { hivm_api::setControlBit(hivm_api::kRowMajorBit, true); }

// The C API of dav-3510: the loops of its copies, and its cube.

#pragma once

#include "c_system.h"

// clang-format off
/// A call that only one kind of core carries out. `statement` issues it from `dst`, `src` and `rest`.
#define HIVM_ON(core, name, ...) \
  template <typename Dst, typename Src, typename... Rest> \
  void asc_##name(Dst dst, Src src, Rest... rest) { if ASC_IS_##core { __VA_ARGS__; } } \
  HIVM_WITH_SYNC(name)
#define HIVM_ON_CUBE(name, ...) HIVM_ON(AIC, name, __VA_ARGS__)

#define HIVM_LOOP_STRIDE(name, builtin, loop, inGM, onChip) \
  inline void asc_set_##name##_loop##loop##_stride(uint64_t src, uint64_t dst) { set_loop##loop##_stride_##builtin(inGM | onChip << 40); }
#define HIVM_LOOPS(name, builtin, inGM, onChip) \
  inline void asc_set_##name##_loop_size(uint64_t inner, uint64_t outer) { set_loop_size_##builtin(inner | outer << 21); } \
  HIVM_LOOP_STRIDE(name, builtin, 1, inGM, onChip) HIVM_LOOP_STRIDE(name, builtin, 2, inGM, onChip)
HIVM_LOOPS(gm2ub, outtoub, src, dst)
HIVM_LOOPS(ub2gm, ubtoout, dst, src)
HIVM_LOOPS(gm2l1, outtol1, src, dst)
HIVM_ALIAS(set_gm2ub_pad, set_pad_val_outtoub)
HIVM_ALIAS(set_gm2l1_pad, set_pad_val_outtol1)

#define HIVM_DIMENSION(d) \
  inline void asc_set_ndim_loop##d##_stride(uint64_t dst, uint64_t src) { set_loop##d##_stride_nddma((dst & 0xfffff) | src << 20); }
HIVM_DIMENSION(0) HIVM_DIMENSION(1) HIVM_DIMENSION(2) HIVM_DIMENSION(3) HIVM_DIMENSION(4)
union asc_ndim_pad_count_config {
  uint64_t config = 0;
  struct {
    uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
    uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
  };
};
inline void asc_set_ndim_pad_count(asc_ndim_pad_count_config counts) { set_pad_cnt_nddma(counts.config); }
HIVM_ALIAS(set_ndim_pad_value, set_pad_val_nddma)
HIVM_ALIAS(ndim_copy_dci, nd_dma_dci)
HIVM_ON(AIV, ndim_copy_gm2ub,
  if constexpr (sizeof(*dst) == 1) nddma_out_to_ub_b8(dst, src, 0, uint32_t(rest)...);
  else if constexpr (sizeof(*dst) == 2) nddma_out_to_ub_b16(dst, src, 0, uint32_t(rest)...);
  else nddma_out_to_ub_b32(dst, src, 0, uint32_t(rest)...))

/// With a lone size, it is one burst of that many bytes. `first` comes ahead of the bursts.
#define HIVM_BURSTS(builtin, unit, first, given) \
  if constexpr (sizeof...(rest) == 1) builtin(dst, src, HIVM_LIST first 1, (rest / unit)..., 0, 0); \
  else builtin(dst, src, HIVM_LIST given rest...)
HIVM_ON(AIV, copy_ub2l1, HIVM_BURSTS(copy_ubuf_to_cbuf, 32, (0,), (0,)))
HIVM_ON_CUBE(copy_l12bt, HIVM_BURSTS(copy_cbuf_to_bt, 32, (0,), ()))
HIVM_ON_CUBE(copy_l12fb, HIVM_BURSTS(copy_cbuf_to_fbuf, 64, (), ()))
HIVM_ON_CUBE(copy_l12ub, copy_cbuf_to_ubuf(dst, src, rest...))

HIVM_ON_CUBE(copy_gm2l1_align, copy_gm_to_cbuf_align_v2(dst, src, 0, int64_t(rest)...))
HIVM_ON_CUBE(copy_gm2l1_nd2nz, copy_gm_to_cbuf_multi_nd2nz(dst, src, 0, uint64_t(rest)...))
HIVM_ON_CUBE(copy_gm2l1_dn2nz, copy_gm_to_cbuf_multi_dn2nz(dst, src, 0, uint64_t(rest)...))
HIVM_ALIAS(set_gm2l1_nz_para, set_mte2_nz_para)
// clang-format on

inline void asc_copy_gm2l1(__cbuf__ void *dst, const void *src, uint32_t bursts, uint32_t blocks,
                           uint8_t padMode, uint64_t srcStride, uint32_t dstStride) {
  if ASC_IS_AIC
    copy_gm_to_cbuf_v2(dst, src, 0, bursts, blocks, padMode, 0, srcStride, dstStride);
}
template <typename Mode>
void asc_copy_gm2l1(__cbuf__ void *dst, const void *src, uint32_t mStart, uint32_t kStart,
                    uint16_t dstStride, uint16_t mStep, uint16_t kStep, uint8_t decompression,
                    Mode mode) {
  if ASC_IS_AIC
    load_gm_to_cbuf_2dv2(dst, src, mStart, kStart, dstStride, mStep, kStep, 0, decompression,
                         uint8_t(mode));
}
HIVM_WITH_SYNC(copy_gm2l1)

namespace hivm_api {
template <typename T>
constexpr bool kHasFourBits = std::is_same_v<T, int4b_t> || std::is_same_v<T, float4_e2m1x2_t> ||
                              std::is_same_v<T, float4_e1m2x2_t>;
template <typename T>
constexpr bool hasFourBits(__cbuf__ T *) {
  return kHasFourBits<T>;
}
} // namespace hivm_api

// clang-format off
#define HIVM_WINDOW(side, transposes) \
  (hivm_api::hasFourBits(src) ? load_cbuf_to_c##side##_s4(dst, src, rest..., transposes) : load_cbuf_to_c##side(dst, src, rest..., transposes))
/// With six fields it loads a window, and with more the patches of an image.
#define HIVM_INTO_L0(side) \
  HIVM_ON_CUBE(copy_l12l0##side, if constexpr (sizeof...(rest) == 6) HIVM_WINDOW(side, false); else img2colv2_cbuf_to_c##side(dst, src, rest...)) \
  HIVM_ON_CUBE(copy_l12l0##side##_transpose, HIVM_WINDOW(side, true)) \
  HIVM_ON_CUBE(copy_l12l0##side##_mx, load_cbuf_to_c##side##_mx(dst, src, rest...))
HIVM_INTO_L0(a)
HIVM_INTO_L0(b)
HIVM_ALIAS(set_l13d_padding, set_padding)
HIVM_ALIAS(set_l12l0_padding_val, set_padding_b)
HIVM_ALIAS(set_l3d_rpt_b, set_l3d_rpt_b)

HIVM_ON_CUBE(mmad, mad(dst, src, rest...))
HIVM_ON_CUBE(mmad_mx, mad_mx(dst, src, rest...))
inline void asc_enable_hif8() { hivm_api::setControlBit(hivm_api::kHiFloat8Bit, true); }
inline void asc_enable_fp8() { hivm_api::setControlBit(hivm_api::kHiFloat8Bit, false); }

/// `route` is the parameters that the destinations do not share, and `names` passes them on.
#define HIVM_FIXPIPE(name, builtin, route, names) \
  template <typename Dst, typename Src, typename Route> \
  void asc_copy_l0c2##name(Dst dst, Src src, uint16_t n, uint16_t m, uint32_t dstStride, uint16_t srcStride, HIVM_LIST route, \
      uint8_t clips, uint8_t unitFlag, uint64_t quant, uint8_t relu, bool splits, bool toRows, uint64_t quantPost, uint8_t reluPost, \
      bool clipsPost, uint8_t elementwise, bool dequantizes, bool pads, bool broadcasts, bool toColumns) { \
    if ASC_IS_AIC \
      copy_matrix_cc_to_##builtin(dst, src, 0, n, m, dstStride, srcStride, HIVM_LIST names, clips, unitFlag, quant, relu, splits, toRows, \
          quantPost, reluPost, clipsPost, false, elementwise, dequantizes, false, pads, false, broadcasts, toColumns); \
  } \
  HIVM_WITH_SYNC(copy_l0c2##name)
HIVM_FIXPIPE(gm, gm, (Route mode), (uint8_t(mode)))
HIVM_FIXPIPE(l1, cbuf, (Route mode), (uint8_t(mode)))
HIVM_FIXPIPE(ub, ub, (Route halves, bool subBlock), (uint8_t(halves), subBlock))
// clang-format on

template <typename T>
void asc_copy_l12l0b_trans(__cb__ T *dst, __cbuf__ T *src, uint16_t first, uint8_t repeats,
                           uint16_t srcStride, uint16_t dstGap, uint16_t dstFracGap,
                           uint16_t srcFracGap) {
  if ASC_IS_AIC {
    if constexpr (hivm_api::kHasFourBits<T>)
      load_cbuf_to_cb_transpose_s4(dst, src, first, repeats, srcStride, dstGap, false, dstFracGap,
                                   srcFracGap);
    else
      load_cbuf_to_cb_transpose(dst, src, first, repeats, srcStride, dstGap, false, dstFracGap,
                                srcFracGap);
  }
}
HIVM_WITH_SYNC(copy_l12l0b_trans)

inline void asc_set_l0c2gm_nz2nd(uint64_t count, uint64_t srcStride, uint64_t dstStride) {
  set_loop3_para(count | srcStride << 16 | dstStride << 32);
}
inline void asc_set_l0c2gm_config(uint64_t relu, uint64_t scales, bool emptiesUnitFlags) {
  set_fpc(relu | scales << 8 | uint64_t(emptiesUnitFlags) << 63);
}
HIVM_ALIAS(set_l0c2gm_channel_para, set_channel_para)

#undef HIVM_ON
#undef HIVM_ON_CUBE
#undef HIVM_LOOP_STRIDE
#undef HIVM_LOOPS
#undef HIVM_DIMENSION
#undef HIVM_BURSTS
#undef HIVM_WINDOW
#undef HIVM_INTO_L0
#undef HIVM_FIXPIPE

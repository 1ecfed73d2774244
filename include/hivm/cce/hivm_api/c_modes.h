// The forms that CANN 9.2 adds to the C API of dav-3510, which name their modes. TileLang emits
// them.

#pragma once

#include "c_copies.h"
#include "c_cube3510.h"

enum class asc_dual_dst_mode : uint8_t { DUAL_DST_DISABLE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };
enum class asc_unit_flag_mode : uint8_t { DISABLE, ENABLE_KEEP = 2, ENABLE_UPDATE };
enum class asc_relu_pre_mode : uint8_t { NONE, NORMAL, SCALAR, VECTOR };
enum class asc_hf32_round_mode : uint8_t { NEAREST_AWAY, NEAREST_EVEN };
using asc_quant_mode = QuantMode_t;

inline void asc_disable_hf32() { asc_set_fp32_mode(); }
inline void asc_set_hf32_round_mode(asc_hf32_round_mode mode) {
  asc_enable_hf32_trans(mode == asc_hf32_round_mode::NEAREST_AWAY);
}

template <typename Count, typename Rows, typename Blocks, typename Matrices>
void asc_set_gm2l1_nz_para(Count count, Rows rowStride, Blocks blockStride, Matrices matrixStride) {
  set_mte2_nz_para(uint16_t(count) | uint64_t(rowStride) << 16 | uint64_t(blockStride) << 32 |
                   uint64_t(matrixStride) << 48);
}
inline void asc_set_l0c_copy_nz_para(uint16_t matrices, uint16_t srcStride, uint32_t dstStride) {
  asc_set_l0c2gm_nz2nd(matrices, srcStride, dstStride);
}

template <typename Dst, typename Src>
void asc_copy_l0c2gm(Dst dst, Src src, uint16_t n, uint16_t m, uint32_t dstStride,
                     uint16_t srcStride, asc_store_l2_cache_mode cache, asc_unit_flag_mode unitFlag,
                     asc_quant_mode quant, asc_relu_pre_mode relu, bool splits, bool toRows,
                     bool toColumns, bool clips) {
  asc_copy_l0c2gm(dst, src, n, m, dstStride, srcStride, cache, clips, uint8_t(unitFlag), quant,
                  uint8_t(relu), splits, toRows, 0, 0, false, 0, false, false, false, toColumns);
}
template <typename Dst, typename Src>
void asc_copy_l0c2ub(Dst dst, Src src, uint16_t n, uint16_t m, uint32_t dstStride,
                     uint16_t srcStride, bool subBlock, asc_dual_dst_mode halves,
                     asc_unit_flag_mode unitFlag, asc_quant_mode quant, asc_relu_pre_mode relu,
                     bool splits, bool toRows, bool toColumns, bool clips) {
  asc_copy_l0c2ub(dst, src, n, m, dstStride, srcStride, halves, subBlock, clips, uint8_t(unitFlag),
                  quant, uint8_t(relu), splits, toRows, 0, 0, false, 0, false, false, false,
                  toColumns);
}

struct asc_fill_value_config {
  uint64_t repeat = 1, blk_num = 1, dst_gap = 0;
};
template <typename T, typename Value>
void asc_fill_l1(__cbuf__ T *dst, Value value, asc_fill_value_config shape) {
  if ASC_IS_AIC
    create_cbuf_matrix(dst, shape.repeat | shape.blk_num << 16 | shape.dst_gap << 32, value);
}

template <typename T>
T asc_load_dev(T *address) {
  return T(ld_dev(address, 0));
}

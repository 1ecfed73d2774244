// The C API of dav-3510's register functions.

#pragma once

#include "c_system.h"

using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;

#define HIVM_REGISTER(Type) using vector_##Type = hivm_cce::Vector<Type>;
// clang-format off
HIVM_REGISTER(int8_t) HIVM_REGISTER(int16_t) HIVM_REGISTER(int32_t) HIVM_REGISTER(int64_t)
HIVM_REGISTER(uint8_t) HIVM_REGISTER(uint16_t) HIVM_REGISTER(uint32_t) HIVM_REGISTER(uint64_t)
HIVM_REGISTER(half) HIVM_REGISTER(bfloat16_t) HIVM_REGISTER(float) HIVM_REGISTER(hifloat8_t)
HIVM_REGISTER(fp8_e4m3fn_t) HIVM_REGISTER(fp8_e5m2_t) HIVM_REGISTER(fp8_e8m0_t)
HIVM_REGISTER(int4x2_t) HIVM_REGISTER(fp4x2_e2m1_t) HIVM_REGISTER(fp4x2_e1m2_t)
#undef HIVM_REGISTER
using vector_load_unalign = vector_align;
using vector_store_unalign = vector_align;
using addr_reg = vector_address;
using iter_reg = vector_address;
// clang-format on

constexpr int64_t asc_get_vf_len() { return 256; }
HIVM_ALIAS(get_squeeze_status, get_ar)
HIVM_ALIAS(get_ar_spr, get_ar)

inline void asc_mem_bar(MEM_TYPE type) {
  if ASC_IS_AIV
    mem_bar(type);
}
inline void asc_clear_ar_spr() {
  if ASC_IS_AIV
    sprclr(SPR_AR);
}

/// A call whose first parameter is `first`. A cube core skips it.
#define HIVM_CALL(name, first, ...)                                                                \
  template <typename T = void, typename... Rest>                                                   \
  void asc_##name(first, Rest... rest) {                                                           \
    if ASC_IS_AIV {                                                                                \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }
/// A builtin, with more arguments after those of the call.
#define HIVM_INTO_LANES(name, builtin, ...)                                                        \
  HIVM_CALL(name, hivm_cce::Vector<T> &dst, builtin(dst, rest..., ##__VA_ARGS__))
#define HIVM_INTO_MASK(name, builtin, ...)                                                         \
  HIVM_CALL(name, vector_bool &dst, builtin(dst, rest..., ##__VA_ARGS__))
/// The same for a builtin that has a second result.
#define HIVM_INTO_TWO(name, builtin, First, Second)                                                \
  HIVM_CALL(name, HIVM_LIST(First &first, Second &second), builtin(first, second, rest...))

//===------------------------------------------------------------------------------------------===//
// Masks and arithmetic
//===------------------------------------------------------------------------------------------===//

#define HIVM_OF_WIDTH(width)                                                                       \
  inline vector_bool asc_create_mask_##width(Pat pattern) {                                        \
    return hivm_api::kIsVectorCore ? pset_##width(pattern) : vector_bool();                        \
  }                                                                                                \
  inline vector_bool asc_update_mask_##width(uint32_t &count) {                                    \
    return hivm_api::kIsVectorCore ? plt_##width(count, POST_UPDATE) : vector_bool();              \
  }                                                                                                \
  HIVM_ALIAS(update_addr_reg_##width, vag_##width)                                                 \
  HIVM_ALIAS(create_iter_reg_##width, vag_##width)                                                 \
  HIVM_INTO_TWO(intlv_##width, pintlv_##width, vector_bool, vector_bool)                           \
  HIVM_INTO_TWO(deintlv_##width, pdintlv_##width, vector_bool, vector_bool)
HIVM_OF_WIDTH(b8)
HIVM_OF_WIDTH(b16)
HIVM_OF_WIDTH(b32)
HIVM_ALIAS(get_mask_spr_b16, movp_b16)
HIVM_ALIAS(get_mask_spr_b32, movp_b32)

// clang-format off
#define HIVM_PLAIN(name) HIVM_INTO_LANES(name, v##name)
#define HIVM_WITH_SCALAR(name, builtin) HIVM_INTO_LANES(name, builtin) HIVM_INTO_LANES(name##_scalar, builtin##s)
#define HIVM_OF_BOTH(name, builtin, ...) HIVM_INTO_LANES(name, v##builtin, ##__VA_ARGS__) HIVM_INTO_MASK(name, p##builtin, ##__VA_ARGS__)
#define HIVM_CARRYING(name, builtin) HIVM_INTO_TWO(name, builtin, vector_bool, hivm_cce::Vector<T>)
#define HIVM_PAIR(name, builtin) HIVM_INTO_TWO(name, builtin, hivm_cce::Vector<T>, hivm_cce::Vector<T>)
#define HIVM_COMPARISON(name) HIVM_INTO_MASK(name, vcmp_##name) HIVM_INTO_MASK(name##_scalar, vcmps_##name)
#define HIVM_REDUCTION(name, builtin) HIVM_INTO_LANES(reduce_##name, vc##builtin) HIVM_INTO_LANES(reduce_##name##_datablock, vcg##builtin)
#define HIVM_HISTOGRAM(name, builtin) HIVM_INTO_LANES(name##_histogram_bin0, builtin, Bin_N0) HIVM_INTO_LANES(name##_histogram_bin1, builtin, Bin_N1)

HIVM_PLAIN(abs) HIVM_PLAIN(neg) HIVM_PLAIN(relu) HIVM_PLAIN(exp) HIVM_PLAIN(ln) HIVM_PLAIN(sqrt)
HIVM_PLAIN(sub) HIVM_PLAIN(div) HIVM_PLAIN(axpy) HIVM_PLAIN(madd) HIVM_PLAIN(prelu)
HIVM_WITH_SCALAR(add, vadd) HIVM_WITH_SCALAR(mul, vmul) HIVM_WITH_SCALAR(max, vmax) HIVM_WITH_SCALAR(min, vmin)
HIVM_WITH_SCALAR(shiftleft, vshl) HIVM_WITH_SCALAR(shiftright, vshr)
HIVM_INTO_LANES(abs_sub, vabsdif) HIVM_INTO_LANES(leakyrelu, vlrelu)
HIVM_INTO_LANES(exp_sub, vexpdif, PART_EVEN) HIVM_INTO_LANES(exp_sub_v2, vexpdif, PART_ODD)
HIVM_INTO_LANES(muls, vmulscvt, PART_EVEN) HIVM_INTO_LANES(muls_v2, vmulscvt, PART_ODD)
HIVM_CARRYING(add, vaddc) HIVM_CARRYING(sub, vsubc) HIVM_CARRYING(addc, vaddcs) HIVM_CARRYING(subc, vsubcs)
HIVM_OF_BOTH(and, and) HIVM_OF_BOTH(or, or) HIVM_OF_BOTH(xor, xor) HIVM_OF_BOTH(not, not) HIVM_OF_BOTH(select, sel)
HIVM_COMPARISON(eq) HIVM_COMPARISON(ne) HIVM_COMPARISON(lt) HIVM_COMPARISON(le) HIVM_COMPARISON(gt) HIVM_COMPARISON(ge)
HIVM_INTO_LANES(arange, vci, INC_ORDER) HIVM_INTO_LANES(arange_descend, vci, DEC_ORDER)

HIVM_REDUCTION(sum, add) HIVM_REDUCTION(max, max) HIVM_REDUCTION(min, min) HIVM_INTO_LANES(pair_reduce_sum, vcpadd)
HIVM_INTO_LANES(duplicate, vdup, POS_LOWEST) HIVM_INTO_LANES(duplicate_highest, vdup, POS_HIGHEST)
HIVM_PAIR(intlv, vintlv) HIVM_PAIR(deintlv, vdintlv) HIVM_PAIR(mull, vmull)
HIVM_OF_BOTH(pack, pack, LOWER) HIVM_OF_BOTH(pack_v2, pack, HIGHER)
HIVM_OF_BOTH(pack_to_low, pack, LOWER) HIVM_OF_BOTH(pack_to_high, pack, HIGHER)
HIVM_OF_BOTH(unpack_lower, unpack, LOWER) HIVM_OF_BOTH(unpack_upper, unpack, HIGHER)
HIVM_INTO_LANES(squeeze, vsqz) HIVM_INTO_LANES(unsqueeze, vusqz)
HIVM_INTO_LANES(squeeze_with_status, vsqz, MODE_STORED) HIVM_INTO_LANES(squeeze_v2, vsqz, MODE_STORED)
HIVM_HISTOGRAM(frequency, dhistv2) HIVM_HISTOGRAM(cumulative, chistv2)

HIVM_INTO_LANES(copy, vmov)
HIVM_CALL(copy, vector_bool &dst,
  if constexpr ((std::is_same_v<std::decay_t<Rest>, vector_bool> && ...)) pmov(dst, rest...); else movvp(dst, rest...))
HIVM_CALL(duplicate_scalar, hivm_cce::Vector<T> &dst,
  if constexpr (sizeof...(rest) == 1) vbr(dst, rest...); else vdup(dst, rest...))

//===------------------------------------------------------------------------------------------===//
// Casts
//===------------------------------------------------------------------------------------------===//

// A name goes on with a rounding, then `_sat`, and then which part of each lane the narrower type has.
#define HIVM_PARTS_1(name, ...) HIVM_INTO_LANES(name, vcvt, __VA_ARGS__)
#define HIVM_PARTS_2(name, ...) HIVM_PARTS_1(name, __VA_ARGS__) HIVM_PARTS_1(name##_v2, __VA_ARGS__, PART_P1)
#define HIVM_PARTS_4(name, ...) HIVM_PARTS_2(name, __VA_ARGS__) HIVM_PARTS_1(name##_v3, __VA_ARGS__, PART_P2) HIVM_PARTS_1(name##_v4, __VA_ARGS__, PART_P3)
#define HIVM_FITS(name, parts, rounding) HIVM_PARTS_##parts(name, ROUND_##rounding)
#define HIVM_MAY_OVERFLOW(name, parts, rounding) HIVM_FITS(name, parts, rounding) HIVM_PARTS_##parts(name##_sat, ROUND_##rounding, RS_ENABLE)
#define HIVM_ROUNDS(KIND, name, parts) \
  KIND(name##_rn, parts, R) KIND(name##_rna, parts, A) KIND(name##_rd, parts, F) KIND(name##_ru, parts, C) KIND(name##_rz, parts, Z)

HIVM_FITS(half2float, 2, R) HIVM_FITS(bfloat162float, 2, R) HIVM_FITS(hif82half, 2, R)
HIVM_FITS(e4m32float, 4, R) HIVM_FITS(e5m22float, 4, R) HIVM_FITS(hif82float, 4, R)
HIVM_FITS(e2m1x22bfloat16, 4, R) HIVM_FITS(e1m2x22bfloat16, 4, R)
HIVM_FITS(int4x22half, 4, R) HIVM_FITS(int4x22bfloat16, 4, R) HIVM_FITS(int4x22int16, 4, R)
HIVM_FITS(int82half, 2, R) HIVM_FITS(uint82half, 2, R) HIVM_FITS(int162float, 2, R)
HIVM_FITS(int82int16, 2, R) HIVM_FITS(uint82uint16, 2, R) HIVM_FITS(int82int32, 4, R) HIVM_FITS(uint82uint32, 4, R)
HIVM_FITS(int162int32, 2, R) HIVM_FITS(int162uint32, 2, R) HIVM_FITS(uint162uint32, 2, R) HIVM_FITS(int322int64, 2, R)
HIVM_MAY_OVERFLOW(int162uint8, 2, R) HIVM_MAY_OVERFLOW(uint162uint8, 2, R) HIVM_MAY_OVERFLOW(int642int32, 2, R)
HIVM_MAY_OVERFLOW(int322int16, 2, R) HIVM_MAY_OVERFLOW(int322uint16, 2, R) HIVM_MAY_OVERFLOW(int322uint8, 4, R)
HIVM_MAY_OVERFLOW(uint322int16, 2, R) HIVM_MAY_OVERFLOW(uint322uint16, 2, R) HIVM_MAY_OVERFLOW(uint322uint8, 4, R)
HIVM_MAY_OVERFLOW(float2e4m3_rn, 4, R) HIVM_MAY_OVERFLOW(float2e5m2_rn, 4, R) HIVM_MAY_OVERFLOW(float2half_ro, 2, O)
HIVM_MAY_OVERFLOW(float2hif8_rna, 4, A) HIVM_MAY_OVERFLOW(float2hif8_rh, 4, H)
HIVM_MAY_OVERFLOW(half2hif8_rna, 2, A) HIVM_MAY_OVERFLOW(half2hif8_rh, 2, H)
HIVM_ROUNDS(HIVM_FITS, half2bfloat16, 1) HIVM_ROUNDS(HIVM_FITS, half2int32, 2)
HIVM_ROUNDS(HIVM_FITS, bfloat162e2m1x2, 4) HIVM_ROUNDS(HIVM_FITS, bfloat162e1m2x2, 4)
HIVM_ROUNDS(HIVM_FITS, int162half, 1) HIVM_ROUNDS(HIVM_FITS, int322float, 1) HIVM_ROUNDS(HIVM_FITS, int642float, 2)
HIVM_ROUNDS(HIVM_MAY_OVERFLOW, float2half, 2) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, float2bfloat16, 2)
HIVM_ROUNDS(HIVM_MAY_OVERFLOW, float2int16, 2) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, float2int32, 1) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, float2int64, 2)
HIVM_ROUNDS(HIVM_MAY_OVERFLOW, half2int4x2, 4) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, half2int16, 1)
HIVM_ROUNDS(HIVM_MAY_OVERFLOW, half2int8, 2) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, half2uint8, 2)
HIVM_ROUNDS(HIVM_MAY_OVERFLOW, bfloat162half, 1) HIVM_ROUNDS(HIVM_MAY_OVERFLOW, bfloat162int32, 2)

#define HIVM_TO_WHOLE(name, rounding)                                                              \
  template <typename T>                                                                            \
  void asc_##name(hivm_cce::Vector<T> &dst, hivm_cce::Vector<T> src, vector_bool mask) {           \
    if ASC_IS_AIV                                                                                  \
      vtrc(dst, src, ROUND_##rounding, mask);                                                      \
  }
HIVM_TO_WHOLE(rint, R)
HIVM_TO_WHOLE(round, A)
HIVM_TO_WHOLE(floor, F)
HIVM_TO_WHOLE(ceil, C)
HIVM_TO_WHOLE(trunc, Z);
// clang-format on

//===------------------------------------------------------------------------------------------===//
// Loads and stores
//===------------------------------------------------------------------------------------------===//

namespace hivm_api {

/// The first of the choices for bytes, and so on. The last also serves wider types.
template <typename T, typename Choice, typename... Wider>
constexpr Choice byWidth(Choice first, Wider... wider) {
  const Choice choices[] = {first, wider...};
  unsigned index = __builtin_ctz(sizeof(T));
  return choices[index < sizeof...(wider) ? index : sizeof...(wider)];
}

/// What the offset of a load or a store, if it has one, makes of its pointer.
template <size_t unit, typename T>
__attribute__((always_inline)) inline __ubuf__ T *past(__ubuf__ T *pointer, int32_t offset = 0) {
  return (__ubuf__ T *)(uint64_t(pointer) + offset * unit);
}
template <size_t unit, typename T>
__attribute__((always_inline)) inline __ubuf__ T *past(__ubuf__ T *pointer, addr_reg offset) {
  return past<1>(pointer, offset.bytes);
}

inline uint32_t packStrides(uint16_t block, uint16_t repeat) {
  return uint32_t(block) << 16 | repeat;
}

} // namespace hivm_api

/// A transfer with no offset, with one, and with one that moves the pointer on afterwards. `before`
/// and `after` are the parameters around the offset. `issue` takes `at`, `step` and `post`.
#define HIVM_TRANSFER(name, updating, unit, before, after, ...)                                    \
  template <typename T, typename U = void>                                                         \
  void asc_##name(before(__ubuf__ T *at) HIVM_LIST after) {                                        \
    constexpr int32_t step = 0;                                                                    \
    constexpr Post post = NO_POST_UPDATE;                                                          \
    if ASC_IS_AIV                                                                                  \
      __VA_ARGS__;                                                                                 \
  }                                                                                                \
  template <typename T, typename U = void, typename Offset>                                        \
  void asc_##name(before(__ubuf__ T *at), Offset offset HIVM_LIST after) {                         \
    constexpr int32_t step = 0;                                                                    \
    constexpr Post post = NO_POST_UPDATE;                                                          \
    at = hivm_api::past<unit>(at, offset);                                                         \
    if ASC_IS_AIV                                                                                  \
      __VA_ARGS__;                                                                                 \
  }                                                                                                \
  template <typename T, typename U = void>                                                         \
  void asc_##updating(before(__ubuf__ T *&at), int32_t step HIVM_LIST after) {                     \
    constexpr Post post = POST_UPDATE;                                                             \
    if ASC_IS_AIV                                                                                  \
      __VA_ARGS__;                                                                                 \
  }

// clang-format off
#define HIVM_TO_ONE(pointer) hivm_cce::Vector<U> &dst, pointer
#define HIVM_TO_TWO(pointer) hivm_cce::Vector<U> &dst0, hivm_cce::Vector<U> &dst1, pointer
#define HIVM_TO_MASK(pointer) vector_bool &dst, pointer
#define HIVM_FROM_ONE(pointer) pointer, hivm_cce::Vector<U> src
#define HIVM_FROM_TWO(pointer) pointer, hivm_cce::Vector<U> src0, hivm_cce::Vector<U> src1
#define HIVM_FROM_MASK(pointer) pointer, vector_bool src
#define HIVM_DIST(...) hivm_api::byWidth<T, Dist>(__VA_ARGS__)
#define HIVM_STORE_DIST(...) hivm_api::byWidth<T, DistVST>(__VA_ARGS__)
#define HIVM_LOAD_AS(name, updating, ...) \
  HIVM_TRANSFER(loadalign##name, loadalign##updating, sizeof(T), HIVM_TO_ONE, (), vlds(dst, at, step, HIVM_DIST(__VA_ARGS__), post))
#define HIVM_LOAD(name, ...) HIVM_LOAD_AS(name, name##_postupdate, __VA_ARGS__)
#define HIVM_LOAD_MASK(name, dist) \
  HIVM_TRANSFER(loadalign##name, loadalign##name##_postupdate, 1, HIVM_TO_MASK, (), plds(dst, at, step, dist, post))
#define HIVM_STORE_AS(name, updating, ...) \
  HIVM_TRANSFER(storealign##name, storealign##updating, sizeof(T), HIVM_FROM_ONE, (, vector_bool mask), vsts(src, at, step, HIVM_STORE_DIST(__VA_ARGS__), mask, post))
#define HIVM_STORE(name, ...) HIVM_STORE_AS(name, name##_postupdate, __VA_ARGS__)
#define HIVM_STORE_MASK(name, dist) \
  HIVM_TRANSFER(storealign##name, storealign##name##_postupdate, 1, HIVM_FROM_MASK, (), psts(src, at, step, dist, post))

HIVM_LOAD(, NORM)
HIVM_LOAD(_upsample, US_B8, US_B16)
HIVM_LOAD(_downsample, DS_B8, DS_B16)
HIVM_LOAD(_unpack, UNPK_B8, UNPK_B16, UNPK_B32)
HIVM_LOAD(_unpack4, UNPK4_B8)
HIVM_LOAD(_brc_elem, BRC_B8, BRC_B16, BRC_B32)
HIVM_LOAD(_brc_datablock, BLK)
HIVM_LOAD(_brc_elem2datablock, E2B_B16, E2B_B16, E2B_B32)
HIVM_TRANSFER(loadalign_deintlv, loadalign_deintlv_postupdate, sizeof(T), HIVM_TO_TWO, (),
              vlds(dst0, dst1, at, step, HIVM_DIST(DINTLV_B8, DINTLV_B16, DINTLV_B32), post))
HIVM_LOAD_MASK(, NORM) HIVM_LOAD_MASK(_upsample, US) HIVM_LOAD_MASK(_downsample, DS)

HIVM_STORE(, NORM_B8, NORM_B16, NORM_B32)
HIVM_STORE(_pack, PK_B16, PK_B16, PK_B32, PK_B64)
HIVM_STORE(_pack_quarter, PK4_B32)
HIVM_TRANSFER(storealign_1st, storealign_1st_postupdate, sizeof(T), HIVM_FROM_ONE, (),
              vsts(src, at, step, HIVM_STORE_DIST(ONEPT_B8, ONEPT_B16, ONEPT_B32), vector_bool(), post))
HIVM_TRANSFER(storealign_intlv, storealign_intlv_postupdate, sizeof(T), HIVM_FROM_TWO, (),
              vsts(src0, src1, at, step, HIVM_STORE_DIST(INTLV_B8, INTLV_B16, INTLV_B32), vector_bool(), post))
HIVM_STORE_MASK(, NORM) HIVM_STORE_MASK(_pack, PK)

// The older names of some.
HIVM_LOAD(_brc, BRC_B8, BRC_B16, BRC_B32)
HIVM_LOAD_AS(_brc_v2, _brc_postupdate_v2, BLK)
HIVM_LOAD_AS(_brc_v3, _brc_postupdate_v3, E2B_B16, E2B_B16, E2B_B32)
HIVM_LOAD_AS(_unpack_v2, _unpack_postupdate_v2, UNPK4_B8)
HIVM_STORE_AS(_pack_v2, _pack_postupdate_v2, PK4_B32)

/// A call with the `parameters`, in which a pointer is to `T` and a register holds `U`.
#define HIVM_FORM(name, parameters, ...) \
  template <typename T, typename U = void> void asc_##name parameters { if ASC_IS_AIV { __VA_ARGS__; } }
#define HIVM_LANES hivm_cce::Vector<U>
#define HIVM_STRIDES uint16_t blockStride, uint16_t repeatStride, vector_bool mask
#define HIVM_PACKED hivm_api::packStrides(blockStride, repeatStride), mask

HIVM_FORM(loadalign, (HIVM_LANES &dst, __ubuf__ T *at, HIVM_STRIDES), vsldb(dst, at, HIVM_PACKED))
HIVM_FORM(loadalign_postupdate, (HIVM_LANES &dst, __ubuf__ T *&at, HIVM_STRIDES), vsldb(dst, at, HIVM_PACKED, POST_UPDATE))
HIVM_FORM(storealign, (__ubuf__ T *at, HIVM_LANES src, HIVM_STRIDES), vsstb(src, at, HIVM_PACKED))
HIVM_FORM(storealign_postupdate, (__ubuf__ T *&at, HIVM_LANES src, HIVM_STRIDES), vsstb(src, at, HIVM_PACKED, POST_UPDATE))

HIVM_CALL(gather, hivm_cce::Vector<T> &dst, if constexpr (sizeof...(rest) == 2) vselr(dst, rest...); else vgather2(dst, rest...))
HIVM_INTO_LANES(gather_datablock, vgatherb)
HIVM_FORM(scatter, (__ubuf__ T *at, HIVM_LANES src, hivm_cce::Lanes indices, vector_bool mask), vscatter(src, at, indices, mask))
HIVM_FORM(scatter, (HIVM_LANES src, __ubuf__ T *at, hivm_cce::Lanes indices, vector_bool mask), vscatter(src, at, indices, mask))

HIVM_FORM(load, (HIVM_LANES &dst, __ubuf__ T *at), vector_align ends; vldas(ends, at); vldus(dst, ends, at))
HIVM_FORM(loadunalign_pre, (vector_align &ends, __ubuf__ T *at), vldas(ends, at))
HIVM_FORM(loadunalign_pre, (vector_align &ends, __ubuf__ T *at, addr_reg offset), vlda(ends, at, offset))
HIVM_FORM(loadunalign, (HIVM_LANES &dst, vector_align &ends, __ubuf__ T *at), vldus(dst, ends, at))
HIVM_FORM(loadunalign_postupdate, (HIVM_LANES &dst, vector_align &ends, __ubuf__ T *&at, uint32_t step), vldus(dst, ends, at, step, POST_UPDATE))
HIVM_FORM(loadunalign_postupdate, (HIVM_LANES &dst, vector_align &ends, __ubuf__ T *at, addr_reg &offset, uint32_t step), vldu(dst, ends, offset, at, step))

HIVM_FORM(store, (__ubuf__ T *at, HIVM_LANES src, uint32_t count = asc_get_vf_len() / sizeof(T)),
          vector_align ends; vstus(ends, count, src, at, POST_UPDATE); vstas(ends, at, 0))
HIVM_FORM(storeunalign, (__ubuf__ T *at, vector_align &ends, HIVM_LANES src, uint32_t count), vstus(ends, count, src, at))
HIVM_FORM(storeunalign_postupdate, (__ubuf__ T *&at, vector_align &ends, HIVM_LANES src, uint32_t count), vstus(ends, count, src, at, POST_UPDATE))
HIVM_FORM(storeunalign_postupdate, (__ubuf__ T *at, vector_align &ends, HIVM_LANES src, addr_reg &offset), vstu(ends, offset, src, at, POST_UPDATE))
HIVM_FORM(storeunalign_postupdate, (__ubuf__ T *at, vector_align &ends, HIVM_LANES src), vstur(ends, src, at, POST_UPDATE))
HIVM_FORM(storeunalign_postupdate, (__ubuf__ T *&at, vector_align &ends, vector_bool src), pstu(ends, src, at))
HIVM_FORM(storeunalign_post, (__ubuf__ T *at, vector_align ends), vstar(ends, at))
HIVM_FORM(storeunalign_post, (__ubuf__ T *at, vector_align ends, int32_t offset), vstas(ends, at, offset))
HIVM_FORM(storeunalign_post, (__ubuf__ T *at, vector_align ends, addr_reg offset), vsta(ends, at, offset))
HIVM_FORM(storeunalign_post_postupdate, (__ubuf__ T *&at, vector_align ends, int32_t step), vstas(ends, at, step, POST_UPDATE))
// clang-format on

#undef HIVM_CALL
#undef HIVM_INTO_LANES
#undef HIVM_INTO_TWO
#undef HIVM_INTO_MASK
#undef HIVM_OF_WIDTH
#undef HIVM_PLAIN
#undef HIVM_WITH_SCALAR
#undef HIVM_OF_BOTH
#undef HIVM_CARRYING
#undef HIVM_PAIR
#undef HIVM_COMPARISON
#undef HIVM_REDUCTION
#undef HIVM_HISTOGRAM
#undef HIVM_PARTS_1
#undef HIVM_PARTS_2
#undef HIVM_PARTS_4
#undef HIVM_FITS
#undef HIVM_MAY_OVERFLOW
#undef HIVM_ROUNDS
#undef HIVM_TO_WHOLE
#undef HIVM_TRANSFER
#undef HIVM_TO_ONE
#undef HIVM_TO_TWO
#undef HIVM_TO_MASK
#undef HIVM_FROM_ONE
#undef HIVM_FROM_TWO
#undef HIVM_FROM_MASK
#undef HIVM_DIST
#undef HIVM_STORE_DIST
#undef HIVM_LOAD_AS
#undef HIVM_LOAD
#undef HIVM_LOAD_MASK
#undef HIVM_STORE_AS
#undef HIVM_STORE
#undef HIVM_STORE_MASK
#undef HIVM_FORM
#undef HIVM_LANES
#undef HIVM_STRIDES
#undef HIVM_PACKED

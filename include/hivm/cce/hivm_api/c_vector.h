// The C API: the vector unit, from UB to UB. A call takes either a count, or repeats and strides.

#pragma once

#include "c_system.h"

HIVM_ALIAS(set_mask_count, set_mask_count)
HIVM_ALIAS(set_mask_norm, set_mask_norm)
HIVM_ALIAS(set_vector_mask, set_vector_mask)
HIVM_ALIAS(set_cmp_mask, set_cmpmask)
HIVM_ALIAS(get_cmp_mask, get_cmpmask)
HIVM_ALIAS(get_acc_val, get_acc_val)
HIVM_ALIAS(get_rsvd_count, get_rsvd_cnt)
HIVM_ALIAS(get_vms4_sr, get_vms4_sr)
inline void asc_set_deq_scale(half scale) { set_deqscale(scale); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool isSigned) {
  set_deqscale(hivm_api::packDeqScale(scale, offset, isSigned));
}

#define HIVM_DENSE(T, Other) hivm_api::kRepeatStride<T, Other>

/// The form with strides. `names` passes `operands` on, and `tail` ends the builtin's arguments.
#define HIVM_STRIDED(name, builtin, operands, names, tail)                                         \
  template <typename T, typename U, typename... Strides>                                           \
  void asc_##name(__ubuf__ T *dst, HIVM_LIST operands, uint8_t repeats, uint16_t stride,           \
                  Strides... strides) {                                                            \
    if ASC_IS_AIV                                                                                  \
      builtin(dst, HIVM_LIST names, repeats, stride, strides... HIVM_LIST tail);                   \
  }
/// Both forms. With a count, the strides are `dense`.
#define HIVM_COUNTED(name, builtin, operands, names, dense, tail)                                  \
  HIVM_STRIDED(name, builtin, operands, names, tail)                                               \
  template <typename T, typename U>                                                                \
  void asc_##name(__ubuf__ T *dst, HIVM_LIST operands, uint32_t count) {                           \
    hivm_api::Counting counting(count);                                                            \
    asc_##name(dst, HIVM_LIST names, 1, HIVM_LIST dense);                                          \
  }                                                                                                \
  HIVM_WITH_SYNC(name)

#define HIVM_C_UNARY(name, builtin)                                                                \
  HIVM_COUNTED(name, builtin, (__ubuf__ U * src), (src),                                           \
               (1, 1, HIVM_DENSE(T, U), HIVM_DENSE(U, T)), ())
#define HIVM_C_SCALAR(name, builtin, ...)                                                          \
  HIVM_COUNTED(name, builtin, (__ubuf__ U * src, hivm_api::Same<U> value), (src, value),           \
               (1, 1, HIVM_DENSE(T, U), HIVM_DENSE(U, T)), (__VA_ARGS__))
#define HIVM_C_BINARY(name, builtin)                                                               \
  HIVM_COUNTED(name, builtin, (__ubuf__ U * src0, __ubuf__ U * src1), (src0, src1),                \
               (1, 1, 1, HIVM_DENSE(T, U), HIVM_DENSE(U, T), HIVM_DENSE(U, T)), ())
#define HIVM_C_REDUCTION(name, builtin, ...)                                                       \
  HIVM_COUNTED(name, builtin, (__ubuf__ U * src), (src), (1, 1, hivm_api::kBlocksPerRepeat),       \
               (__VA_ARGS__))

HIVM_C_UNARY(abs, vabs)
HIVM_C_UNARY(copy, vcopy)
HIVM_C_UNARY(exp, vexp)
HIVM_C_UNARY(log, vln)
HIVM_C_UNARY(rcp, vrec)
HIVM_C_UNARY(relu, vrelu)
HIVM_C_UNARY(rsqrt, vrsqrt)
HIVM_C_UNARY(sqrt, vsqrt)
HIVM_C_UNARY(not, vnot)

HIVM_C_SCALAR(add_scalar, vadds)
HIVM_C_SCALAR(mul_scalar, vmuls)
HIVM_C_SCALAR(max_scalar, vmaxs)
HIVM_C_SCALAR(min_scalar, vmins)
HIVM_C_SCALAR(axpy, vaxpy)
HIVM_C_SCALAR(leakyrelu, vlrelu)
HIVM_C_SCALAR(shiftleft, vshl)
HIVM_C_SCALAR(shiftright, vshr, , false)
HIVM_C_SCALAR(shiftright_round, vshr, , true)
template <typename T, typename... Rest>
void asc_sub_scalar(__ubuf__ T *dst, __ubuf__ T *src, hivm_api::Same<T> value, Rest... rest) {
  asc_add_scalar(dst, src, -value, rest...);
}
HIVM_WITH_SYNC(sub_scalar)

HIVM_C_BINARY(add, vadd)
HIVM_C_BINARY(sub, vsub)
HIVM_C_BINARY(mul, vmul)
HIVM_C_BINARY(div, vdiv)
HIVM_C_BINARY(max, vmax)
HIVM_C_BINARY(min, vmin)
HIVM_C_BINARY(and, vand)
HIVM_C_BINARY(or, vor)
HIVM_C_BINARY(fma, vmla)
HIVM_C_BINARY(mul_add, vmadd)
HIVM_C_BINARY(mul_add_relu, vmaddrelu)
HIVM_C_BINARY(add_relu, vaddrelu)
HIVM_C_BINARY(sub_relu, vsubrelu)
HIVM_C_BINARY(select, vsel)
HIVM_C_BINARY(mul_cast_half2int8, vmulconv_f162s8)
HIVM_C_BINARY(mul_cast_half2uint8, vmulconv_f162u8)

#define HIVM_CONVERTS(from, to, builtin, name) HIVM_C_UNARY(name, vconv_##builtin)
#define HIVM_ROUNDS(from, to, builtin, name)                                                       \
  HIVM_C_UNARY(name##_rn, vconv_##builtin##r)                                                      \
  HIVM_C_UNARY(name##_rna, vconv_##builtin##a)                                                     \
  HIVM_C_UNARY(name##_rd, vconv_##builtin##f)                                                      \
  HIVM_C_UNARY(name##_ru, vconv_##builtin##c)                                                      \
  HIVM_C_UNARY(name##_rz, vconv_##builtin##z)
#include "conversions.def"
HIVM_C_UNARY(float2half_ro, vconv_f322f16o)

HIVM_C_REDUCTION(datablock_reduce_sum, vcgadd)
HIVM_C_REDUCTION(datablock_reduce_max, vcgmax)
HIVM_C_REDUCTION(datablock_reduce_min, vcgmin)
HIVM_C_REDUCTION(pair_reduce_sum, vcpadd)
HIVM_C_REDUCTION(repeat_reduce_sum, vcadd, , false)
#define HIVM_EXTREMA(name, order)                                                                  \
  HIVM_C_REDUCTION(repeat_reduce_max_##name, vcmax, , order)                                       \
  HIVM_C_REDUCTION(repeat_reduce_min_##name, vcmin, , order)
HIVM_EXTREMA(value_index, VALUE_INDEX)
HIVM_EXTREMA(index_value, INDEX_VALUE)
HIVM_EXTREMA(only_value, ONLY_VALUE)
HIVM_EXTREMA(only_index, ONLY_INDEX)

/// With no destination, the bits go to the comparison register.
#define HIVM_COMPARISON(name)                                                                      \
  HIVM_STRIDED(name, vcmpv_##name, (__ubuf__ U * src0, __ubuf__ U * src1), (src0, src1), ())       \
  HIVM_STRIDED(name, vcmp_##name, (__ubuf__ U * src1), (src1), ())                                 \
  HIVM_STRIDED(name##_scalar, vcmpvs_##name, (__ubuf__ U * src, hivm_api::Same<U> value),          \
               (src, value), ())                                                                   \
  HIVM_WITH_SYNC(name) HIVM_WITH_SYNC(name##_scalar)
HIVM_COMPARISON(eq)
HIVM_COMPARISON(ne)
HIVM_COMPARISON(lt)
HIVM_COMPARISON(le)
HIVM_COMPARISON(gt)
HIVM_COMPARISON(ge)

template <typename T>
void asc_duplicate(__ubuf__ T *dst, hivm_api::Same<T> value, uint8_t repeats, uint16_t blockStride,
                   uint16_t repeatStride) {
  if ASC_IS_AIV
    vector_dup(dst, value, repeats, blockStride, 1, repeatStride, 0);
}
template <typename T>
void asc_duplicate(__ubuf__ T *dst, hivm_api::Same<T> value, uint32_t count) {
  hivm_api::Counting counting(count);
  asc_duplicate(dst, value, 1, 1, hivm_api::kBlocksPerRepeat);
}
HIVM_WITH_SYNC(duplicate)

template <typename T>
void asc_gather(__ubuf__ T *dst, __ubuf__ T *src, __ubuf__ uint32_t *offsets, uint16_t dstStride,
                uint8_t repeats) {
  if ASC_IS_AIV
    vgather(dst, offsets, uint64_t(src), dstStride, repeats);
}
template <typename T>
void asc_gather(__ubuf__ T *dst, __ubuf__ T *src, __ubuf__ uint32_t *offsets, uint32_t count) {
  hivm_api::Counting counting(count);
  asc_gather(dst, src, offsets, hivm_api::kBlocksPerRepeat, 1);
}
HIVM_WITH_SYNC(gather)
template <typename T, typename... Rest>
void asc_gather_datablock(__ubuf__ T *dst, __ubuf__ T *src, __ubuf__ uint32_t *offsets,
                          Rest... rest) {
  if ASC_IS_AIV
    vgatherb(dst, offsets, uint64_t(src), rest...);
}
HIVM_WITH_SYNC(gather_datablock)

#define HIVM_AS_IS(name, builtin)                                                                  \
  template <typename... Arguments>                                                                 \
  void asc_##name(Arguments... arguments) {                                                        \
    if ASC_IS_AIV                                                                                  \
      builtin(arguments...);                                                                       \
  }                                                                                                \
  HIVM_WITH_SYNC(name)
HIVM_AS_IS(brcb, vbrcb)
HIVM_AS_IS(transpose, vtranspose)
HIVM_AS_IS(bitsort, vbitsort)
HIVM_AS_IS(mrgsort4, vmrgsort4)
HIVM_AS_IS(reduce, vreducev2)
HIVM_AS_IS(squeeze, vreduce)

#undef HIVM_AS_IS
#undef HIVM_COMPARISON
#undef HIVM_EXTREMA
#undef HIVM_C_REDUCTION
#undef HIVM_C_BINARY
#undef HIVM_C_SCALAR
#undef HIVM_C_UNARY
#undef HIVM_COUNTED
#undef HIVM_STRIDED
#undef HIVM_DENSE

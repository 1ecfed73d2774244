// What PTO's library of tiles expects of bisheng, beside its instructions.

#pragma once

// Unless bisheng places the tiles itself, a tile is only a pointer.
#define __tf__
#define __in__
#define __out__
#define __cce_get_tile_ptr(tile) (tile)

// In bisheng this is `half`. Clang's own can only be stored.
#define __fp16 _Float16

/// Where bisheng keeps its builtins.
namespace __cce_scalar {

using namespace hivm_cce::builtins;
using namespace hivm_cce::dav3510;
using ::addr_cal_mode_t;

using float16_t = half;
using float32_t = float;

template <typename T>
inline void st_atomic(T, __gm__ T *) {
  __hivm_give_up("st_atomic is not modelled");
}

#if __NPU_ARCH__ == 2201
/// With its fields packed into two words.
template <typename To, typename From>
inline void copy_matrix_cc_to_gm(__gm__ To *dst, __cc__ From *src, uint64_t sizes, uint64_t modes) {
  hivm_cce::builtins::copy_matrix_cc_to_gm(
      dst, src, sizes & 15, sizes >> 4 & 0xfff, uint16_t(sizes >> 16), sizes >> 32, uint16_t(modes),
      modes >> 32 & 3, modes >> 34 & 31, modes >> 39 & 7, modes >> 42 & 1, modes >> 43 & 1);
}

/// bisheng takes a scoped enum for the mode.
template <typename T, typename Mode, typename = __underlying_type(Mode)>
inline void vsel(__ubuf__ T *dst, __ubuf__ T *a, __ubuf__ T *b, uint8_t repeat, uint8_t dstBlock,
                 uint8_t aBlock, uint8_t bBlock, uint8_t dstRepeat, uint8_t aRepeat,
                 uint8_t bRepeat, Mode mode) {
  hivm_cce::builtins::vsel(dst, a, b, repeat, dstBlock, aBlock, bBlock, dstRepeat, aRepeat, bRepeat,
                           uint8_t(mode));
}
#endif

} // namespace __cce_scalar

using namespace __cce_scalar;

#if __NPU_ARCH__ == 3510
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)

/// The bytes of a register, and its lanes of each width.
inline constexpr uint32_t CCE_VL = 256;
inline constexpr uint32_t ELE_CNT_B8 = CCE_VL, ELE_CNT_B16 = CCE_VL / 2, ELE_CNT_B32 = CCE_VL / 4;

namespace __cce_simd {
using ::RoundAType, ::RoundCType, ::RoundFType, ::RoundOType, ::RoundRType, ::RoundZType;
} // namespace __cce_simd
#endif

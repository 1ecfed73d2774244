// The registers of dav-3510's vector unit, and the prototypes of the builtins that work on them.

#pragma once

#include "builtins.h"

#include <type_traits>

// The vendor's headers convert their own enums to these by number.
// clang-format off
enum class Mode { UNKNOWN_VALUE, MERGING_VALUE, ZEROING_VALUE };
enum class Pat { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class Dist {
  DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8 = 6, DIST_US_B16, DIST_DS_B8,
  DIST_DS_B16, DIST_BDINTLV, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_UNPK_B8, DIST_UNPK_B16, DIST_BLK,
  DIST_E2B_B16, DIST_E2B_B32, DIST_UNPK_B32, DIST_DINTLV_B32, DIST_UNPK4_B8,
  DIST_US = 1, DIST_DS = 2, DIST_PK = 1,
};
enum class DistVST {
  DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_ONEPT_B8, DIST_ONEPT_B16, DIST_ONEPT_B32,
  DIST_PK_B16, DIST_PK_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_PK_B64, DIST_INTLV_B32,
  DIST_PK4_B32,
};
enum class Post { NO_POST_UPDATE_VALUE, POST_UPDATE_VALUE };
enum class HiloPart { Lower, Higher };
enum class Part { EVEN, ODD };
enum class Part_T { P0, P1, P2, P3 };
enum class Pos { LOWEST, HIGHEST };
enum class Order { INC_ORDER_VALUE, DEC_ORDER_VALUE };
enum class StoreMode { NOSTORED, STORED };
enum class Bin { N0, N1 };
enum class Spr { SPR_AR_VALUE = 74 };
/// To nearest even, to nearest away from zero, down, up, to zero, to odd, and hifloat8's hybrid.
enum class ROUND { R, A, F, C, Z, O, H };
enum class RoundingSaturation { RS_DISABLE_VALUE, RS_ENABLE_VALUE };
enum MEM_TYPE {
  VV_ALL, VST_VLD, VLD_VST, VST_VST, VS_ALL, VST_LD, VLD_ST, VST_ST,
  SV_ALL, ST_VLD, LD_VST, ST_VST, SS_ALL, ST_LD, LD_ST, ST_ST,
};

#define HIVM_TAG(name, value) inline constexpr std::integral_constant<decltype(value), value> name{};
#define HIVM_PATTERN(name) HIVM_TAG(PAT_##name, Pat::name)
#define HIVM_LOAD(name) HIVM_TAG(name, Dist::DIST_##name)
#define HIVM_STORE(name) HIVM_TAG(name, DistVST::DIST_##name)
#define HIVM_ROUNDING(name) HIVM_TAG(ROUND_##name, ROUND::name) using Round##name##Type = std::integral_constant<ROUND, ROUND::name>;
HIVM_TAG(MODE_UNKNOWN, Mode::UNKNOWN_VALUE) HIVM_TAG(MODE_MERGING, Mode::MERGING_VALUE) HIVM_TAG(MODE_ZEROING, Mode::ZEROING_VALUE)
HIVM_PATTERN(ALL) HIVM_PATTERN(VL1) HIVM_PATTERN(VL2) HIVM_PATTERN(VL3) HIVM_PATTERN(VL4)
HIVM_PATTERN(VL8) HIVM_PATTERN(VL16) HIVM_PATTERN(VL32) HIVM_PATTERN(VL64) HIVM_PATTERN(VL128)
HIVM_PATTERN(M3) HIVM_PATTERN(M4) HIVM_PATTERN(H) HIVM_PATTERN(Q) HIVM_PATTERN(ALLF)
HIVM_LOAD(NORM) HIVM_LOAD(BRC_B8) HIVM_LOAD(BRC_B16) HIVM_LOAD(BRC_B32) HIVM_LOAD(US_B8) HIVM_LOAD(US_B16)
HIVM_LOAD(DS_B8) HIVM_LOAD(DS_B16) HIVM_LOAD(BDINTLV) HIVM_LOAD(DINTLV_B8) HIVM_LOAD(DINTLV_B16) HIVM_LOAD(DINTLV_B32)
HIVM_LOAD(UNPK_B8) HIVM_LOAD(UNPK_B16) HIVM_LOAD(UNPK_B32) HIVM_LOAD(UNPK4_B8) HIVM_LOAD(BLK)
HIVM_LOAD(E2B_B16) HIVM_LOAD(E2B_B32) HIVM_LOAD(US) HIVM_LOAD(DS) HIVM_LOAD(PK)
HIVM_STORE(NORM_B8) HIVM_STORE(NORM_B16) HIVM_STORE(NORM_B32) HIVM_STORE(ONEPT_B8) HIVM_STORE(ONEPT_B16) HIVM_STORE(ONEPT_B32)
HIVM_STORE(PK_B16) HIVM_STORE(PK_B32) HIVM_STORE(PK_B64) HIVM_STORE(PK4_B32) HIVM_STORE(INTLV_B8) HIVM_STORE(INTLV_B16) HIVM_STORE(INTLV_B32)
HIVM_TAG(NO_POST_UPDATE, Post::NO_POST_UPDATE_VALUE) HIVM_TAG(POST_UPDATE, Post::POST_UPDATE_VALUE)
HIVM_TAG(LOWER, HiloPart::Lower) HIVM_TAG(HIGHER, HiloPart::Higher)
HIVM_TAG(PART_EVEN, Part::EVEN) HIVM_TAG(PART_ODD, Part::ODD)
HIVM_TAG(PART_P0, Part_T::P0) HIVM_TAG(PART_P1, Part_T::P1) HIVM_TAG(PART_P2, Part_T::P2) HIVM_TAG(PART_P3, Part_T::P3)
HIVM_TAG(POS_LOWEST, Pos::LOWEST) HIVM_TAG(POS_HIGHEST, Pos::HIGHEST)
HIVM_TAG(INC_ORDER, Order::INC_ORDER_VALUE) HIVM_TAG(DEC_ORDER, Order::DEC_ORDER_VALUE)
HIVM_TAG(MODE_NO_STORED, StoreMode::NOSTORED) HIVM_TAG(MODE_STORED, StoreMode::STORED)
HIVM_TAG(Bin_N0, Bin::N0) HIVM_TAG(Bin_N1, Bin::N1) HIVM_TAG(SPR_AR, Spr::SPR_AR_VALUE)
HIVM_ROUNDING(R) HIVM_ROUNDING(A) HIVM_ROUNDING(F) HIVM_ROUNDING(C) HIVM_ROUNDING(Z) HIVM_ROUNDING(O) HIVM_ROUNDING(H)
HIVM_TAG(RS_DISABLE, RoundingSaturation::RS_DISABLE_VALUE) HIVM_TAG(RS_ENABLE, RoundingSaturation::RS_ENABLE_VALUE);
// clang-format on
#undef HIVM_ROUNDING
#undef HIVM_STORE
#undef HIVM_LOAD
#undef HIVM_PATTERN
#undef HIVM_TAG

extern "C" void __hivm_enter_registers();
extern "C" void __hivm_leave_registers();

namespace hivm_cce {

#define HIVM_INLINE __attribute__((always_inline, nodebug))

/// The body of a register function runs when it is issued, and only says what V is to do. So a
/// register holds no lanes, but names them.
struct Register {
  /// 0 until something writes it.
  uint32_t value = 0;
  /// Tells the source's variables apart. A copy of one is still the same register.
  uint32_t variable = 0;
};

template <typename T>
struct Vector : Register {
  Vector() = default;
  template <typename U>
  HIVM_INLINE explicit Vector(const Vector<U> &other) : Register(other) {}
};

struct Mask : Register {};

/// The chip keeps the ends of unaligned accesses in it. Here they go straight to memory.
struct Ends {};

struct Offset {
  int64_t bytes = 0;
  /// What the innermost loop adds.
  int64_t step = 0;
};

/// A parameter that takes a register of any type, or the vendor's `RegTensor`.
struct Lanes {
  template <typename T>
  HIVM_INLINE Lanes(const Vector<T> &vector)
      : name(const_cast<Vector<T> *>(&vector)), type(kElementType<T>) {}
  template <typename Tensor, typename Inner = typename Tensor::RegType>
  HIVM_INLINE Lanes(const Tensor &tensor) : Lanes(reinterpret_cast<const Inner &>(tensor)) {}
  HIVM_INLINE operator Register &() const { return *name; }

  Register *name;
  uint8_t type;
};

/// A pointer to UB that the builtin may move on.
struct Cursor : Ub {
  template <typename T>
  HIVM_INLINE Cursor(__attribute__((address_space(6))) T *&pointer)
      : Ub(pointer), variable(&pointer) {}
  template <typename T>
  HIVM_INLINE Cursor(__attribute__((address_space(6))) T *const &pointer) : Ub(pointer) {}

  void *variable = nullptr;
};

/// The tags of a cast, which come in several orders.
struct Casting {
  HIVM_INLINE void take(ROUND tag) { rounding = tag; }
  HIVM_INLINE void take(RoundingSaturation tag) { saturates = bool(tag); }
  HIVM_INLINE void take(Part tag) { part = uint8_t(tag); }
  HIVM_INLINE void take(Part_T tag) { part = uint8_t(tag); }
  HIVM_INLINE void take(Mode tag) { mode = tag; }

  ROUND rounding = ROUND::R;
  Mode mode = Mode::ZEROING_VALUE;
  uint8_t part = 0;
  bool saturates = false;
};

/// What `__VEC_SCOPE__` puts ahead of its block.
struct RegisterScope {
  HIVM_INLINE RegisterScope() { __hivm_enter_registers(); }
  HIVM_INLINE ~RegisterScope() { __hivm_leave_registers(); }
};

#ifdef __HIVM_CC__
#define HIVM_ON_VECTOR __hivm_vector_only
#else
#define HIVM_ON_VECTOR
#endif

namespace builtins {

#define HIVM_OR(value) = value
#define HIVM_REGISTERS(Result, name, form, parameters, meaning)                                    \
  HIVM_ON_VECTOR Result name parameters __asm__("__hivm_" #name #form "_registers");
#include "registers.def"

#define HIVM_CAST(name)                                                                            \
  template <typename... Tags>                                                                      \
  HIVM_INLINE void name(Lanes dst, Lanes src, Mask mask, Tags... tags) {                           \
    Casting casting;                                                                               \
    (casting.take(tags), ...);                                                                     \
    vcvt_as(dst, src, mask, casting);                                                              \
  }
HIVM_CAST(vcvt)
HIVM_CAST(vcvt_f162s4)
HIVM_CAST(vcvt_s162s4)
HIVM_CAST(vcvt_s42f16)
HIVM_CAST(vcvt_s42bf16)
HIVM_CAST(vcvt_s42s16)
#undef HIVM_CAST

} // namespace builtins

#undef HIVM_ON_VECTOR
#undef HIVM_INLINE

} // namespace hivm_cce

#ifdef __HIVM_CC__
#define __VEC_SCOPE__ if (hivm_cce::RegisterScope __hivm_scope; true)

using vector_bool = hivm_cce::Mask;
using vector_align = hivm_cce::Ends;
using vector_address = hivm_cce::Offset;
using vector_s8 = hivm_cce::Vector<int8_t>;
using vector_u8 = hivm_cce::Vector<uint8_t>;
using vector_s16 = hivm_cce::Vector<int16_t>;
using vector_u16 = hivm_cce::Vector<uint16_t>;
using vector_s32 = hivm_cce::Vector<int32_t>;
using vector_u32 = hivm_cce::Vector<uint32_t>;
using vector_s64 = hivm_cce::Vector<int64_t>;
using vector_u64 = hivm_cce::Vector<uint64_t>;
using vector_f16 = hivm_cce::Vector<half>;
using vector_bf16 = hivm_cce::Vector<bfloat16_t>;
using vector_f32 = hivm_cce::Vector<float>;
using vector_hif8 = hivm_cce::Vector<hifloat8_t>;
using vector_f8e4m3 = hivm_cce::Vector<float8_e4m3_t>;
using vector_f8e5m2 = hivm_cce::Vector<float8_e5m2_t>;
using vector_f8e8m0 = hivm_cce::Vector<float8_e8m0_t>;
using vector_f4e2m1x2 = hivm_cce::Vector<float4_e2m1x2_t>;
using vector_f4e1m2x2 = hivm_cce::Vector<float4_e1m2x2_t>;
using vector_s4x2 = hivm_cce::Vector<int4x2_t>;
#endif

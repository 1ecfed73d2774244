// The core's own numbers and registers, its cache, and scalar helpers.

#pragma once

#include "tensor.h"

// Kernels call this without a header.
extern "C" double sqrt(double) noexcept;

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
/// Only the build of an operator package reads this.
#define REGISTER_TILING_DEFAULT(Tiling)

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AIC;
#else
constexpr int32_t g_coreType = AIV;
#endif

inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return g_coreType == AIC ? 1 : get_subblockdim(); }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
/// On a vector core it counts vector cores, not blocks.
inline int64_t GetBlockIdx() {
  return get_block_idx() * GetSubBlockNum() + (g_coreType == AIC ? 0 : get_subblockid());
}
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline int64_t GetSystemCycle() { return get_sys_cnt(); }
inline int64_t GetProgramCounter() { return get_pc(); }
inline void GetArchVersion(uint32_t &version) { version = get_arch_ver() >> 32 & 0xfff; }
inline void Trap() { trap(); }
template <int count = 1>
void Nop() {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

inline void InitSocState() { hivm_api::resetRegisters(); }

template <int8_t first, int8_t last>
int64_t GetCtrlSpr() {
  return uint64_t(get_ctrl()) << (63 - last) >> (63 - last + first);
}
template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t value) {
  set_ctrl((get_ctrl() ^ GetCtrlSpr<first, last>() << first) | value << first);
}

// The first 16 MiB of a workspace are the system's.
__BLOCK_LOCAL__ inline uint8_t *g_sysWorkspaceReserved;
inline uint8_t *GetSysWorkSpacePtr() { return g_sysWorkspaceReserved; }
inline void SetSysWorkspace(uint8_t *workspace) { g_sysWorkspaceReserved = workspace; }
inline void SetSysWorkspaceForce(uint8_t *workspace) { SetSysWorkspace(workspace); }
inline uint8_t *GetUserWorkspace(uint8_t *workspace) { return workspace + (16 << 20); }

template <typename T>
void SetAtomicType() {
  hivm_api::setAtomicType<T>();
}
#define HIVM_ATOMIC(Name, builtin)                                                                 \
  template <typename T>                                                                            \
  void Name() {                                                                                    \
    builtin();                                                                                     \
    hivm_api::setAtomicType<T>();                                                                  \
  }
HIVM_ATOMIC(SetAtomicAdd, set_atomic_add)
HIVM_ATOMIC(SetAtomicMax, set_atomic_max)
HIVM_ATOMIC(SetAtomicMin, set_atomic_min)
#undef HIVM_ATOMIC
inline void SetAtomicNone() { set_atomic_none(); }
inline void DisableDmaAtomic() { set_atomic_none(); }

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine extent, DcciDst kind = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &dst) {
  dcci(dst.GetPhyAddr(), uint64_t(extent), uint64_t(kind));
}
template <typename T, CacheLine extent, DcciDst kind>
void DataCacheCleanAndInvalid(const LocalTensor<T> &dst) {
  dcci(hivm_api::inUB(dst), uint64_t(extent), uint64_t(kind));
}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t> &src, T offset) {
  dc_preload(src.GetPhyAddr(), offset);
}
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return get_icache_prl_st(); }

template <typename T>
T ReadGmByPassDCache(T *address) {
  return hivm_api::fromBits<T>(ld_dev((hivm_api::BitsOf<T> *)address, 0));
}
template <typename T>
void WriteGmByPassDCache(T *address, hivm_api::Same<T> value) {
  st_dev(hivm_api::toBits(value), (hivm_api::BitsOf<T> *)address, 0);
}

template <int bit>
int64_t GetBitCount(uint64_t value) {
  return bit ? bcnt1(value) : bcnt0(value);
}
template <int bit>
int64_t GetSFFValue(uint64_t value) {
  return bit ? sff1(value) : sff0(value);
}
inline int64_t CountLeadingZero(uint64_t value) { return clz(value); }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) { return sflbits(value); }
template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<bit>(value);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<bit>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return clz(value); }
inline float ToFloat(bfloat16_t value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return bfloat16_t(value); }

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;
template <bool condition, typename A, typename B>
using Conditional = std::conditional<condition, A, B>;
template <typename T, typename... Others>
constexpr bool SupportType() {
  return (std::is_same_v<T, Others> || ...);
}

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::false_type, std::integral_constant, std::true_type;
using std::is_same, std::is_same_v;

template <typename T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
} // namespace Std

} // namespace AscendC

using AscendC::g_coreType, AscendC::GetSysWorkSpacePtr;

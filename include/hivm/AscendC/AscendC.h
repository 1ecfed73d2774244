// Kernels in C++, with the names of the vendor's Ascend C. Each call issues one instruction to the
// executor, and findings point at the line of the call. Needs no MLIR.

#pragma once

#include "hivm/AscendC/Instructions.h"

/// The last parameter of every instruction.
#define HIVM_WHERE std::source_location where = std::source_location::current()

#define ASCEND_IS_AIC (::hivm::asc::detail::coreKind() == ::hivm::CoreKind::Cube)
#define ASCEND_IS_AIV (::hivm::asc::detail::coreKind() == ::hivm::CoreKind::Vector)

//===----------------------------------------------------------------------===//
// The C API
//===----------------------------------------------------------------------===//

using half = AscendC::half;
using pipe_t = hivm::Pipe;
inline constexpr pipe_t PIPE_S = pipe_t::S, PIPE_V = pipe_t::V, PIPE_M = pipe_t::M,
                        PIPE_MTE1 = pipe_t::MTE1, PIPE_MTE2 = pipe_t::MTE2,
                        PIPE_MTE3 = pipe_t::MTE3, PIPE_FIX = pipe_t::FIX, PIPE_ALL = pipe_t::All;

enum event_t : int32_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7,
};

/// Sets the flag from `pipe` to `tpipe`, once the work so far on `pipe` is complete.
inline void asc_sync_notify(pipe_t pipe, pipe_t tpipe, int32_t id, HIVM_WHERE) {
  hivm::asc::detail::setFlag(pipe, tpipe, id, where);
}

/// Stalls `tpipe` until that flag is set, and clears it.
inline void asc_sync_wait(pipe_t pipe, pipe_t tpipe, int32_t id, HIVM_WHERE) {
  hivm::asc::detail::waitFlag(pipe, tpipe, id, where);
}

inline void asc_sync_pipe(pipe_t pipe, HIVM_WHERE) { hivm::asc::detail::barrier(pipe, where); }

namespace AscendC {

namespace detail = hivm::asc::detail;

//===----------------------------------------------------------------------===//
// Cores
//===----------------------------------------------------------------------===//

/// On a vector core this counts vector cores: block * GetTaskRation() + GetSubBlockIdx().
inline int64_t GetBlockIdx() {
  return ASCEND_IS_AIC ? detail::blockIndex()
                       : detail::blockIndex() * detail::numSubBlocks() + detail::subBlockIndex();
}
inline int64_t GetBlockNum() { return detail::numBlocks(); }
inline int64_t GetSubBlockIdx() { return detail::subBlockIndex(); }
/// The cores of this kind in a block. The spelling is the vendor's.
inline int64_t GetTaskRation() { return ASCEND_IS_AIC ? 1 : detail::numSubBlocks(); }

//===----------------------------------------------------------------------===//
// Sync
//===----------------------------------------------------------------------===//

#define HIVM_PAIR(a, b)                                                                            \
  a##_##b = int(pipe_t::a) << 4 | int(pipe_t::b), b##_##a = int(pipe_t::b) << 4 | int(pipe_t::a)
/// The source pipe, then the destination.
enum class HardEvent : uint8_t {
  HIVM_PAIR(S, V),
  HIVM_PAIR(S, M),
  HIVM_PAIR(S, MTE2),
  HIVM_PAIR(S, MTE3),
  HIVM_PAIR(S, FIX),
  HIVM_PAIR(V, MTE2),
  HIVM_PAIR(V, MTE3),
  HIVM_PAIR(M, MTE1),
  HIVM_PAIR(M, MTE2),
  HIVM_PAIR(M, FIX),
  HIVM_PAIR(MTE1, MTE2),
  HIVM_PAIR(MTE1, MTE3),
  HIVM_PAIR(MTE1, FIX),
  HIVM_PAIR(MTE2, MTE3),
  HIVM_PAIR(MTE2, FIX),
  HIVM_PAIR(MTE3, FIX),
};
#undef HIVM_PAIR

template <HardEvent event>
void SetFlag(int32_t id, HIVM_WHERE) {
  detail::setFlag(pipe_t(int(event) >> 4), pipe_t(int(event) & 15), id, where);
}

template <HardEvent event>
void WaitFlag(int32_t id, HIVM_WHERE) {
  detail::waitFlag(pipe_t(int(event) >> 4), pipe_t(int(event) & 15), id, where);
}

template <pipe_t pipe>
void PipeBarrier(HIVM_WHERE) {
  detail::barrier(pipe, where);
}

/// Mode 0 joins all cores of one kind, 1 the vector cores of a block, 2 a cube core and its vector
/// cores, and 4 a cube core and one vector core.
template <uint8_t mode, pipe_t pipe>
  requires(mode <= 2 || mode == 4)
void CrossCoreSetFlag(int64_t id, HIVM_WHERE) {
  detail::crossSet(mode, pipe, id, where);
}

/// Modes 0 to 2 share their counters, so only mode 4 has to be named.
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
  requires(mode <= 2 || mode == 4)
void CrossCoreWaitFlag(int64_t id, HIVM_WHERE) {
  detail::crossWait(mode, pipe, id, where);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// The vector positions are all UB, A1 and B1 are both L1, and CO1 is L0C.
enum class TPosition : uint8_t { VECIN, VECOUT, VECCALC, A1, B1, CO1 };

/// What local and global tensors share.
template <typename T, typename Derived>
class Tensor {
public:
  explicit Tensor(detail::Address address) : address(address) {}

  /// The tensor that starts so many elements later.
  Derived operator[](int64_t offset) const {
    detail::Address later = address;
    later.byte += offset * int64_t(sizeof(T));
    return Derived(later);
  }

  /// Runs on the scalar pipe, so it needs flags against the other pipes.
  T GetValue(int64_t index, HIVM_WHERE) const {
    int64_t word = detail::load(address, index, where);
    T value;
    std::memcpy(&value, &word, sizeof value);
    return value;
  }
  void SetValue(int64_t index, T value, HIVM_WHERE) const {
    detail::store(address, index, detail::scalar(value).word, where);
  }

  detail::Address address;
};

template <typename T>
class GlobalTensor : public Tensor<T, GlobalTensor<T>> {
public:
  using Tensor<T, GlobalTensor>::Tensor;
};

template <typename T>
class LocalTensor : public Tensor<T, LocalTensor<T>> {
public:
  using Tensor<T, LocalTensor>::Tensor;

  /// At `byte` of the position's memory. A copy or a computation that goes past its `elements`
  /// is an `overrun`; `GetValue` and `SetValue` may reach any element of the memory.
  LocalTensor(TPosition position, int64_t byte, int64_t elements)
      : LocalTensor({hivm::rt::Handle(position == TPosition::CO1  ? hivm::Space::L0C
                                      : position >= TPosition::A1 ? hivm::Space::L1
                                                                  : hivm::Space::UB),
                     byte, detail::elementType<T>(), byte, elements * int64_t(sizeof(T))}) {}
};

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };

/// Writes back and drops the scalar cache's line at the start of `tensor`, or all its lines.
template <typename T, CacheLine lines>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor, HIVM_WHERE) {
  detail::flushCache(tensor.address, lines == CacheLine::ENTIRE_DATA_CACHE, where);
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

inline constexpr int64_t ONE_BLK_SIZE = 32;

/// Between GM and the chip, or within UB. As on the chip, a last part of 32 bytes is left out.
template <typename T, typename To, typename From>
void DataCopy(const Tensor<T, To> &dst, const Tensor<T, From> &src, int64_t count, HIVM_WHERE) {
  int64_t bytes = count * int64_t(sizeof(T)) / ONE_BLK_SIZE * ONE_BLK_SIZE;
  detail::copy(dst.address, src.address, {1, bytes, bytes, bytes}, false, where);
}

/// `blockCount` rows of `blockLen` bytes. A stride is the gap between two rows: bytes in GM, and
/// 32-byte blocks in UB, where every row starts a block.
struct DataCopyExtParams {
  int64_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
};

template <typename T>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, DataCopyExtParams params,
                 HIVM_WHERE) {
  auto [rows, bytes, sourceGap, gap] = params;
  int64_t pitch = ((bytes + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE + gap) * ONE_BLK_SIZE;
  detail::copy(dst.address, src.address, {rows, bytes, bytes + sourceGap, pitch}, true, where);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, DataCopyExtParams params,
                 HIVM_WHERE) {
  auto [rows, bytes, gap, destinationGap] = params;
  int64_t pitch = ((bytes + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE + gap) * ONE_BLK_SIZE;
  detail::copy(dst.address, src.address, {rows, bytes, pitch, bytes + destinationGap}, false,
               where);
}

/// One matrix of `nValue` rows and `dValue` columns, whose rows are `srcDValue` elements apart. In
/// L1 it becomes columns of 32 bytes, each of `dstNzC0Stride` rows.
struct Nd2NzParams {
  int64_t nValue = 0, dValue = 0, srcDValue = 0, dstNzC0Stride = 0;
};

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, Nd2NzParams params,
              HIVM_WHERE) {
  detail::copyToFractals(dst.address, src.address, params.nValue, params.dValue, params.srcDValue,
                         params.dstNzC0Stride, where);
}

/// Until `SetAtomicNone`, what this core copies to GM is added to what is there.
template <typename T>
void SetAtomicAdd(HIVM_WHERE) {
  detail::setAtomic("add", where, detail::elementType<T>());
}
inline void SetAtomicNone(HIVM_WHERE) { detail::setAtomic("none", where); }

//===----------------------------------------------------------------------===//
// The vector unit
//===----------------------------------------------------------------------===//

/// Defines `Name(dst, src0, src1, count)` and, with a scalar for `src1`, `Names`.
#define HIVM_BINARY(Name, op)                                                                      \
  template <typename T>                                                                            \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,     \
            int64_t count, HIVM_WHERE) {                                                           \
    detail::vector(op, detail::flat(dst.address, count),                                           \
                   {detail::flat(src0.address, count), detail::flat(src1.address, count)}, where); \
  }                                                                                                \
  template <typename T>                                                                            \
  void Name##s(const LocalTensor<T> &dst, const LocalTensor<T> &src,                               \
               std::type_identity_t<T> scalar, int64_t count, HIVM_WHERE) {                        \
    detail::vector(op, detail::flat(dst.address, count),                                           \
                   {detail::flat(src.address, count), detail::scalar(scalar)}, where);             \
  }
HIVM_BINARY(Add, "vadd")
HIVM_BINARY(Sub, "vsub")
HIVM_BINARY(Mul, "vmul")
HIVM_BINARY(Div, "vdiv")
HIVM_BINARY(Max, "vmax")
HIVM_BINARY(Min, "vmin")
#undef HIVM_BINARY

template <typename T>
void Duplicate(const LocalTensor<T> &dst, std::type_identity_t<T> scalar, int64_t count,
               HIVM_WHERE) {
  detail::vector("vbrc", detail::flat(dst.address, count), {detail::scalar(scalar)}, where);
}

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC
};

template <typename To, typename From>
void Cast(const LocalTensor<To> &dst, const LocalTensor<From> &src, RoundMode mode, int64_t count,
          HIVM_WHERE) {
  constexpr std::array roundings = {"rint", "rint", "floor", "ceil", "round", "trunc"};
  detail::vector("vcast", detail::flat(dst.address, count), {detail::flat(src.address, count)},
                 where, roundings[size_t(mode)]);
}

//===----------------------------------------------------------------------===//
// The cube
//===----------------------------------------------------------------------===//

struct MmadParams {
  int64_t m = 0, n = 0, k = 0;
  /// Whether `c` starts from zero.
  bool cmatrixInitVal = true;
};

/// `c += a * b`, as HIVM's `mmadL1`: MTE1 reads both factors from L1, and then M writes L0C. It
/// stands for the vendor's two `LoadData`, `Mmad` and their flags. The rows of each matrix are
/// rounded up to 16.
inline void MmadL1(const LocalTensor<float> &c, const LocalTensor<half> &a,
                   const LocalTensor<half> &b, MmadParams params, HIVM_WHERE) {
  detail::multiply(c.address, a.address, b.address, params.m, params.k, params.n,
                   params.cmatrixInitVal, where);
}

/// `mSize` rows of `nSize` elements. `srcStride` is the rows of the matrix in L0C, and `dstStride`
/// the elements from one row to the next in GM.
struct FixpipeParamsV220 {
  int64_t nSize = 0, mSize = 0, srcStride = 0, dstStride = 0;
};

inline void Fixpipe(const GlobalTensor<float> &dst, const LocalTensor<float> &src,
                    FixpipeParamsV220 params, HIVM_WHERE) {
  detail::fixpipe(dst.address, src.address, params.mSize, params.nSize, params.srcStride,
                  params.dstStride, where);
}

} // namespace AscendC

#undef HIVM_WHERE

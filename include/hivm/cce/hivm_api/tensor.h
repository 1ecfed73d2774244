// Tensors: an address and a size, in global memory or in one of the core's own.

#pragma once

#include "params.h"

namespace AscendC {

using ::int4b_t;
template <typename T>
using PrimT = T;

constexpr uint16_t ONE_BLK_SIZE = hivm_api::kBlockBytes, DEFAULT_C0_SIZE = ONE_BLK_SIZE;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = hivm_api::kBlocksPerRepeat * ONE_BLK_SIZE;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = hivm_api::kBlocksPerRepeat;
constexpr uint8_t DEFAULT_BLK_NUM = hivm_api::kBlocksPerRepeat, MAX_REPEAT_TIMES = 255;
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE, K_MAX_DIM = 8;
constexpr uint32_t TOTAL_UB_SIZE = (hivm_api::kIs3510 ? 256 : 192) << 10;
constexpr uint32_t TOTAL_L1_SIZE = 512 << 10, TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10;
constexpr uint32_t TOTAL_L0C_SIZE = (hivm_api::kIs3510 ? 256 : 128) << 10;
/// The top of UB, which some calls use as scratch space.
constexpr uint32_t TMP_UB_SIZE = 8 << 10, TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET, DEFAULT_BLOCK_SIZE = ONE_REPEAT_BYTE_SIZE;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint64_t FULL_MASK = ~uint64_t(0);

// clang-format off
enum class TPosition : uint8_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM,
  C2PIPE2GM, C2PIPE2LOCAL, MAX,
};
// clang-format on
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  switch (position) {
  case TPosition::GM:
  case TPosition::CO2:
    return Hardware::GM;
  case TPosition::A1:
  case TPosition::B1:
  case TPosition::C1:
  case TPosition::SHM:
  case TPosition::TSCM:
    return Hardware::L1;
  case TPosition::A2:
    return Hardware::L0A;
  case TPosition::B2:
    return Hardware::L0B;
  case TPosition::CO1:
    return Hardware::L0C;
  case TPosition::C2:
    return Hardware::BIAS;
  case TPosition::C2PIPE2GM:
    return Hardware::FIXBUF;
  default:
    return Hardware::UB;
  }
}

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
  ShapeInfo() {}
  ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t originalRank, const uint32_t original[],
            DataFormat format)
      : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
    if (rank > K_MAX_DIM || originalRank > K_MAX_DIM)
      hivm_api::fail("bad-operand", "a shape has at most 8 dimensions");
    for (int d = 0; d < rank; ++d)
      shape[d] = sizes[d];
    for (int d = 0; d < originalRank; ++d)
      originalShape[d] = original[d];
  }

  uint8_t shapeDim = 0, originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];
};

inline uint64_t GetShapeSize(const ShapeInfo &info) {
  uint64_t size = 1;
  for (int d = 0; d < info.shapeDim; ++d)
    size *= info.shape[d];
  return size;
}

} // namespace AscendC

namespace hivm_api {

using AscendC::Hardware, AscendC::TPosition;

/// The number in `address_space`, or 0 if this core lacks the memory.
constexpr int addressSpaceOf(Hardware memory) {
  constexpr int kSpaces[] = {0, 6, 2, 3, 4, 5, 8, 9, 0};
  if ASCEND_IS_AIV
    return memory == Hardware::UB ? kSpaces[int(memory)] : 0;
  return memory == Hardware::UB ? 0 : kSpaces[int(memory)];
}

inline void nameBuffer(TPosition position, uint32_t address, uint32_t bytes) {
  if (int space = addressSpaceOf(GetPhyType(position)))
    __hivm_name_buffer(space, address, bytes, nullptr);
}

struct QueueSlot;
inline int32_t &tagOf(QueueSlot *slot);
template <typename T>
struct Expression;

/// A local tensor, apart from its type.
struct LocalBytes {
  uint32_t address = 0, bytes = 0;
  TPosition position = TPosition::MAX;
  /// If it comes from a queue.
  QueueSlot *slot = nullptr;
};

class Shaped {
public:
  void SetShapeInfo(const AscendC::ShapeInfo &info) { shape = info; }
  AscendC::ShapeInfo GetShapeInfo() const { return shape; }

private:
  AscendC::ShapeInfo shape;
};

} // namespace hivm_api

namespace AscendC {

using TBufHandle = uint8_t *;
using TTagType = int32_t;

struct TBuffAddr {
  uint32_t dataLen, bufferAddr;
  TBufHandle bufferHandle;
  uint8_t logicPos;
};

template <typename T>
class LocalTensor : public hivm_api::Shaped {
  static constexpr uint64_t kBits = hivm_api::kBits<T>;

public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(hivm_api::LocalBytes where) : where(where) {}
  /// `address` counts bytes.
  LocalTensor(TPosition position, uint32_t address, uint32_t count)
      : where{address, uint32_t(count * kBits / 8), position} {
    hivm_api::nameBuffer(position, address, where.bytes);
  }

  /// A template, so that `tensor = {}` does not mean this.
  template <typename U>
  void operator=(const hivm_api::Expression<U> &e) {
    e.call(*this, e.a, e.b, GetSize());
  }

  uint64_t GetPhyAddr(uint32_t index = 0) const { return where.address + index * kBits / 8; }
  int32_t GetPosition() const { return int32_t(where.position); }
  uint32_t GetSize() const { return where.bytes * uint64_t(8) / kBits; }
  uint32_t GetLength() const { return where.bytes; }
  void SetSize(uint32_t count) { where.bytes = count * kBits / 8; }
  void SetBufferLen(uint32_t bytes) { where.bytes = bytes; }
  void SetAddr(const TBuffAddr &at) { where = {at.bufferAddr, at.dataLen, TPosition(at.logicPos)}; }
  /// The tag belongs to the buffer, so it passes through a queue.
  void SetUserTag(TTagType tag) { hivm_api::tagOf(where.slot) = tag; }
  TTagType GetUserTag() const { return hivm_api::tagOf(where.slot); }

  LocalTensor operator[](uint32_t index) const {
    LocalTensor rest = *this;
    rest.where.address += index * kBits / 8;
    rest.where.bytes -= index * kBits / 8;
    return rest;
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(where);
  }
  template <typename U>
  void SetAddrWithOffset(const LocalTensor<U> &other, uint32_t index) {
    where = other[index].where;
  }

  __ubuf__ T &operator()(uint32_t index) const { return *(__ubuf__ T *)GetPhyAddr(index); }
  T GetValue(uint32_t index) const {
    if ASCEND_IS_AIC
      return T(0);
    else if constexpr (kBits == 4)
      return *(__ubuf__ uint8_t *)GetPhyAddr(index) >> index % 2 * 4;
    else
      return (*this)(index);
  }
  template <typename Value>
  void SetValue(uint32_t index, Value value) const {
    if ASCEND_IS_AIC {
    } else if constexpr (kBits == 4) {
      auto *pair = (__ubuf__ uint8_t *)GetPhyAddr(index);
      *pair = (*pair & 0xf0 >> index % 2 * 4) | T(value).bits << index % 2 * 4;
    } else {
      (*this)(index) = T(value);
    }
  }

  hivm_api::LocalBytes where;
};

enum class CacheMode {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT
};
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename T>
class GlobalTensor : public hivm_api::Shaped {
public:
  using PrimType = T;

  void SetGlobalBuffer(T *buffer, uint64_t count = 0) { data = buffer, size = count; }
  T *GetPhyAddr(uint64_t index = 0) const {
    return data + index / (8 * sizeof(T) / hivm_api::kBits<T>);
  }
  uint64_t GetSize() const { return size; }
  /// L2 changes no result and no order.
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}

  GlobalTensor operator[](uint64_t index) const {
    GlobalTensor rest = *this;
    rest.data = GetPhyAddr(index);
    rest.size -= size ? index : 0;
    return rest;
  }
  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.SetGlobalBuffer((U *)data, size * hivm_api::kBits<T> / hivm_api::kBits<U>);
    return other;
  }

  T &operator()(uint64_t index) const { return data[index]; }
  T GetValue(uint64_t index) const { return data[index]; }
  void SetValue(uint64_t index, T value) const { data[index] = value; }

private:
  T *data = nullptr;
  uint64_t size = 0;
};

/// Hands out one tensor after the other, from the start of a memory.
template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                             TPosition::A2, TPosition::B2,       TPosition::CO1,
                                             TPosition::C2, TPosition::C2PIPE2GM};

public:
  uint32_t GetCurAddr() const { return next; }

  template <TPosition position, typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    LocalTensor<T> tensor(position, next, count);
    next += tensor.GetLength();
    return tensor;
  }
  template <TPosition position, typename T, uint32_t count>
  LocalTensor<T> Alloc() {
    return Alloc<position, T>(count);
  }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Alloc<kPositions[int(memory)], T>(count);
  }
  template <typename T, uint32_t count>
  LocalTensor<T> Alloc() {
    return Alloc<T>(count);
  }

private:
  uint32_t next = 0;
};

} // namespace AscendC

namespace hivm_api {

template <typename T>
Hardware memoryOf(const AscendC::LocalTensor<T> &tensor) {
  return GetPhyType(tensor.where.position);
}

/// The address of a tensor that has to lie in a certain memory.
#define HIVM_ADDRESS(name, qualifier, memory, spelling)                                            \
  template <typename T>                                                                            \
  qualifier T *name(const AscendC::LocalTensor<T> &tensor) {                                       \
    if (tensor.where.position == TPosition::MAX)                                                   \
      fail("bad-operand", "a tensor of this call was never given a buffer");                       \
    if (memoryOf(tensor) != Hardware::memory)                                                      \
      fail("bad-operand", "a tensor of this call has to lie in " spelling);                        \
    return (qualifier T *)tensor.GetPhyAddr();                                                     \
  }
HIVM_ADDRESS(inUB, __ubuf__, UB, "UB (VECIN, VECOUT or VECCALC)")
HIVM_ADDRESS(inL1, __cbuf__, L1, "L1 (A1, B1 or C1)")
HIVM_ADDRESS(inL0A, __ca__, L0A, "L0A (A2)")
HIVM_ADDRESS(inL0B, __cb__, L0B, "L0B (B2)")
HIVM_ADDRESS(inL0C, __cc__, L0C, "L0C (CO1)")
HIVM_ADDRESS(inFixBuffer, __fbuf__, FIXBUF, "the fixpipe's buffer (C2PIPE2GM)")
#undef HIVM_ADDRESS

} // namespace hivm_api

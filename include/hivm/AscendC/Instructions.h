// What the templates of AscendC.h come down to. Kernels do not call these.

#pragma once

#include "hivm/AscendC/Launch.h"

#include <cstring>

namespace hivm::asc::detail {

/// A tensor and the part of it that an instruction touches, in elements, or else a scalar.
struct Operand {
  Address address;
  /// 0 for a scalar.
  unsigned rank = 0;
  std::array<int64_t, 4> sizes = {}, strides = {};
  /// A scalar's bits.
  int64_t word = 0;
};

inline Operand flat(Address address, int64_t count) { return {address, 1, {count}, {1}}; }

template <typename T>
Operand scalar(T value) {
  Operand operand = {.address = {.type = elementType<T>()}};
  if constexpr (std::is_integral_v<T>)
    operand.word = int64_t(value);
  else
    std::memcpy(&operand.word, &value, sizeof value);
  return operand;
}

/// `rows` runs of `bytes`, whose starts lie a pitch of bytes apart.
struct Rows {
  int64_t rows, bytes, sourcePitch, destinationPitch;
};

CoreKind coreKind();
int64_t blockIndex();
int64_t numBlocks();
int64_t subBlockIndex();
int64_t numSubBlocks();

void setFlag(Pipe source, Pipe destination, int64_t id, Where where);
void waitFlag(Pipe source, Pipe destination, int64_t id, Where where);
void barrier(Pipe pipe, Where where);
void crossSet(int mode, Pipe pipe, int64_t id, Where where);
void crossWait(int mode, Pipe pipe, int64_t id, Where where);

/// With `fillsBlocks`, each row on the chip is filled up to 32 bytes with its first element.
void copy(Address to, Address from, Rows rows, bool fillsBlocks, Where where);
void copyToFractals(Address to, Address from, int64_t rows, int64_t columns, int64_t sourcePitch,
                    int64_t blockPitch, Where where);
void setAtomic(std::string_view kind, Where where, std::optional<rt::ElementType> type = {});
void flushCache(Address address, bool allLines, Where where);
void vector(std::string_view op, const Operand &result, std::initializer_list<Operand> sources,
            Where where, std::string_view rounding = {});
void multiply(Address c, Address a, Address b, int64_t m, int64_t k, int64_t n, bool clears,
              Where where);
void fixpipe(Address to, Address from, int64_t m, int64_t n, int64_t blockPitch,
             int64_t destinationPitch, Where where);
int64_t load(Address address, int64_t index, Where where);
void store(Address address, int64_t index, int64_t word, Where where);

} // namespace hivm::asc::detail

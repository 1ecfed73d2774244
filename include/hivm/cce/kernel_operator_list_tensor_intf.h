// A list of tensors that the host has laid out in global memory.
//
// Its first word is the byte offset of the tensors' addresses. A description of each tensor comes
// before those: a word with its rank and, in the upper half, its index; then its sizes.

#pragma once

#include "hivm_api/tensor.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
  /// Where `ListTensorDesc::GetDesc` is to put the sizes.
  void SetShapeAddr(uint64_t *address) { sizes = address; }
  uint64_t GetDim() const { return rank; }
  uint64_t GetIndex() const { return index; }
  uint64_t GetShape(uint32_t d) const { return sizes[d]; }
  T *GetDataPtr() const { return data; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t d = 0; d < rank; ++d)
      count *= sizes[d];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data, count);
    return tensor;
  }

private:
  friend class ListTensorDesc;
  uint32_t rank = 0, index = 0;
  uint64_t *sizes = nullptr;
  T *data = nullptr;
};

class ListTensorDesc {
public:
  ListTensorDesc() = default;
  ListTensorDesc(void *list, uint32_t = ~0u, uint32_t = ~0u) { Init(list); }
  void Init(void *list, uint32_t = ~0u, uint32_t = ~0u) { words = (uint64_t *)list; }

  uint32_t GetSize() const { return (firstAddress() - 1) / wordsPerTensor(); }
  template <typename T>
  T *GetDataPtr(uint32_t index) const {
    return (T *)words[firstAddress() + index];
  }
  template <typename T>
  void GetDesc(TensorDesc<T> &desc, uint32_t index) const {
    const uint64_t *description = words + 1 + index * wordsPerTensor();
    desc.rank = description[0];
    desc.index = index;
    desc.data = GetDataPtr<T>(index);
    for (uint32_t d = 0; d < desc.rank; ++d)
      desc.sizes[d] = description[1 + d];
  }

private:
  uint64_t firstAddress() const { return words[0] / sizeof *words; }
  /// A description without sizes still takes two.
  uint32_t wordsPerTensor() const { return 1 + (uint32_t(words[1]) ? uint32_t(words[1]) : 1); }

  uint64_t *words = nullptr;
};

} // namespace AscendC

// The operands of a site, as a description asks about them and as its regions lie in memory.

#pragma once

#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/Site.h"
#include "hivm/Semantics/Meaning.h"

namespace hivm::rt {

/// The marks that a core passes on. What the one cube makes is the same to both vector cores.
inline Marks inheritedOn(CoreKind core) {
  return core == CoreKind::Cube ? Marks(~kSubBlock) : Marks(~0);
}

/// It refers to the site.
sem::Meaning meaningOf(const Site &site);

/// Answers from the words of one issue.
class SiteOperands : public sem::Operands {
public:
  SiteOperands(const Site &site, const int64_t *words) : site(site), words(words) {}

  bool areNumbers() const override { return true; }
  sem::Int integer(unsigned operand) override { return word(operand, 0); }
  sem::Int parity(unsigned operand) override;
  sem::Int size(unsigned operand, unsigned dim) override {
    return word(operand, kViewHeaderWords + dim);
  }
  sem::Int stride(unsigned operand, unsigned dim) override {
    return word(operand, kViewHeaderWords + *site.operands[operand].rank + dim);
  }
  Space space(unsigned operand) override;
  bool hasSpace(unsigned operand) override { return site.operands[operand].hasSpace; }
  bool isPlanned(unsigned operand) override { return uint64_t(word(operand, 0)) < kNumSpaces; }
  sem::Int baseModulo(unsigned operand, int64_t unit) override {
    return 8 * word(operand, 1, unit / 8 - 1);
  }
  sem::Int offsetModulo(unsigned operand, int64_t unit) override {
    int64_t bits = bitWidth(site.operands[operand].type);
    return bits * word(operand, 2, unit / bits - 1);
  }

protected:
  ~SiteOperands() = default;
  virtual const Buffer *resolve(Handle handle) = 0;
  /// Says that an answer depends on these bits of a word.
  virtual void watch(unsigned index, int64_t mask) {}

private:
  int64_t word(unsigned operand, unsigned nth, int64_t mask = -1) {
    unsigned index = site.operands[operand].firstWord + nth;
    watch(index, mask);
    return words[index] & mask;
  }

  const Site &site;
  const int64_t *words;
};

/// The bits from the start of its memory to the first element of an operand.
inline int64_t firstBitOf(const Operand &operand, const int64_t *words) {
  return int64_t(uint64_t(words[operand.firstWord + 1]) * 8 +
                 uint64_t(words[operand.firstWord + 2]) * bitWidth(operand.type));
}

/// Where a region lies for one issue's words. Its buffer is left to the caller. `Result` may extend
/// `View`, which spares the hot path a copy.
template <typename Result = View>
Result viewOf(const Site &site, const int64_t *words, const sem::Region &region) {
  Result view;
  view.buffer = nullptr;
  view.base = 0;
  view.offset = region.offset.raw();
  view.type = region.type;
  view.rank = region.rank;
  for (unsigned d = 0; d < region.rank; ++d) {
    view.sizes[d] = region.sizes[d].raw();
    view.strides[d] = region.strides[d].raw();
  }
  if (region.isScalar || region.operand == sem::Region::kNoOperand)
    return view;

  const Operand &operand = site.operands[region.operand];
  view.base = words[operand.firstWord + 1];
  auto offset = uint64_t(words[operand.firstWord + 2]);
  if (operand.type != region.type) {
    uint64_t own = bitWidth(operand.type), bits = bitWidth(region.type);
    // A builtin may take a pointer to bytes as one to wider elements.
    if (own < bits)
      view.base += int64_t(offset * own % bits / 8);
    offset = own < bits ? offset * own / bits : offset * (own / bits);
  }
  view.offset = int64_t(uint64_t(view.offset) + offset);
  view.allocatedBytes = operand.allocatedBytes(words);
  return view;
}

} // namespace hivm::rt

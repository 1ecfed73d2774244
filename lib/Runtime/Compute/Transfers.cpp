// Copies between memories that keep the layout: loads with their padding, and stores.

#include "Bodies.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

namespace {

/// A DMA engine writes on-chip memory in blocks of this many bits.
constexpr int64_t kBlockBits = 8 * kBlockBytes;

/// The elements between the end of each row and the end of its block.
int64_t blockTail(const Array &rows) {
  unsigned last = rows.rank - 1;
  int64_t width = bitWidth(rows.type);
  if (rows.strides[last] != 1 || !rows.buffer || rows.buffer->space() == Space::GM)
    return 0;
  for (unsigned d = 0; d < last; ++d)
    if (rows.sizes[d] > 1 && rows.strides[d] * width % kBlockBits)
      return 0;
  return (-(rows.firstBit() + rows.sizes[last] * width) & (kBlockBits - 1)) / width;
}

/// The source's sizes decide how much moves, as they do in the vendor's library.
Array withSizesOf(Array to, const Array &from) {
  to.sizes = from.sizes;
  return to;
}

struct Padding {
  bool repeatsFirst;
  std::optional<unsigned> value, left, right;
  /// Only a load is a DMA that fills whole blocks.
  bool fillsBlock;

  /// `whole` is the op's destination, of which `rows` received the data.
  void write(Execution &run, const Array &whole, const Array &rows) const {
    unsigned last = rows.rank - 1;
    int64_t width = rows.sizes[last], before = run.integer(left, 0);
    int64_t after = std::max(
        {whole.sizes[last] - width, run.integer(right, 0), fillsBlock ? blockTail(rows) : 0});
    for (const Array &pad : {rows.slice(last, -before, before), rows.slice(last, width, after)}) {
      if (!repeatsFirst) {
        run.fill(pad, value ? run.operand(*value) : Array::zero(rows.type));
        continue;
      }
      run.write(pad);
      run.move(pad, rows.slice(last, 0, 1).broadcastTo(pad));
    }
  }
};

/// The GM side of a strided transfer, and the part of the local side that is valid.
struct StridedPair {
  unsigned global, local, offset;
  std::vector<unsigned> strides, counts;

  StridedPair(const Site &site, std::string_view globalName, std::string_view localName)
      : global(operandNamed(site, globalName)), local(operandNamed(site, localName)),
        offset(operandNamed(site, "offset")), strides(operandsNamed(site, "stride")),
        counts(operandsNamed(site, "numel")) {}

  bool fits(const Site &site) const {
    return strides.size() == rankOf(site, local) && counts.size() == strides.size();
  }

  std::pair<Array, Array> resolve(Execution &run) const {
    Array far = run.operand(global), near = run.operand(local);
    far.offset += run.integer(offset);
    far.rank = near.rank;
    for (unsigned d = 0; d < near.rank; ++d) {
      far.sizes[d] = near.sizes[d] = std::min(near.sizes[d], run.integer(counts[d]));
      far.strides[d] = run.integer(strides[d]);
    }
    return {far, near};
  }
};

} // namespace

Body rt::makeTransfer(const Site &site) {
  unsigned source = operandNamed(site, "src"), destination = operandNamed(site, "dst");
  if (rankOf(site, source) != rankOf(site, destination) ||
      bitWidth(site.operands[source].type) != bitWidth(site.operands[destination].type))
    return nullptr;

  std::optional<Padding> padding;
  auto padMode = site.attribute<std::string>("pad_mode", "PadNull");
  if (rankOf(site, source) && (padMode != "PadNull" || site.findOperand("left_padding_num") ||
                               site.findOperand("right_padding_num")))
    padding = {padMode == "PadFirstElem",
               padMode == "PadValue" ? site.findOperand("pad_value") : std::nullopt,
               site.findOperand("left_padding_num"), site.findOperand("right_padding_num"),
               mnemonicOf(site) == "load" && padMode != "PadNull"};
  std::optional<Atomic> ownAtomic;
  if (auto kind = site.attribute<std::string>("atomic_kind", "none"); kind != "none")
    ownAtomic = Atomic::named(kind);
  InitialFill initialFill(site);

  return [=](Execution &run) {
    Array whole = run.operand(destination), from = run.operand(source).as(whole.type);
    Array to = withSizesOf(whole, from);
    initialFill.check(run);
    if (from.empty())
      return;
    auto atomic = ownAtomic ? ownAtomic : Atomic::fromControl(run.instruction.control, to);
    run.read(from);
    if (atomic) {
      run.require(!run.computes() || atomic->appliesTo(to.type));
      run.write(to, AccessKind::Atomic);
      if (run.computes())
        atomic->update(run, to, from, run.mixed() ? marksOf(from) : Dense());
      return;
    }
    run.write(to);
    run.move(to, from);
    if (padding)
      padding->write(run, whole, to);
  };
}

Body rt::makeStrideLoad(const Site &site) {
  StridedPair pair(site, "src", "dst");
  unsigned other = operandNamed(site, "other");
  if (!pair.fits(site))
    return nullptr;
  return [=](Execution &run) {
    auto [from, valid] = pair.resolve(run);
    Array to = run.operand(pair.local);
    run.read(from);
    run.selectsElements();
    run.write(to);
    run.move(to, run.operand(other).broadcastTo(to));
    run.move(valid, from);
  };
}

Body rt::makeStrideStore(const Site &site) {
  StridedPair pair(site, "dst", "src");
  if (!pair.fits(site))
    return nullptr;
  return [=](Execution &run) {
    auto [to, from] = pair.resolve(run);
    run.read(from);
    run.write(to);
    run.move(to, from);
  };
}

// Footprints and conflicts, from an exploration of the kernel without its sync.

#include "hivm/Analysis/Footprints.h"

#include "Model/Explorer.h"
#include "ModelBuilder.h"
#include "Results.h"

using namespace hivm::model;

namespace hivm {

static ByteRange bytesOf(const Footprint &footprint) {
  ByteRange range{footprint.buffer};
  if (footprint.begin > -kInfinity)
    range.begin = llvm::divideFloorSigned(footprint.begin, 8);
  if (footprint.end < kInfinity)
    range.end = llvm::divideCeilSigned(footprint.end, 8);
  return range;
}

Footprints::Footprints(const Kernel &kernel, const Target &target) {
  Terms terms;
  Model model = buildModel(kernel, target, terms, ShortLoops::Shared);
  for (Instruction &instruction : model.instructions)
    if (instruction.kind == Instruction::Borrow || (instruction.isSync() && !instruction.inherent))
      instruction.kind = Instruction::Nothing;

  llvm::BitVector reached(model.accesses.size());
  auto onFootprint = [&](unsigned access, const Footprint &footprint) {
    reached.set(access);
    MemoryUse use = useOf(model, access);
    auto &list = ranges[{use.operand, unsigned(use.kind)}];
    if (ByteRange range = bytesOf(footprint); !llvm::is_contained(list, range))
      list.push_back(range);
  };
  std::vector<Suspect> suspects = explore(
      model, {Precision::Slots, 4 * ProofOptions().budget, /*exhaustive=*/true, onFootprint});

  allConflicts = conflictsOf(model, suspects, [](const Suspect &) { return true; });
  auto other = llvm::find_if(suspects, [](Suspect &each) { return each.kind != Suspect::Race; });
  if (other != suspects.end()) {
    obstacleOp = model.instructions[other->instruction].op;
    reason = describe(model, *other, /*isSure=*/false);
  }
  llvm::DenseSet<std::pair<mlir::OpOperand *, unsigned>> listed;
  for (unsigned access : reached.set_bits())
    if (MemoryUse use = useOf(model, access);
        listed.insert({use.operand, unsigned(use.kind)}).second)
      allUses.push_back(use);
  for (auto &[use, list] : ranges)
    llvm::sort(list, [](const ByteRange &a, const ByteRange &b) {
      return std::tie(a.buffer, a.begin, a.end) < std::tie(b.buffer, b.begin, b.end);
    });
}

llvm::ArrayRef<ByteRange> Footprints::rangesOf(const MemoryUse &use) const {
  auto found = ranges.find({use.operand, unsigned(use.kind)});
  return found == ranges.end() ? llvm::ArrayRef<ByteRange>() : found->second;
}

} // namespace hivm

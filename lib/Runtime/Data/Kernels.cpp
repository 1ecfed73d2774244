// Picks the kernel of each site.

#include "hivm/Runtime/Kernel.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

/// Touches the operands as the site's phases say, and poisons what it writes.
class OpaqueKernel final : public Kernel {
public:
  void run(Instruction &instruction) override {
    const Site &site = *instruction.site;
    Marks marks = instruction.scalarMarks | (instruction.computes ? kPoisoned : 0);
    bool marksMatter = instruction.computes || instruction.tracksSubBlocks;
    if (instruction.carried && instruction.carried->has_value())
      marks |= std::any_cast<Marks>(*instruction.carried);
    const auto &accesses = site.phases[instruction.phase].accesses;
    for (auto [operand, kind] : accesses) {
      if (kind != AccessKind::Read || !site.operands[operand].rank)
        continue;
      View view = instruction.view(operand);
      if (instruction.touch(view, kind) && marksMatter && !view.empty())
        marks |= view.buffer->marksOf(view) & kSubBlock;
    }
    for (auto [operand, kind] : accesses) {
      if (kind == AccessKind::Read || !site.operands[operand].rank)
        continue;
      View view = instruction.view(operand);
      if (!instruction.touch(view, kind, marks) || !marksMatter || view.empty())
        continue;
      Marks kept = kind == AccessKind::Write ? 0 : view.buffer->marksOf(view) & kSubBlock;
      view.buffer->setMarks(view, marks | kept);
    }
    if (instruction.carried)
      *instruction.carried = marks;
  }
};

} // namespace

std::unique_ptr<Kernel> rt::makeKernel(const Site &site, std::span<const Site> sites) {
  return std::make_unique<OpaqueKernel>();
}

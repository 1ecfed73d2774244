// `bad-operand`: a memory that the instruction cannot reach.

#include "../Describer.h"

#include <algorithm>

namespace hivm::sem {

void Describer::expectIn(const Region &region, std::initializer_list<Space> spaces) {
  if (region.isScalar || std::ranges::find(spaces, region.space) != spaces.end() ||
      !operands.hasSpace(region.operand))
    return;
  std::string allowed;
  for (Space space : spaces)
    allowed += cat(allowed.empty() ? "" : " or ", space);
  add(Fault{FindingKind::BadOperand, cat("needs its ", meaning.operands[region.operand].name,
                                         " in ", allowed, ", but it is in ", region.space)});
}

void Describer::checkMemories(const Work &work) {
  unsigned checked = Region::kNoOperand;
  for (const Touch &touch : work.touches) {
    const Region &region = touch.region;
    if (work.pipe == Pipe::S || region.operand == Region::kNoOperand ||
        std::exchange(checked, region.operand) == region.operand)
      continue;
    bool isOnChip = work.pipe == Pipe::V && touch.reach < Reach::Indexed && !touch.mayLeaveChip &&
                    !meaning.isDeclared;
    if (isOnChip)
      expectIn(region, {Space::UB});
    // Which buffers will share bytes is not decided yet, so no access to them can be judged.
    if (region.space == Space::Private || (isOnChip && !operands.hasSpace(region.operand)))
      add(Fault{FindingKind::Incomplete,
                cat("has no address space on its ", meaning.operands[region.operand].name,
                    "; take a stage after memories are assigned")});
    else if (region.space == Space::UB && !chip.coresShareMemories &&
             (work.pipe == Pipe::FIX || work.pipe == Pipe::MTE1))
      add(Fault{FindingKind::BadOperand,
                cat("cannot reach ub: the cube core of ", chip.name, " has no path to it")});
  }
}

} // namespace hivm::sem

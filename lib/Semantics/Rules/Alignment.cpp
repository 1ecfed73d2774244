// `misaligned`: an address or a stride that the instruction cannot take.

#include "../Describer.h"

namespace hivm::sem {

void Describer::checkAlignment(const Work &work) {
  for (const Touch &touch : work.touches) {
    const Region &region = touch.region;
    auto isDataOfOperand = [&](const Touch &other) {
      return other.role == Role::Data && other.region.operand == region.operand;
    };
    int64_t unit = alignmentOf(region.space);
    if (unit == 1 || region.operand == Region::kNoOperand)
      continue;
    // No builtin falls back to scalar code. An operand's later touches, such as its padding, may
    // start anywhere.
    bool isBuiltin = meaning.isBuiltin && touch.role == Role::Data &&
                     &touch == &*std::ranges::find_if(work.touches, isDataOfOperand);
    if (touch.aligned == Aligned::Nothing && !isBuiltin)
      continue;

    Int applies = touch.when & !region.isEmpty() & (isBuiltin ? 1 : touch.needsAlignment);
    std::string_view operand = meaning.operands[region.operand].name;
    Int past = bitsPast(region, unit);
    fault(applies & (past != 0), FindingKind::Misaligned, [&] {
      return cat("needs its ", operand, " to start at a multiple of ", unit, " bytes of ",
                 region.space,
                 past.isNumber() && past.raw() % 8 == 0
                     ? cat(", but it starts ", counted(past.raw() / 8, "byte"), " past one")
                     : "");
    });
    if (touch.aligned == Aligned::Rows || (isBuiltin && region.rank == 2))
      fault(applies & (past == 0) & !region.hasAlignedRows(), FindingKind::Misaligned, [&] {
        return cat("needs the rows of its ", operand, " to lie a multiple of ", kBlockBytes,
                   " bytes apart");
      });
  }
}

} // namespace hivm::sem

// Answers a description's questions from a site's words.

#include "Operands.h"

namespace hivm::rt {

sem::Meaning meaningOf(const Site &site) {
  sem::Spelling spelling = {site.op, {}, site.attributes, site.phases};
  for (const Operand &operand : site.operands)
    spelling.operands.push_back({operand.name, operand.type, operand.rank});
  return sem::decode(spelling);
}

sem::Int SiteOperands::parity(unsigned operand) {
  int64_t signAndParity = word(operand, 0, INT64_MIN | 1);
  return signAndParity < 0 && word(operand, 0) == -1 ? 0 : signAndParity & 1;
}

Space SiteOperands::space(unsigned operand) {
  Handle handle = word(operand, 0);
  if (uint64_t(handle) < kNumSpaces)
    return Space(handle);
  if (std::optional<Space> claimed = site.operands[operand].chipSpace)
    return *claimed;
  // An address that names no buffer was made from an integer, and is out of bounds in GM.
  const Buffer *buffer = resolve(handle);
  return buffer ? buffer->space() : Space::GM;
}

} // namespace hivm::rt

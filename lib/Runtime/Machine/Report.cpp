// The names that reports use, which scripts depend on.

#include "hivm/Runtime/Report.h"

namespace hivm::rt {

std::string_view name(Verdict verdict) {
  return verdict == Verdict::Clean ? "clean" : verdict == Verdict::Error ? "error" : "incomplete";
}

std::string name(CoreId core) {
  std::string text = std::string(hivm::name(core.kind)) + " " + std::to_string(core.block);
  return core.kind == CoreKind::Cube ? text : text + "." + std::to_string(core.subBlock);
}

Verdict Report::verdict() const {
  Verdict verdict = Verdict::Clean;
  for (const Finding &finding : findings) {
    if (severityOf(finding.kind) == Severity::Error)
      return Verdict::Error;
    if (classOf(finding.kind) == FindingClass::Incomplete)
      verdict = Verdict::Incomplete;
  }
  return verdict;
}

} // namespace hivm::rt

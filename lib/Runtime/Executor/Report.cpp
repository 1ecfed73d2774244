// The names that reports use, which scripts depend on.

#include "hivm/Runtime/Report.h"

namespace hivm::rt {

std::string_view name(FindingKind kind) {
  constexpr std::array<std::string_view, size_t(FindingKind::Incomplete) + 1> names = {
      "deadlock",          "race",          "double-set",         "flag-leak",
      "counter-overflow",  "bad-id",        "illegal-sync",       "out-of-bounds",
      "device-assert",     "mismatch",      "wait-before-set",    "counter-leak",
      "ambiguous-pairing", "harmless-race", "uninitialized-read", "cache-line-sharing",
      "doubtful-sync",     "incomplete"};
  return names[size_t(kind)];
}

std::string_view name(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

std::string_view name(Verdict verdict) {
  return verdict == Verdict::Clean ? "clean" : verdict == Verdict::Error ? "error" : "incomplete";
}

Severity severityOf(FindingKind kind) {
  return kind <= FindingKind::Mismatch ? Severity::Error : Severity::Warning;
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
    if (finding.kind == FindingKind::Incomplete)
      verdict = Verdict::Incomplete;
  }
  return verdict;
}

} // namespace hivm::rt

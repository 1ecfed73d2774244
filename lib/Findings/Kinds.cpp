// Reads the table of findings. Scripts depend on its names.

#include "hivm/Findings/Kinds.h"

namespace hivm {

namespace {
struct KindFacts {
  std::string_view name;
  FindingClass findingClass;
};
} // namespace

constexpr KindFacts kRows[] = {
#define HIVM_FINDING(kind, name, findingClass, meaning) {name, FindingClass::findingClass},
#include "hivm/Findings/Kinds.def"
};

std::string_view name(FindingKind kind) { return kRows[unsigned(kind)].name; }

std::string_view name(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

FindingClass classOf(FindingKind kind) { return kRows[unsigned(kind)].findingClass; }

Severity severityOf(FindingKind kind) {
  return classOf(kind) <= FindingClass::Error ? Severity::Error : Severity::Warning;
}

} // namespace hivm

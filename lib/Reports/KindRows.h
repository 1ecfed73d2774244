// The table of kinds, for what has to list them or look one up by name.

#pragma once

#include "hivm/Findings/Kinds.h"

#include "llvm/ADT/StringRef.h"

namespace hivm {

struct KindRow {
  FindingKind kind;
  llvm::StringLiteral name, meaning;
};

inline constexpr KindRow kKindRows[] = {
#define HIVM_FINDING(kind, name, findingClass, meaning) {FindingKind::kind, name, meaning},
#include "hivm/Findings/Kinds.def"
};

} // namespace hivm

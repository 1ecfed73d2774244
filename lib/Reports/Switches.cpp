// Checks the names that the switches are given, and applies them.

#include "Switches.h"

#include "KindRows.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace hivm {

constexpr StringLiteral kEveryKind = "all";

Expected<Switches> Switches::parse(const ReportOptions &options) {
  std::set<StringRef> names;
  for (const KindRow &row : kKindRows)
    names.insert(row.name);

  Switches switches;
  for (auto [level, lists] :
       {std::pair(Level::Ignore, &options.ignored), std::pair(Level::Warn, &options.asWarnings),
        std::pair(Level::Error, &options.asErrors)})
    for (StringRef list : *lists)
      for (StringRef kind : split(list, ',')) {
        kind = kind.trim();
        if (kind != kEveryKind && !names.contains(kind))
          return createStringError("there is no kind of finding '" + kind + "'; the kinds are " +
                                   join(names, ", ") + ", or " + kEveryKind);
        if (switches.levels.try_emplace(kind, level).first->second != level)
          return createStringError("'" + kind +
                                   "' is given to two of the switches ignore, warn and error");
      }
  return switches;
}

Switches::Level Switches::levelOf(StringRef kind) const {
  return levels.lookup(levels.contains(kind) ? kind : StringRef(kEveryKind));
}

void Switches::apply(RuledFinding &ruled) const {
  switch (levelOf(name(ruled.finding.kind))) {
  case Level::Unchanged:
    return;
  case Level::Ignore:
    ruled.standing = Standing::Ignored;
    return;
  case Level::Warn:
    ruled.severity = Severity::Warning;
    ruled.weight = rt::Verdict::Clean;
    return;
  case Level::Error:
    ruled.severity = Severity::Error;
    ruled.weight = rt::Verdict::Error;
    return;
  }
}

} // namespace hivm

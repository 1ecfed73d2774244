// `--ignore`, `--warn` and `--error`.

#pragma once

#include "hivm/Reports/Ledger.h"

#include "llvm/ADT/StringMap.h"

namespace hivm {

class Switches {
public:
  static llvm::Expected<Switches> parse(const ReportOptions &options);

  void apply(RuledFinding &finding) const;
  bool ignores(llvm::StringRef kind) const { return levelOf(kind) == Level::Ignore; }

private:
  enum class Level : uint8_t { Unchanged, Ignore, Warn, Error };

  Level levelOf(llvm::StringRef kind) const;

  llvm::StringMap<Level> levels;
};

} // namespace hivm

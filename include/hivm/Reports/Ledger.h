// Gathers the launches of a command, a program or a test session, and writes their reports.

#pragma once

#include "hivm/Reports/OutputFiles.h"
#include "hivm/Reports/Ruling.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

struct ReportOptions {
  /// Files to write; "-" is standard output.
  std::string json, sarif, newBaseline;
  std::string baseline;
  /// What the paths in those files are relative to. Empty means the current folder.
  std::string sourceRoot;
  /// Leaves the paths in the JSON as the input spells them.
  bool jsonKeepsPaths = false;

  /// Names of kinds, or "all", which a name overrides.
  std::vector<std::string> ignored, asWarnings, asErrors;
  bool warningsAreErrors = false;
  /// Asks whoever launches to go on after a launch that fails.
  bool keepsGoing = false;
};

/// Equal for two findings of one kernel that are the same fault at the same places.
std::vector<std::string> identitiesOf(const rt::Report &report);

class Ledger {
public:
  /// Checks the switches and reads the baseline. Source lines come from `sources`, as for
  /// `printFindings`, which has to outlive the ledger.
  static llvm::Expected<Ledger> open(const ReportOptions &options, llvm::SourceMgr &sources);
  Ledger(Ledger &&) noexcept;
  Ledger &operator=(Ledger &&) noexcept;
  ~Ledger();

  /// Records a launch, and returns the ruling on it alone.
  Ruling add(const Subject &subject, const rt::Report &report, const CheckedFix &fix = {});
  /// The ruling that a launch would get if it were the first. Records nothing.
  Ruling preview(const Subject &subject, const rt::Report &report) const;

  /// Each distinct finding once, and the sums of the statistics.
  const Ruling &total() const;
  /// Sentences on what was done with the baseline, if there is anything to say.
  std::vector<std::string> remarks() const;

  /// Adds the files that the options ask for. `amend` may add keys to the JSON.
  llvm::Error addFilesTo(OutputFiles &files,
                         llvm::function_ref<void(llvm::json::Object &)> amend = nullptr) const;

private:
  struct Impl;
  explicit Ledger(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace hivm

// Findings as they stand once the user's switches and baseline have been applied.

#pragma once

#include "hivm/Findings/Edit.h"
#include "hivm/Runtime/Report.h"

namespace hivm {

/// What was launched.
struct Subject {
  std::string kernel;
  /// "dav-2201" or "dav-3510".
  std::string target;
  /// The test that launched it, if one did.
  std::string test;
};

enum class Standing : uint8_t { New, Known, Ignored };

/// Edits with which a launch was run again, and lost some of its findings.
struct CheckedFix {
  /// In the order of the file.
  std::vector<Edit> edits;
  /// Places in the launch's report, rising.
  std::vector<size_t> repaired;
};

struct RuledFinding {
  /// With the severity of its kind. `warningsAreErrors` changes only its weight.
  RuledFinding(rt::Finding finding, Subject subject = {}, bool warningsAreErrors = false);

  /// Whether a switch or the baseline has hidden it, or kept it from failing the run.
  bool isExcused() const;
  /// The fix of a finding that has one, which says so if it is only advice.
  rt::Remark shownFix() const;

  rt::Finding finding;
  Subject subject;
  Severity severity;
  /// What it makes of the outcome, if it is new.
  rt::Verdict weight;
  Standing standing = Standing::New;
  /// The baseline knows findings on lines of this text, but fewer than there are.
  bool surpassesBaseline = false;
  /// A `CheckedFix` repairs it. Of the findings that one repairs, only the first has its edits.
  bool isFixChecked = false;
  std::vector<Edit> edits;
};

struct Ruling {
  /// With no baseline and no switch for a kind.
  static Ruling of(const rt::Report &report, bool warningsAreErrors = false,
                   const Subject &subject = {});

  /// What is true of the kernel. A switch or a baseline never makes it better.
  rt::Verdict verdict() const;
  /// The verdict of the new findings alone, which decides whether a command or a test fails.
  rt::Verdict outcome() const;
  /// The name of the outcome, or "passed" where "clean" would be untrue.
  std::string_view headline() const;
  uint64_t count(Standing standing) const;

  std::vector<RuledFinding> findings;
  rt::Stats stats;
  uint64_t launches = 1;
};

/// 0, 1 or 3.
int exitStatusOf(rt::Verdict outcome);
/// For unreadable input, wrong usage, and output that cannot be written.
inline constexpr int kCannotJudge = 2;

} // namespace hivm

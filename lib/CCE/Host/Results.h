// The one report of a program, gathered from all its launches and acl calls.

#pragma once

#include "hivm/Reports/Flags.h"

namespace hivm::cce {

class Record {
public:
  /// Ends the program if HIVM_OPTIONS is wrong.
  Record();

  /// These print each new finding at once, since the program may never reach its end.
  void add(rt::Finding finding);
  void add(const Subject &subject, rt::Report launch, const Profile &profile);

  /// Prints the summary and writes the files. Returns a status that replaces the program's own.
  std::optional<int> conclude(std::span<const rt::Site> sites);

  const CheckFlags flags;
  /// While it is set, reports are added to it, and are neither printed nor part of the conclusion.
  std::optional<rt::Report> diverted;
  bool hasDiverted = false;

private:
  void enter(const Subject &subject, rt::Report report);
  /// As if the launch started when the last one ended.
  void append(const rt::Timeline &timeline);
  llvm::Error writeFiles();

  llvm::SourceMgr sources;
  Ledger ledger;
  /// Of all launches.
  Profile profile;
  uint64_t launches = 0;
};

} // namespace hivm::cce

/// Called at each new finding, on the stack that made it, for a debugger to stop at.
extern "C" void hivm_cce_finding();

/// For a host that judges its launches itself, as the Python package does. Between the two calls,
/// kernels run on `part`. The second gives all that was found, as JSON that lasts until the next.
extern "C" void hivm_cce_divert_report(const char *part);
extern "C" const char *hivm_cce_take_report();

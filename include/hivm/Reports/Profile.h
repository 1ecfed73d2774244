// Where a run's estimated time goes: as text, as JSON and as a timeline.

#pragma once

#include "hivm/Runtime/Timeline.h"
#include "hivm/Target/Timing.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

/// The values of `--timing` and `--latency-scale`, which apply once the target is known.
class TimingOverrides {
public:
  /// Each of `assignments` is NAME=VALUE.
  static llvm::Expected<TimingOverrides> parse(llvm::ArrayRef<std::string> assignments,
                                               double latencyScale);
  Timing on(Arch arch) const;

private:
  std::vector<std::pair<std::string, double>> figures;
  double latencyScale = 1;
};

struct Profile {
  std::span<const rt::Site> sites;
  Timing timing;
  rt::Timeline timeline;

  /// The busy and stalled share of each pipe, and the longest waits on the critical path.
  void print(const rt::Stats &stats, llvm::SourceMgr &sources, llvm::raw_ostream &os) const;
  /// Adds the critical path to the JSON of the run's statistics.
  void addTo(llvm::json::Object &stats) const;
  /// In Chrome's trace format, which Perfetto reads.
  void writeTrace(llvm::SourceMgr &sources, llvm::raw_ostream &os) const;
};

/// "vadd" for "hivm.hir.vadd".
inline llvm::StringRef shortName(const rt::Site &site) {
  llvm::StringRef name = site.name();
  name.consume_front("hivm.hir.");
  return name;
}

} // namespace hivm

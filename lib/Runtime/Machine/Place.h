// A point in one core's run of the program.

#pragma once

#include "hivm/Runtime/Site.h"

namespace hivm::rt {

/// How many of the loops around an op a report gives the variables of.
inline constexpr unsigned kReportedLoops = 4;

struct Place {
  SiteId site = 0;
  /// The variables of the innermost loops around it, outermost first.
  std::array<int64_t, kReportedLoops> iteration = {};
};

/// The loops that `Place::iteration` speaks of.
inline std::span<const SiteId> reportedLoops(const Site &site) {
  return std::span(site.loops).last(std::min<size_t>(site.loops.size(), kReportedLoops));
}

} // namespace hivm::rt

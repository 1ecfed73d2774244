// Words the warning and the note about calls without a body.

#include "MissingBodies.h"

#include "hivm/Conversion/Lowering.h"
#include "hivm/Findings/Text.h"

#include <set>

namespace hivm {

static auto callsWithoutBody(std::span<const rt::Site> sites) {
  return llvm::make_filter_range(
      sites, [](const rt::Site &site) { return site.attribute<int64_t>(kMissingBodyAttribute); });
}

std::optional<rt::Finding> findMissingBodies(std::span<const rt::Site> sites) {
  std::set<std::string_view> callees;
  for (const rt::Site &call : callsWithoutBody(sites))
    callees.insert(call.op);
  if (callees.empty())
    return std::nullopt;
  const rt::Site &first = *callsWithoutBody(sites).begin();
  auto at = [&](std::string text) {
    return rt::Remark{std::move(text), first.location, first.irLocation};
  };
  std::string others =
      callees.size() == 1 ? "" : " and of " + counted(callees.size() - 1, "other vector function");
  return rt::Finding{.kind = FindingKind::MissingBody,
                     .primary =
                         at(cat("the input lacks the body of ", first.op, others,
                                ", so each call is taken to read and write all of its arguments")),
                     .fix = at("for an exact verdict and for results, dump the whole module with "
                               "--mlir-print-ir-before=convert-hivm-to-std")};
}

void qualifyRaces(rt::Report &report, std::span<const rt::Site> sites) {
  for (rt::Finding &race : report.findings) {
    if (race.kind != FindingKind::Race)
      continue;
    for (const rt::Site &call : callsWithoutBody(sites)) {
      auto isAtCall = [&](const rt::Remark &remark) {
        return remark.location == call.location && remark.irLocation == call.irLocation;
      };
      if (!isAtCall(race.primary) && llvm::none_of(race.notes, isAtCall))
        continue;
      race.notes.push_back(
          {"the body of " + call.op + " is missing, and it may not read or write these bytes",
           call.location, call.irLocation});
      break;
    }
  }
}

} // namespace hivm

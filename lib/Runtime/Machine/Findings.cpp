// Grouping and ordering findings.

#include "Findings.h"

#include <algorithm>

namespace hivm::rt {

Finding *Findings::add(FindingKind kind, CoreId core, const Place &place, SiteId other,
                       uint64_t instruction) {
  Group *&group = bySites[{kind, place.site, other}];
  if (!group) {
    auto key = [&](SiteId site) {
      const Location &at = sites[site].location;
      return at.line ? cat(at.file, ":", at.line, ":", at.column) : cat(site);
    };
    Group *&shared = byLocations[cat(kind, " ", key(place.site), " ", key(other))];
    if (!shared) {
      Finding finding = {.kind = kind, .primary = remark(place.site, ""), .cores = {core}};
      group = shared = &groups.emplace_back(Group{std::move(finding), instruction});
      return &group->finding;
    }
    group = shared;
  }
  if (!instruction || group->lastInstruction != instruction)
    ++group->finding.count;
  group->lastInstruction = instruction;
  return nullptr;
}

std::string Findings::iteration(const Place &place) const {
  std::string text;
  unsigned depth = 0;
  for (SiteId loop : reportedLoops(sites[place.site])) {
    if (sites[loop].attribute<int64_t>("unreported"))
      break;
    auto variable = sites[loop].attribute<std::string>("variable");
    text += cat(depth ? ", " : ", iteration ", variable, variable.empty() ? "" : "=",
                place.iteration[depth]);
    ++depth;
  }
  return text;
}

void Findings::say(Finding &finding, const Place &place, std::string_view message) const {
  finding.primary.message = cat(message, " (", finding.cores.front(), iteration(place), ")");
}

void Findings::report(FindingKind kind, CoreId core, const Place &place, std::string_view message) {
  if (Finding *finding = add(kind, core, place))
    say(*finding, place, message);
}

Remark Findings::remark(SiteId site, std::string message) const {
  return {std::move(message), sites[site].location, sites[site].irLocation};
}

Remark Findings::remark(const Place &place, std::string_view message) const {
  return remark(place.site, cat(message, iteration(place)));
}

std::string Findings::line(SiteId site, SiteId from) const {
  const Location &at = sites[site].location;
  return at.file == sites[from].location.file ? cat("line ", at.line) : cat(at.file, ":", at.line);
}

std::vector<Finding> Findings::take() {
  std::vector<Finding> findings;
  for (int wanted = 0; findings.size() < groups.size(); ++wanted)
    for (Group &group : groups)
      if (classOf(group.finding.kind) == FindingClass(wanted))
        findings.push_back(std::move(group.finding));
  return findings;
}

} // namespace hivm::rt

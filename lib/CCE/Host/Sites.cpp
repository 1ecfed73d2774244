// Turns a kernel's call stack into a site: the user's line, and the call that they made there.

#include "Sites.h"

#include "hivm/Semantics/Meaning.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

namespace hivm::cce {

using cc::Line;

/// A deeper stack is a recursion, whose outer calls say nothing new.
constexpr unsigned kMaxFrames = 64, kMaxCallers = 12;

rt::Location locationOf(const Line *line) {
  if (!line)
    return {};
  llvm::StringRef file = line->file;
  llvm::SmallString<128> here;
  if (!llvm::sys::fs::current_path(here))
    file.consume_front(here += "/");
  return {file.str(), unsigned(line->line), unsigned(line->column)};
}

Sites::Sites() {
  sites.reserve(kCapacity);
  sites.push_back({.op = "calls", .loops = {kCallCounter}});
  sites.back().attributes["unreported"] = int64_t(1);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  auto product = __uint128_t(hash ^ word) * 0x9e3779b97f4a7c15;
  return uint64_t(product) ^ uint64_t(product >> 64);
}

std::optional<std::pair<rt::SiteId, bool>> Sites::find(const cc::Position *position,
                                                       const void *key, uint64_t variant) {
  uint64_t hash = mix(mix(0, uint64_t(key)), variant);
  for (unsigned depth = 0; position && depth < kMaxFrames; position = position->caller, ++depth)
    hash = mix(hash, uint64_t(position->line));
  // The map keeps the largest keys for itself.
  hash >>= 1;
  if (auto found = ids.find(hash); found != ids.end())
    return {{found->second, false}};
  if (sites.size() == kCapacity)
    return std::nullopt;
  sites.emplace_back();
  return {{ids[hash] = rt::SiteId(sites.size() - 1), true}};
}

/// Innermost first.
static std::vector<const Line *> linesOf(const cc::Position *position) {
  std::vector<const Line *> lines;
  for (unsigned depth = 0; position && depth < kMaxFrames; position = position->caller, ++depth)
    for (const Line *line = position->line; line; line = line->inlinedAt)
      lines.push_back(line);
  return lines;
}

static rt::Vocabulary vocabularyOf(const Line &called) {
  return called.flags & Line::InAscendC                          ? rt::Vocabulary::AscendC
         : std::string_view(called.function).starts_with("asc_") ? rt::Vocabulary::CApi
                                                                 : rt::Vocabulary::Builtins;
}

void Sites::complete(rt::SiteId id, const cc::Position *position, bool hasAutoSync) {
  rt::Site &site = sites[id];
  site.attributes[std::string(sem::kBuiltinAttribute)] = int64_t(1);
  site.loops = {kCallCounter};
  // C++ values carry no marks, so any of them may derive from the sub-block index or steer the
  // core. Nor does C++ show which loops poll, so any read of GM may.
  site.origin.subBlock = site.feedsControl = true;
  site.polling = {kCallCounter, /*isCertain=*/false};
  site.vocabulary = rt::Vocabulary::Builtins;

  std::vector<const Line *> lines = linesOf(position);
  if (lines.empty())
    return;
  auto isUsers = [](const Line *line) { return !(line->flags & Line::InHeader); };
  auto users = std::ranges::find_if(lines, isUsers);
  // A kernel that is itself in a system header has no better line than its own.
  if (users == lines.end())
    --users;
  site.location = locationOf(*users);
  for (auto caller = users + 1; caller != lines.end(); ++caller)
    if (isUsers(*caller) && site.callers.size() < kMaxCallers)
      site.callers.push_back(locationOf(*caller));

  uint64_t flags = lines.front()->flags & Line::ThroughTensor;
  for (auto line = lines.begin(); line != users; ++line)
    flags |= (*line)->flags;
  if (users != lines.begin()) {
    site.call = users[-1]->function;
    site.vocabulary = vocabularyOf(*users[-1]);
  } else if (flags & Line::ThroughTensor) {
    site.vocabulary = rt::Vocabulary::AscendC;
  }
  site.isAutoSynced = hasAutoSync && (flags & (Line::TakesTensor | Line::ThroughTensor));
}

} // namespace hivm::cce

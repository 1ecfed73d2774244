// The timing flags, and the profile as text and JSON.

#include "hivm/Reports/Profile.h"

#include "Remarks.h"

using namespace llvm;

namespace hivm {

constexpr size_t kMaxPrintedWaits = 8;
constexpr double kLeastShownShare = 0.01;
constexpr double kMaxLatencyScale = 1e6;

Expected<TimingOverrides> TimingOverrides::parse(ArrayRef<std::string> assignments,
                                                 double latencyScale) {
  if (!(latencyScale >= 0 && latencyScale <= kMaxLatencyScale))
    return createStringError("--latency-scale takes a factor from 0 to 1000000");
  TimingOverrides overrides;
  overrides.latencyScale = latencyScale;

  SmallVector<StringRef> names;
  for (const Timing::Parameter &parameter : Timing::parameters())
    names.push_back(parameter.name);
  for (StringRef assignment : assignments) {
    auto [name, text] = assignment.split('=');
    if (!is_contained(names, name))
      return createStringError("--timing has no figure '" + name + "'; it has " +
                               join(names, ", "));
    double value = 0;
    if (text.getAsDouble(value) || !Timing().set(name, value))
      return createStringError("--timing " + name + " cannot be '" + text +
                               "'; a latency is 0 to 1e9, and any other figure 0.001 to 1e9");
    overrides.figures.emplace_back(name, value);
  }
  return overrides;
}

Timing TimingOverrides::on(Arch arch) const {
  Timing timing = Timing::of(arch);
  timing.scaleLatencies(latencyScale);
  for (const auto &[name, value] : figures)
    std::ignore = timing.set(name, value);
  return timing;
}

void Profile::print(const rt::Stats &stats, SourceMgr &sources, raw_ostream &os) const {
  os << formatv("estimate: {0} cycles, {1:F2} us at {2:F2} GHz\n", stats.cycles,
                double(stats.cycles) / timing.clockGHz / 1000, timing.clockGHz);
  if (timeline.contentionCycles > kLeastShownShare * double(stats.cycles))
    os << formatv("{0:P0} of that is waiting for the chip's bandwidth, which the rest leaves out: "
                  "{1:F1} MB, {2:P0} of it in L2\n",
                  timeline.contentionCycles / double(stats.cycles), timeline.gmBytes / 1e6,
                  timeline.l2Bytes / timeline.gmBytes);
  os << "  pipe        busy  stalled\n";
  for (const rt::PipeUse &use : stats.pipes)
    os << formatv("  {0} {1,-4} {2,7:P1} {3,8:P1}\n", name(use.core), name(use.pipe), use.busy,
                  use.stalled);

  ArrayRef<rt::Timeline::CriticalWait> waits = timeline.criticalWaits;
  os << (waits.empty() ? "no waits" : "waits") << " on the critical path";
  if (timeline.truncated)
    os << formatv(" of the first {0} events", timeline.events.size());
  os << (waits.empty() ? "\n" : ":\n");
  for (const rt::Timeline::CriticalWait &wait : waits.take_front(kMaxPrintedWaits)) {
    const rt::Site &site = sites[wait.site];
    printRemark(sources, os, SourceMgr::DK_Remark,
                {formatv("{0} stalls {1} for {2:F0} cycles ({3} time{4})", shortName(site),
                         name(wait.pipe), wait.cycles, wait.count, wait.count == 1 ? "" : "s"),
                 site.location, site.irLocation});
  }
  if (waits.size() > kMaxPrintedWaits)
    os << formatv("and {0} more, which --json lists\n", waits.size() - kMaxPrintedWaits);

  if (!timeline.advice.empty())
    os << "what to change:\n";
  for (const rt::Timeline::Advice &advice : timeline.advice) {
    const rt::Site &site = sites[advice.site];
    printRemark(sources, os, SourceMgr::DK_Remark,
                {formatv("{0}: {1} (saves about {2:P0})", advice.kind, advice.message, advice.gain),
                 site.location, site.irLocation});
  }
}

void Profile::addTo(json::Object &stats) const {
  json::Array waits;
  for (const rt::Timeline::CriticalWait &wait : timeline.criticalWaits) {
    const rt::Site &site = sites[wait.site];
    waits.push_back(json::Object{{"op", jsonText(site.op)},
                                 {"pipe", jsonText(name(wait.pipe))},
                                 {"count", wait.count},
                                 {"cycles", std::round(wait.cycles)},
                                 {"location", locationOf({"", site.location, site.irLocation})}});
  }
  stats["critical_waits"] = std::move(waits);
  json::Array advice;
  for (const rt::Timeline::Advice &each : timeline.advice) {
    const rt::Site &site = sites[each.site];
    advice.push_back(json::Object{{"kind", each.kind},
                                  {"message", jsonText(each.message)},
                                  {"gain", each.gain},
                                  {"location", locationOf({"", site.location, site.irLocation})}});
  }
  stats["advice"] = std::move(advice);
  stats["contention_cycles"] = timeline.contentionCycles;
  stats["timeline_truncated"] = timeline.truncated;
}

} // namespace hivm

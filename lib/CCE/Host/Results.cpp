// Everything goes to standard error, so that the program's own output is as it would be on a chip.

#include "Results.h"

#include "hivm/Reports/Reporting.h"

#include "llvm/Support/WithColor.h"

[[gnu::noinline]] void hivm_cce_finding() { asm volatile(""); }

namespace hivm::cce {

static int refuse(llvm::Error error) {
  llvm::WithColor::error(llvm::errs(), "HIVM_OPTIONS") << toString(std::move(error)) << '\n';
  return kCannotJudge;
}

template <typename T>
static T orExit(llvm::Expected<T> value) {
  if (!value)
    std::_Exit(refuse(value.takeError()));
  return std::move(*value);
}

Record::Record()
    : flags(orExit(CheckFlags::fromEnvironment())),
      ledger(orExit(Ledger::open(flags.report, sources))) {
  if (!flags.computeData)
    std::_Exit(refuse(llvm::createStringError(
        "--no-data does not apply, since the host's code may depend on any result")));
}

void Record::enter(const Subject &subject, rt::Report report) {
  if (diverted) {
    llvm::append_range(diverted->findings, report.findings);
    diverted->stats.instructions += report.stats.instructions;
    diverted->stats.syncInstructions += report.stats.syncInstructions;
    diverted->stats.cycles += report.stats.cycles;
    return;
  }
  size_t before = ledger.total().findings.size();
  report.stats.knowsAllSyncOps = false;
  ledger.add(subject, report);
  const std::vector<RuledFinding> &all = ledger.total().findings;
  if (all.size() == before)
    return;
  std::fflush(stdout);
  printFindings(Ruling{{all.begin() + before, all.end()}}, sources, llvm::errs());
}

void Record::add(rt::Finding finding) {
  // Without a line, only the message tells it from another.
  Subject subject = {finding.primary.location.line ? "host" : finding.primary.message};
  enter(subject, {.findings = {std::move(finding)}});
}

void Record::add(const Subject &subject, rt::Report launch, const Profile &own) {
  launches += !diverted;
  profile.timing = own.timing;
  append(own.timeline);
  rt::Stats stats = launch.stats;
  enter(subject, std::move(launch));
  if (flags.printsProfile) {
    llvm::errs() << subject.kernel << ": ";
    own.print(stats, sources, llvm::errs());
  }
}

void Record::append(const rt::Timeline &timeline) {
  rt::Timeline &all = profile.timeline;
  auto shift = rt::Timeline::EventId(all.events.size());
  llvm::append_range(all.advice, timeline.advice);
  all.contentionCycles += timeline.contentionCycles;
  bool fits = shift + timeline.events.size() <= all.maxEvents;
  all.truncated |= timeline.truncated || !fits;
  if (!fits)
    return;
  auto start = double(ledger.total().stats.cycles);
  for (rt::Timeline::Event event : timeline.events) {
    event.start += start;
    event.end += start;
    for (rt::Timeline::EventId *id : {&event.set, &event.cause})
      *id += *id == rt::Timeline::kNoEvent ? 0 : shift;
    all.events.push_back(event);
  }
  llvm::append_range(all.criticalWaits, timeline.criticalWaits);
}

llvm::Error Record::writeFiles() {
  OutputFiles files;
  bool hasProfile = flags.printsProfile && launches;
  if (hasProfile && !flags.trace.empty())
    if (llvm::Error error =
            files.add(flags.trace, [&](llvm::raw_ostream &os) { profile.writeTrace(sources, os); }))
      return error;
  auto amend = [&](llvm::json::Object &object) {
    object["launches"] = launches;
    if (hasProfile)
      profile.addTo(*object.getObject("stats"));
  };
  if (llvm::Error error = ledger.addFilesTo(files, amend))
    return error;
  return files.commit();
}

std::optional<int> Record::conclude(std::span<const rt::Site> sites) {
  std::fflush(nullptr);
  // Its files would say `clean` of launches that it never saw.
  if (hasDiverted && !launches)
    return std::nullopt;
  profile.sites = sites;
  const Ruling &total = ledger.total();
  for (const std::string &remark : ledger.remarks())
    llvm::errs() << remark << '\n';
  if (launches || !total.findings.empty())
    llvm::errs() << summarize(total) << '\n';
  if (llvm::Error error = writeFiles())
    return refuse(std::move(error));
  llvm::outs().flush();
  if (total.outcome() == rt::Verdict::Clean)
    return std::nullopt;
  return exitStatusOf(total.outcome());
}

} // namespace hivm::cce

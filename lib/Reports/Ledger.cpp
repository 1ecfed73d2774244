// Applies the switches and the baseline to each launch, and merges the findings that recur.

#include "hivm/Reports/Ledger.h"

#include "Baseline.h"
#include "Sarif.h"
#include "Switches.h"
#include "hivm/Findings/Text.h"
#include "hivm/Reports/Reporting.h"

#include "llvm/ADT/StringMap.h"

#include <set>

using namespace llvm;

namespace hivm {

namespace {
/// What the launches so far have come to.
struct Accounts {
  Ruling total = {.launches = 0};
  /// Of each finding of `total`.
  std::vector<Fingerprint> fingerprints;
  /// Their indices, by subject and identity.
  StringMap<size_t> indices;
  Baseline::Claims claims;
};
} // namespace

struct Ledger::Impl {
  Ruling rule(const Subject &subject, const rt::Report &report, const CheckedFix &fix,
              Accounts &accounts) const;
  void enter(RuledFinding finding, Accounts &accounts) const;
  Baseline makeNewBaseline() const;

  ReportOptions options;
  SourceTree tree;
  Switches switches;
  Baseline baseline;

  Accounts accounts;
  /// Each kernel with its target.
  std::set<std::pair<std::string, std::string>> launched;
};

std::vector<std::string> identitiesOf(const rt::Report &report) {
  std::vector<std::string> identities;
  StringMap<unsigned> seen;
  for (const rt::Finding &finding : report.findings) {
    std::string identity = cat(finding.kind, " ", severityOf(finding.kind));
    for (const rt::Remark *place : placesOf(finding)) {
      const rt::Location &at = place->location;
      identity += cat("\n", at.file, ":", at.line, ":", at.column);
    }
    // One report can have several at the same places, such as a mismatch of each output.
    identities.push_back(cat(identity, "\n", seen[identity]++));
  }
  return identities;
}

Expected<Ledger> Ledger::open(const ReportOptions &options, SourceMgr &sources) {
  if (Error error = OutputFiles::checkDistinct({options.json, options.sarif, options.newBaseline}))
    return error;
  if (Error error = OutputFiles::checkDistinct({options.json, options.sarif, options.baseline}))
    return error;
  Expected<SourceTree> tree = SourceTree::open(options.sourceRoot, sources);
  if (!tree)
    return tree.takeError();
  auto impl = std::make_unique<Impl>(options, std::move(*tree));
  if (Error error = Switches::parse(options).moveInto(impl->switches))
    return error;
  if (!options.baseline.empty())
    if (Error error = Baseline::read(options.baseline).moveInto(impl->baseline))
      return error;
  return Ledger(std::move(impl));
}

Ledger::Ledger(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Ledger::Ledger(Ledger &&) noexcept = default;
Ledger &Ledger::operator=(Ledger &&) noexcept = default;
Ledger::~Ledger() = default;

void Ledger::Impl::enter(RuledFinding ruled, Accounts &accounts) const {
  switches.apply(ruled);
  Fingerprint fingerprint = Fingerprint::of(ruled, tree);
  if (ruled.standing == Standing::New) {
    Baseline::Match match = baseline.claim(fingerprint, tree, accounts.claims);
    if (match == Baseline::Match::Known || !options.newBaseline.empty())
      ruled.standing = Standing::Known;
    else if (match == Baseline::Match::Surplus)
      ruled.surpassesBaseline = true;
  }
  accounts.total.findings.push_back(std::move(ruled));
  accounts.fingerprints.push_back(std::move(fingerprint));
}

Ruling Ledger::Impl::rule(const Subject &subject, const rt::Report &report, const CheckedFix &fix,
                          Accounts &accounts) const {
  Ruling ruling{.stats = report.stats};
  std::vector<RuledFinding> &all = accounts.total.findings;
  for (auto [index, finding, identity] : enumerate(report.findings, identitiesOf(report))) {
    auto [entry, isFirst] = accounts.indices.try_emplace(
        cat(subject.kernel, "\n", subject.target, "\n", identity), all.size());
    if (isFirst)
      enter({finding, subject, options.warningsAreErrors}, accounts);
    else
      all[entry->second].finding.count += finding.count;
    if (binary_search(fix.repaired, index)) {
      all[entry->second].isFixChecked = true;
      if (index == fix.repaired.front())
        all[entry->second].edits = fix.edits;
    }
    RuledFinding &ruled = ruling.findings.emplace_back(all[entry->second]);
    ruled.finding = finding;
    ruled.subject = subject;
  }
  return ruling;
}

Ruling Ledger::add(const Subject &subject, const rt::Report &report, const CheckedFix &fix) {
  rt::Stats &sum = impl->accounts.total.stats;
  if (impl->accounts.total.launches++ == 0) {
    sum = report.stats;
  } else {
    sum.instructions += report.stats.instructions;
    sum.syncInstructions += report.stats.syncInstructions;
    sum.syncOpsNeverRun += report.stats.syncOpsNeverRun;
    sum.cycles += report.stats.cycles;
    // Shares of different launches do not add up.
    sum.pipes.clear();
  }
  impl->launched.emplace(subject.kernel, subject.target);
  return impl->rule(subject, report, fix, impl->accounts);
}

Ruling Ledger::preview(const Subject &subject, const rt::Report &report) const {
  Accounts none;
  return impl->rule(subject, report, {}, none);
}

const Ruling &Ledger::total() const { return impl->accounts.total; }

Baseline Ledger::Impl::makeNewBaseline() const {
  Baseline result = baseline;
  Baseline::Claims claims;
  for (auto [ruled, fingerprint] : zip_equal(accounts.total.findings, accounts.fingerprints))
    if (ruled.standing != Standing::Ignored)
      result.include(fingerprint, tree, claims);
  return result;
}

std::vector<std::string> Ledger::remarks() const {
  std::vector<std::string> remarks;
  auto couldOccur = [&](const Fingerprint &entry) {
    return impl->launched.contains({entry.kernel, entry.target}) &&
           !impl->switches.ignores(entry.kind);
  };
  if (uint64_t stale = impl->baseline.countUnclaimed(impl->accounts.claims, couldOccur))
    remarks.push_back(cat(counted(stale, "finding"), " of the baseline did not occur"));
  if (!impl->options.newBaseline.empty())
    remarks.push_back("the new baseline has " + counted(impl->makeNewBaseline().size(), "finding"));
  return remarks;
}

Error Ledger::addFilesTo(OutputFiles &files, function_ref<void(json::Object &)> amend) const {
  const ReportOptions &options = impl->options;
  auto write = [&](StringRef path, const json::Value &value) {
    return files.add(impl->tree.fromStart(path),
                     [&](raw_ostream &os) { os << formatv("{0:2}\n", value); });
  };
  if (!options.json.empty()) {
    json::Object object = toJSON(options.jsonKeepsPaths ? total() : impl->tree.relative(total()));
    if (amend)
      amend(object);
    if (Error error = write(options.json, std::move(object)))
      return error;
  }
  if (!options.sarif.empty()) {
    bool hasBaseline = !options.baseline.empty() || !options.newBaseline.empty();
    if (Error error = write(options.sarif,
                            toSarif(total(), impl->accounts.fingerprints, impl->tree, hasBaseline)))
      return error;
  }
  if (options.newBaseline.empty())
    return Error::success();
  return files.add(impl->tree.fromStart(options.newBaseline),
                   [&](raw_ostream &os) { impl->makeNewBaseline().write(os); });
}

} // namespace hivm

// Sums findings up to a verdict.

#include "hivm/Reports/Ruling.h"

#include "llvm/ADT/STLExtras.h"

namespace hivm {

using rt::Verdict;

static Verdict weightOf(FindingKind kind, bool warningsAreErrors) {
  if (classOf(kind) == FindingClass::Incomplete)
    return Verdict::Incomplete;
  return warningsAreErrors || severityOf(kind) == Severity::Error ? Verdict::Error : Verdict::Clean;
}

static Verdict worse(Verdict a, Verdict b) {
  return a == Verdict::Error || b == Verdict::Clean ? a : b;
}

RuledFinding::RuledFinding(rt::Finding found, Subject subject, bool warningsAreErrors)
    : finding(std::move(found)), subject(std::move(subject)), severity(severityOf(finding.kind)),
      weight(weightOf(finding.kind, warningsAreErrors)) {}

bool RuledFinding::isExcused() const {
  return standing != Standing::New ||
         (weight == Verdict::Clean &&
          weightOf(finding.kind, /*warningsAreErrors=*/false) != weight);
}

rt::Remark RuledFinding::shownFix() const {
  rt::Remark fix = *finding.fix;
  if (!isFixChecked)
    fix.message += kUncheckedAdvice;
  return fix;
}

Ruling Ruling::of(const rt::Report &report, bool warningsAreErrors, const Subject &subject) {
  Ruling ruling{.stats = report.stats};
  for (const rt::Finding &finding : report.findings)
    ruling.findings.emplace_back(finding, subject, warningsAreErrors);
  return ruling;
}

Verdict Ruling::verdict() const {
  Verdict verdict = outcome();
  for (const RuledFinding &each : findings)
    verdict = worse(verdict, weightOf(each.finding.kind, /*warningsAreErrors=*/false));
  return verdict;
}

Verdict Ruling::outcome() const {
  Verdict outcome = Verdict::Clean;
  for (const RuledFinding &each : findings)
    if (each.standing == Standing::New)
      outcome = worse(outcome, each.weight);
  return outcome;
}

std::string_view Ruling::headline() const {
  return outcome() == Verdict::Clean && verdict() != Verdict::Clean ? "passed" : name(outcome());
}

uint64_t Ruling::count(Standing standing) const {
  return llvm::count_if(findings,
                        [&](const RuledFinding &each) { return each.standing == standing; });
}

int exitStatusOf(Verdict outcome) {
  return outcome == Verdict::Clean ? 0 : outcome == Verdict::Error ? 1 : 3;
}

} // namespace hivm

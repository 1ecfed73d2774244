// Prints a report as compiler diagnostics.

#include "hivm/Reports/Reporting.h"

#include "hivm/Findings/Text.h"

#include "Remarks.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace hivm {

/// The vendor's lines run to hundreds of columns, most of them types.
constexpr size_t kMaxShownColumns = 116;
constexpr uint64_t kMaxSourceBytes = 64 << 20;
constexpr uint64_t kMaxFindingsOnTerminal = 50;
constexpr size_t kMaxEditsOnTerminal = 20;

static unsigned findSource(SourceMgr &sources, StringRef file) {
  for (unsigned id = 1; id <= sources.getNumBuffers(); ++id)
    if (sources.getMemoryBuffer(id)->getBufferIdentifier() == file)
      return id;
  // The IR names the file, so it could be a device or a pipe.
  sys::fs::file_status status;
  if (sys::fs::status(file, status) || !sys::fs::is_regular_file(status) ||
      status.getSize() > kMaxSourceBytes)
    return 0;
  auto buffer = MemoryBuffer::getFile(file);
  return buffer ? sources.AddNewSourceBuffer(std::move(*buffer), {}) : 0;
}

StringRef wholeLine(SourceMgr &sources, const rt::Location &location) {
  unsigned id = location.line ? findSource(sources, location.file) : 0;
  const char *start =
      id ? sources.FindLocForLineAndColumn(id, location.line, 1).getPointer() : nullptr;
  if (!start)
    return "";
  StringRef line(start, sources.getMemoryBuffer(id)->getBufferEnd() - start);
  return line.take_until([](char c) { return c == '\n' || c == '\r'; });
}

std::string sourceLine(SourceMgr &sources, const rt::Location &location) {
  StringRef line = wholeLine(sources, location);
  size_t shown = std::max<size_t>(kMaxShownColumns, location.column + 40);
  return line.size() <= shown ? line.str() : line.take_front(shown - 4).str() + " ...";
}

void printRemark(SourceMgr &sources, raw_ostream &os, SourceMgr::DiagKind kind,
                 const rt::Remark &remark, bool showsLine) {
  const rt::Location &at = remark.location;
  std::string message = remark.message;
  if (remark.irLocation)
    message += formatv(" [{0}:{1}]", remark.irLocation->file, remark.irLocation->line);
  std::string line = showsLine ? sourceLine(sources, at) : "";
  if (line.empty()) {
    std::string place =
        at.line ? formatv("{0}:{1}:{2}", at.file, at.line, at.column).str() : at.file;
    SMDiagnostic(place, kind, message).print(nullptr, os);
    return;
  }
  int column = int(std::min<size_t>(std::max(at.column, 1u) - 1, line.size()));
  SMDiagnostic(sources, {}, at.file, int(at.line), column, kind, message, line, {})
      .print(nullptr, os);
}

static std::string withCount(const rt::Finding &finding) {
  StringRef message = finding.primary.message;
  if (finding.count == 1)
    return message.str();
  bool hasContext = message.consume_back(")");
  return formatv("{0}{1}{2} times)", message, hasContext ? "; " : " (", finding.count);
}

static void printEdit(const Edit &edit, raw_ostream &os) {
  std::string lines = edit.removed > 1
                          ? cat("lines ", edit.line, " to ", edit.line + edit.removed - 1)
                          : cat("line ", edit.line);
  if (edit.text.empty())
    os << "  remove " << lines << '\n';
  else
    os << (edit.removed ? "  replace " + lines + " by:\n" : "  before " + lines + ", insert:\n");
  size_t indent = edit.text.find_first_not_of(" \t");
  for (StringRef line : split(edit.text, '\n'))
    if (!line.empty())
      os << "    " << line.substr(std::min(indent, line.find_first_not_of(" \t"))) << '\n';
}

static void printFinding(const RuledFinding &ruled, SourceMgr &sources, raw_ostream &os) {
  const rt::Finding &finding = ruled.finding;
  SmallVector<rt::Location> shown;
  auto print = [&](SourceMgr::DiagKind kind, const rt::Remark &remark) {
    printRemark(sources, os, kind, remark, !is_contained(shown, remark.location));
    shown.push_back(remark.location);
  };
  rt::Remark primary = finding.primary;
  primary.message = std::string(rt::name(finding.kind)) + ": " + withCount(finding);
  print(ruled.severity == Severity::Error ? SourceMgr::DK_Error : SourceMgr::DK_Warning, primary);
  for (const rt::Remark &note : finding.notes)
    print(SourceMgr::DK_Note, note);
  if (ruled.surpassesBaseline)
    print(SourceMgr::DK_Note,
          {"the baseline knows fewer findings on lines with this text; the new one may be another "
           "of them",
           primary.location});
  if (finding.fix)
    print(SourceMgr::DK_Note, ruled.shownFix());
  size_t listed = os.is_displayed() ? kMaxEditsOnTerminal : ruled.edits.size();
  for (const Edit &edit : ArrayRef(ruled.edits).take_front(listed))
    printEdit(edit, os);
  if (listed < ruled.edits.size())
    os << "  and " << counted(ruled.edits.size() - listed, "more edit")
       << "; --fix makes them all\n";
}

void printFindings(const Ruling &ruling, SourceMgr &sources, raw_ostream &os) {
  uint64_t all = ruling.count(Standing::New), printed = 0;
  uint64_t shown = os.is_displayed() ? std::min(all, kMaxFindingsOnTerminal) : all;
  for (const RuledFinding &ruled : ruling.findings)
    if (ruled.standing == Standing::New && printed++ < shown)
      printFinding(ruled, sources, os);
  if (shown < all)
    os << "and " << counted(all - shown, "more finding") << "; a pipe or a file gets them all\n";
}

void printFindings(const rt::Report &report, SourceMgr &sources, raw_ostream &os) {
  printFindings(Ruling::of(report), sources, os);
}

rt::Verdict verdictOf(const rt::Report &report, bool warningsAreErrors) {
  return Ruling::of(report, warningsAreErrors).verdict();
}

/// Whether a finding of this kind can end the run, or keep it from judging a part.
static bool mayHideOthers(const RuledFinding &ruled) {
  FindingClass findingClass = classOf(ruled.finding.kind);
  return findingClass != FindingClass::Error && findingClass != FindingClass::Warning;
}

std::string summarize(const Ruling &ruling) {
  uint64_t errors = count_if(ruling.findings, [](const RuledFinding &ruled) {
    return ruled.standing == Standing::New && ruled.severity == Severity::Error;
  });
  std::string text = cat(ruling.headline(), ": ");
  for (auto [count, noun] :
       {std::pair(errors, "error"), std::pair(ruling.count(Standing::New) - errors, "warning"),
        std::pair(ruling.count(Standing::Known), "known finding"),
        std::pair(ruling.count(Standing::Ignored), "ignored finding")})
    if (count)
      text += counted(count, noun) + ", ";
  const rt::Stats &stats = ruling.stats;
  text += cat(counted(stats.instructions, "instruction"), " (", stats.syncInstructions, " sync)");
  if (auto hiding = find_if(ruling.findings, mayHideOthers);
      ruling.outcome() == rt::Verdict::Clean && hiding != ruling.findings.end())
    text += cat("; '", hiding->finding.kind, "' may hide other findings");
  if (ruling.verdict() != rt::Verdict::Clean)
    return text;
  if (stats.knowsAllSyncOps)
    text += ", " + counted(stats.syncOpsNeverRun, "sync op") + " never ran";
  return text + ", an estimated " + counted(stats.cycles, "cycle");
}

std::string summarize(const rt::Report &report, bool warningsAreErrors) {
  return summarize(Ruling::of(report, warningsAreErrors));
}

void printReport(const rt::Report &report, SourceMgr &sources, raw_ostream &os) {
  printFindings(report, sources, os);
  os << summarize(report) << '\n';
}

} // namespace hivm

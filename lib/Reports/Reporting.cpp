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

std::string sourceLine(SourceMgr &sources, const rt::Location &location) {
  unsigned id = location.line ? findSource(sources, location.file) : 0;
  const char *start =
      id ? sources.FindLocForLineAndColumn(id, location.line, 1).getPointer() : nullptr;
  if (!start)
    return "";
  StringRef line(start, sources.getMemoryBuffer(id)->getBufferEnd() - start);
  line = line.take_until([](char c) { return c == '\n' || c == '\r'; });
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

void printFindings(const rt::Report &report, SourceMgr &sources, raw_ostream &os) {
  for (const rt::Finding &finding : report.findings) {
    SmallVector<rt::Location> shown;
    auto print = [&](SourceMgr::DiagKind kind, const rt::Remark &remark) {
      printRemark(sources, os, kind, remark, !is_contained(shown, remark.location));
      shown.push_back(remark.location);
    };
    bool isError = rt::severityOf(finding.kind) == rt::Severity::Error;
    rt::Remark primary = finding.primary;
    primary.message = std::string(rt::name(finding.kind)) + ": " + withCount(finding);
    print(isError ? SourceMgr::DK_Error : SourceMgr::DK_Warning, primary);
    for (const rt::Remark &note : finding.notes)
      print(SourceMgr::DK_Note, note);
    if (finding.fix)
      print(SourceMgr::DK_Note, *finding.fix);
  }
}

rt::Verdict verdictOf(const rt::Report &report, bool warningsAreErrors) {
  auto isFault = [](const rt::Finding &finding) {
    return classOf(finding.kind) != FindingClass::Incomplete;
  };
  return warningsAreErrors && any_of(report.findings, isFault) ? rt::Verdict::Error
                                                               : report.verdict();
}

std::string summarize(const rt::Report &report, bool warningsAreErrors) {
  uint64_t errors = count_if(report.findings, [](const rt::Finding &finding) {
    return rt::severityOf(finding.kind) == rt::Severity::Error;
  });
  uint64_t warnings = report.findings.size() - errors;
  rt::Verdict verdict = verdictOf(report, warningsAreErrors);
  std::string text = std::string(rt::name(verdict)) + ": ";
  if (errors)
    text += counted(errors, "error") + ", ";
  if (warnings)
    text += counted(warnings, "warning") + ", ";
  text += counted(report.stats.instructions, "instruction");
  text += formatv(" ({0} sync)", report.stats.syncInstructions);
  if (verdict == rt::Verdict::Clean)
    text += ", " + counted(report.stats.syncOpsNeverRun, "sync op") + " never ran" +
            ", an estimated " + counted(report.stats.cycles, "cycle");
  return text;
}

void printReport(const rt::Report &report, SourceMgr &sources, raw_ostream &os) {
  printFindings(report, sources, os);
  os << summarize(report) << '\n';
}

} // namespace hivm

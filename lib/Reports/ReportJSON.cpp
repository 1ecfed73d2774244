// A report as JSON. Scripts depend on every key here: add keys, and never change one.

#include "hivm/Reports/Reporting.h"

#include "Remarks.h"

using namespace llvm;

namespace hivm {

std::string jsonText(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

static json::Object toJSON(const rt::Location &location) {
  return json::Object{
      {"file", jsonText(location.file)}, {"line", location.line}, {"column", location.column}};
}

json::Object locationOf(const rt::Remark &remark) {
  json::Object location = toJSON(remark.location);
  if (remark.irLocation)
    location["ir"] = toJSON(*remark.irLocation);
  return location;
}

static json::Object toJSON(const rt::Remark &remark) {
  return json::Object{{"message", jsonText(remark.message)}, {"location", locationOf(remark)}};
}

static json::Object toJSON(const rt::Finding &finding) {
  json::Array locations{locationOf(finding.primary)}, notes, cores;
  for (const rt::Remark &note : finding.notes) {
    locations.push_back(locationOf(note));
    notes.push_back(toJSON(note));
  }
  for (rt::CoreId core : finding.cores)
    cores.push_back(json::Object{
        {"kind", jsonText(name(core.kind))}, {"block", core.block}, {"sub_block", core.subBlock}});
  json::Object object{{"kind", jsonText(rt::name(finding.kind))},
                      {"severity", jsonText(rt::name(rt::severityOf(finding.kind)))},
                      {"message", jsonText(finding.primary.message)},
                      {"count", finding.count},
                      {"locations", std::move(locations)},
                      {"notes", std::move(notes)},
                      {"cores", std::move(cores)}};
  if (finding.fix)
    object["fix"] = toJSON(*finding.fix);
  if (!finding.buffer.empty())
    object["buffer"] = jsonText(finding.buffer);
  return object;
}

static json::Object toJSON(const rt::Stats &stats) {
  json::Array pipes;
  for (const rt::PipeUse &use : stats.pipes)
    pipes.push_back(json::Object{{"core", jsonText(name(use.core))},
                                 {"pipe", jsonText(name(use.pipe))},
                                 {"busy", use.busy},
                                 {"stalled", use.stalled}});
  return json::Object{{"instructions", stats.instructions},
                      {"sync_instructions", stats.syncInstructions},
                      {"sync_ops_never_run", stats.syncOpsNeverRun},
                      {"cycles", stats.cycles},
                      {"pipes", std::move(pipes)}};
}

json::Object toJSON(const rt::Report &report, bool warningsAreErrors) {
  json::Array findings;
  for (const rt::Finding &finding : report.findings)
    findings.push_back(toJSON(finding));
  return json::Object{{"version", 1},
                      {"verdict", jsonText(rt::name(verdictOf(report, warningsAreErrors)))},
                      {"findings", std::move(findings)},
                      {"stats", toJSON(report.stats)}};
}

} // namespace hivm

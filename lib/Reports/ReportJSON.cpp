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

static json::Object fixOf(const RuledFinding &ruled) {
  json::Array edits;
  for (const Edit &edit : ruled.edits)
    edits.push_back(json::Object{{"file", jsonText(edit.file)},
                                 {"line", edit.line},
                                 {"removed", edit.removed},
                                 {"text", jsonText(edit.text)}});
  json::Object fix = toJSON(*ruled.finding.fix);
  fix["checked"] = ruled.isFixChecked;
  fix["edits"] = std::move(edits);
  return fix;
}

static json::Object toJSON(const RuledFinding &ruled) {
  const rt::Finding &finding = ruled.finding;
  json::Array locations{locationOf(finding.primary)}, notes, cores;
  for (const rt::Remark &note : finding.notes) {
    locations.push_back(locationOf(note));
    notes.push_back(toJSON(note));
  }
  for (rt::CoreId core : finding.cores)
    cores.push_back(json::Object{
        {"kind", jsonText(name(core.kind))}, {"block", core.block}, {"sub_block", core.subBlock}});
  json::Object object{{"kind", jsonText(rt::name(finding.kind))},
                      {"severity", jsonText(rt::name(ruled.severity))},
                      {"message", jsonText(finding.primary.message)},
                      {"count", finding.count},
                      {"locations", std::move(locations)},
                      {"notes", std::move(notes)},
                      {"cores", std::move(cores)}};
  if (finding.fix)
    object["fix"] = fixOf(ruled);
  for (auto [key, text] :
       {std::pair("buffer", &finding.buffer), std::pair("kernel", &ruled.subject.kernel),
        std::pair("target", &ruled.subject.target), std::pair("test", &ruled.subject.test)})
    if (!text->empty())
      object[key] = jsonText(*text);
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

json::Object toJSON(const Ruling &ruling) {
  auto findings = [&](Standing standing) {
    json::Array array;
    for (const RuledFinding &ruled : ruling.findings)
      if (ruled.standing == standing)
        array.push_back(toJSON(ruled));
    return array;
  };
  json::Object object{{"version", 1},
                      {"verdict", jsonText(rt::name(ruling.verdict()))},
                      {"outcome", jsonText(rt::name(ruling.outcome()))},
                      {"findings", findings(Standing::New)},
                      {"launches", ruling.launches},
                      {"stats", toJSON(ruling.stats)}};
  if (ruling.count(Standing::Known))
    object["known"] = findings(Standing::Known);
  if (ruling.count(Standing::Ignored))
    object["ignored"] = findings(Standing::Ignored);
  return object;
}

json::Object toJSON(const rt::Report &report, bool warningsAreErrors) {
  return toJSON(Ruling::of(report, warningsAreErrors));
}

} // namespace hivm

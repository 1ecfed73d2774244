// Reads a report back from its JSON, as which pytest's workers send it.

#include "hivm/Reports/Reporting.h"

#include "KindRows.h"

using namespace llvm;

namespace hivm::rt {

static bool fromJSON(const json::Value &value, Location &location, json::Path path) {
  json::ObjectMapper object(value, path);
  uint64_t line = 0, column = 0;
  if (!object || !object.map("file", location.file) || !object.map("line", line) ||
      !object.map("column", column))
    return false;
  location.line = line;
  location.column = column;
  return true;
}

/// Reads a location with its line of IR.
static bool readPlace(const json::Value &value, Remark &remark, json::Path path) {
  return fromJSON(value, remark.location, path) &&
         json::ObjectMapper(value, path).map("ir", remark.irLocation);
}

static bool fromJSON(const json::Value &value, Remark &remark, json::Path path) {
  json::ObjectMapper object(value, path);
  if (!object || !object.map("message", remark.message))
    return false;
  const json::Value *place = value.getAsObject()->get("location");
  return place && readPlace(*place, remark, path.field("location"));
}

static bool fromJSON(const json::Value &value, CoreId &core, json::Path path) {
  json::ObjectMapper object(value, path);
  std::string kind;
  if (!object || !object.map("kind", kind) || !object.map("block", core.block) ||
      !object.map("sub_block", core.subBlock))
    return false;
  core.kind = kind == name(CoreKind::Cube) ? CoreKind::Cube : CoreKind::Vector;
  return true;
}

static bool fromJSON(const json::Value &value, Finding &finding, json::Path path) {
  json::ObjectMapper object(value, path);
  std::string kind, severity;
  if (!object || !object.map("kind", kind) || !object.map("severity", severity) ||
      !object.map("message", finding.primary.message) || !object.map("count", finding.count) ||
      !object.map("notes", finding.notes) || !object.map("fix", finding.fix) ||
      !object.map("cores", finding.cores) || !object.mapOptional("buffer", finding.buffer))
    return false;
  const KindRow *row = find_if(kKindRows, [&](const KindRow &each) {
    return each.name == kind && name(severityOf(each.kind)) == severity;
  });
  if (row == std::end(kKindRows)) {
    path.field("kind").report("unknown kind of finding");
    return false;
  }
  finding.kind = row->kind;
  const json::Array *places = value.getAsObject()->getArray("locations");
  return places && !places->empty() &&
         readPlace(places->front(), finding.primary, path.field("locations"));
}

static bool fromJSON(const json::Value &value, Stats &stats, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("instructions", stats.instructions) &&
         object.map("sync_instructions", stats.syncInstructions) &&
         object.map("sync_ops_never_run", stats.syncOpsNeverRun) &&
         object.map("cycles", stats.cycles);
}

static bool fromJSON(const json::Value &value, Report &report, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("findings", report.findings) && object.map("stats", report.stats);
}

} // namespace hivm::rt

namespace hivm {

Expected<rt::Report> reportFromJSON(StringRef text) {
  return json::parse<rt::Report>(text, "report");
}

} // namespace hivm

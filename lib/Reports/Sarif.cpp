// Writes one run of SARIF, with a rule for each kind of finding.

#include "Sarif.h"

#include "KindRows.h"
#include "Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace hivm {

constexpr StringLiteral kRoot = "%SRCROOT%";

/// In a message, braces mark placeholders and `[text](target)` is a link.
static json::Object message(StringRef bytes) {
  bool mayLink = bytes.contains("](");
  std::string text;
  for (char c : jsonText(bytes)) {
    if (c == '{' || c == '}')
      text += c;
    else if (mayLink && (c == '[' || c == ']' || c == '\\'))
      text += '\\';
    text += c;
  }
  return json::Object{{"text", std::move(text)}};
}

static json::Object artifact(StringRef path) {
  std::string uri;
  for (char c : path)
    if (isAlnum(c) || StringRef("/-._~").contains(c))
      uri += c;
    else
      uri += "%" + toHex(StringRef(&c, 1));
  if (path.starts_with('/'))
    return json::Object{{"uri", "file://" + uri}};
  return json::Object{{"uri", std::move(uri)}, {"uriBaseId", kRoot}};
}

/// Our columns count bytes.
static int64_t columnInCodePoints(StringRef line, unsigned column) {
  auto continuesCharacter = [](char c) { return (c & 0xC0) == 0x80; };
  return column - count_if(line.take_front(column - 1), continuesCharacter);
}

/// `shown` is `at` with a relative path.
static json::Object location(const rt::Location &at, const rt::Location &shown,
                             const SourceTree &tree) {
  json::Object physical{{"artifactLocation", artifact(shown.file)}};
  if (at.line) {
    json::Object region{{"startLine", at.line}};
    if (at.column)
      region["startColumn"] = columnInCodePoints(tree.line(at), at.column);
    physical["region"] = std::move(region);
  }
  return json::Object{{"physicalLocation", std::move(physical)}};
}

static std::string hashOf(const Fingerprint &fingerprint) {
  std::string text = join_items('\n', fingerprint.kernel, fingerprint.target, fingerprint.kind,
                                join(fingerprint.lines, "\n"), join(fingerprint.files, "\n"));
  return utohexstr(xxh3_64bits(text), /*LowerCase=*/true, /*Width=*/16);
}

static json::Object fix(const RuledFinding &ruled) {
  json::Array replacements;
  for (const Edit &edit : ruled.edits)
    replacements.push_back(
        json::Object{{"deletedRegion", json::Object{{"startLine", edit.line},
                                                    {"startColumn", 1},
                                                    {"endLine", edit.line + edit.removed},
                                                    {"endColumn", 1}}},
                     {"insertedContent", json::Object{{"text", jsonText(edit.text)}}}});
  json::Object change{{"artifactLocation", artifact(ruled.edits.front().file)},
                      {"replacements", std::move(replacements)}};
  return json::Object{{"description", message(ruled.finding.fix->message)},
                      {"artifactChanges", json::Array{std::move(change)}}};
}

static json::Object result(const RuledFinding &ruled, const RuledFinding &relative,
                           const SourceTree &tree) {
  const rt::Finding &finding = ruled.finding, &shown = relative.finding;
  json::Object own = location(finding.primary.location, shown.primary.location, tree);
  if (!ruled.subject.kernel.empty())
    own["logicalLocations"] =
        json::Array{json::Object{{"name", jsonText(ruled.subject.kernel)}, {"kind", "function"}}};

  json::Array related;
  auto relate = [&](const rt::Remark &remark, const rt::Remark &inTree, StringRef prefix) {
    json::Object place = location(remark.location, inTree.location, tree);
    place["id"] = related.size();
    place["message"] = message((prefix + inTree.message).str());
    related.push_back(std::move(place));
  };
  for (auto [note, inTree] : zip_equal(finding.notes, shown.notes))
    relate(note, inTree, "");
  if (finding.fix)
    relate(*finding.fix, relative.shownFix(), "fix: ");

  json::Object properties{{"target", ruled.subject.target}};
  if (!ruled.subject.test.empty())
    properties["test"] = jsonText(ruled.subject.test);
  json::Object object{{"ruleId", StringRef(name(finding.kind))},
                      {"level", ruled.weight == rt::Verdict::Error ? "error" : "warning"},
                      {"message", message(shown.primary.message)},
                      {"locations", json::Array{std::move(own)}},
                      {"relatedLocations", std::move(related)},
                      {"occurrenceCount", finding.count},
                      {"properties", std::move(properties)}};
  if (!relative.edits.empty())
    object["fixes"] = json::Array{fix(relative)};
  return object;
}

static json::Array rules() {
  MapVector<StringRef, SmallVector<const KindRow *, 2>> byName;
  for (const KindRow &row : kKindRows)
    byName[row.name].push_back(&row);
  json::Array rules;
  for (const auto &[id, rows] : byName) {
    auto meanings = map_range(rows, [](const KindRow *row) { return StringRef(row->meaning); });
    rules.push_back(
        json::Object{{"id", id},
                     {"shortDescription", message(join(meanings, ", or "))},
                     {"defaultConfiguration",
                      json::Object{{"level", StringRef(name(severityOf(rows.front()->kind)))}}}});
  }
  return rules;
}

json::Object toSarif(const Ruling &ruling, ArrayRef<Fingerprint> fingerprints,
                     const SourceTree &tree, bool hasBaseline) {
  json::Array results;
  StringMap<unsigned> alike;
  Ruling relative = tree.relative(ruling);
  for (auto [ruled, shown, fingerprint] :
       zip_equal(ruling.findings, relative.findings, fingerprints)) {
    if (ruled.standing == Standing::Ignored)
      continue;
    json::Object object = result(ruled, shown, tree);
    std::string hash = hashOf(fingerprint);
    object["partialFingerprints"] =
        json::Object{{"lineText/v1", hash + ":" + utostr(++alike[hash])}};
    if (hasBaseline) {
      bool isKnown = ruled.standing == Standing::Known;
      object["baselineState"] = isKnown ? "unchanged" : "new";
      object["suppressions"] =
          isKnown ? json::Array{json::Object{{"kind", "external"}}} : json::Array();
    }
    results.push_back(std::move(object));
  }

  json::Object driver{{"name", "hivm-sync"}, {"version", HIVM_VERSION}, {"rules", rules()}};
  json::Object root{{"description", message("The root of the sources.")}};
  json::Object run{
      {"tool", json::Object{{"driver", std::move(driver)}}},
      {"originalUriBaseIds", json::Object{{kRoot, std::move(root)}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", std::move(results)},
      {"properties", json::Object{{"verdict", StringRef(rt::name(ruling.verdict()))}}}};
  return json::Object{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                                  "schemas/sarif-schema-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", json::Array{std::move(run)}}};
}

} // namespace hivm

// Fingerprints findings, and reads, writes and matches baselines. Users keep these files, so a
// finding's fingerprint must not change between releases.

#include "Baseline.h"

#include "Remarks.h"
#include "hivm/Findings/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace hivm {

constexpr int64_t kVersion = 1;
constexpr StringLiteral kVersionKey = "hivm_baseline";
constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

//===----------------------------------------------------------------------===//
// Fingerprints
//===----------------------------------------------------------------------===//

SmallVector<const rt::Remark *> placesOf(const rt::Finding &finding) {
  SmallVector<const rt::Remark *> places = {&finding.primary};
  for (const rt::Remark &note : finding.notes)
    if (none_of(places, [&](const rt::Remark *place) { return place->location == note.location; }))
      places.push_back(&note);
  return places;
}

/// Without what changes while the statement does not: its spacing, its comment, and the numbers
/// that MLIR's printer gives to values and locations.
static std::string essenceOf(StringRef line, StringRef file) {
  line.consume_front(kByteOrderMark);
  // In Python `//` divides.
  line =
      file.ends_with(".py") ? line.split(" #").first : line.split(" //").first.split(" loc(").first;
  std::string essence;
  for (line = line.trim(); !line.empty();) {
    if (isSpace(line.front())) {
      essence += ' ';
      line = line.ltrim();
    } else if (line.consume_front("%")) {
      StringRef name = line.take_while([](char c) { return isAlnum(c) || c == '_'; });
      line = line.drop_front(name.size());
      StringRef stem = name.rtrim("0123456789");
      essence += ("%" + (stem.empty() || stem.consume_back("_") ? stem : name)).str();
    } else {
      essence += line.front();
      line = line.drop_front();
    }
  }
  return jsonText(essence);
}

Fingerprint Fingerprint::of(const RuledFinding &ruled, const SourceTree &tree) {
  Fingerprint result{jsonText(ruled.subject.kernel), ruled.subject.target,
                     std::string(name(ruled.finding.kind))};
  for (const rt::Remark *place : placesOf(ruled.finding)) {
    // A dump often names Python files of another machine.
    bool usesIR = place->irLocation && tree.line(place->location).empty();
    const rt::Location &at = usesIR ? *place->irLocation : place->location;
    std::string essence = essenceOf(tree.line(at), at.file);
    result.lines.push_back(essence.empty() ? cat("line ", at.line) : essence);
    result.files.push_back(jsonText(tree.relative(at.file)));
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Whether every file in which the two differ is one that the entry names and that is gone.
static bool wasRenamed(const Fingerprint &entry, const Fingerprint &finding,
                       const SourceTree &tree) {
  return all_of(zip_equal(entry.files, finding.files), [&](auto files) {
    auto [before, now] = files;
    return before == now || !tree.exists(before);
  });
}

Baseline::Match Baseline::claim(const Fingerprint &finding, const SourceTree &tree,
                                Claims &claims) const {
  SmallVector<decltype(counts)::const_iterator> fitting;
  if (auto same = counts.find(finding); same != counts.end())
    fitting.push_back(same);
  auto withoutFiles = [](Fingerprint fingerprint) {
    fingerprint.files.clear();
    return fingerprint;
  };
  Fingerprint first = withoutFiles(finding);
  for (auto entry = counts.lower_bound(first);
       entry != counts.end() && withoutFiles(entry->first) == first; ++entry)
    if (wasRenamed(entry->first, finding, tree))
      fitting.push_back(entry);

  for (auto entry : fitting)
    if (uint64_t &claimed = claims[entry->first]; claimed < entry->second) {
      ++claimed;
      return Match::Known;
    }
  return fitting.empty() ? Match::None : Match::Surplus;
}

void Baseline::include(const Fingerprint &finding, const SourceTree &tree, Claims &claims) {
  if (claim(finding, tree, claims) == Match::Known)
    return;
  ++counts[finding];
  ++claims[finding];
}

uint64_t Baseline::size() const {
  return countUnclaimed({}, [](const Fingerprint &) { return true; });
}

uint64_t Baseline::countUnclaimed(const Claims &claims,
                                  function_ref<bool(const Fingerprint &)> isCounted) const {
  uint64_t unclaimed = 0;
  for (const auto &[entry, count] : counts)
    if (auto claimed = claims.find(entry); isCounted(entry))
      unclaimed += count - (claimed == claims.end() ? 0 : claimed->second);
  return unclaimed;
}

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

void Baseline::write(raw_ostream &os) const {
  json::OStream out(os, /*IndentSize=*/2);
  auto writeEntry = [&](const Fingerprint &entry, uint64_t count) {
    out.attribute("kind", entry.kind);
    out.attribute("kernel", entry.kernel);
    out.attribute("target", entry.target);
    out.attribute("count", count);
    out.attributeArray("places", [&] {
      for (auto [file, line] : zip_equal(entry.files, entry.lines))
        out.value(json::Object{{"file", file}, {"text", line}});
    });
  };
  out.object([&] {
    out.attribute(kVersionKey, kVersion);
    out.attributeArray("findings", [&] {
      for (const auto &[entry, count] : counts)
        out.object([&] { writeEntry(entry, count); });
    });
  });
  os << '\n';
}

namespace {
struct StoredPlace {
  std::string file, text;
};

struct StoredEntry {
  Fingerprint fingerprint;
  int64_t count = 1;
};

bool fromJSON(const json::Value &value, StoredPlace &place, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("file", place.file) && object.map("text", place.text);
}

bool fromJSON(const json::Value &value, StoredEntry &entry, json::Path path) {
  json::ObjectMapper object(value, path);
  Fingerprint &fingerprint = entry.fingerprint;
  std::vector<StoredPlace> places;
  if (!object || !object.map("kind", fingerprint.kind) ||
      !object.map("kernel", fingerprint.kernel) || !object.map("target", fingerprint.target) ||
      !object.mapOptional("count", entry.count) || !object.map("places", places))
    return false;
  for (StoredPlace &place : places) {
    fingerprint.files.push_back(std::move(place.file));
    fingerprint.lines.push_back(std::move(place.text));
  }
  if (entry.count >= 1 && entry.count <= INT32_MAX)
    return true;
  path.field("count").report("expected a count from 1 to 2147483647");
  return false;
}
} // namespace

/// LLVM's parser recurses once for each bracket.
static bool nestsTooDeep(StringRef text) {
  constexpr int kMaxDepth = 64;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    char c = text[i];
    if (c == '"')
      inString = !inString;
    else if (inString)
      i += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > kMaxDepth;
}

static Error cannotRead(StringRef name, const Twine &cause) {
  return createStringError("cannot read the baseline '" + name + "': " + cause);
}

Expected<Baseline> Baseline::parse(StringRef text, StringRef name) {
  std::string converted;
  if (ArrayRef bytes(text.data(), text.size());
      hasUTF16ByteOrderMark(bytes) && convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  text.consume_front(kByteOrderMark);
  if (nestsTooDeep(text))
    return cannotRead(name, "its brackets nest too deep");
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return cannotRead(name, "it is not JSON: " + toString(value.takeError()));

  const json::Object *object = value->getAsObject();
  std::optional<int64_t> version = object ? object->getInteger(kVersionKey) : std::nullopt;
  if (!version)
    return cannotRead(name, "it lacks the key '" + kVersionKey + "'; --write-baseline makes one");
  if (version != kVersion)
    return cannotRead(name,
                      cat("it has version ", *version, ", and this release reads ", kVersion));
  std::vector<StoredEntry> entries;
  json::Path::Root root("baseline");
  if (!json::ObjectMapper(*value, root).map("findings", entries))
    return cannotRead(name, toString(root.getError()));

  Baseline baseline;
  // A merge of two branches may list an entry twice.
  for (StoredEntry &entry : entries) {
    uint64_t &count = baseline.counts[std::move(entry.fingerprint)];
    count = std::max<uint64_t>(count, entry.count);
  }
  return baseline;
}

Expected<Baseline> Baseline::read(StringRef path) {
  if (sys::fs::get_file_type(path) == sys::fs::file_type::character_file)
    return cannotRead(path, "it is a device");
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return cannotRead(path, file.getError().message());
  return parse((*file)->getBuffer(), path);
}

} // namespace hivm

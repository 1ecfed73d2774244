// Finds the IR in a file or a log, without parsing it.

#include "Dumps.h"

#include "Text.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace hivm::syntax {
namespace {

constexpr StringLiteral kBanner = "// -----// IR Dump ";

StringRef firstLine(StringRef text) { return text.substr(0, text.find('\n')); }

StringRef span(const char *begin, const char *end) { return {begin, size_t(end - begin)}; }

/// Whether a line outside any op starts an op or an alias, rather than being a line of the log.
bool startsIR(StringRef line) {
  if (line.starts_with('#') || line.starts_with('!')) {
    StringRef name = line.drop_front().take_while(isNameChar);
    return !name.empty() && line.drop_front(1 + name.size()).ltrim().starts_with('=');
  }
  if (line.starts_with("{-#") || line == "}" || (line.starts_with('%') && line.contains(" = ")))
    return true;
  bool quoted = line.consume_front("\"");
  StringRef name = line.take_while(isNameChar);
  StringRef rest = line.drop_front(name.size());
  if (quoted)
    return name.contains('.') && rest.starts_with("\"(");
  rest = rest.ltrim();
  if (name == "module")
    return rest.empty() || rest.starts_with('{') || rest.starts_with('@') ||
           rest.starts_with("attributes");
  // A misspelt op must reach the parser: dropping it would check a different kernel.
  if (!name.empty() && rest.starts_with('@') && rest.contains('('))
    return true;
  if (!name.contains('.') || !isAlpha(name.front()) || rest.starts_with(':'))
    return name == "scope.scope";
  return name.ends_with(".func") || name.starts_with("hivm.hir.") || name == "memref.global" ||
         rest.starts_with('%') || rest.ends_with('{');
}

/// Whether a line goes on with the op before it, as in a signature that someone wrapped.
bool continuesOp(char previous, StringRef line) {
  return StringRef("=,<:").contains(previous) || line.starts_with("attributes {") ||
         line.starts_with("-> ") || line.starts_with(": ") || line.starts_with("= ") ||
         line.starts_with("(%") || line == "{" ||
         (line.starts_with("loc(") && line.ends_with(')') && !line.contains("): "));
}

/// Whether `rest` starts with the line of a diagnostic that points into the line above it.
bool startsWithCaret(StringRef rest) {
  StringRef line = firstLine(rest).trim();
  return line.starts_with('^') && line.find_first_not_of("^~") == StringRef::npos;
}

StringRef symbolName(StringRef line) {
  size_t at = line.starts_with('"') ? line.find("sym_name = \"") : line.find('@');
  if (at == StringRef::npos)
    return "";
  StringRef rest = line.drop_front(at).drop_until([](char c) { return c == '@' || c == '"'; });
  rest.consume_front("@");
  return rest.consume_front("\"") ? rest.split('"').first : rest.take_while(isNameChar);
}

/// Follows the brackets of one dump, line by line.
class DumpScanner {
public:
  explicit DumpScanner(Dump &dump) : dump(dump) {}

  /// Fills in the dump from `text`, which ends at the next banner.
  void scan(StringRef text) {
    const char *end = text.begin();
    for (StringRef rest = text; !rest.empty();) {
      auto [whole, after] = rest.split('\n');
      rest = after;
      StringRef line = whole.trim();
      if (line.empty() || line.starts_with("//"))
        continue;
      bool continues = end != text.begin() && continuesOp(last, line);
      if (braces == 0 && others == 0 && !continues && (!startsIR(line) || startsWithCaret(rest))) {
        // What looks like IR after a log's own lines is a diagnostic's quotation.
        if (dump.banner && !dump.empty())
          break;
        dump.noise.push_back(whole);
        continue;
      }
      scanLine(line, continues);
      end = whole.end();
    }
    dump.text = span(text.begin(), end);
    while (!dump.noise.empty() && dump.noise.back().begin() >= end)
      dump.noise.pop_back();
    // If the last line closes the function, an open parenthesis is a typo for the parser to find.
    if (braces > 0 || (others > 0 && lastLineIsOpen))
      dump.cut = end;
  }

private:
  void scanLine(StringRef line, bool continues) {
    int depth = braces + others;
    bool startsOp = !continues && !StringRef("#!{})^").contains(line.front());
    bool startsModule = startsOp && depth == 0 &&
                        (line.starts_with("module") || line.starts_with("builtin.module") ||
                         line.starts_with("\"builtin.module\""));
    if (startsModule) {
      dump.isModule = true;
    } else if (startsOp && (depth == 0 || depth == moduleDepth)) {
      dump.definitions.push_back({symbolName(line), line});
      definitionDepth = depth;
      inDefinition = true;
    }

    int othersBefore = others;
    scanBrackets(line);
    lastLineIsOpen = others > othersBefore || last != '}';
    if (startsModule)
      moduleDepth = braces + others;
    if (inDefinition) {
      Definition &definition = dump.definitions.back();
      definition.text = span(definition.text.begin(), line.end());
      inDefinition = braces + others > definitionDepth;
    }
  }

  void scanBrackets(StringRef line) {
    for (const char *next = line.begin(), *end = line.end(); next != end; ++next) {
      switch (*next) {
      case '{':
        ++braces;
        break;
      case '}':
        braces -= braces > 0;
        break;
      case '(':
      case '[':
        ++others;
        break;
      case ')':
      case ']':
        others -= others > 0;
        break;
      case '"':
        next += literalLength(span(next, end)) - 1;
        break;
      case '/':
        if (span(next, end).starts_with("//")) {
          last = span(line.begin(), next).rtrim().back();
          return;
        }
        break;
      case '<':
        // `dense<64> : tensor<1xi32>` is an attribute, which bufferized IR still has.
        if (StringRef seen = span(line.begin(), next);
            seen.consume_back("tensor") && !seen.ends_with("> : "))
          noteTensor(seen.end());
        break;
      default:
        break;
      }
    }
    last = line.back();
  }

  void noteTensor(const char *position) {
    if (!dump.tensor)
      dump.tensor = position;
    if (inDefinition && !dump.definitions.back().tensor)
      dump.definitions.back().tensor = position;
  }

  Dump &dump;
  int braces = 0, others = 0;
  int moduleDepth = 0, definitionDepth = 0;
  bool inDefinition = false, lastLineIsOpen = false;
  /// The last character of IR so far.
  char last = '}';
};

/// The length of the start of `line` that equals `prefix` but for its numbers, or 0.
size_t matchPrefix(StringRef line, StringRef prefix) {
  StringRef rest = line;
  while (!prefix.empty() && !rest.empty()) {
    if (isDigit(prefix.front()) && isDigit(rest.front())) {
      prefix = prefix.drop_while(isDigit);
      rest = rest.drop_while(isDigit);
    } else if (prefix.front() == ' ' || rest.front() == ' ') {
      // Numbers are often padded.
      prefix = prefix.ltrim(' ');
      rest = rest.ltrim(' ');
    } else if (prefix.front() == rest.front()) {
      prefix = prefix.drop_front();
      rest = rest.drop_front();
    } else {
      break;
    }
  }
  return prefix.empty() ? line.size() - rest.size() : 0;
}

void blankPrefixes(MutableArrayRef<char> text, StringRef prefix) {
  if (prefix.empty())
    return;
  for (StringRef rest(text.data(), text.size()); !rest.empty(); rest = rest.split('\n').second)
    blank(text.slice(rest.begin() - text.data(), matchPrefix(firstLine(rest), prefix)));
}

/// Reads `After GraphSyncSolver (hivm-graph-sync-solver) ('func.func' operation: @f) //----- //`.
void readBanner(StringRef banner, Dump &dump) {
  auto [when, rest] = banner.drop_front(kBanner.size()).split(' ');
  dump.before = when == "Before";
  dump.passFailed = rest.contains(" Failed");
  auto [title, scope] = rest.split(" ('");
  StringRef flag = title.split('(').second.split(')').first;
  dump.pass = flag.empty() ? title.split(' ').first : flag;
  if (dump.pass.empty())
    dump.pass = kUnknownPass;
  if (scope.split('\'').first.ends_with(".func"))
    dump.subject = symbolName(scope);
}

/// Whether a last line that lacks its line end is one with which MLIR ends a dump.
bool canEndDump(StringRef line) {
  return line.ends_with('}') ||
         (line.ends_with(')') && (line.starts_with('#') || line.starts_with('}')) && line != "})");
}

/// Location aliases follow the module, so a dump can be cut after its last brace.
bool lacksLocationAlias(StringRef text) {
  StringSet<> defined, used;
  for (size_t at = text.find("#loc"); at != StringRef::npos; at = text.find("#loc", at + 1)) {
    StringRef name = text.drop_front(at + 1).take_while(isNameChar);
    StringRef rest = text.drop_front(at + 1 + name.size());
    (rest.starts_with(" = ") ? defined : used).insert(name);
  }
  return any_of(used.keys(), [&](StringRef name) { return !defined.contains(name); });
}

/// The dump in `text`, which comes before the first of `others`. People who cut a dump out of a log
/// often start below its banner.
std::optional<Dump> findDumpWithoutBanner(StringRef text, ArrayRef<Dump> others) {
  Dump dump{.pass = kUnknownPass, .banner = text.begin()};
  DumpScanner(dump).scan(text);
  // The rest of a function that starts above the cut is no dump, nor is the compiler's input.
  auto isWhole = [](const Definition &definition) {
    return !definition.name.empty() && (definition.text.ltrim('"').starts_with("func.func") ||
                                        definition.text.ltrim('"').starts_with("memref.global"));
  };
  if (dump.definitions.empty() || dump.cut || dump.tensor ||
      dump.text.contains("global_kernel = ") || !all_of(dump.definitions, isWhole))
    return std::nullopt;

  auto sharesFunction = [](const Dump &a, const Dump &b) {
    return any_of(a.definitions, [&](const Definition &own) {
      return is_contained(map_range(b.definitions, std::mem_fn(&Definition::name)), own.name);
    });
  };
  // If each function goes through several passes in turn, the next banner is of another pass.
  const Dump &next = others.front();
  bool isNested =
      others.size() > 1 && others[1].pass != next.pass && sharesFunction(next, others[1]);
  if (!dump.isModule && !next.isModule && !isNested && !sharesFunction(dump, next)) {
    dump.pass = next.pass;
    dump.before = next.before;
  }
  return dump;
}

} // namespace

std::vector<Dump> findDumps(std::string &storage) {
  StringRef text = storage;
  std::vector<Dump> dumps;
  std::vector<StringRef> bannerLines;
  for (size_t at = text.find(kBanner); at != StringRef::npos; at = text.find(kBanner, at)) {
    size_t lineStart = text.rfind('\n', at) + 1;
    StringRef banner = firstLine(text.drop_front(at));
    // A comment that quotes a banner is not one.
    if (!text.slice(lineStart, at).ltrim().starts_with("//")) {
      readBanner(banner, dumps.emplace_back());
      dumps.back().banner = banner.begin();
      bannerLines.push_back(text.slice(lineStart, at + banner.size() + 1));
    }
    at += banner.size();
  }

  if (dumps.empty()) {
    DumpScanner(dumps.emplace_back()).scan(text);
    return dumps;
  }

  const char *counted = text.begin(), *lastIR = nullptr;
  unsigned line = 1;
  for (auto [i, dump] : enumerate(dumps)) {
    line += span(counted, dump.banner).count('\n');
    counted = dump.banner;
    dump.line = line;
    dump.textLine = line + 1;
    if (lastIR) {
      StringRef between = span(lastIR, dump.banner);
      dump.followsError = between.contains("[ERROR]") || between.contains(": error: ");
    }

    bool isLast = i + 1 == dumps.size();
    StringRef body = span(bannerLines[i].end(), isLast ? text.end() : bannerLines[i + 1].begin());
    blankPrefixes({storage.data() + (body.begin() - text.begin()), body.size()},
                  span(bannerLines[i].begin(), dump.banner).rtrim());
    DumpScanner(dump).scan(body);
    lastIR = dump.text.end();
    bool stopsMidLine = lastIR == text.end() && !canEndDump(dump.text.rsplit('\n').second.trim());
    if (dump.empty() || (isLast && (stopsMidLine || lacksLocationAlias(dump.text))))
      dump.cut = dump.text.empty() ? dump.banner : dump.text.end();
  }

  StringRef head = span(text.begin(), bannerLines.front().begin());
  blankPrefixes({storage.data(), head.size()}, span(head.end(), dumps.front().banner).rtrim());
  if (std::optional<Dump> first = findDumpWithoutBanner(head, dumps))
    dumps.insert(dumps.begin(), std::move(*first));
  return dumps;
}

} // namespace hivm::syntax

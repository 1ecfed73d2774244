// Work on MLIR text that comes before parsing or after printing.

#include "Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace hivm::syntax {

constexpr char kEscape = '\033';

/// Where lines end with LF, a lone CR is a progress bar's, and no editor counts it as a line.
static void unifyLineEnds(std::string &text) {
  if (StringRef(text).rtrim().contains('\n'))
    std::erase(text, '\r');
  else
    std::ranges::replace(text, '\r', '\n');
}

/// A log that was captured from a terminal has its control sequences, such as ESC [ 1;31 m.
static std::string withoutColours(StringRef text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    auto [before, rest] = text.split(kEscape);
    plain += before;
    if (rest.consume_front("[") || rest.consume_front("(")) {
      rest = rest.drop_while([](char c) { return c >= '0' && c <= '?'; });
      rest = rest.drop_front(!rest.empty() && isAlpha(rest.front()));
    }
    text = rest;
  }
  return plain;
}

Expected<std::string> decode(std::string bytes) {
  if (hasUTF16ByteOrderMark(ArrayRef(bytes.data(), bytes.size()))) {
    std::string utf8;
    // A file that was cut short may end in half a character.
    if (!convertUTF16ToUTF8String(ArrayRef(bytes.data(), bytes.size() & ~size_t(1)), utf8))
      return createStringError("it starts as UTF-16 but is not valid UTF-16");
    bytes = std::move(utf8);
  }
  StringRef mark = "\xEF\xBB\xBF";
  if (StringRef(bytes).starts_with(mark))
    bytes.erase(0, mark.size());
  if (StringRef(bytes).contains('\r'))
    unifyLineEnds(bytes);
  if (StringRef(bytes).contains(kEscape))
    return withoutColours(bytes);
  return bytes;
}

size_t literalLength(StringRef rest) {
  if (rest.starts_with("//"))
    return std::min(rest.find('\n'), rest.size());
  if (!rest.starts_with('"'))
    return 0;
  size_t i = 1;
  for (; i < rest.size() && rest[i] != '\n'; ++i) {
    if (rest[i] == '"')
      return i + 1;
    if (rest[i] == '\\' && i + 1 < rest.size() && rest[i + 1] != '\n')
      ++i;
  }
  return i;
}

void blank(MutableArrayRef<char> text) {
  for (char &c : text)
    if (c != '\n')
      c = ' ';
}

/// The length of the name that starts `rest`, with its sigil if it has one.
static size_t nameLength(StringRef rest) {
  const char *end = rest.begin() + 1;
  while (end != rest.end() && isNameChar(*end))
    ++end;
  return end - rest.begin();
}

std::string rewriteTokens(StringRef text, RewriteRule rule) {
  std::string out, replacement;
  out.reserve(text.size());
  const char *copied = text.begin();
  for (const char *next = text.begin(); next != text.end();) {
    char c = *next;
    StringRef rest(next, text.end() - next);
    if (c == '%' || c == '@' || c == '^') {
      next += nameLength(rest);
    } else if (c == '/') {
      next += std::max<size_t>(literalLength(rest), 1);
    } else if (c != '"' && c != '#' && !isAlpha(c)) {
      ++next;
    } else if (size_t replaced = rule(rest, replacement)) {
      out.append(copied, next).append(replacement);
      copied = next += replaced;
    } else {
      next += c == '"' ? literalLength(rest) : nameLength(rest);
    }
  }
  out.append(copied, text.end());
  return out;
}

namespace {
/// What a piece of text amounts to once its aliases are written out.
struct ExpandedSize {
  uint64_t depth = 0;
  uint64_t bytes = 0;
};
} // namespace

/// Whether what follows the word `array` may give it elements of `index`, whose width MLIR's parser
/// asks for without a check.
static bool mayHoldIndices(StringRef rest) {
  rest = rest.ltrim();
  if (!rest.consume_front("<"))
    return false;
  rest = rest.ltrim();
  return rest.starts_with("index") || rest.starts_with('!');
}

std::optional<TextFault> findParserHazard(StringRef text, InputLimits limits) {
  // An affine expression recurses once for each operator, but in far smaller frames.
  constexpr uint64_t kOperatorsPerLevel = 8;
  StringMap<ExpandedSize> aliases;
  ExpandedSize body, *current = &body;
  uint64_t operators = 0;
  SmallVector<char> open;

  for (const char *next = text.begin(); next != text.end();) {
    const char *token = next;
    StringRef rest(next, text.end() - next);
    char c = *next++;
    uint64_t reach = 0;
    switch (c) {
    case '"':
    case '/':
      next = token + std::max<size_t>(literalLength(rest), 1);
      if (open.empty() && StringRef(token, next - token) == "\"builtin.module\"")
        current = &body;
      break;
    case '<':
      if (rest.starts_with("<="))
        break;
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      open.push_back(c);
      reach = open.size();
      break;
    case '>':
    case ')':
    case ']':
    case '}':
      if (!open.empty() && (c != '>' || open.back() == '<'))
        open.pop_back();
      break;
    case '-':
      if (rest.starts_with("->")) {
        ++next;
        break;
      }
      [[fallthrough]];
    case '+':
    case '*':
      reach = open.size() + ++operators / kOperatorsPerLevel;
      break;
    case ',':
    case '=':
    case ':':
      operators = 0;
      break;
    case '#':
    case '!': {
      StringRef name = rest.take_front(nameLength(rest));
      next = name.end();
      if (open.empty() && rest.drop_front(name.size()).ltrim().starts_with('=')) {
        current = &aliases[name];
      } else if (auto alias = aliases.find(name); alias != aliases.end()) {
        reach = open.size() + alias->second.depth;
        // Uses in the program share one attribute; only an alias of aliases can multiply.
        if (current != &body)
          current->bytes += alias->second.bytes;
      }
      break;
    }
    default:
      if (!isAlpha(c))
        break;
      StringRef word = rest.take_front(nameLength(rest));
      next = word.end();
      if (word == "array" && mayHoldIndices(rest.drop_front(word.size())))
        return TextFault{token, "an array holds integers or floats of a stated width, such as i64"};
      if (word == "mod" || word == "floordiv" || word == "ceildiv")
        reach = open.size() + ++operators / kOperatorsPerLevel;
      else if (open.empty() && (word == "module" || word.contains('.')))
        current = &body;
    }
    current->depth = std::max(current->depth, reach);
    current->bytes += next - token;
    if (reach > limits.maxNesting)
      return TextFault{token,
                       formatv("nesting is deeper than the limit of {0}; --max-nesting raises it",
                               limits.maxNesting)};
    if (current != &body && current->bytes > limits.maxBytes)
      return TextFault{token, formatv("this alias stands for more than the limit of {0} bytes; "
                                      "--max-input-bytes raises it",
                                      limits.maxBytes)};
  }
  return std::nullopt;
}

} // namespace hivm::syntax

// Lays out inserted lines, and widens each change to whole lines.

#include "Splices.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hivm::syntax {

static StringRef between(const char *begin, const char *end) {
  return {begin, size_t(end - begin)};
}

Splices::Splices(StringRef file, StringRef text) : file(file), text(text) {
  for (StringRef each : split(text, '\n'))
    lineStarts.push_back(each.data() ? each.begin() : text.end());
}

StringRef Splices::line(unsigned number) const {
  return between(lineStarts[number - 1], text.end()).split('\n').first;
}

unsigned Splices::lineAt(const char *position) const {
  return upper_bound(lineStarts, position) - lineStarts.begin();
}

std::pair<StringRef, StringRef> Splices::marginsOf(StringRef statement) const {
  return {between(line(lineAt(statement.begin())).begin(), statement.begin()),
          between(statement.end(), line(lineAt(statement.end())).end())};
}

std::string Splices::indentLike(StringRef statement, StringRef lines) const {
  StringRef indent = marginsOf(statement).first.take_while(isSpace);
  std::string indented;
  for (StringRef each : split(lines.rtrim('\n'), '\n'))
    indented += (indent + each + "\n").str();
  return indented;
}

void Splices::replace(StringRef part, std::string with) {
  splices.push_back({part.begin(), part.end(), splices.size(), std::move(with)});
}

void Splices::insertBefore(StringRef statement, StringRef lines) {
  StringRef before = marginsOf(statement).first;
  if (before.trim().empty())
    replace(before.take_front(0), indentLike(statement, lines));
  else
    replace(statement.take_front(0), "\n" + indentLike(statement, lines));
}

void Splices::insertAfter(StringRef statement, StringRef lines) {
  StringRef after = marginsOf(statement).second;
  if ((after.trim().empty() || after.ltrim().starts_with("//")) && after.end() != text.end())
    replace({after.end() + 1, 0}, indentLike(statement, lines));
  else
    replace(after.take_front(0), "\n" + indentLike(statement, lines));
}

void Splices::erase(StringRef statement) {
  auto [before, after] = marginsOf(statement);
  bool isAlone = before.trim().empty() && after.trim().empty() && after.end() != text.end();
  replace(isAlone ? between(before.begin(), after.end() + 1) : statement, "");
}

std::vector<Edit> Splices::toEdits() {
  sort(splices, [](const Splice &a, const Splice &b) {
    return std::tie(a.begin, a.end, a.order) < std::tie(b.begin, b.end, b.order);
  });
  std::vector<Edit> edits;
  for (auto next = splices.begin(); next != splices.end();) {
    Edit edit{file.str(), lineAt(next->begin)};
    const char *begin = lineStarts[edit.line - 1], *done = begin, *end = begin;
    for (; next != splices.end() && lineAt(next->begin) <= lineAt(end); ++next) {
      edit.text += between(done, std::max(done, next->begin)).str() + next->text;
      done = std::max(done, next->end);
      unsigned last = lineAt(done);
      bool endsLine =
          done == lineStarts[last - 1] && (edit.text.empty() || edit.text.back() == '\n');
      end = endsLine ? done : last < lineStarts.size() ? lineStarts[last] : text.end();
    }
    edit.text += between(done, end);
    if (!edit.text.empty() && edit.text.back() != '\n')
      edit.text += '\n';
    edit.removed = end == begin ? 0 : lineAt(end - 1) - edit.line + 1;
    edits.push_back(std::move(edit));
  }
  return edits;
}

std::string applyEdits(StringRef text, ArrayRef<Edit> edits) {
  // A byte order mark stays in front.
  std::string result(text.take_front(text.find_first_not_of("\xEF\xBB\xBF")));
  text = text.substr(result.size());
  StringRef lineEnd = text.split('\n').first.ends_with('\r') ? "\r\n" : "\n";
  unsigned line = 1;
  auto takeUpTo = [&](unsigned end) {
    size_t length = 0;
    for (; line < end; ++line)
      length = std::min(text.find('\n', length), text.size() - 1) + 1;
    StringRef taken = text.take_front(length);
    text = text.substr(length);
    return taken;
  };
  for (const Edit &edit : edits) {
    result += takeUpTo(edit.line);
    takeUpTo(edit.line + edit.removed);
    result += join(to_vector(split(edit.text, '\n')), lineEnd);
  }
  return result + text.str();
}

} // namespace hivm::syntax

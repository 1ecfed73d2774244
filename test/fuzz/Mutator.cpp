// Mutates IR by tokens and lines, so that many more inputs get past the parser than with bytes.

#include "llvm/ADT/StringExtras.h"

#include <random>

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

using llvm::ArrayRef;
using llvm::StringRef;

namespace {

/// Words that can stand in for each other.
const std::vector<StringRef> kFamilies[] = {
    {"0", "1", "2", "3", "7", "8", "16", "33", "64", "-1", "65536", "2147483648",
     "4611686018427387904", "9223372036854775807", "-9223372036854775807", "?"},
    {"i1",  "i4",  "i8",  "i16",      "i32",      "i64",           "i128",
     "i7",  "i0",  "ui8", "si32",     "index",    "f16",           "bf16",
     "f32", "f64", "f80", "f8E4M3FN", "f4E2M1FN", "vector<2xf32>", "complex<f32>"},
    {"gm", "ub", "cbuf", "ca", "cb", "cc", "ssbuf", "zero"},
    {"PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3", "PIPE_FIX", "PIPE_ALL",
     "PIPE_V2", "PIPE_NUM", "PIPE_UNASSIGNED"},
    {"EVENT_ID0", "EVENT_ID1", "EVENT_ID7", "EVENT_ID4294967295"},
    {"CUBE", "VECTOR", "CUBE_OR_VECTOR", "CUBE_AND_VECTOR"},
    {"AIC", "AIV", "MIX", "AIC_OR_AIV"},
    {"Ascend910B1", "Ascend910_9589"},
    {"true", "false"}};

/// Names, numbers and single characters. A shape such as `4x8xf32` falls into its sizes and type.
std::vector<StringRef> tokenize(StringRef text) {
  std::vector<StringRef> tokens;
  auto isName = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  while (!text.empty()) {
    char c = text.front();
    bool afterSize = !tokens.empty() && (llvm::isDigit(tokens.back()[0]) || tokens.back() == "?");
    size_t length = 1;
    if (llvm::isDigit(c))
      length = text.take_while(llvm::isDigit).size();
    else if ((isName(c) || StringRef("%@#!").contains(c)) && !(c == 'x' && afterSize))
      length += text.drop_front().take_while(isName).size();
    tokens.push_back(text.take_front(length));
    text = text.drop_front(length);
  }
  return tokens;
}

class Mutator {
public:
  Mutator(StringRef text, unsigned seed) : text(text), tokens(tokenize(text)), random(seed) {}

  std::string mutate() {
    StringRef token = pickWord(), line = around(token, "\n", "\n");
    switch (random() % 10) {
    case 0:
      return replace(line, "");
    case 1:
      return replace(line.take_front(0), around(pickWord(), "\n", "\n").str() + "\n");
    case 2:
      return dropOrRepeatItem(token);
    case 3:
      return replaceEverywhere(token, relativeOf(token));
    case 4:
    case 5:
    case 6:
      return mutateType();
    default:
      return replace(token, relativeOf(token));
    }
  }

private:
  StringRef pick(ArrayRef<StringRef> choices) { return choices[random() % choices.size()]; }

  StringRef pickWhere(llvm::function_ref<bool(StringRef)> fits) {
    StringRef token = pick(tokens);
    for (int tries = 0; tries < 200 && !fits(token); ++tries)
      token = pick(tokens);
    return token;
  }

  StringRef pickWord() {
    return pickWhere([](StringRef token) { return token.size() > 1 || llvm::isDigit(token[0]); });
  }

  /// A word of the same family, or else one from the text that starts alike.
  StringRef relativeOf(StringRef token) {
    if (llvm::isDigit(token[0]))
      return pick(kFamilies[0]);
    for (ArrayRef<StringRef> family : kFamilies)
      if (llvm::is_contained(family, token))
        return pick(family);
    return pickWhere([&](StringRef other) { return other != token && other[0] == token[0]; });
  }

  /// The stretch around `token` that lies between one of `opening` and one of `closing`.
  StringRef around(StringRef token, StringRef opening, StringRef closing) const {
    size_t at = token.begin() - text.begin();
    return text.slice(text.find_last_of(opening, at) + 1, text.find_first_of(closing, at));
  }

  std::string replace(StringRef part, StringRef with) const {
    size_t at = part.begin() - text.begin();
    return (text.take_front(at) + with + text.drop_front(at + part.size())).str();
  }

  std::string replaceEverywhere(StringRef part, StringRef with) const {
    return llvm::join(llvm::split(text, part), with);
  }

  /// Works on an item of a list, such as an operand, a type or a dimension.
  std::string dropOrRepeatItem(StringRef token) {
    StringRef item = around(token, "([{,\n", ")]},:\n");
    if (random() % 2)
      return replace(item, (item + "," + item).str());
    bool hasComma = item.end() != text.end() && *item.end() == ',';
    return replace({item.begin(), item.size() + hasComma}, "");
  }

  /// Changes one type wherever it is spelt, so that definitions and uses still agree.
  std::string mutateType() {
    StringRef keyword = pickWhere([](StringRef t) { return t == "memref" || t == "vector"; });
    StringRef rest(keyword.begin(), text.end() - keyword.begin());
    int depth = 0;
    StringRef type = rest.take_until([&](char c) {
      depth += (c == '<') - (c == '>');
      return c == '\n' || (c == '>' && depth == 0);
    });
    if (!type.contains('<'))
      return text.str();
    Mutator inner(type, random());
    StringRef part = inner.pickWord(), shape = type.split('<').second;
    switch (random() % 6) {
    case 0:
      return replaceEverywhere(
          type, inner.replace(shape.take_front(0), (pick(kFamilies[0]) + "x").str()));
    case 1:
      return replaceEverywhere(type, inner.replace(shape.take_front(shape.find('x') + 1), ""));
    default:
      return replaceEverywhere(type, inner.replace(part, relativeOf(part)));
    }
  }

  StringRef text;
  std::vector<StringRef> tokens;
  std::minstd_rand random;
};

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t maxSize, unsigned seed) {
  if (size == 0 || seed % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  return Mutator({data, size}, seed).mutate().copy(data, maxSize);
}

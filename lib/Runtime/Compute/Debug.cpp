// A kernel's own prints and assertions.

#include "Execution.h"

#include <charconv>

using namespace hivm;
using namespace hivm::rt;

static std::string format(ElementType type, uint64_t bits, bool hex) {
  char text[32];
  char *end = std::end(text);
  if (hex)
    return "0x" + std::string(text, std::to_chars(text, end, bits, 16).ptr);
  if (type == ElementType::F64)
    return {text, std::to_chars(text, end, decodeFloat(type, bits)).ptr};
  if (isFloat(type))
    return {text, std::to_chars(text, end, float(decodeFloat(type, bits))).ptr};
  return isSignedInteger(type) ? std::to_string(decodeInteger(type, bits)) : std::to_string(bits);
}

/// Nests brackets as NumPy does. An element that is garbage or was not computed shows as `?`.
static std::string format(const Dense &values, const Dense &marks, bool hex) {
  if (values.empty())
    return "[]";
  std::string text;
  for (int64_t i = 0, count = values.count(); i < count; ++i) {
    auto brackets = [&](int64_t at, char bracket) {
      for (unsigned d = 0; d < values.rank; ++d)
        if (at % (values.sizes[d] * values.strides[d]) == 0)
          text += bracket;
    };
    text += i ? ", " : "";
    brackets(i, '[');
    text += marks.load(i) & ~kSubBlock ? "?" : format(values.type, values.load(i), hex);
    brackets(i + 1, ']');
  }
  return text;
}

void rt::compute(const sem::Debug &op, Execution &run) {
  const auto &[argument, prefix, asserts, hex] = op;
  Array array = run.operand(argument);
  Dense values = Dense::of(array, array.type), marks = marksOf(array);
  if (array.memory)
    *marks.data<Marks>() = run.instruction.scalarMarks;
  if (!asserts) {
    std::string gap = prefix.empty() || prefix.ends_with(' ') ? "" : " ";
    return run.instruction.print(prefix + gap + format(values, marks, hex) + "\n");
  }
  run.checkUse(run.state.marks | (array.memory ? marks.load(0) : 0), "the condition");
  for (int64_t i = 0, count = values.count(); i < count; ++i)
    if (!(marks.load(i) & ~kSubBlock) &&
        !convert(values.load(i), values.type, ElementType::I1, {.saturates = true}))
      return run.instruction.report(FindingKind::DeviceAssert,
                                    "assertion failed" +
                                        (array.rank ? " at element " + std::to_string(i) : "") +
                                        (prefix.empty() ? "" : ": " + prefix));
}

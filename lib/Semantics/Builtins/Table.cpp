// Finds the description of a builtin's row.

#include "Descriptions.h"

#include <algorithm>

namespace hivm::sem::cce {

namespace {

void setControl(Call &call) {
  uint64_t difference = uint64_t(call["value"]) ^ initialValueOf(Setting::Control);
  call.d.add(Assignment{{Register::Control}, ~uint64_t(0), int64_t(difference)});
}

void setAtomicType(Call &call, ElementType type) {
  call.d.add(Assignment{{Register::Control},
                        Control::kAtomicType,
                        int64_t(Control::atomic(AtomicOp::Add, type).bits)});
}

struct Row {
  std::string_view name;
  void (*describe)(Call &call);
};

using enum ElementType;
using enum Function;
using enum Lanewise::Input;

constexpr Row kRows[] = {
#define HIVM_INSTRUCTION(name, form, core, description, parameters)                                \
  {#name #form, [](Call &call) { description; }},
#define HIVM_SCALAR(...)
#define HIVM_LACKING(...)
#include "hivm/cce/builtins.def"
#include "hivm/cce/builtins3510.def"
};

} // namespace

} // namespace hivm::sem::cce

namespace hivm::sem {

Decoded decodeBuiltin(const Spelling &spelling) {
  auto name = spelling.attribute<std::string>(cce::kRowAttribute);
  // An op of IR has a dialect, and may carry any attribute.
  if (name.empty() || !name.starts_with(spelling.op))
    return std::nullopt;
  const cce::Row *row = std::ranges::find(cce::kRows, name, &cce::Row::name);
  if (row == std::end(cce::kRows))
    return std::nullopt;
  auto describe = [row](Describer &d) {
    cce::Call call(d);
    row->describe(call);
  };
  return Meaning{describe, Moves()};
}

} // namespace hivm::sem

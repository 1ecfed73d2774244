// Finds an op's decoder. This is the only place that looks at the name of an op.

#include "Decoders.h"

namespace hivm::sem {

static Decoded decodeByName(const Spelling &spelling) {
  if (Decoded builtin = decodeBuiltin(spelling))
    return builtin;
  constexpr std::string_view kDialect = "hivm.hir.";
  std::string_view name = spelling.op;
  if (name.starts_with(kDialect))
    name.remove_prefix(kDialect.size());
  if (name.empty())
    return std::nullopt;

#define HIVM_OP(op, decoder, modelled)                                                             \
  if (name == (op))                                                                                \
    return decoder(spelling);
#include "Ops.def"
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value)                              \
  if (name == std::string_view(op))                                                                \
    return decodeElementwise(spelling, Function::function);
#include "hivm/Semantics/Elementwise.def"
  return std::nullopt;
}

Meaning decode(const Spelling &spelling) {
  Decoded decoded = decodeByName(spelling);
  Meaning meaning = decoded ? std::move(*decoded) : asDeclared(spelling);
  meaning.operands = spelling.operands;
  meaning.isBuiltin = spelling.attribute<int64_t>(kBuiltinAttribute);
  return meaning;
}

void describe(const Meaning &meaning, const Target &target, Operands &operands,
              Description &description) {
  description.clear();
  Describer describer(meaning, target, operands, description);
  meaning.describe(describer);
}

Meaning asDeclared(const Spelling &spelling, bool indexesGM) {
  std::vector<DeclaredPhase> phases(spelling.declared.begin(), spelling.declared.end());
  auto describe = [=, slots = spelling.all("sync_related_args")](Describer &d) {
    for (unsigned slot : slots)
      d.fault(d.integer(slot) != -1, FindingKind::Incomplete,
              [] { return "has events inside it that are not modelled"; });
    for (unsigned index = 0; index < phases.size(); ++index) {
      Pipe pipe = phases[index].pipe;
      if (index && phases[index - 1].pipe != pipe)
        d.add(Order{phases[index - 1].pipe, pipe});
      d.on(pipe, [&](Work &work) {
        work.phase = index;
        work.isModelled = 0;
        work.continues = index > 0;
        for (auto [operand, kind] : phases[index].accesses) {
          Touch &touch = d.touch(work, d.operand(operand), kind);
          if (indexesGM && touch.region.space == Space::GM)
            touch.reach = Reach::Unknown;
        }
      });
    }
  };
  return {describe, UnknownValues(), true};
}

} // namespace hivm::sem

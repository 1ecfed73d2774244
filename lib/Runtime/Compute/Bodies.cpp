// What the makers of kernels share.

#include "Bodies.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

std::string_view rt::mnemonicOf(const Site &site) {
  return std::string_view(site.op).substr(site.op.rfind('.') + 1);
}

std::vector<unsigned> rt::operandsNamed(const Site &site, std::string_view name) {
  std::vector<unsigned> found;
  for (unsigned index = 0; index < site.operands.size(); ++index)
    if (site.operands[index].name == name)
      found.push_back(index);
  return found;
}

unsigned rt::operandNamed(const Site &site, std::string_view name) {
  return site.findOperand(name).value();
}

unsigned rt::rankOf(const Site &site, unsigned operand) {
  return site.operands[operand].rank.value_or(0);
}

bool rt::areAlike(const Site &site, std::span<const unsigned> operands) {
  return std::ranges::all_of(operands, [&](unsigned index) {
    const Operand &operand = site.operands[index], &first = site.operands[operands[0]];
    return operand.rank && operand.rank == first.rank && operand.type == first.type;
  });
}

std::optional<unsigned> rt::axisOf(int64_t axis, unsigned rank) {
  if (axis < -int64_t(rank) || axis >= rank)
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

bool rt::isPermutation(std::span<const int64_t> order, unsigned rank) {
  static constexpr std::array<int64_t, kMaxRank> identity = {0, 1, 2, 3, 4, 5, 6, 7};
  return std::ranges::is_permutation(order, std::span(identity).first(rank));
}

void InitialFill::check(Execution &run) const {
  if (requested && run.integer(condition, 1))
    run.instruction.report(FindingKind::Incomplete,
                           "init_out_buffer on " + run.instruction.site->op +
                               " is not modelled; use a stage in which it has become a vbrc");
}

Atomic Atomic::named(std::string_view kind) {
  static constexpr std::pair<std::string_view, Atomic> kinds[] = {
      {"add", {"vadd"}}, {"fadd", {"vadd"}},       {"max", {"vmax"}},
      {"min", {"vmin"}}, {"umax", {"vmax", true}}, {"umin", {"vmin", true}},
      {"and", {"vand"}}, {"or", {"vor"}},          {"xor", {"vxor"}}};
  for (auto [name, atomic] : kinds)
    if (name == kind)
      return atomic;
  return {};
}

std::optional<Atomic> Atomic::fromControl(uint64_t control, const Array &to) {
  // Bits 6 to 8 give the type, with 0 for off, and bits 9 and 10 the op.
  if ((control >> 6 & 7) == 0 || !to.buffer || to.buffer->space() != Space::GM)
    return std::nullopt;
  static constexpr std::string_view kinds[] = {"add", "max", "min", ""};
  return named(kinds[control >> 9 & 3]);
}

void Atomic::update(Execution &run, const Array &to, const Array &from, const Array &marks) const {
  if (run.mixed()) {
    Dense merged = marksOf(to);
    apply("vor", merged, merged, marks);
    run.mark(to, merged);
  }
  ElementType type = isUnsigned ? unsignedOf(to.type) : to.type;
  apply(op, to.as(type), to.as(type), from.type == to.type ? from.as(type) : from);
}

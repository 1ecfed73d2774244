// The kinds of atomic write, and their place in the control register.

#include "Decoders.h"

#include <algorithm>

namespace hivm::sem {

namespace {
struct AtomicRow {
  std::string_view name;
  std::optional<Function> function;
  AtomicOp family;
};
} // namespace

// Triton takes the maximum of floats as a signed maximum or an unsigned minimum of their bits, by
// their sign, and builds locks from the two exchanges.
constexpr AtomicRow kAtomics[] = {
    {"add", Function::Add, AtomicOp::Add},       {"max", Function::Max, AtomicOp::Max},
    {"min", Function::Min, AtomicOp::Min},       {"umax", Function::Max, AtomicOp::Min},
    {"umin", Function::Min, AtomicOp::Max},      {"and", Function::And, AtomicOp::And},
    {"or", Function::Or, AtomicOp::Or},          {"xor", Function::Xor, AtomicOp::Xor},
    {"xchg", std::nullopt, AtomicOp::Exchange},  {"cas", std::nullopt, AtomicOp::Exchange},
    {"unknown", std::nullopt, AtomicOp::Unknown}};

std::optional<Function> functionOf(AtomicOp op) { return kAtomics[size_t(op)].function; }
std::string_view name(AtomicOp op) { return kAtomics[size_t(op)].name; }

AtomicClass atomicClassOf(AtomicOp op, ElementType type) {
  return {kAtomics[size_t(op)].family, unsignedOf(type)};
}

AtomicOp atomicNamed(std::string_view name) {
  if (name == "fadd")
    return AtomicOp::Add;
  const AtomicRow *found =
      std::find_if(kAtomics, std::end(kAtomics) - 1, [&](const AtomicRow &row) {
        return std::ranges::equal(name, row.name, {},
                                  [](unsigned char letter) { return char(std::tolower(letter)); });
      });
  return AtomicOp(found - kAtomics);
}

/// By their code, from 1. The code after them, which the chip lacks, stands for any type.
constexpr std::array kAtomicTypes = {ElementType::F32, ElementType::F16, ElementType::I16,
                                     ElementType::I32, ElementType::I8,  ElementType::BF16};

static size_t indexOf(ElementType type) {
  return std::ranges::find(kAtomicTypes, unsignedOf(type), unsignedOf) - kAtomicTypes.begin();
}

bool Control::hasAtomics(ElementType type) { return indexOf(type) < kAtomicTypes.size(); }

Control Control::atomic(AtomicOp op, std::optional<ElementType> type) {
  uint64_t code = 1 + (type ? indexOf(*type) : kAtomicTypes.size());
  return {code << 6 | std::min<uint64_t>(uint64_t(op), 3) << 9};
}

std::optional<AtomicOp> Control::atomicOp() const {
  if (!(bits & kAtomicType))
    return std::nullopt;
  auto op = AtomicOp((bits & kAtomicOp) >> 9);
  return op <= AtomicOp::Min ? op : AtomicOp::Unknown;
}

std::optional<ElementType> Control::atomicType() const {
  uint64_t index = ((bits & kAtomicType) >> 6) - 1;
  return index < kAtomicTypes.size() ? std::optional(kAtomicTypes[index]) : std::nullopt;
}

} // namespace hivm::sem

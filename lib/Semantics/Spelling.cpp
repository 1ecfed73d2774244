// Reads the operands and keywords of an op.

#include "Decoders.h"

#include <algorithm>

namespace hivm {

std::optional<Rounding> roundingNamed(std::string_view name) {
  using enum Rounding;
  return sem::lookUp<Rounding>(name, {{"rint", NearestEven},
                                      {"round", NearestAway},
                                      {"floor", Down},
                                      {"ceil", Up},
                                      {"trunc", TowardZero},
                                      {"truncwithoverflow", TowardZero},
                                      {"odd", Odd}});
}

namespace sem {

bool Spelling::hasMarker(std::string_view name) const {
  return attribute<int64_t>(name) || attribute<int64_t>(cat("hivm.", name));
}

std::optional<unsigned> Spelling::find(std::string_view name) const {
  auto found = std::ranges::find(operands, name, &Operand::name);
  return found == operands.end() ? std::nullopt : std::optional<unsigned>(found - operands.begin());
}

std::vector<unsigned> Spelling::all(std::string_view name) const {
  std::vector<unsigned> found;
  for (unsigned index = 0; index < operands.size(); ++index)
    if (operands[index].name == name)
      found.push_back(index);
  return found;
}

bool Spelling::areAlike(std::span<const unsigned> indices) const {
  return std::ranges::all_of(indices, [&](unsigned index) {
    const Operand &operand = operands[index], &first = operands[indices[0]];
    return operand.rank && operand.rank == first.rank && operand.type == first.type;
  });
}

std::optional<unsigned> axisOf(int64_t axis, unsigned rank) {
  if (axis < -int64_t(rank) || axis >= rank)
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

bool isPermutation(std::span<const int64_t> order, unsigned rank) {
  static constexpr std::array<int64_t, kMaxRank> identity = {0, 1, 2, 3, 4, 5, 6, 7};
  return std::ranges::is_permutation(order, std::span(identity).first(rank));
}

} // namespace sem
} // namespace hivm

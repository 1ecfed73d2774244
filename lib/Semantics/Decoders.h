// The functions that decode ops, and what they share.

#pragma once

#include "Describer.h"

namespace hivm::sem {

/// Absent if the operands fit no form of the op.
using Decoded = std::optional<Meaning>;

#define HIVM_OP(op, decoder, modelled) Decoded decoder(const Spelling &spelling);
#include "Ops.def"

Decoded decodeElementwise(const Spelling &spelling, Function function);
Decoded decodeHistogram(const Spelling &spelling);
/// Absent unless the op is a row of builtins.def.
Decoded decodeBuiltin(const Spelling &spelling);

/// Touches the operands as the op's definition declares, and poisons what it writes. A routine that
/// `indexesGM` takes an operand there as a base address.
Meaning asDeclared(const Spelling &spelling, bool indexesGM = false);

/// An axis that may count from the end; absent if it is out of range.
std::optional<unsigned> axisOf(int64_t axis, unsigned rank);
bool isPermutation(std::span<const int64_t> order, unsigned rank);
/// From "add", "umax" and so on, in either case.
AtomicOp atomicNamed(std::string_view name);

/// The value that a table gives to a keyword.
template <typename T>
std::optional<T> lookUp(std::string_view keyword,
                        std::initializer_list<std::pair<std::string_view, T>> table) {
  for (const auto &[name, value] : table)
    if (name == keyword)
      return value;
  return std::nullopt;
}

/// `init_out_buffer` fills the whole allocation first, on a pipe that a later pass picks.
class InitialFill {
public:
  explicit InitialFill(const Spelling &spelling)
      : requested(spelling.attribute<int64_t>("init_out_buffer")),
        condition(spelling.find("init_condition")) {}

  /// Before the op's work.
  void refuse(Describer &describer) const;
  /// A run has stopped being complete by then, but a proof and the inserter need a bound.
  void bound(Describer &describer, Work &work, const Region &destination) const;

private:
  bool requested;
  std::optional<unsigned> condition;
};

} // namespace hivm::sem

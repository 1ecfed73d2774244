// The state of a core that an instruction sees as it was at issue, so that it needs no flags.

#pragma once

#include "hivm/Semantics/Computation.h"

#include <compare>

namespace hivm::sem {

struct Register {
  enum Kind : uint8_t {
    Control,
    /// The library's: the half of L0 that the next step of a product takes.
    NextHalf,
    /// The library's: 1 while the unit-flag group `index` has fallen back to plain flags.
    FallenBack,
    /// One that only builtins use. `index` is a `cce::Setting`.
    Setting,
  };

  Kind kind;
  int64_t index = 0;

  auto operator<=>(const Register &) const = default;
};

/// The fields of the control register.
struct Control {
  /// Bits 6 to 8 give the type of atomic writes to GM, with 0 for off, and bits 9 and 10 the op.
  static constexpr uint64_t kAtomicType = 7 << 6, kAtomicOp = 3 << 9;

  uint64_t bits = 0;

  /// Without a type, it suits any.
  static Control atomic(AtomicOp op, std::optional<ElementType> type);
  /// Whether a DMA can combine elements of `type` in GM.
  static bool hasAtomics(ElementType type);

  /// Absent while writes are plain.
  std::optional<AtomicOp> atomicOp() const;
  std::optional<ElementType> atomicType() const;
  /// Bit 60 hands saturation over from the instruction, and bit 48 then turns it off.
  bool floatsSaturate(bool requested) const {
    return bits >> 60 & 1 ? !(bits >> 48 & 1) : requested;
  }
};

} // namespace hivm::sem

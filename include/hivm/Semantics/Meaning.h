// The one meaning of each op: decoded once from its spelling, then described for given operands.

#pragma once

#include "hivm/Semantics/Description.h"
#include "hivm/Semantics/Spelling.h"

#include <functional>

namespace hivm::sem {

/// What an engine knows of one issue of an op. A description depends on nothing but its answers.
class Operands {
public:
  /// Whether every answer is a number.
  virtual bool areNumbers() const = 0;

  /// A scalar operand. An `i1` is 0 or 1.
  virtual Int integer(unsigned operand) = 0;
  /// The lowest bit of a counter, or 0 if it is -1. This is asked only of numbers.
  virtual Int parity(unsigned operand) { return integer(operand) % 2 * (integer(operand) != -1); }
  virtual Int size(unsigned operand, unsigned dim) = 0;
  virtual Int stride(unsigned operand, unsigned dim) = 0;
  /// The memory that a view lies in. An argument of the kernel is in GM, whatever its type says.
  virtual Space space(unsigned operand) = 0;
  /// Whether its type names that memory.
  virtual bool hasSpace(unsigned operand) = 0;
  /// Whether it has an address in that memory, and is no buffer of its own from `memref.alloc`.
  virtual bool isPlanned(unsigned operand) { return true; }
  /// The two parts of a view's address in bits, modulo `unit`, which is a power of two: that of
  /// its buffer, and the offset from there.
  virtual Int baseModulo(unsigned operand, int64_t unit) = 0;
  virtual Int offsetModulo(unsigned operand, int64_t unit) = 0;
  /// An engine that does not follow registers answers 0.
  virtual uint64_t read(Register which) { return 0; }

protected:
  ~Operands() = default;
};

class Describer;

struct Meaning {
  std::function<void(Describer &)> describe;
  Computation computation;
  /// Whether it only goes by what the op's definition declares.
  bool isDeclared = false;

  std::vector<Spelling::Operand> operands;
  /// One instruction of the chip, from C++, and no routine of the library that could fall back.
  bool isBuiltin = false;
};

/// The attribute that makes an op a builtin.
inline constexpr std::string_view kBuiltinAttribute = "builtin";

/// An op that is unknown, or whose operands fit no form of it, goes by its declared phases. The
/// result refers to the names of the operands.
Meaning decode(const Spelling &spelling);

/// Replaces the contents of `description`.
void describe(const Meaning &meaning, const Target &target, Operands &operands,
              Description &description);

/// The pipe of a plain copy between two memories, if there is one.
std::optional<Pipe> copyPipe(Space from, Space to);

/// The slots of a product's `sync_related_args` that come after its flags from and to MTE2.
inline constexpr unsigned kCounterSlot = 4, kFirstHalfSlot = 5, kNumProductSlots = 7;

} // namespace hivm::sem

// What an instruction computes from its regions. Numbers here are the indices of operands.

#pragma once

#include "hivm/Semantics/ElementType.h"

#include <string>
#include <variant>
#include <vector>

namespace hivm::sem {

enum class Function : uint8_t {
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value) function,
#include "hivm/Semantics/Elementwise.def"
};

/// The types that a function takes. `Folding` is `Numbers`, for a function that reductions use.
enum class Domain : uint8_t { Numbers, Folding, Floats, Integers, Unsigned, Bits };
/// `Slow` is the rate of exp.
enum class Rate : uint8_t { Fast, Slow };

Domain domainOf(Function function);
bool appliesTo(Function function, ElementType type);

/// How an atomic write combines with what is in memory.
enum class AtomicOp : uint8_t {
  Add,
  Max,
  Min,
  UnsignedMax,
  UnsignedMin,
  And,
  Or,
  Xor,
  Exchange,
  CompareExchange,
  Unknown,
};

/// Absent for the exchanges and `Unknown`.
std::optional<Function> functionOf(AtomicOp op);
inline bool isUnsigned(AtomicOp op) {
  return op == AtomicOp::UnsignedMax || op == AtomicOp::UnsignedMin;
}
/// "add" and so on.
std::string_view name(AtomicOp op);

/// Two atomic writes give the same result in either order if these are equal.
struct AtomicClass {
  AtomicOp op = AtomicOp::Unknown;
  ElementType type = ElementType::I8;

  auto operator<=>(const AtomicClass &) const = default;
};
AtomicClass atomicClassOf(AtomicOp op, ElementType type);

/// Its results are poisoned.
struct UnknownValues {};

/// The description's moves are all that it does.
struct Moves {};

struct Elementwise {
  Function function;
  std::vector<unsigned> sources;
  unsigned result;
  /// Those that the sources are taken as.
  std::vector<ElementType> types;
};

struct Cast {
  unsigned source, result;
  ElementType from;
  Rounding rounding;
  bool saturates;
  /// The control register may overrule `saturates`.
  bool narrowsFloat;
};

struct WideProduct {
  std::array<unsigned, 2> sources;
  ElementType type;
  /// Each result, and the half that it gets.
  std::vector<std::pair<unsigned, Function>> results;
};

struct Range {
  unsigned result;
  std::optional<unsigned> offset;
  std::vector<unsigned> steps;
};

/// One bit for each dimension.
using Axes = unsigned;

struct Reduction {
  /// A reduction to an extreme value and its position.
  struct Extreme {
    bool largest, firstOfEqual;
  };
  unsigned source;
  std::vector<unsigned> results;
  std::optional<unsigned> indices;
  Axes axes;
  std::variant<Function, Extreme> kind;
};

struct Scan {
  unsigned source, result;
  std::vector<unsigned> axes;
  Function function;
  bool reverse;
};

struct Sort {
  unsigned source;
  std::vector<unsigned> results;
  unsigned axis;
  bool descending;
};

struct Gather {
  unsigned source, indices, result, axis;
};

struct MaskedGather {
  unsigned source, mask, result, count;
};

struct Histogram {
  unsigned source;
  std::optional<unsigned> mask;
  unsigned bins;
};

/// A transfer between `local` and the elements of `global` that `index` names.
struct Indexed {
  enum class Kind : uint8_t { Load, Store, Atomic };
  Kind kind;
  unsigned global, local, index;
  std::optional<unsigned> mask = {};
  /// For a load, what an element that is left out gets. For an atomic, what it expects to find.
  std::optional<unsigned> other = {};
  /// For an atomic, where the old values go.
  std::optional<unsigned> result = {};
};

struct Fixpipe {
  std::optional<unsigned> scale;
  bool relu, quantizes;
};

struct Product {
  /// How a factor lies in L1.
  struct Factor {
    unsigned operand;
    std::optional<unsigned> scales;
    /// Whether k runs along its rows, as for a plain A or a transposed B.
    bool depthIsColumns;
    /// What its bytes hold, if that is not what its type says.
    std::optional<ElementType> format;
  };
  /// The elements along k that share a scale.
  static constexpr int64_t kScaleGroup = 32;

  std::array<Factor, 2> factors;
  std::optional<unsigned> bias;
  unsigned sum, initializes;
  bool roundsToHF32;
};

struct Debug {
  unsigned argument;
  std::string prefix;
  bool asserts, hex;
};

using Computation =
    std::variant<UnknownValues, Moves, Elementwise, Cast, WideProduct, Range, Reduction, Scan, Sort,
                 Gather, MaskedGather, Histogram, Indexed, Fixpipe, Product, Debug>;

} // namespace hivm::sem

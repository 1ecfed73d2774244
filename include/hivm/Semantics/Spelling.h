// An op as a front end spells it, with nothing of MLIR.

#pragma once

#include "hivm/Semantics/ElementType.h"
#include "hivm/Target/Target.h"

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace hivm::sem {

/// An enum is its case name as printed, a type its printed form, and a unit or boolean 0 or 1.
using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// `otherwise` if it is absent or of another type.
template <typename T>
T findAttribute(const Attributes &attributes, std::string_view name, T otherwise) {
  auto found = attributes.find(name);
  const T *value = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
  return value ? *value : otherwise;
}

/// What an op's definition says that it does on one pipe. An op with no description is taken at
/// this word.
struct DeclaredPhase {
  struct Access {
    unsigned operand;
    AccessKind kind;
  };
  Pipe pipe = Pipe::S;
  std::vector<Access> accesses;
};

struct Spelling {
  struct Operand {
    /// The op definition's name for it. The members of a variadic operand share one.
    std::string_view name;
    ElementType type;
    /// Absent for a scalar.
    std::optional<unsigned> rank;
  };

  /// Such as "hivm.hir.vadd".
  std::string_view op;
  std::vector<Operand> operands;
  const Attributes &attributes;
  std::span<const DeclaredPhase> declared;

  template <typename T>
  T attribute(std::string_view name, T otherwise = {}) const {
    return findAttribute(attributes, name, std::move(otherwise));
  }
  /// A unit attribute, with or without the dialect's prefix.
  bool hasMarker(std::string_view name) const;

  std::optional<unsigned> find(std::string_view name) const;
  /// An operand that the op always has.
  unsigned operand(std::string_view name) const { return find(name).value(); }
  std::vector<unsigned> all(std::string_view name) const;

  /// 0 for a scalar.
  unsigned rankOf(unsigned index) const { return operands[index].rank.value_or(0); }
  ElementType typeOf(unsigned index) const { return operands[index].type; }
  /// Whether all of `indices` are views of one rank and one element type.
  bool areAlike(std::span<const unsigned> indices) const;
};

} // namespace hivm::sem

// The vocabulary in which a builtin is described.

#pragma once

#include "../Decoders.h"
#include "hivm/Semantics/Builtins.h"

namespace hivm::sem::cce {

inline constexpr int64_t kFractalBytes = kFractalRows * kBlockBytes;

constexpr int64_t perBlock(ElementType type) { return 8 * kBlockBytes / bitWidth(type); }
constexpr int64_t countOf(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t alignUp(int64_t value, int64_t unit) { return countOf(value, unit) * unit; }
/// `count` bits of a packed word.
constexpr int64_t fieldOf(uint64_t word, int first, int count) {
  return int64_t(word >> first & ((uint64_t(1) << count) - 1));
}

struct Dimension {
  int64_t size, stride;
};
/// The elements that lie at these steps from `offset` elements after `start`.
Region shaped(Region start, std::initializer_list<Dimension> dimensions, int64_t offset = 0);
/// A fixed address, which has to be a multiple of the type's size.
Region fixed(Space space, int64_t byte, ElementType type);
/// A matrix that is one part. `stored` has its rows first, and then its columns in any dimensions.
Matrix matrixOf(const Region &stored);
inline Matrix constant(ElementType type, uint64_t bits) {
  return {.type = type, .elsewhere = bits};
}

/// One call of a builtin. It gives the arguments by the names that they have in builtins.def.
class Call {
public:
  explicit Call(Describer &describer) : d(describer) {}

  Describer &d;

  bool has(std::string_view name) const { return find(name).has_value(); }
  unsigned indexOf(std::string_view name) const { return find(name).value(); }
  ElementType typeOf(std::string_view name) const { return d.meaning.operands[indexOf(name)].type; }

  int64_t operator[](std::string_view name) { return d.integer(indexOf(name)).raw(); }
  /// An argument that some forms lack.
  int64_t optional(std::string_view name, int64_t otherwise = 0) {
    return has(name) ? (*this)[name] : otherwise;
  }
  /// An argument whose field is narrower than its type. A larger one is a fault, and counts as 0.
  int64_t atMost(std::string_view name, int64_t limit);
  uint64_t read(Setting setting) {
    return d.operands.read(registerOf(setting)) ^ initialValueOf(setting);
  }

  /// The element that a pointer names, or a scalar.
  Region at(std::string_view name) { return d.operand(indexOf(name)); }
  Region at(std::string_view name, ElementType type) { return at(name).as(type); }
  /// Says that a pointer has another alignment than its memory usually asks for.
  void aligns(std::string_view name, int64_t bytes) {
    alignments.emplace_back(indexOf(name), bytes);
  }

  template <typename... Parts>
  void refuse(FindingKind kind, const Parts &...parts) {
    d.add(Fault{kind, cat(parts...)});
  }

  /// Whether L0A holds columns of fractals, as L1 does. A cube of that kind loads windows of a
  /// matrix, and has forms of its own for most builtins.
  bool loadsWindows() const { return !d.chip.hasFractalLoads; }
  /// For a form that such a cube lacks.
  bool refusesOlderForm() {
    if (loadsWindows())
      refuse(FindingKind::Incomplete, "is not modelled in this form for ", d.target.arch);
    return loadsWindows();
  }

  /// Touches both regions, and copies one to the other.
  void move(Work &work, const Region &to, const Region &from);
  /// Touches the parts of the sources and of the result, and computes them.
  void compute(Work &work, Arithmetic arithmetic, AccessKind write = AccessKind::Write);
  /// Says that the work touches bytes that its data chooses, from the pointer `start` on.
  void touchByData(Work &work, const Region &start, AccessKind kind);
  /// Adds the work, unless it does nothing, with the faults of its addresses.
  void issue(Work work);
  void issue(Pipe pipe, Arithmetic arithmetic, Effort effort = {});

private:
  std::optional<unsigned> find(std::string_view name) const;
  void checkAlignment(const Region &region);

  std::vector<std::pair<unsigned, int64_t>> alignments;
};

} // namespace hivm::sem::cce

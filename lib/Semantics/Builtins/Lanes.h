// Which lanes a vector instruction works on, and where those lie in its operands.

#pragma once

#include "Call.h"

namespace hivm::sem::cce {

inline constexpr int64_t kBlocksPerRepeat = 8;

constexpr int64_t perRepeat(ElementType type) { return kBlocksPerRepeat * perBlock(type); }

/// Where an operand has its lanes. Strides are in elements.
struct Layout {
  Region start;
  int64_t lanesPerBlock, blockStride, repeatStride;

  /// By the call's `<name>BlockStride` and `<name>RepeatStride`.
  static Layout strided(Call &call, std::string_view name, ElementType type);
  /// With the lanes of a repeat side by side.
  static Layout dense(const Region &start, int64_t repeatStride) {
    return {start, 1, 1, repeatStride};
  }
  /// The same element in every lane.
  static Layout uniform(const Region &start) { return {start, 1, 0, 0}; }

  bool isLinear() const { return lanesPerBlock == 1 || blockStride == lanesPerBlock; }
  int64_t positionOf(int64_t lane) const {
    return lane / lanesPerBlock * blockStride + lane % lanesPerBlock;
  }
};

class ActiveLanes {
public:
  /// Those that the mask turns on, with `width` in a repeat.
  static ActiveLanes masked(Call &call, int64_t width);
  static ActiveLanes all(int64_t repeats, int64_t width);
  /// All of them, unless the mask is a count. That then counts the whole instruction.
  static ActiveLanes unmasked(Call &call, int64_t width);
  /// The mask's count, if it is one. The call's repeats still count then, for a few builtins.
  static std::optional<int64_t> countOf(Call &call);

  int64_t repeats = 0, width = 0;

  int64_t count() const;
  /// One lane for each `group`, which is on if any of those is.
  ActiveLanes folded(int64_t group) const;
  /// The operands, cut into parts of the same shapes.
  std::vector<Matrix> of(std::span<const Layout> layouts) const;
  Matrix of(const Layout &layout) const { return std::move(of({&layout, 1}).front()); }

private:
  struct Run {
    int64_t firstRepeat, repeats, first, end;
  };
  std::vector<Run> runs;
};

} // namespace hivm::sem::cce

// The bits that an access touches on one path, and whether two accesses share any.

#pragma once

#include "Facts.h"
#include "Model.h"

namespace hivm::model {

/// Runs of `run` bits, repeated along `repeats`, from the bit `base + start`.
struct SymbolicFootprint {
  struct Repetition {
    int64_t count;
    int64_t stride;

    bool operator==(const Repetition &) const = default;
    friend llvm::hash_code hash_value(const Repetition &repeat) {
      return llvm::hash_combine(repeat.count, repeat.stride);
    }
  };
  /// Negative if it could be any.
  int64_t buffer = -1;
  /// The part of the offset that the path leaves open.
  TermId base = kZero;
  int64_t start = 0;
  int64_t run = 0;
  llvm::SmallVector<Repetition, 2> repeats;
  /// It lies within these, whatever `base` is.
  int64_t begin = -kInfinity;
  int64_t end = kInfinity;

  /// From the first bit to just after the last.
  int64_t extent() const;
  bool mayShareBuffer(const SymbolicFootprint &other) const {
    return buffer == other.buffer || buffer < 0 || other.buffer < 0;
  }
  bool operator==(const SymbolicFootprint &) const = default;
};

inline bool conflict(const SymbolicAccess &a, const SymbolicAccess &b) {
  if (a.kind != b.kind)
    return true;
  return a.kind == AccessKind::Atomic ? a.atomic != b.atomic : a.kind != AccessKind::Read;
}

/// At least what the access touches. Absent if that is nothing.
std::optional<SymbolicFootprint> possibleFootprint(const SymbolicAccess &access, Terms &terms,
                                                   FactSolver &solver);

/// At most what the access touches, given the values of its terms. Absent if that may be nothing.
std::optional<SymbolicFootprint>
sureFootprint(const SymbolicAccess &access,
              llvm::function_ref<std::optional<int64_t>(TermId)> valueOf);

enum class Overlap : uint8_t { No, Maybe, Yes };

/// `carrier` is the outermost loop around `earlier` that has begun an iteration since, or null.
Overlap overlap(const SymbolicFootprint &earlier, const SymbolicFootprint &later,
                const ModelLoop *carrier, const Terms &terms);

/// Numbers footprints, so that states stay small and compare fast.
class FootprintTable {
public:
  unsigned intern(const SymbolicFootprint &footprint);
  const SymbolicFootprint &operator[](unsigned id) const { return footprints[id]; }

private:
  std::deque<SymbolicFootprint> footprints;
  std::unordered_multimap<size_t, unsigned> byHash;
};

} // namespace hivm::model

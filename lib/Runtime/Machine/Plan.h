// A site's description, kept for every issue with the same sizes. An issue then only adds
// addresses.

#pragma once

#include "Footprint.h"
#include "Support.h"
#include "hivm/Semantics/Meaning.h"

namespace hivm::rt {

/// A touch whose bytes are worked out, relative to the first element of its operand.
struct PlannedTouch {
  enum Kind : uint8_t {
    Empty,
    /// One footprint, whatever the address.
    Simple,
    /// It takes a view to find its bytes.
    General,
  };
  Kind kind;
  /// Null for a fixed place.
  const Operand *operand;
  const sem::Touch *touch;
  /// Those of the operand.
  int64_t elementBytes;
  /// Those of a simple touch.
  Footprint footprint;
  int64_t span;
};

struct PlannedWork {
  const sem::Work *work;
  /// In the order of the work's.
  std::span<const PlannedTouch> touches;
  /// If no data or marks are followed, its simple touches are all that it does.
  bool isPlain;
};

struct Plan : Counted<Plan> {
  sem::Description description;
  /// One for each `Work` of the description, in order.
  std::vector<PlannedWork> works;
  std::vector<PlannedTouch> touches;

  /// The bits of the site's words, and the registers, that the description has asked about.
  struct Condition {
    unsigned word;
    int64_t mask, value;
  };
  std::vector<Condition> conditions;
  std::vector<std::pair<sem::Register, uint64_t>> registers;

  /// Fills in `works` and `touches` for a new description.
  void layOut(const Site &site);
};

} // namespace hivm::rt

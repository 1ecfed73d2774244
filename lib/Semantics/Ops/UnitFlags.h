// How a product or a fixpipe chooses its unit flag.

#pragma once

#include "../Decoders.h"

namespace hivm::sem {

/// The id of the flags that later libraries set when they cannot use a unit flag.
inline constexpr int kFallbackEventId = 7;

class UnitFlagChoice {
public:
  explicit UnitFlagChoice(const Spelling &spelling) : conditions(spelling.all("unit_flag_cond")) {
    for (const std::string &mode : spelling.attribute<std::vector<std::string>>("unit_flag_mode"))
      modes.push_back({mode.starts_with("ENABLED"), mode == "ENABLED_WITH_UPDATE"});
    if (spelling.attributes.contains("unit_flag_group_id"))
      fallback = {Register::FallenBack, spelling.attribute<int64_t>("unit_flag_group_id")};
  }

  struct Mode {
    Int waits, updates;
  };

  /// The first mode whose condition holds.
  Mode evaluate(Describer &d) const {
    Mode chosen = {0, 0};
    for (size_t index = modes.size(); index-- > 0;) {
      Int holds = index < conditions.size() ? d.integer(conditions[index]) : 1;
      chosen = {select(holds, modes[index].waits, chosen.waits),
                select(holds, modes[index].updates, chosen.updates)};
    }
    return chosen;
  }

  /// Only an op with a group comes from a library that can fall back to plain flags.
  std::optional<Register> fallback;

private:
  std::vector<Mode> modes;
  std::vector<unsigned> conditions;
};

/// The first `columns` of all the rows of a tile in L0C, whose unit flags an op takes together.
inline Region unitsOf(const Tile<Region> &tile, Int columns) {
  if (tile.blocks.sizes[1].is(1))
    return tile.blocks;
  return tile.blocks.slice(1, 0, ceilDiv(columns, tile.blockWidth()));
}

inline void setAndAwait(Describer &d, Pipe source, Pipe destination, Int id) {
  d.add(FlagAction{FlagAction::Set, source, destination, id});
  d.add(FlagAction{FlagAction::Wait, source, destination, id});
}

} // namespace hivm::sem

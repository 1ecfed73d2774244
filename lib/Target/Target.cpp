// The tables behind the target description.

#include "hivm/Target/Target.h"

#include <algorithm>

namespace hivm {

std::string_view name(Pipe pipe) {
  constexpr std::array<std::string_view, 14> names = {
      "S",    "V",    "M",  "MTE1", "MTE2",     "MTE3",     "ALL",
      "MTE4", "MTE5", "V2", "FIX",  "MTE2_L1A", "MTE2_L1B", "NUM"};
  return size_t(pipe) < names.size() ? names[size_t(pipe)] : "UNASSIGNED";
}

std::string_view name(CoreKind core) { return core == CoreKind::Cube ? "AIC" : "AIV"; }

std::string_view name(Space space) {
  constexpr std::array<std::string_view, kNumSpaces> names = {
      "private", "gm",    "cbuf",    "ca",     "cb",       "cc",
      "ub",      "ssbuf", "biasbuf", "fixbuf", "ca_scale", "cb_scale"};
  return names[size_t(space)];
}

std::string_view name(Arch arch) { return chipOf(arch).name; }

Target Target::of(Arch arch) { return *named(chipOf(arch).usualPart); }

std::optional<Target> Target::named(std::string_view text) {
  for (const Chip &chip : chips()) {
    if (text == chip.name)
      return of(chip.arch);
    for (const Chip::Family &family : chip.families)
      if (text.size() == family.prefix.size() + 1 && text.starts_with(family.prefix) &&
          family.lastCharacters.find(text.back()) != std::string_view::npos)
        return Target{chip.arch, family.cubeCores, 2 * family.cubeCores};
  }
  return std::nullopt;
}

std::span<const Pipe> Target::pipes(CoreKind core) const {
  static constexpr Pipe vector[] = {Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};
  static constexpr Pipe cube[] = {Pipe::S, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::FIX, Pipe::MTE3};
  if (core == CoreKind::Vector)
    return vector;
  return std::span(cube).first(chip().cubeHasMTE3 ? 6 : 5);
}

bool Target::hasPipe(CoreKind core, Pipe pipe) const {
  std::span<const Pipe> all = pipes(core);
  return std::find(all.begin(), all.end(), pipe) != all.end();
}

PairStatus Target::pairStatus(CoreKind core, Pipe source, Pipe destination) const {
  if (source == destination || !hasPipe(core, source) || !hasPipe(core, destination))
    return PairStatus::Illegal;
  if (core == CoreKind::Vector)
    return PairStatus::Legal;
  auto has = [&](Pipe pipe) { return source == pipe || destination == pipe; };
  if (has(Pipe::M) && has(Pipe::MTE3))
    return PairStatus::Illegal;
  if (has(Pipe::S) && (has(Pipe::MTE1) || destination == Pipe::M))
    return PairStatus::Doubtful;
  return PairStatus::Legal;
}

uint8_t Target::reservedEventIds(Pipe source, Pipe destination) const {
  auto joins = [&](Pipe a, Pipe b) {
    return (source == a && destination == b) || (source == b && destination == a);
  };
  if (source == Pipe::M && destination == Pipe::MTE1)
    return 0b11;
  if (source == Pipe::MTE1 && destination == Pipe::M)
    return 1 << chip().library.productReadyEventId;
  bool isUsed = joins(Pipe::S, Pipe::V) || joins(Pipe::S, Pipe::MTE2) ||
                joins(Pipe::S, Pipe::MTE3) || joins(Pipe::V, Pipe::MTE2) ||
                joins(Pipe::M, Pipe::FIX) || (source == Pipe::V && destination == Pipe::MTE3);
  // Later libraries use 7 on every chip.
  return isUsed ? 1 << 7 | 1 << chip().library.ownEventId : 0;
}

int64_t Target::capacity(Space space) const {
  const Chip::Memories &sizes = chip().kibibytes;
  constexpr int64_t kKibibyte = 1024;
  switch (space) {
  case Space::UB:
    return kKibibyte * sizes.ub;
  case Space::L1:
    return kKibibyte * sizes.l1;
  case Space::L0A:
    return kKibibyte * sizes.l0a;
  case Space::L0B:
    return kKibibyte * sizes.l0b;
  case Space::L0C:
    return kKibibyte * sizes.l0c;
  case Space::Bias:
    return kKibibyte * sizes.bias;
  case Space::FixBuffer:
    return kKibibyte * sizes.fixBuffer;
  case Space::SSBuffer:
    return kKibibyte * sizes.ssBuffer;
  case Space::ScaleA:
  case Space::ScaleB:
    return kKibibyte * sizes.scales;
  case Space::GM:
  case Space::Private:
    break;
  }
  return 0;
}

} // namespace hivm

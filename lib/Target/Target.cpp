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

std::string_view name(Arch arch) { return arch == Arch::Dav2201 ? "dav-2201" : "dav-3510"; }

namespace {
/// Parts whose names differ only in their last character.
struct Family {
  std::string_view prefix;
  std::string_view lastCharacters;
  Arch arch;
  int cubeCores;
};
} // namespace

constexpr Family kFamilies[] = {
    {"Ascend910B", "12", Arch::Dav2201, 24},
    {"Ascend910B2", "C", Arch::Dav2201, 24},
    {"Ascend910_938", "12", Arch::Dav2201, 24},
    {"Ascend910_939", "12", Arch::Dav2201, 24},
    {"Ascend910B", "34", Arch::Dav2201, 20},
    {"Ascend910B4_", "1", Arch::Dav2201, 20},
    {"Ascend910B4-", "1", Arch::Dav2201, 20},
    {"Ascend910_936", "23", Arch::Dav2201, 20},
    {"Ascend910_937", "2", Arch::Dav2201, 20},
    {"Ascend910_950", "z", Arch::Dav3510, 4},
    {"Ascend950PR_950", "z", Arch::Dav3510, 4},
    {"Ascend950DT_950", "xy", Arch::Dav3510, 8},
    {"Ascend910_957", "9bd", Arch::Dav3510, 28},
    {"Ascend950PR_957", "9abcd", Arch::Dav3510, 28},
    {"Ascend950DT_957", "12345678", Arch::Dav3510, 28},
    {"Ascend910_958", "19ab", Arch::Dav3510, 32},
    {"Ascend950PR_958", "9abcd", Arch::Dav3510, 32},
    {"Ascend950DT_958", "12345678", Arch::Dav3510, 32},
    {"Ascend910_959", "9", Arch::Dav3510, 36},
    {"Ascend950PR_959", "9ab", Arch::Dav3510, 36},
    {"Ascend950DT_959", "1256", Arch::Dav3510, 36},
    {"Ascend950DT_95A", "12", Arch::Dav3510, 36},
};

Target Target::of(Arch arch) {
  return arch == Arch::Dav2201 ? Target{arch, 24, 48} : Target{arch, 32, 64};
}

std::optional<Target> Target::named(std::string_view text) {
  for (Arch arch : {Arch::Dav2201, Arch::Dav3510})
    if (text == name(arch))
      return of(arch);
  for (const Family &family : kFamilies)
    if (text.size() == family.prefix.size() + 1 && text.starts_with(family.prefix) &&
        family.lastCharacters.find(text.back()) != std::string_view::npos)
      return Target{family.arch, family.cubeCores, 2 * family.cubeCores};
  return std::nullopt;
}

std::span<const Pipe> Target::pipes(CoreKind core) const {
  static constexpr Pipe vector[] = {Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};
  static constexpr Pipe cube[] = {Pipe::S, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::FIX, Pipe::MTE3};
  if (core == CoreKind::Vector)
    return vector;
  return std::span(cube).first(arch == Arch::Dav2201 ? 6 : 5);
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
    return arch == Arch::Dav2201 ? 1 << 7 : 1 << 0;
  bool usesSeven = joins(Pipe::S, Pipe::V) || joins(Pipe::S, Pipe::MTE2) ||
                   joins(Pipe::S, Pipe::MTE3) || joins(Pipe::V, Pipe::MTE2) ||
                   joins(Pipe::M, Pipe::FIX) || (source == Pipe::V && destination == Pipe::MTE3);
  return usesSeven ? 1 << 7 : 0;
}

int64_t Target::capacity(Space space) const {
  auto kibibytes = [&](int64_t on2201, int64_t on3510) {
    return 1024 * (arch == Arch::Dav2201 ? on2201 : on3510);
  };
  switch (space) {
  case Space::UB:
    return kibibytes(192, 256);
  case Space::L1:
    return kibibytes(512, 512);
  case Space::L0A:
  case Space::L0B:
    return kibibytes(64, 64);
  case Space::L0C:
    return kibibytes(128, 256);
  case Space::Bias:
    return kibibytes(1, 4);
  case Space::FixBuffer:
    return kibibytes(2, 4);
  case Space::SSBuffer:
    return kibibytes(0, 3);
  case Space::ScaleA:
  case Space::ScaleB:
    return kibibytes(0, 4);
  case Space::GM:
  case Space::Private:
    break;
  }
  return 0;
}

} // namespace hivm

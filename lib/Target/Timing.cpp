// The timing figures of each architecture, and their names.

#include "hivm/Target/Timing.h"

namespace hivm {

constexpr double kL2Gigabytes = 5000;

/// The other figures that differ between chips, in the order of Chips.def.
constexpr std::pair<double Timing::*, std::array<double, 2>> kByChip[] = {
    {&Timing::l2Mebibytes, {192, 128}},    {&Timing::gmLineBytes, {512, 128}},
    {&Timing::scalarLatency, {9.3, 8}},    {&Timing::gmLatency, {420, 540}},
    {&Timing::vectorLatency, {23, 35}},    {&Timing::gmEfficiency, {0.8, 1}},
    {&Timing::transferLatency, {20, 39}},  {&Timing::splitBytes, {512, 40}},
    {&Timing::bankConflictFactor, {2, 1}},
};
constexpr Arch kArchs[] = {
#define HIVM_CHIP(arch, ...) Arch::arch,
#include "hivm/Target/Chips.def"
};
static_assert(std::size(kArchs) == kByChip[0].second.size(), "each chip has its column");

Timing Timing::of(Arch arch) {
  const Chip::Rates &rates = chipOf(arch).rates;
  Timing timing = {.clockGHz = rates.clockGHz,
                   .cubeKF32 = rates.cubeKF32,
                   .l0bRate = rates.l0bBytes,
                   .gmRate = rates.gmGigabytes / rates.clockGHz,
                   .l2Rate = kL2Gigabytes / rates.clockGHz};
  for (const auto &[member, values] : kByChip)
    timing.*member = values[size_t(arch)];
  return timing;
}

std::span<const Timing::Parameter> Timing::parameters() {
  static constexpr Parameter all[] = {
      {"clock-ghz", &Timing::clockGHz, false},
      {"cube-k-8bit", &Timing::cubeK8Bit, false},
      {"cube-k-16bit", &Timing::cubeK16Bit, false},
      {"cube-k-hf32", &Timing::cubeKHF32, false},
      {"cube-k-f32", &Timing::cubeKF32, false},
      {"l0a-rate", &Timing::l0aRate, false},
      {"l0b-rate", &Timing::l0bRate, false},
      {"bias-rate", &Timing::biasRate, false},
      {"on-chip-rate", &Timing::onChipRate, false},
      {"vector-rate", &Timing::vectorRate, false},
      {"slow-vector-elements", &Timing::slowVectorElements, false},
      {"gm-rate", &Timing::gmRate, false},
      {"l2-rate", &Timing::l2Rate, false},
      {"l2-mib", &Timing::l2Mebibytes, false},
      {"gm-line", &Timing::gmLineBytes, false},
      {"sort-elements", &Timing::sortElements, false},
      {"gather-elements", &Timing::gatherElements, false},
      {"fold-cycles", &Timing::foldCycles, false},
      {"gm-pipe-rate", &Timing::gmPipeRate, true},
      {"cube-gm-pipe-rate", &Timing::cubeGMPipeRate, true},
      {"gm-efficiency", &Timing::gmEfficiency, true},
      {"split-bytes", &Timing::splitBytes, true},
      {"bank-conflict-factor", &Timing::bankConflictFactor, true},
      {"vector-issue", &Timing::vectorIssue, true},
      {"l2-latency", &Timing::l2Latency, true},
      {"transfer-latency", &Timing::transferLatency, true},
      {"row-latency", &Timing::rowLatency, true},
      {"program-latency", &Timing::programLatency, true},
      {"issue-latency", &Timing::issueLatency, true},
      {"scalar-latency", &Timing::scalarLatency, true},
      {"gm-latency", &Timing::gmLatency, true},
      {"on-chip-latency", &Timing::onChipLatency, true},
      {"vector-latency", &Timing::vectorLatency, true},
      {"cube-latency", &Timing::cubeLatency, true},
      {"flag-latency", &Timing::flagLatency, true},
      {"barrier-latency", &Timing::barrierLatency, true},
      {"cross-core-latency", &Timing::crossCoreLatency, true},
  };
  return all;
}

bool Timing::set(std::string_view name, double value) {
  for (const Parameter &parameter : parameters()) {
    // The bounds keep every sum of cycles finite.
    if (parameter.name == name && value >= (parameter.isLatency() ? 0 : 1e-3) && value <= 1e9) {
      this->*parameter.member = value;
      return true;
    }
  }
  return false;
}

void Timing::scaleLatencies(double factor) {
  for (const Parameter &parameter : parameters())
    if (parameter.isLatency())
      this->*parameter.member *= factor;
}

} // namespace hivm

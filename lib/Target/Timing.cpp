// The timing figures of each architecture, and their names.

#include "hivm/Target/Timing.h"

namespace hivm {

Timing Timing::of(Arch arch) {
  const Chip::Rates &rates = chipOf(arch).rates;
  return {.clockGHz = rates.clockGHz,
          .cubeKF32 = rates.cubeKF32,
          .l0bRate = rates.l0bBytes,
          .gmRate = rates.gmGigabytes / rates.clockGHz};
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
      {"gm-pipe-rate", &Timing::gmPipeRate, true},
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

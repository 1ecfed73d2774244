// The figures behind the cycle estimate. No verdict depends on them.

#pragma once

#include "hivm/Target/Target.h"

namespace hivm {

struct Timing {
  // Documented. Rates are bytes a cycle.
  double clockGHz;
  /// The K of the 16x16xK product that the cube finishes in a cycle.
  double cubeK8Bit = 32;
  double cubeK16Bit = 16;
  double cubeKHF32 = 8;
  double cubeKF32;
  double l0aRate = 256;
  double l0bRate;
  double biasRate = 32;
  /// Out of L0C, and between UB and L1.
  double onChipRate = 128;
  double vectorRate = 256;
  /// Elements a cycle of exp, ln, sqrt and their like.
  double slowVectorElements = 32;
  /// Of the whole chip. The cores of a launch share it evenly.
  double gmRate;

  // Assumed, in cycles.
  double issueLatency = 2;
  double scalarLatency = 4;
  double gmLatency = 300;
  double onChipLatency = 30;
  double vectorLatency = 20;
  double cubeLatency = 20;
  double flagLatency = 10;
  double barrierLatency = 10;
  double crossCoreLatency = 200;
  /// The most that one pipe moves to or from GM. Assumed.
  double gmPipeRate = 64;

  struct Parameter {
    /// "flag-latency" and so on.
    std::string_view name;
    double Timing::*member;
    /// The vendor gives no figure for it.
    bool assumed;

    bool isLatency() const { return name.ends_with("-latency"); }
  };

  static Timing of(Arch arch);
  static std::span<const Parameter> parameters();

  /// False if no parameter has that name, or it cannot have that value.
  [[nodiscard]] bool set(std::string_view name, double value);
  /// Multiplies every assumed latency, to test whether a conclusion depends on them.
  void scaleLatencies(double factor);
};

} // namespace hivm

// The figures behind the cycle estimate. No verdict depends on them.

#pragma once

#include "hivm/Target/Target.h"

namespace hivm {

/// `of` gives a chip's figures. Those that differ between chips have only neutral defaults.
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
  /// Of the whole chip, at their peak.
  double gmRate;
  double l2Rate = 1;
  double l2Mebibytes = 1;
  /// What rows in GM should be aligned to.
  double gmLineBytes = 32;
  /// Elements a cycle of a sort and of a gather, and the cycles that fold one repeat.
  double sortElements = 2;
  double gatherElements = 5;
  double foldCycles = 7;

  // Fitted to times measured on cards, or else assumed. Latencies are cycles.
  double issueLatency = 2;
  double scalarLatency = 4;
  double gmLatency = 300;
  double onChipLatency = 30;
  /// For which a vector instruction occupies its pipe before its first repeat.
  double vectorLatency = 20;
  double cubeLatency = 20;
  double flagLatency = 10;
  double barrierLatency = 10;
  double crossCoreLatency = 200;
  /// The most that one pipe of a vector core, and of a cube core, moves to or from GM.
  double gmPipeRate = 64;
  double cubeGMPipeRate = 128;
  /// The share of `gmRate` that is reached.
  double gmEfficiency = 1;
  double l2Latency = 170;
  /// The least for which a transfer to or from GM occupies its pipe, in all and for each row.
  double transferLatency = 0;
  double rowLatency = 4.9;
  /// What a row costs beyond its bytes if it lies in one line more than it has to.
  double splitBytes = 0;
  /// From the end of one block to the start of the next on its cores.
  double programLatency = 1600;
  /// The cycles of a repeat whose operands collide in the banks of UB.
  double bankConflictFactor = 1;
  /// Instructions a cycle in a vector function.
  double vectorIssue = 1.25;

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

// What a run found.

#pragma once

#include "hivm/Findings/Kinds.h"
#include "hivm/Runtime/Site.h"

namespace hivm::rt {

using hivm::FindingKind, hivm::Severity, hivm::severityOf;

enum class Verdict : uint8_t { Clean, Error, Incomplete };

using hivm::name;
std::string_view name(Verdict verdict);

struct CoreId {
  CoreKind kind = CoreKind::Vector;
  int64_t block = 0;
  int subBlock = 0;

  bool operator==(const CoreId &) const = default;
};

/// "AIC 3" or "AIV 3.1".
std::string name(CoreId core);

/// A sentence about one place in the program.
struct Remark {
  std::string message;
  Location location;
  std::optional<Location> irLocation;
};

/// One fault, however often it happened at the same places.
struct Finding {
  FindingKind kind;
  /// Its message has neither the kind nor the count.
  Remark primary;
  /// The evidence: the other access, the edges of a cycle.
  std::vector<Remark> notes;
  /// What to change, where we can tell.
  std::optional<Remark> fix;
  uint64_t count = 1;
  /// The cores involved the first time, that of `primary` first.
  std::vector<CoreId> cores;
  /// For a fault in memory: the on-chip space, or the argument.
  std::string buffer;
};

/// Estimated shares of the time for which the cores of one kind ran.
struct PipeUse {
  CoreKind core;
  Pipe pipe;
  double busy = 0;
  /// In a wait or a barrier.
  double stalled = 0;
};

struct Stats {
  uint64_t instructions = 0;
  /// Flags, barriers and cross-core ops, with the events in a matmul's slots.
  uint64_t syncInstructions = 0;
  /// Sync ops of the program that no core ran.
  uint64_t syncOpsNeverRun = 0;
  /// An estimate, which no verdict depends on.
  uint64_t cycles = 0;
  /// The pipes that ran anything.
  std::vector<PipeUse> pipes;
};

struct Report {
  /// Errors first, and root causes before their consequences.
  std::vector<Finding> findings;
  Stats stats;

  /// An error outranks an incomplete run.
  Verdict verdict() const;
};

} // namespace hivm::rt

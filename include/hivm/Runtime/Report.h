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
  /// False for a program that shows its sites only by running them.
  bool knowsAllSyncOps = true;
};

/// Something that a core left on the chip when its block ended. The executor then clears it.
struct Leftover {
  enum class Kind : uint8_t {
    /// The flag from `source` to `destination` with `id`.
    Flag,
    /// Mutex `id`, which `source` holds.
    Mutex,
    /// That of byte `id` of L0C.
    UnitFlag,
    /// Cross-core flag `id` of `receiver`.
    Counter,
    /// Set number `sets` of cross-core flag `id`, which not every sender has made.
    OpenRound,
    /// `id` is the control register.
    AtomicMode,
    /// The line of the scalar cache at byte `id` of `buffer`.
    DirtyLine,
  };
  Kind kind;
  /// Who left it, and where.
  CoreId core;
  int64_t id = 0;
  SiteId site = 0;
  Pipe source = Pipe::S, destination = Pipe::S;
  uint64_t sets = 0, waits = 0;
  CoreId receiver;
  std::string buffer;
};

struct Report {
  static constexpr size_t kMaxLeftovers = 1024;

  /// Errors first, and root causes before their consequences.
  std::vector<Finding> findings;
  Stats stats;
  /// The state in which the launch left the chip, up to `kMaxLeftovers` parts of it.
  std::vector<Leftover> leftovers;

  /// An error outranks an incomplete run.
  Verdict verdict() const;
};

} // namespace hivm::rt

// What the executor works out about each site before a run, so that it looks up no names during it.

#pragma once

#include "State.h"

namespace hivm::rt {

enum class UnitFlagMode : uint8_t { Disabled, WithoutUpdate, WithUpdate };

struct SiteInfo {
  enum class Role : uint8_t {
    /// Its phases are queued, and its kernel runs them.
    Data,
    Matmul,
    Fixpipe,
    Debug,
    SetControl,
    SetAtomic,
    FlushCache,
    Lock,
    Unlock,
    FreeLock,
  };
  static constexpr unsigned kNoSlot = ~0u;

  Role role = Role::Data;
  bool ran = false;
  /// A vector op that runs at the rate of exp.
  bool isSlow = false;
  bool lockIsUnordered = false;
  bool lockCountsSubBlocks = false;
  bool flushesOneLine = false;
  /// The bits of the control register that it writes, and their values.
  uint64_t controlMask = 0;
  uint64_t controlBits = 0;

  /// For a loop, or a load that others depend on: where a core keeps its value.
  unsigned slot = kNoSlot;
  unsigned numLoops = 0;
  std::array<unsigned, kReportedLoops> loopSlots = {};

  /// The words of operands that the executor reads itself.
  std::vector<unsigned> eventWords;
  std::vector<unsigned> unitFlagConditionWords;
  std::vector<UnitFlagMode> unitFlagModes;
  int64_t unitFlagGroup = 0;
  struct MatmulOperands {
    unsigned a = 0, b = 0, c = 0, m = 0, k = 0, n = 0;
    bool transposesA = false, transposesB = false, isHF32 = false, hasBias = false;
  } matmul;

  /// Made when the site first runs.
  std::unique_ptr<Kernel> kernel;
  /// The last issue of it. The next reuses it unless a queue still holds it.
  Ref<Operation> operation;
};

struct Program {
  explicit Program(std::span<const Site> sites);
  /// Fills in `infos[id]`.
  void describe(SiteId id, const Site &site);

  std::vector<SiteInfo> infos;
  unsigned numLoops = 0;
  unsigned numLoads = 0;
  /// Numbered as they first run.
  std::map<SiteId, size_t> allocationSlots;
};

} // namespace hivm::rt

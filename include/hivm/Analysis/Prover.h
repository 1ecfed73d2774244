// Proves a kernel's synchronisation for all arguments, or finds a launch on which it fails.
// docs/prover.md says what a proof covers and assumes.

#pragma once

#include "hivm/Analysis/Conflict.h"

namespace hivm {

enum class ProofVerdict : uint8_t { Proved, Error, NotProved };

/// The cases of `FindingKind`, with the same values.
enum class FaultKind : uint8_t {
#define HIVM_FINDING(kind, name, findingClass, meaning) kind,
#include "hivm/Findings/Kinds.def"
};

/// "proved", "error" or "not proved".
llvm::StringRef name(ProofVerdict verdict);
/// As a run names it: "double-set" and so on.
llvm::StringRef name(FaultKind kind);

/// A launch on which a fault happens.
struct Witness {
  struct Argument {
    unsigned position;
    /// A scalar's value, or a buffer's first elements.
    std::variant<int64_t, std::vector<int64_t>> value;
  };
  /// Every integer argument, and the buffers whose contents matter. Other buffers hold zeros.
  std::vector<Argument> arguments;
  int64_t blocks = 1;
  /// The loops whose trip count depends on the launch, with the count that each last had.
  std::vector<std::pair<mlir::Operation *, int64_t>> tripCounts;

  /// The flags of `hivm-run` for this launch.
  std::string flags() const;
};

struct Proof {
  ProofVerdict verdict = ProofVerdict::Proved;
  /// The fault of an error, or the one that could not be ruled out. Absent for other obstacles.
  std::optional<FaultKind> fault;
  /// Unless proved: where, the earlier op that is involved (or null), and what is wrong or in the
  /// way. The message does not repeat the verdict or the kind.
  mlir::Operation *op = nullptr;
  mlir::Operation *otherOp = nullptr;
  std::string message;
  /// Present for an error.
  std::optional<Witness> witness;

  /// Pairs in on-chip memory that may be unordered. Empty if proved; else only the first, unless
  /// `ProofOptions::exhaustive`.
  std::vector<Conflict> unordered;
  /// Pairs in global memory that may be unordered and that the offsets do not separate. A proof
  /// says nothing about these.
  std::vector<Conflict> undecided;
  /// The proof takes an index that was read from memory to lie within its memref.
  bool trustsIndices = false;
  /// It takes 32-bit sums of sizes and counts not to overflow.
  bool trustsSums = false;
  /// It takes the conditions of `llvm.intr.assume` to hold.
  bool trustsAssumptions = false;

  /// Unless proved: a launch with the argument that is most worth sweeping, if any steers the
  /// kernel.
  Witness suggestedLaunch;
  std::optional<unsigned> suggestedSweep;

  /// It is proved, and no pair in global memory is left `undecided`.
  bool complete = false;
  /// All that the proof on chip takes for granted, as clauses: "its 32-bit sums do not overflow".
  std::vector<std::string> assumptions;
  /// What it also takes for granted in global memory. Empty if the kernel writes none.
  std::vector<std::string> globalAssumptions;
  /// Every path was followed to its end, so `unordered` and `undecided` lack no pair.
  bool listsAllPairs = false;
  /// What its explorations took, in the units of `ProofOptions::budget`.
  uint64_t work = 0;
};

/// A sync op, or one slot of a product's `sync_related_args`.
struct SyncPoint {
  mlir::Operation *op;
  std::optional<unsigned> slot;
};

struct ProofOptions {
  /// Is treated as if it were not there.
  llvm::ArrayRef<SyncPoint> ignored;
  /// If false, what would be an error is only not proved, which is much quicker.
  bool findWitness = true;
  /// Goes on after the first race, to list them all.
  bool exhaustive = false;
  /// The work allowed, in units of very roughly 5 ns. Beyond it the kernel is not proved.
  uint64_t budget = 100'000'000;
  /// A kernel whose proof would not be `complete` is not proved.
  bool strict = false;
  /// A proof with assumptions is tried again without them, as it always is with `findWitness`.
  bool avoidsAssumptions = false;
};

/// Reads a kernel once, and can then be asked many times. The kernel must not change meanwhile.
class Prover {
public:
  Prover(const Kernel &kernel, const Target &target);
  ~Prover();

  Proof prove(const ProofOptions &options = {});

  /// The sync that may order a pair which the proof leaves `undecided`. Such a pair is undecided
  /// with or without it, so a proof cannot show that it is needed. Empty unless proved.
  std::vector<SyncPoint> findSyncOfUndecided(const ProofOptions &options = {});

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace hivm

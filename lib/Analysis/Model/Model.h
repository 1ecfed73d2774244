// A kernel reduced to what its synchronisation depends on: for each core of one block, a list of
// statements over terms. Only the Build*.cpp files read MLIR; the model just points back at it.

#pragma once

#include "Terms.h"
#include "hivm/Findings/Kinds.h"
#include "hivm/Semantics/Computation.h"
#include "hivm/Target/Target.h"

#include <map>
#include <string>
#include <vector>

namespace mlir {
class Operation;
class OpOperand;
} // namespace mlir

namespace hivm::model {

inline constexpr unsigned kMaxCores = 3;
inline constexpr unsigned kNone = ~0u;

/// One pipe of one core, and a set of them.
using PipeId = uint8_t;
using PipeSet = uint32_t;
inline constexpr unsigned kNumPipeIds = kMaxCores * kNumPipes;
constexpr PipeId pipeIdOf(unsigned core, Pipe pipe) { return core * kNumPipes + pipeIndex(pipe); }
constexpr PipeSet pipesOfCore(unsigned core) { return ((1u << kNumPipes) - 1) << core * kNumPipes; }

/// Buffers are numbered. This one is a whole on-chip space, as `pointer_cast` addresses it.
inline constexpr int64_t kPlannedMemory = 0;
constexpr int64_t bufferOfArgument(unsigned position) { return position + 1; }

/// Memory that a statement touches. Offsets and strides are in bits.
struct SymbolicAccess {
  struct Axis {
    TermId count;
    TermId stride;
  };
  mlir::OpOperand *operand = nullptr;
  AccessKind kind = AccessKind::Read;
  Space space = Space::GM;
  /// The core that has the memory; 0 for what all share.
  unsigned owner = 0;
  /// Different buffers share no bytes. A negative one could be any.
  TermId buffer = kZero;
  TermId offset = kZero;
  unsigned elementBits = 8;
  llvm::SmallVector<Axis, 4> dimensions;
  /// The offset of the last element, where that bounds it better than the dimensions do.
  TermId last = kNoTerm;
  /// Rows may be touched up to multiples of this many bits.
  unsigned granule = 8;
  /// It may touch any part of the buffer.
  bool unbounded = false;
  /// It touches nothing unless this holds.
  TermId condition = kOne;
  /// Atomic accesses of one family commute.
  sem::AtomicClass atomic;
  /// What a witness may count on: if `sure` is 1, the access touches all of the first
  /// `sureDimensions` dimensions, at index 0 of the others.
  TermId sure = kOne;
  unsigned sureDimensions = 0;

  unsigned statement = 0;
  /// The pipes that have an access which could conflict with this one.
  PipeSet conflictingPipes = 0;
};

struct Binding {
  AtomId variable;
  /// `kNoTerm` for a value that is not modelled.
  TermId value;
};

struct Statement {
  enum Kind : uint8_t {
    Nothing,
    /// A flag from `pipe` to `otherPipe`, with the id `term`.
    Set,
    Wait,
    /// A matrix product awaits and then sets again the flag `term`, `otherTerm`, or both. An id of
    /// -1 is a flag that it has just set itself.
    WaitAndSet,
    /// An op may order `pipe` before `otherPipe`. A proof ignores it, and a witness must allow it.
    PossibleOrder,
    Barrier,
    /// A cross-core flag on `pipe`, with the id `term`.
    CrossSet,
    CrossWait,
    /// A latch models a unit flag or a mutex: a flag that a wait does not clear. These act on the
    /// latches `first` up to `first + count`: `pipe` sets them, they are cleared, or `pipe` comes
    /// after whatever set them.
    Raise,
    Lower,
    Follow,
    /// The obstacle `target`, unless the latches are raised just when `term` is 1.
    Expect,
    /// A run cannot go on unless `term` holds, so no witness may break it.
    Require,
    /// The same, and a proof may count on it.
    Assume,
    /// If `condition` holds, a library routine sets and awaits the flag `term`. It orders nothing.
    LibraryFlag,
    /// If `condition` holds, the op breaks `rule`, as `obstacles[target]` says.
    BrokenRule,
    /// The accesses `first` up to `first + count`, on `pipe`.
    Access,
    /// All `assignments` at once.
    Assign,
    /// Goes to `target` unless `term` holds.
    Branch,
    /// Starts the loop `first`, or goes to `target` if it has no iteration.
    Enter,
    /// Goes back to `target` if the loop `first` has another iteration.
    Repeat,
    /// Something that is not modelled: `obstacles[target]`.
    Obstacle,
    End,
  };
  Kind kind = Nothing;
  mlir::Operation *op = nullptr;
  Pipe pipe = Pipe::S;
  Pipe otherPipe = Pipe::S;
  TermId term = kZero;
  TermId otherTerm = kNoTerm;
  TermId condition = kOne;
  FindingKind rule = FindingKind::BadOperand;
  CrossCoreMode mode = CrossCoreMode::Unspecified;
  /// The one core at the other end of a cross-core flag, if there is only one.
  unsigned peer = kNone;
  unsigned first = 0;
  unsigned count = 0;
  unsigned target = 0;
  llvm::SmallVector<Binding, 0> assignments;
  /// For a flag in a product's `sync_related_args`, its place there. For an `Access`, the phase.
  unsigned slot = kNone;
  /// For sync: it is part of an op, so it cannot be removed. For an obstacle: it stops a proof,
  /// but not a replay.
  bool inherent = false;

  unsigned core = 0;
  /// The innermost loop around it.
  unsigned loop = kNone;

  bool isCrossCore() const { return kind == CrossSet || kind == CrossWait; }
  bool usesLatches() const { return kind >= Raise && kind <= Expect; }
  bool isSync() const { return kind >= Set && kind <= Expect; }
};

/// Loops of different cores that exchange flags and have equal trip counts share one `ModelLoop`,
/// and start each iteration together. A proof needs only one legal schedule, and this one is
/// finite.
struct ModelLoop {
  /// The loop's op and its `Enter` and `Repeat` statements, on one core.
  struct OnCore {
    mlir::Operation *op = nullptr;
    unsigned enter = 0;
    unsigned repeat = 0;
  };
  std::array<OnCore, kMaxCores> parts;
  AtomId counter;
  /// `kNoTerm` for a loop that is left by a `Branch`.
  TermId trips;
  /// 1 for an outermost loop.
  unsigned depth;

  bool holds(unsigned core, unsigned statement) const {
    return parts[core].op && statement > parts[core].enter && statement <= parts[core].repeat;
  }
};

struct ModelCore {
  CoreKind kind;
  /// `kNone` in a model of one core that stands for all of its kind.
  unsigned subBlock;
  unsigned entry;
};

/// `Atom::payload` for the inputs that are not arguments.
inline constexpr int64_t kBlockIndex = -1;
inline constexpr int64_t kBlockCount = -2;
inline constexpr int64_t kSubBlockIndex = -3;

struct Model {
  Target target;
  Terms *terms;
  /// The cube core comes first.
  llvm::SmallVector<ModelCore, kMaxCores> cores;
  std::vector<Statement> statements;
  std::vector<SymbolicAccess> accesses;
  std::vector<ModelLoop> loops;
  std::vector<std::string> obstacles;
  /// Products whose way through L0A and L0B may cross buffers that the kernel has there.
  std::vector<mlir::Operation *> productsBesideL0;
  /// Numbers the ops that allocate, alike for all cores.
  std::map<const void *, int64_t> allocations;
  /// The size of each argument whose type gives it, by buffer.
  std::map<int64_t, int64_t> bufferBits;

  /// Whether it takes 32-bit sums not to overflow, `llvm.intr.assume` to be true, and a tile whose
  /// size has no bound to lie within its operand.
  bool makesAssumptions = false;
  /// The kernel has such sums, such ops, and such tiles.
  bool hasSums = false;
  bool hasAssumptions = false;
  bool hasUnboundedTiles = false;
  /// These are assumed in any case: that an index read from memory lies within its memref, that
  /// 32-bit loop counters and 64-bit sums do not overflow, and that doubtful sync works.
  bool trustsIndices = false;
  bool hasUnboundedCounters = false;
  bool hasWideSums = false;
  bool hasDoubtfulSync = false;
  /// Sync or an address depends on an argument's contents, which are taken to be constant.
  bool dependsOnContents = false;
  bool hasLocks = false;
  /// Some op may turn on atomic mode, which makes writes to global memory commute.
  bool mayBeAtomic = false;
  /// Some ops were left out, because the kernel is too large.
  bool truncated = false;

  void block(unsigned statement, std::string reason) {
    statements[statement].kind = Statement::Obstacle;
    statements[statement].target = obstacles.size();
    obstacles.push_back(std::move(reason));
  }
  llvm::ArrayRef<SymbolicAccess> accessesOf(const Statement &touch) const {
    return llvm::ArrayRef(accesses).slice(touch.first, touch.count);
  }
  /// The pipe on which a statement runs.
  PipeId pipeIdOf(const Statement &statement) const {

    bool waits = statement.kind == Statement::Wait || statement.kind == Statement::WaitAndSet;
    return model::pipeIdOf(statement.core, waits ? statement.otherPipe : statement.pipe);
  }
};

/// Completes a model whose cores are all there: finds each access's conflicts and each wait's mode,
/// numbers the latches, and drops the assignments that nothing reads.
void finish(Model &model);

/// Something that may be wrong.
struct Suspect {
  enum Kind : uint8_t {
    Race,
    /// A wait whose flag is not set.
    Deadlock,
    DoubleSet,
    FlagLeak,
    CounterOverflow,
    BadId,
    BrokenRule,
    CounterLeak,
    AmbiguousPairing,
    /// The cores do not meet at a loop that they share.
    OutOfStep,
    Obstacle,
    OverBudget,
  };
  Kind kind;
  unsigned statement;
  /// The earlier statement that it concerns, if any.
  unsigned other = kNone;
  /// The id of the flag, if it is known.
  std::optional<int64_t> id;
  /// The two accesses of a race, and the outermost loop that began an iteration between them.
  unsigned access = kNone;
  unsigned otherAccess = kNone;
  unsigned carrier = kNone;
  /// The offsets of a race show an overlap, as opposed to not ruling one out.
  bool overlaps = false;
  /// The fewest iterations that the carrier began between them, if the exploration counts those.
  unsigned distance = 0;
  /// The bits in which the accesses of a race may meet.
  int64_t begin = -kInfinity;
  int64_t end = kInfinity;
};

} // namespace hivm::model

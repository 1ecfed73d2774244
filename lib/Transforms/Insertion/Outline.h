// A function reduced to its steps, branches and loops, with the sync that is planned between them.

#pragma once

#include "hivm/Analysis/Dependences.h"

#include "mlir/IR/Dominance.h"

#include <deque>
#include <list>

namespace hivm::insertion {

/// One pipe of one kind of core.
struct CorePipe {
  CoreKind core = CoreKind::Vector;
  Pipe pipe = Pipe::S;

  uint16_t bit() const { return 1 << (unsigned(core) * kNumPipes + pipeIndex(pipe)); }
  auto operator<=>(const CorePipe &) const = default;
};
/// The bits of some pipes.
using CorePipes = uint16_t;

struct OutlineNode;
struct Sequence;
struct Sync;

/// One instruction of a sync. Those in one gap are issued in this order of their roles, so that no
/// set is held back by a wait that it does not need.
struct SyncPart {
  enum Role : uint8_t { Set, Prime, Barrier, Wait, Drain };
  Role role;
  Sync *sync;
};

/// The place before the node `index` of a sequence, or at its end.
struct Gap {
  Sequence *sequence;
  unsigned index;
  /// Rises in program order.
  unsigned order = 0;
  llvm::SmallVector<SyncPart, 2> parts;

  OutlineNode *previous() const;
  OutlineNode *next() const;
  /// Whether it lies between two phases of one op.
  bool isInsideOp() const;
  /// The nearest gaps that do not.
  Gap *beforeOp();
  Gap *afterOp();
  /// The op in front of which an early or a late instruction of this gap goes. Between the two lie
  /// only ops that are no steps.
  mlir::Operation *earlyAnchor();
  mlir::Operation *lateAnchor();
};

struct OutlineNode {
  enum Kind : uint8_t { Step, Branch, Loop };
  Kind kind;
  mlir::Operation *op;
  Sequence *sequence;
  unsigned index;
  /// The pipes of the steps in it.
  CorePipes pipes = 0;

  /// For a step: its pipe, and the pipe whose earlier work its op is sure to put before it.
  CorePipe corePipe;
  std::optional<CorePipe> follows;
  /// For a step: the flags that its op can await before it and set after it.
  std::optional<SyncSlot> waitSlot;
  std::optional<SyncSlot> setSlot;

  /// One for each region that is not empty.
  llvm::SmallVector<Sequence *, 2> regions;
  /// For a loop: it has at least one iteration.
  bool runs = false;

  Gap *before() const;
  Gap *after() const;
  OutlineNode *parent() const;
  bool holds(const OutlineNode *other) const;
};

/// A block. The regions that run exactly once, such as scopes, are part of the block around them.
struct Sequence {
  OutlineNode *parent;
  mlir::Block *block;
  llvm::SmallVector<OutlineNode *> nodes;
  /// One more than there are nodes.
  std::vector<Gap> gaps;

  /// The node of this sequence that is or holds `node`, or null.
  OutlineNode *around(OutlineNode *node) const;
  /// Whether some node between two of its gaps has work for one of `pipes`.
  bool hasWork(const Gap *from, const Gap *to, CorePipes pipes) const;
};

/// A barrier, or a flag with all its sets and waits. A flag balances on every path:
///
/// - With no tokens, its set comes before its wait in `home`. If either lies in a branch below
///   `home`, the other is issued under the same condition.
/// - With tokens, its set and its wait both lie in `home`, inside a loop. The tokens are set before
///   the loop and awaited after it. A wait meets the set that came `tokens` turns earlier or, if
///   there is a key, the last one that had the same value of the key.
struct Sync {
  enum Kind : uint8_t { Flag, Barrier, FullBarrier };
  Kind kind = Flag;
  CorePipe source;
  CorePipe destination;
  Sequence *home = nullptr;
  Gap *set = nullptr;
  /// Also the place of a barrier.
  Gap *wait = nullptr;

  unsigned tokens = 0;
  const SlotKey *key = nullptr;
  Gap *prime = nullptr;
  Gap *drain = nullptr;

  /// The later op of the dependence that it was planned for, which gives it a location.
  mlir::Operation *client = nullptr;
  /// It has `numIds()` ids from this one on.
  unsigned firstId = 0;

  /// A set directly before its wait, which orders all earlier work of `source`.
  static Sync adjacent(CorePipe source, CorePipe destination, Gap *gap, mlir::Operation *client);

  bool crossesCores() const { return source.core != destination.core; }
  bool joins(const Sync &other) const {
    return kind == other.kind && source == other.source && destination == other.destination;
  }
  /// Whether one of its ends lies in a branch, so that the other has to test the condition too.
  bool isConditional() const { return set->sequence != home || wait->sequence != home; }
  bool setsFirst() const { return set->order <= wait->order; }
  /// The most sets that can be outstanding.
  unsigned capacity() const { return key ? key->count : tokens + setsFirst(); }
  /// A cross-core flag counts, so one id serves for all its tokens.
  unsigned numIds() const { return crossesCores() ? 1 : capacity(); }
  /// The gaps of its first and last instruction.
  Gap *first() const { return prime ? prime : set ? set : wait; }
  Gap *last() const { return drain ? drain : wait; }
};

/// A dependence between two steps of an outline: an order that sync has to give.
struct Need {
  OutlineNode *earlier;
  OutlineNode *later;
  OutlineNode *carrier;
  unsigned distance;
  llvm::SmallVector<const SlotKey *, 2> keys;
};

class Outline {
public:
  /// The cores that run an op: both, if it lies outside the scopes of a mixed function.
  using CoresOf = llvm::function_ref<llvm::SmallVector<CoreKind, 2>(mlir::Operation *)>;

  /// Takes those steps that lie in `function`.
  Outline(mlir::func::FuncOp function, llvm::ArrayRef<Step> steps, const Target &target,
          CoresOf coresOf);

  /// One for each core that runs it. None if it lies in another function.
  llvm::ArrayRef<OutlineNode *> nodesOf(const Step &step) const;
  /// Null if it lies in another function.
  OutlineNode *nodeOfLoop(mlir::Operation *loop) const { return loops.lookup(loop); }

  /// Whether `value` is defined in front of `anchor`, or can be computed there.
  bool isAvailable(mlir::Value value, mlir::Operation *anchor, unsigned depth = 0) const;
  bool isDefined(mlir::Value value, mlir::Operation *anchor) const {
    return dominance.properlyDominates(value, anchor);
  }

  Sync &add(const Sync &sync);
  /// Gives a sync another shape.
  void replace(Sync &sync, const Sync &shape);
  void erase(Sync &sync);
  /// Takes the instructions of a sync out of their gaps for a while, and puts them back.
  void withdraw(Sync &sync);
  void enter(Sync &sync);

  const Target &target;
  std::deque<Sequence> sequences;
  std::list<Sync> syncs;

private:
  Sequence *addSequence(mlir::Block &block, OutlineNode *parent, CoresOf coresOf);
  void addOps(mlir::Block &block, Sequence &sequence, CoresOf coresOf);
  void addSteps(mlir::Operation *op, Sequence &sequence, CoreKind core);
  OutlineNode &addNode(OutlineNode::Kind kind, mlir::Operation *op, Sequence &sequence);
  void number(Sequence &sequence, unsigned &order);

  mlir::DominanceInfo dominance;
  llvm::DenseMap<const Sync *, std::list<Sync>::iterator> places;
  std::deque<OutlineNode> nodes;
  /// Has an entry, perhaps empty, for each op that is or holds a step.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Step, 1>> stepsByOp;
  llvm::DenseMap<std::pair<mlir::Operation *, unsigned>, llvm::SmallVector<OutlineNode *, 1>>
      stepNodes;
  llvm::DenseMap<mlir::Operation *, OutlineNode *> loops;
};

/// The `PIPE_ALL` barrier after which a function has no more steps or flags, or null.
PipeBarrierOp finalBarrierOf(mlir::func::FuncOp function);

/// The op in front of which the last instructions of a function go: its final barrier if it has
/// one, or else its return.
mlir::Operation *endOf(mlir::func::FuncOp function);

/// The outermost loop around a sequence, or null.
OutlineNode *outermostLoop(const Sequence *sequence);

/// The innermost sequence that holds both.
Sequence *commonSequence(OutlineNode *a, OutlineNode *b);

/// The condition of a branch, or null if `sequence` is no branch.
mlir::Value conditionOf(const Sequence &sequence);

} // namespace hivm::insertion

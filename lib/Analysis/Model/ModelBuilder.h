// Reads a kernel's functions into a model. The Build*.cpp files each hold one part of the class.

#pragma once

#include "SymbolicOperands.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Semantics/SyncRules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace hivm::model {

/// Whether cores run loops with a short constant trip count in step. Apart, one core may run ahead
/// of another, but the loops nested inside cannot be run in step either.
enum class ShortLoops : uint8_t { Shared, Apart };

Model buildModel(const Kernel &kernel, const Target &target, Terms &terms, ShortLoops shortLoops,
                 bool makesAssumptions = true);

/// The terms of a model's integer values.
using Scalars = llvm::DenseMap<mlir::Value, TermId>;

/// One core of `kernel` by itself, whichever sub-block it is. If the kernel is not split, that core
/// does the work of both in program order.
Model buildLoneModel(const Kernel &kernel, CoreKind kind, const Target &target, Terms &terms,
                     Scalars &scalars);

/// An op whose description is being turned into statements.
struct DescribedOp {
  mlir::Operation *op;

  SymbolicOperands operands;
  /// The flags that guard the halves of L0, from the start of a product to its end.
  std::optional<std::array<TermId, 2>> halfIds;
  /// The statement of its last work, unless a branch has ended since.
  unsigned lastWork = kNone;
};

/// Adds one core to a model.
class CoreBuilder {
public:
  CoreBuilder(Model &model, const Kernel &kernel, unsigned core, ShortLoops shortLoops)
      : model(model), terms(*model.terms), kernel(kernel), core(core), shortLoops(shortLoops) {}

  void build();
  Scalars scalars() const;

  /// Placeholders in front of the cross-core flags whose id or condition may differ between blocks.
  /// They become obstacles if the kernel has an all-core flag.
  llvm::SmallVector<unsigned> divergent;

private:
  /// What a value is made of: one term for an integer, several for a memref, else none.
  using Parts = llvm::SmallVector<TermId, 1>;

  // BuildControl.cpp
  Statement &emit(Statement::Kind kind, mlir::Operation *op);
  unsigned here() const { return model.statements.size(); }
  unsigned depth() const { return loop == kNone ? 0 : model.loops[loop].depth; }
  void obstacle(mlir::Operation *op, const llvm::Twine &reason);
  void require(mlir::Operation *op, TermId condition);
  /// Returns the operands of the terminator.
  mlir::ValueRange addRegion(mlir::Region &region);
  void addOp(mlir::Operation *op);
  void addBranch(mlir::Operation *op, TermId condition, llvm::function_ref<void()> thenPart,
                 llvm::function_ref<void()> elsePart = {});
  void addIf(mlir::scf::IfOp op);
  void addSwitch(mlir::scf::IndexSwitchOp op);
  bool hasPlainTrips(mlir::scf::ForOp op);
  void addFor(mlir::scf::ForOp op);
  void addWhile(mlir::scf::WhileOp op);
  bool mayBeEndless(TermId condition, llvm::ArrayRef<SymbolicAccess> body) const;
  void addCall(mlir::func::CallOp op);
  unsigned findSharedLoop(mlir::Operation *op, TermId trips);
  void openLoop(mlir::Operation *op, TermId trips);
  void closeLoop(mlir::Operation *op);
  void carry(mlir::Operation *op, mlir::ValueRange arguments, mlir::ValueRange initial,
             mlir::ValueRange next);
  void assign(mlir::Operation *op, mlir::ValueRange arguments, mlir::ValueRange next);
  TermId countIterations(mlir::Operation *loop);
  TermId slotOf(mlir::Value buffer, mlir::ValueRange choices);

  // BuildSync.cpp
  sem::SyncRules syncRules() const;
  /// False, after an obstacle, if the op cannot run.
  bool obeys(mlir::Operation *op, const sem::Ruling &broken);
  bool addSync(mlir::Operation *op);
  void addFlag(Statement::Kind kind, mlir::Operation *op, Pipe source, Pipe destination, TermId id,
               unsigned slot = kNone, bool inherent = false);
  void addPossibleOrder(mlir::Operation *op, Pipe source, Pipe destination);
  void addBarrier(mlir::Operation *op, Pipe pipe, bool inherent = false);
  void addCrossCore(mlir::Operation *op, const SyncStep &step);
  void addLock(mlir::Operation *op, const sem::LockAction &action);
  void checkLocks();

  // BuildActions.cpp
  /// An action, with the conditions of the branches around it.
  struct GuardedAction {
    const sem::Action *action;
    llvm::SmallVector<TermId, 4> conditions;
  };
  bool addDescribed(mlir::Operation *op);
  SymbolicOperands operandsOf(mlir::Operation *op);
  void addActions(DescribedOp &described, llvm::ArrayRef<GuardedAction> actions, unsigned level);
  void addAction(DescribedOp &described, const sem::Action &action);
  void addBorrowedFlags(DescribedOp &described, const sem::BorrowedFlags &flags);
  void addBrokenRule(DescribedOp &described, TermId condition, const sem::Fault &fault);

  // BuildRegions.cpp
  void addWork(DescribedOp &described, const sem::Work &work);
  void addTouch(DescribedOp &described, const sem::Work &work, const sem::Touch &touch);
  SymbolicAccess accessOf(DescribedOp &described, const sem::Region &region, AccessKind kind,
                          TermId condition);
  void addHalfAccesses(DescribedOp &described, const sem::Work &work);
  void checkOverlap(DescribedOp &described, const sem::Work &work, TermId condition);

  // BuildLatches.cpp
  struct Latches {
    unsigned first;
    unsigned count = 1;
  };
  void addLatch(Statement::Kind kind, mlir::Operation *op, Latches latches, Pipe pipe = Pipe::S);
  void expect(mlir::Operation *op, Latches latches, bool raised, llvm::StringRef otherwise);
  void forEachValue(mlir::Operation *op, TermId term, Range range,
                    llvm::function_ref<void(int64_t)> body);
  void addMutex(mlir::Operation *op, Pipe pipe, TermId id, bool blocks);
  void addUnitFlags(DescribedOp &described, const sem::UnitFlags &flags);
  void checkLatches();

  // BuildAccesses.cpp
  bool addMemoryOp(mlir::Operation *op);

  void addScalarAccess(mlir::OpOperand &memref, mlir::ValueRange indices, AccessKind kind);
  SymbolicAccess accessOf(mlir::OpOperand &operand, const SymbolicView &view, AccessKind kind);
  Space spaceOf(mlir::Value memref, const SymbolicView &view) const;
  /// `subBlock` says whose UB a cube core means.
  void addAccess(SymbolicAccess access, unsigned subBlock = 0);
  void touch(mlir::Operation *op, Pipe pipe, unsigned first, unsigned phase = 0);
  bool isReadOnly(int64_t buffer) const;

  // BuildVectorFunction.cpp
  /// For each dimension of a mask, at most how many leading lanes it selects.
  struct Selection {
    llvm::SmallVector<TermId, 2> lanes;
    bool isExact;
  };
  /// What an op's lanes touch, and whether they are sure to touch all of it or its first element.
  struct Reach {
    SymbolicView part;
    bool touchesAll = false;
    bool touchesFirst = false;
  };
  void addVectorOp(mlir::Operation *op);
  void addVectorLoop(mlir::scf::ForOp op);
  void addVectorAccess(mlir::OpOperand &memref, AccessKind kind);
  Selection selectionOf(mlir::Value mask, llvm::ArrayRef<int64_t> shape);
  Reach reachOfVector(mlir::Operation *op, const SymbolicView &whole, mlir::ValueRange indices);
  Reach reachOfRegister(mlir::Operation *op, const SymbolicView &whole, mlir::ValueRange indices);

  // BuildValues.cpp
  TermId term(mlir::OpFoldResult value);
  SymbolicView view(mlir::Value value);
  Parts partsOf(mlir::Value value);
  void bind(mlir::Value value, llvm::ArrayRef<TermId> parts);
  void bindView(mlir::Value value, const SymbolicView &view);
  void bindAll(mlir::ValueRange values, mlir::ValueRange sources);
  void bindUnknown(mlir::Value value);
  void bindArgument(mlir::BlockArgument argument);
  TermId unknown(Range range = {});
  TermId assumeInBounds(TermId index, TermId limit);
  SymbolicView layOut(mlir::MemRefType type, TermId buffer, TermId base,
                      mlir::ValueRange dynamicSizes);
  bool addBuffer(mlir::Operation *op);
  bool addView(mlir::Operation *op);

  // BuildIntegers.cpp
  TermId evaluate(mlir::AffineExpr expr, mlir::ValueRange operands, unsigned numDims);
  TermId scalarOf(mlir::Operation *op);
  bool addScalar(mlir::Operation *op);

  Model &model;
  Terms &terms;
  const Kernel &kernel;
  unsigned core;
  ShortLoops shortLoops;

  llvm::DenseMap<mlir::Value, Parts> values;
  llvm::DenseMap<mlir::Value, mlir::OpOperand *> sources;
  /// A scalar in a `memref.alloca` that is only loaded and stored.
  llvm::DenseMap<mlir::Value, AtomId> cells;
  /// For each result of `assumeInBounds`, the value that it stands for.
  llvm::DenseMap<TermId, TermId> assumedInBounds;

  unsigned loop = kNone;
  unsigned lastSharedLoop = 0;
  llvm::DenseMap<mlir::Operation *, unsigned> openLoops;
  llvm::DenseMap<mlir::Operation *, TermId> runningCounts;
  /// The conditions and trip counts that lead to the current op.
  llvm::SmallVector<TermId> guards;
  /// The functions being read, each with the `Assign` that starts its running counts.
  llvm::SmallVector<std::pair<mlir::Operation *, unsigned>> frames;
  /// The block locks that have been taken, and the op that took each one still held.
  std::map<std::pair<TermId, TermId>, mlir::Operation *> locks;
  mlir::Operation *lastLock = nullptr;
  /// The last op with a unit flag, and the last that took a mutex.
  mlir::Operation *lastUnitFlag = nullptr;
  mlir::Operation *lastMutex = nullptr;

  /// Inside a vector function: its loops as counters and trip counts, and what else must hold for
  /// the current op to run.
  bool inVectorFunction = false;
  llvm::SmallVector<std::pair<TermId, TermId>> vectorLoops;
  TermId vectorCondition = kOne;
};

/// "set_flag" and so on.
llvm::StringRef mnemonicOf(mlir::Operation *op);
/// The width of a memref's elements.
unsigned elementBits(mlir::Value memref);
/// The offset of the last element of an access, or `kNoTerm` if a stride may be negative.
TermId lastBitOf(const SymbolicAccess &access, Terms &terms);
/// Whether an op changes nothing that sync depends on.
bool isInert(mlir::Operation *op);
/// The values of an integer type.
Range rangeOf(mlir::Type type);
/// The term of an input, which is the same on every core.
TermId input(Terms &terms, int64_t payload, Range range);

} // namespace hivm::model

// Rewrites one function into scalar code that calls the runtime.
//
// The lowering builds a new function instead of converting in place. Memrefs then become
// descriptors whose constant words fold as they are built, so little is left to compile.

#pragma once

#include "hivm/Conversion/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

namespace hivm {
class Slices;
} // namespace hivm

namespace hivm::lowering {

/// The functions of the runtime's C ABI.
enum class Runtime : uint8_t {
#define HIVM_RT(name, result, parameters) name,
#include "hivm/Runtime/ABI.def"
};

/// An `i64` that is either a constant or a value of the new function.
struct Word {
  Word(int64_t constant = 0) : constant(constant) {}
  Word(mlir::Value value) : value(value) {}

  bool isConstant() const { return !value; }
  bool is(int64_t number) const { return !value && constant == number; }

  mlir::Value value;
  int64_t constant = 0;
};

/// A memref, as `rt::View` defines it.
struct Descriptor {
  Word handle, base, offset;
  llvm::SmallVector<Word, 4> sizes, strides;
  /// Known only where it is a constant, and no word, so it does not cross control flow.
  int64_t allocatedBytes = 0;

  /// A scalar at the same place in the same allocation.
  Descriptor start() const { return {handle, base, offset, {}, {}, allocatedBytes}; }

  /// In the order of a site's words.
  llvm::SmallVector<Word> words() const;
  static Descriptor fromWords(llvm::ArrayRef<Word> words);
};

using hivm::elementTypeOf;

/// What the functions of one kernel share.
class ModuleLowering {
public:
  ModuleLowering(mlir::ModuleOp result, const Kernel &kernel, Target target, const Slices &slices,
                 bool computeData);

  /// Adds a site with the op's name, location, loops and origin.
  rt::SiteId addSite(mlir::Operation *op);
  /// The site that stands for a loop or a scalar load, which other sites refer to.
  rt::SiteId siteOf(mlir::Operation *op);
  /// The lowered form of a function, which takes a pointer to its arguments' words. While there is
  /// room, each `call` gets a copy of its own, whose sites say where they are called from.
  mlir::func::FuncOp lower(mlir::func::FuncOp function, mlir::Operation *call = nullptr);
  mlir::func::FuncOp declare(Runtime function);
  mlir::func::FuncOp declare(llvm::StringRef name, mlir::FunctionType type);
  /// The handle of a `memref.global`, if its contents can be read.
  std::optional<rt::Handle> handleOf(mlir::Operation *global);

  mlir::ModuleOp result;
  const Kernel kernel;
  const Target target;
  const Slices &slices;
  const bool computeData;
  /// Whether the source has a loop that could wait for memory to change.
  const bool mayPoll;
  std::vector<rt::Site> sites;
  std::vector<mlir::Location> locations;
  std::vector<std::vector<mlir::Location>> callers;

  /// The kind of core whose program is being lowered.
  CoreKind core = CoreKind::Vector;
  /// The source functions that are lowered for it, and their lowered forms.
  llvm::MapVector<mlir::func::FuncOp, mlir::func::FuncOp> functions;
  /// The functions being lowered, to refuse recursion.
  llvm::SmallVector<mlir::func::FuncOp> callStack;
  /// The calls that lead to the innermost of them, as far as each has a copy of its callee.
  std::vector<mlir::Location> calls;
  /// Each call of a vector function, with the symbol of its body.
  std::vector<std::pair<rt::SiteId, std::string>> bodies;
  /// Their handles count from `firstGlobalHandle`, after those of the kernel's arguments.
  std::vector<GlobalBuffer> globals;
  rt::Handle firstGlobalHandle = rt::kFirstGlobalHandle;
  std::optional<int64_t> workspacePerBlock;
  /// The number of the word that each lock has.
  llvm::DenseMap<mlir::Operation *, int64_t> locks;

private:
  llvm::DenseMap<mlir::Operation *, rt::SiteId> siteIds;
  llvm::StringMap<mlir::func::FuncOp> declarations;
  unsigned numFunctions = 0;
  /// The ops in the copies that calls have of their callees.
  size_t copiedOps = 0;
};

/// Lowers a scalar program. A subclass can take over ops, and give more types a lowered form.
class FunctionLowering {
public:
  FunctionLowering(ModuleLowering &module, mlir::func::FuncOp source);
  virtual ~FunctionLowering() = default;

  /// Fills `target`, which takes a pointer to the words of the source's arguments.
  void run(mlir::func::FuncOp target);

protected:
  /// Emits the lowered form of `op` and maps its results. What it cannot lower becomes `giveUp`.
  virtual void lowerOp(mlir::Operation *op);

  // How values cross the edges of control flow: a scalar as itself, a memref as its dynamic words.
  virtual void flattenType(mlir::Type type, llvm::SmallVectorImpl<mlir::Type> &types);
  virtual void flatten(mlir::Value source, llvm::SmallVectorImpl<mlir::Value> &values);
  /// Maps `source` to the first of `values`, and drops those.
  virtual void unflatten(mlir::Value source, mlir::ValueRange &values);

  /// Tells the runtime that an iteration of `loop` starts.
  virtual void startIteration(mlir::Operation *loop, Word value);
  /// Runs after a block's ops, before its terminator.
  virtual void finishBlock(mlir::Block &block) {}

  void lowerBlock(mlir::Block &block);

  // The lowered forms of source values. Scalar constants are emitted only where code needs them.
  mlir::Value scalar(mlir::Value source);
  /// Encoded as `rt::Operand` says.
  Word word(mlir::Value source);
  Word word(mlir::OpFoldResult source);
  Descriptor descriptor(mlir::Value source);
  mlir::Type lowerType(mlir::Type type);
  void map(mlir::Value source, mlir::Value lowered) { scalars[source] = lowered; }
  void map(mlir::Value source, Descriptor lowered) { descriptors[source] = std::move(lowered); }
  /// Decodes a scalar from its word.
  void mapWord(mlir::Value source, Word word);

  mlir::Value materialize(Word word);
  Word add(Word a, Word b);
  Word multiply(Word a, Word b);
  Word select(mlir::Value condition, Word a, Word b);
  /// The offset of the element at the source's `indices`.
  Word linearize(const Descriptor &memref, mlir::ValueRange indices);

  /// A pointer to `words` words of stack, allocated at the function's entry.
  mlir::Value allocateStack(unsigned words);
  /// Stores `words` where the next call can read them, and returns that pointer.
  mlir::Value spill(llvm::ArrayRef<Word> words);
  /// A pointer argument is a `Word` whose value is the pointer.
  mlir::Value call(Runtime function, llvm::ArrayRef<Word> arguments = {});

  /// Appends a scalar or a memref to a site's operands, and its dynamic words to `dynamic`.
  /// Fails on a type that the runtime lacks.
  mlir::LogicalResult addOperand(rt::Site &site, llvm::StringRef name, mlir::Value source,
                                 llvm::SmallVectorImpl<Word> &dynamic);

  /// Says that the site, a read of GM that steers the kernel, may poll.
  void notePolling(rt::SiteId site, mlir::Operation *read);

  /// A run that reaches this point is incomplete. The op's results get arbitrary values.
  void giveUp(mlir::Operation *op, const llvm::Twine &reason);
  /// Emits the call that ends the run, for the reason that `site` holds.
  virtual void stopAt(rt::SiteId site);

  ModuleLowering &module;
  mlir::func::FuncOp source;
  mlir::ImplicitLocOpBuilder builder;

private:
  // Each returns false if the op is not of its family.
  bool lowerControlFlow(mlir::Operation *op);
  bool lowerScalar(mlir::Operation *op);
  bool lowerView(mlir::Operation *op);
  bool lowerMemory(mlir::Operation *op);
  bool lowerSync(mlir::Operation *op);
  bool lowerIssue(mlir::Operation *op);

  void lowerArguments(mlir::Value words);
  void lowerRegion(mlir::Region &from, mlir::Region &to);
  void lowerStructured(mlir::Operation *op);
  void lowerTerminator(mlir::Operation *op);
  void issueWithoutBody(mlir::Operation *op,
                        llvm::ArrayRef<std::pair<llvm::StringRef, mlir::Value>> operands);
  void lowerCall(mlir::Operation *op);
  void lowerDivision(mlir::Operation *op);
  bool lowerMath(mlir::Operation *op);
  void lowerPointerCast(PointerCastOp op);
  void lowerWorkspace(mlir::Operation *op);
  void lowerReshape(mlir::Operation *op);
  /// Issues the op with its named operands, after `complete` has finished its site.
  void issue(mlir::Operation *op, llvm::ArrayRef<std::pair<llvm::StringRef, mlir::Value>> operands,
             llvm::function_ref<void(rt::SiteId)> complete);

  llvm::SmallVector<mlir::Type> flattenTypes(mlir::TypeRange types);
  llvm::SmallVector<mlir::Value> flattenValues(mlir::ValueRange values);
  void unflattenValues(mlir::ValueRange sources, mlir::ValueRange values);
  void mapArbitrary(mlir::Value source);
  void callGiveUp(mlir::Operation *op, const llvm::Twine &reason);
  void giveUpIf(mlir::Value condition, mlir::Operation *op, const llvm::Twine &reason);

  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value wordAddress(mlir::Value words, unsigned index);
  Word evaluate(mlir::AffineExpr expr, llvm::ArrayRef<Word> operands, unsigned numDims,
                mlir::Operation *op);
  /// Ends the run if `divisor` is 0.
  void checkDivisor(mlir::Operation *op, mlir::Value divisor);
  /// Ends the run if the loop would start and never end.
  void checkStep(mlir::scf::ForOp loop);
  /// A buffer of `type` at `base`, with the layout that the type gives.
  Descriptor layOut(mlir::MemRefType type, Word handle, Word base, mlir::ValueRange dynamicSizes);
  /// From the start of a buffer to the end of its last element.
  Word spanOf(const Descriptor &buffer);
  /// How many iterations of `loop` have started before this one, since the function began.
  Word countIterations(mlir::Operation *loop);
  /// The one of `choices` that this iteration of the multi-buffer's loop uses.
  Word selectSlot(mlir::Value multiBuffer, mlir::ValueRange choices);

  mlir::Block *entryBlock = nullptr;
  /// Where `spill` stores, and how many words it needs so far.
  mlir::Value spillArea;
  unsigned spillWords = 0;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  /// The lowered form of each block.
  llvm::DenseMap<mlir::Block *, mlir::Block *> blocks;
  /// The stack word that counts each loop's iterations.
  llvm::DenseMap<mlir::Operation *, mlir::Value> counters;
  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
  llvm::DenseMap<mlir::Value, Descriptor> descriptors;
};

/// Lowers the body of an outlined vector function. Each call of it is one site on pipe V, whose
/// operands are the call's and whose `body` is `target`.
void lowerVectorFunction(ModuleLowering &module, mlir::func::FuncOp source,
                         mlir::func::FuncOp target);

} // namespace hivm::lowering

// Rewrites one function into scalar code that calls the runtime.
//
// The lowering builds a new function instead of converting in place. Memrefs then become
// descriptors whose constant words fold as they are built, so little is left to compile.

#pragma once

#include "hivm/Runtime/Site.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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

  /// In the order of a site's words.
  llvm::SmallVector<Word> words() const;
  static Descriptor fromWords(llvm::ArrayRef<Word> words);
};

/// Nothing if the runtime has no such type. An `index` is an `i64`.
std::optional<rt::ElementType> elementTypeOf(mlir::Type type);

/// What the functions of one kernel share.
class ModuleLowering {
public:
  ModuleLowering(mlir::ModuleOp result, Target target, const Slices &slices, bool computeData);

  /// Adds a site with the op's name, location, loops and origin.
  rt::SiteId addSite(mlir::Operation *op);
  /// The site that stands for a loop or a scalar load, which other sites refer to.
  rt::SiteId siteOf(mlir::Operation *op);
  /// The lowered form of a function, which takes a pointer to its arguments' words.
  mlir::func::FuncOp lower(mlir::func::FuncOp function);
  mlir::func::FuncOp declare(Runtime function);
  /// The handle of a `memref.global`, if its contents can be read.
  std::optional<rt::Handle> handleOf(mlir::Operation *global);

  mlir::ModuleOp result;
  const Target target;
  const Slices &slices;
  const bool computeData;
  std::vector<rt::Site> sites;

  /// The source functions that are lowered, and their lowered forms.
  llvm::MapVector<mlir::func::FuncOp, mlir::func::FuncOp> functions;
  /// The functions being lowered, to refuse recursion.
  llvm::SmallVector<mlir::func::FuncOp> callStack;
  /// Each call of a vector function, with the symbol of its body.
  std::vector<std::pair<rt::SiteId, std::string>> bodies;
  /// Their handles count from `firstGlobalHandle`, after those of the kernel's arguments.
  llvm::SmallVector<mlir::Operation *> globals;
  rt::Handle firstGlobalHandle = rt::kFirstGlobalHandle;

private:
  llvm::DenseMap<mlir::Operation *, rt::SiteId> siteIds;
  llvm::SmallVector<mlir::func::FuncOp> declarations;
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

  void lowerBlock(mlir::Block &block);

  // The lowered forms of source values. Scalar constants are emitted only where code needs them.
  mlir::Value scalar(mlir::Value source);
  /// Encoded as `rt::Operand` says.
  Word word(mlir::Value source);
  Word word(mlir::OpFoldResult source);
  Descriptor descriptor(mlir::Value source);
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
  /// Copies the op's attributes to the site.
  void addAttributes(rt::Site &site, mlir::Operation *op);

  /// A run that reaches this point is incomplete. The op's results get arbitrary values.
  void giveUp(mlir::Operation *op, const llvm::Twine &reason);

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

  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
  llvm::DenseMap<mlir::Value, Descriptor> descriptors;
};

/// Lowers the body of an outlined vector function. Each call of it is one site on pipe V, whose
/// operands are the call's and whose `body` is `target`.
void lowerVectorFunction(ModuleLowering &module, mlir::func::FuncOp source,
                         mlir::func::FuncOp target);

} // namespace hivm::lowering

// Builds the constants of hivm/CC/ABI.h, and calls of its functions.

#pragma once

#include "llvm/IR/IRBuilder.h"

namespace hivm::cc {

/// An attribute that holds a number, or 0.
uint64_t numberIn(llvm::Attribute attribute);

/// "file:line:column: error: message".
llvm::Error errorAt(const llvm::DILocation *location, const llvm::Twine &message);
llvm::Error errorAt(const llvm::Function &function, const llvm::Twine &message);
llvm::Error errorAt(const llvm::GlobalVariable &onChip, const llvm::Twine &message);

/// The call returns nothing, unless it has a `result`.
llvm::CallInst *callRuntime(llvm::IRBuilderBase &builder, llvm::StringRef name,
                            llvm::ArrayRef<llvm::Value *> arguments, llvm::Type *result = nullptr);

/// `__hivm_core`.
llvm::Constant *runningCore(llvm::Module &module);

class Tables {
public:
  /// Reads the marks of the module's functions, so make it before any is inlined away.
  explicit Tables(llvm::Module &module);

  llvm::Constant *word(uint64_t value) const;
  llvm::Constant *null() const;
  llvm::Constant *string(llvm::StringRef text);
  /// The address of these words.
  llvm::Constant *record(llvm::ArrayRef<llvm::Constant *> words);

  /// A `Line`. `flags` are added to those of its function.
  llvm::Constant *line(const llvm::DILocation *location, uint64_t flags = 0);
  /// An `Array`, for a variable of any module.
  llvm::Constant *array(const llvm::GlobalVariable &variable);

private:
  llvm::Module &module;
  llvm::DenseMap<const llvm::DISubprogram *, uint64_t> functionFlags;
  llvm::StringMap<llvm::Constant *> strings;
  llvm::DenseMap<std::pair<const llvm::DILocation *, uint64_t>, llvm::Constant *> lines;
};

} // namespace hivm::cc

// Carries what passes do to a module's sync back into its text, and leaves all other lines alone.

#pragma once

#include "hivm/Findings/Edit.h"
#include "hivm/VendorSyntax/Input.h"

namespace hivm {

/// What has changed in the sync of a module.
struct SyncChanges {
  std::vector<Edit> edits;
  /// The new sync ops, and the products whose `sync_related_args` differ.
  std::vector<mlir::Operation *> added, changed;
  unsigned removed = 0;
};

class TextEditor {
public:
  /// Reads a stage of `input`, which has to outlive the editor.
  TextEditor(const Input &input, llvm::StringRef stageName, mlir::MLIRContext &context);
  ~TextEditor();

  /// For passes to change. Null if the stage cannot be read, or is not text.
  mlir::ModuleOp module() const;
  /// Call once. What was changed before that does not reach the text.
  void startRecording();
  /// Whether the op was there by then, or is a copy that a split has made of one.
  static bool wasRead(mlir::Operation *op);
  /// Absent if the text cannot say them. The module's cores may have been split meanwhile.
  std::optional<SyncChanges> changes() const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace hivm

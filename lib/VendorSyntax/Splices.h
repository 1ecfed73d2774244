// Collects changes at any bytes of a text, and gives them as edits of whole lines.

#pragma once

#include "hivm/Findings/Edit.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace hivm::syntax {

class Splices {
public:
  Splices(llvm::StringRef file, llvm::StringRef text);

  /// Without its newline.
  llvm::StringRef line(unsigned number) const;

  /// `part` lies in the text.
  void replace(llvm::StringRef part, std::string with);
  /// These put `lines` on lines of their own, indented as `statement` is.
  void insertBefore(llvm::StringRef statement, llvm::StringRef lines);
  void insertAfter(llvm::StringRef statement, llvm::StringRef lines);
  /// Also removes its line, unless something else stands there.
  void erase(llvm::StringRef statement);

  std::vector<Edit> toEdits();

private:
  struct Splice {
    const char *begin, *end;
    size_t order;
    std::string text;
  };

  unsigned lineAt(const char *position) const;
  /// The parts of its first and last lines that lie outside `statement`.
  std::pair<llvm::StringRef, llvm::StringRef> marginsOf(llvm::StringRef statement) const;
  std::string indentLike(llvm::StringRef statement, llvm::StringRef lines) const;

  llvm::StringRef file, text;
  std::vector<const char *> lineStarts;
  std::vector<Splice> splices;
};

/// `edits` are in the order of the text, and do not overlap. New lines end as its first line does.
std::string applyEdits(llvm::StringRef text, llvm::ArrayRef<Edit> edits);

} // namespace hivm::syntax

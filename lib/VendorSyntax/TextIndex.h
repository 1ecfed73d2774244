// Where each op of an input stands, and what its values are called there.

#pragma once

#include "mlir/IR/Operation.h"

#include <map>

namespace llvm {
class SourceMgr;
} // namespace llvm
namespace mlir {
class AsmParserState;
} // namespace mlir

namespace hivm::syntax {

class TextIndex {
public:
  struct Entry {
    mlir::OperationName name;
    /// Upgrading the text may change the length of a line, so the op's ends are measured from the
    /// nearer ends of their lines.
    unsigned firstLine, bytesBefore, lastLine, bytesAfter;
    std::vector<std::string> results;
    /// Those of the entry block of each region.
    std::vector<std::vector<std::string>> arguments;
  };

  void add(const mlir::AsmParserState &state, const llvm::SourceMgr &sources);

  /// Goes by the location, so it also knows the copies that passes make. Null for an op that the
  /// text leaves out, such as an empty `scf.yield`.
  const Entry *find(mlir::Operation *op) const;
  /// With its `%`. Empty if the text has no name for it.
  std::string nameOf(mlir::Value value) const;

private:
  /// By line and column.
  std::map<std::pair<unsigned, unsigned>, Entry> entries;
};

} // namespace hivm::syntax

// A sentence about a place in the program, as a diagnostic and as JSON.

#pragma once

#include "hivm/Runtime/Report.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

/// Empty if it cannot be read.
llvm::StringRef wholeLine(llvm::SourceMgr &sources, const rt::Location &location);
/// The same, but a long line is cut.
std::string sourceLine(llvm::SourceMgr &sources, const rt::Location &location);

void printRemark(llvm::SourceMgr &sources, llvm::raw_ostream &os, llvm::SourceMgr::DiagKind kind,
                 const rt::Remark &remark, bool showsLine = true);

/// File names and a kernel's strings may be any bytes.
std::string jsonText(llvm::StringRef bytes);

llvm::json::Object locationOf(const rt::Remark &remark);

} // namespace hivm

// Reports as compiler diagnostics and as JSON.

#pragma once

#include "hivm/Runtime/Report.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

/// Prints each finding with its source lines, then a summary. Lines come from the buffer in
/// `sources` that has the location's name, else from that file.
void printReport(const rt::Report &report, llvm::SourceMgr &sources, llvm::raw_ostream &os);

llvm::json::Object toJSON(const rt::Report &report);

} // namespace hivm

// Reports as compiler diagnostics and as JSON.

#pragma once

#include "hivm/Runtime/Report.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

/// Prints each finding with its source lines. Lines come from the buffer in `sources` that has the
/// location's name, else from that file.
void printFindings(const rt::Report &report, llvm::SourceMgr &sources, llvm::raw_ostream &os);

/// One line, which starts with the verdict.
std::string summarize(const rt::Report &report, bool warningsAreErrors = false);

/// The findings, then the summary.
void printReport(const rt::Report &report, llvm::SourceMgr &sources, llvm::raw_ostream &os);

rt::Verdict verdictOf(const rt::Report &report, bool warningsAreErrors);

llvm::json::Object toJSON(const rt::Report &report, bool warningsAreErrors = false);

} // namespace hivm

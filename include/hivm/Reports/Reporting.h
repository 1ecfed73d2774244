// Reports as compiler diagnostics and as JSON.

#pragma once

#include "hivm/Reports/Ruling.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

/// Prints each new finding with its source lines, or on a terminal the first few. Lines come from
/// the buffer in `sources` that has the location's name, else from that file.
void printFindings(const Ruling &ruling, llvm::SourceMgr &sources, llvm::raw_ostream &os);
void printFindings(const rt::Report &report, llvm::SourceMgr &sources, llvm::raw_ostream &os);

/// One line, which starts with the headline.
std::string summarize(const Ruling &ruling);
std::string summarize(const rt::Report &report, bool warningsAreErrors = false);

/// The findings, then the summary.
void printReport(const rt::Report &report, llvm::SourceMgr &sources, llvm::raw_ostream &os);

rt::Verdict verdictOf(const rt::Report &report, bool warningsAreErrors);

llvm::json::Object toJSON(const Ruling &ruling);
llvm::json::Object toJSON(const rt::Report &report, bool warningsAreErrors = false);
/// Reads back what `toJSON` wrote of a report, but for the shares of the pipes.
llvm::Expected<rt::Report> reportFromJSON(llvm::StringRef text);

} // namespace hivm

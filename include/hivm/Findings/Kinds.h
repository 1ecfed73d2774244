// The kinds of finding, which the verifier, the prover and a run all report in.

#pragma once

#include <cstdint>
#include <string_view>

namespace hivm {

enum class FindingKind : uint8_t {
#define HIVM_FINDING(kind, name, findingClass, meaning) kind,
#include "hivm/Findings/Kinds.def"
};

/// In the order of a report, which puts causes ahead of their consequences.
enum class FindingClass : uint8_t {
  /// An error that makes other sync or data go astray.
  Cause,
  /// An error that leaves the work behind it undone.
  Hang,
  Error,
  /// A warning with which the verdict cannot be clean.
  Incomplete,
  Warning,
};

enum class Severity : uint8_t { Error, Warning };

/// "double-set" and so on.
std::string_view name(FindingKind kind);
std::string_view name(Severity severity);
FindingClass classOf(FindingKind kind);
Severity severityOf(FindingKind kind);

} // namespace hivm

// What a scalar program that is the host's own code needs beside ABI.h. Call these only from it.

#pragma once

#include "hivm/Runtime/Report.h"
#include "hivm/Runtime/View.h"
#include "hivm/Semantics/Registers.h"

namespace hivm::rt {

CoreId runningCore();

/// Such a program meets its sites as it runs. It launches with blank ones, whose `op` is empty, and
/// calls this once it has filled one in. Its loops must be those of a site that was there at
/// launch. It may also be the one just past `Launch::sites`, which then grows in place.
void describeSite(SiteId site);

/// A write to it is no instruction, and costs no step.
uint64_t &registerOfCore(sem::Register which);
/// The 8 bytes at `byte` of `sem::cce::Results`, once V has run what was issued to it.
int64_t readResult(SiteId site, int64_t byte);

/// Sets the variable of a loop. Unlike `hivm_rt_iterate` it is no step, so the core runs on.
void countCall(SiteId loop, int64_t value);

class Instruction;

/// The op of a site whose `body` is the host's own code. V calls that when its turn comes, on the
/// stack of any core, and the functions below are for it alone.
inline constexpr std::string_view kRegisterFunctionOp = "the register function";
Instruction &runningInstruction();
/// What the instruction touches and reports from now on is at `site`.
void moveInstructionTo(SiteId site);
/// Reports that the instruction races with its own earlier access at `other`, which `note` is for.
void reportInnerRace(SiteId other, const View &bytes, std::string_view message,
                     std::string_view note, std::string fix);

/// Reports a finding of the running core.
void report(SiteId site, FindingKind kind, std::string_view message);
/// Ends the run where it is, after a finding that says why. The core's stack is dropped.
[[noreturn]] void stopRun();

} // namespace hivm::rt

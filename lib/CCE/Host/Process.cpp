// The start and the end of a program, and what its host calls have in common.

#include "Process.h"

#include "hivm/Findings/Text.h"
#include "hivm/Reports/Reporting.h"
#include "hivm/cce/acl/acl.h"

#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

namespace hivm::cce {

static thread_local const cc::Line *nextLine = nullptr;

Process &Process::get() {
  static auto *process = new Process;
  return *process;
}

void Process::access(Allocation &allocation, Use use) {
  if (std::optional<rt::Finding> race = streams.access(allocation, std::move(use))) {
    hivm_cce_finding();
    results.add(std::move(*race));
  }
}

namespace {
/// This library is finalised after all that use it.
struct Conclusion {
  Conclusion() {
    // The streams are then destroyed after this is.
    llvm::outs();
    llvm::errs();
  }
  ~Conclusion() {
    if (getpid() != owner)
      return;
    Process &process = Process::get();
    std::lock_guard lock(process.mutex);
    if (std::optional<int> status = process.results.conclude(process.sites.all()))
      std::_Exit(*status);
  }

  /// A forked child inherits the findings, and must not repeat them.
  pid_t owner = getpid();
} conclusion;
} // namespace

LastError &lastError() {
  static thread_local LastError *error = new LastError;
  return *error;
}

HostCall::HostCall(std::string_view name)
    : process(Process::get()), name(name), line(std::exchange(nextLine, nullptr)),
      at(locationOf(line)), lock(process.mutex) {}

int HostCall::refuse(int error, std::string_view why) {
  lastError() = {error, cat(name, " ", why)};
  return error;
}

int HostCall::fail(FindingKind kind, std::string_view message, std::vector<rt::Remark> notes) {
  hivm_cce_finding();
  std::erase_if(notes, [](const rt::Remark &note) { return !note.location.line; });
  process.results.add({kind, {cat(name, " ", message), at}, std::move(notes)});
  return refuse(ACL_ERROR_INVALID_PARAM, message);
}

bool HostCall::needDevice() {
  if (!process.deviceUsers)
    fail(FindingKind::BadOperand, "has no device: call aclrtSetDevice first");
  return process.deviceUsers;
}

std::optional<unsigned> HostCall::streamOf(void *handle) {
  uint64_t stream = handle ? uint64_t(handle) : Streams::kDefault;
  if (process.streams.exists(stream))
    return unsigned(stream);
  fail(FindingKind::BadOperand, "is given a stream that was never created, or is destroyed");
  return std::nullopt;
}

} // namespace hivm::cce

using namespace hivm;

void __hivm_at(const cc::Line *line) { cce::nextLine = line; }

void hivm_cce_divert_report(const char *part) {
  cce::Process &process = cce::Process::get();
  std::lock_guard lock(process.mutex);
  process.results.diverted.emplace().stats.knowsAllSyncOps = false;
  process.results.hasDiverted = true;
  process.part = Target::named(part);
}

const char *hivm_cce_take_report() {
  cce::Process &process = cce::Process::get();
  std::lock_guard lock(process.mutex);
  static std::string text;
  process.part.reset();
  rt::Report report = std::exchange(process.results.diverted, {}).value_or(rt::Report());
  text = llvm::formatv("{0}", llvm::json::Value(toJSON(report)));
  std::fflush(stdout);
  return text.c_str();
}

void __hivm_add_variables(const cc::Variable *variables) {
  cce::Process &process = cce::Process::get();
  std::lock_guard lock(process.mutex);
  for (; variables->name; ++variables)
    process.memory.add(*variables);
}

void __hivm_remove_variables(const cc::Variable *variables) {
  cce::Process &process = cce::Process::get();
  std::lock_guard lock(process.mutex);
  for (; variables->name; ++variables)
    process.memory.remove(*variables);
  process.sites.forgetAddresses();
}

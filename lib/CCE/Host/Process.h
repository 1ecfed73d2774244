// All that a program has once: its device, its sites and its report.

#pragma once

#include "Results.h"
#include "Sites.h"
#include "Streams.h"

#include <mutex>

namespace hivm::cce {

struct Process {
  /// It is never destroyed, since the program's own destructors may make acl calls.
  static Process &get();

  /// Reports the race that an access of the host or of a stream has, if any.
  void access(Allocation &allocation, Use use);

  /// Held for each acl call and each launch, so threads take turns.
  std::recursive_mutex mutex;
  Record results;
  Sites sites;
  GlobalMemory memory;
  Streams streams;
  /// Takes the place of the part that a kernel was built for.
  std::optional<Target> part;
  /// The calls of aclrtSetDevice and aclrtCreateContext that have not been undone.
  unsigned deviceUsers = 0;
};

/// One acl call or launch, while it runs.
class HostCall {
public:
  explicit HostCall(std::string_view name);

  /// Reports a fault of the program here. Returns an acl error.
  int fail(FindingKind kind, std::string_view message, std::vector<rt::Remark> notes = {});
  /// Returns `error`, which the program may expect and handle, and reports nothing.
  int refuse(int error, std::string_view why);
  /// False after a finding.
  bool needDevice();
  /// Nothing after a finding.
  std::optional<unsigned> streamOf(void *handle);

  Process &process;
  const std::string_view name;
  /// Null, and empty, in code that `hivm-cc` did not compile.
  const cc::Line *const line;
  const rt::Location at;

private:
  std::lock_guard<std::recursive_mutex> lock;
};

/// Of the last call on this thread that failed.
struct LastError {
  int code = 0;
  std::string message;
};
LastError &lastError();

} // namespace hivm::cce

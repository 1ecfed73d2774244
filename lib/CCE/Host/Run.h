// One launch of a kernel on the executor.

#pragma once

#include "OnChip.h"
#include "Process.h"
#include "Threads.h"
#include "hivm/Runtime/Buffer.h"

#include <any>
#include <list>
#include <unordered_map>

namespace hivm::cce {

/// No less than the executor gives a core or a thread.
inline constexpr uint64_t kStackBytes = 1 << 20;

/// What builtins keep, by the type's key. A frame may hold a reference to an entry.
using States = std::map<const void *, std::any>;

namespace registers {
class Recorder;
} // namespace registers

struct CoreState {
  cc::RunningCore registers = {};
  /// Its own values of the per-core globals, while another core runs.
  std::vector<std::byte> globals;
  States states;
  NamedBuffers buffers;
  int64_t calls = 0;
  /// Loop iterations since its last instruction.
  uint64_t idleIterations = 0;
  /// Iterations of loops that have no exit.
  uint64_t endlessIterations = 0;
  /// Those that V has yet to run, oldest first.
  std::list<ThreadCall> threadCalls;
  /// Null unless it is in a register function.
  cce::registers::Recorder *recorder = nullptr;
};

/// A core may be dropped inside any call of the executor, so no frame may own memory across one.
class Run final : rt::Observer {
public:
  Run(HostCall &call, const cc::Kernel &kernel, std::vector<std::byte> arguments, uint32_t blocks,
      uint64_t ubBytes, std::optional<Grid> grid = {});
  /// Runs the kernel as a task of `stream`, and hands the report to the process.
  void execute(unsigned stream);

  /// The launch whose core is running on this thread.
  static Run &current() {
    if (!active) [[unlikely]]
      refuseHostCall();
    return *active;
  }

  /// Makes `id` the running core while `act` runs, whichever core's program has woken its pipe.
  void actFor(rt::CoreId id, llvm::function_ref<void()> act);

  /// A site that only stands for the running call.
  rt::SiteId here();
  /// Reports a finding at the running call, with notes that the executor knows nothing of.
  void report(FindingKind kind, std::string_view message, const rt::Remark &note = {});
  /// Reports a GM pointer that lies in no buffer, and ends the run.
  [[noreturn]] void stopAtWildPointer(uint64_t pointer);

  Process &process;
  const cc::Kernel &kernel;
  rt::Launch launch;
  CoreState *core = nullptr;
  States states;
  Arrays arrays;
  /// Set if the kernel is itself a SIMT function.
  const std::optional<Grid> grid;
  std::unique_ptr<rt::Threads> threads;
  /// The SIMT function that is running, or null.
  ThreadCall *threadCall = nullptr;

private:
  /// The bytes that one site has read or written of a buffer, from the first to the last.
  struct Span {
    rt::SiteId site;
    bool writes;
    int64_t first, end;
  };
  struct GlobalBuffer : rt::Buffer {
    GlobalBuffer(Allocation &allocation, int64_t bytes)
        : Buffer(allocation.name, {allocation.start, size_t(bytes)}), allocation(allocation) {}
    Allocation &allocation;
    mutable std::vector<Span> spans;
  };

  [[noreturn]] static void refuseHostCall();
  static void onSignal(int number);

  void addBuffers();
  void runCore(void (*entry)(const void *));
  void saveGlobals(std::vector<std::byte> &into) const;
  void loadGlobals(const std::vector<std::byte> &from) const;
  CoreState *stateOf(rt::CoreId id);
  void recordUses(unsigned stream);

  void resuming(CoreState *state);
  void resuming(rt::CoreId id) override { resuming(stateOf(id)); }
  void suspended() override;
  void touched(const rt::Buffer &buffer, int64_t first, int64_t end, AccessKind kind,
               rt::SiteId site) override;
  void found() override { hivm_cce_finding(); }
  void explain(rt::Finding &finding, const rt::FaultyBytes &bytes) override;

  /// Set only while a core runs.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Run *active;

  const rt::Location launchedAt;
  const std::vector<std::byte> arguments;
  std::deque<GlobalBuffer> buffers;
  std::vector<Allocation *> perCore;
  std::vector<std::byte> initialGlobals;
  std::unordered_map<int64_t, CoreState> cores;
  /// The core whose values the per-core globals hold.
  CoreState *loaded = nullptr;
  /// For the findings of `report`, by their message.
  std::map<std::string, rt::Remark> notes;
};

} // namespace hivm::cce

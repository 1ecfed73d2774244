// The C entry points, which pass each call on to the machine that is running on this thread.

#include "hivm/Runtime/ABI.h"

#include "Machine.h"
#include "Threads/ThreadsKernel.h"
#include "hivm/Runtime/HostProgram.h"

using namespace hivm;
using namespace hivm::rt;

/// No exception may unwind into compiled code.
template <typename Result, typename... Parameters, typename... Arguments>
static Result call(Result (Machine::*method)(Parameters...), Arguments... arguments) {
  Machine &machine = *Machine::active;
  try {
    return (machine.*method)(Parameters(arguments)...);
  } catch (const std::bad_alloc &) {
    // The exception must be over before the stack is dropped.
  }
  machine.runOutOfMemory();
  return Result();
}

void hivm_rt_set_flag(int64_t site, int64_t source, int64_t destination, int64_t id) {
  call(&Machine::setFlag, site, source, destination, id);
}

void hivm_rt_wait_flag(int64_t site, int64_t source, int64_t destination, int64_t id) {
  call(&Machine::waitFlag, site, source, destination, id);
}

void hivm_rt_pipe_barrier(int64_t site, int64_t pipe) { call(&Machine::barrier, site, pipe); }

void hivm_rt_mutex_lock(int64_t site, int64_t pipe, int64_t id, int64_t blocking) {
  call(&Machine::mutexLock, site, pipe, id, blocking);
}

void hivm_rt_mutex_unlock(int64_t site, int64_t pipe, int64_t id, int64_t blocking) {
  call(&Machine::mutexUnlock, site, pipe, id, blocking);
}

void hivm_rt_cross_set(int64_t site, int64_t mode, int64_t pipe, int64_t id) {
  call(&Machine::crossSet, site, mode, pipe, id);
}

void hivm_rt_cross_wait(int64_t site, int64_t mode, int64_t pipe, int64_t id) {
  call(&Machine::crossWait, site, mode, pipe, id);
}

void hivm_rt_issue(int64_t site, const int64_t *words) { call(&Machine::issue, site, words); }

int64_t hivm_rt_load(int64_t site, int64_t handle, int64_t base, int64_t index) {
  return call(&Machine::load, site, handle, base, index);
}

void hivm_rt_store(int64_t site, int64_t handle, int64_t base, int64_t index, int64_t value) {
  call(&Machine::store, site, handle, base, index, value);
}

int64_t hivm_rt_allocate(int64_t site, int64_t space, int64_t bytes) {
  return call(&Machine::allocate, site, space, bytes);
}

int64_t hivm_rt_block_idx() { return runningCore().block; }
int64_t hivm_rt_block_num() { return Machine::active->numBlocks(); }
int64_t hivm_rt_sub_block_idx() { return runningCore().subBlock; }
int64_t hivm_rt_sub_block_num() { return Machine::active->numSubBlocks(); }

void hivm_rt_iterate(int64_t site, int64_t value) { call(&Machine::iterate, site, value); }

void hivm_rt_give_up(int64_t site) { call(&Machine::giveUp, site); }

CoreId rt::runningCore() {
  const CoreId *core = coreOfThreads();
  return core ? *core : Machine::active->runningCore();
}

void rt::describeSite(SiteId site) { Machine::active->describeSite(site); }

uint64_t &rt::registerOfCore(sem::Register which) { return Machine::active->at(which); }

int64_t rt::readResult(SiteId site, int64_t byte) { return call(&Machine::readResult, site, byte); }

void rt::countCall(SiteId loop, int64_t value) { Machine::active->setLoopVariable(loop, value); }

void rt::report(SiteId site, FindingKind kind, std::string_view message) {
  Machine::active->reporter.report(kind, runningCore(), {site}, message);
}

void rt::stopRun() {
  Machine::active->halt();
  std::abort();
}

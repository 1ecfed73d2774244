// The cores and the sync of C++ kernels.

#include "Session.h"

#include "hivm/Runtime/ABI.h"
#include "hivm/Runtime/HostProgram.h"

namespace hivm::asc {

using detail::Where;

static rt::CoreId core() {
  Session::current();
  return rt::runningCore();
}

CoreKind detail::coreKind() { return core().kind; }
int64_t detail::blockIndex() { return core().block; }
int64_t detail::subBlockIndex() { return core().subBlock; }
int64_t detail::numBlocks() { return core(), hivm_rt_block_num(); }
int64_t detail::numSubBlocks() { return core(), hivm_rt_sub_block_num(); }

static rt::SiteId reach(std::string_view op, Where where) {
  Session &session = Session::current();
  rt::SiteId site = session.siteOf(where, op);
  session.reach(site);
  return site;
}

void detail::setFlag(Pipe source, Pipe destination, int64_t id, Where where) {
  hivm_rt_set_flag(reach("set_flag", where), int64_t(source), int64_t(destination), id);
}

void detail::waitFlag(Pipe source, Pipe destination, int64_t id, Where where) {
  hivm_rt_wait_flag(reach("wait_flag", where), int64_t(source), int64_t(destination), id);
}

void detail::barrier(Pipe pipe, Where where) {
  hivm_rt_pipe_barrier(reach("pipe_barrier", where), int64_t(pipe));
}

void detail::crossSet(int mode, Pipe pipe, int64_t id, Where where) {
  rt::SiteId site = reach("sync_block_set", where);
  CrossCoreMode named = CrossCoreMode::Pair;
  if (mode != 4)
    named = Session::current().lastModes[id] = CrossCoreMode(mode);
  hivm_rt_cross_set(site, int64_t(named), int64_t(pipe), id);
}

void detail::crossWait(int mode, Pipe pipe, int64_t id, Where where) {
  rt::SiteId site = reach("sync_block_wait", where);
  // The instruction carries no mode, but a report of its hang has to say who should have set it.
  CrossCoreMode named = CrossCoreMode::Pair;
  if (mode != 4)
    named = Session::current().lastModes.try_emplace(id, CrossCoreMode::Group).first->second;
  hivm_rt_cross_wait(site, int64_t(named), int64_t(pipe), id);
}

} // namespace hivm::asc

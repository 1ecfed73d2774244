// The cores and the sync of C++ kernels, with the rules that `hivm-verify-sync` applies to IR.

#include "Session.h"

#include "hivm/Runtime/ABI.h"
#include "hivm/Runtime/HostProgram.h"

namespace hivm::asc {

using detail::Where;
using rt::FindingKind;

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

static std::string spell(Pipe pipe) { return std::string(name(pipe)); }

void detail::setFlag(Pipe source, Pipe destination, int64_t id, Where where) {
  rt::SiteId site = reach("set_flag", where);
  Session &session = Session::current();
  if (session.target().pairStatus(coreKind(), source, destination) == PairStatus::Doubtful)
    session.report(FindingKind::DoubtfulSync, site,
                   "the documents rule out a flag from " + spell(source) + " to " +
                       spell(destination) + " on this core");
  hivm_rt_set_flag(site, int64_t(source), int64_t(destination), id);
}

void detail::waitFlag(Pipe source, Pipe destination, int64_t id, Where where) {
  hivm_rt_wait_flag(reach("wait_flag", where), int64_t(source), int64_t(destination), id);
}

void detail::barrier(Pipe pipe, Where where) {
  rt::SiteId site = reach("pipe_barrier", where);
  Session &session = Session::current();
  if (pipe != Pipe::All && (pipe == Pipe::S || !session.target().hasPipe(coreKind(), pipe)))
    session.report(FindingKind::IllegalSync, site, "this core has no barrier on " + spell(pipe));
  hivm_rt_pipe_barrier(site, int64_t(pipe));
}

static rt::SiteId reachCrossCore(std::string_view op, Where where) {
  rt::SiteId site = reach(op, where);
  Session &session = Session::current();
  if (!session.isMixed())
    session.report(FindingKind::IllegalSync, site,
                   "cross-core flags are off in a launch of only vector or only cube cores, so the "
                   "wait hangs: launch as KERNEL_TYPE_MIX_AIV_1_0 or KERNEL_TYPE_MIX_AIC_1_0");
  return site;
}

void detail::crossSet(int mode, Pipe pipe, int64_t id, Where where) {
  rt::SiteId site = reachCrossCore("sync_block_set", where);
  CrossCoreMode named = CrossCoreMode::Pair;
  if (mode != 4)
    named = Session::current().lastModes[id] = CrossCoreMode(mode);
  hivm_rt_cross_set(site, int64_t(named), int64_t(pipe), id);
}

void detail::crossWait(int mode, Pipe pipe, int64_t id, Where where) {
  rt::SiteId site = reachCrossCore("sync_block_wait", where);
  // The instruction carries no mode, but a report of its hang has to say who should have set it.
  CrossCoreMode named = CrossCoreMode::Pair;
  if (mode != 4)
    named = Session::current().lastModes.try_emplace(id, CrossCoreMode::Group).first->second;
  hivm_rt_cross_wait(site, int64_t(named), int64_t(pipe), id);
}

} // namespace hivm::asc

// Launches a C++ kernel, and gives each of its calls a site.

#include "Session.h"

#include "hivm/Findings/Edit.h"
#include "hivm/Runtime/ABI.h"
#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/HostProgram.h"

#include <algorithm>
#include <deque>
#include <ostream>
#include <stdexcept>
#include <utility>

namespace hivm::asc {

/// The executor's table cannot move during a run.
constexpr size_t kMaxSites = 4096;
/// The executor tells which of two instructions was issued first from the loops around them, and
/// C++ shows us none. So all calls lie in this one loop, whose variable counts them.
constexpr rt::SiteId kCallCounter = 0;

static thread_local Session *active = nullptr;

Session::Session(const Config &config) : type(config.type), sites(kMaxSites + 1) {
  std::optional<Target> named = Target::named(config.target);
  if (!named)
    throw std::invalid_argument("unknown target '" + config.target +
                                "': expected dav-2201, dav-3510 or a part such as Ascend910B1");
  if (config.blocks < 1)
    throw std::invalid_argument("a launch needs at least one block");
  sites[kCallCounter] = {.op = "calls", .loops = {kCallCounter}};
  sites[kCallCounter].attributes["unreported"] = int64_t(1);
  launch.target = *named;
  launch.sites = sites;
  launch.subBlocks = type == AscendC::KERNEL_TYPE_MIX_AIC_1_1 ? 1 : 2;
  launch.blocks = config.blocks;
  launch.limits = config.limits;
  launch.hasSyncUnit = type >= AscendC::KERNEL_TYPE_MIX_AIV_1_0;
}

Session &Session::current() {
  if (!active)
    throw std::logic_error("a kernel's instructions run only inside hivm::asc::launch");
  return *active;
}

/// Two names for the same bytes would hide the races between them.
static void checkDisjoint(const detail::Arrays &arrays) {
  for (auto a = arrays.begin(); a != arrays.end(); ++a)
    for (auto b = arrays.begin(); b != a; ++b)
      if (std::max(a->elements.data(), b->elements.data(), std::less()) <
          std::min(std::to_address(a->elements.end()), std::to_address(b->elements.end()),
                   std::less()))
        throw std::invalid_argument("the arrays " + b->name + " and " + a->name +
                                    " overlap: pass one, and index it in the kernel");
}

rt::Report Session::run(const detail::Arrays &arrays, const std::function<void()> &kernel) {
  checkDisjoint(arrays);
  std::deque<rt::Buffer> buffers;
  for (const auto &[name, bytes] : arrays) {
    launch.buffers.push_back(&buffers.emplace_back(name, bytes));
    buffers.back().isOutput = true;
  }
  using enum AscendC::KernelMetaType;
  auto program = [&] { runCore(kernel); };
  if (type != KERNEL_TYPE_AIV_ONLY && type != KERNEL_TYPE_MIX_AIV_1_0)
    launch.cubeProgram = program;
  if (type != KERNEL_TYPE_AIC_ONLY && type != KERNEL_TYPE_MIX_AIC_1_0)
    launch.vectorProgram = program;

  Session *outer = std::exchange(active, this);
  rt::Report report = rt::run(launch);
  active = outer;
  if (thrown)
    std::rethrow_exception(thrown);
  return report;
}

void Session::runCore(const std::function<void()> &kernel) {
  try {
    return kernel();
  } catch (...) {
    thrown = std::current_exception();
  }
  // The exception must be over before the stack is dropped.
  hivm_rt_give_up(kCallCounter);
}

rt::SiteId Session::siteOf(detail::Where where, std::string_view op, std::string variant,
                           const std::function<void(rt::Site &)> &describe) {
  SiteKey key(where.line(), where.column(), where.file_name(), op, std::move(variant));
  if (auto found = siteIds.find(key); found != siteIds.end())
    return found->second;
  if (siteIds.size() == kMaxSites)
    throw std::length_error("a kernel may have " + std::to_string(kMaxSites) + " different calls");

  auto id = rt::SiteId(siteIds.size() + 1);
  rt::Site &site = sites[id];
  site.op = "hivm.hir." + std::string(op);
  site.location = {where.file_name(), where.line(), where.column()};
  site.loops = {kCallCounter};
  // C++ values carry no marks, so any of them may derive from the sub-block index or steer the
  // core.
  site.origin.subBlock = site.feedsControl = true;
  // Nor does C++ show which loops poll, so any read of GM may.
  site.polling = {kCallCounter, /*isCertain=*/false};
  if (describe)
    describe(site);
  rt::describeSite(id);
  return siteIds[std::move(key)] = id;
}

void Session::reach(rt::SiteId site) {
  // The step limit may be reached in the counter.
  sites[kCallCounter].location = sites[site].location;
  hivm_rt_iterate(kCallCounter, ++calls);
}

rt::Report detail::run(const Config &config, const Arrays &arrays,
                       const std::function<void()> &kernel) {
  return Session(config).run(arrays, kernel);
}

void print(std::ostream &os, const rt::Report &report) {
  auto start = [&](const rt::Remark &remark) -> std::ostream & {
    const auto &[file, line, column] = remark.location;
    return line ? os << file << ':' << line << ':' << column << ": " : os;
  };
  for (const rt::Finding &finding : report.findings) {
    start(finding.primary) << name(severityOf(finding.kind)) << ": " << name(finding.kind) << ": "
                           << finding.primary.message;
    if (finding.count > 1)
      os << ", " << finding.count << " times";
    os << '\n';
    for (const rt::Remark &note : finding.notes)
      start(note) << "note: " << note.message << '\n';
    if (finding.fix)
      start(*finding.fix) << "note: " << finding.fix->message << kUncheckedAdvice << '\n';
  }
  os << name(report.verdict()) << '\n';
}

} // namespace hivm::asc

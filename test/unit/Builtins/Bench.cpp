// The least that Device.h needs: one block, and one site for each builtin and its types.

#include "Bench.h"

#include "Device.h"
#include "hivm/Findings/Text.h"
#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/Launch.h"
#include "hivm/cce/hivm_device.h"

namespace hivm::cce {

namespace {
struct Bench {
  rt::Launch launch;
  std::vector<rt::Site> sites = std::vector<rt::Site>(64);
  std::map<std::pair<const void *, uint64_t>, rt::SiteId> ids;
  std::map<const void *, std::any> states;
  std::vector<std::string> reported;
};
Bench *bench = nullptr;
} // namespace

const Target &target() { return bench->launch.target; }

Address locate(Space space, uint64_t pointer) {
  return {space == Space::GM ? rt::kFirstGlobalHandle : rt::Handle(space), 0, int64_t(pointer), 0};
}

std::pair<rt::SiteId, bool> detail::findSite(const void *key, uint64_t variant) {
  auto [entry, isNew] = bench->ids.try_emplace({key, variant}, bench->ids.size());
  return {entry->second, isNew};
}

void detail::completeSite(rt::SiteId id) { rt::describeSite(id); }
void detail::count(rt::SiteId) {}
std::any &detail::stateOfCore(const void *key) { return bench->states[key]; }
std::any &detail::stateOfLaunch(const void *key) { return bench->states[key]; }
rt::Site &site(rt::SiteId id) { return bench->sites.at(id); }

static void addOperand(rt::Site &site, rt::Operand operand, unsigned words) {
  operand.firstWord = site.words.size();
  site.operands.push_back(std::move(operand));
  for (; words; --words) {
    site.dynamicWords.push_back(site.words.size());
    site.words.push_back(0);
  }
}

void addScalar(rt::Site &site, std::string_view name, ElementType type) {
  addOperand(site, {std::string(name), type}, 1);
}

void addView(rt::Site &site, std::string_view name, ElementType type, unsigned rank) {
  addOperand(site, {std::string(name), type, rank}, rt::kViewHeaderWords + 2 * rank + 1);
}

void report(FindingKind kind, std::string_view message) {
  bench->reported.push_back(cat(kind, ": ", message));
}

void giveUp(std::string_view reason) {
  hivm_rt_give_up(reach(reason.data(), 0, [&](rt::Site &site) {
    site.op = "give_up";
    site.attributes["reason"] = std::string(reason);
  }));
  std::abort();
}

std::vector<std::string> test::run(CoreKind core, const Kernel &kernel, Arch arch) {
  Bench own;
  bench = &own;
  rt::Buffer global("gm", Space::GM, kGlobalBytes);
  global.isOutput = true;
  own.launch.target = Target::of(arch);
  own.launch.sites = own.sites;
  own.launch.buffers = {&global};
  (core == CoreKind::Cube ? own.launch.cubeProgram : own.launch.vectorProgram) = kernel;
  for (const rt::Finding &finding : rt::run(own.launch).findings)
    report(finding.kind, finding.primary.message);
  return own.reported;
}

static rt::SiteId reachByte() {
  return reach(&bench, 0, [](rt::Site &site) {
    site.op = "byte";
    site.bypassesCache = true;
    addView(site, "ptr", ElementType::U8, 0);
  });
}

void test::putBytes(Space space, int64_t byte, const void *data, size_t count) {
  pipe_barrier(PIPE_ALL);
  for (size_t i = 0; i < count; ++i)
    hivm_rt_store(reachByte(), locate(space, 0).handle, byte, i,
                  static_cast<const uint8_t *>(data)[i]);
  pipe_barrier(PIPE_ALL);
}

void test::getBytes(Space space, int64_t byte, void *data, size_t count) {
  pipe_barrier(PIPE_ALL);
  for (size_t i = 0; i < count; ++i)
    static_cast<uint8_t *>(data)[i] = hivm_rt_load(reachByte(), locate(space, 0).handle, byte, i);
  pipe_barrier(PIPE_ALL);
}

bool test::touches(CoreKind core, const Kernel &kernel, Space space, int64_t byte) {
  auto findings = run(core, [&] {
    kernel();
    hivm_rt_store(reachByte(), locate(space, 0).handle, byte, 0, 0);
  });
  return std::ranges::any_of(findings, [](auto &text) { return text.starts_with("race"); });
}

} // namespace hivm::cce

void __hivm_stop() { hivm::cce::giveUp("stopped"); }

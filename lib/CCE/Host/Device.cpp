// What builtins and headers ask of the running launch.

#include "Device.h"

#include "Run.h"
#include "hivm/Findings/Text.h"
#include "hivm/cce/hivm_device.h"

#include <cstdarg>

namespace hivm::cce {

const Target &target() { return Run::current().launch.target; }
bool isInThread() { return Run::current().threadCall; }

Address locate(Space space, uint64_t pointer) {
  Run &run = Run::current();
  if (space == Space::GM) {
    const Allocation *allocation = run.process.memory.find(pointer);
    if (!allocation || !allocation->handle)
      run.stopAtWildPointer(pointer);
    return {allocation->handle, 0, allocation->offsetOf(pointer), 0};
  }
  // See `__hivm_ssbuf_start`.
  auto offset = int64_t(space == Space::SSBuffer ? uint32_t(pointer) : pointer);
  const NamedBuffer *named = run.core->buffers.find(space, offset);
  if (!named && !(named = run.arrays.buffers.find(space, offset)))
    return {rt::Handle(space), offset, 0, 0};
  return {rt::Handle(space), named->first, offset - named->first, named->end - named->first};
}

std::pair<rt::SiteId, bool> detail::findSite(const void *key, uint64_t variant) {
  Run &run = Run::current();
  // One function may serve kernels with and without auto-sync.
  if (run.kernel.flags & cc::Kernel::HasAutoSync)
    variant ^= 0x9e3779b97f4a7c15;
  if (auto found = run.process.sites.find(__hivm_core.position, key, variant))
    return *found;
  rt::report(Sites::kCallCounter, FindingKind::Incomplete,
             cat("the program has more than ", Sites::kCapacity, " different call stacks"));
  rt::stopRun();
}

void detail::completeSite(rt::SiteId id) {
  Run &run = Run::current();
  run.process.sites.complete(id, __hivm_core.position, run.kernel.flags & cc::Kernel::HasAutoSync);
  rt::describeSite(id);
}

void detail::count(rt::SiteId) {
  if (isInThread())
    giveUp("this instruction is not modelled inside a SIMT function");
  CoreState &core = *Run::current().core;
  core.idleIterations = 0;
  rt::countCall(Sites::kCallCounter, ++core.calls);
}

std::any &detail::stateOfCore(const void *key) { return Run::current().core->states[key]; }
std::any &detail::stateOfLaunch(const void *key) { return Run::current().states[key]; }

rt::Site &site(rt::SiteId id) { return Run::current().process.sites[id]; }

static rt::Operand &addOperand(rt::Site &site, std::string_view name, ElementType type,
                               unsigned words) {
  auto first = unsigned(site.words.size());
  site.words.resize(first + words);
  for (unsigned word = 0; word < words; ++word)
    site.dynamicWords.push_back(first + word);
  return site.operands.emplace_back(rt::Operand{std::string(name), type, {}, first});
}

void addScalar(rt::Site &site, std::string_view name, ElementType type) {
  addOperand(site, name, type, 1);
}

void addView(rt::Site &site, std::string_view name, ElementType type, unsigned rank) {
  rt::Operand &view = addOperand(site, name, type, rt::kViewHeaderWords + 2 * rank + 1);
  view.rank = rank;
  view.allocationWord = site.words.size() - 1;
}

void report(FindingKind kind, std::string_view message) { Run::current().report(kind, message); }

void giveUp(std::string_view reason) {
  report(FindingKind::Incomplete, reason);
  rt::stopRun();
}

static void nameBuffer(int space, uint64_t offset, uint64_t bytes, const char *name,
                       std::optional<std::pair<Pipe, Pipe>> queue) {
  Run &run = Run::current();
  // An access to such a buffer is reported anyway.
  if (unsigned(space) >= kNumSpaces || !bytes || (offset | bytes) >> 32)
    return;
  run.core->buffers.add(
      {Space(space), int64_t(offset), int64_t(offset + bytes), name, nullptr, run.here(), queue});
}

} // namespace hivm::cce

using namespace hivm;
using namespace hivm::cce;

void __hivm_name_buffer(int space, unsigned long offset, unsigned long bytes, const char *name) {
  nameBuffer(space, offset, bytes, name, std::nullopt);
}

void __hivm_name_queue_buffer(int space, unsigned long offset, unsigned long bytes, int producer,
                              int consumer) {
  nameBuffer(space, offset, bytes, nullptr, {{Pipe(producer), Pipe(consumer)}});
}

void __hivm_forget_buffers() { Run::current().core->buffers.clear(); }

void __hivm_report(const char *kind, const char *message) {
#define HIVM_FINDING(row, name, findingClass, meaning)                                             \
  if (std::string_view(kind) == name)                                                              \
    return report(FindingKind::row, message);
#include "hivm/Findings/Kinds.def"
  giveUp(message);
}

void __hivm_give_up(const char *reason) { giveUp(reason); }

void __hivm_stop() {
  Run::current();
  rt::stopRun();
}

void __hivm_assert_fail(const char *condition) {
  report(FindingKind::DeviceAssert,
         condition ? cat("the assertion '", condition, "' failed") : "the kernel aborts");
  rt::stopRun();
}

void __hivm_printf(const char *format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vprintf(format, arguments);
  va_end(arguments);
}

uint64_t __hivm_offset_of(const cc::Array *array) {
  return uint64_t(Run::current().arrays.offsetOf(*array));
}

void __hivm_loop() {
  Run &run = Run::current();
  // So that the default limit takes about half a second.
  uint64_t limit = run.launch.limits.steps / 4;
  if (++run.core->idleIterations > limit) {
    report(FindingKind::Incomplete, cat("stopped after ", limit,
                                        " iterations with no instruction "
                                        "between them; this loop may never end"));
    rt::stopRun();
  }
}

void __hivm_endless_loop() {
  // It first runs long enough to show its own faults, such as a wait that hangs.
  constexpr uint64_t kIterations = 1 << 12;
  if (++Run::current().core->endlessIterations > kIterations)
    giveUp("this loop has no exit, so the kernel never ends");
}

// The builtins that the scalar unit carries out as they are called: sync, registers and bits.

#include "Device.h"
#include "hivm/Findings/Text.h"
#include "hivm/Semantics/Builtins.h"
#include "hivm/cce/builtins.h"
#include "hivm/cce/hivm_device.h"

#include <bit>
#include <cmath>

using namespace hivm;
using namespace hivm::sem::cce;
using namespace hivm_cce;
using enum Setting;

static_assert(Pipe(PIPE_ALL) == Pipe::All && Pipe(PIPE_FIX) == Pipe::FIX);

namespace {

/// `op` is a literal, whose address stands for the builtin.
rt::SiteId reachPlain(const char *op) {
  return cce::reach(op, 0, [&](rt::Site &site) { site.op = op; });
}

void setFlag(pipe_t from, pipe_t to, int64_t id) {
  hivm_rt_set_flag(reachPlain("set_flag"), from, to, id);
}

void waitFlag(pipe_t from, pipe_t to, int64_t id) {
  hivm_rt_wait_flag(reachPlain("wait_flag"), from, to, id);
}

void barrier(pipe_t pipe) { hivm_rt_pipe_barrier(reachPlain("pipe_barrier"), pipe); }

void lock(pipe_t pipe, int64_t id, bool blocks) {
  hivm_rt_mutex_lock(reachPlain("get_buf"), pipe, id, blocks);
}

void unlock(pipe_t pipe, int64_t id, bool blocks) {
  hivm_rt_mutex_unlock(reachPlain("rls_buf"), pipe, id, blocks);
}

/// A wait carries no mode, but a report of its hang has to say who should have set the flag.
struct LastModes : std::array<std::optional<CrossCoreMode>, kNumCrossCoreIds> {};

void setAcrossCores(pipe_t pipe, uint64_t message) {
  uint64_t mode = message >> 4 & 3, id = message >> 8 & 15;
  if (mode > uint64_t(CrossCoreMode::Group))
    return cce::report(FindingKind::IllegalSync, "ffts_cross_core_sync has no mode 3");
  cce::stateOfLaunch<LastModes>()[id] = CrossCoreMode(mode);
  hivm_rt_cross_set(reachPlain("ffts_cross_core_sync"), int64_t(mode), pipe, int64_t(id));
}

void waitAcrossCores(pipe_t pipe, int64_t id) {
  CrossCoreMode mode = cce::stateOfLaunch<LastModes>()[id & 15].value_or(CrossCoreMode::Group);
  // Only vector cores take part in mode 1.
  if (mode == CrossCoreMode::SubBlocks && rt::runningCore().kind == CoreKind::Cube)
    mode = CrossCoreMode::Group;
  hivm_rt_cross_wait(reachPlain("wait_flag_dev"), int64_t(mode), pipe, id);
}

void setInPair(pipe_t pipe, int64_t id) {
  hivm_rt_cross_set(reachPlain("set_intra_block"), int64_t(CrossCoreMode::Pair), pipe, id);
}

void waitInPair(pipe_t pipe, int64_t id) {
  hivm_rt_cross_wait(reachPlain("wait_intra_block"), int64_t(CrossCoreMode::Pair), pipe, id);
}

/// It is the op `dcci` of IR.
void flushCache(Gm line, uint64_t extent, uint64_t kind) {
  // The cache of SIMT threads is not modelled.
  if (kind == CACHELINE_UB || kind == CACHELINE_ATOMIC || (!extent && !line.address) ||
      cce::isInThread())
    return;
  cce::Address at = extent ? cce::Address() : cce::locate(Space::GM, line.address);
  static constexpr char kOp[] = "dcci";
  rt::SiteId id = cce::reach(kOp, extent != 0, [&](rt::Site &site) {
    site.op = kOp;
    site.attributes["mode"] = extent ? "all_cache_lines" : "single_cache_line";
    cce::addView(site, "ptr", ElementType::U8, 0);
  });
  const int64_t words[] = {at.handle, at.base, at.offset, 0};
  hivm_rt_issue(id, words);
}

rt::SiteId reachPastCache(const char *op, Gm pointer) {
  return cce::reach(op, pointer.type, [&](rt::Site &site) {
    site.op = op;
    site.bypassesCache = true;
    cce::addView(site, "ptr", sem::cce::Format(pointer.type).stored(), 0);
  });
}

int64_t loadPastCache(Gm from, int16_t offset) {
  cce::Address at = cce::locate(Space::GM, from.address + offset);
  return hivm_rt_load(reachPastCache("ld_dev", from), at.handle, at.base + at.offset, 0);
}

void storePastCache(Scalar value, Gm to, int16_t offset) {
  cce::Address at = cce::locate(Space::GM, to.address + offset);
  hivm_rt_store(reachPastCache("st_dev", to), at.handle, at.base + at.offset, 0,
                int64_t(value.bits));
}

void trapped() {
  cce::report(FindingKind::DeviceAssert, "the kernel traps");
  __hivm_stop();
}

int64_t get(Setting setting) {
  return int64_t(rt::registerOfCore(registerOf(setting)) ^ initialValueOf(setting));
}

void set(Setting setting, uint64_t value) {
  rt::registerOfCore(registerOf(setting)) = value ^ initialValueOf(setting);
}

void setControl(uint64_t mask, uint64_t value) {
  uint64_t &bits = rt::registerOfCore(registerOf(Control));
  bits = (bits & ~mask) | ((value ^ initialValueOf(Control)) & mask);
}

void setAtomicOp(sem::AtomicOp op) {
  setControl(sem::Control::kAtomicOp, sem::Control::atomic(op, std::nullopt).bits);
}

void setStoreAtomics(uint64_t value) {
  set(StoreAtomics, value);
  // Every kernel of dav-3510 starts by setting this, so it cannot change a plain store.
  constexpr uint64_t kAtStart = 0b100100;
  if (value & 7 && value != kAtStart)
    cce::report(FindingKind::Incomplete, "atomic stores of the scalar unit are not modelled");
}

int64_t resultAt(int64_t byte, const char *op) { return rt::readResult(reachPlain(op), byte); }

int64_t numSubBlocks() {
  return rt::runningCore().kind == CoreKind::Cube ? 1 : hivm_rt_sub_block_num();
}

/// Cube cores come first.
int64_t physicalCore() {
  rt::CoreId core = rt::runningCore();
  const Target &target = cce::target();
  if (core.kind == CoreKind::Cube)
    return core.block % target.cubeCores;
  return target.cubeCores + (core.block * numSubBlocks() + core.subBlock) % target.vectorCores;
}

/// It only ever grows, and quickly enough that a loop which waits for it ends.
int64_t tick() {
  struct Clock {
    int64_t cycles;
  };
  return cce::stateOfCore<Clock>().cycles += 1000;
}

/// The digits of "dav-c220" are in bits 32 to 43.
int64_t archVersion() {
  std::string_view name = cce::target().chip().specName;
  int64_t version = 0;
  for (char digit : name.substr(name.size() - 3))
    version = 16 * version + (digit - '0');
  return version << 32;
}

int64_t toInt32(float whole) {
  return std::isnan(whole) ? 0 : int64_t(std::clamp<double>(whole, INT32_MIN, INT32_MAX));
}

_Float16 roundToOdd(float value) {
  auto nearest = _Float16(value);
  auto bits = std::bit_cast<uint16_t>(nearest);
  if (float(nearest) == value || std::isnan(value) || bits & 1)
    return nearest;
  return std::bit_cast<_Float16>(
      uint16_t(bits + (std::abs(float(nearest)) < std::abs(value) ? 1 : -1)));
}

} // namespace

#define HIVM_SCALAR(Result, name, form, parameters, value)                                         \
  Result HIVM_SPACE::name parameters { return value; }
#define HIVM_INSTRUCTION(...)
#define HIVM_LACKING(...)
#define HIVM_SPACE builtins
#include "hivm/cce/builtins.def"
#undef HIVM_SPACE
#define HIVM_SPACE dav3510
#include "hivm/cce/builtins3510.def"

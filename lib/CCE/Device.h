// What a builtin needs of the launch that is running. Call these only from a kernel.
//
// A core may be dropped inside any call of the executor, so no frame may own memory across one.

#pragma once

#include "hivm/Findings/Kinds.h"
#include "hivm/Runtime/ABI.h"
#include "hivm/Runtime/HostProgram.h"

#include <any>

namespace hivm::cce {

const Target &target();
/// Whether a thread of a SIMT function is running, and not the core's own program.
bool isInThread();

/// Where a kernel's pointer points.
struct Address {
  rt::Handle handle;
  /// The first byte of its allocation, and the pointer's distance from there in bytes.
  int64_t base, offset;
  /// 0 if nothing has said which on-chip buffer it lies in.
  int64_t allocatedBytes;
};

/// A pointer to GM that lies in no allocation is reported at the running call, and ends the run.
Address locate(Space space, uint64_t pointer);

namespace detail {
/// The site of the running call stack for this key, and whether it is new and so still blank.
std::pair<rt::SiteId, bool> findSite(const void *key, uint64_t variant);
void completeSite(rt::SiteId id);
void count(rt::SiteId id);
std::any &stateOfCore(const void *key);
std::any &stateOfLaunch(const void *key);

template <typename State>
State &stateIn(std::any &(*find)(const void *)) {
  static char key;
  std::any &state = find(&key);
  return state.has_value() ? *std::any_cast<State>(&state) : state.emplace<State>();
}
} // namespace detail

rt::Site &site(rt::SiteId id);

/// The site of the running core's next instruction: one for each call stack, `key` and `variant`.
/// `key` is any address that stands for the builtin. `spell` gives a new site its op, operands and
/// attributes; the rest is filled in, `sem::kBuiltinAttribute` too. Call it for every instruction,
/// and pass the result to a function of ABI.h.
rt::SiteId reach(const void *key, uint64_t variant, auto &&spell) {
  auto [id, isNew] = detail::findSite(key, variant);
  if (isNew) {
    spell(site(id));
    detail::completeSite(id);
  }
  detail::count(id);
  return id;
}

/// Adds an operand of one word, which each issue supplies.
void addScalar(rt::Site &site, std::string_view name, ElementType type);
/// Adds a view, whose words each issue supplies: handle, base in bytes, offset in elements, `rank`
/// sizes, `rank` strides, and `Address::allocatedBytes`.
void addView(rt::Site &site, std::string_view name, ElementType type, unsigned rank);

/// Reports a finding at the running call, once however often it happens there. The run goes on.
void report(FindingKind kind, std::string_view message);
/// Ends the run as incomplete at the running call.
[[noreturn]] void giveUp(std::string_view reason);

/// A value-initialised `State` for each core, which lasts until its block ends.
template <typename State>
State &stateOfCore() {
  return detail::stateIn<State>(detail::stateOfCore);
}
/// The same for all cores of the launch.
template <typename State>
State &stateOfLaunch() {
  return detail::stateIn<State>(detail::stateOfLaunch);
}

} // namespace hivm::cce

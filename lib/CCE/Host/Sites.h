// The sites of a program, made as its call stacks first reach them. They outlive a launch.

#pragma once

#include "hivm/CC/ABI.h"
#include "hivm/Runtime/Report.h"

#include "llvm/ADT/DenseMap.h"

namespace hivm::cce {

/// Relative to the working directory, if the file lies below it. `line` may be null.
rt::Location locationOf(const cc::Line *line);

class Sites {
public:
  /// The executor tells which of two instructions was issued first from the loops around them, and
  /// C++ shows us none. So all calls lie in this one loop, whose variable counts them.
  static constexpr rt::SiteId kCallCounter = 0;
  /// The executor's table cannot move during a run.
  static constexpr size_t kCapacity = 1 << 18;

  Sites();

  /// The site and whether it is new, or nothing if there is no room for it.
  std::optional<std::pair<rt::SiteId, bool>> find(const cc::Position *position, const void *key,
                                                  uint64_t variant);
  /// Fills in all that follows from the call stack.
  void complete(rt::SiteId id, const cc::Position *position, bool hasAutoSync);
  /// After code is unloaded, other code may come to have its addresses.
  void forgetAddresses() { ids.clear(); }

  rt::Site &operator[](rt::SiteId id) { return sites[id]; }
  std::span<const rt::Site> all() const { return sites; }

private:
  std::vector<rt::Site> sites;
  /// By a hash of the call stack, key and variant.
  llvm::DenseMap<uint64_t, rt::SiteId> ids;
};

} // namespace hivm::cce

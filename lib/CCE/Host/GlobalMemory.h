// The map from addresses to what kernels may reach: device memory, and the program's globals.

#pragma once

#include "hivm/CC/ABI.h"
#include "hivm/Runtime/Report.h"

#include <deque>
#include <map>

namespace hivm::cce {

/// An access that the host may not have waited for yet.
struct Use {
  /// Which stream made it, and its number among that stream's tasks.
  unsigned stream;
  uint64_t task;
  bool writes;
  int64_t first, end;
  /// "the kernel add" or "aclrtMemcpyAsync".
  std::string user;
  rt::Location at;
};

struct Allocation {
  enum class Kind : uint8_t { Device, Freed, Literal, Constant, Variable, PerCore };

  Kind kind;
  std::byte *start;
  int64_t bytes;
  /// That of the variable, or of the last parameter that pointed into it.
  std::string name;
  rt::Location madeAt, freedAt;
  std::vector<Use> uses;
  /// In the running launch. 0 if it is no buffer there.
  rt::Handle handle = 0;
  /// The loaded files that have this variable.
  unsigned owners = 0;

  int64_t offsetOf(uint64_t address) const { return int64_t(address - uint64_t(start)); }
  bool isDevice() const { return kind == Kind::Device || kind == Kind::Freed; }
};

class GlobalMemory {
public:
  /// Zeroed. Null if the host has no room.
  Allocation *allocate(size_t bytes, rt::Location at);
  void free(Allocation &allocation, rt::Location at);

  void add(const cc::Variable &variable);
  void remove(const cc::Variable &variable);

  /// Also finds device memory from an address a little outside it, so that a report can name it.
  Allocation *find(uint64_t address);
  auto begin() { return allocations.begin(); }
  auto end() { return allocations.end(); }

private:
  /// By the first address that finds each.
  std::map<uint64_t, Allocation> allocations;
  /// Oldest first. Their addresses are not used again, so that a stale pointer shows.
  std::deque<uint64_t> freed;
  unsigned made = 0;
};

} // namespace hivm::cce

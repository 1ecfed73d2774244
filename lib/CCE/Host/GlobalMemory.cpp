// Device memory is the host's, with a margin around each block.

#include "GlobalMemory.h"

#include "hivm/Findings/Text.h"

#include <sys/mman.h>

namespace hivm::cce {

/// Only addresses: no page of it is touched.
constexpr int64_t kMargin = 1 << 20;
constexpr size_t kMaxBytes = size_t(1) << 40, kMaxFreed = 4096;
/// More than the library's workspace, of which a kernel touches little.
constexpr size_t kSmallestWithHugePages = 32 << 20;

Allocation *GlobalMemory::allocate(size_t bytes, rt::Location at) {
  void *mapped = bytes > kMaxBytes ? MAP_FAILED
                                   : mmap(nullptr, bytes + 2 * kMargin, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  if (bytes >= kSmallestWithHugePages)
    madvise(static_cast<std::byte *>(mapped) + kMargin, bytes, MADV_HUGEPAGE);
  return &(allocations[uint64_t(mapped)] = {Allocation::Kind::Device,
                                            static_cast<std::byte *>(mapped) + kMargin,
                                            int64_t(bytes), cat("gm", made++), std::move(at)});
}

void GlobalMemory::free(Allocation &allocation, rt::Location at) {
  allocation.kind = Allocation::Kind::Freed;
  allocation.freedAt = std::move(at);
  allocation.uses.clear();
  madvise(allocation.start, allocation.bytes, MADV_DONTNEED);
  freed.push_back(uint64_t(allocation.start - kMargin));
  if (freed.size() <= kMaxFreed)
    return;
  auto oldest = allocations.extract(freed.front());
  freed.pop_front();
  munmap(oldest.mapped().start - kMargin, oldest.mapped().bytes + 2 * kMargin);
}

void GlobalMemory::add(const cc::Variable &variable) {
  using enum Allocation::Kind;
  constexpr Allocation::Kind kinds[] = {Literal, Constant, Variable, PerCore};
  Allocation added = {kinds[variable.kind], static_cast<std::byte *>(variable.address),
                      int64_t(variable.bytes), variable.name};
  Allocation &known = allocations.try_emplace(uint64_t(variable.address), added).first->second;
  // A file that only declares an array need not know its size.
  known.bytes = std::max(known.bytes, added.bytes);
  ++known.owners;
}

void GlobalMemory::remove(const cc::Variable &variable) {
  auto found = allocations.find(uint64_t(variable.address));
  if (found != allocations.end() && --found->second.owners == 0)
    allocations.erase(found);
}

Allocation *GlobalMemory::find(uint64_t address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin())
    return nullptr;
  Allocation &allocation = std::prev(after)->second;
  int64_t reach = allocation.bytes + (allocation.isDevice() ? kMargin : 0);
  return allocation.offsetOf(address) < reach ? &allocation : nullptr;
}

} // namespace hivm::cce

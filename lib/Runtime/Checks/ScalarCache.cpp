// The write-back cache through which a scalar unit reaches GM. Hardware keeps it coherent with
// nothing, and flags do not flush it, so accesses that do not race may still see the wrong data.

#include "Machine/Machine.h"

namespace hivm::rt {

/// One bit for each byte of a line.
using ByteMask = uint64_t;
static_assert(kScalarCacheLineBytes == 8 * sizeof(ByteMask));

struct CacheLine {
  /// A running core's copy of the line.
  struct Copy {
    const Core *core;
    /// The bytes that others have written since it was fetched, and the last such write.
    ByteMask stale = 0;
    Place staleSince;
  };

  Memory *memory;
  int64_t number;
  std::vector<Copy> copies;

  /// The last scalar store, and the bytes of its core that no `dcci` has written back.
  std::optional<CoreId> writer;
  Place writtenAt;
  Epoch writeEpoch;
  ByteMask dirty = 0;

  ByteRange bytes() const {
    return {number * kScalarCacheLineBytes, (number + 1) * kScalarCacheLineBytes};
  }

  ByteMask maskOf(const Footprint &footprint) const {
    auto [low, high] = bytes();
    ByteRange bounds = footprint.bounds();
    int64_t first = std::max(low, bounds.low), last = std::min(high, bounds.high);
    if (!footprint.shape.rank)
      return ~ByteMask(0) >> (kScalarCacheLineBytes - (last - first)) << (first - low);
    ByteMask mask = 0;
    if (footprint.intersects(Footprint::of(bytes())))
      for (int64_t byte = first; byte < last; ++byte)
        mask |= ByteMask(footprint.intersects(Footprint::of({byte, byte + 1}))) << (byte - low);
    return mask;
  }
};

namespace {
struct Hazard {
  std::string_view problem, note, fix;
};
} // namespace

constexpr Hazard kNotWrittenBack = {", but a scalar store to it may still be in its core's cache",
                                    "stored here", "add dcci after this store"};
constexpr Hazard kSharedLine = {
    ", a cache line that another core stores to, so one write-back may undo the other",
    "the other store", "keep the scalar stores of different cores in different 64-byte lines"};
constexpr Hazard kStaleCopy = {", which this core may still hold from before it was written",
                               "written here", "after this write, the reader needs dcci"};

static void report(Findings &findings, const Hazard &hazard, const CacheLine &line, CoreId core,
                   Pipe pipe, const Access &access, const Place &other, uint64_t instruction) {
  Finding *finding =
      findings.add(FindingKind::CacheLineSharing, core, access.place, other.site, instruction);
  if (!finding)
    return;
  findings.say(*finding, access.place,
               cat(pipe, access.kind == AccessKind::Read ? " reads in " : " writes in ",
                   describe(*line.memory->buffer, line.bytes()), hazard.problem));
  finding->notes.push_back(findings.remark(other, hazard.note));
  finding->fix = findings.remark(other.site, std::string(hazard.fix));
  finding->buffer = line.memory->buffer->name();
}

/// Checks any access to GM against the lines that scalar units hold.
void Machine::checkCaches(Core &core, PipeState &pipe, Memory &memory, const Access &access) {
  ByteRange bounds = access.footprint.bounds();
  bool isScalar = pipe.pipe == Pipe::S, isWrite = access.kind != AccessKind::Read;
  auto last = memory.cacheLines.upper_bound((bounds.high - 1) / kScalarCacheLineBytes);
  for (auto at = memory.cacheLines.lower_bound(bounds.low / kScalarCacheLineBytes); at != last;
       ++at) {
    CacheLine &line = *at->second;
    if (!line.writer && !isWrite)
      continue;
    ByteMask mask = line.maskOf(access.footprint);
    if (!mask)
      continue;

    if (line.writer && !(isScalar && line.writer == core.id)) {
      bool isOrdered = pipe.clock.knows(line.writeEpoch, core.block->index);
      // Unordered accesses to the same bytes are a race, and are reported as that.
      if (line.dirty & mask) {
        if (isOrdered)
          report(findings, kNotWrittenBack, line, core.id, pipe.pipe, access, line.writtenAt,
                 serial);
      } else if (isWrite && (line.dirty || (isScalar && !isOrdered))) {
        report(findings, line.writer == core.id ? kNotWrittenBack : kSharedLine, line, core.id,
               pipe.pipe, access, line.writtenAt, serial);
      }
    }
    for (CacheLine::Copy &copy : line.copies) {
      if (isWrite && !(isScalar && copy.core == &core)) {
        copy.stale |= mask;
        copy.staleSince = access.place;
      }
    }
  }
}

void Machine::accessThroughCache(Core &core, Memory &memory, const Access &access) {
  int64_t number = access.footprint.start / kScalarCacheLineBytes;
  std::shared_ptr<CacheLine> &line = memory.cacheLines[number];
  if (!line)
    line = std::make_shared<CacheLine>(CacheLine{&memory, number});
  auto copy = std::ranges::find(line->copies, &core, &CacheLine::Copy::core);
  if (copy == line->copies.end()) {
    copy = line->copies.insert(copy, {&core});
    core.cachedLines.push_back(line);
    occupy(core, core.scalar(), access.place.site, timing.gmLatency, 0);
  }

  ByteMask mask = line->maskOf(access.footprint);
  if (access.kind == AccessKind::Read) {
    if (copy->stale & mask)
      report(findings, kStaleCopy, *line, core.id, Pipe::S, access, copy->staleSince, serial);
    return;
  }
  copy->stale &= ~mask;
  line->dirty = line->writer == core.id ? line->dirty | mask : mask;
  line->writer = core.id;
  line->writtenAt = access.place;
  line->writeEpoch = access.epoch;
}

static void dropCopy(CacheLine &line, const Core &core) {
  std::erase_if(line.copies, [&](const CacheLine::Copy &copy) { return copy.core == &core; });
  if (line.copies.empty() && !line.writer)
    line.memory->cacheLines.erase(line.number);
}

void Machine::flushCache(Memory *memory, int64_t address) {
  Core &core = *current;
  std::erase_if(core.cachedLines, [&](const std::shared_ptr<CacheLine> &line) {
    if (memory && (line->memory != memory || line->number != address / kScalarCacheLineBytes))
      return false;
    if (line->writer == core.id && line->dirty) {
      // The store reaches memory only now, so only a later flag covers it.
      line->dirty = 0;
      line->writeEpoch.tick = ++core.scalar().started;
    }
    dropCopy(*line, core);
    return true;
  });
}

/// A block that ends is not known to write its lines back before the kernel does.
void Machine::dropCache(Core &core) {
  for (const std::shared_ptr<CacheLine> &line : core.cachedLines)
    dropCopy(*line, core);
  core.cachedLines.clear();
}

} // namespace hivm::rt

// Finding conflicts, and keeping the history small.
//
// An access is forgotten when a later one stands for it: one by the same pipe of the same kind to
// the same bytes, or a write that covers it and is ordered after it. Whatever would have raced with
// the old access then races with the new one.

#include "Shadow.h"

#include <bit>
#include <utility>

namespace hivm::rt {

constexpr size_t kMaxRecent = 24;
/// Any two accesses form a series, so a shorter one may be chance, with bounds that say little.
constexpr int64_t kMinArchivedSeries = 4;

/// Loop variables are the kernel's, so their arithmetic may wrap.
static int64_t advance(int64_t value, int64_t step, int64_t times) {
  return int64_t(uint64_t(value) + uint64_t(step) * uint64_t(times));
}

MemoryAccess Series::at(int64_t index) const {
  MemoryAccess access = first;
  access.footprint.start += index * addressStep;
  access.epoch.tick += Tick(index * tickStep);
  for (unsigned loop = 0; loop < kReportedLoops; ++loop)
    access.place.iteration[loop] = advance(first.place.iteration[loop], iterationStep[loop], index);
  return access;
}

Footprint Series::footprint(int64_t index, int64_t length) const {
  Footprint footprint = first.footprint.repeated(addressStep, length);
  footprint.start += index * addressStep;
  return footprint;
}

bool Series::extend(const MemoryAccess &access) {
  if (access.place.site != first.place.site || access.footprint.shape != first.footprint.shape)
    return false;
  int64_t distance = access.footprint.start - first.footprint.start;
  int64_t ticks = access.epoch.tick - first.epoch.tick;
  if (ticks < 0)
    return false;
  if (count == 1) {
    addressStep = distance;
    tickStep = Tick(ticks);
    for (unsigned loop = 0; loop < kReportedLoops; ++loop)
      iterationStep[loop] = advance(access.place.iteration[loop], first.place.iteration[loop], -1);
  }
  if (distance != count * addressStep || ticks != count * tickStep)
    return false;
  for (unsigned loop = 0; loop < kReportedLoops; ++loop)
    if (access.place.iteration[loop] !=
        advance(first.place.iteration[loop], iterationStep[loop], count))
      return false;
  ++count;
  (addressStep < 0 ? bounds.low : bounds.high) += addressStep;
  return true;
}

void Series::dropFirst() {
  first = at(1);
  --count;
  (addressStep < 0 ? bounds.high : bounds.low) += addressStep;
}

bool Archive::Order::operator()(const Entry &a, const Entry &b) const {
  auto key = [](const Entry &entry) {
    const Series &series = entry.series;
    const MemoryAccess &first = series.first;
    return std::tuple(entry.position, first.epoch.block, first.epoch.lane, first.footprint.start,
                      series.count, series.count > 1 ? series.addressStep : 0, first.lock,
                      first.dependsOnSubBlock, first.atomic, first.footprint.shape);
  };
  return a.position != b.position ? a.position < b.position : key(a) < key(b);
}

std::optional<Series> Archive::insert(const Series &series) {
  Shape shape = series.footprint(0, series.count).shape;
  int level = std::bit_width(uint64_t(series.bounds.size() - 1));
  // One run takes its band as its period.
  int64_t period = shape.rank ? shape.dimensions[shape.rank - 1].stride : int64_t(1) << level;
  Class &members = classes[{level, period}];
  members.width = std::max(members.width, shape.extent(shape.rank ? shape.rank - 1 : 0));

  Entry entry = {{series.bounds.low >> level, series.bounds.low % period}, series};
  auto [found, isNew] = members.entries.insert(entry);
  if (isNew)
    return std::nullopt;
  if (found->series.lastUse >= series.lastUse)
    return series;
  Series earlier = found->series;
  members.entries.insert(members.entries.erase(found), entry);
  return earlier;
}

/// The bytes that a footprint spans once every stride that is a multiple of `period` is removed.
static int64_t widthModulo(const Shape &shape, int64_t period) {
  int64_t width = shape.run;
  for (auto [stride, count] : std::span(shape.dimensions).first(shape.rank))
    if (stride % period)
      width += (count - 1) * stride;
  return width;
}

void Archive::eraseIf(const Footprint &footprint,
                      const std::function<bool(const Series &)> &visit) {
  ByteRange bounds = footprint.bounds();
  for (auto next = classes.begin(); next != classes.end();) {
    auto [level, period] = next->first;
    auto &[width, entries] = next->second;
    auto scan = [&](Position from, Position to) {
      for (auto at = entries.lower_bound(from); at != entries.end() && at->position <= to;)
        at = at->series.bounds.overlaps(bounds) && visit(at->series) ? entries.erase(at) : ++at;
    };

    int64_t firstBand = (bounds.low >> level) - 1, lastBand = (bounds.high - 1) >> level;
    // The offsets at which a member may start, and still reach the footprint.
    int64_t offsets = width - 1 + widthModulo(footprint.shape, period);
    if (offsets >= period) {
      scan({firstBand, 0}, {lastBand, period});
    } else {
      int64_t low = (bounds.low - width + 1 + period) % period, high = low + offsets - 1;
      for (auto at = entries.lower_bound(Position(firstBand, 0));
           at != entries.end() && at->position.first <= lastBand;) {
        int64_t band = at->position.first;
        scan({band, low}, {band, high});
        if (high >= period)
          scan({band, 0}, {band, high - period});
        if (band == lastBand)
          break;
        at = entries.lower_bound(Position(band + 1, 0));
      }
    }
    next = entries.empty() ? classes.erase(next) : std::next(next);
  }
}

/// The first member from `index` on that `footprint` intersects, given that there is one.
static int64_t firstIntersecting(const Series &series, int64_t index, const Footprint &footprint) {
  for (int64_t length = series.count - index; length > 1;) {
    int64_t half = length / 2;
    if (series.footprint(index, half).intersects(footprint)) {
      length = half;
    } else {
      index += half;
      length -= half;
    }
  }
  return index;
}

/// Reports a conflict of `access` with the members of `series` from the first that is not known.
/// Returns whether the series may be forgotten if the access covers it.
static bool checkUnordered(const Series &series, Tick known, const MemoryAccess &access,
                           Accessor &accessor) {
  const Epoch &epoch = series.first.epoch;
  int64_t index = epoch.tick > known ? 0 : (known - epoch.tick) / series.tickStep + 1;
  int64_t count = series.count;
  if (epoch.lane == access.epoch.lane && epoch.block == access.epoch.block) {
    // An instruction does not race with itself.
    if (epoch.tick >= access.epoch.tick)
      return true;
    if (count > 1 && series.tickStep)
      count = std::min<int64_t>(count, (access.epoch.tick - 1 - epoch.tick) / series.tickStep + 1);
  }
  if (index >= count || !series.footprint(index, count - index).intersects(access.footprint))
    return true;
  return accessor.conflict(series.at(firstIntersecting(series, index, access.footprint)), access);
}

/// Checks `access` against a series whose bounds it overlaps and whose kind conflicts with its own.
/// Returns whether the series can be forgotten.
static bool check(const Series &series, const MemoryAccess &access, ByteRange bounds,
                  Accessor &accessor) {
  const Epoch &epoch = series.first.epoch;
  bool settled =
      accessor.ordersItself && epoch.lane == access.epoch.lane && epoch.block == access.epoch.block;
  if (!settled) {
    Tick known = accessor.clock->known(epoch.block, epoch.lane, access.epoch.block);
    settled = epoch.tick + (series.count - 1) * series.tickStep <= known ||
              checkUnordered(series, known, access, accessor);
  }
  // A lock excuses conflicts, so an access under one cannot stand for an access that is not.
  if (!settled || access.kind != AccessKind::Write ||
      (access.lock && access.lock != series.first.lock))
    return false;
  if (!access.footprint.shape.rank)
    return bounds.contains(series.bounds);
  return series.count == 1 && series.first.footprint == access.footprint;
}

void Shadow::add(const MemoryAccess &access, Accessor &accessor) {
  ByteRange bounds = access.footprint.bounds();
  bool isWrite = access.kind == AccessKind::Write;
  auto isAlike = [&](const MemoryAccess &other) {
    return other.epoch.lane == access.epoch.lane && other.kind == access.kind &&
           other.epoch.block == access.epoch.block && other.lock == access.lock &&
           other.dependsOnSubBlock == access.dependsOnSubBlock && other.atomic == access.atomic;
  };

  if (std::exchange(latestInstruction, access.epoch) != access.epoch)
    replaced.clear();
  for (const Series &series : replaced)
    if (series.first.kind != access.kind && series.bounds.overlaps(bounds))
      check(series, access, bounds, accessor);

  if (access.kind == AccessKind::Atomic) {
    firstAtomic = firstAtomic.value_or(access.atomic);
    hasMixedAtomics |= firstAtomic != access.atomic;
  }
  bool mixesAtomics = access.kind == AccessKind::Atomic && hasMixedAtomics;
  for (auto [archive, kind] :
       {std::pair(&reads, AccessKind::Read), std::pair(&writes, AccessKind::Write),
        std::pair(&atomics, AccessKind::Atomic)}) {
    if (!archive->empty() && (isWrite || kind != access.kind || mixesAtomics)) {
      auto visit = [&](const Series &series) {
        return !series.first.commutesWith(access) && check(series, access, bounds, accessor);
      };
      archive->eraseIf(access.footprint, std::ref(visit));
    }
  }

  // A forgotten series leaves its slot, with empty bounds, for a later one.
  Series *slot = nullptr, *latest = nullptr;
  for (Series &series : recent) {
    if (series.bounds.overlaps(bounds)) {
      bool forget = !series.first.commutesWith(access) && check(series, access, bounds, accessor);
      if (!forget && isAlike(series.first) && series.first.footprint == access.footprint) {
        if (!isWrite && !accessor.ordersItself && series.first.epoch != access.epoch &&
            !accessor.clock->knows(series.first.epoch, access.epoch.block))
          replaced.push_back({.bounds = bounds, .first = series.first});
        forget = series.count == 1;
        if (!forget)
          series.dropFirst();
      }
      if (forget) {
        series.bounds = {0, 0};
        series.count = 0;
      }
    }
    if (!series.count)
      slot = &series;
    else if (accessor.walks && series.first.place.site == access.place.site &&
             isAlike(series.first) && (!latest || series.lastUse > latest->lastUse))
      latest = &series;
  }

  if (latest && latest->extend(access)) {
    latest->lastUse = ++uses;
    return;
  }
  if (!slot) {
    if (recent.size() == kMaxRecent)
      makeRoom();
    slot = &recent.emplace_back();
  }
  slot->bounds = bounds;
  slot->count = 1;
  slot->first = access;
  slot->lastUse = ++uses;
}

void Shadow::makeRoom() {
  std::sort(recent.begin(), recent.end(),
            [](const Series &a, const Series &b) { return a.lastUse > b.lastUse; });
  for (; recent.size() > kMaxRecent / 2; recent.pop_back())
    archive(recent.back());
}

void Shadow::archive(const Series &series) {
  AccessKind kind = series.first.kind;
  Archive &archive = kind == AccessKind::Read    ? reads
                     : kind == AccessKind::Write ? writes
                                                 : atomics;
  auto insert = [&](const Series &part) {
    if (std::optional<Series> earlier = archive.insert(part);
        earlier && kind != AccessKind::Write && part.at(part.count - 1).epoch == latestInstruction)
      replaced.push_back(*earlier);
  };
  if (series.count >= kMinArchivedSeries)
    return insert(series);
  for (int64_t index = 0; index < series.count; ++index) {
    MemoryAccess access = series.at(index);
    insert({.bounds = access.footprint.bounds(), .first = access, .lastUse = series.lastUse});
  }
}

void Shadow::clear() {
  recent.clear();
  replaced.clear();
  for (Archive *archive : {&reads, &writes, &atomics})
    archive->clear();
}

} // namespace hivm::rt

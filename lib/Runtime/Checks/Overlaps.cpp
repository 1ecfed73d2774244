// `overlap`: a vector instruction whose result lies over a source that it has yet to read.

#include "Compute/Operands.h"
#include "Machine/Machine.h"

namespace hivm::rt {

/// The bits from the start of its memory to the first element of an operand.
static int64_t firstBitOf(const Operand &operand, const int64_t *words) {
  return int64_t(uint64_t(words[operand.firstWord + 1]) * 8 +
                 uint64_t(words[operand.firstWord + 2]) * bitWidth(operand.type));
}

static bool areApart(const PlannedTouch &result, const PlannedTouch &source, int64_t distance) {
  if (result.kind != PlannedTouch::Simple || source.kind != PlannedTouch::Simple)
    return result.kind == PlannedTouch::Empty || source.kind == PlannedTouch::Empty;
  int64_t start = result.footprint.start + distance / 8;
  return !ByteRange{start, start + result.span}.overlaps(
      {source.footprint.start, source.footprint.start + source.span});
}

/// Absent if the views share no byte, or lie in no memory.
static std::optional<std::pair<ByteRange, ByteRange>> findShared(const View &a, const View &b) {
  std::optional<ByteRange> first = boundsOf(a), second = boundsOf(b);
  constexpr int64_t kBeyondChip = 1 << 30;
  if (!first || !second || !first->overlaps(*second) || std::min(first->low, second->low) < 0 ||
      std::max(first->high, second->high) > kBeyondChip)
    return std::nullopt;
  // A view of many footprints is rare enough to be judged by its first few.
  int budget = 1 << 12;
  bool shares = false;
  forEachFootprint(a, [&](const Footprint &own) {
    forEachFootprint(b, [&](const Footprint &other) {
      shares = own.intersects(other);
      return !shares && --budget > 0;
    });
    return !shares && budget > 0;
  });
  return shares ? std::optional(std::pair(*first, *second)) : std::nullopt;
}

[[gnu::cold]] static void reportIfShared(Machine &machine, RunningInstruction &instruction,
                                         const PlannedTouch &result, const PlannedTouch &source) {
  const Site &site = *instruction.site;
  auto shared = findShared(viewOf(site, instruction.words, result.touch->region),
                           viewOf(site, instruction.words, source.touch->region));
  const Buffer *buffer = instruction.resolve(instruction.words[result.operand->firstWord]);
  if (!shared || !buffer)
    return;
  bool widens = result.touch->region.bits() > source.touch->region.bits();
  Finding *finding = instruction.reportIn(
      *buffer, FindingKind::Overlap,
      cat(site.op, " writes ", describe(*buffer, shared->first), " over its source, ",
          describe(*buffer, shared->second), ", before it has read all of that",
          widens ? ", since the result's type is wider" : ""));
  if (finding)
    finding->fix =
        machine.reporter.remark(instruction.place().site, "give the result a buffer of its own");
}

void Overlaps::check(RunningInstruction &instruction) {
  const int64_t *words = instruction.words;
  auto isData = [](const PlannedTouch &planned, AccessKind kind) {
    return planned.touch->kind == kind && planned.touch->role == sem::Role::Data;
  };
  for (const PlannedTouch &result : instruction.planned->touches) {
    if (!isData(result, AccessKind::Write))
      continue;
    for (const PlannedTouch &source : instruction.planned->touches) {
      if (!isData(source, AccessKind::Read) ||
          words[source.operand->firstWord] != words[result.operand->firstWord])
        continue;
      auto distance = int64_t(uint64_t(firstBitOf(*result.operand, words)) -
                              uint64_t(firstBitOf(*source.operand, words)));
      if (!areApart(result, source, distance) &&
          sem::mayOverlap(result.touch->region, source.touch->region, distance).is(0))
        reportIfShared(machine, instruction, result, source);
    }
  }
}

} // namespace hivm::rt

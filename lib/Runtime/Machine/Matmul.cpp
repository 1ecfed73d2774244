// The flags and K steps inside `mmadL1`, and the unit flags that it shares with `fixpipe`.

#include "Machine.h"

namespace hivm::rt {

using Kind = Task::Kind;

constexpr int64_t kFractalRowBytes = 32;
/// The id of the flags that the vendor's library sets when it cannot use a unit flag.
constexpr int kFallbackEventId = 7;

static int64_t roundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }
/// Sizes come from the kernel. Any beyond this are out of bounds anyway.
static int64_t tame(int64_t size) { return std::clamp<int64_t>(size, 0, 1 << 24); }

/// The rows and columns that a fractal view has room for.
static std::pair<int64_t, int64_t> tileOf(const View &view) {
  if (view.rank < 2)
    return {0, 0};
  auto size = [&](unsigned fromEnd) { return tame(view.sizes[view.rank - 1 - fromEnd]); };
  if (view.rank < 4)
    return {size(1), size(0)};
  return {tame(size(2) * size(1)), tame(size(3) * size(0))};
}

/// Issues one matmul. It may be suspended between steps, so it owns nothing.
class MatmulIssuer {
public:
  MatmulIssuer(Machine &machine, const Place &place);
  void issue();

private:
  enum Operand : uint8_t { A, B, Bias };

  int64_t slot(size_t index) const {
    return index < info.eventWords.size() ? core.issuing->words[info.eventWords[index]] : -1;
  }
  /// Waits for the operand to reach L1, or says that it has been read.
  void issueEvents(Operand operand, bool isSet);
  bool planSteps();
  void chooseUnitFlag();
  Flag *halfFlag(int half);
  void issueStep(int64_t step, int64_t depth, bool isFirst, bool isLast);
  void issuePhase(Pipe pipe, unsigned phase, unsigned ticksAhead, double cycles, bool isFirst,
                  bool isLast);

  Machine &machine;
  Core &core;
  const Place &place;
  const SiteInfo &info;
  bool is2201;
  /// `mmadmxL1` has eight slots, for its operands and their scales, and none for the L0 halves.
  bool hasScales;
  View a, b, c;
  int64_t m, k, n;
  int64_t elementBytes;
  int64_t stepDepth = 0;
  bool usesHalves = true;
  UnitFlagMode unitFlag = UnitFlagMode::Disabled;
};

MatmulIssuer::MatmulIssuer(Machine &machine, const Place &place)
    : machine(machine), core(*machine.current), place(place),
      info(machine.program.infos[place.site]), is2201(machine.target.arch == Arch::Dav2201),
      hasScales(info.eventWords.size() == 8), a(machine.issuedView(place.site, info.matmul.a)),
      b(machine.issuedView(place.site, info.matmul.b)),
      c(machine.issuedView(place.site, info.matmul.c)),
      elementBytes(std::max(1u, bitWidth(a.type) / 8)) {
  auto size = [&](unsigned operand) {
    return tame(core.issuing->words[machine.sites[place.site].operands[operand].firstWord]);
  };
  m = size(info.matmul.m);
  k = size(info.matmul.k);
  n = size(info.matmul.n);
}

void MatmulIssuer::issueEvents(Operand operand, bool isSet) {
  size_t width = hasScales ? 2 : 1, first = width * (2 * isSet + operand);
  for (size_t index = first; index < first + width; ++index) {
    if (slot(index) == -1)
      continue;
    ++machine.stats.syncInstructions;
    if (isSet)
      machine.issueSet(*machine.findFlag(place, Pipe::MTE1, Pipe::MTE2, slot(index)), place);
    else
      machine.issueWait(*machine.findFlag(place, Pipe::MTE2, Pipe::MTE1, slot(index)), place);
  }
}

/// Cuts K into steps that fit half of L0A and L0B, or else the whole.
bool MatmulIssuer::planSteps() {
  int64_t side = std::max(m, n);
  if (is2201) {
    auto [aRows, aColumns] = tileOf(a);
    auto [bRows, bColumns] = tileOf(b);
    side = std::max(info.matmul.transposesA ? aColumns : aRows,
                    info.matmul.transposesB ? bRows : bColumns);
  }
  int64_t unit = std::max<int64_t>(kFractalRows, kFractalRowBytes / elementBytes);
  side = roundUp(std::max<int64_t>(side, 1), is2201 ? unit : kFractalRows);
  auto depthIn = [&](int64_t bytes) { return bytes / elementBytes / side / unit * unit; };

  int64_t capacity = machine.target.capacity(Space::L0A);
  usesHalves = depthIn(capacity / 2) > 0;
  stepDepth = depthIn(usesHalves ? capacity / 2 : capacity);
  if (!stepDepth)
    machine.findings.report(FindingKind::OutOfBounds, core.id, place,
                            cat("a matmul tile with a side of ", side, " does not fit the ",
                                capacity, " bytes of L0A and L0B"));
  return stepDepth;
}

/// The library cannot use unit flags on a tile that it does not fill, and falls back to plain ones.
void MatmulIssuer::chooseUnitFlag() {
  unitFlag = machine.unitFlagMode(info);
  if (unitFlag == UnitFlagMode::Disabled)
    return;
  if (core.fallenBack.erase(info.unitFlagGroup)) {
    Flag &flag = machine.flagOf(Pipe::FIX, Pipe::M, kFallbackEventId);
    machine.issueSet(flag, place);
    machine.issueWait(flag, place);
    if (unitFlag == UnitFlagMode::WithoutUpdate)
      unitFlag = UnitFlagMode::Disabled;
  }

  int64_t columns = n;
  if (is2201 && elementBytes == 1)
    columns = roundUp(n, info.matmul.transposesB ? kFractalRows : kFractalRowBytes);
  else if (is2201 && elementBytes == 4 && info.matmul.transposesA)
    columns = roundUp(n, kFractalRows);
  auto [tileRows, tileColumns] = tileOf(c);
  if (unitFlag == UnitFlagMode::WithUpdate &&
      (columns != tileColumns || (!is2201 && m != tileRows))) {
    core.fallenBack.insert(info.unitFlagGroup);
    unitFlag = UnitFlagMode::WithoutUpdate;
  }
}

/// The M to MTE1 flag that guards a half of L0A and L0B.
Flag *MatmulIssuer::halfFlag(int half) {
  int64_t given = hasScales ? -1 : slot(5 + half);
  if (is2201 && given == -1)
    return &machine.flagOf(Pipe::M, Pipe::MTE1, kFirstPrivateEventId + half);
  return machine.findFlag(place, Pipe::M, Pipe::MTE1, is2201 && usesHalves ? given : half);
}

/// A phase is spread over all the steps. It runs in the first, whose clock knows least, and counts
/// as an instruction of the last, so that no earlier set covers it.
void MatmulIssuer::issuePhase(Pipe pipe, unsigned phase, unsigned ticksAhead, double cycles,
                              bool isFirst, bool isLast) {
  if (isFirst)
    machine.submit(core[pipe], {.kind = Kind::Run,
                                .phase = uint8_t(phase),
                                .ticksAhead = uint8_t(isLast ? 1 : ticksAhead),
                                .place = place,
                                .operation = core.issuing});
  machine.submit(core[pipe],
                 {.kind = Kind::Work, .ticks = isLast, .place = place, .cycles = cycles});
}

void MatmulIssuer::issueStep(int64_t step, int64_t depth, bool isFirst, bool isLast) {
  const Timing &timing = machine.timing;
  int half = 0;
  if (usesHalves)
    half = is2201 ? int(step & 1) : std::exchange(core.nextHalf, !core.nextHalf);
  bool takesBoth = is2201 && !usesHalves;
  machine.issueWait(*halfFlag(half), place);
  if (takesBoth)
    machine.issueWait(*halfFlag(1), place);

  auto rows = double(roundUp(m, kFractalRows)), columns = double(roundUp(n, kFractalRows));
  auto depthBytes = double(roundUp(depth * elementBytes, kFractalRowBytes));
  for (Operand operand : {A, B}) {
    if (isFirst)
      issueEvents(operand, false);
    double cycles = depthBytes * (operand == A ? rows / timing.l0aRate : columns / timing.l0bRate);
    issuePhase(Pipe::MTE1, operand, operand + 1, cycles, isFirst, isLast);
    if (isLast)
      issueEvents(operand, true);
  }
  if (info.matmul.hasBias)
    issuePhase(Pipe::MTE1, Bias, Bias + 1, columns * 4 / timing.biasRate, isFirst, isLast);

  Flag &loaded = machine.flagOf(Pipe::MTE1, Pipe::M, is2201 ? 7 : 0);
  machine.issueSet(loaded, place);
  machine.issueWait(loaded, place);

  if (isFirst && unitFlag != UnitFlagMode::Disabled)
    machine.issueUnits(Kind::AwaitUnits, Pipe::M, place, info.matmul.c, false);
  double depthPerCycle = elementBytes == 1    ? timing.cubeK8Bit
                         : elementBytes == 2  ? timing.cubeK16Bit
                         : info.matmul.isHF32 ? timing.cubeKHF32
                                              : timing.cubeKF32;
  double fractals = rows * columns / (kFractalRows * kFractalRows);
  issuePhase(Pipe::M, machine.sites[place.site].phases.size() - 1, 1,
             fractals * depthBytes / double(elementBytes) / depthPerCycle, isFirst, isLast);
  if (isLast && unitFlag == UnitFlagMode::WithUpdate)
    machine.issueUnits(Kind::UpdateUnits, Pipe::M, place, info.matmul.c, true);

  machine.issueSet(*halfFlag(half), place);
  if (takesBoth)
    machine.issueSet(*halfFlag(1), place);
}

void MatmulIssuer::issue() {
  bool isEmpty = is2201 && (!m || !k || !n);
  if (isEmpty && machine.unitFlagMode(info) == UnitFlagMode::WithUpdate)
    core.emptyMatmul = core.emptyMatmul.value_or(place);
  if (isEmpty || !planSteps()) {
    for (bool isSet : {false, true})
      for (Operand operand : {A, B})
        issueEvents(operand, isSet);
    return;
  }
  chooseUnitFlag();

  auto forEachOwnFlag = [&](void (Machine::*action)(Flag &, const Place &)) {
    for (int half : {0, 1})
      if (is2201 && (hasScales || slot(5 + half) == -1))
        (machine.*action)(*halfFlag(half), place);
  };
  forEachOwnFlag(&Machine::issueSet);
  int64_t steps = (k + stepDepth - 1) / stepDepth;
  int64_t batches = c.rank % 2 ? std::max<int64_t>(1, tame(c.sizes[0])) : 1;
  int64_t firstStep = hasScales || slot(4) == -1 ? 0 : (slot(4) & 1) * steps;
  for (int64_t index = 0; index < batches * steps; ++index) {
    int64_t step = index % steps;
    issueStep(firstStep + step, std::min(stepDepth, k - step * stepDepth), index == 0,
              index + 1 == batches * steps);
    machine.settle(place);
  }
  forEachOwnFlag(&Machine::issueWait);
}

void Machine::issueMatmul(const Place &place) {
  if (!current->has(Pipe::M))
    return issuePhases(place);
  MatmulIssuer(*this, place).issue();
}

UnitFlagMode Machine::unitFlagMode(const SiteInfo &info) const {
  for (size_t index = 0; index < info.unitFlagModes.size(); ++index)
    if (index >= info.unitFlagConditionWords.size() ||
        current->issuing->words[info.unitFlagConditionWords[index]])
      return info.unitFlagModes[index];
  return UnitFlagMode::Disabled;
}

void Machine::issueFixpipe(const Place &place) {
  const SiteInfo &info = program.infos[place.site];
  UnitFlagMode mode = current->has(Pipe::FIX) ? unitFlagMode(info) : UnitFlagMode::Disabled;
  if (mode != UnitFlagMode::Disabled && current->fallenBack.contains(info.unitFlagGroup)) {
    Flag &flag = flagOf(Pipe::M, Pipe::FIX, kFallbackEventId);
    issueSet(flag, place);
    issueWait(flag, place);
    mode = UnitFlagMode::Disabled;
  }
  if (mode != UnitFlagMode::Disabled)
    issueUnits(Kind::AwaitUnits, Pipe::FIX, place, 0, true);
  issuePhases(place);
  if (mode == UnitFlagMode::WithUpdate)
    issueUnits(Kind::UpdateUnits, Pipe::FIX, place, 0, false);
}

void Machine::issueUnits(Kind kind, Pipe pipe, const Place &place, unsigned operand, bool full) {
  View tile = issuedView(place.site, operand);
  std::optional<ByteRange> bytes = tile.empty() ? std::nullopt : boundsOf(tile);
  if (!bytes || !ByteRange{0, target.capacity(Space::L0C)}.contains(*bytes))
    return;
  auto first = uint16_t(bytes->low / kUnitFlagBytes);
  auto last = uint16_t((bytes->high + kUnitFlagBytes - 1) / kUnitFlagBytes);
  if (current->units.size() < last)
    current->units.resize(last);
  submit((*current)[pipe], {.kind = kind, .full = full, .units = {first, last}, .place = place});
}

static std::span<CoreRegisters::Unit> unitsOf(Core &core, const Task &task) {
  return std::span(core.units).first(task.units.second).subspan(task.units.first);
}

// Only M fills a unit and only FIX empties it, so they take turns in the same order in any
// schedule.
bool Machine::awaitUnits(Core &core, PipeState &pipe, const Task &task) {
  for (const CoreRegisters::Unit &unit : unitsOf(core, task))
    if (unit.full != task.full)
      return false;
  const Latch *taken = nullptr;
  for (const CoreRegisters::Unit &unit : unitsOf(core, task)) {
    if (unit.update && unit.update != taken) {
      taken = unit.update.get();
      take(core, pipe, task.place.site, taken->signal);
    }
  }
  return true;
}

void Machine::updateUnits(Core &core, PipeState &pipe, const Task &task) {
  Ref<Latch> update = new Latch;
  give(core, pipe, task.place.site, 0, update->signal);
  for (CoreRegisters::Unit &unit : unitsOf(core, task))
    unit = {task.full, task.place, update};
  wake(core);
}

} // namespace hivm::rt

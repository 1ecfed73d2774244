// Gives instructions their memories, and checks each access that they make.

#include "Machine.h"

#include <cstring>

namespace hivm::rt {

/// A core that has done nothing but load from one address this often is taken to be spinning.
constexpr uint64_t kMaxIdleLoads = 1 << 22;

std::string describe(const Buffer &buffer, ByteRange range) {
  return cat(buffer.name(), "[", range.low - buffer.origin, ", ", range.high - buffer.origin, ")");
}

/// One instruction while its pipe runs it.
class RunningInstruction final : public Instruction, public Accessor {
public:
  RunningInstruction(Machine &machine, Core &runner, PipeState &pipe, const Place &place, Tick tick)
      : machine(machine), runner(runner), pipe(pipe) {
    site = &machine.sites[place.site];
    target = &machine.target;
    core = runner.id;
    computes = machine.launch.computeData || site->alwaysComputes;
    tracksSubBlocks = machine.vectorsPerBlock > 1;
    clock = &pipe.clock;
    ordersItself = pipe.ordersItself;
    access.epoch = {runner.block->index, tick, pipe.lane};
    access.place = place;
    ++machine.serial;
  }

  Buffer *resolve(Handle handle) override { return remember(machine.resolve(runner, handle)); }

  Buffer *subBlockUB(int subBlock) override {
    const std::vector<Core *> &vectors = runner.block->vectors;
    if (size_t(subBlock) >= vectors.size() ||
        (vectors[subBlock] != &runner && target->arch == Arch::Dav2201))
      return nullptr;
    return remember(machine.spaceOf(*vectors[subBlock], Space::UB));
  }

  bool touch(const View &view, AccessKind kind, Marks written) override;

  void report(FindingKind kind, std::string message) override {
    machine.findings.report(kind, core, access.place, message);
  }
  void print(std::string_view text) override {
    if (machine.launch.print)
      machine.launch.print(text);
  }
  bool takeSteps(uint64_t steps) override {
    machine.steps += steps;
    return machine.steps < machine.nextCheckpoint || machine.poll(runner, access.place);
  }
  void giveUp(const Site &where, std::string reason) override {
    machine.stop(runner, &where == site ? access.place : Place{SiteId(&where - &machine.sites[0])},
                 reason);
  }
  void addCycles(double cycles) override { ownCycles = ownCycles.value_or(0) + cycles; }

  bool conflict(const Access &earlier, const Access &later) override;

  void holdLock(uint32_t lock) { access.lock = lock; }
  const Access &lastAccess() const { return access; }
  /// Occupies the pipe for as long as the instruction's accesses take.
  void spendTime();

private:
  Buffer *remember(Memory *memory) {
    if (!memory)
      return nullptr;
    resolved[numResolved++ % resolved.size()] = memory;
    return memory->buffer;
  }
  Memory &memoryOf(const Buffer &buffer);
  bool checkBounds(Memory &memory, std::optional<ByteRange> bounds, AccessKind kind);
  [[gnu::cold]] void reportBounds(const Memory &memory, std::optional<ByteRange> bounds,
                                  AccessKind kind);
  [[gnu::cold]] void reportFault(FindingKind kind, const Buffer &buffer, std::string_view message);
  void record(const Footprint &footprint);

  Machine &machine;
  Core &runner;
  PipeState &pipe;
  Access access;
  Memory *touched = nullptr;
  /// A kernel nearly always touches what it has just resolved.
  std::array<Memory *, 4> resolved = {};
  unsigned numResolved = 0;
  unsigned numTouches = 0;
  /// For the access being recorded: the earlier writes of this pipe that it races with, and the
  /// bytes of a read that it races with.
  std::vector<Access> ownWrites;
  ByteRange racingRead = {0, 0};

  double gmBytes = 0, readBytes = 0, writtenBytes = 0;
  ElementType writtenType = ElementType::F32;
  std::optional<double> ownCycles;
};

Memory &RunningInstruction::memoryOf(const Buffer &buffer) {
  for (Memory *memory : resolved)
    if (memory && memory->buffer == &buffer)
      return *memory;
  for (auto &owner : runner.block->cores) {
    if (Memory *memory = owner->spaces.find(size_t(buffer.space()));
        memory && memory->buffer == &buffer)
      return *memory;
    for (auto &allocation : owner->allocations)
      if (allocation && allocation->buffer == &buffer)
        return *allocation;
  }
  return *std::ranges::find(machine.globals, &buffer, &Memory::buffer);
}

void RunningInstruction::reportFault(FindingKind kind, const Buffer &buffer,
                                     std::string_view message) {
  Findings &findings = machine.findings;
  if (Finding *finding =
          findings.add(kind, core, access.place, access.place.site, machine.serial)) {
    findings.say(*finding, access.place, message);
    finding->buffer = buffer.name();
  }
}

bool RunningInstruction::checkBounds(Memory &memory, std::optional<ByteRange> bounds,
                                     AccessKind kind) {
  Buffer &buffer = *memory.buffer;
  if (bounds && bounds->low >= 0 &&
      (bounds->high <= memory.limit.value_or(buffer.size()) ||
       (!memory.limit && bounds->high - buffer.origin <= machine.launch.limits.bufferBytes &&
        buffer.growTo(bounds->high))))
    return true;
  reportBounds(memory, bounds, kind);
  return false;
}

void RunningInstruction::reportBounds(const Memory &memory, std::optional<ByteRange> bounds,
                                      AccessKind kind) {
  const Buffer &buffer = *memory.buffer;
  std::string what = cat(site->op, kind == AccessKind::Read ? " reads " : " writes ");
  int64_t size = memory.limit.value_or(buffer.size()), limit = machine.launch.limits.bufferBytes;
  if (!bounds) {
    reportFault(FindingKind::OutOfBounds, buffer,
                cat(what, buffer.name(), " at an address that no memory has"));
  } else if (bounds->low < 0 || !buffer.grows() || memory.limit) {
    reportFault(FindingKind::OutOfBounds, buffer,
                cat(what, describe(buffer, *bounds), ", but ", buffer.name(),
                    bounds->low < 0 ? cat(" starts at ", -buffer.origin)
                                    : cat(" has ", counted(size, "byte"))));
  } else if (bounds->high - buffer.origin > limit) {
    machine.stop(
        runner, access.place,
        cat(what, describe(buffer, *bounds), ", past the limit of ", limit, " bytes for a buffer"));
  } else {
    machine.stop(runner, access.place, cat("ran out of memory for ", describe(buffer, *bounds)));
  }
}

bool RunningInstruction::conflict(const Access &earlier, const Access &later) {
  if (earlier.kind == AccessKind::Write && later.kind == AccessKind::Write &&
      earlier.epoch.lane == later.epoch.lane && earlier.epoch.block == later.epoch.block) {
    ownWrites.push_back(earlier);
    return true;
  }
  bool isError = machine.judge(*runner.block, *touched, earlier, later);
  if (isError && earlier.kind == AccessKind::Read)
    racingRead = earlier.footprint.bounds();
  return isError;
}

void RunningInstruction::record(const Footprint &footprint) {
  access.footprint = footprint;
  bool inGM = touched->buffer->space() == Space::GM;
  (inGM                              ? gmBytes
   : access.kind == AccessKind::Read ? readBytes
                                     : writtenBytes) += footprint.bytes();
  walks = inGM || pipe.pipe == Pipe::S || ++numTouches > resolved.size();
  racingRead = {0, 0};
  touched->shadow.add(access, *this);
  // Waiting for whoever reads a write also waits for the write, so that race is the one to fix.
  for (const Access &write : ownWrites)
    if (!racingRead.overlaps(write.footprint.bounds()))
      machine.judge(*runner.block, *touched, write, access);
  ownWrites.clear();
  if (inGM && !touched->cacheLines.empty())
    machine.checkCaches(runner, pipe, *touched, access);
}

bool RunningInstruction::touch(const View &view, AccessKind kind, Marks written) {
  if (view.empty())
    return true;
  if (!view.buffer) {
    report(FindingKind::OutOfBounds, cat(site->op, " addresses a memory that this core lacks"));
    return false;
  }
  Buffer &buffer = *view.buffer;
  touched = &memoryOf(buffer);
  std::optional<ByteRange> bounds = boundsOf(view);
  if (!checkBounds(*touched, bounds, kind))
    return false;
  Space space = buffer.space();
  if (space == Space::Private)
    return true;

  access.kind = kind == AccessKind::ReadWrite ? AccessKind::Write : kind;
  access.dependsOnSubBlock = false;
  if (kind != AccessKind::Read) {
    bool isShared = space != Space::UB;
    runner.wroteSharedMemory |= isShared;
    access.dependsOnSubBlock =
        isShared && (kind != AccessKind::Write || ((written | scalarMarks) & kSubBlock));
    if (buffer.isOutput && (written & kUninitialized) && machine.launch.computeData)
      reportFault(FindingKind::UninitializedRead, buffer,
                  cat(site->op, " stores data that nothing initialised within ",
                      describe(buffer, *bounds)));
  }

  if (kind != AccessKind::Read)
    writtenType = view.type;
  if (isDense(view))
    record(Footprint::of(*bounds));
  else
    forEachFootprint(view, [&, first = true](const Footprint &footprint) mutable {
      record(footprint);
      return std::exchange(first, false) || takeSteps(1);
    });
  return !machine.stopped;
}

void RunningInstruction::spendTime() {
  const Timing &timing = machine.timing;
  double cycles = 0, latency = 0;
  if (pipe.pipe == Pipe::S) {
    cycles = timing.scalarLatency;
  } else if (gmBytes > 0) {
    cycles = gmBytes / machine.gmRate;
    latency = timing.gmLatency;
  } else if (pipe.pipe == Pipe::V) {
    // Operands are read side by side, so the largest sets the pace.
    cycles =
        machine.program.infos[access.place.site].isSlow
            ? writtenBytes * 8 / bitWidth(writtenType) / timing.slowVectorElements
            : std::max(writtenBytes, readBytes / std::max(1u, numTouches - 1)) / timing.vectorRate;
    latency = timing.vectorLatency;
  } else {
    cycles = std::max(readBytes, writtenBytes) / timing.onChipRate;
    latency = timing.onChipLatency;
  }
  machine.occupy(runner, pipe, access.place.site, ownCycles.value_or(cycles), latency);
}

void Machine::runPhase(Core &core, PipeState &pipe, const Task &task) {
  SiteInfo &info = program.infos[task.place.site];
  if (!info.kernel)
    info.kernel = makeKernel(sites[task.place.site], sites);

  Operation &operation = *task.operation;
  RunningInstruction instruction(*this, core, pipe, task.place,
                                 task.ticksAhead ? pipe.started + task.ticksAhead : ++pipe.started);
  instruction.words = operation.words.data();
  instruction.phase = task.phase;
  if (instruction.site->phases.size() > 1)
    instruction.carried = &operation.carried;
  if (task.phase == 0)
    operation.carried.reset();
  instruction.scalarMarks = operation.scalarMarks;
  instruction.control = operation.control;
  instruction.holdLock(operation.lock);
  info.kernel->run(instruction);
  if (!task.ticksAhead)
    instruction.spendTime();
}

/// Whose memory a core means by a space. Only on dav-3510 can it be another core's.
Core *Machine::ownerOf(Core &core, Space space) const {
  Block &block = *core.block;
  if (space == Space::SSBuffer)
    return block.cores.front().get();
  CoreKind kind = space == Space::UB ? CoreKind::Vector : CoreKind::Cube;
  if (kind == core.id.kind || space == Space::GM || space == Space::Private)
    return &core;
  if (target.arch == Arch::Dav2201 || (space != Space::UB && space != Space::L1))
    return nullptr;
  return kind == CoreKind::Cube ? block.cube : block.vectors.empty() ? nullptr : block.vectors[0];
}

Memory *Machine::spaceOf(Core &core, Space space) {
  if (Memory *memory = core.spaces.find(size_t(space)))
    return memory;
  Core *owner = ownerOf(core, space);
  if (!owner || !target.capacity(space))
    return nullptr;
  Memory &memory = owner->spaces[size_t(space)];
  if (!memory.buffer) {
    memory.owned = std::make_unique<Buffer>(std::string(name(space)), space, target.capacity(space),
                                            false, kUninitialized);
    memory.buffer = memory.owned.get();
  }
  return &memory;
}

Memory *Machine::resolve(Core &core, Handle handle) {
  if (uint64_t(handle) < kNumSpaces)
    return spaceOf(core, Space(handle));
  uint64_t index = uint64_t(handle) - kFirstGlobalHandle;
  if (index < globals.size())
    return &globals[index];
  index -= globals.size();
  return index < core.allocations.size() ? core.allocations[index].get() : nullptr;
}

Handle Machine::allocate(SiteId site, Space space, int64_t bytes) {
  Core &core = *current;
  auto [entry, isNew] = program.allocationSlots.try_emplace(site, program.allocationSlots.size());
  size_t slot = entry->second;
  if (core.allocations.size() <= slot)
    core.allocations.resize(slot + 1);
  std::unique_ptr<Memory> &memory = core.allocations[slot];
  if (!memory) {
    memory = std::make_unique<Memory>();
    memory->owned =
        std::make_unique<Buffer>(cat(space, " (allocated at ", findings.line(site, site), ")"),
                                 space, 0, true, kUninitialized);
    memory->buffer = memory->owned.get();
  }

  int64_t capacity = target.capacity(space);
  if (capacity && bytes > capacity)
    findings.report(FindingKind::OutOfBounds, core.id, placeOf(site),
                    cat("allocates ", bytes, " bytes, but ", space, " has ", capacity));
  bytes = std::max(bytes, memory->limit.value_or(0));
  if (bytes > launch.limits.bufferBytes || !memory->buffer->growTo(bytes))
    stop(core, placeOf(site),
         cat("cannot allocate ", bytes, " bytes; the limit is ", launch.limits.bufferBytes));
  else
    memory->limit = bytes;
  step();
  return Handle(kFirstGlobalHandle + globals.size() + slot);
}

Buffer *Machine::touchScalar(SiteId site, Handle handle, View &view, AccessKind kind, Marks marks) {
  Core &core = *current;
  Memory *memory = resolve(core, handle);
  view.type = sites[site].operands.front().type;
  view.rank = 0;
  bool isPrivate = memory && memory->buffer->space() == Space::Private;
  uint64_t idle = idleLoads;
  Place place = isPrivate ? placeOf(site) : begin(site);
  if (kind == AccessKind::Read)
    idleLoads = idle;

  PipeState &pipe = core.scalar();
  RunningInstruction instruction(*this, core, pipe, place,
                                 isPrivate ? pipe.started : ++pipe.started);
  instruction.holdLock(core.heldLock);
  view.buffer = instruction.resolve(handle);
  if (!instruction.touch(view, kind, marks))
    return nullptr;
  if (!isPrivate)
    instruction.spendTime();
  if (view.buffer->space() == Space::GM)
    accessThroughCache(core, *memory, instruction.lastAccess());
  return view.buffer;
}

void Machine::checkControl(SiteId site, const View &view, Marks marks) {
  const Buffer &buffer = *view.buffer;
  auto report = [&](FindingKind kind, std::string_view problem) {
    if (Finding *finding = findings.add(kind, current->id, placeOf(site))) {
      findings.say(
          *finding, placeOf(site),
          cat("an address or a branch depends on ", describe(buffer, *boundsOf(view)), problem));
      finding->buffer = buffer.name();
    }
  };
  if (marks & kPoisoned)
    report(FindingKind::Incomplete, ", which comes from an op whose result is not modelled");
  else if (marks & kUninitialized)
    report(FindingKind::UninitializedRead, ", which nothing has initialised");
  if (buffer.space() == Space::Private)
    return;

  if (current->heldLock)
    report(FindingKind::Incomplete,
           ", read under an unordered lock, so another order of the blocks may take another path");
  if (std::exchange(idleAddress, {&buffer, view.firstBit()}) != idleAddress)
    idleLoads = 0;
  if (++idleLoads > kMaxIdleLoads)
    stop(*current, placeOf(site),
         cat("the core spins on ", describe(buffer, *boundsOf(view)), ", which nothing changes"));
}

int64_t Machine::load(SiteId site, Handle handle, int64_t base, int64_t index) {
  View view;
  view.base = base;
  view.offset = index;
  uint64_t word = 0;
  if (Buffer *buffer = touchScalar(site, handle, view, AccessKind::Read, 0)) {
    int64_t bit = view.firstBit();
    unsigned width = bitWidth(view.type), unused = 64 - width;
    std::memcpy(&word, buffer->data() + bit / 8, (width + 7) / 8);
    word = word >> bit % 8 << unused;
    bool isSigned = view.type >= ElementType::I4 && view.type <= ElementType::I64;
    word = isSigned ? uint64_t(int64_t(word) >> unused) : word >> unused;

    Marks marks = buffer->summarizeBits(bit, width).any;
    if (sites[site].feedsControl)
      checkControl(site, view, marks);
    // A scalar may sum many loads, so only garbage that is overwritten is forgotten.
    if (unsigned slot = program.infos[site].slot; slot != SiteInfo::kNoSlot) {
      Marks &kept = current->loadMarks[slot];
      kept = (kept & ~kUninitialized) | marks | (marksOf(sites[site].origin) & ~kUninitialized);
    }
  }
  step();
  return int64_t(word);
}

void Machine::store(SiteId site, Handle handle, int64_t base, int64_t index, int64_t value) {
  View view;
  view.base = base;
  view.offset = index;
  Marks marks = marksOf(sites[site].origin);
  if (Buffer *buffer = touchScalar(site, handle, view, AccessKind::Write, marks)) {
    int64_t bit = view.firstBit();
    unsigned width = bitWidth(view.type);
    std::byte *bytes = buffer->data() + bit / 8;
    if (width < 8) {
      auto mask = std::byte(((1 << width) - 1) << bit % 8);
      *bytes = (*bytes & ~mask) | (std::byte(uint64_t(value) << bit % 8) & mask);
    } else {
      std::memcpy(bytes, &value, width / 8);
    }
    buffer->setMarksOfBits(bit, width, marks);
  }
  step();
}

} // namespace hivm::rt

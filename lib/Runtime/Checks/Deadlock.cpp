// Explains a run that cannot go on. Each stuck pipe waits for one other, or for a set that will
// never come. Following those edges leads to the causes: a cycle, or an absent partner.

#include "Machine/Machine.h"

namespace hivm::rt {

using Kind = Task::Kind;
using Mode = CrossCoreMode;

class DeadlockAnalysis {
public:
  explicit DeadlockAnalysis(Machine &machine) : machine(machine), reporter(machine.reporter) {}
  void report();

private:
  /// A stuck pipe. S stands for the scalar program.
  using Node = std::pair<Core *, Pipe>;

  struct Edge {
    Place place;
    /// What the pipe does, such as "waits for flag [V, MTE2, 0]".
    std::string action;
    /// The sets seen against the waits.
    std::string tally;
    /// Who must move first. If no one can, `cause` says why.
    std::optional<Node> next;
    std::string cause;
    std::string fix;
    std::vector<Remark> evidence;
    std::optional<CoreId> absent;
    /// It merely waits for its own pipes, so the fault lies further on.
    bool isPassive = false;
    /// It waits for a flag of its own core whose set has not even been issued.
    bool lacksSet = false;
  };

  static bool hasEnded(const Core &core) {
    return core.stall == Stall::Exit || core.stall == Stall::Finished;
  }
  /// The pipe of `core` that holds a matching task, or else its program, which may yet issue one.
  static std::optional<Node> findSource(Core &core,
                                        const std::function<bool(const Task &)> &matches);

  Edge explain(Node node);
  Edge explainProgram(Core &core);
  Edge explainFlag(Core &core, const Task &task);
  Edge explainCounter(Core &core, const Task &task);
  Edge explainLock(Core &core);
  Edge explainPoll(Core &core);
  void reportHeldLocks();
  Mode modeOf(Core &core, const Task &task);
  void reportCause(std::vector<Node> cycle, size_t coresBehind);

  Machine &machine;
  Reporter &reporter;
  std::map<Node, Edge> edges;
};

auto DeadlockAnalysis::findSource(Core &core, const std::function<bool(const Task &)> &matches)
    -> std::optional<Node> {
  for (PipeState &pipe : core.pipes)
    for (size_t index = 0; index < pipe.queue.size(); ++index)
      if (matches(pipe.queue[index]))
        return Node(&core, pipe.pipe);
  return hasEnded(core) ? std::nullopt : std::optional(Node(&core, Pipe::S));
}

auto DeadlockAnalysis::explain(Node node) -> Edge {
  auto [core, pipe] = node;
  if ((*core)[pipe].queue.empty())
    return core->stall == Stall::Lock   ? explainLock(*core)
           : core->stall == Stall::Poll ? explainPoll(*core)
                                        : explainProgram(*core);

  const Task &task = (*core)[pipe].queue.front();
  if (task.kind == Kind::WaitFlag)
    return explainFlag(*core, task);
  if (task.kind == Kind::CrossWait)
    return explainCounter(*core, task);
  if (task.kind == Kind::Await)
    return {.place = task.place,
            .action = cat("waits for ", task.latch->source),
            .next = Node(core, task.latch->source)};

  std::string_view partner = task.full ? "matmul" : "fixpipe";
  std::string action =
      cat("waits for the unit flags of cc[", task.units.first * kUnitFlagBytes, ", ",
          task.units.second * kUnitFlagBytes, ") to be ", task.full ? "set" : "cleared");
  if (task.full && core->skippedUnitUpdate)
    return {.place = task.place,
            .action = action,
            .cause = "which an empty matmul did not do",
            .fix = "skip the fixpipe when the product is empty, or compile without unit flags",
            .evidence = {
                reporter.remark(*core->skippedUnitUpdate, "this matmul has an M, K or N of 0")}};
  return {.place = task.place,
          .action = action,
          .next = findSource(*core,
                             [&](const Task &other) {
                               return other.kind == Kind::UpdateUnits && other.full == task.full;
                             }),
          .cause = cat("which no ", partner, " is left to do"),
          .fix = cat("give the ", partner,
                     " before this op the unit flag ENABLED_WITH_UPDATE, on the whole tile")};
}

auto DeadlockAnalysis::explainProgram(Core &core) -> Edge {
  // The wait that was issued first is the likeliest cause of the others.
  const PipeState *oldest = nullptr;
  for (const PipeState &pipe : core.pipes)
    if (!pipe.queue.empty() && (!oldest || pipe.queue.front().order < oldest->queue.front().order))
      oldest = &pipe;
  return {.place = core.stalledAt,
          .action = cat("waits at a barrier for ", oldest->pipe, " to finish"),
          .next = Node(&core, oldest->pipe),
          .isPassive = true};
}

auto DeadlockAnalysis::explainFlag(Core &core, const Task &task) -> Edge {
  const Flag &flag = *task.flag;
  Edge edge = {
      .place = task.place,
      .action = cat("waits for flag ", flag),
      .tally = cat(counted(flag.sets, "set"), " against ", counted(flag.waits, "wait")),
      .next = findSource(
          core,
          [&](const Task &other) { return other.kind == Kind::SetFlag && other.flag == &flag; }),
      .cause = flag.sets ? "which is never set again" : "which is never set",
      .fix = cat("add ",
                 spellSet(reporter.vocabulary(task.place), flag.source, flag.destination, flag.id),
                 " ahead of this wait, on every path to it")};
  edge.lacksSet = !edge.next || (edge.next->second == Pipe::S && flag.sets < flag.waits);
  if (flag.sets && edge.lacksSet)
    edge.evidence.push_back(reporter.remark(flag.lastSet, "last set here"));
  // A slip in the pipes or the id leaves a similar flag raised.
  for (size_t index : core.flags.used()) {
    const Flag &other = core.flags[index];
    int alike = (other.source == flag.source) + (other.destination == flag.destination) +
                (other.id == flag.id);
    if (!flag.sets && !other.waits && other.sets && alike == 2)
      edge.evidence.push_back(
          reporter.remark(other.lastSet, cat("nothing waits for flag ", other, ", set here")));
  }
  return edge;
}

/// Modes 0 to 2 share a counter, so for a wait that names none, go by the sets.
Mode DeadlockAnalysis::modeOf(Core &core, const Task &task) {
  if (task.mode != Mode::Unspecified)
    return task.mode;
  auto isUsed = [&](const Rendezvous *rendezvous) {
    return rendezvous && !rendezvous->open.empty();
  };
  if (isUsed(machine.allCoreRendezvous[size_t(core.id.kind)].find(task.id)))
    return Mode::AllCores;
  if (core.id.kind == CoreKind::Vector && isUsed(core.block->subBlockRendezvous.find(task.id)))
    return Mode::SubBlocks;
  if (const Counter &counter = core.counters[task.id]; counter.increments)
    return counter.lastMode;
  return machine.rulesFor(core).usesPairs() ? Mode::Pair : Mode::Group;
}

auto DeadlockAnalysis::explainCounter(Core &core, const Task &task) -> Edge {
  Mode mode = modeOf(core, task);
  Block &block = *core.block;
  bool onCube = core.id.kind == CoreKind::Cube;
  int id = task.id % kNumCrossCoreIds, index = task.id, setId = id;

  std::vector<Core *> senders = block.vectors;
  if (mode == Mode::AllCores) {
    senders.clear();
    for (auto &other : machine.resident)
      for (auto &candidate : other->cores)
        if (candidate->id.kind == core.id.kind)
          senders.push_back(candidate.get());
  } else if (mode != Mode::SubBlocks && !onCube) {
    senders.assign(block.cube ? 1 : 0, block.cube);
  }
  if (mode == Mode::Pair) {
    index += Core::kPairCounters;
    if (task.mode == Mode::Unspecified && onCube && !core.counters[index].pending.empty())
      index += kNumCrossCoreIds;
    if (onCube)
      senders = {block.vectors[(index - Core::kPairCounters) / kNumCrossCoreIds]};
    else
      setId += core.id.subBlock * kNumCrossCoreIds;
  }

  uint64_t wait = core.counters[index].waits + 1;
  Edge edge = {.place = task.place, .action = cat("waits for cross-core flag ", id)};
  if (mode == Mode::AllCores && machine.launch.blocks > machine.capacity) {
    edge.cause = cat("a barrier of all ", machine.launch.blocks, " blocks, but the chip runs only ",
                     machine.capacity, " at a time");
    edge.fix = cat("launch at most ", machine.capacity, " blocks, and loop over the rest");
    return edge;
  }
  if (senders.empty()) {
    edge.cause = cat("but the launch has no ", onCube ? "vector" : "cube", " core to set it");
    edge.fix = "launch it as a mixed kernel, or remove the wait";
    return edge;
  }

  auto setsBy = [&](Core *sender) { return sender->senders[Core::senderIndex(mode, setId)].sets; };
  auto sourceOf = [&](Core *sender) {
    return findSource(*sender, [&](const Task &other) {
      return other.kind == Kind::CrossSet && other.mode == mode && other.id == setId;
    });
  };
  // Of those that are furthest behind, one that has ended is the better explanation.
  Core *laggard = std::ranges::min(
      senders, {}, [&](Core *sender) { return std::pair(setsBy(sender), !hasEnded(*sender)); });
  Core *leader = std::ranges::max(senders, {}, setsBy);
  uint64_t sets = setsBy(laggard);
  edge.tally = cat(counted(sets, "set"), " by ", laggard->id, " against ", counted(wait, "wait"));
  edge.next = sourceOf(laggard);
  edge.absent = laggard->id;
  edge.cause = cat("but ", laggard->id, " has ended");
  edge.fix = cat("make ", senders.size() > 1 ? "every core that takes part" : cat(laggard->id),
                 " set flag ", id, " once for each wait, on every path");

  // A block that never joined such a barrier is no longer resident.
  if (mode == Mode::AllCores && int64_t(machine.resident.size()) < machine.launch.blocks) {
    int32_t gone = 0;
    for (auto &other : machine.resident)
      gone += other->index == gone;
    edge.absent = CoreId{core.id.kind, gone, 0};
    edge.tally = cat("0 sets by ", *edge.absent, " against ", counted(wait, "wait"));
    edge.cause = cat("but ", *edge.absent, " has ended");
    edge.next.reset();
  }
  if (setsBy(leader))
    edge.evidence.push_back(reporter.remark(
        leader->senders[Core::senderIndex(mode, setId)].lastSet,
        cat(leader->id, " made ", counted(setsBy(leader), "set"), ", the last here")));
  return edge;
}

auto DeadlockAnalysis::explainLock(Core &core) -> Edge {
  const BlockLock &lock = *core.awaitedLock;
  const sem::LockAction &how = core.awaitedHow;
  Edge edge = {.place = core.stalledAt};
  edge.action = how.isUnordered ? "waits for a block lock"
                                : cat("waits for turn ", core.awaitedTurn, " of a block lock");
  if (!how.isUnordered && lock.turn > core.awaitedTurn) {
    edge.cause = "which has passed";
    edge.fix = "take an ordered lock once in each block, or use an unordered lock";
    return edge;
  }

  int64_t perBlock = how.countsSubBlocks ? machine.numSubBlocks() : 1;
  edge.absent =
      lock.holder.value_or(CoreId{core.id.kind, lock.turn / perBlock, int(lock.turn % perBlock)});
  edge.cause = cat("but ", *edge.absent, " has ended without ",
                   lock.holder ? "unlocking it" : "taking its turn");
  edge.fix = lock.holder ? "unlock it on every path" : "end every path with free_lock_var";
  if (lock.holder)
    edge.evidence.push_back(reporter.remark(lock.takenAt, cat("taken here by ", *lock.holder)));
  for (auto &block : machine.resident)
    for (auto &other : block->cores)
      if (other->id == edge.absent && !hasEnded(*other))
        edge.next = Node(other.get(), Pipe::S);
  return edge;
}

auto DeadlockAnalysis::explainPoll(Core &core) -> Edge {
  const Poll &poll = core.polls.back();
  Edge edge = {.place = core.stalledAt,
               .action =
                   cat("polls ", describe(*poll.memory->buffer, poll.read.footprint.bounds())),
               .cause = "which no core is left to change",
               .fix = "write the value that this loop waits for, on every path"};
  if (machine.nextBlock < machine.launch.blocks) {
    edge.cause = cat("which only blocks that cannot start could change: the chip runs ",
                     machine.capacity, " at a time");
    edge.fix = cat("launch at most ", machine.capacity, " blocks, and loop over the rest");
  }
  if (poll.seen)
    edge.evidence.push_back(reporter.remark(poll.seen->place, "last written here"));
  return edge;
}

/// In a run that has ended, another order of the blocks would not have.
void DeadlockAnalysis::reportHeldLocks() {
  std::map<uint32_t, const BlockLock *> byId;
  for (const auto &[word, lock] : machine.locks)
    byId[lock.id] = &lock;
  for (auto [id, lock] : byId)
    if (lock->holder && lock->isContended && lock->isUnordered)
      reporter.report(FindingKind::Deadlock, *lock->holder, lock->takenAt,
                      "this lock is never released, so any block that asks for it later hangs");
}

/// Reports a cycle, or one node that waits for no other.
void DeadlockAnalysis::reportCause(std::vector<Node> cycle, size_t coresBehind) {
  std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, [&](Node node) {
                        const Edge &edge = edges[node];
                        return std::tuple(edge.isPassive, !edge.lacksSet, edge.place.site);
                      }));
  auto [core, pipe] = cycle.front();
  const Edge &first = edges[cycle.front()];
  Finding *finding = reporter.add(FindingKind::Deadlock, core->id, first.place);
  if (!finding)
    return;

  auto tally = [](const Edge &edge) { return edge.tally.empty() ? "" : cat(": ", edge.tally); };
  bool isPlainCycle = first.next && !first.lacksSet;
  reporter.say(*finding, first.place,
               cat(pipe, " ", first.action, ", ",
                   isPlainCycle ? "in a cycle of waits"
                   : first.next ? "which has not been set when issue stops"
                                : first.cause,
                   tally(first)));
  auto involve = [&](CoreId id) {
    if (std::ranges::find(finding->cores, id) == finding->cores.end())
      finding->cores.push_back(id);
  };
  for (Node node : std::span(cycle).subspan(1)) {
    const Edge &edge = edges[node];
    finding->notes.push_back(
        reporter.remark(edge.place, cat("that needs ", node.second, " of ", node.first->id,
                                        ", which ", edge.action, tally(edge))));
    involve(node.first->id);
  }
  if (first.absent)
    involve(*first.absent);
  finding->notes.insert(finding->notes.end(), first.evidence.begin(), first.evidence.end());
  if (coresBehind)
    finding->notes.push_back(reporter.remark(
        first.place.site, cat(counted(coresBehind, "other core"), coresBehind == 1 ? " is" : " are",
                              " stuck behind this")));
  if (isPlainCycle)
    finding->fix = reporter.remark(first.place.site,
                                   "move one of the sets ahead of the wait that holds it up");
  else
    finding->fix = reporter.remark(first.place.site, first.fix);
}

void DeadlockAnalysis::report() {
  std::vector<Node> stuck;
  for (auto &block : machine.resident)
    for (auto &core : block->cores)
      for (PipeState &pipe : core->pipes)
        if (!pipe.queue.empty() || (&pipe == &core->scalar() && !hasEnded(*core)))
          stuck.emplace_back(core.get(), pipe.pipe);
  if (stuck.empty())
    return reportHeldLocks();
  for (Node node : stuck)
    edges[node] = explain(node);

  struct Cause {
    std::vector<Node> cycle;
    std::set<const Core *> cores;
  };
  std::vector<Cause> causes;
  std::map<Node, size_t> causeOf;
  for (Node start : stuck) {
    std::vector<Node> path;
    Node node = start;
    while (!causeOf.contains(node) && std::ranges::find(path, node) == path.end()) {
      path.push_back(node);
      node = edges[node].next.value_or(node);
    }
    if (!causeOf.contains(node)) {
      causeOf[node] = causes.size();
      causes.push_back({{std::ranges::find(path, node), path.end()}});
    }
    for (Node member : path) {
      causeOf[member] = causeOf[node];
      causes[causeOf[node]].cores.insert(member.first);
    }
  }
  for (Cause &cause : causes) {
    for (Node node : cause.cycle)
      cause.cores.erase(node.first);
    reportCause(cause.cycle, cause.cores.size());
  }
}

void reportDeadlocks(Machine &machine) { DeadlockAnalysis(machine).report(); }

} // namespace hivm::rt

// The central claim: one run gives the verdict of every interleaving.

#include "Explorer.h"
#include "Script.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using Kind = Step::Kind;

namespace {

/// Writes chains of accesses and of the sync that would order them, then makes a few slips.
class Generator {
public:
  explicit Generator(unsigned seed) : engine(seed) {
    program.arch = seed % 2 ? Arch::Dav3510 : Arch::Dav2201;
    target = Target::of(program.arch);
    struct Layout {
      int blocks, cubes, vectors;
    };
    Layout layout = pick<Layout>(
        {{1, 0, 1}, {1, 1, 0}, {2, 0, 1}, {3, 0, 1}, {1, 1, 1}, {1, 1, 2}, {1, 1, 2}, {2, 1, 1}});
    for (int block = 0; block < layout.blocks; ++block) {
      if (layout.cubes)
        program.cores.push_back({CoreKind::Cube, block, 0});
      for (int subBlock = 0; subBlock < layout.vectors; ++subBlock)
        program.cores.push_back({CoreKind::Vector, block, subBlock});
    }
    isMixed = layout.cubes && layout.vectors;
    core = below(program.cores.size());
    pipe = anyPipe(core);
  }

  SmallProgram generate() {
    addAccess();
    while (program.steps.size() < 11) {
      for (int links = 1 + below(2); links > 0 && program.steps.size() < 13; --links)
        program.cores.size() > 1 && below(2) ? addCrossCoreLink() : addLocalLink();
      addAccess();
    }
    std::vector<Step> &steps = program.steps;
    if (below(5) == 0)
      steps.erase(steps.begin() + below(steps.size()));
    if (below(3) == 0)
      std::swap(steps[below(steps.size())], steps[below(steps.size())]);
    return program;
  }

private:
  int below(size_t limit) { return int(engine() % limit); }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Pipe anyPipe(size_t of) {
    auto pipes = target.pipes(program.cores[of].kind);
    return pipes[below(pipes.size())];
  }

  void addAccess() {
    bool onCube = program.cores[core].kind == CoreKind::Cube;
    Space own =
        onCube || (isMixed && target.arch == Arch::Dav3510 && below(2)) ? Space::L1 : Space::UB;
    program.steps.push_back({.kind = Kind::Access,
                             .core = core,
                             .pipe = pipe,
                             .access = pick({AccessKind::Read, AccessKind::Write, AccessKind::Write,
                                             AccessKind::Atomic}),
                             .space = below(4) ? Space::GM : own,
                             .start = below(8),
                             .width = 1 + below(6),
                             .rows = 1 + below(3),
                             .stride = pick({8, 12})});
  }

  void addLocalLink() {
    Pipe next = anyPipe(core);
    int id = below(2);
    if (below(8) == 0) {
      program.steps.push_back({Kind::Barrier, core, Pipe::All});
    } else if (target.pairStatus(program.cores[core].kind, pipe, next) != PairStatus::Illegal) {
      program.steps.push_back({Kind::Set, core, pipe, next, id});
      program.steps.push_back({Kind::Wait, core, next, pipe, id});
    } else if (pipe != Pipe::S) {
      program.steps.push_back({Kind::Barrier, core, pipe});
    }
    pipe = next;
  }

  void addCrossCoreLink() {
    using enum CrossCoreMode;
    CoreId from = program.cores[core];
    CrossCoreMode mode = isMixed ? pick({IntraBlock, IntraBlock, SubBlocks, AllCores}) : AllCores;
    if (mode == SubBlocks && from.kind == CoreKind::Cube)
      mode = IntraBlock;
    int id = below(2);
    std::vector<Step> waits;
    for (size_t other = 0; other < program.cores.size(); ++other) {
      CoreId peer = program.cores[other];
      if (mode != AllCores && peer.block != from.block)
        continue;
      if (peer.kind == from.kind)
        program.steps.push_back(
            {Kind::CrossSet, other, other == core ? pipe : anyPipe(other), Pipe::S, id, mode});
      if ((peer.kind == from.kind) == (mode != IntraBlock))
        waits.push_back({Kind::CrossWait, other, anyPipe(other), Pipe::S, id, mode});
    }
    program.steps.insert(program.steps.end(), waits.begin(), waits.end());
    const Step &next = waits[below(waits.size())];
    core = next.core;
    pipe = next.pipe;
  }

  std::mt19937 engine;
  SmallProgram program;
  Target target;
  bool isMixed;
  /// Where the chain has got to.
  size_t core;
  Pipe pipe;
};

Op toOp(Script &s, const Step &step) {
  switch (step.kind) {
  case Kind::Set:
    return s.set(step.pipe, step.partner, step.id);
  case Kind::Wait:
    return s.wait(step.partner, step.pipe, step.id);
  case Kind::Barrier:
    return s.barrier(step.pipe);
  case Kind::CrossSet:
    return s.crossSet(step.pipe, step.id, step.mode);
  case Kind::CrossWait:
    return s.crossWait(step.pipe, step.id, step.mode);
  case Kind::Access:
    break;
  }
  Handle handle = step.space == Space::GM ? kFirstGlobalHandle : Handle(step.space);
  return s.access(step.pipe, step.access,
                  {handle, step.start, {step.rows, step.width}, {step.stride, 1}});
}

Report runOnce(const SmallProgram &program) {
  Script s(program.arch);
  s.launch.computeData = false;
  s.launch.blocks = program.cores.back().block + 1;
  s.launch.subBlocks = program.cores.back().subBlock + 1;
  std::array<std::optional<Ops>, 2> byKind;
  for (CoreId core : program.cores)
    byKind[size_t(core.kind)].emplace();
  for (const Step &step : program.steps) {
    CoreId core = program.cores[step.core];
    Value isThatCore = [=](int64_t) {
      return hivm_rt_block_idx() == core.block && hivm_rt_sub_block_idx() == core.subBlock;
    };
    byKind[size_t(core.kind)]->push_back(Script::when(isThatCore, {toOp(s, step)}));
  }
  return s.run(byKind[size_t(CoreKind::Cube)], byKind[size_t(CoreKind::Vector)]);
}

} // namespace

TEST(AllSchedules, OneRunAgreesWithEveryInterleaving) {
  constexpr unsigned kPrograms = 4000;
  std::map<std::string, unsigned> tally;
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    SmallProgram program = Generator(seed).generate();
    Report report = runOnce(program);
    auto has = [&](FindingKind kind) {
      return std::ranges::count(report.findings, kind, &Finding::kind) > 0;
    };
    Outcome found = {has(FindingKind::Race) || has(FindingKind::HarmlessRace),
                     has(FindingKind::Deadlock)};
    if (!found.deadlock) {
      found.doubleSet = has(FindingKind::DoubleSet);
      found.flagLeak = has(FindingKind::FlagLeak);
      found.counterLeak = has(FindingKind::CounterLeak);
    }

    Outcome expected = explore(program);
    bool isAmbiguous = has(FindingKind::AmbiguousPairing);
    ASSERT_TRUE(found == expected || isAmbiguous) << "seed " << seed << ": " << kinds(report);
    tally["ambiguous"] += isAmbiguous;
    tally["ambiguous and different"] += found != expected;
    if (isAmbiguous)
      continue;
    tally["judged"]++;
    tally["clean"] += expected == Outcome();
    tally["race"] += expected.race;
    tally["deadlock"] += expected.deadlock;
    tally["double-set"] += expected.doubleSet;
    tally["flag-leak"] += expected.flagLeak;
    tally["counter-leak"] += expected.counterLeak;
  }

  // Agreement would mean little if the programs did not reach every outcome.
  EXPECT_GE(tally["judged"], 2000u);
  EXPECT_GE(tally["clean"], 400u);
  for (const auto &[outcome, programs] : tally) {
    EXPECT_GT(programs, 0u) << outcome;
    std::cout << outcome << ": " << programs << "\n";
  }
}

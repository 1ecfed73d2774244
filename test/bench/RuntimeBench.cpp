// The executor alone, with no compiler in front. test/bench/scaling.py turns its times into ratios.

#include "Script.h"

#include <benchmark/benchmark.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;

static void measure(benchmark::State &state, const std::function<Report()> &run) {
  for (auto _ : state) {
    Report report = run();
    if (report.verdict() != Verdict::Clean)
      return state.SkipWithError(kinds(report).c_str());
    state.counters["instructions"] = double(report.stats.instructions);
  }
}

static void doubleBuffer(benchmark::State &state) {
  Script script;
  script.launch.computeData = false;
  Op loop = doubleBufferedLoop(script, state.range());
  measure(state, [&] { return script.runVector({loop}); });
}
BENCHMARK(doubleBuffer)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

/// The cube hands a tile to its vector cores through two slots in global memory, and gets it back.
static void mixedBlocks(benchmark::State &state) {
  using enum Pipe;
  constexpr int64_t kIterations = 2000, kTile = 1024;
  auto slot = [](int64_t i) { return (hivm_rt_block_idx() * 2 + i % 2) * kTile; };
  auto half = [=](int64_t i) { return slot(i) + hivm_rt_sub_block_idx() * kTile / 2; };
  Region local = ub(perSlot(kTile), kTile / 2), matrix = l1(perSlot(kTile), kTile);
  Value id = perSlot();

  Script s;
  s.launch.computeData = false;
  s.launch.blocks = state.range();
  Ops cube = {
      s.loop(2, {s.set(FIX, MTE2, id)}),
      s.loop(kIterations, {s.wait(FIX, MTE2, id), s.write(MTE2, matrix), s.flag(MTE2, FIX),
                           s.crossWait(FIX, 1), s.read(FIX, matrix), s.write(FIX, gm(slot, kTile)),
                           s.set(FIX, MTE2, id), s.crossSet(FIX, 0)}),
      s.loop(2, {s.wait(FIX, MTE2, id), s.crossWait(FIX, 1)})};
  Ops vector = {
      s.loop(2, {s.set(V, MTE2, id), s.crossSet(MTE2, 1)}),
      s.loop(kIterations, {s.wait(V, MTE2, id), s.crossWait(MTE2, 0),
                           s.move("load", MTE2, gm(half, kTile / 2), local), s.crossSet(MTE2, 1),
                           s.flag(MTE2, V), s.write(V, local), s.set(V, MTE2, id)}),
      s.loop(2, {s.wait(V, MTE2, id)})};
  measure(state, [&] { return s.run(cube, vector); });
}
BENCHMARK(mixedBlocks)->Arg(1)->Arg(24)->Unit(benchmark::kMillisecond);

BENCHMARK_MAIN();

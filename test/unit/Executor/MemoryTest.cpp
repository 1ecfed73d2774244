// Bounds, provenance, scalar access, races that are excused, and the limits of a run.

#include "Script.h"

#include <gmock/gmock.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using enum Pipe;
using testing::HasSubstr;

static void ignore(int64_t) {}

TEST(Memory, InterleavedColumnsDoNotOverlap) {
  Script s;
  auto columns = [](int64_t first) {
    return Region{kFirstGlobalHandle, first, {1 << 12, 16}, {32, 1}};
  };
  EXPECT_EQ(kinds(s.runVector({s.write(MTE3, columns(0)), s.read(MTE2, columns(16))})), "");
  EXPECT_EQ(kinds(s.runVector({s.write(MTE3, columns(0)), s.read(MTE2, columns(17))})), "race");
}

TEST(Memory, AnOpInPlaceRacesWithAnEarlierReadOfItsPipe) {
  Script s;
  Op read = s.read(V, ub(0)), inPlace = s.move("copy", V, ub(0), ub(0));
  EXPECT_EQ(kinds(s.runVector({read, inPlace})), "race");
  EXPECT_EQ(kinds(s.runVector({read, s.barrier(V), inPlace})), "");
}

TEST(Memory, ASlotThatIsNotFreedIsOneRace) {
  Script s;
  Report report =
      s.runVector({s.loop(2, {s.write(MTE2, ub(0)), s.flag(MTE2, V), s.read(V, ub(0))})});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("while V may still read it"));
}

TEST(Memory, ARaceWithALongStreamNamesTheIteration) {
  Script s;
  Report report = s.runVector(
      {s.loop(5000, {s.write(MTE3, gm(perIteration(64)))}), s.read(MTE2, gm(1234 * 64, 1))});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("written here by test.access, iteration i=1234"));
}

TEST(Memory, AnyTwoBlocksOfALargeGridMayRace) {
  Script s;
  s.launch.blocks = 65535;
  Op write = s.write(MTE3, gm(perBlock(8), 8));
  EXPECT_EQ(kinds(s.runVector({write})), "");
  Value isLast = [](int64_t) { return hivm_rt_block_idx() == 65534; };
  Report report = s.runVector({write, s.when(isLast, {s.read(MTE2, gm(800, 1))})});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("MTE3 of AIV 100.0"));
}

TEST(Memory, AtomicsRaceOnlyWithPlainAccesses) {
  Script s;
  s.launch.blocks = 2;
  auto mode = [&](std::string kind) {
    return s.issue("hivm.hir.set_atomic", {}, {}, {{"kind", kind}});
  };
  Op store = s.move("store", MTE3, ub(0), gm(0));
  EXPECT_EQ(kinds(s.runVector({mode("add"), store, mode("none")})), "");
  EXPECT_EQ(kinds(s.runVector({mode("add"), mode("none"), store})), "race");
  EXPECT_EQ(kinds(s.runVector({mode("add"), s.when(kOnFirstBlock, {store}),
                               s.when(kOnLaterBlocks, {s.read(MTE2, gm(0))}), mode("none")})),
            "race");
}

TEST(Memory, AModeLeftOnFailsItsOwnLaunchAndNoLaterOne) {
  Script s;
  Op store = s.move("store", MTE3, ub(0), gm(0));
  Report report = s.runVector({s.issue("hivm.hir.set_atomic", {}, {}, {{"kind", "add"}}), store});
  EXPECT_EQ(kinds(report), "state-leak");
  ASSERT_EQ(report.leftovers.size(), 1u);
  EXPECT_EQ(report.leftovers[0].kind, Leftover::Kind::AtomicMode);

  s.launch.blocks = 2;
  report = s.runVector({store});
  EXPECT_EQ(kinds(report), "race");
  EXPECT_TRUE(report.leftovers.empty());
}

TEST(Memory, Bounds) {
  Script s;
  constexpr int64_t kEnd = 192 * 1024;
  EXPECT_EQ(kinds(s.runVector({s.read(V, ub(kEnd - 64)), s.read(V, ub(2 * kEnd, -1))})), "");
  Report report = s.runVector({s.read(V, ub(kEnd - 63))});
  ASSERT_EQ(kinds(report), "out-of-bounds");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("ub[196545, 196609), but ub has 196608 bytes"));
  for (const Region &wild : {gm(-1), gm(INT64_MAX), l1(0), Region{99, 0, {1}},
                             Region{kFirstGlobalHandle, 0, {INT64_MAX}, {INT64_MAX}}})
    EXPECT_EQ(kinds(s.runVector({s.read(MTE2, wild)})), "out-of-bounds");
  EXPECT_EQ(kinds(s.runVector({s.load(gm(-1))})), "out-of-bounds");
  EXPECT_EQ(kinds(s.runVector({s.read(MTE2, gm(int64_t(1) << 40))})), "incomplete");
}

TEST(Memory, ScalarsKeepTheirTypesAndAllocationsTheirSize) {
  Script s;
  SiteId site = s.store({0, 0, {}, {}, ElementType::I16}).sites[0];
  SiteId bits = s.store({0, 0, {}, {}, ElementType::I1}).sites[0];
  std::vector<int64_t> seen;
  Report report = s.runVector({{[&](int64_t) {
    Handle handle = hivm_rt_allocate(site, int(Space::Private), 4);
    hivm_rt_store(site, handle, 0, 1, -2);
    hivm_rt_store(bits, handle, 2, 2, 0);
    seen = {hivm_rt_load(site, handle, 2, 0), hivm_rt_load(bits, handle, 0, 17),
            hivm_rt_allocate(site, int(Space::Private), 4) == handle};
    hivm_rt_load(site, handle, 0, 2);
  }}});
  EXPECT_EQ(seen, (std::vector<int64_t>{-6, 1, 1}));
  EXPECT_EQ(kinds(report), "out-of-bounds");
  EXPECT_EQ(report.stats.instructions, 0u);
}

TEST(Provenance, GarbageMattersOnlyInControlOrOutput) {
  Script s;
  Op store = s.move("store", MTE3, ub(0), gm(0));
  EXPECT_EQ(kinds(s.runVector({s.load(ub(0)), store})), "");
  EXPECT_EQ(kinds(s.runVector({s.load(ub(0), ignore)})), "uninitialized-read");
  EXPECT_EQ(kinds(s.runVector({s.store(ub(0)), s.load(ub(0), ignore)})), "");
  Op load = s.load(ub(64));
  EXPECT_EQ(
      kinds(s.runVector({load, s.store(ub(0), 0, {.loads = load.sites}), s.load(ub(0), ignore)})),
      "uninitialized-read");

  s.global.isOutput = true;
  EXPECT_EQ(kinds(s.runVector({store})), "uninitialized-read");
  EXPECT_EQ(
      kinds(s.runVector({s.loop(64, {s.store(ub(perIteration(1)))}), s.flag(S, MTE3), store})), "");
}

TEST(Provenance, ControlThatDependsOnAnUnknownOpIsIncomplete) {
  Script s;
  Op unknown = Script::sequence({s.write(V, ub(0)), s.flag(V, S)});
  EXPECT_EQ(kinds(s.runVector({unknown, s.load(ub(0))})), "");
  EXPECT_EQ(s.runVector({unknown, s.load(ub(0), ignore)}).verdict(), Verdict::Incomplete);
}

TEST(HarmlessRace, BothVectorCoresStoreTheSame) {
  Script s;
  auto run = [&](Origin origin) {
    return kinds(s.run(Ops{}, Ops{s.store(ub(0), 1, std::move(origin)), s.flag(S, MTE3),
                                  s.move("store", MTE3, ub(0, 1), gm(0, 1))}));
  };
  EXPECT_EQ(run({}), "harmless-race");
  EXPECT_EQ(run({.subBlock = true}), "race");
  s.launch.blocks = 2;
  EXPECT_EQ(run({}), "race harmless-race");
}

TEST(HarmlessRace, TheSecondVectorCoreOnlyLoads) {
  Script s;
  Op update = Script::sequence(
      {s.read(MTE2, gm(0)), s.flag(MTE2, MTE3), s.when(kOnFirstSubBlock, {s.write(MTE3, gm(0))})});
  EXPECT_EQ(kinds(s.run(Ops{}, Ops{update})), "harmless-race");
  Op later = s.write(MTE3, gm([](int64_t) { return 64 + 64 * hivm_rt_sub_block_idx(); }));
  EXPECT_EQ(kinds(s.run(Ops{}, Ops{update, later})), "race");
}

TEST(ScalarCache, NeedsLinesOfItsOwnAndDcci) {
  Script s;
  Op dcci = s.issue("hivm.hir.dcci", {}, {}, {{"mode", "all_cache_lines"}});
  Op store = s.store(gm(0)), dma = Script::sequence({s.flag(S, MTE2), s.read(MTE2, gm(0))});
  EXPECT_EQ(kinds(s.runVector({store, dma})), "cache-line-sharing");
  EXPECT_EQ(kinds(s.runVector({store, dcci, dma})), "");

  Op refill =
      Script::sequence({s.load(gm(0)), s.flag(S, MTE3), s.write(MTE3, gm(0)), s.flag(MTE3, S)});
  EXPECT_EQ(kinds(s.runVector({refill, s.load(gm(8))})), "cache-line-sharing");
  EXPECT_EQ(kinds(s.runVector({refill, dcci, s.load(gm(8))})), "");

  s.launch.blocks = 2;
  EXPECT_EQ(kinds(s.runVector({s.store(gm(perBlock(8))), dcci})), "cache-line-sharing");
  EXPECT_EQ(kinds(s.runVector({s.store(gm(perBlock(64)))})), "");
}

TEST(Debug, OrdersItselfAgainstEveryPipe) {
  Script s;
  Op print = s.issue("hivm.hir.debug", {{"arg", ub(0)}}, {{S, {{0, AccessKind::Read}}}},
                     {{"debugtype", "print"}});
  EXPECT_EQ(kinds(s.runVector({s.move("load", MTE2, gm(0), ub(0)), print, s.write(V, ub(0))})), "");
}

TEST(Limits, ASpinLoopIsNeverClean) {
  Script s;
  Op spin = s.spin(gm(0));
  Report report = s.runVector({spin});
  ASSERT_EQ(kinds(report), "incomplete");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("spins on x[0, 1)"));

  s.launch.blocks = 2;
  report =
      s.runVector({s.when(kOnFirstBlock, {spin}), s.when(kOnLaterBlocks, {s.store(gm(0), 1)})});
  EXPECT_THAT(kinds(report), HasSubstr("race"));
}

TEST(Limits, StopTheRunIncomplete) {
  Script s;
  Op endless = s.loop(INT64_MAX, {s.flag(V, MTE2)});
  s.launch.keepGoing = [](uint64_t steps) { return steps < 1000; };
  EXPECT_THAT(text(s.runVector({endless}).findings.at(0)), HasSubstr("interrupted"));
  s.launch.keepGoing = nullptr;
  s.launch.limits.steps = 3000;
  EXPECT_EQ(kinds(s.runVector({endless})), "incomplete");
  EXPECT_EQ(kinds(s.runVector({s.loop(1000, {s.flag(V, MTE2)})})), "");
  EXPECT_THAT(text(s.runVector({s.giveUp("no model")}).findings.at(0)), HasSubstr("no model"));
  EXPECT_EQ(kinds(s.runVector({s.read(M, ub(0))})), "incomplete");
  s.launch.blocks = s.launch.limits.blocks + 1;
  EXPECT_EQ(kinds(s.runVector({})), "incomplete");
}

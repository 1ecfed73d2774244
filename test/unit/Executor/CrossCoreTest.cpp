// Sync between cores: counters in each mode, and block locks.

#include "Script.h"

#include <gmock/gmock.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using enum Pipe;
using enum CrossCoreMode;
using testing::HasSubstr;

class OnBothTargets : public testing::TestWithParam<Arch> {
protected:
  Script s{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(CrossCore, OnBothTargets, testing::Values(Arch::Dav2201, Arch::Dav3510));

TEST_P(OnBothTargets, ASetPublishesOnlyItsOwnPipe) {
  Op result = s.write(FIX, gm(0));
  Ops vector = {s.crossWait(MTE2), s.read(MTE2, gm(0))};
  EXPECT_EQ(kinds(s.run(Ops{result, s.crossSet(FIX)}, vector)), "");
  Report report = s.run(Ops{result, s.crossSet(M)}, vector);
  ASSERT_EQ(kinds(report), "race");
  EXPECT_THAT(text(report.findings[0]),
              HasSubstr("MTE2 reads x[0, 64) while FIX of AIC 0 may still write it (AIV 0.0)"));
  EXPECT_EQ(report.findings[0].cores.size(), 2u);
}

TEST_P(OnBothTargets, AWaitBlocksIssueOnlyOn2201) {
  Report report =
      s.run(Ops{s.write(FIX, gm(0)), s.crossSet(FIX)}, Ops{s.crossWait(V), s.read(MTE2, gm(0))});
  EXPECT_EQ(kinds(report), GetParam() == Arch::Dav2201 ? "" : "race");
}

TEST_P(OnBothTargets, TheCubeNeedsBothVectorCores) {
  Op half = s.write(MTE3, gm(perSubBlock(64))), set = s.crossSet(MTE3);
  for (CrossCoreMode mode : {IntraBlock, Unspecified}) {
    Ops cube = {s.crossWait(MTE2, 0, mode), s.read(MTE2, gm(0, 128))};
    EXPECT_EQ(kinds(s.run(cube, Ops{half, set})), "");
    Report report = s.run(cube, Ops{half, s.when(kOnFirstSubBlock, {set, set})});
    ASSERT_EQ(kinds(report), "deadlock");
    EXPECT_THAT(report.findings[0].primary.message,
                HasSubstr("but AIV 0.1 has ended: 0 sets by AIV 0.1 against 1 wait"));
  }
}

TEST_P(OnBothTargets, ACounterOverflowsUnlessTheSenderIsHeldBack) {
  auto run = [&](int64_t count, bool acknowledged) {
    Value last = [=](int64_t i) { return acknowledged && i % 8 == 7; };
    return kinds(s.run(Ops{s.loop(count, {s.crossSet(FIX), s.when(last, {s.crossWait(FIX, 1)})})},
                       Ops{s.loop(count, {s.crossWait(V), s.when(last, {s.crossSet(V, 1)})})}));
  };
  EXPECT_EQ(run(15, false), "");
  EXPECT_EQ(run(16, false), "counter-overflow");
  EXPECT_EQ(run(100, true), "");
}

TEST_P(OnBothTargets, CountsLeftAtExitLeak) {
  EXPECT_EQ(kinds(s.run(Ops{s.crossSet(FIX)}, Ops{})), "counter-leak");
  EXPECT_EQ(kinds(s.run(Ops{}, Ops{s.when(kOnFirstSubBlock, {s.crossSet(V)})})), "counter-leak");
  EXPECT_EQ(kinds(s.run(Ops{s.crossSet(FIX, 16)}, Ops{s.crossWait(V)})), "bad-id");
}

TEST_P(OnBothTargets, SetsFromUnorderedPipesAreAmbiguous) {
  Ops cube = {s.crossWait(MTE2), s.crossWait(MTE2)};
  Op first = s.crossSet(MTE3), second = s.crossSet(V);
  EXPECT_EQ(kinds(s.run(cube, Ops{first, second})), "incomplete ambiguous-pairing");
  EXPECT_EQ(kinds(s.run(cube, Ops{first, s.flag(MTE3, V), second})), "");
}

TEST(CrossCore, WaitsOnUnorderedPipesAreAmbiguous) {
  Script s(Arch::Dav3510);
  Ops cube = {s.crossSet(FIX), s.crossSet(FIX)};
  Op first = s.crossWait(MTE3), second = s.crossWait(V);
  EXPECT_EQ(kinds(s.run(cube, Ops{first, second})), "incomplete ambiguous-pairing");
  EXPECT_EQ(kinds(s.run(cube, Ops{first, s.flag(MTE3, V), second})), "");
  EXPECT_EQ(kinds(s.run(cube, Ops{s.crossWait(S), second})), "");
}

TEST(CrossCore, ModesShareACounterExceptModeFour) {
  for (Arch arch : {Arch::Dav2201, Arch::Dav3510}) {
    Script s(arch);
    Report report = s.run(Ops{s.crossSet(FIX)}, Ops{s.crossSet(V, 0, SubBlocks),
                                                    s.crossWait(S, 0, SubBlocks), s.crossWait(S)});
    EXPECT_EQ(kinds(report), arch == Arch::Dav2201 ? "incomplete ambiguous-pairing" : "");
  }
}

TEST(CrossCore, ModeFourNamesOneVectorCore) {
  Script s(Arch::Dav3510);
  Ops vector = {s.when(kOnFirstSubBlock, {s.crossWait(V, 2, Pair), s.read(V, ub(0))})};
  EXPECT_EQ(kinds(s.run(Ops{s.write(FIX, ub(0)), s.crossSet(FIX, 2, Pair)}, vector)), "");
  EXPECT_EQ(kinds(s.run(Ops{s.crossSet(FIX, 2, Pair), s.write(FIX, ub(0))}, vector)), "race");
  EXPECT_EQ(kinds(s.run(Ops{s.crossSet(FIX, 18, Pair)}, vector)), "deadlock");
  s.launch.subBlocks = 1;
  EXPECT_EQ(kinds(s.run(Ops{s.crossSet(FIX, 2, Pair)}, Ops{})), "illegal-sync");
}

TEST(CrossCore, AVectorOnlyLaunchHasNoGroup) {
  Script s;
  Report report = s.runVector({s.crossWait(V)});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(report.findings[0].primary.message, HasSubstr("the launch has no cube core"));
  EXPECT_EQ(kinds(s.runVector({s.crossSet(V)})), "counter-leak");
  Ops barrier = {s.crossSet(V, 0, SubBlocks), s.crossWait(S, 0, SubBlocks)};
  EXPECT_EQ(kinds(s.runVector(barrier)), "doubtful-sync");
  EXPECT_EQ(kinds(s.run(Ops{}, barrier)), "");
}

TEST_P(OnBothTargets, ABarrierOfAllCoresNeedsThemAll) {
  s.launch.blocks = 48;
  Op barrier = Script::sequence(
      {s.barrier(All), s.crossSet(MTE3, 1, AllCores), s.crossWait(S, 1, Unspecified)});
  Op write = s.write(MTE3, gm(perBlock(64))), read = s.read(MTE2, gm(0, 48 * 64));
  EXPECT_EQ(kinds(s.runVector({s.loop(20, {write, barrier, read, barrier})})), "");
  EXPECT_THAT(kinds(s.runVector({s.loop(2, {write, barrier, read})})), HasSubstr("race"));

  Report report =
      s.runVector({s.when([](int64_t) { return hivm_rt_block_idx() != 7; }, {barrier})});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(report.findings[0].primary.message, HasSubstr("but AIV 7.0 has ended"));
  EXPECT_EQ(report.findings[0].count, 47u);

  s.launch.blocks = s.launch.target.vectorCores + 1;
  report = s.runVector({barrier});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(report.findings[0].primary.message, HasSubstr("but the chip runs only"));
}

TEST(CrossCore, TheRootCauseStandsForTheCoresBehindIt) {
  Script s;
  s.launch.blocks = 24;
  Report report = s.run(Ops{s.when(kOnFirstBlock, {s.wait(M, FIX)}), s.crossSet(FIX, 0, AllCores),
                            s.crossWait(S, 0, AllCores), s.crossSet(FIX, 1)},
                        Ops{s.crossWait(V, 1)});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_EQ(report.findings[0].primary.location.line, 1u);
  EXPECT_THAT(text(report.findings[0]), HasSubstr("71 other cores are stuck behind this"));
}

TEST(CrossCore, ABlockedPipeLetsItsPartnerRun) {
  Script s(Arch::Dav3510);
  s.launch.limits.queuedTasks = 1000;
  EXPECT_EQ(kinds(s.run(Ops{s.loop(5000, {s.crossSet(FIX), s.crossWait(FIX)})},
                        Ops{s.loop(5000, {s.crossWait(V), s.crossSet(V)})})),
            "");
}

class BlockLocks : public testing::Test {
protected:
  Op op(std::string mnemonic, std::string marker = "none") {
    return s.issue("hivm.hir." + mnemonic, {{"lock_var", gm(4096, 8)}}, {}, {{marker, 1}});
  }
  Op section(std::string marker = "none") {
    return Script::sequence(
        {op("sync_block_lock", marker), s.write(MTE3, gm(0)), op("sync_block_unlock", marker)});
  }

  Script s;
};

TEST_F(BlockLocks, PassInAscendingOrderOnceEach) {
  s.launch.blocks = 1000;
  EXPECT_EQ(kinds(s.runVector({section()})), "");
  EXPECT_EQ(kinds(s.runVector({s.when(kOnLaterBlocks, {section()}), op("free_lock_var")})), "");

  Report report = s.runVector({s.when(kOnLaterBlocks, {section()})});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("AIV 0.0 has ended without taking its turn"));
  report = s.runVector({s.loop(2, {section()})});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(text(report.findings[0]), HasSubstr("which has passed"));
}

TEST_F(BlockLocks, BothVectorCoresNeedATurn) {
  s.launch.blocks = 3;
  EXPECT_EQ(kinds(s.run(Ops{}, Ops{section("hivm.sync_block_lock_with_subblock")})), "");
  EXPECT_EQ(kinds(s.run(Ops{}, Ops{section()})), "deadlock");
}

TEST_F(BlockLocks, AnUnorderedLockExcludesButDoesNotOrder) {
  s.launch.blocks = 4;
  std::string unordered = "hivm.sync_block_lock_unordered";
  EXPECT_EQ(kinds(s.runVector({s.loop(3, {section(unordered)})})), "");
  // Block 0 happens to get the lock first in this run, but need not.
  EXPECT_EQ(kinds(s.runVector({s.when(kOnFirstBlock, {s.write(MTE3, gm(64))}), section(unordered),
                               s.when(kOnLaterBlocks, {s.read(MTE2, gm(64))})})),
            "race");

  Op lock = op("sync_block_lock", unordered), unlock = op("sync_block_unlock", unordered);
  Value notLast = [](int64_t) { return hivm_rt_block_idx() != 3; };
  EXPECT_EQ(kinds(s.runVector({lock, s.when(notLast, {unlock})})), "deadlock");
  EXPECT_EQ(kinds(s.runVector({lock, s.load(gm(0), [](int64_t) {}), unlock})), "incomplete");
}

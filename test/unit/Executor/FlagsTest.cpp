// Sync inside one core: flags, barriers and mutexes.

#include "Script.h"

#include <gtest/gtest.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using enum Pipe;

TEST(Flags, OrderTwoPipes) {
  Script s;
  Op load = s.write(MTE2, ub(0)), use = s.read(V, ub(32));
  Report report = s.runVector({load, use});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_EQ(text(report.findings[0]),
            "2: V reads ub[32, 64) while MTE2 may still write it (AIV 0.0)\n"
            "1: written here by test.access\n"
            "1: add set_flag[MTE2, V] after this op and wait_flag[MTE2, V] before line 2\n");
  EXPECT_EQ(kinds(s.runVector({load, s.flag(MTE2, V), use})), "");
  EXPECT_EQ(kinds(s.runVector({load, s.flag(MTE2, MTE3), use})), "race");
  EXPECT_EQ(kinds(s.runVector({load, s.flag(MTE2, MTE3), s.flag(MTE3, V), use})), "");
  EXPECT_EQ(kinds(s.runVector({load, s.flag(MTE2, S), use})), "");
  EXPECT_EQ(kinds(s.runVector({load, s.barrier(All), use})), "");
}

TEST(Flags, RaceAcrossIterationsNamesThemAndIsCounted) {
  Script s;
  Region slot = ub(perSlot(1024, 4096), 1024);
  Report report = s.runVector(
      {s.loop(65, {s.barrier(MTE2), s.write(MTE2, slot), s.flag(MTE2, V), s.read(V, slot)})});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_EQ(report.findings[0].count, 63u);
  EXPECT_EQ(report.findings[0].buffer, "ub");
  EXPECT_EQ(text(report.findings[0]),
            "2: MTE2 overwrites ub[4096, 5120) while V may still read it (AIV 0.0, iteration i=2)\n"
            "5: read here by test.access, iteration i=0\n"
            "5: add set_flag[V, MTE2] after this op and wait_flag[V, MTE2] before line 2, primed "
            "before the loop and drained after it\n");
}

TEST(Flags, DoubleBufferedLoopIsCleanAndComputes) {
  Script s;
  ASSERT_TRUE(s.global.growTo(8 * 1024));
  std::span values(reinterpret_cast<float *>(s.global.data()), 2048);
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = float(index);
  Report report = s.runVector({doubleBufferedLoop(s, 8)});
  EXPECT_EQ(kinds(report), "");
  EXPECT_EQ(report.stats.syncInstructions, 8u + 8 * 8);
  EXPECT_EQ(report.stats.instructions, 8u + 8 * 11);
  for (size_t index = 0; index < values.size(); ++index)
    ASSERT_EQ(values[index], float(2 * index));
}

TEST(Flags, APipeDoesNotOrderItself) {
  Script s;
  Op first = s.write(V, ub(0)), second = s.read(V, ub(0));
  Report report = s.runVector({first, second});
  ASSERT_EQ(kinds(report), "race");
  EXPECT_EQ(report.findings[0].fix->message, "add pipe_barrier[V] before this op");
  EXPECT_EQ(kinds(s.runVector({first, s.flag(V, MTE3), second})), "race");
  EXPECT_EQ(kinds(s.runVector({first, s.barrier(V), second})), "");
  EXPECT_EQ(kinds(s.runVector({first, s.flag(V, MTE3), s.flag(MTE3, V), second})), "");
  s.launch.target = Target::of(Arch::Dav3510);
  EXPECT_EQ(kinds(s.runVector({first, second})), "");
}

TEST(Flags, IssueDoesNotPublishScalarAccesses) {
  Script s;
  Op store = s.store(ub(0)), use = s.read(MTE3, ub(0));
  EXPECT_EQ(kinds(s.runVector({store, use})), "race");
  EXPECT_EQ(kinds(s.runVector({store, s.barrier(S), s.flag(V, S), use})), "illegal-sync race");
  EXPECT_EQ(kinds(s.runVector({store, s.flag(S, MTE3), use})), "");
  EXPECT_EQ(kinds(s.runVector({store, s.barrier(All), use})), "");
}

TEST(Flags, QueuedWorkKnowsOnlyWhatIssueKnewThen) {
  Script s;
  Op blocked = s.wait(MTE3, V), release = s.set(MTE3, V);
  Op load = s.write(MTE2, ub(0)), seen = s.flag(MTE2, S), use = s.read(V, ub(0));
  EXPECT_EQ(kinds(s.runVector({blocked, load, seen, use, release})), "wait-before-set");
  EXPECT_EQ(kinds(s.runVector({blocked, load, use, s.set(MTE3, V), seen})), "race wait-before-set");
}

TEST(Flags, DoubleSetGoesByProgramOrder) {
  Script s;
  Op set = s.set(MTE2, V), again = s.set(MTE2, V), wait = s.wait(MTE2, V);
  Report report = s.runVector({set, again, wait, wait});
  ASSERT_EQ(kinds(report), "double-set");
  EXPECT_EQ(text(report.findings[0]),
            "2: flag [MTE2, V, 0] is set again before a wait has taken it (AIV 0.0)\n"
            "1: last set here\n"
            "2: add wait_flag[MTE2, V, 0] between the two sets, or give one another id\n");
  EXPECT_EQ(kinds(s.runVector({set, wait, again, wait})), "");
}

TEST(Flags, LeakAndEarlyWait) {
  Script s;
  Op set = s.set(MTE2, V), wait = s.wait(MTE2, V);
  EXPECT_EQ(kinds(s.runVector({set})), "flag-leak");
  EXPECT_EQ(kinds(s.runVector({wait, set})), "wait-before-set");
  EXPECT_EQ(kinds(s.runVector({set, wait})), "");
  EXPECT_EQ(s.runVector({set}).stats.syncOpsNeverRun, 1u);
}

TEST(Flags, BadIdsWrapAndBadPairsAreRefused) {
  Script s;
  EXPECT_EQ(kinds(s.runVector({s.set(MTE2, V, 9), s.wait(MTE2, V, 1)})), "bad-id");
  EXPECT_EQ(kinds(s.runVector({s.flag(MTE2, V, 7)})), "");
  for (Pipe pipe : {V, M, All, Unassigned})
    EXPECT_EQ(kinds(s.runVector({s.set(V, pipe)})), "illegal-sync");
}

TEST(Deadlock, NamesTheSetThatNeverComes) {
  Script s;
  Report report = s.runVector({s.set(MTE2, V, 1), s.wait(MTE2, V, 0), s.flag(V, S)});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_EQ(text(report.findings[0]),
            "2: V waits for flag [MTE2, V, 0], which has not been set when issue stops: 0 sets "
            "against 1 wait (AIV 0.0)\n"
            "4: that needs S of AIV 0.0, which waits for flag [V, S, 0]: 1 set against 1 wait\n"
            "1: nothing waits for flag [MTE2, V, 1], set here\n"
            "2: add set_flag[MTE2, V, 0] ahead of this wait, on every path to it\n");
}

TEST(Deadlock, GivesEachEdgeOfACycle) {
  Script s;
  Report report = s.runVector({s.wait(MTE2, V), s.wait(V, MTE2), s.set(MTE2, V), s.set(V, MTE2)});
  ASSERT_EQ(kinds(report), "deadlock wait-before-set wait-before-set");
  EXPECT_EQ(
      text(report.findings[0]),
      "1: V waits for flag [MTE2, V, 0], in a cycle of waits: 1 set against 1 wait (AIV 0.0)\n"
      "2: that needs MTE2 of AIV 0.0, which waits for flag [V, MTE2, 0]: 1 set against 1 wait\n"
      "1: move one of the sets ahead of the wait that holds it up\n");
}

TEST(Deadlock, AFullBarrierOrQueueStopsIssue) {
  Script s;
  Op wait = s.wait(MTE2, V), set = s.set(MTE2, V);
  EXPECT_EQ(kinds(s.runVector({wait, s.barrier(All), set})), "deadlock");
  Op work = s.loop(2000, {s.read(V, ub(0))});
  EXPECT_EQ(kinds(s.runVector({wait, work, set})), "wait-before-set");
  s.launch.limits.queuedTasks = 1000;
  EXPECT_EQ(kinds(s.runVector({wait, work, set})), "incomplete");
}

TEST(Mutex, OrdersSectionsOnDifferentPipesOnly) {
  Script s(Arch::Dav3510);
  auto section = [&](Pipe pipe, bool blocking = true) {
    return Script::sequence(
        {s.lockMutex(pipe, 3, blocking), s.write(pipe, ub(0)), s.unlockMutex(pipe, 3, blocking)});
  };
  EXPECT_EQ(kinds(s.runVector({section(MTE2), section(V), section(MTE2)})), "");
  EXPECT_EQ(kinds(s.runVector({section(MTE2), section(MTE2)})), "race");
  EXPECT_EQ(kinds(s.runVector({section(MTE2), section(V, false)})), "race");
  // The first section is held up, and still goes first.
  EXPECT_EQ(kinds(s.runVector({s.wait(MTE3, MTE2), section(MTE2), section(V), s.set(MTE3, MTE2)})),
            "wait-before-set");
}

TEST(Mutex, MustPair) {
  Script s(Arch::Dav3510);
  EXPECT_EQ(kinds(s.runVector({s.lockMutex(V)})), "flag-leak");
  EXPECT_EQ(kinds(s.runVector({s.lockMutex(V), s.unlockMutex(MTE2)})), "illegal-sync");
  EXPECT_EQ(kinds(s.runVector({s.lockMutex(V), s.unlockMutex(V, 0, false)})), "illegal-sync");
  EXPECT_EQ(kinds(s.runVector({s.lockMutex(V), s.lockMutex(V), s.unlockMutex(V)})), "illegal-sync");
  EXPECT_EQ(kinds(s.runVector({s.lockMutex(V, 32), s.unlockMutex(V)})), "bad-id");
}

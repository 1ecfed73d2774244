// The cycle estimate and the timeline.

#include "Script.h"

#include <gtest/gtest.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using enum Pipe;

class Estimate : public testing::Test {
protected:
  Estimate() {
    s.launch.timing = Timing::of(Arch::Dav2201);
    s.launch.timing->scaleLatencies(0);
  }

  Script s;
  // 100 cycles at 64 bytes a cycle, and 50 at 256.
  Op load = s.read(MTE2, gm(0, 6400)), compute = s.write(V, ub(0, 12800));
};

TEST_F(Estimate, PipesOverlapUnlessAFlagOrdersThem) {
  EXPECT_EQ(s.runVector({load, compute}).stats.cycles, 100u);
  Ops chain = {load, s.flag(MTE2, V), compute};
  Stats stats = s.runVector(chain).stats;
  EXPECT_EQ(stats.cycles, 150u);
  ASSERT_EQ(stats.pipes.size(), 2u);
  EXPECT_EQ(stats.pipes[0].pipe, V);
  EXPECT_DOUBLE_EQ(stats.pipes[0].busy, 50.0 / 150);
  EXPECT_DOUBLE_EQ(stats.pipes[0].stalled, 100.0 / 150);

  ASSERT_TRUE(s.launch.timing->set("flag-latency", 7));
  ASSERT_TRUE(s.launch.timing->set("gm-latency", 1000));
  EXPECT_EQ(s.runVector(chain).stats.cycles, 1157u);
  EXPECT_FALSE(s.launch.timing->set("no-such-latency", 1));
  EXPECT_FALSE(s.launch.timing->set("vector-rate", 0));
}

TEST_F(Estimate, SurplusBlocksRunInRounds) {
  s.launch.blocks = 48;
  EXPECT_EQ(s.runVector({compute}).stats.cycles, 50u);
  s.launch.blocks = 97;
  EXPECT_EQ(s.runVector({compute}).stats.cycles, 150u);
}

TEST_F(Estimate, TheTimelineLinksWaitsToSetsAndFindsTheCriticalOne) {
  Timeline timeline;
  s.launch.timeline = &timeline;
  Op idle = s.flag(MTE2, MTE3), critical = s.flag(MTE2, V);
  s.runVector({load, idle, critical, compute});

  ASSERT_EQ(timeline.events.size(), 6u);
  const Timeline::Event &wait = timeline.events[4];
  EXPECT_EQ(timeline.events.at(wait.set).site, critical.sites[0]);
  EXPECT_EQ(wait.end, 100);
  ASSERT_EQ(timeline.criticalWaits.size(), 1u);
  EXPECT_EQ(timeline.criticalWaits[0].site, critical.sites[1]);
  EXPECT_EQ(timeline.criticalWaits[0].cycles, 100);

  timeline.maxEvents = 3;
  EXPECT_EQ(s.runVector({load, idle, critical, compute}).stats.cycles, 150u);
  EXPECT_TRUE(timeline.truncated);
  EXPECT_EQ(timeline.events.size(), 3u);
}

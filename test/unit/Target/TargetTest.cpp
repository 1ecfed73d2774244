// The target description against the documented tables.

#include "hivm/Target/Target.h"

#include <gtest/gtest.h>

using namespace hivm;

TEST(Target, NamesGiveArchitectureAndCores) {
  EXPECT_EQ(Target::named("Ascend910B4-1")->cubeCores, 20);
  EXPECT_EQ(Target::named("Ascend950DT_95A2")->vectorCores, 72);
  EXPECT_EQ(Target::named("Ascend910_9589")->arch, Arch::Dav3510);
  EXPECT_EQ(Target::named("dav-2201")->cubeCores, 24);
  for (const char *unknown : {"", "Ascend910B", "Ascend910_95", "Ascend310B1"})
    EXPECT_FALSE(Target::named(unknown)) << unknown;
}

TEST(Target, PairsDependOnCoreAndArchitecture) {
  Target old = Target::of(Arch::Dav2201), recent = Target::of(Arch::Dav3510);
  EXPECT_EQ(old.pairStatus(CoreKind::Cube, Pipe::FIX, Pipe::MTE3), PairStatus::Legal);
  EXPECT_EQ(recent.pairStatus(CoreKind::Cube, Pipe::FIX, Pipe::MTE3), PairStatus::Illegal);
  EXPECT_EQ(old.pairStatus(CoreKind::Cube, Pipe::M, Pipe::MTE3), PairStatus::Illegal);
  EXPECT_EQ(old.pairStatus(CoreKind::Cube, Pipe::M, Pipe::S), PairStatus::Legal);
  EXPECT_EQ(old.pairStatus(CoreKind::Cube, Pipe::S, Pipe::M), PairStatus::Doubtful);
  EXPECT_EQ(old.pairStatus(CoreKind::Vector, Pipe::V, Pipe::V), PairStatus::Illegal);
  EXPECT_EQ(old.pairStatus(CoreKind::Vector, Pipe::V, Pipe::All), PairStatus::Illegal);
  EXPECT_EQ(old.pairStatus(CoreKind::Vector, Pipe::V, Pipe::M), PairStatus::Illegal);
}

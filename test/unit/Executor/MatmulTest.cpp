// The flags inside mmadL1, and unit flags.

#include "Script.h"

#include <gmock/gmock.h>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;
using enum Pipe;

namespace {

constexpr int64_t kA = 0, kB = 1 << 17, kBias = 1 << 18;

Region fractal(Space space, int64_t base, int64_t rows, int64_t columns, ElementType type) {
  return {Handle(space), base, {columns / 16, rows / 16, 16, 16}, {rows * 16, 256, 16, 1}, type};
}

struct Options {
  std::vector<int64_t> slots;
  /// 256 takes two steps.
  int64_t k = 16;
  int64_t n = 128;
  std::string unitFlag = "DISABLED";
  bool hasBias = false;
};

class Matmul : public testing::Test {
protected:
  Matmul() { s.launch.computeData = false; }

  Op matmul(const Options &options = {}) {
    int64_t room = std::max<int64_t>(16, options.k);
    std::vector<Script::Argument> arguments = {
        {"a", fractal(Space::L1, kA, 16, room, ElementType::F16)},
        {"b", fractal(Space::L1, kB, room, 128, ElementType::F16)},
        {"c", result},
        {"init_condition", Value(1)},
        {"real_m", Value(16)},
        {"real_k", Value(options.k)},
        {"real_n", Value(options.n)}};
    std::vector<Phase> phases = {{MTE1, {{0, AccessKind::Read}}},
                                 {MTE1, {{1, AccessKind::Read}}},
                                 {MTE1, {}},
                                 {M, {{2, AccessKind::ReadWrite}}}};
    if (options.hasBias) {
      phases[2].accesses = {{unsigned(arguments.size()), AccessKind::Read}};
      arguments.push_back(
          {"per_channel_bias", Region{Handle(Space::L1), kBias, {128}, {1}, ElementType::F32}});
    }
    for (int64_t slot : options.slots)
      arguments.push_back({"sync_related_args", Value(slot)});
    return s.issue("hivm.hir.mmadL1", arguments, phases, unitFlagAttributes(options.unitFlag));
  }

  Op fixpipe(std::string unitFlag, Value base = 0) {
    Region out = result;
    out.handle = kFirstGlobalHandle;
    out.base = std::move(base);
    return s.issue("hivm.hir.fixpipe", {{"src", result}, {"dst", out}},
                   {{FIX, {{0, AccessKind::Read}, {1, AccessKind::Write}}}},
                   unitFlagAttributes(unitFlag));
  }

  decltype(Site::attributes) unitFlagAttributes(std::string mode) const {
    decltype(Site::attributes) attributes = {{"unit_flag_mode", std::vector{std::move(mode)}}};
    if (hasFallback)
      attributes["unit_flag_group_id"] = int64_t(0);
    return attributes;
  }

  Op fill(int64_t base) { return s.write(MTE2, l1(base)); }
  std::string run(Ops ops) { return kinds(s.runCube(std::move(ops))); }

  Script s;
  /// Only a later library has it, for ops that name a group.
  bool hasFallback = false;
  Region result = fractal(Space::L0C, 0, 16, 128, ElementType::F32);
  std::string update = "ENABLED_WITH_UPDATE", keep = "ENABLED_WITHOUT_UPDATE";
};

} // namespace

TEST_F(Matmul, EachOperandHasItsOwnWait) {
  Op set = s.set(MTE2, MTE1, 3);
  EXPECT_EQ(run({fill(kA), set, matmul({{3, -1, -1, -1, -1, -1, -1}})}), "");
  EXPECT_EQ(run({fill(kB), set, matmul({{-1, 3, -1, -1, -1, -1, -1}})}), "");
  EXPECT_EQ(run({fill(kA), set, matmul({{-1, 3, -1, -1, -1, -1, -1}})}), "race");
}

TEST_F(Matmul, ASetCoversOnlyWhatWasReadBeforeIt) {
  Op wait = s.wait(MTE1, MTE2, 3);
  for (int64_t k : {16, 256}) {
    Op afterA = matmul({{-1, -1, 3, -1, -1, -1, -1}, k});
    Op afterB = matmul({.slots = {-1, -1, -1, 3, -1, -1, -1}, .k = k, .hasBias = true});
    EXPECT_EQ(run({afterA, wait, fill(kA)}), "");
    EXPECT_EQ(run({afterA, wait, fill(kB)}), "race");
    EXPECT_EQ(run({afterB, wait, fill(kA), fill(kB)}), "");
    EXPECT_EQ(run({afterB, wait, fill(kBias)}), "race");
    EXPECT_EQ(run({afterB, wait, s.flag(M, MTE2), fill(kBias)}), "");
  }
}

TEST_F(Matmul, AnEmptyProductDoesItsEventsOnlyOn2201) {
  Ops ops = {s.set(MTE2, MTE1), matmul({{0, -1, 0, -1, -1, -1, -1}, 0}), s.wait(MTE1, MTE2)};
  EXPECT_EQ(run(ops), "");
  s.launch.target = Target::of(Arch::Dav3510);
  EXPECT_EQ(run(ops), "deadlock");
}

TEST_F(Matmul, TheHalvesOfL0MustBePrimed) {
  Op first = s.set(M, MTE1, 0), second = s.set(M, MTE1, 1);
  Op takeFirst = s.wait(M, MTE1, 0), takeSecond = s.wait(M, MTE1, 1);
  Options given = {{-1, -1, -1, -1, -1, 0, 1}};
  EXPECT_EQ(run({first, matmul(given), takeFirst}), "");
  EXPECT_EQ(run({first, matmul({given.slots, 256}), takeFirst}), "deadlock wait-before-set");
  EXPECT_EQ(run({first, second, matmul({given.slots, 256}), takeFirst, takeSecond}), "");
  // One that primes itself does not collide with the kernel's ids.
  EXPECT_EQ(run({first, second, matmul(), takeFirst, takeSecond}), "");

  s.launch.target = Target::of(Arch::Dav3510);
  EXPECT_EQ(run({first, matmul(), takeFirst}), "");
  EXPECT_EQ(run({first, matmul(), matmul(), takeFirst}), "deadlock wait-before-set");
  EXPECT_EQ(run({first, second, matmul(), matmul(), takeFirst, takeSecond}), "");
}

TEST_F(Matmul, UnitFlagsStandInForFlags) {
  Value next = perIteration(1 << 13);
  EXPECT_EQ(run({matmul(), fixpipe("DISABLED")}), "race");
  EXPECT_EQ(run({s.loop(3, {matmul({.unitFlag = keep}), matmul({.unitFlag = update}),
                            fixpipe(update, next)})}),
            "");
  EXPECT_EQ(run({matmul({.unitFlag = update}), fixpipe(update), matmul()}), "race");
  EXPECT_EQ(run({matmul({.unitFlag = keep}), fixpipe(update)}), "deadlock");
  EXPECT_EQ(run({matmul({.unitFlag = update}), fixpipe(keep)}), "flag-leak");
}

TEST_F(Matmul, AnEmptyProductSetsNoUnitFlag) {
  EXPECT_EQ(run({matmul({.k = 0}), fixpipe("DISABLED")}), "");
  Report report = s.runCube({matmul({.k = 0, .unitFlag = update}), fixpipe(update)});
  ASSERT_EQ(kinds(report), "deadlock");
  EXPECT_THAT(text(report.findings[0]), testing::HasSubstr("has an M, K or N of 0"));
}

TEST_F(Matmul, ATileThatIsNotFilledHangs) {
  EXPECT_EQ(run({matmul({.n = 64, .unitFlag = update}), fixpipe(update)}), "deadlock");
}

TEST_F(Matmul, ATileThatIsNotFilledFallsBackToFlagsInAGroup) {
  hasFallback = true;
  Op round = Script::sequence(
      {matmul({.n = 64, .unitFlag = update}), fixpipe(update, perIteration(1 << 13))});
  EXPECT_EQ(run({s.loop(3, {round})}), "");
  EXPECT_EQ(run({s.set(M, FIX, 7), round, s.wait(M, FIX, 7)}), "double-set race");
}

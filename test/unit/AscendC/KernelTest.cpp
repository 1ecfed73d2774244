// Kernels in C++: each fault is reported at its line, and its correct twin is silent.

#include "hivm/AscendC/AscendC.h"

#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

using namespace AscendC;
using hivm::asc::Config;
using hivm::asc::Global;
using hivm::asc::launch;
using hivm::rt::FindingKind;
using hivm::rt::Report;
using testing::HasSubstr;

/// Notes the line of the call that a finding should point at.
#define MARK(call) (marked = __LINE__, call)

namespace {

class CppKernel : public testing::TestWithParam<const char *> {
protected:
  using Floats = GlobalTensor<float>;

  Report run(const auto &kernel, KernelMetaType type = KERNEL_TYPE_AIV_ONLY, int64_t blocks = 1) {
    std::iota(input.begin(), input.end(), 0);
    std::ranges::fill(output, 0);
    return launch({.target = GetParam(), .type = type, .blocks = blocks}, kernel,
                  Global{"x", input}, Global{"y", output});
  }

  static std::string text(const Report &report) {
    std::ostringstream os;
    hivm::asc::print(os, report);
    return os.str();
  }

  void expectAtMark(const Report &report, FindingKind kind) const {
    ASSERT_FALSE(report.findings.empty());
    const hivm::rt::Finding &finding = report.findings.front();
    EXPECT_EQ(finding.kind, kind) << text(report);
    EXPECT_EQ(finding.primary.location.file, __FILE__);
    EXPECT_EQ(finding.primary.location.line, marked) << text(report);
  }

  std::vector<float> input = std::vector<float>(256), output = input;
  LocalTensor<float> a{TPosition::VECIN, 0, 64}, b{TPosition::VECOUT, 256, 64};
  unsigned marked = 0;
};

INSTANTIATE_TEST_SUITE_P(Targets, CppKernel, testing::Values("dav-2201", "dav-3510"));

TEST_P(CppKernel, FlagToTheWrongPipeIsARace) {
  auto kernel = [&](pipe_t waiter) {
    return [=, this](Floats x, Floats y) {
      DataCopy(a, x, 64);
      asc_sync_notify(PIPE_MTE2, waiter, EVENT_ID0);
      asc_sync_wait(PIPE_MTE2, waiter, EVENT_ID0);
      MARK(Adds(b, a, 1, 64));
      asc_sync_pipe(PIPE_ALL);
      DataCopy(y, b, 64);
    };
  };
  expectAtMark(run(kernel(PIPE_MTE3)), FindingKind::Race);
  EXPECT_EQ(text(run(kernel(PIPE_V))), "clean\n");
  EXPECT_EQ(output[63], 64);
}

TEST_P(CppKernel, WrongIdIsADeadlock) {
  expectAtMark(run([&](Floats, Floats) {
                 SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
                 MARK(WaitFlag<HardEvent::MTE2_V>(EVENT_ID1));
               }),
               FindingKind::Deadlock);
}

TEST_P(CppKernel, RaceAcrossIterationsBlamesTheLaterOne) {
  auto kernel = [&](bool waitsForReader) {
    return [=, this](Floats x, Floats y) {
      for (int i = 0; i < 4; ++i) {
        MARK(DataCopy(a, x[64 * i], 64));
        SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
        DataCopy(y[64 * i], a, 64);
        if (waitsForReader) {
          SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
          WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
        }
      }
    };
  };
  Report report = run(kernel(false));
  expectAtMark(report, FindingKind::Race);
  EXPECT_THAT(text(report), HasSubstr("while MTE3 may still read it (AIV 0.0), 3 times"));
  EXPECT_THAT(text(report), HasSubstr("add set_flag[MTE3, MTE2] after this op"));
  EXPECT_EQ(text(run(kernel(true))), "clean\n");
  EXPECT_EQ(output, input);
}

TEST_P(CppKernel, MisusedFlags) {
  auto expect = [&](FindingKind kind, auto body, KernelMetaType type = KERNEL_TYPE_AIV_ONLY) {
    expectAtMark(run([&](Floats, Floats) { body(); }, type), kind);
  };
  expect(FindingKind::FlagLeak, [&] { MARK(SetFlag<HardEvent::V_S>(0)); });
  expect(FindingKind::BadId, [&] { MARK(SetFlag<HardEvent::V_S>(8)); });
  expect(FindingKind::IllegalSync, [&] { MARK(SetFlag<HardEvent::M_FIX>(0)); });
  expect(FindingKind::IllegalSync, [&] { MARK(asc_sync_notify(PIPE_ALL, PIPE_V, 0)); });
  expect(FindingKind::IllegalSync, [&] { MARK(PipeBarrier<PIPE_S>()); });
  expect(FindingKind::IllegalSync, [&] { MARK(PipeBarrier<PIPE_M>()); });
  expect(FindingKind::DoubleSet, [&] {
    SetFlag<HardEvent::V_S>(0);
    MARK(SetFlag<HardEvent::V_S>(0));
  });
  expect(
      FindingKind::DoubtfulSync,
      [&] {
        MARK(SetFlag<HardEvent::S_M>(0));
        WaitFlag<HardEvent::S_M>(0);
      },
      KERNEL_TYPE_AIC_ONLY);
}

TEST_P(CppKernel, ScalarReadNeedsAFlag) {
  float value = 0;
  auto kernel = [&](bool waits) {
    return [&, waits](Floats, Floats) {
      Duplicate(a, 2.5, 64);
      if (waits) {
        SetFlag<HardEvent::V_S>(EVENT_ID0);
        WaitFlag<HardEvent::V_S>(EVENT_ID0);
      }
      a.SetValue(64, -1);
      value = MARK(a.GetValue(7)) * a.GetValue(64);
    };
  };
  expectAtMark(run(kernel(false)), FindingKind::Race);
  EXPECT_EQ(text(run(kernel(true))), "clean\n");
  EXPECT_EQ(value, -2.5);
}

TEST_P(CppKernel, Arithmetic) {
  LocalTensor<int32_t> whole(TPosition::VECCALC, 512, 64);
  Report report = run([&](Floats x, Floats y) {
    auto step = [] { PipeBarrier<PIPE_ALL>(); };
    DataCopy(a, x, 64), step();
    DataCopy(b, a, 64), step();
    Mul(b, a, b, 64), step();
    Sub(b, b, a, 64), step();
    Divs(b, b, 4, 64), step();
    Mins(b, b, 100, 64), step();
    Cast(whole, b, RoundMode::CAST_CEIL, 64), step();
    Cast(b, whole, RoundMode::CAST_NONE, 64), step();
    DataCopy(y, b, 63);
  });
  EXPECT_EQ(text(report), "clean\n");
  for (int i = 0; i < 64; ++i)
    EXPECT_EQ(output[i], i < 56 ? std::min(100, (i * i - i + 3) / 4) : 0) << i;
}

TEST_P(CppKernel, OneCallServesSeveralTypes) {
  auto fill = []<typename T>(LocalTensor<T> tensor, T value) {
    Duplicate(tensor, value, 16);
    PipeBarrier<PIPE_ALL>();
    EXPECT_TRUE(tensor.GetValue(15) == value);
    PipeBarrier<PIPE_ALL>();
  };
  Report report = run([&](Floats, Floats) {
    fill(a, 1.5F);
    fill(LocalTensor<half>(TPosition::VECIN, 0, 16), half(-3));
    fill(LocalTensor<int16_t>(TPosition::VECIN, 0, 16), int16_t(-7));
  });
  EXPECT_EQ(text(report), "clean\n");
}

TEST_P(CppKernel, BadAddresses) {
  expectAtMark(run([&](Floats x, Floats) { MARK(DataCopy(a, x[200], 64)); }),
               FindingKind::OutOfBounds);
  expectAtMark(run([&](Floats x, Floats) { MARK(DataCopy(a[1], x, 8)); }), FindingKind::Misaligned);
  expectAtMark(run([&](Floats, Floats y) { MARK(DataCopy(y, a, 64)); }),
               FindingKind::UninitializedRead);
}

TEST_P(CppKernel, BothVectorCoresStoringIsNeverHarmless) {
  auto kernel = [&](Floats, Floats y) {
    if (ASCEND_IS_AIC)
      return;
    Duplicate(a, float(GetSubBlockIdx()), 64);
    PipeBarrier<PIPE_ALL>();
    MARK(DataCopy(y, a, 64));
  };
  expectAtMark(run(kernel, KERNEL_TYPE_MIX_AIC_1_2), FindingKind::Race);
  EXPECT_EQ(text(run(kernel, KERNEL_TYPE_MIX_AIC_1_1)), "clean\n");
}

TEST_P(CppKernel, ModeOneAcrossBlocksHangs) {
  auto kernel = [&](int first) {
    return [=, this](Floats, Floats) {
      if (ASCEND_IS_AIC || GetBlockIdx() < first || GetBlockIdx() > first + 1)
        return;
      CrossCoreSetFlag<1, PIPE_MTE3>(0);
      MARK(CrossCoreWaitFlag(0));
    };
  };
  expectAtMark(run(kernel(3), KERNEL_TYPE_MIX_AIC_1_2, 8), FindingKind::Deadlock);
  EXPECT_EQ(text(run(kernel(2), KERNEL_TYPE_MIX_AIC_1_2, 8)), "clean\n");
}

TEST_P(CppKernel, VectorBarrierOnTheCubeIsIllegal) {
  Report report = run([&](Floats, Floats) { MARK((CrossCoreSetFlag<1, PIPE_MTE3>(0))); },
                      KERNEL_TYPE_MIX_AIC_1_2);
  expectAtMark(report, FindingKind::IllegalSync);
}

TEST_P(CppKernel, CrossCoreFlagsNeedAMixedLaunch) {
  auto kernel = [&](Floats, Floats) {
    CrossCoreSetFlag<0, PIPE_MTE3>(0);
    MARK(CrossCoreWaitFlag(0));
  };
  expectAtMark(run(kernel, KERNEL_TYPE_AIV_ONLY, 4), FindingKind::IllegalSync);
  EXPECT_EQ(text(run(kernel, KERNEL_TYPE_MIX_AIV_1_0, 4)), "clean\n");
}

TEST_P(CppKernel, ModeFourHasCountersOfItsOwn) {
  auto kernel = [&](bool namesMode) {
    return [=, this](Floats, Floats) {
      if (ASCEND_IS_AIC)
        CrossCoreSetFlag<4, PIPE_FIX>(16);
      else if (GetSubBlockIdx() == 1)
        namesMode ? CrossCoreWaitFlag<4, PIPE_V>(0) : MARK(CrossCoreWaitFlag(0));
    };
  };
  Report named = run(kernel(true), KERNEL_TYPE_MIX_AIC_1_2);
  if (GetParam() == std::string("dav-2201")) {
    EXPECT_THAT(text(named), HasSubstr("illegal-sync"));
    return;
  }
  EXPECT_EQ(text(named), "clean\n");
  expectAtMark(run(kernel(false), KERNEL_TYPE_MIX_AIC_1_2), FindingKind::Deadlock);
}

TEST_P(CppKernel, EndlessLoopIsIncomplete) {
  Config config = {.target = GetParam()};
  config.limits.steps = 1000;
  expectAtMark(launch(config,
                      [&] {
                        while (true)
                          MARK(PipeBarrier<PIPE_ALL>());
                      }),
               FindingKind::Incomplete);
}

TEST_P(CppKernel, WrongUsageThrows) {
  auto idle = [](auto...) {};
  EXPECT_THROW((void)launch({.target = "dav-1"}, idle), std::invalid_argument);
  EXPECT_THROW((void)launch({.blocks = 0}, idle), std::invalid_argument);
  EXPECT_THROW((void)launch({}, idle, Global{"x", input}, Global{"y", input}),
               std::invalid_argument);
  EXPECT_THROW(run([](Floats x, Floats y) { DataCopy(y, x, 64); }), std::invalid_argument);
  EXPECT_THROW(run([](Floats, Floats) { throw std::range_error("mine"); }), std::range_error);
  EXPECT_THROW(GetBlockIdx(), std::logic_error);
  EXPECT_THROW(PipeBarrier<PIPE_ALL>(), std::logic_error);
}

} // namespace

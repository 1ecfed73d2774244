// Copies, and the builtins of the scalar unit.

#include "Bench.h"

namespace hivm::cce::test {
namespace {
using enum Space;
using enum CoreKind;

TEST(Copies, BurstsSkipTheirGaps) {
  auto copy = [] { copy_gm_to_ubuf(ub(0), gm(0), 0, 2, 1, 2, 1); };
  EXPECT_THAT(onVector([&] {
                put(GM, 0, counting<int32_t>(32));
                put(UB, 0, std::vector<int32_t>(24, -1));
                copy();
                EXPECT_EQ(get<int32_t>(UB, 0, 24), table<int32_t>(24, [](int i) {
                            return i < 8 ? i : i < 16 ? -1 : i + 8;
                          }));
              }),
              IsEmpty());
  EXPECT_TRUE(touches(Vector, copy, UB, 64));
  EXPECT_FALSE(touches(Vector, copy, UB, 63));
  EXPECT_TRUE(touches(Vector, copy, GM, 127));
  EXPECT_FALSE(touches(Vector, copy, GM, 95));
}

TEST(Copies, UnalignedLoadsPadTheirBlocks) {
  EXPECT_THAT(onVector([] {
                put(GM, 0, counting<int32_t>(16, 1));
                copy_gm_to_ubuf_align_b32(ub(0), gm(4), 0, 2, 12, 0, 0, 4, 0);
                EXPECT_THAT(get<int32_t>(UB, 0, 16),
                            ElementsAre(2, 3, 4, 2, 2, 2, 2, 2, 6, 7, 8, 6, 6, 6, 6, 6));
                set_mov_pad_val(9);
                copy_gm_to_ubuf_align_b32(ub(0), gm(0), 0, 1, 12, 2, 1, 0, 0);
                EXPECT_THAT(get<int32_t>(UB, 0, 8), ElementsAre(9, 9, 1, 2, 3, 9, 9, 9));
                copy_ubuf_to_gm_align_b32(gm(100), ub(0), 0, 2, 12, 0, 0, 0, 4);
                EXPECT_THAT(get<int32_t>(GM, 100, 8), ElementsAre(9, 9, 1, 0, 6, 7, 8, 0));
              }),
              IsEmpty());
}

TEST(Copies, StridesOfDav3510MayPackBursts) {
  auto kernel = [] {
    put(GM, 0, counting<int32_t>(16, 1));
    copy_gm_to_ubuf_align_v2(ub(0), gm(0), 0, 2, 12, 0, 0, false, 0, 16, 12);
    EXPECT_THAT(get<int32_t>(UB, 0, 8), ElementsAre(1, 2, 3, 5, 6, 7, 1, 1));
    copy_ubuf_to_gm_align_v2(gm(128), ub(0), 0, 2, 12, 0, 16, 12);
    EXPECT_THAT(get<int32_t>(GM, 128, 8), ElementsAre(1, 2, 3, 0, 5, 6, 7, 0));
  };
  EXPECT_THAT(run(Vector, kernel, Arch::Dav3510), IsEmpty());
  EXPECT_THAT(run(
                  Vector,
                  [] { copy_gm_to_ubuf_align_v2(ub(0), gm(0), 0, 2, 12, 0, 0, 0, 0, 16, 16); },
                  Arch::Dav3510),
              finds("misaligned: copy_gm_to_ubuf_align_v2 needs its dstStride"));
}

TEST(Copies, HaveNoFallbackAndNarrowFields) {
  auto load = [](int byte, int bursts, int bytes) {
    return onVector(
        [&] { copy_gm_to_ubuf_align_b16(ub(byte), gm(1), 0, bursts, bytes, 0, 0, 0, 0); });
  };
  EXPECT_THAT(load(32, 4095, 2), IsEmpty());
  EXPECT_THAT(load(36, 0, 2), IsEmpty());
  EXPECT_THAT(load(36, 1, 2), finds("misaligned: copy_gm_to_ubuf_align_b16 needs its dst to start "
                                    "at a multiple of 32 bytes of ub, but it starts 4 bytes past"));
  EXPECT_THAT(load(32, 4096, 2), finds("takes at most 4095 as its nBurst, but is given 4096"));
  EXPECT_THAT(load(32, 1, 3), finds("bad-operand"));
  EXPECT_THAT(load(192 << 10, 1, 32), finds("out-of-bounds"));
}

TEST(Copies, AtomicModeIsCapturedAtIssue) {
  EXPECT_THAT(onVector([] {
                put(GM, 0, std::vector<float>(8, 10));
                put(UB, 0, counting<float>(8));
                wait_flag(PIPE_V, PIPE_MTE3, 0);
                set_atomic_add();
                set_atomic_f32();
                copy_ubuf_to_gm(gm<void>(0), ub<void>(0), 0, 1, 1, 0, 0);
                set_atomic_none();
                set_flag(PIPE_V, PIPE_MTE3, 0);
                EXPECT_EQ(get<float>(GM, 0, 8), counting<float>(8, 10));
              }),
              finds("wait-before-set"));
  EXPECT_THAT(onVector([] { set_atomic_f32(); }), finds("state-leak"));
  EXPECT_THAT(onVector([] {
                put(UB, 0, counting<float>(8));
                set_atomic_f16();
                copy_ubuf_to_gm(gm(0), ub(0), 0, 1, 1, 0, 0);
                set_atomic_none();
              }),
              finds("writes f32, but atomic mode is set for f16"));
}

TEST(Copies, GarbageStaysInItsBytes) {
  auto store = [](int bytes) {
    return onVector([&] {
      put(UB, 0, counting<uint8_t>(5));
      copy_ubuf_to_ubuf(ub(64), ub(0), 0, 1, 1, 0, 0);
      pipe_barrier(PIPE_ALL);
      copy_ubuf_to_gm_align_b8(gm(0), ub(64), 0, 1, bytes, 0, 0, 0, 0);
    });
  };
  EXPECT_THAT(store(5), IsEmpty());
  EXPECT_THAT(store(6), finds("uninitialized-read"));
}

TEST(Scalar, CountsAndConverts) {
  EXPECT_THAT((std::vector{bcnt0(7), bcnt1(7), clz(7), sff0(7), sff0(-1), sff1(8), sff1(0),
                           sflbits(1), sflbits(-2), sflbits(0)}),
              ElementsAre(61, 3, 61, 3, -1, 3, -1, 62, 62, -1));
  EXPECT_THAT((std::vector{conv_f322s32r(2.5), conv_f322s32a(2.5), conv_f322s32f(-2.5),
                           conv_f322s32c(2.1), conv_f322s32r(1e20)}),
              ElementsAre(2, 3, -3, 3, INT32_MAX));
  EXPECT_EQ(float(conv_f322f16o(2048.5)), 2050);
  EXPECT_EQ(float(conv_f322f16o(-2051.5)), -2050);
}

TEST(Scalar, MinAndMaxGiveWayToTheLibrarys) {
  EXPECT_EQ(min(3, int64_t(2)), 2);
  EXPECT_EQ(max(1.5f, 1), 1.5f);
  using namespace std;
  int a = 1, b = 2;
  EXPECT_EQ(&min(a, b), &a);
}

TEST(Scalar, AccessesMayGoPastTheCache) {
  EXPECT_THAT(onVector([] {
                st_dev(-5, gm<int16_t>(8), 2);
                EXPECT_EQ(ld_dev(gm<int16_t>(10), 0), -5);
              }),
              IsEmpty());
}

TEST(Scalar, WhatIsLackingIsNamed) {
  EXPECT_THAT(onCube([] { hset_flag(PIPE_M, PIPE_FIX, 0, 0, false); }),
              finds("incomplete: the builtin hset_flag is not modelled"));
  EXPECT_THAT(run(
                  Cube, [] { load_cbuf_to_ca(l0a(0), l1(0), 0, 1, 1, 0, false); }, Arch::Dav3510),
              finds("incomplete: load_cbuf_to_ca is not modelled in this form for dav-3510"));
}

} // namespace
} // namespace hivm::cce::test

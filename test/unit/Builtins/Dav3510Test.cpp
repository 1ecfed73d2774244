// The copies and the cube of dav-3510.

#include "Bench.h"

namespace hivm::cce::test {
namespace {
using enum Space;
using namespace hivm_cce::dav3510;
namespace own = hivm_cce::dav3510;

auto onVector(const Kernel &kernel) { return run(CoreKind::Vector, kernel, Arch::Dav3510); }
auto onCube(const Kernel &kernel) { return run(CoreKind::Cube, kernel, Arch::Dav3510); }

TEST(Dav3510, LoopsRepeatACopy) {
  auto copy = [](uint64_t inner) {
    put(GM, 0, counting<int32_t>(64));
    set_loop_size_outtoub(2 | 2 << 21);
    own::set_loop1_stride_outtoub(8 | inner << 40);
    own::set_loop2_stride_outtoub(100 | uint64_t(64) << 40);
    set_mov_pad_val(-1);
    copy_gm_to_ubuf_align_v2(ub(0), gm(0), 0, 1, 4, 1, 0, true, 0, 0, 32);
  };
  EXPECT_THAT(onVector([&] {
                copy(32);
                constexpr int kFirsts[] = {0, 2, 25, 27};
                EXPECT_EQ(get<int32_t>(UB, 0, 32), table<int32_t>(32, [&](int i) {
                            return i % 8 == 1 ? kFirsts[i / 8] : -1;
                          }));
                set_loop_size_ubtoout(4 | 1 << 21);
                own::set_loop1_stride_ubtoout(8 | uint64_t(32) << 40);
                copy_ubuf_to_gm_align_v2(gm(512), ub(0), 0, 1, 8, 0, 0, 0);
                EXPECT_THAT(get<int32_t>(GM, 512, 8), ElementsAre(-1, 0, -1, 2, -1, 25, -1, 27));
              }),
              IsEmpty());
  EXPECT_THAT(onVector([&] { copy(36); }), finds("needs the stride of its loop 1 on chip"));
}

TEST(Dav3510, ACopyOfDimensionsTransposesAndPads) {
  EXPECT_THAT(onVector([] {
                put(GM, 0, counting<int32_t>(4, 1));
                set_loop0_stride_nddma(1 | 2 << 20);
                set_loop1_stride_nddma(3 | 1 << 20);
                set_pad_cnt_nddma(1 << 8);
                set_pad_val_nddma(9);
                nddma_out_to_ub_b32(ub(0), gm(0), 0, 2, 2, 1, 1, 1, 1, 0, true, 0);
                EXPECT_THAT(get<int32_t>(UB, 0, 9), ElementsAre(9, 1, 3, 9, 2, 4, 9, 9, 9));
                nddma_out_to_ub_b32(ub(0), gm(0), 0, 2, 2, 1, 1, 1, 1, 0, false, 0);
                EXPECT_THAT(get<int32_t>(UB, 0, 9), ElementsAre(1, 1, 3, 2, 2, 4, 2, 2, 4));
              }),
              IsEmpty());
}

constexpr int kM = 32, kK = 64, kN = 32, kB = 1 << 14, kOut = 1 << 15;

int left(int row, int depth) { return (row * 3 + depth) % 7 - 3; }
int right(int depth, int column) { return (depth + column * 5) % 9 - 4; }
float product(int row, int column, int first = 0, int end = kK) {
  int sum = 0;
  for (int depth = first; depth < end; ++depth)
    sum += left(row, depth) * right(depth, column);
  return float(sum);
}

/// A is in GM by columns, and B by rows.
template <typename T>
void loadFactors(auto encode) {
  constexpr int kWidth = 32 / sizeof(T);
  put(GM, 0, table<T>(kM * kK, [&](int i) { return encode(left(i % kM, i / kM)); }));
  put(GM, kB, table<T>(kK * kN, [&](int i) { return encode(right(i / kN, i % kN)); }));
  set_mte2_nz_para(1 | 1 << 16 | uint64_t(kM) << 32);
  copy_gm_to_cbuf_multi_dn2nz(l1<T>(0), gm<T>(0), 0, kM * sizeof(T), 0, kM, kK, 0, false);
  set_mte2_nz_para(1 | 1 << 16 | uint64_t(kK) << 32);
  copy_gm_to_cbuf_multi_nd2nz(l1<T>(kB), gm<T>(kB), 0, kN * sizeof(T), 0, kK, kN, 0, false);
  pipe_barrier(PIPE_ALL);
  own::load_cbuf_to_ca(l0a<T>(0), l1<T>(0), 0, 0, kM / 16, kK / kWidth, kM / 16, kM / 16, false);
  own::load_cbuf_to_cb(l0b<T>(0), l1<T>(kB), 0, 0, kK / 16, kN / kWidth, kK / 16, kN / 16, true);
  pipe_barrier(PIPE_ALL);
}

template <typename T = float>
void copyOut(bool toColumns, uint64_t quant = NoQuant, uint8_t elementwise = 0) {
  pipe_barrier(PIPE_ALL);
  set_loop3_para(1);
  set_channel_para(uint64_t(1) << 48);
  own::copy_matrix_cc_to_gm(gm<T>(kOut), l0c(0), 0, kN, kM, kN, kM, 0, 0, 0, quant, 0, false,
                            !toColumns, 0, 0, false, false, elementwise, false, false, false, false,
                            false, toColumns);
}

template <typename T>
void multiply() {
  loadFactors<T>(std::identity());
  mad(l0c(0), l0a<T>(0), l0b<T>(0), kM, kK, kN, 0, true, false, true);
  copyOut(/*toColumns=*/false);
  EXPECT_EQ(get<float>(GM, kOut, kM * kN),
            table<float>(kM * kN, [](int i) { return product(i / kN, i % kN); }));
  set_quant_pre(hivm_cce::Scalar(0.5f).bits);
  copyOut<half>(/*toColumns=*/true, QF322F16_PRE);
  EXPECT_EQ((get<half, float>(GM, kOut, kM * kN)),
            table<float>(kM * kN, [](int i) { return product(i % kM, i / kM) / 2; }));
}

TEST(Dav3510, WindowsMultiply) {
  EXPECT_THAT(onCube(multiply<half>), IsEmpty());
  EXPECT_THAT(onCube(multiply<float>), IsEmpty());
}

TEST(Dav3510, ScalesMultiplyGroupsOfSmallFloats) {
  auto kernel = [] {
    loadFactors<uint8_t>([](int value) {
      constexpr uint8_t kMagnitudes[] = {0, 0x38, 0x40, 0x44, 0x48};
      return kMagnitudes[std::abs(value)] | (value < 0 ? 0x80 : 0);
    });
    // A's second group counts twice, and B's lower rows half.
    put(GM, 0, table<uint8_t>(128, [](int i) { return 127 + (i < 64 ? i % 2 : -(i >= 96)); }));
    copy_gm_to_cbuf_v2(l1(0), gm(0), 0, 1, 4, 0, 0, 0, 0);
    pipe_barrier(PIPE_ALL);
    own::load_cbuf_to_ca_mx(0, l1(0), 0, 0, 2, 1, 1, 1);
    own::load_cbuf_to_cb_mx(0, l1(0), 2, 0, 2, 1, 1, 1);
    pipe_barrier(PIPE_ALL);
    own::mad_mx(l0c(0), l0a<float8_e4m3_t>(0), l0b<float8_e4m3_t>(0), kM, kK, kN, 0, true, false,
                true);
    copyOut(/*toColumns=*/false);
    EXPECT_EQ(get<float>(GM, kOut, kM * kN), table<float>(kM * kN, [](int i) {
                int row = i / kN, column = i % kN;
                return (product(row, column, 0, 32) + 2 * product(row, column, 32, 64)) /
                       (column < 16 ? 1 : 2);
              }));
  };
  EXPECT_THAT(onCube(kernel), IsEmpty());
}

TEST(Dav3510, RefusesWhatTheCubeCannotDo) {
  EXPECT_THAT(
      onCube([] { own::load_cbuf_to_cb(l0b<int8_t>(0), l1<int8_t>(0), 0, 0, 1, 1, 1, 1, true); }),
      finds("its mStep has to be a multiple of 2, but it is 1"));
  EXPECT_THAT(onCube([] { own::mad_mx(l0c(0), l0a(0), l0b(0), 16, 64, 16, 0, true, false, true); }),
              finds("bad-operand: mad_mx cannot multiply f32"));
  EXPECT_THAT(onCube([] {
                own::copy_matrix_cc_to_ub(ub(0), l0c(0), 0, 16, 3, 16, 16, 1, 0, 0, 0, 0, 0, 0, 1,
                                          0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
              }),
              finds("can share out only an even mSize"));
  EXPECT_THAT(onCube([] { copyOut(false, NoQuant, /*elementwise=*/1); }),
              finds("incomplete: copy_matrix_cc_to_gm is not modelled with its elementwise set"));
  EXPECT_THAT(onCube([] { load_gm_to_cbuf_2dv2(l1(0), gm(0), 0, 0, 1, 1, 1, 0, 1, 0); }),
              finds("incomplete: load_gm_to_cbuf_2dv2 decompresses"));
}

} // namespace
} // namespace hivm::cce::test

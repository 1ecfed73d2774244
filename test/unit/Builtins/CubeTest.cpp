// The builtins of the cube, from GM through L1, L0 and back.

#include "Bench.h"

namespace hivm::cce::test {
namespace {
using enum Space;
using enum CoreKind;

constexpr int kB = 1 << 14, kOut = 1 << 15;

int left(int row, int depth) { return (row * 3 + depth) % 7 - 3; }
int right(int depth, int column) { return (depth + column * 5) % 9 - 4; }
int product(int row, int column, int k) {
  int sum = 0;
  for (int depth = 0; depth < k; ++depth)
    sum += left(row, depth) * right(depth, column);
  return sum;
}
int up(int value, int unit) { return (value + unit - 1) / unit * unit; }

/// Brings a matrix to L1 in columns of fractals.
template <typename T>
void toL1(int byte, int rows, int columns, auto valueAt) {
  put(GM, 0, table<T>(rows * columns, [&](int i) { return valueAt(i / columns, i % columns); }));
  auto copy = sizeof(T) == 1   ? copy_gm_to_cbuf_multi_nd2nz_b8
              : sizeof(T) == 2 ? copy_gm_to_cbuf_multi_nd2nz_b16
                               : copy_gm_to_cbuf_multi_nd2nz_b32s;
  copy(l1<T>(byte), gm<T>(0), 0, 1, rows, columns, 0, columns, up(rows, 16), 1, 0);
  pipe_barrier(PIPE_ALL);
}

template <typename T>
void loadAsImage(auto *to, int byte, int rows, int columns, bool transposes) {
  set_fmatrix(1 << 16 | up(rows, 16));
  int width = up(columns, 32 / sizeof(T));
  if constexpr (std::is_same_v<decltype(to), decltype(l0a<T>(0))>)
    img2colv2_cbuf_to_ca(to, l1<T>(byte), width, rows, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, transposes, 0,
                         width);
  else
    img2colv2_cbuf_to_cb(to, l1<T>(byte), width, rows, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, transposes, 0,
                         width);
}

template <typename Sum>
void expectProduct(int m, int k, int n, int times = 1, int bias = 0) {
  pipe_barrier(PIPE_ALL);
  copy_matrix_cc_to_gm(gm<Sum>(kOut), l0c<Sum>(0), 0, n, m, n, up(m, 16), 0, NoQuant, 0, 0, true);
  EXPECT_EQ(get<Sum>(GM, kOut, m * n), table<Sum>(m * n, [&](int i) {
              return times * product(i / n, i % n, k) + bias * (i % n);
            }));
}

template <typename T>
void multiplyRagged(bool transposesA) {
  constexpr int m = 30, k = 36, n = 20;
  if (transposesA)
    toL1<T>(0, k, m, [](int depth, int row) { return left(row, depth); });
  else
    toL1<T>(0, m, k, left);
  toL1<T>(kB, k, n, right);
  loadAsImage<T>(l0a<T>(0), 0, transposesA ? k : m, transposesA ? m : k, transposesA);
  loadAsImage<T>(l0b<T>(0), kB, k, n, false);
  for (bool first : {true, false}) {
    pipe_barrier(PIPE_ALL);
    mad(l0c(0), l0a<T>(0), l0b<T>(0), m, k, n, 0, transposesA, false, first);
  }
  expectProduct<float>(m, k, n, 2);
}

TEST(Products, TakeRaggedFactorsInEitherOrientation) {
  for (bool transposesA : {false, true}) {
    EXPECT_THAT(onCube([&] { multiplyRagged<half>(transposesA); }), IsEmpty());
    EXPECT_THAT(onCube([&] { multiplyRagged<float>(transposesA); }), IsEmpty());
  }
}

TEST(Products, OfBytesStartFromABias) {
  EXPECT_THAT(onCube([] {
                toL1<int8_t>(0, 16, 64, left);
                toL1<int8_t>(kB, 64, 32, right);
                put(L1, kOut, counting<int32_t>(32));
                load_cbuf_to_ca(l0a<int8_t>(0), l1<int8_t>(0), 0, 2, 1, 0, 0, false, inc);
                load_cbuf_to_cb_transpose(l0b<int8_t>(0), l1<int8_t>(kB), 0, 2, 1, 1, inc, 0);
                copy_cbuf_to_bt(128, l1(kOut), 0, 1, 2, 0, 0);
                pipe_barrier(PIPE_ALL);
                mad(l0c<int32_t>(uint64_t(128) << 32), l0a<int8_t>(0), l0b<int8_t>(0), 16, 64, 32,
                    0, 0, true, false);
                expectProduct<int32_t>(16, 64, 32, 1, 1);
              }),
              IsEmpty());
}

TEST(Products, OfOneRowReadAPlainVector) {
  EXPECT_THAT(onCube([] {
                put(L0A, 0, table<half>(32, [](int depth) { return left(0, depth); }));
                toL1<half>(kB, 32, 16, right);
                load_cbuf_to_cb(l0b<half>(0), l1<half>(kB), 0, 2, 1, 0, 0, true, inc);
                pipe_barrier(PIPE_ALL);
                mad(l0c(0), l0a<half>(0), l0b<half>(0), 1, 32, 16, 0, 0, 0, true);
                expectProduct<float>(1, 32, 16);
              }),
              IsEmpty());
}

TEST(Products, ThatAreSparseFollowTheirIndices) {
  EXPECT_THAT(onCube([] {
                put(L0A, 0, table<int8_t>(1024, [](int i) { return i % 4; }));
                put(L1, 0, table<int8_t>(512, [](int i) { return i % 2 ? 10 : 1; }));
                put(L1, kB, std::vector<uint8_t>(128, 0b1001'1001));
                load_cbuf_to_cb_sp(l0b<int8_t>(512), l1<int8_t>(uint64_t(kB) << 32), 0, 1);
                pipe_barrier(PIPE_ALL);
                mad_sp(l0c<int32_t>(0), l0a<int8_t>(0), l0b<int8_t>(512), 16, 64, 16, 0, 0, true);
                EXPECT_EQ(get<int32_t>(L0C, 0, 256), std::vector<int32_t>(256, 16 * (1 + 30)));
              }),
              IsEmpty());
}

void fillFactors() {
  create_ca_matrix(l0a<half>(0), 8 << 16 | 1, half(1));
  create_cb_matrix(l0b<half>(0), 8 << 16 | 1, half(2));
  pipe_barrier(PIPE_ALL);
}

void multiply(int m, int n, int unitFlag, bool first) {
  mad(l0c(0), l0a<half>(0), l0b<half>(0), m, 16, n, unitFlag, 0, 0, first);
}

TEST(Products, ThatAreSmallNeedABarrierToAccumulate) {
  auto twice = [](int m, int n, bool hasBarrier) {
    return onCube([&] {
      multiply(m, n, 0, true);
      if (hasBarrier)
        pipe_barrier(PIPE_M);
      multiply(m, n, 0, false);
    });
  };
  EXPECT_THAT(twice(48, 48, false),
              finds("race: M reads cc[0, 9216) while an earlier M instruction"));
  EXPECT_THAT(twice(48, 48, true), IsEmpty());
  EXPECT_THAT(twice(32, 80, false), IsEmpty());
}

TEST(UnitFlags, StandInForFlags) {
  auto twice = [](int productFlag, int copyFlag, int rows) {
    return onCube([&] {
      fillFactors();
      for (int byte : {0, kOut}) {
        multiply(64, 48, productFlag, true);
        copy_matrix_cc_to_gm(gm(byte), l0c(0), 0, 48, rows, 48, 64, copyFlag, NoQuant, 0, 0, true);
      }
    });
  };
  EXPECT_THAT(twice(3, 3, 64), IsEmpty());
  EXPECT_THAT(twice(0, 0, 64), Contains(HasSubstr("race")));
  EXPECT_THAT(twice(2, 3, 64), Contains(HasSubstr("deadlock")));
  EXPECT_THAT(twice(3, 3, 32), Contains(HasSubstr("deadlock")));
  EXPECT_THAT(onCube([] { multiply(16, 16, 3, true); }), finds("flag-leak"));
}

TEST(Loads, TransposeSquaresOfFloats) {
  EXPECT_THAT(onCube([] {
                auto placeOf = [](int i) { return i / 128 * 8 + i % 8 + i % 128 / 8 * 16; };
                put(L1, 0, table<float>(256, placeOf));
                load_cbuf_to_ca_transpose(l0a(0), l1(0), 0, 1, 0, 0, inc, 0);
                EXPECT_EQ(get<float>(L0A, 0, 256), table<float>(256, [&](int i) {
                            return placeOf(i) % 16 * 16 + placeOf(i) / 16;
                          }));
              }),
              IsEmpty());
}

TEST(Loads, UnfoldAPaddedImage) {
  constexpr int kHeight = 5, kWidth = 7, kPlaces = 4, kRows = 20, kFirstRow = 2, kColumns = 96;
  auto unfold = [] {
    set_fmatrix(uint64_t(0x01010101) << 32 | kHeight << 16 | kWidth);
    set_padding(-1);
    img2colv2_cbuf_to_ca(l0a<int16_t>(0), l1<int16_t>(0), kColumns, kRows - kFirstRow, 112,
                         kFirstRow, 2, 1, 3, 3, 1, 1, 0, 0, 0, 0, 32);
  };
  EXPECT_THAT(
      onCube([&] {
        put(L1, 0, counting<int16_t>(2 * kHeight * kWidth * 16));
        unfold();
        auto stored = get<int16_t>(L0A, 0, 32 * kColumns);
        for (int row = 0; row < kRows - kFirstRow; ++row) {
          for (int column = 0; column < kColumns; ++column) {
            int tap = (112 + column) / 16 % 9, group = (112 + column) / 144,
                place = kFirstRow + row;
            int y = place / kPlaces + tap / 3 - 1, x = place % kPlaces * 2 + tap % 3 - 1;
            bool isInside = y >= 0 && y < kHeight && x >= 0 && x < kWidth;
            ASSERT_EQ(
                stored[row / 16 * 16 * kColumns + column / 16 * 256 + row % 16 * 16 + column % 16],
                isInside ? ((group * kHeight + y) * kWidth + x) * 16 + column % 16 : -1);
          }
        }
      }),
      IsEmpty());
  EXPECT_FALSE(touches(Cube, unfold, L1, 0));
  EXPECT_TRUE(touches(Cube, unfold, L1, kHeight * kWidth * 32));
}

TEST(Loads, WrapAtTheBoundary) {
  EXPECT_THAT(onCube([] {
                put(L1, 0, counting<int16_t>(512));
                set_l1_3d_size(1024);
                loadAsImage<int16_t>(l0a<int16_t>(0), 768, 16, 16, false);
                EXPECT_EQ(get<int16_t>(L0A, 0, 256),
                          table<int16_t>(256, [](int i) { return (384 + i) % 512; }));
              }),
              IsEmpty());
}

TEST(Fixpipe, QuantisesByColumnAndMergesFractalsOfBytes) {
  auto quantize = [](bool hasBarrier) {
    return onCube([&] {
      put(L0C, 0, table<int32_t>(3 * 256, [](int i) { return i % 256 / 16 * 4 - 8; }));
      put(L1, 0, table<uint64_t>(48, [](int column) {
            return uint64_t(1) << 46 | uint64_t(column) << 37 | std::bit_cast<uint32_t>(0.5f);
          }));
      copy_cbuf_to_fbuf(fixBuffer(256), l1(0), 1, 3, 0, 0);
      set_fpc(2 << 8);
      if (hasBarrier)
        pipe_barrier(PIPE_FIX);
      copy_matrix_cc_to_gm(gm<int8_t>(0), l0c<int32_t>(0), 0, 48, 16, 16, 16, 0, VREQ8, 1, 0, 0);
      EXPECT_EQ(get<int8_t>(GM, 0, 768), table<int8_t>(768, [](int i) {
                  int row = i < 512 ? i / 32 : (i - 512) / 16,
                      column = i < 512 ? i % 32 : 32 + i % 16;
                  return std::max(row * 2 - 4, 0) + column;
                }));
    });
  };
  EXPECT_THAT(quantize(true), IsEmpty());
  EXPECT_THAT(quantize(false), finds("race"));
}

TEST(Fixpipe, WritesBatchesOfRows) {
  EXPECT_THAT(onCube([] {
                put(L0C, 0, counting<float>(512));
                set_nd_para(uint64_t(8) << 32 | 1 << 16 | 2);
                copy_matrix_cc_to_gm(gm<half>(0), l0c(0), 0, 2, 2, 3, 16, 0, F322F16, 0, 0, true);
                EXPECT_THAT((get<half, float>(GM, 0, 13)),
                            ElementsAre(0, 1, 0, 16, 17, 0, 0, 0, 256, 257, 0, 272, 273));
              }),
              IsEmpty());
}

TEST(Cube, RefusesWhatTheChipCannotDo) {
  auto out = [](int stride, QuantMode_t mode) {
    return onCube([&] {
      put(L0C, 0, counting<float>(32));
      copy_matrix_cc_to_gm(gm(0), l0c(0), 0, 16, 2, stride, 16, 0, mode, 0, 0, true);
    });
  };
  EXPECT_THAT(out(16, NoQuant), IsEmpty());
  EXPECT_THAT(out(15, NoQuant), finds("overlap"));
  EXPECT_THAT(out(16, F322F16), finds("cannot turn f32 into f32"));
  auto in = [](int pitch, int stride) {
    return onCube([&] {
      copy_gm_to_cbuf_multi_nd2nz_b16(l1(0), gm(0), 0, 1, 16, 32, 0, pitch, stride, 1, 0);
    });
  };
  EXPECT_THAT(in(32, 16), IsEmpty());
  EXPECT_THAT(in(65536, 16), finds("needs a srcDValue from 1 to 65535"));
  EXPECT_THAT(in(32, 15), finds("overlap"));
  EXPECT_THAT(onCube([] { multiply(4096, 16, 0, true); }), finds("takes at most 4095 as its m"));
  EXPECT_THAT(onCube([] { load_cbuf_to_ca(l0a(256), l1(0), 0, 1, 1, 0, 0, 0, inc); }),
              finds("multiple of 512 bytes of ca"));
}

} // namespace
} // namespace hivm::cce::test

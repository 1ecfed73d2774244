// Encodings and roundings of single elements.

#include "Compute/Numbers.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

using namespace hivm::rt;
using enum ElementType;
using enum Rounding;

TEST(Numbers, KnownEncodings) {
  struct {
    ElementType type;
    uint64_t bits;
    double value;
  } cases[] = {{F16, 0x3c00, 1},          {F16, 0x7bff, 65504},   {F16, 0x8001, -0x1p-24},
               {F16, 0x7c00, HUGE_VAL},   {BF16, 0xc0a0, -5},     {BF16, 0x0001, 0x1p-133},
               {F8E4M3, 0x7e, 448},       {F8E4M3, 0x01, 0x1p-9}, {F8E5M2, 0x7b, 57344},
               {F8E5M2, 0xfc, -HUGE_VAL}, {F4E2M1, 0x7, 6},       {F4E2M1, 0x9, -0.5},
               {F8E8M0, 127, 1},          {F8E8M0, 0, 0x1p-127},  {F32, 0x3fc00000, 1.5}};
  for (auto [type, bits, value] : cases) {
    EXPECT_EQ(decodeFloat(type, bits), value) << name(type);
    EXPECT_EQ(encodeFloat(type, value), bits) << name(type);
  }
  for (ElementType type : {F8E4M3, F8E5M2, F8E8M0, F16, BF16})
    EXPECT_TRUE(std::isnan(decodeFloat(type, encodeFloat(type, NAN))));
}

TEST(Numbers, EveryGapRoundsByEveryMode) {
  for (ElementType type : {F4E2M1, F8E4M3, F8E5M2, F16, BF16})
    for (uint64_t low = 0, sign = 1 << (bitWidth(type) - 1); low + 1 < sign; ++low) {
      double a = decodeFloat(type, low), b = decodeFloat(type, low + 1), middle = (a + b) / 2;
      if (!std::isfinite(b))
        break;
      auto encode = [&](double value, Rounding mode) { return encodeFloat(type, value, {mode}); };
      ASSERT_EQ(encode(middle, NearestEven), low + low % 2);
      ASSERT_EQ(encode(std::nextafter(middle, a), NearestAway), low);
      ASSERT_EQ(encode(middle, NearestAway), low + 1);
      ASSERT_EQ(encode(middle, Odd), low | 1);
      ASSERT_EQ(encode(a, Odd), low);
      ASSERT_EQ(encode(-middle, TowardZero), sign | low);
      ASSERT_EQ(encode(-middle, Up), sign | low);
      ASSERT_EQ(encode(-middle, Down), sign | (low + 1));
    }
}

TEST(Numbers, Overflow) {
  EXPECT_EQ(encodeFloat(F16, 65520), 0x7c00u);
  EXPECT_EQ(encodeFloat(F16, 65520, {.saturates = true}), 0x7bffu);
  EXPECT_EQ(encodeFloat(F16, 1e9, {TowardZero}), 0x7bffu);
  EXPECT_EQ(encodeFloat(F8E4M3, 500), 0x7fu);
  EXPECT_EQ(convert(300, I32, I8), 44u);
  EXPECT_EQ(convert(300, I32, I8, {.saturates = true}), 127u);
  EXPECT_EQ(convert(0xffffffff, I32, U8, {.saturates = true}), 0u);
  EXPECT_EQ(convert(encodeFloat(F32, -1e30), F32, I64, {.saturates = true}), uint64_t(INT64_MIN));
  EXPECT_EQ(convert(encodeFloat(F32, NAN), F32, I32, {.saturates = true}), 0u);
}

TEST(Numbers, AWideIntegerIsRoundedOnce) {
  uint64_t justPastHalf = (uint64_t(1) << 63) + (uint64_t(1) << 39) + 1;
  EXPECT_EQ(convert(justPastHalf, U64, F32), std::bit_cast<uint32_t>(0x1.000002p63f));
}

// Every instruction of the table, with arguments and registers that no sane kernel has.

#include "Bench.h"

#include <random>

namespace hivm::cce::test {
namespace {
using namespace hivm_cce;

std::mt19937_64 generator;

uint64_t number() {
  constexpr uint64_t kEdges[] = {
      0, 1, 2, 3, 8, 16, 255, 4095, 65535, 1 << 21, uint64_t(1) << 63, ~uint64_t(0)};
  uint64_t choice = generator() % 16;
  return choice < 8    ? 1 + generator() % 4 * choice
         : choice < 15 ? kEdges[generator() % std::size(kEdges)]
                       : generator();
}

uint64_t address() { return generator() % 8 ? generator() % 4 * 1024 : number(); }

/// All pointers of a call mostly share a type, or few calls would get far.
uint8_t usualType = 0;

uint8_t type() {
  constexpr uint8_t kTypes[] = {
      kElementType<half>,    kElementType<float>,   kElementType<float>,    kElementType<int8_t>,
      kElementType<int16_t>, kElementType<int32_t>, kElementType<uint64_t>, kElementType<__bf16>,
      kElementType<double>,  kElementType<void>};
  return kTypes[generator() % std::size(kTypes)];
}

template <typename T>
T any() {
  static uint64_t list[8];
  if constexpr (std::is_base_of_v<Pointer, T>) {
    return std::bit_cast<T>(Pointer{address(), generator() % 4 ? usualType : type()});
  } else if constexpr (std::is_same_v<T, FourLists> || std::is_same_v<T, EightBlocks>) {
    std::ranges::generate(list, address);
    return std::bit_cast<T>(&list[0]);
  } else {
    return T(number());
  }
}

template <typename... Parameters>
void callWildly(void (*builtin)(Parameters...)) {
  usualType = type();
  if (generator() % 2)
    set_mask_count();
  if (generator() % 2)
    set_vector_mask(number(), number());
  set_fmatrix(number() | number() << 16);
  dav3510::set_mte2_nz_para(number() | number() << 16 | number() << 32);
  if (generator() % 4 == 0) {
    set_l3d_rpt(number() | number() << 16);
    set_nd_para(number());
    set_deqscale(number());
    dav3510::set_loop_size_outtol1(number() | number() << 21);
    dav3510::set_loop1_stride_outtol1(number());
    dav3510::set_loop0_stride_nddma(number());
    dav3510::set_pad_cnt_nddma(number());
    set_atomic_f32();
  }
  builtin(any<Parameters>()...);
  set_atomic_none();
}

struct Row {
  std::string_view name;
  void (*call)();
};

void expectVerdicts(std::initializer_list<Row> rows, Arch arch) {
  // `--gtest_repeat` goes on with other arguments.
  size_t silent = 0, runs = 0;
  for (auto [name, call] : rows) {
    bool isVector = name.starts_with('v') || name.starts_with("nddma") ||
                    (name.find("ubuf") != name.npos && !name.starts_with("copy_cbuf")) ||
                    name.starts_with("scatter") || name.ends_with("cmpmask");
    for (int trial = 0; trial < (name.starts_with("vconv") ? 2 : 12); ++trial, ++runs)
      silent += run(isVector ? CoreKind::Vector : CoreKind::Cube, call, arch).empty();
  }
  EXPECT_GT(silent, runs / 10);
  EXPECT_LT(silent, runs * 9 / 10);
}

#define HIVM_INSTRUCTION(name, form, core, description, parameters)                                \
  {#name, [] { callWildly(static_cast<void (*)(HIVM_PARAMETERS(parameters))>(name)); }},
#define HIVM_SCALAR(...)
#define HIVM_LACKING(...)

TEST(Wild, ArgumentsEndInAVerdict) {
  expectVerdicts(
      {
#include "hivm/cce/builtins.def"
      },
      Arch::Dav2201);
}

TEST(Wild, SoDoThoseOfDav3510) {
  using namespace dav3510;
  expectVerdicts(
      {
#include "hivm/cce/builtins3510.def"
      },
      Arch::Dav3510);
}

} // namespace
} // namespace hivm::cce::test

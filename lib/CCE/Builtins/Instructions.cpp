// The entry points of the builtins that are instructions, and of those that are not modelled.

#include "Device.h"
#include "hivm/Semantics/Builtins.h"
#include "hivm/cce/builtins.h"

#include <cstring>

using namespace hivm;
using namespace hivm_cce;
using sem::cce::Format;

static_assert(ElementType(kElementType<int8_t>) == ElementType::I8 &&
              ElementType(kElementType<uint64_t>) == ElementType::U64 &&
              ElementType(kElementType<void>) == ElementType::U8 &&
              ElementType(kElementType<_Float16>) == ElementType::F16 &&
              ElementType(kElementType<__bf16>) == ElementType::BF16 &&
              ElementType(kElementType<double>) == ElementType::F64 &&
              ElementType(kElementType<int4x2_t>) == ElementType::I4 &&
              ElementType(kElementType<float4_e2m1x2_t>) == ElementType::F4E2M1 &&
              ElementType(kElementType<float8_e8m0_t>) == ElementType::F8E8M0 &&
              kElementType<hifloat8_t> == Format::kHiFloat8 &&
              kElementType<float4_e1m2x2_t> == Format::kF4E1M2);

namespace {

/// Gathers the operands of one call. Most parameters are one operand, of the same name.
class CallOperands {
public:
  void add(const char *name, Scalar value) {
    operands[count++] = {name, value.bits, Format(value.type).stored()};
  }
  void add(const char *name, std::convertible_to<double> auto value) { add(name, Scalar(value)); }
  void add(const char *name, Gm pointer) { add(name, Space::GM, pointer); }
  void add(const char *name, Ub pointer) { add(name, Space::UB, pointer); }
  void add(const char *name, Cbuf pointer) { add(name, Space::L1, pointer); }
  void add(const char *name, Ca pointer) { add(name, Space::L0A, pointer); }
  void add(const char *name, Cb pointer) { add(name, Space::L0B, pointer); }
  void add(const char *name, Cc pointer) { add(name, Space::L0C, pointer); }
  void add(const char *name, Bt pointer) { add(name, Space::Bias, pointer); }
  void add(const char *name, Fbuf pointer) { add(name, Space::FixBuffer, pointer); }
  void add(const char *name, LeftScales pointer) { add(name, Space::ScaleA, pointer); }
  void add(const char *name, RightScales pointer) { add(name, Space::ScaleB, pointer); }
  void add(const char *name, Left factor) {
    add(name, Space::L0A, factor);
    add("aFormat", factor.type);
    add("aScales", LeftScales(factor.address / kBytesPerScale));
  }
  void add(const char *name, Right factor) {
    add(name, Space::L0B, factor);
    add("bFormat", factor.type);
    add("bScales", RightScales(factor.address / kBytesPerScale));
  }
  void add(const char *name, CcAndBias pair) {
    add(name, Space::L0C, {uint32_t(pair.address), pair.type});
    add("bias", Space::Bias, {pair.address >> 32, pair.type});
  }
  void add(const char *name, CbufAndIndices pair) {
    add(name, Space::L1, {uint32_t(pair.address), pair.type});
    add("indices", Space::L1, {pair.address >> 32, pair.type});
  }
  void add(const char *, FourLists lists) {
    for (int index = 0; const char *name : {"src0", "src1", "src2", "src3"})
      add(name, Space::UB, {wordOf(lists.addresses, index++), kElementType<void>});
  }
  void add(const char *name, EightBlocks blocks) {
    for (int index = 0; index < 8; ++index)
      add(name, wordOf(blocks.addresses, index));
  }

  /// `row` is the builtin's name and form, and its address stands for the builtin.
  void issue(const char *name, const char *row) const {
    std::array<int64_t, kMaxOperands * 4> words;
    int64_t *next = words.data();
    uint64_t types = 0;
    for (const Operand &operand : std::span(operands).first(count)) {
      // Only pointers and `Scalar`s vary in type, and no builtin has enough for two sums to meet.
      types = types * (kNumElementTypes + 1) + uint64_t(operand.type);
      if (operand.space == Space::Private) {
        *next++ = int64_t(operand.word);
        continue;
      }
      cce::Address at = cce::locate(operand.space, operand.word);
      int shift = std::countr_zero(bitWidth(operand.type) / 8);
      int64_t elements = at.offset >> shift;
      for (int64_t word :
           {at.handle, at.base + at.offset - (elements << shift), elements, at.allocatedBytes})
        *next++ = word;
    }
    hivm_rt_issue(cce::reach(row, types, [&](rt::Site &site) { spell(site, name, row); }),
                  words.data());
  }

private:
  static constexpr size_t kMaxOperands = 26, kBytesPerScale = 16;

  struct Operand {
    const char *name;
    uint64_t word;
    ElementType type;
    /// `Private` for a scalar.
    Space space;
  };

  static uint64_t wordOf(const void *array, int index) {
    uint64_t word;
    std::memcpy(&word, static_cast<const char *>(array) + index * sizeof word, sizeof word);
    return word;
  }

  void add(const char *name, Space space, Pointer pointer) {
    operands[count++] = {name, pointer.address, Format(pointer.type).stored(), space};
  }

  void spell(rt::Site &site, const char *name, const char *row) const {
    site.op = name;
    site.attributes[std::string(sem::cce::kRowAttribute)] = row;
    for (const Operand &operand : std::span(operands).first(count)) {
      if (operand.space == Space::Private)
        cce::addScalar(site, operand.name, operand.type);
      else
        cce::addView(site, operand.name, operand.type, 0);
    }
  }

  std::array<Operand, kMaxOperands> operands;
  size_t count = 0;
};

} // namespace

// Turns `(int, a)(int, b)` into statements that add each to `call`.
#define HIVM_ADD(list) HIVM_END(HIVM_ADD_0 list)
#define HIVM_ADD_0(Type, name)                                                                     \
  call.add(#name, name);                                                                           \
  HIVM_ADD_1
#define HIVM_ADD_1(Type, name)                                                                     \
  call.add(#name, name);                                                                           \
  HIVM_ADD_0
#define HIVM_ADD_0_END
#define HIVM_ADD_1_END

#define HIVM_INSTRUCTION(name, form, core, description, parameters)                                \
  void HIVM_SPACE::name(HIVM_PARAMETERS(parameters)) {                                             \
    static constexpr char kRow[] = #name #form;                                                    \
    CallOperands call;                                                                             \
    HIVM_ADD(parameters)                                                                           \
    call.issue(#name, kRow);                                                                       \
  }
#define HIVM_LACKING(name, form, parameters)                                                       \
  int64_t HIVM_SPACE::name parameters { cce::giveUp("the builtin " #name " is not modelled"); }
#define HIVM_SCALAR(...)
#define HIVM_SPACE builtins
#include "hivm/cce/builtins.def"
#undef HIVM_SPACE
#define HIVM_SPACE dav3510
#include "hivm/cce/builtins3510.def"

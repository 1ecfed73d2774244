// Converts single elements between numbers and bits.

#include "Elements.h"

#include "llvm/ADT/APFloat.h"

using namespace llvm;

namespace hivm {

using enum rt::ElementType;

static const fltSemantics &semanticsOf(rt::ElementType type) {
  switch (type) {
  case F4E2M1:
    return APFloat::Float4E2M1FN();
  case F8E4M3:
    return APFloat::Float8E4M3FN();
  case F8E5M2:
    return APFloat::Float8E5M2();
  case F8E8M0:
    return APFloat::Float8E8M0FNU();
  case F16:
    return APFloat::IEEEhalf();
  case BF16:
    return APFloat::BFloat();
  case F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

static int64_t extend(uint64_t bits, rt::ElementType type) {
  bool isSigned = type >= I4 && type <= I64;
  unsigned width = rt::bitWidth(type);
  return isSigned ? SignExtend64(bits, width) : bits & maskTrailingOnes<uint64_t>(width);
}

int64_t encodeFloat(double value, rt::ElementType type) {
  APFloat number(value);
  bool isInexact;
  number.convert(semanticsOf(type), APFloat::rmNearestTiesToEven, &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

Expected<int64_t> encodeInteger(int64_t value, rt::ElementType type) {
  unsigned width = rt::bitWidth(type);
  if (!isIntN(width, value) && !isUIntN(width, value))
    return createStringError(formatv("{0} does not fit in {1}", value, rt::name(type)));
  return extend(value, type);
}

long double readElement(const void *data, int64_t index, rt::ElementType type) {
  unsigned width = rt::bitWidth(type);
  uint64_t bits = 0;
  memcpy(&bits, static_cast<const char *>(data) + index * width / 8, bytesOf(1, type));
  int64_t word = extend(bits >> (index * width % 8), type);
  if (rt::isFloat(type))
    return APFloat(semanticsOf(type), APInt(width, word)).convertToDouble();
  return type == U64 ? static_cast<long double>(uint64_t(word)) : word;
}

void writeElement(void *data, int64_t index, rt::ElementType type, int64_t word) {
  unsigned width = rt::bitWidth(type);
  auto *byte = static_cast<uint8_t *>(data) + index * width / 8;
  if (width >= 8) {
    memcpy(byte, &word, width / 8);
    return;
  }
  unsigned shift = index * width % 8, mask = maskTrailingOnes<unsigned>(width) << shift;
  *byte = (*byte & ~mask) | ((word << shift) & mask);
}

} // namespace hivm

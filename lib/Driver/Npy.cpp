// Reads and writes `.npy` files.

#include "hivm/Driver/Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace hivm {

constexpr StringLiteral kMagic = "\x93NUMPY";

/// The text after `'key':` in the header, which is a Python dictionary.
static StringRef field(StringRef header, StringRef key) {
  size_t at = header.find(key);
  return at == StringRef::npos ? "" : header.substr(at).split(':').second.ltrim();
}

static Expected<std::vector<int64_t>> parseShape(StringRef text) {
  if (!text.consume_front("(") || !text.contains(')'))
    return createStringError("its header has no shape");
  std::vector<int64_t> shape;
  for (StringRef part : split(text.split(')').first, ',')) {
    if (part.trim().empty())
      continue;
    if (part.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return createStringError("its shape has the invalid size '" + part.trim() + "'");
  }
  return shape;
}

Expected<NpyArray> NpyArray::parse(StringRef file) {
  if (!file.consume_front(kMagic) || file.size() < 6)
    return createStringError("it is not a .npy file; write one with numpy.save");
  bool isVersionOne = file[0] == 1;
  size_t headerBytes = isVersionOne ? support::endian::read16le(file.data() + 2)
                                    : support::endian::read32le(file.data() + 2);
  file = file.drop_front(isVersionOne ? 4 : 6);
  if (file.size() < headerBytes)
    return createStringError("it ends inside its header");
  StringRef header = file.take_front(headerBytes);

  NpyArray array;
  StringRef descr =
      field(header, "descr").substr(1).take_until([](char c) { return c == '\'' || c == '"'; });
  if (descr.starts_with(">"))
    return createStringError("it is big-endian; convert it with astype");
  descr = descr.ltrim("<|=");
  if (descr.size() != 2 || !StringRef("fiubV").contains(descr[0]) ||
      !StringRef("1248").contains(descr[1]))
    return createStringError("its elements are not plain numbers");
  array.dtype = descr.str();

  if (Error error = parseShape(field(header, "shape")).moveInto(array.shape))
    return error;
  if (field(header, "fortran_order").starts_with("True") && array.shape.size() > 1)
    return createStringError("it is column-major; save numpy.ascontiguousarray of it");

  uint64_t bytes = array.itemBytes();
  for (int64_t size : array.shape)
    bytes = SaturatingMultiply(bytes, uint64_t(size));
  array.data = file.drop_front(headerBytes);
  if (array.data.size() != bytes)
    return createStringError(
        formatv("its shape needs {0} bytes of data, but it has {1}", bytes, array.data.size()));
  return array;
}

void NpyArray::write(raw_ostream &os) const {
  std::string header = "{'descr': '<" + dtype + "', 'fortran_order': False, 'shape': (";
  for (int64_t size : shape)
    header += std::to_string(size) + ",";
  header += ")}";
  // The format aligns the data to 64 bytes.
  size_t preamble = kMagic.size() + 4;
  header.resize(alignTo(preamble + header.size() + 1, 64) - preamble, ' ');
  header.back() = '\n';
  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header << data;
}

int64_t NpyArray::itemBytes() const { return dtype[1] - '0'; }

std::string NpyArray::dtypeOf(rt::ElementType type) {
  using enum rt::ElementType;
  unsigned bits = rt::bitWidth(type);
  char kind = type == F16 || type == F32 || type == F64 ? 'f'
              : bits < 8 || (type >= U8 && type <= U64) ? 'u'
              : rt::isFloat(type)                       ? 'V'
                                                        : 'i';
  return {kind, char('0' + divideCeil(bits, 8u))};
}

bool NpyArray::holds(rt::ElementType type) const {
  std::string own = dtypeOf(type);
  if (own[1] != dtype[1] || own[0] == 'f')
    return own == dtype;
  if (own[0] == 'V')
    return dtype[0] == 'V' || dtype[0] == 'u' || dtype == "f1";
  return dtype[0] == 'i' || dtype[0] == 'u' || (dtype[0] == 'b' && rt::bitWidth(type) == 8);
}

std::string NpyArray::describe(StringRef dtype) {
  std::string bits = std::to_string(8 * (dtype[1] - '0'));
  switch (dtype[0]) {
  case 'f':
    return "float" + bits;
  case 'i':
    return "int" + bits;
  case 'u':
    return "uint" + bits;
  case 'b':
    return "bool";
  default:
    return "raw " + bits + "-bit values";
  }
}

} // namespace hivm

// Runs one op's kernel without an executor.

#include "Machine.h"

#include "Compute/Numbers.h"

#include <bit>
#include <cmath>

using namespace hivm;
using namespace hivm::rt;
using namespace hivm::rt::test;

namespace {

constexpr int64_t kBufferBytes = 64 << 10;

uint64_t encode(ElementType type, double value) {
  return convert(std::bit_cast<uint64_t>(value), F64, type);
}

double decode(ElementType type, uint64_t bits) {
  return std::bit_cast<double>(convert(bits, type, F64));
}

/// The first bit of a view and the one after its last, if it lies within its buffer.
std::optional<std::pair<int64_t, int64_t>> extentOf(const View &view) {
  __int128 width = bitWidth(view.type), begin = __int128(view.base) * 8 + view.offset * width;
  __int128 end = begin + width;
  for (unsigned d = 0; d < view.rank; ++d) {
    __int128 reach = __int128(view.sizes[d] - 1) * view.strides[d];
    if (reach > INT32_MAX || reach < INT32_MIN)
      return std::nullopt;
    (reach < 0 ? begin : end) += reach * width;
  }
  if (!view.buffer || begin < 0 || end > view.buffer->size() * 8)
    return std::nullopt;
  return std::pair(int64_t(begin), int64_t(end));
}

void cover(const View &view, unsigned dim, int64_t bit, std::vector<uint8_t> &bits) {
  unsigned width = bitWidth(view.type);
  if (dim == view.rank)
    return storeBits(reinterpret_cast<std::byte *>(bits.data()), bit, width, ~uint64_t(0));
  for (int64_t i = 0; i < (view.strides[dim] ? view.sizes[dim] : 1); ++i)
    cover(view, dim + 1, bit + i * view.strides[dim] * width, bits);
}

/// One bit for each bit of `buffer` that an access of a kind other than `except` covers.
std::vector<uint8_t> coverage(const Outcome &outcome, const Buffer &buffer, AccessKind except) {
  std::vector<uint8_t> bits(buffer.size());
  for (const auto &[view, kind] : outcome.touches) {
    if (view.buffer != &buffer || kind == except)
      continue;
    double count = 1;
    for (unsigned d = 0; d < view.rank; ++d)
      count *= view.strides[d] ? double(view.sizes[d]) : 1;
    if (auto [begin, end] = *extentOf(view); count > double(end - begin))
      std::fill(bits.begin() + begin / 8, bits.begin() + (end + 7) / 8, 0xff);
    else
      cover(view, 0, view.firstBit(), bits);
  }
  return bits;
}

/// Whether two buffers agree in the bits where `mask`, or its complement, is set.
bool agree(const Buffer &a, const Buffer &b, const std::vector<uint8_t> &mask, uint8_t flip) {
  const std::byte *first = a.data(), *second = b.data();
  uint8_t differences = 0;
  for (size_t i = 0; i < mask.size(); ++i)
    differences |= uint8_t(first[i] ^ second[i]) & (mask[i] ^ flip);
  return !differences;
}

class FakeInstruction final : public Instruction {
public:
  explicit FakeInstruction(Machine::Buffers &buffers) : buffers(buffers) {}

  Buffer *resolve(Handle handle) override {
    auto found = buffers.find(handle);
    return found == buffers.end() ? nullptr : found->second.get();
  }
  Buffer *subBlockUB(int subBlock) override {
    return resolve(subBlock ? Machine::kOtherUB : Handle(Space::UB));
  }
  bool touch(const View &view, AccessKind kind, Marks written) override {
    if (!extentOf(view))
      return report(FindingKind::OutOfBounds, ""), false;
    outcome.touches.emplace_back(view, kind);
    return true;
  }
  void report(FindingKind kind, std::string message) override {
    outcome.findings.push_back(kind);
    outcome.messages += message;
  }
  void print(std::string_view text) override { outcome.printed += text; }

  Machine::Buffers &buffers;
  Outcome outcome;
};

} // namespace

void test::forEachIndex(const Index &shape, const std::function<void(const Index &)> &visit) {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  Index index(shape.size());
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t d = shape.size(), rest = i; d-- > 0; rest /= shape[d])
      index[d] = rest % shape[d];
    visit(index);
  }
}

int64_t Tensor::bitOf(const Index &index) const {
  int64_t offset = 0;
  for (unsigned d = 0; d < view.rank; ++d)
    offset += index.at(d) * view.strides[d];
  return view.firstBit() + offset * bitWidth(view.type);
}

double Tensor::at(const Index &index) const {
  return decode(view.type, loadBits(view.buffer->data(), bitOf(index), bitWidth(view.type)));
}

Marks Tensor::marks(const Index &index) const {
  return view.buffer->summarizeBits(bitOf(index), bitWidth(view.type)).any;
}

std::vector<double> Tensor::values() const {
  std::vector<double> all;
  forEachIndex(shape(), [&](const Index &index) { all.push_back(at(index)); });
  return all;
}

const Tensor &Tensor::fill(const Formula &formula) const {
  forEachIndex(shape(), [&](const Index &index) {
    storeBits(view.buffer->data(), bitOf(index), bitWidth(view.type),
              encode(view.type, formula(index)));
  });
  view.buffer->setMarks(view, 0);
  return *this;
}

const Tensor &Tensor::assign(std::vector<double> values) const {
  size_t next = 0;
  return fill([&](const Index &) { return values.at(next++); });
}

const Tensor &Tensor::mark(const Index &index, Marks marks) const {
  view.buffer->setMarksOfBits(bitOf(index), bitWidth(view.type), marks);
  return *this;
}

Tensor Tensor::window(const Index &first, const Index &sizes) const {
  Tensor part = *this;
  for (unsigned d = 0; d < view.rank; ++d) {
    part.view.offset += first[d] * view.strides[d];
    part.view.sizes[d] = sizes[d];
  }
  return part;
}

void test::expectValues(const Tensor &tensor, const Formula &formula, double relativeError) {
  int wrong = 0;
  forEachIndex(tensor.shape(), [&](const Index &index) {
    double actual = tensor.at(index);
    double wanted = decode(tensor.view.type, encode(tensor.view.type, formula(index)));
    bool same = actual == wanted || (std::isnan(actual) && std::isnan(wanted)) ||
                std::abs(actual - wanted) <= relativeError * std::abs(wanted);
    if ((!same || (tensor.marks(index) & ~kSubBlock)) && !wrong++)
      ADD_FAILURE() << name(tensor.view.type) << " element " << testing::PrintToString(index)
                    << " is " << actual << " with marks " << int(tensor.marks(index)) << ", not "
                    << wanted;
  });
}

void test::expectMarks(const Tensor &tensor, const Formula &formula) {
  int wrong = 0;
  forEachIndex(tensor.shape(), [&](const Index &index) {
    if (tensor.marks(index) != formula(index) && !wrong++)
      ADD_FAILURE() << "element " << testing::PrintToString(index) << " has marks "
                    << int(tensor.marks(index)) << ", not " << formula(index);
  });
}

bool Outcome::touched(const Tensor &tensor, const Index &index, AccessKind kind) const {
  Outcome only;
  for (const auto &touch : touches)
    if (touch.second == kind)
      only.touches.emplace_back(touch.first, AccessKind::Write);
  int64_t bit = tensor.bitOf(index);
  return coverage(only, *tensor.view.buffer, AccessKind::Read)[bit / 8] >> bit % 8 & 1;
}

Op::Op(std::string mnemonic) {
  site.op = mnemonic.find('.') == std::string::npos ? "hivm.hir." + mnemonic : mnemonic;
  nextPhase();
}

Op &Op::add(const std::string &name, const Tensor &tensor, AccessKind kind) {
  const View &view = tensor.view;
  site.phases.back().accesses.push_back({unsigned(site.operands.size()), kind});
  site.operands.push_back({name, view.type, view.rank, unsigned(site.words.size())});
  site.words.insert(site.words.end(), {tensor.handle, view.base, view.offset});
  for (const auto &list : {view.sizes, view.strides})
    site.words.insert(site.words.end(), list.begin(), list.begin() + view.rank);
  return *this;
}

Op &Op::scalar(std::string name, ElementType type, double value) {
  site.operands.push_back({std::move(name), type, std::nullopt, unsigned(site.words.size())});
  site.words.push_back(isFloat(type) ? int64_t(encode(type, value)) : int64_t(value));
  return *this;
}

Op &Op::integers(const std::string &name, const Index &values) {
  for (int64_t value : values)
    scalar(name, I64, double(value));
  return *this;
}

Op &Op::set(const std::string &name, Attribute value) {
  site.attributes[name] = std::move(value);
  return *this;
}

Op &Op::nextPhase() {
  site.phases.emplace_back();
  return *this;
}

Machine::Machine() {
  for (Space space : {Space::GM, Space::UB, Space::L1, Space::L0C})
    buffers[Handle(space)] = std::make_unique<Buffer>(std::string(name(space)), space, kBufferBytes,
                                                      false, kUninitialized);
  buffers[kOtherUB] =
      std::make_unique<Buffer>("ub", Space::UB, kBufferBytes, false, kUninitialized);
  for (auto &[handle, buffer] : buffers)
    std::memset(buffer->data(), 0x5a, kBufferBytes);
}

Tensor Machine::blank(ElementType type, const Index &shape, Layout layout, Space space) {
  Tensor tensor = {Handle(space),
                   {buffers[Handle(space)].get(), 0, 0, type, unsigned(shape.size())}};
  int64_t stride = layout == Layout::Strided ? 2 : 1;
  for (size_t d = shape.size(); d-- > 0;) {
    tensor.view.sizes[d] = shape[d];
    tensor.view.strides[d] = stride;
    stride = stride * shape[d] + (layout == Layout::Dense ? 0 : 3);
  }
  int64_t &end = used[tensor.handle], bytes = (stride * bitWidth(type) / 256 + 3) * 32;
  if (end + bytes > kBufferBytes)
    ADD_FAILURE() << "the test has used up " << name(space), end = 0;
  tensor.view.base = end + 32;
  end += bytes;
  return tensor;
}

Tensor Machine::random(ElementType type, const Index &shape, Layout layout, Space space) {
  return blank(type, shape, layout, space).fill([&](const Index &) {
    auto value = double(generator() % 31) - 15;
    return type == I1              ? value > 0
           : isFloat(type)         ? value / 4
           : isSignedInteger(type) ? value
                                   : value + 15;
  });
}

Tensor Machine::list(ElementType type, std::vector<double> values, Space space) {
  return blank(type, {int64_t(values.size())}, Layout::Dense, space).assign(values);
}

Outcome Machine::execute(const Site &site, Buffers &memory, bool withData, bool real) {
  std::unique_ptr<Kernel> kernel = makeKernel(site, {&site, 1});
  std::any carried;
  FakeInstruction instruction(memory);
  instruction.site = &site;
  instruction.words = site.words.data();
  instruction.carried = site.phases.size() > 1 ? &carried : nullptr;
  instruction.target = &target;
  instruction.computes = withData;
  instruction.tracksSubBlocks = true;
  instruction.scalarMarks = scalarMarks;
  instruction.control = control;
  for (; instruction.phase < site.phases.size(); ++instruction.phase) {
    kernel->run(instruction);
    if (real && afterPhase)
      afterPhase(instruction.phase);
  }
  return instruction.outcome;
}

/// The copies have the same bytes, and no marks.
Machine::Buffers Machine::clone() {
  Buffers copies;
  for (auto &[handle, buffer] : buffers) {
    copies[handle] = std::make_unique<Buffer>(buffer->name(), buffer->space(), buffer->size());
    std::memcpy(copies[handle]->data(), buffer->data(), buffer->size());
  }
  return copies;
}

void Machine::abuse(const Site &site) {
  static constexpr int64_t kWild[] = {0,  1,   -1,    2,       7,         -3,        16,
                                      33, 300, 70000, 1 << 30, 1LL << 61, INT64_MAX, INT64_MIN};
  static const char *setting = std::getenv("HIVM_ABUSE_ROUNDS");
  Buffers memory = clone();
  for (int round = 0; round < (setting ? std::atoi(setting) : 8); ++round) {
    Site wild = site;
    for (uint64_t changes = 1 + generator() % 4; changes > 0; --changes)
      wild.words[generator() % wild.words.size()] = kWild[generator() % std::size(kWild)];
    for (auto &[handle, buffer] : memory) {
      buffer->resetMarks(0);
      for (int i = 0; i < 20 * (round % 2); ++i)
        buffer->setMarksOfBits(int64_t(generator() % (used[handle] * 8 + 1)), 1, kUninitialized);
    }
    Outcome outcome = execute(wild, memory, true);
    for (auto &[handle, buffer] : memory) {
      if (!std::memcmp(buffer->data(), buffers[handle]->data(), buffer->size()))
        continue;
      ASSERT_TRUE(
          agree(*buffer, *buffers[handle], coverage(outcome, *buffer, AccessKind::Read), 0xff))
          << site.op << " wrote outside its footprint with " << testing::PrintToString(wild.words);
      std::memcpy(buffer->data(), buffers[handle]->data(), buffer->size());
    }
  }
}

Outcome Machine::run(const Op &op) {
  const Site &site = op.site;
  abuse(site);

  Buffers plain = clone(), scrambled = clone(), dataless = clone();
  Outcome first = execute(site, plain, true);
  for (auto &[handle, buffer] : scrambled) {
    std::vector<uint8_t> read = coverage(first, *plain[handle], AccessKind::Write);
    std::vector<uint8_t> written = coverage(first, *plain[handle], AccessKind::Read);
    std::byte *bytes = buffer->data();
    for (size_t i = 0; i < read.size(); ++i)
      bytes[i] ^= std::byte(~(read[i] | written[i]));
  }
  execute(site, scrambled, true);
  for (auto &[handle, buffer] : plain) {
    std::vector<uint8_t> written = coverage(first, *buffer, AccessKind::Read);
    EXPECT_TRUE(agree(*buffer, *buffers[handle], written, 0xff)) << "wrote outside its footprint";
    EXPECT_TRUE(agree(*buffer, *scrambled[handle], written, 0)) << "read outside its footprint";
  }

  if (!indexed) {
    Outcome second = execute(site, dataless, false);
    for (auto &[handle, buffer] : plain)
      for (AccessKind kind : {AccessKind::Read, AccessKind::Write})
        EXPECT_TRUE(coverage(first, *buffer, kind) == coverage(second, *dataless[handle], kind))
            << "has another footprint without data";
  }
  return execute(site, buffers, computes, true);
}

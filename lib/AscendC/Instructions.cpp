// The data instructions of C++ kernels, each described to the executor as the HIVM op that it is.

#include "Session.h"

#include "hivm/Runtime/ABI.h"
#include "hivm/Semantics/Meaning.h"

#include <algorithm>
#include <stdexcept>

namespace hivm::asc {

using namespace detail;

namespace {

struct Named {
  std::string_view name;
  Operand operand;
};

struct NamedSetting {
  std::string_view name, value;
};

/// One call, spelled as the op that means the same.
struct OpCall {
  std::string_view op;
  std::span<const Named> operands = {};
  std::array<NamedSetting, 2> settings = {};

  std::string variant() const {
    std::string text;
    for (const NamedSetting &setting : settings)
      text += setting.value;
    for (const Named &named : operands)
      text += {char(named.operand.address.type), char(named.operand.rank)};
    return text;
  }

  /// Every word is dynamic. Each view's are followed by the size of its buffer.
  void spell(rt::Site &site) const {
    for (const auto &[name, operand] : operands) {
      auto first = unsigned(site.words.size());
      site.operands.push_back({std::string(name), operand.address.type, {}, first});
      site.words.resize(first + (operand.rank ? rt::kViewHeaderWords + 2 * operand.rank + 1 : 1));
      if (operand.rank) {
        site.operands.back().rank = operand.rank;
        site.operands.back().allocationWord = site.words.size() - 1;
      }
    }
    for (unsigned word = 0; word < site.words.size(); ++word)
      site.dynamicWords.push_back(word);
    site.attributes[std::string(sem::kBuiltinAttribute)] = int64_t(1);
    for (const NamedSetting &setting : settings)
      if (!setting.value.empty())
        site.attributes[std::string(setting.name)] = std::string(setting.value);
  }

  rt::SiteId reach(Where where) const {
    Session &session = Session::current();
    rt::SiteId site = session.siteOf(where, op, variant(), [&](rt::Site &site) { spell(site); });
    session.reach(site);
    return site;
  }

  void issue(Where where) const {
    // A matmul has the most.
    std::array<int64_t, 3 * (rt::kViewHeaderWords + 2 * 4 + 1) + 4> words;
    int64_t *next = words.data();
    for (const auto &[name, operand] : operands) {
      if (!operand.rank) {
        *next++ = operand.word;
        continue;
      }
      const Address &at = operand.address;
      next = std::ranges::copy(std::array{at.handle, at.base(), at.offset()}, next).out;
      next = std::copy_n(operand.sizes.begin(), operand.rank, next);
      next = std::copy_n(operand.strides.begin(), operand.rank, next);
      *next++ = at.bufferBytes;
    }
    hivm_rt_issue(reach(where), words.data());
  }
};

void transfer(std::string_view op, const Operand &to, const Operand &from, NamedSetting setting,
              Where where) {
  const Named operands[] = {{"src", from}, {"dst", to}};
  OpCall{op, operands, {setting}}.issue(where);
}

Space spaceOf(Address address) {
  return address.handle >= rt::kFirstGlobalHandle ? Space::GM : Space(address.handle);
}

int64_t elementBytes(Address address) { return bitWidth(address.type) / 8; }
int64_t ceilDiv(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }

void require(bool condition, std::string_view rule, Where where) {
  if (!condition)
    throw std::invalid_argument(std::string(where.file_name()) + ":" +
                                std::to_string(where.line()) + ": " + std::string(rule));
}

/// A matrix as columns of `width` elements, each of `blockPitch` rows.
Operand fractals(Address address, int64_t rows, int64_t columns, int64_t width,
                 int64_t blockPitch) {
  return {address,
          4,
          {ceilDiv(columns, width), ceilDiv(rows, kFractalRows), kFractalRows, width},
          {blockPitch * width, kFractalRows * width, width, 1}};
}

rt::SiteId reachScalarAccess(std::string_view op, Address address, Where where) {
  const Named operands[] = {{"memref", flat(address, 1)}};
  return OpCall{op, operands}.reach(where);
}

} // namespace

void detail::copy(Address to, Address from, Rows rows, bool fillsBlocks, Where where) {
  int64_t unit = elementBytes(to);
  require(rows.bytes % unit == 0 && rows.sourcePitch % unit == 0 &&
              rows.destinationPitch % unit == 0,
          "a copy's length and strides must be whole elements", where);
  auto view = [&](Address address, int64_t pitch) {
    return Operand{address, 2, {rows.rows, rows.bytes / unit}, {pitch / unit, 1}};
  };
  Space source = spaceOf(from), destination = spaceOf(to);
  bool loads = source == Space::GM && (destination == Space::UB || destination == Space::L1);
  require(loads || (source == Space::UB && (destination == Space::GM || destination == Space::UB)),
          "a copy goes from GM to UB or L1, or from UB to GM or UB", where);
  transfer(loads                      ? "load"
           : destination == Space::GM ? "store"
                                      : "copy",
           view(to, rows.destinationPitch), view(from, rows.sourcePitch),
           {"pad_mode", fillsBlocks ? "PadFirstElem" : ""}, where);
}

void detail::copyToFractals(Address to, Address from, int64_t rows, int64_t columns,
                            int64_t sourcePitch, int64_t blockPitch, Where where) {
  require(spaceOf(to) == Space::L1, "a copy with Nd2NzParams goes to A1 or B1", where);
  transfer("nd2nz", fractals(to, rows, columns, kBlockBytes / elementBytes(to), blockPitch),
           {from, 2, {rows, columns}, {sourcePitch, 1}}, {}, where);
}

void detail::setAtomic(std::string_view kind, Where where, std::optional<rt::ElementType> type) {
  OpCall{"set_atomic", {}, {{{"kind", kind}, {"type", type ? name(*type) : ""}}}}.issue(where);
}

void detail::flushCache(Address address, bool allLines, Where where) {
  const Named operands[] = {{"ptr", flat(address, 1)}};
  OpCall{"dcci", operands, {{{"mode", allLines ? "all_cache_lines" : "single_cache_line"}}}}.issue(
      where);
}

void detail::vector(std::string_view op, const Operand &result,
                    std::initializer_list<Operand> sources, Where where,
                    std::string_view rounding) {
  std::array<Named, 3> operands = {{{"dst", result}}};
  unsigned count = 1;
  for (const Operand &source : sources)
    operands[count++] = {"src", source};
  for (const auto &[name, operand] : std::span(operands).first(count))
    require(!operand.rank || spaceOf(operand.address) == Space::UB,
            "the vector unit works on VECIN, VECOUT and VECCALC", where);
  OpCall{op, std::span(operands).first(count), {{{"round_mode", rounding}}}}.issue(where);
}

void detail::multiply(Address c, Address a, Address b, int64_t m, int64_t k, int64_t n, bool clears,
                      Where where) {
  require(spaceOf(a) == Space::L1 && spaceOf(b) == Space::L1 && spaceOf(c) == Space::L0C,
          "MmadL1 multiplies A1 and B1 into CO1", where);
  auto matrix = [](Address address, int64_t rows, int64_t columns) {
    return fractals(address, rows, columns, kFractalRows,
                    ceilDiv(rows, kFractalRows) * kFractalRows);
  };
  const Named operands[] = {{"a", matrix(a, m, k)}, {"b", matrix(b, k, n)},
                            {"c", matrix(c, m, n)}, {"init_condition", scalar(clears)},
                            {"real_m", scalar(m)},  {"real_k", scalar(k)},
                            {"real_n", scalar(n)}};
  // The op guards the halves of L0 with flags that it primes itself only on some chips.
  auto forEachHalf = [&](auto flag) {
    if (!Session::current().target().chip().library.slotsNameHalves)
      for (int half : {0, 1})
        flag(Pipe::M, Pipe::MTE1, half, where);
  };
  forEachHalf(setFlag);
  OpCall{"mmadL1", operands}.issue(where);
  forEachHalf(waitFlag);
}

void detail::fixpipe(Address to, Address from, int64_t m, int64_t n, int64_t blockPitch,
                     int64_t destinationPitch, Where where) {
  require(spaceOf(from) == Space::L0C, "Fixpipe reads CO1", where);
  transfer("fixpipe", {to, 2, {m, n}, {destinationPitch, 1}},
           fractals(from, m, n, kFractalRows, blockPitch), {"dma_mode", "nz2nd"}, where);
}

int64_t detail::load(Address address, int64_t index, Where where) {
  return hivm_rt_load(reachScalarAccess("scalar_load", address, where), address.handle,
                      address.byte, index);
}

void detail::store(Address address, int64_t index, int64_t word, Where where) {
  hivm_rt_store(reachScalarAccess("scalar_store", address, where), address.handle, address.byte,
                index, word);
}

} // namespace hivm::asc

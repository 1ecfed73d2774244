// The steps of a matrix product as ops of their own, with buffers in L0A, L0B and the bias table.
// The layouts there differ between chips, so those buffers count whole and no value is computed.

#include "UnitFlags.h"

#include <algorithm>

namespace hivm::sem {

static bool areTiles(const Spelling &spelling, std::initializer_list<unsigned> operands) {
  return std::ranges::all_of(
      operands, [&](unsigned operand) { return isTileRank(spelling.rankOf(operand)); });
}

Decoded decodeL12L0(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  if (!areTiles(spelling, {source}))
    return std::nullopt;
  auto number = [&](std::string_view name) { return tame(spelling.attribute<int64_t>(name)); };
  Int first = tame(number("k_part_idx") * number("k_part"));
  Int depth = number("k_part_ceil"), lines = roundUp(number("m"), kFractalRows);
  bool isTransposed = spelling.attribute<int64_t>("is_transposed");
  int64_t elementBytes = std::max(1u, bitWidth(spelling.typeOf(source)) / 8);

  auto describe = [=](Describer &d) {
    Region from = d.operand(source), to = d.operand(result);
    d.expectIn(from, {Space::L1});
    d.expectIn(to, {Space::L0A, Space::L0B});
    bool isB = to.space == Space::L0B;
    Tile tile = tileOf(from);
    d.on(Pipe::MTE1, [&](Work &work) {
      work.isModelled = 0;
      work.effort = {isB ? Effort::IntoL0B : Effort::IntoL0A, depth * lines * elementBytes};
      d.touch(work,
              isB == isTransposed ? tile.window(0, lines, first, depth)
                                  : tile.window(first, depth, 0, lines),
              AccessKind::Read);
      d.write(work, to);
    });
  };
  return Meaning{describe, UnknownValues()};
}

Decoded decodeL12BT(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  unsigned count = spelling.operand("n");
  if (!spelling.rankOf(source) || !spelling.rankOf(result))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Int n = tame(d.integer(count));
    auto firstOf = [&](const Region &row) { return row.slice(row.rank - 1, 0, n); };
    Region from = d.operand(source), to = d.operand(result);
    d.expectIn(from, {Space::L1});
    d.expectIn(to, {Space::Bias});
    d.on(Pipe::MTE1, [&](Work &work) {
      work.isModelled = 0;
      work.effort = {Effort::IntoBias, roundUp(n, kFractalRows) * 4};
      d.read(work, firstOf(from));
      d.write(work, firstOf(to));
    });
  };
  return Meaning{describe, UnknownValues()};
}

Decoded decodeProductOfL0(const Spelling &spelling) {
  unsigned a = spelling.operand("a"), b = spelling.operand("b"), c = spelling.operand("c");
  if (!areTiles(spelling, {a, b, c}))
    return std::nullopt;
  std::array sizes = {spelling.operand("real_m"), spelling.operand("real_k"),
                      spelling.operand("real_n")};
  std::optional<unsigned> bias = spelling.find("bias");
  unsigned initializes = spelling.operand("init_condition"), bits = bitWidth(spelling.typeOf(a));
  Effort::Kind rate = bits <= 8                           ? Effort::Products8Bit
                      : bits == 16                        ? Effort::Products16Bit
                      : spelling.hasMarker("enable_HF32") ? Effort::ProductsHF32
                                                          : Effort::ProductsF32;

  auto describe = [=, choice = UnitFlagChoice(spelling)](Describer &d) {
    Int m = tame(d.integer(sizes[0])), k = tame(d.integer(sizes[1])), n = tame(d.integer(sizes[2]));
    d.expectIn(d.operand(a), {Space::L0A});
    d.expectIn(d.operand(b), {Space::L0B});
    d.expectIn(d.operand(c), {Space::L0C});
    if (bias)
      d.expectIn(d.operand(*bias), {Space::Bias});
    Tile sum = tileOf(d.operand(c));
    d.fault((m > sum.rows()) | (n > sum.columns), FindingKind::Incomplete,
            [] { return "computes more than its c holds, at addresses that are not modelled"; });

    UnitFlagChoice::Mode unitFlag = choice.evaluate(d);
    Region units = unitsOf(sum, roundUp(n, kFractalRows));
    d.add(unitFlag.waits, UnitFlags{UnitFlags::Await, Pipe::M, false, units});
    d.on(Pipe::M, [&](Work &work) {
      work.isModelled = 0;
      work.effort = {rate, ceilDiv(m, kFractalRows) * ceilDiv(n, kFractalRows) * k};
      d.read(work, d.operand(a));
      d.read(work, d.operand(b));
      if (bias)
        d.read(work, d.operand(*bias));
      bool clears = bias || (d.integer(initializes) != 0).is(1);
      d.touch(work, d.operand(c), clears ? AccessKind::Write : AccessKind::ReadWrite);
    });
    d.add(unitFlag.updates, UnitFlags{UnitFlags::Update, Pipe::M, true, units});
  };
  return Meaning{describe, UnknownValues()};
}

} // namespace hivm::sem

// The vector builtins that combine or reorder lanes.

#include "Descriptions.h"
#include "Lanes.h"

#include <bit>

namespace hivm::sem::cce {

using enum ElementType;

static bool refusesAllButFloats(Call &call, ElementType type) {
  bool isWrong = type != F16 && type != F32;
  if (isWrong)
    call.refuse(FindingKind::BadOperand, "takes f16 or f32, not ", type);
  return isWrong;
}

/// The bits of what leaves a fold as it is.
static uint64_t identityOf(Function function, ElementType type) {
  uint64_t infinity = type == F16 ? 0x7c00 : 0x7f800000, sign = uint64_t(1) << (bitWidth(type) - 1);
  return function == Function::Add ? 0 : function == Function::Min ? infinity : sign | infinity;
}

void reduce(Call &call, Function function, Over over) {
  enum Order : int64_t { ValueAndLane, LaneAndValue, Value, Lane };
  ElementType type = call.typeOf("src");
  if (refusesAllButFloats(call, type))
    return;
  ActiveLanes lanes = ActiveLanes::masked(call, perRepeat(type));
  if (!lanes.repeats)
    return;
  Matrix source = lanes.of(Layout::strided(call, "src", type));
  source.elsewhere = identityOf(function, type);

  Fold fold = {function, over == Over::Pair    ? 2
                         : over == Over::Block ? perBlock(type)
                                               : lanes.width};
  ActiveLanes results = lanes.folded(fold.group);
  ElementType stored = bitsOf(type);
  if (call.has("order")) {
    int64_t order = call.atMost("order", Lane);
    fold.valueAt = order == Lane ? std::nullopt : std::optional<int64_t>(order == LaneAndValue);
    fold.laneAt = order == Value ? std::nullopt : std::optional<int64_t>(order == ValueAndLane);
    fold.totalAt = Results::kExtreme;
    results = ActiveLanes::all(lanes.repeats, order < Value ? 2 : 1);
    stored = order == Lane ? U32 : stored;
  }
  Matrix result = {stored, results.repeats, results.width};
  if (call.optional("accumulates"))
    fold.totalAt = Results::kSum;
  else
    result =
        results.of(Layout::dense(call.at("dst", stored), call["dstRepeatStride"] * results.width));
  call.aligns("dst", std::min<int64_t>(results.width * bitWidth(stored) / 8, kBlockBytes));
  call.issue(Pipe::V, {fold, std::move(result), {std::move(source)}});
}

/// Eight whole blocks for each repeat. Their stride may not be 0, which counts as 1.
static Matrix blocksOf(Call &call, ElementType type) {
  int64_t unit = perBlock(type);
  return matrixOf(shaped(call.at("dst", type),
                         {{call["repeat"], call["dstRepeatStride"] * unit},
                          {kBlocksPerRepeat, std::max<int64_t>(call["dstBlockStride"], 1) * unit},
                          {unit, 1}}));
}

void broadcastToBlocks(Call &call) {
  ElementType type = bitsOf(call.typeOf("dst"));
  Region from =
      shaped(call.at("src", type),
             {{call["repeat"], kBlocksPerRepeat}, {kBlocksPerRepeat, 1}, {perBlock(type), 0}});
  call.issue(Pipe::V, {Rearrangement(), blocksOf(call, type), {matrixOf(from)}});
}

void transposeSquare(Call &call) {
  constexpr int64_t kSide = perBlock(U16);
  call.issue(Pipe::V,
             {Rearrangement(),
              matrixOf(shaped(call.at("dst", U16), {{1, 0}, {kSide, kSide}, {kSide, 1}})),
              {matrixOf(shaped(call.at("src", U16), {{1, 0}, {kSide, 1}, {kSide, kSide}}))}});
}

static void gather(Call &call, Matrix result, Matrix offsets, int64_t group) {
  if (!result.rows)
    return;
  Work work = {Pipe::V};
  call.touchByData(work, fixed(Space::UB, 0, U8), AccessKind::Read);
  call.compute(
      work, {GatherByOffset{call.indexOf("base"), group}, std::move(result), {std::move(offsets)}});
  call.issue(std::move(work));
}

void gatherElements(Call &call) {
  ElementType type = bitsOf(call.typeOf("dst"));
  ActiveLanes lanes = ActiveLanes::masked(call, perRepeat(type));
  gather(call, lanes.of(Layout::strided(call, "dst", type)),
         lanes.of(Layout::dense(call.at("src", U32), lanes.width)), 1);
}

void gatherBlocks(Call &call) {
  ActiveLanes blocks = ActiveLanes::all(call["repeat"], kBlocksPerRepeat);
  gather(call, blocksOf(call, U8), blocks.of(Layout::dense(call.at("src", U32), kBlocksPerRepeat)),
         kBlockBytes);
}

void compress(Call &call) {
  // Every second lane, every fourth, or all.
  constexpr uint8_t kPatterns[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
  ElementType type = bitsOf(call.typeOf("dst"));
  bool countsRepeat = call.has("pattern");
  int64_t pattern = countsRepeat ? call.atMost("pattern", std::size(kPatterns) - 1) : 0;
  std::optional<int64_t> count = ActiveLanes::countOf(call);
  ActiveLanes lanes = countsRepeat
                          ? ActiveLanes::all(call["repeat"], count.value_or(perRepeat(type)))
                          : ActiveLanes::unmasked(call, perRepeat(type));
  Matrix chosen =
      pattern
          ? constant(U8, kPatterns[pattern])
          : lanes.of(Layout::dense(call.at("src1", I1), call["src1RepeatStride"] * perBlock(I1)));
  Matrix result = matrixOf(shaped(call.at("dst", type), {{1, 0}, {lanes.count(), 1}}));
  result.isIndirect = true;
  Work work = {Pipe::V};
  call.compute(work, {Compression(),
                      std::move(result),
                      {lanes.of(Layout::strided(call, "src0", type)), std::move(chosen)}});
  call.issue(std::move(work));
}

void sortRepeats(Call &call) {
  constexpr int64_t kLanes = 32;
  ElementType type = call.typeOf("src0");
  if (refusesAllButFloats(call, type))
    return;
  auto rowsOf = [&](std::string_view name, ElementType element, int64_t width) {
    return matrixOf(shaped(call.at(name, element), {{call["repeat"], width}, {width, 1}}));
  };
  call.issue(Pipe::V, {SortPairs(),
                       rowsOf("dst", U32, 2 * kLanes),
                       {rowsOf("src0", type, kLanes), rowsOf("src1", U32, kLanes)}});
}

void merge(Call &call) {
  constexpr int kLists = 4;
  ElementType score = call.typeOf("dst");
  if (refusesAllButFloats(call, score))
    return;
  bool isPacked = call.has("config");
  auto config = uint64_t(call.optional("config"));
  int64_t repeats = isPacked ? fieldOf(config, 0, 8) : call["repeat"];
  int64_t lists = isPacked ? fieldOf(config, 8, kLists) : call["lists"];
  bool suspends = isPacked ? fieldOf(config, 12, 1) : call["suspends"];
  std::array<int64_t, kLists> lengths = {};
  int64_t total = 0;
  for (int list = 0; list < kLists; ++list)
    if (lists >> list & 1)
      total += lengths[list] =
          isPacked ? fieldOf(call["lengths"], 16 * list, 16) : call[cat("length", list)];
  if (suspends || lists != 15)
    repeats = std::min<int64_t>(repeats, 1);

  auto pairsOf = [&](std::string_view name, int64_t count) {
    return matrixOf(shaped(call.at(name, U32), {{repeats, 2 * total}, {2 * count, 1}}));
  };
  Arithmetic arithmetic = {MergePairs{score, suspends}, pairsOf("dst", total)};
  arithmetic.result.isIndirect = suspends;
  for (int list = 0; list < kLists; ++list) {
    arithmetic.sources.push_back(pairsOf(cat("src", list), lengths[list]));
    call.aligns(cat("src", list), 8);
  }
  call.issue(Pipe::V, std::move(arithmetic));
}

/// Where `count` address registers start, from the one that a parameter names.
static int64_t addressesOf(Call &call, std::string_view name, int64_t count = 1) {
  return Results::kAddresses + call.atMost(name, 8 - count) * Results::kAddressBytes;
}

static Matrix addressRegister(Call &call) {
  return matrixOf(shaped(fixed(Space::Private, addressesOf(call, "dst"), U16), {{1, 0}, {8, 1}}));
}

void setAddresses(Call &call) {
  call.issue(Pipe::V, {AddressList{call.indexOf("address")}, addressRegister(call)});
}

void loadAddresses(Call &call) {
  Region from = shaped(call.at("src", U16), {{1, 0}, {8, 1}}, call.atMost("half", 1) * 8);
  call.issue(Pipe::V, {Rearrangement(), addressRegister(call), {matrixOf(from)}});
}

void transposeBlocks(Call &call, ElementType type) {
  int64_t repeats = call["repeat"];
  auto side = [&](std::string_view name) {
    int64_t stride = call[cat(name, "RepeatStride")];
    // A single repeat is taken as the second.
    return BlockTranspose::Side{addressesOf(call, name, 2), repeats == 1 ? stride : 0, stride,
                                call.optional(cat(name, "Half")) * kBlockBytes / 2};
  };
  if (!repeats)
    return;
  Work work = {Pipe::V};
  call.touchByData(work, fixed(Space::UB, 0, U8), AccessKind::Write);
  call.compute(work, {BlockTranspose{type, repeats, side("dst"), side("src")}});
  call.issue(std::move(work));
}

} // namespace hivm::sem::cce

// The builtins that multiply matrices into L0C, and take them out of it.

#include "../Ops/Transfers.h"
#include "Descriptions.h"
#include "Fractals.h"

#include <bit>

namespace hivm::sem::cce {

using enum ElementType;

constexpr int64_t kMaxSize = 4095;
/// A product of fewer fractals may read sums that the one before it has yet to write.
constexpr int64_t kFewestOrderedFractals = 10;

/// Issues work between the waits for its unit flags and their updates.
static void issueWithUnitFlags(Call &call, Work work, std::span<const Region> tiles) {
  constexpr int64_t kWaits = 2, kUpdates = 3;
  int64_t mode = call.atMost("unitFlag", kUpdates);
  if (mode == 1)
    call.refuse(FindingKind::BadOperand, "takes 0, 2 or 3 as its unitFlag, but is given 1");
  Pipe pipe = work.pipe;
  for (const Region &tile : tiles)
    call.d.add(mode >= kWaits, UnitFlags{UnitFlags::Await, pipe, pipe == Pipe::FIX, tile});
  call.issue(std::move(work));
  for (const Region &tile : tiles)
    call.d.add(mode == kUpdates, UnitFlags{UnitFlags::Update, pipe, pipe == Pipe::M, tile});
}

static Effort::Kind effortOf(ElementType type, bool roundsToHF32) {
  return bitWidth(type) <= 8    ? Effort::Products8Bit
         : bitWidth(type) == 16 ? Effort::Products16Bit
         : roundsToHF32         ? Effort::ProductsHF32
                                : Effort::ProductsF32;
}

void multiply(Call &call, ElementType type, bool isSparse) {
  int64_t m = call.atMost("m", kMaxSize), k = call.atMost("k", kMaxSize);
  int64_t n = alignUp(call.atMost("n", kMaxSize), kFractalRows);
  ElementType sum = isFloat(type) ? F32 : I32;
  if (type != F16 && type != BF16 && type != F32 && type != I8 && type != I4)
    return call.refuse(FindingKind::BadOperand, "cannot multiply ", type);
  if (type != I4 && call.typeOf("b") != type)
    return call.refuse(FindingKind::BadOperand, "cannot multiply ", type, " by ", call.typeOf("b"));
  if (call.typeOf("c") != sum)
    return call.refuse(FindingKind::BadOperand, "sums ", type, " as ", sum, ", but its c has ",
                       call.typeOf("c"));
  if (call.optional("hasWeightOffset") || call.optional("featOffset"))
    return call.refuse(FindingKind::Incomplete, "has offsets, which are not modelled");
  if (!m || !k || !n) {
    if (call["unitFlag"])
      call.d.add(UnitFlags{UnitFlags::Skip, Pipe::M, true, {}});
    return;
  }

  // It computes whole fractals, but for a single row, which it takes as a plain vector.
  bool isVector = m == 1 && !isSparse;
  int64_t rows = isVector ? 1 : alignUp(m, kFractalRows), width = perBlock(type);
  int64_t depthUnit = isSparse ? 2 * width : call["alignsK"] ? kFractalRows : 1;
  Region a = call.at("a", type), c = call.at("c");
  Matrix sums = Fractals::byColumns(c, rows, kFractalRows).matrix(rows, n);
  bool roundsToHF32 = type == F32 && call.read(Setting::Control) & kHF32;
  Arithmetic product = {
      MatrixProduct{roundsToHF32, isSparse},
      sums,
      {isVector ? matrixOf(shaped(a, {{1, 0}, {k, 1}}))
                : Fractals::byRows(a, alignUp(k, depthUnit)).matrix(rows, k),
       Fractals::byColumns(call.at("b", type), n, width).matrix(n, isSparse ? countOf(k, 2) : k)}};

  int64_t fractals = countOf(rows, kFractalRows) * n / kFractalRows;
  Work work = {.pipe = Pipe::M, .effort = {effortOf(type, roundsToHF32), fractals * k}};
  if (call["startsFromZero"]) {
    product.sources.push_back({sum, 1, n});
  } else if (call["startsFromBias"]) {
    product.sources.push_back(matrixOf(shaped(call.at("bias", sum), {{1, 0}, {n, 1}})));
  } else {
    product.sources.push_back(sums);
    work.needsBarrier = fractals < kFewestOrderedFractals;
  }
  call.compute(work, std::move(product));
  Region tile = shaped(c, {{fractals * kFractalRows * kFractalRows, 1}});
  issueWithUnitFlags(call, std::move(work), {&tile, 1});
}

namespace {

/// A value of `QuantMode_t`.
struct Mode {
  enum Scales : uint8_t { None, One, ByColumn };
  int64_t code;
  ElementType from;
  /// Absent if it keeps the type. Bytes are signed or not as the quantisation word says.
  std::optional<ElementType> to;
  Scales scales;
};

constexpr Mode kModes[] = {{0, F32, {}, Mode::None},       {0, I32, {}, Mode::None},
                           {1, F32, F16, Mode::None},      {16, F32, BF16, Mode::None},
                           {8, I32, U8, Mode::ByColumn},   {9, I32, U8, Mode::One},
                           {10, I32, F16, Mode::ByColumn}, {11, I32, F16, Mode::One},
                           {23, F32, U8, Mode::ByColumn},  {24, F32, U8, Mode::One}};

/// Matrices of `rows`, stored as columns of `width` that lie `across` elements apart.
struct Columns {
  Region start;
  Dimension matrices;
  int64_t rows, width, across;

  Matrix matrix(int64_t columns, int64_t widthOfLast) const {
    Matrix result = {start.type, matrices.size * rows, columns};
    auto add = [&](int64_t first, int64_t count, int64_t taken, int64_t pitch) {
      if (count && taken)
        result.parts.push_back(
            {shaped(start, {matrices, {count, across}, {rows, pitch}, {taken, 1}}, first * across),
             shaped({},
                    {{matrices.size, rows * columns}, {count, width}, {rows, columns}, {taken, 1}},
                    first * width)});
    };
    add(0, columns / width, width, width);
    add(columns / width, 1, columns % width, widthOfLast);
    return result;
  }
};

/// The runs of L0C whose unit flags a fixpipe takes: those of the fractals that it reads.
std::vector<Region> unitsOf(const Columns &from, int64_t columns, int64_t capacity) {
  int64_t run = alignUp(from.rows, kFractalRows) * from.width, count = countOf(columns, from.width);
  if (from.across == run)
    run *= std::exchange(count, 1);
  std::vector<Region> runs;
  for (int64_t index = 0; index < std::min(from.matrices.size * count, capacity); ++index)
    runs.push_back(shaped(from.start, {{run, 1}},
                          index / count * from.matrices.stride + index % count * from.across));
  return runs;
}

Matrix scalesOf(Call &call, Mode::Scales scales, int64_t columns) {
  if (scales == Mode::One)
    return {U64, 1, columns, {}, call.read(Setting::QuantWord)};
  int64_t table = fieldOf(call.read(Setting::FixpipeTables), 8, 8) * 128;
  return matrixOf(shaped(fixed(Space::FixBuffer, table, U64), {{1, 0}, {columns, 1}}));
}

} // namespace

void fixpipe(Call &call, ElementType type) {
  Region source = call.at("src");
  int64_t code = call["quantPre"], relu = call["reluPre"];
  const Mode *mode = std::ranges::find_if(
      kModes, [&](const Mode &mode) { return mode.code == code && mode.from == source.type; });
  if (type == I4 || relu > 2)
    return call.refuse(FindingKind::Incomplete, "is not modelled with ",
                       type == I4 ? "a result of 4 bits" : "a parametric ReLU");
  ElementType expected = mode == std::end(kModes) ? I1 : mode->to.value_or(source.type);
  if (unsignedOf(type) != unsignedOf(expected))
    return call.refuse(FindingKind::BadOperand, "cannot turn ", source.type, " into ", type,
                       " with the quantPre ", code);

  bool toRows = call["toRows"], splits = call["splitsChannels"];
  uint64_t batch = toRows ? call.read(Setting::Matrices) : 1;
  int64_t matrices = fieldOf(batch, 0, 16), stride = call["dstStride"];
  int64_t m = call.atMost("mSize", toRows ? 8192 : 65535), n = call.atMost("nSize", kMaxSize);
  if (splits && (toRows || type != F32 || n % 8))
    return call.refuse(FindingKind::BadOperand,
                       "can split channels only of f32 in fractals, with an nSize that 8 divides");
  if (!matrices || !m || !n)
    return;

  constexpr int64_t kFractalSums = kFractalRows * kFractalRows;
  Columns from = {source,
                  {matrices, fieldOf(batch, 16, 16) * kFractalSums},
                  m,
                  kFractalRows,
                  call["srcStride"] * kFractalRows};
  Region target = call.at("dst", type);
  // Fractals of bytes merge in pairs, and an odd one stays as it is.
  int64_t width = splits ? kFractalRows / 2 : std::max<int64_t>(kFractalRows, perBlock(type));
  Columns to = {target, {matrices, fieldOf(batch, 32, 16)}, m, width, stride * perBlock(type)};
  if (toRows ? m > 1 && stride < n : n > width && to.across < m * width)
    call.refuse(FindingKind::Overlap, "writes its ", toRows ? "rows" : "columns of fractals",
                " over each other: it has ", m, " by ", n, " elements, but a dstStride of ",
                stride);

  Arithmetic arithmetic = {Rearrangement(), {}, {from.matrix(n, kFractalRows)}};
  if (toRows) {
    arithmetic.result = matrixOf(shaped(target, {to.matrices, {m, stride}, {n, 1}}));
    arithmetic.result.rows *= m;
    arithmetic.result.columns = n;
  } else {
    arithmetic.result = to.matrix(n, std::min(width, alignUp(n % width, kFractalRows)));
  }
  if (relu || mode->scales != Mode::None)
    arithmetic.what =
        Quantization{relu == 0   ? std::nullopt
                     : relu == 1 ? std::optional(0.0f)
                                 : std::bit_cast<float>(uint32_t(call.read(Setting::LeakySlope)))};
  if (mode->scales != Mode::None)
    arithmetic.sources.push_back(scalesOf(call, mode->scales, n));

  Work work = {Pipe::FIX};
  call.compute(work, std::move(arithmetic),
               combineWith(work, atomicByControl(call.d, target), type));
  int64_t units = call["unitFlag"] ? call.d.target.capacity(Space::L0C) / kUnitFlagBytes : 0;
  issueWithUnitFlags(call, std::move(work), unitsOf(from, n, units));
}

void setFixpipeTables(Call &call) {
  int64_t value = call["value"];
  call.d.add(Assignment{registerOf(Setting::FixpipeTables), ~uint64_t(0), value});
  // The top bit empties every unit flag.
  call.d.add(value < 0,
             UnitFlags{UnitFlags::Update, Pipe::FIX, false,
                       Region::bytes(Space::L0C, 0, call.d.target.capacity(Space::L0C))});
}

} // namespace hivm::sem::cce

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

/// The formats of two factors that are small floats of one width, which may differ otherwise.
static std::optional<std::pair<Format, Format>> smallFloatsOf(Call &call) {
  auto formatOf = [&](std::string_view name) {
    Format format = uint8_t(call[name]);
    return format == F8E4M3 && call.read(Setting::Control) & kMultipliesHiFloat8 ? Format::kHiFloat8
                                                                                 : format;
  };
  Format a = formatOf("aFormat"), b = formatOf("bFormat");
  if (!call.loadsWindows() || !a.isSmall() || !a.isFloat() || !b.isFloat() || a.bits() != b.bits())
    return std::nullopt;
  return std::pair(a, b);
}

/// One for each 32 of the `k` columns of a factor. A block has two for each of 16 rows.
static Matrix scalesOfFactor(const Region &start, int64_t rows, int64_t k) {
  int64_t pairs = countOf(k, 64), height = std::min<int64_t>(rows, kFractalRows);
  return {
      U8,
      rows,
      2 * pairs,
      {{shaped(start,
               {{rows / height, pairs * kBlockBytes}, {pairs, kBlockBytes}, {height, 2}, {2, 1}}),
        shaped({},
               {{rows / height, height * 2 * pairs}, {pairs, 2}, {height, 2 * pairs}, {2, 1}})}}};
}

void multiply(Call &call, ElementType type, Factors factors) {
  bool isSparse = factors == Factors::Sparse, isScaled = factors == Factors::Scaled;
  if ((isSparse || type == I4) && call.refusesOlderForm())
    return;
  std::optional<std::pair<Format, Format>> formats = smallFloatsOf(call);
  int64_t m = call.atMost("m", kMaxSize), k = call.atMost("k", kMaxSize);
  int64_t n = alignUp(call.atMost("n", kMaxSize), kFractalRows);
  ElementType sum = isFloat(type) || formats ? F32 : I32;
  if (formats)
    type = formats->first.bits() == 4 ? I4 : U8;
  else if (isScaled || (type != F16 && type != BF16 && type != F32 && type != I8 && type != I4))
    return call.refuse(FindingKind::BadOperand, "cannot multiply ", Format(call["aFormat"]).name());
  else if (type != I4 && call.typeOf("b") != type)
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
  // Where L0A holds columns, `alignsK` means instead that one row lies in fractals like any others.
  bool isVector = m == 1 && !isSparse && !(call.loadsWindows() && call["alignsK"]);
  int64_t rows = isVector ? 1 : alignUp(m, kFractalRows), width = perBlock(type);
  int64_t depthUnit = isSparse ? 2 * width : call["alignsK"] ? kFractalRows : 1;
  Region a = call.at("a", type), c = call.at("c");
  Matrix sums = Fractals::byColumns(c, rows, kFractalRows).matrix(rows, n);
  bool roundsToHF32 = type == F32 && call.read(Setting::Control) & kHF32;
  Arithmetic product = {
      MatrixProduct{roundsToHF32, isSparse, formats, isScaled},
      sums,
      {isVector              ? matrixOf(shaped(a, {{1, 0}, {k, 1}}))
       : call.loadsWindows() ? Fractals::byColumns(a, rows, width).matrix(rows, k)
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
  if (isScaled) {
    product.sources.push_back(
        isVector ? matrixOf(shaped(call.at("aScales"), {{1, 0}, {countOf(k, 32), 1}}))
                 : scalesOfFactor(call.at("aScales"), rows, k));
    product.sources.push_back(scalesOfFactor(call.at("bScales"), n, k));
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
  /// The small float that its bytes hold.
  std::optional<Format> format = {};
};

constexpr Mode kModes[] = {{0, F32, {}, Mode::None},
                           {0, I32, {}, Mode::None},
                           {1, F32, F16, Mode::None},
                           {16, F32, BF16, Mode::None},
                           {8, I32, U8, Mode::ByColumn},
                           {9, I32, U8, Mode::One},
                           {10, I32, F16, Mode::ByColumn},
                           {11, I32, F16, Mode::One},
                           {23, F32, U8, Mode::ByColumn},
                           {24, F32, U8, Mode::One},
                           // Only a cube that loads windows has the rest.
                           {2, F32, U8, Mode::ByColumn, Format::kHiFloat8},
                           {3, F32, U8, Mode::One, Format::kHiFloat8},
                           {4, F32, U8, Mode::ByColumn, Format::kHiFloat8},
                           {5, F32, U8, Mode::One, Format::kHiFloat8},
                           {12, F32, U8, Mode::ByColumn, F8E4M3},
                           {13, F32, U8, Mode::One, F8E4M3},
                           {14, F32, F32, Mode::ByColumn},
                           {15, F32, F32, Mode::One},
                           {31, F32, F16, Mode::ByColumn},
                           {32, F32, F16, Mode::One},
                           {33, F32, BF16, Mode::ByColumn},
                           {34, F32, BF16, Mode::One},
                           {35, I32, BF16, Mode::ByColumn},
                           {36, I32, BF16, Mode::One}};
constexpr size_t kNumOlderModes = 10;

/// Matrices of `rows`, stored as columns of `width` that lie `across` elements apart.
struct Columns {
  Region start;
  Dimension matrices;
  int64_t rows, width, across;

  /// The elements between two rows of a whole column, and of the last if that is narrower.
  int64_t pitch = width, pitchOfLast = pitch;

  /// Adds its first `columns` to `matrix`, from element `at` of each `height` rows on.
  void addTo(Matrix &matrix, int64_t columns, int64_t height, int64_t at = 0) const {
    auto add = [&](int64_t first, int64_t count, int64_t taken, int64_t down) {
      if (count && taken)
        matrix.parts.push_back(
            {shaped(start, {matrices, {count, across}, {rows, down}, {taken, 1}}, first * across),
             shaped({},
                    {{matrices.size, height * matrix.columns},
                     {count, width},
                     {rows, matrix.columns},
                     {taken, 1}},
                    at + first * width)});
    };
    add(0, columns / width, width, pitch);
    add(columns / width, 1, columns % width, pitchOfLast);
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

/// Null after a fault.
const Mode *modeOf(Call &call, ElementType type) {
  std::span modes(kModes, call.loadsWindows() ? std::size(kModes) : kNumOlderModes);
  ElementType from = call.typeOf("src");
  int64_t code = call["quantPre"];
  auto mode = std::ranges::find_if(
      modes, [&](const Mode &mode) { return mode.code == code && mode.from == from; });
  auto isSet = [&](std::string_view name) { return call.optional(name) != 0; };
  constexpr std::string_view kLacking[] = {"clipsPre",    "quantPost",    "reluPost",  "clipsPost",
                                           "elementwise", "padsChannels", "broadcasts"};
  if (type == I4 || call["reluPre"] > 2)
    call.refuse(FindingKind::Incomplete, "is not modelled with ",
                type == I4 ? "a result of 4 bits" : "a parametric ReLU");
  else if (from == I32 && type == I16 && code)
    call.refuse(FindingKind::Incomplete, "is not modelled with a shift into 16 bits");
  else if (const auto *name = std::ranges::find_if(kLacking, isSet); name != std::end(kLacking))
    call.refuse(FindingKind::Incomplete, "is not modelled with its ", *name, " set");
  else if (mode == modes.end() || unsignedOf(type) != unsignedOf(mode->to.value_or(from)))
    call.refuse(FindingKind::BadOperand, "cannot turn ", from, " into ", type,
                " with the quantPre ", code);
  else
    return &*mode;
  return nullptr;
}

/// How `m` by `n` results lie at the destination.
Columns layoutOf(Call &call, const Region &target, Dimension matrices, int64_t m, int64_t n) {
  int64_t stride = call["dstStride"], block = perBlock(target.type);
  bool toRows = call["toRows"], toColumns = call.optional("toColumns");
  // Fractals of bytes merge in pairs, and an odd one stays as it is.
  int64_t width =
      call["splitsChannels"] ? kFractalRows / 2 : std::max<int64_t>(kFractalRows, block);
  Columns to = toRows      ? Columns{target, matrices, m, n, 0, stride}
               : toColumns ? Columns{target, matrices, m, 1, stride}
                           : Columns{target,
                                     matrices,
                                     m,
                                     width,
                                     stride * (call.loadsWindows() ? 1 : block),
                                     width,
                                     std::min(width, alignUp(n % width, kFractalRows))};
  if (toRows ? m > 1 && stride < n : n > to.width && to.across < m * to.width)
    call.refuse(FindingKind::Overlap, "writes its ",
                toRows      ? "rows"
                : toColumns ? "columns"
                            : "columns of fractals",
                " over each other: it has ", m, " by ", n, " elements, but a dstStride of ",
                stride);
  return to;
}

} // namespace

void fixpipe(Call &call, ElementType type) {
  if (!call.has("toColumns") && call.refusesOlderForm())
    return;
  const Mode *mode = modeOf(call, type);
  if (!mode)
    return;

  bool toRows = call["toRows"], toColumns = call.optional("toColumns");
  uint64_t batch = toRows || toColumns ? call.read(Setting::Matrices) : 1;
  int64_t matrices = fieldOf(batch, 0, 16), relu = call["reluPre"];
  int64_t m = call.atMost("mSize", toRows ? 8192 : 65535), n = call.atMost("nSize", kMaxSize);
  if (call["splitsChannels"] && (toRows || toColumns || type != F32 || n % 8))
    return call.refuse(FindingKind::BadOperand,
                       "can split channels only of f32 in fractals, with an nSize that 8 divides");
  // Each of the two vector cores may get half of the rows, or of the columns.
  int64_t halves = call.has("halves") ? call.atMost("halves", 2) : 0;
  int64_t rows = halves == 1 ? m / 2 : m, columns = halves == 2 ? n / 2 : n;
  if (halves == 1 ? m % 2 : halves == 2 && n % (2 * kFractalRows))
    return call.refuse(FindingKind::BadOperand,
                       "can share out only an even mSize, or an nSize "
                       "that 32 divides, but has ",
                       m, " by ", n, " elements");
  if (!matrices || !m || !n)
    return;

  int64_t batchUnit = call.loadsWindows() ? kFractalRows : kFractalRows * kFractalRows;
  int64_t rowStep = toColumns ? fieldOf(call.read(Setting::ChannelStride), 48, 16) : 1;
  Columns from = {call.at("src"),
                  {matrices, fieldOf(batch, 16, 16) * batchUnit},
                  m,
                  kFractalRows,
                  call["srcStride"] * kFractalRows,
                  rowStep * kFractalRows};
  Region target = call.at("dst", type);
  Columns to = layoutOf(call, target, {matrices, fieldOf(batch, 32, 32)}, rows, columns);
  Arithmetic arithmetic = {
      Rearrangement(), {type, matrices * m, n}, {{from.start.type, matrices * m, n}}};
  from.addTo(arithmetic.sources.front(), n, m);
  for (int half = 0; half <= (halves != 0); ++half) {
    to.start.subBlock = halves ? half : call.optional("subBlock");
    to.addTo(arithmetic.result, columns, m, half * (halves == 1 ? rows * n : columns));
  }
  if (relu || mode->scales != Mode::None)
    arithmetic.what =
        Quantization{relu == 0   ? std::nullopt
                     : relu == 1 ? std::optional(0.0f)
                                 : std::bit_cast<float>(uint32_t(call.read(Setting::LeakySlope))),
                     mode->format};
  if (mode->scales != Mode::None)
    arithmetic.sources.push_back(scalesOf(call, mode->scales, n));

  Work work = {Pipe::FIX};
  work.differsBySubBlock = target.space == Space::UB;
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

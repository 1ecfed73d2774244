// The builtins that copy bursts of bytes between memories.

#include "../Ops/Transfers.h"
#include "Descriptions.h"

namespace hivm::sem::cce {

using enum ElementType;

constexpr int64_t kMaxBursts = 4095, kMaxBurstBytes = (1 << 21) - 1,
                  kMaxStride = (int64_t(1) << 40) - 1;

namespace {
/// The two loops that repeat a whole copy, outermost first. Their strides are in bytes.
struct Loops {
  std::array<Dimension, 2> inGM = {{{1, 0}, {1, 0}}}, onChip = inGM;

  Region around(const Region &start, std::initializer_list<Dimension> inner,
                int64_t offset = 0) const {
    Region looped = start;
    for (auto [size, stride] : start.space == Space::GM ? inGM : onChip)
      if (size != 1)
        looped = shaped(looped, {{size, stride * 8 / start.bits()}});
    return shaped(looped, inner, offset);
  }
};
} // namespace

static Loops loopsOf(Call &call, Setting sizes, Setting firstStrides) {
  Loops loops;
  for (int inner = 0; inner < 2; ++inner) {
    int64_t size = fieldOf(call.read(sizes), 21 * inner, 21);
    uint64_t strides = size > 1 ? call.read(firstStrides + inner) : 0;
    loops.inGM[1 - inner] = {size, fieldOf(strides, 0, 40)};
    loops.onChip[1 - inner] = {size, fieldOf(strides, 40, 21)};
    if (fieldOf(strides, 40, 21) % kBlockBytes)
      call.refuse(FindingKind::Misaligned, "needs the stride of its loop ", inner + 1,
                  " on chip to be a multiple of ", kBlockBytes, ", but it is ",
                  fieldOf(strides, 40, 21));
  }
  return loops;
}

/// Fills the regions, which have one type, with the value in a register.
static void pad(Call &call, Work &work, std::span<const Region> regions, Setting value) {
  if (regions.empty())
    return;
  ElementType type = regions.front().type;
  Matrix padding = {type};
  for (const Region &stored : regions) {
    call.d.touch(work, stored, AccessKind::Write, Role::Fill);
    padding.parts.push_back({stored});
  }
  work.arithmetic = std::make_shared<Arithmetic>(
      Arithmetic{Lanewise{{}, type}, std::move(padding), {constant(type, call.read(value))}});
}

/// Bytes move as bytes, so that garbage stays where it is. An atomic write needs their type.
static void copyBursts(Call &call, int64_t bursts, int64_t bytes, int64_t toPitch,
                       int64_t fromPitch, const Loops &loops = {}) {
  Region to = call.at("dst"), from = call.at("src");
  Work work = {*copyPipe(from.space, to.space)};
  std::optional<ElementType> atomicType =
      to.space == Space::GM ? call.d.control().atomicType() : std::nullopt;
  // A pointer to bytes says nothing of what they hold.
  ElementType type = !atomicType ? U8 : unsignedOf(to.type) == U8 ? *atomicType : to.type;
  int64_t size = bitWidth(type) / 8;
  if (bytes % size || (bursts > 1 && toPitch % size))
    return call.refuse(FindingKind::BadOperand, "writes ", type,
                       " atomically, but its bursts are not whole elements");
  to = loops.around(to.as(type), {{bursts, toPitch / size}, {bytes / size, 1}});
  from = loops.around(from.as(type), {{bursts, fromPitch / size}, {bytes / size, 1}});
  call.move(work, to, from);
  work.touches.back().kind = combineWith(work, atomicByControl(call.d, to), type);
  work.limitsOverlap = work.pipe == Pipe::V;
  call.issue(std::move(work));
}

void copyBlocks(Call &call) {
  if (call.optional("padMode"))
    return call.refuse(FindingKind::Incomplete, "has a padMode, which is not modelled");
  int64_t bytes = call["lenBurst"] * kBlockBytes;
  if (call.has("srcStride"))
    return copyBursts(call, call["nBurst"], bytes, call["dstStride"] * kBlockBytes,
                      call["srcStride"] * kBlockBytes);
  copyBursts(call, call.atMost("nBurst", kMaxBursts), bytes, bytes + call["dstGap"] * kBlockBytes,
             bytes + call["srcGap"] * kBlockBytes);
}

void copyToTable(Call &call) {
  bool isBias = call.has("convControl"), isBrain = call.typeOf("src") == BF16;
  bool widens = call.optional("convControl") || (isBias && isBrain);
  int64_t unit = (isBias ? 64 : 128) / (call.loadsWindows() ? 2 : 1);
  int64_t bursts = call.atMost("nBurst", kMaxBursts);
  ElementType fromType = !widens ? U8 : isBrain ? BF16 : F16, toType = widens ? F32 : U8;
  int64_t fromSize = bitWidth(fromType) / 8, toSize = bitWidth(toType) / 8;
  int64_t count = call["lenBurst"] * unit / fromSize;
  call.aligns("dst", std::max<int64_t>(unit, 64));

  Work work = {isBias ? Pipe::MTE1 : Pipe::FIX};
  if (isBias)
    work.effort = {Effort::IntoBias, bursts * count * toSize};
  call.move(work,
            shaped(call.at("dst", toType),
                   {{bursts, count + call["dstGap"] * unit / toSize}, {count, 1}}),
            shaped(call.at("src", fromType),
                   {{bursts, count + call["srcGap"] * kBlockBytes / fromSize}, {count, 1}}));
  call.issue(std::move(work));
}

/// Of the forms with a stride: one in UB has to keep the bursts aligned, or else pack them.
static bool refusesStride(Call &call, std::string_view name, int64_t bursts, int64_t bytes) {
  int64_t stride = call[name];
  bool isWrong = bursts > 1 && stride != bytes && stride % kBlockBytes;
  if (isWrong)
    call.refuse(FindingKind::Misaligned, "needs its ", name,
                " to be its lenBurst or a multiple of ", kBlockBytes, ", but it is ", stride);
  return isWrong;
}

void storeBytes(Call &call) {
  int64_t bursts = call.atMost("nBurst", kMaxBursts);
  int64_t bytes = call.atMost("lenBurst", kMaxBurstBytes);
  if (call.has("srcGap"))
    copyBursts(call, bursts, bytes, bytes + call["dstGap"],
               alignUp(bytes, kBlockBytes) + call["srcGap"] * kBlockBytes);
  else if (!refusesStride(call, "srcStride", bursts, bytes))
    copyBursts(call, bursts, bytes, call["dstStride"], call["srcStride"],
               loopsOf(call, Setting::StoreLoops, Setting::StoreStrides));
}

void loadBytes(Call &call, ElementType type) {
  int64_t size = bitWidth(type) / 8, bursts = call.atMost("nBurst", kMaxBursts);
  int64_t bytes = call.atMost("lenBurst", kMaxBurstBytes);
  int64_t left = call.atMost("leftPadding", perBlock(type)) * size;
  int64_t right = call.atMost("rightPadding", perBlock(type)) * size;
  if (!bursts || !bytes)
    return;
  if (bytes % size)
    return call.refuse(FindingKind::BadOperand, "needs its lenBurst to be a multiple of ", size,
                       ", the size of an element, but it is ", bytes);
  bool hasGaps = call.has("srcGap");
  if (!hasGaps && refusesStride(call, "dstStride", bursts, bytes))
    return;
  Region to = call.at("dst", U8), from = call.at("src", U8);
  bool toL1 = to.space == Space::L1;
  Loops loops = hasGaps ? Loops()
                : toL1  ? loopsOf(call, Setting::L1Loops, Setting::L1Strides)
                        : loopsOf(call, Setting::LoadLoops, Setting::LoadStrides);

  int64_t fromPitch = hasGaps ? bytes + call["srcGap"] : call["srcStride"];
  // Packed bursts are padded as one.
  bool isPacked = !hasGaps && call["dstStride"] == bytes;
  if (isPacked)
    left = right = 0;
  int64_t rows = isPacked ? 1 : bursts, end = left + (isPacked ? bursts * bytes : bytes);
  int64_t width = alignUp(end + right, kBlockBytes);
  int64_t toPitch = hasGaps ? width + call["dstGap"] * kBlockBytes : call["dstStride"];

  Work work = {Pipe::MTE2};
  call.move(work, loops.around(to, {{bursts, toPitch}, {bytes, 1}}, left),
            loops.around(from, {{bursts, fromPitch}, {bytes, 1}}));
  if (width == end && !left)
    return call.issue(std::move(work));

  if (left || right || call.optional("padsWithConstant")) {
    auto side = [&](int64_t first, int64_t count) {
      return loops.around(to.as(type), {{rows, toPitch / size}, {count / size, 1}}, first / size);
    };
    pad(call, work, std::array{side(0, left), side(end, width - end)},
        toL1 ? Setting::L1Padding : Setting::CopyPadding);
  } else {
    // With no padding asked for, the first element of a burst fills its last block.
    int64_t count = (width - end) / size;
    Region tail = loops.around(to, {{rows, toPitch}, {count, size}, {size, 1}}, end);
    call.d.write(work, tail);
    call.d.move(work, tail, loops.around(from, {{rows, fromPitch}, {count, 0}, {size, 1}}));
  }
  call.issue(std::move(work));
}

namespace {
/// Matrices in GM, and where their blocks go in L1. Strides are in elements.
struct Fractalizing {
  ElementType type;
  int64_t rows, columns;
  /// Of a block.
  int64_t width;
  Dimension toMatrices, fromMatrices;
  int64_t toBlock, toRow, fromRow, fromColumn;
};
} // namespace

static void fractalize(Call &call, const Fractalizing &f) {
  if (f.columns > f.width && f.toRow == f.width && f.toBlock < f.rows * f.width)
    call.refuse(FindingKind::Overlap, "writes its columns of blocks over each other: it has ",
                f.rows, " rows, but a dstNzC0Stride of ", f.toBlock / f.width);

  Work work = {Pipe::MTE2};
  auto target = [&](int64_t block, int64_t blocks, int64_t first, int64_t count) {
    return shaped(call.at("dst", f.type),
                  {f.toMatrices, {blocks, f.toBlock}, {f.rows, f.toRow}, {count, 1}},
                  block * f.toBlock + first);
  };
  auto copy = [&](int64_t block, int64_t blocks, int64_t count) {
    int64_t fromBlock = f.width * f.fromColumn;
    call.move(
        work, target(block, blocks, 0, count),
        shaped(call.at("src", f.type),
               {f.fromMatrices, {blocks, fromBlock}, {f.rows, f.fromRow}, {count, f.fromColumn}},
               block * fromBlock));
  };
  int64_t whole = f.columns / f.width, rest = f.columns % f.width;
  copy(0, whole, f.width);
  if (rest) {
    copy(whole, 1, rest);
    call.d.fill(work, target(whole, 1, rest, f.width - rest), Region::zero(f.type));
  }
  call.issue(std::move(work));
}

void copyToFractals(Call &call, ElementType type) {
  constexpr int64_t kMaxRows = 16384;
  int64_t matrices = call.atMost("ndNum", kMaxBursts), rows = call.atMost("nValue", kMaxRows);
  int64_t columns = call["dValue"], width = perBlock(type), pitch = call["srcDValue"];
  if (!matrices || !rows || !columns)
    return;
  int64_t blockStride = call.atMost("dstNzC0Stride", kMaxRows) * width;
  int64_t rowStride = call.atMost("dstNzNStride", kMaxRows) * width;
  if (!pitch && rows > 1)
    call.refuse(
        FindingKind::BadOperand,
        "needs a srcDValue from 1 to 65535, but is given 0, as a multiple of 65536 becomes");
  fractalize(call, {type,
                    rows,
                    columns,
                    width,
                    {matrices, call["dstNzMatrixStride"]},
                    {matrices, call["srcNdMatrixStride"]},
                    blockStride,
                    rowStride,
                    pitch,
                    1});
}

void copyMatrices(Call &call, bool isTransposed) {
  constexpr int64_t kFewChannels = 4;
  ElementType type = bitsOf(call.typeOf("dst"));
  uint64_t strides = call.read(Setting::FractalStrides);
  int64_t size = bitWidth(type) / 8, block = perBlock(type), matrices = fieldOf(strides, 0, 16);
  int64_t rows = call["nValue"], columns = call.atMost("dValue", kMaxBurstBytes);
  int64_t pitch = call.atMost("srcStride", kMaxStride) / size;
  if (!matrices || !rows || !columns)
    return;
  bool isNarrow = call["hasFewChannels"] && columns <= kFewChannels;
  int64_t fromMatrix = matrices > 1 ? call.atMost("srcMatrixStride", kMaxStride) / size : 0;
  fractalize(call, {type,
                    rows,
                    columns,
                    isNarrow ? kFewChannels : block,
                    {matrices, fieldOf(strides, 48, 16) * block},
                    {matrices, fromMatrix},
                    fieldOf(strides, 32, 16) * block,
                    isNarrow ? kFewChannels : fieldOf(strides, 16, 16) * block,
                    isTransposed ? 1 : pitch,
                    isTransposed ? pitch : 1});
}

void copyToVectorCore(Call &call) {
  int64_t bursts = call.atMost("nBurst", kMaxBursts), bytes = call["lenBurst"] * kBlockBytes;
  auto burstsOf = [&](std::string_view pointer, std::string_view gap) {
    return shaped(call.at(pointer, U8), {{bursts, bytes + call[gap] * kBlockBytes}, {bytes, 1}});
  };
  Region to = burstsOf("dst", "dstGap");
  to.subBlock = call["subBlock"];
  Work work = {Pipe::MTE1};
  work.differsBySubBlock = true;
  call.move(work, to, burstsOf("src", "srcGap"));
  call.issue(std::move(work));
}

void copyDimensions(Call &call, ElementType type) {
  constexpr int kRank = 5;
  // In each dimension an element lies before the data, in it or after it. Each choice is a box.
  struct Box {
    Region to, from;
    bool isPadding;
  };
  std::vector<Box> boxes = {{call.at("dst", type), call.at("src", type), false}};
  uint64_t paddings = call.read(Setting::DimensionPadding);
  for (int d = kRank - 1; d >= 0; --d) {
    uint64_t strides = call.read(Setting::DimensionStrides + d);
    int64_t toStride = fieldOf(strides, 0, 20), fromStride = fieldOf(strides, 20, 40);
    int64_t size = call.atMost(cat("size", d), (1 << 20) - 1);
    int64_t before = d ? fieldOf(paddings, 16 * d - 16, 8) : call["leftPadding"];
    int64_t after = d ? fieldOf(paddings, 16 * d - 8, 8) : call["rightPadding"];
    if (!size)
      return;
    for (const Box &outer : std::exchange(boxes, {})) {
      auto add = [&](int64_t first, int64_t count, int64_t source, bool isPadding) {
        if (count)
          boxes.push_back(
              {shaped(outer.to, {{count, toStride}}, first * toStride),
               shaped(outer.from, {{count, isPadding ? 0 : fromStride}}, source * fromStride),
               outer.isPadding || isPadding});
      };
      add(0, before, 0, true);
      add(before, size, 0, false);
      add(before + size, after, size - 1, true);
    }
  }

  Work work = {Pipe::MTE2};
  std::vector<Region> padding;
  for (const auto &[to, from, isPadding] : boxes) {
    if (isPadding && call["padsWithConstant"])
      padding.push_back(to);
    else
      call.move(work, to, from);
  }
  pad(call, work, padding, Setting::DimensionPadValue);
  call.issue(std::move(work));
}

} // namespace hivm::sem::cce

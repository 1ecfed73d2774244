// The builtins that copy bursts of bytes between memories.

#include "../Ops/Transfers.h"
#include "Descriptions.h"

namespace hivm::sem::cce {

using enum ElementType;

constexpr int64_t kMaxBursts = 4095, kMaxBurstBytes = (1 << 21) - 1;

/// Bytes move as bytes, so that garbage stays where it is. An atomic write needs their type.
static void copyBursts(Call &call, int64_t bursts, int64_t bytes, int64_t toPitch,
                       int64_t fromPitch) {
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
  to = shaped(to.as(type), {{bursts, toPitch / size}, {bytes / size, 1}});
  from = shaped(from.as(type), {{bursts, fromPitch / size}, {bytes / size, 1}});
  call.move(work, to, from);
  work.touches.back().kind = combineWith(work, atomicByControl(call.d, to), type);
  work.limitsOverlap = work.pipe == Pipe::V;
  call.issue(std::move(work));
}

void copyBlocks(Call &call) {
  if (call.optional("padMode"))
    return call.refuse(FindingKind::Incomplete, "has a padMode, which is not modelled");
  int64_t bytes = call["lenBurst"] * kBlockBytes;
  copyBursts(call, call.atMost("nBurst", kMaxBursts), bytes, bytes + call["dstGap"] * kBlockBytes,
             bytes + call["srcGap"] * kBlockBytes);
}

void copyToTable(Call &call) {
  bool isBias = call.has("convControl"), widens = call.optional("convControl");
  int64_t unit = isBias ? 64 : 128, bursts = call.atMost("nBurst", kMaxBursts);
  ElementType fromType = widens ? F16 : U8, toType = widens ? F32 : U8;
  int64_t fromSize = bitWidth(fromType) / 8, toSize = bitWidth(toType) / 8;
  int64_t count = call["lenBurst"] * unit / fromSize;
  call.aligns("dst", unit);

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

static bool refusesLoops(Call &call, Setting loops) {
  bool isLooping = call.has("srcStride") && call.read(loops) != initialValueOf(loops);
  if (isLooping)
    call.refuse(FindingKind::Incomplete, "has loop sizes set, which are not modelled");
  return isLooping;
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
  else if (!refusesLoops(call, Setting::StoreLoops) &&
           !refusesStride(call, "srcStride", bursts, bytes))
    copyBursts(call, bursts, bytes, call["dstStride"], call["srcStride"]);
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
  if (!hasGaps &&
      (refusesLoops(call, Setting::LoadLoops) || refusesStride(call, "dstStride", bursts, bytes)))
    return;

  int64_t fromPitch = hasGaps ? bytes + call["srcGap"] : call["srcStride"];
  // Packed bursts are padded as one.
  bool isPacked = !hasGaps && call["dstStride"] == bytes;
  if (isPacked)
    left = right = 0;
  int64_t rows = isPacked ? 1 : bursts, end = left + (isPacked ? bursts * bytes : bytes);
  int64_t width = alignUp(end + right, kBlockBytes);
  int64_t toPitch = hasGaps ? width + call["dstGap"] * kBlockBytes : call["dstStride"];

  Work work = {Pipe::MTE2};
  Region to = call.at("dst", U8), from = call.at("src", U8);
  call.move(work, shaped(to, {{bursts, toPitch}, {bytes, 1}}, left),
            shaped(from, {{bursts, fromPitch}, {bytes, 1}}));
  if (width == end && !left)
    return call.issue(std::move(work));

  if (left || right || call.optional("padsWithConstant")) {
    Matrix padding = {type};
    for (auto [first, count] : {std::pair<int64_t, int64_t>(0, left), {end, width - end}}) {
      Region stored =
          shaped(to.as(type), {{rows, toPitch / size}, {count / size, 1}}, first / size);
      call.d.touch(work, stored, AccessKind::Write, Role::Fill);
      padding.parts.push_back({stored});
    }
    work.arithmetic = std::make_shared<Arithmetic>(Arithmetic{
        Lanewise{{}, type}, std::move(padding), {constant(type, call.read(Setting::CopyPadding))}});
  } else {
    // With no padding asked for, the first element of a burst fills its last block.
    int64_t count = (width - end) / size;
    Region tail = shaped(to, {{rows, toPitch}, {count, size}, {size, 1}}, end);
    call.d.write(work, tail);
    call.d.move(work, tail, shaped(from, {{rows, fromPitch}, {count, 0}, {size, 1}}));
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
  if (columns > width && rowStride == width && blockStride < rows * width)
    call.refuse(FindingKind::Overlap, "writes its columns of blocks over each other: it has ", rows,
                " rows, but a dstNzC0Stride of ", blockStride / width);

  Work work = {Pipe::MTE2};
  Dimension toMatrix = {matrices, call["dstNzMatrixStride"]};
  Dimension fromMatrix = {matrices, call["srcNdMatrixStride"]};
  auto target = [&](int64_t block, int64_t blocks, int64_t first, int64_t count) {
    return shaped(call.at("dst", type),
                  {toMatrix, {blocks, blockStride}, {rows, rowStride}, {count, 1}},
                  block * blockStride + first);
  };
  auto copy = [&](int64_t block, int64_t blocks, int64_t count) {
    call.move(work, target(block, blocks, 0, count),
              shaped(call.at("src", type), {fromMatrix, {blocks, width}, {rows, pitch}, {count, 1}},
                     block * width));
  };
  int64_t whole = columns / width, rest = columns % width;
  copy(0, whole, width);
  if (rest) {
    copy(whole, 1, rest);
    call.d.fill(work, target(whole, 1, rest, width - rest), Region::zero(type));
  }
  call.issue(std::move(work));
}

} // namespace hivm::sem::cce

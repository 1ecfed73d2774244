// Records the actions of a description.

#include "Describer.h"

#include <algorithm>

namespace hivm::sem {

Region Describer::operand(unsigned index) {
  const Spelling::Operand &spelled = meaning.operands[index];
  Region region = {.operand = index, .isScalar = !spelled.rank, .type = spelled.type};
  if (region.isScalar)
    return region;
  region.space = operands.space(index);
  region.rank = *spelled.rank;
  for (unsigned d = 0; d < region.rank; ++d) {
    region.sizes[d] = operands.size(index, d);
    region.strides[d] = operands.stride(index, d);
  }
  return region;
}

Int Describer::bitsPast(const Region &region, int64_t bytes) {
  int64_t unit = 8 * bytes;
  Int bits = region.offset * region.bits();
  if (region.operand != Region::kNoOperand && !region.isScalar)
    bits += operands.baseModulo(region.operand, unit) + operands.offsetModulo(region.operand, unit);
  return bits % unit;
}

void Describer::usesScalarUnit(Int condition, Pipe pipe) {
  if (meaning.isBuiltin)
    return;
  add(condition, FlagAction{FlagAction::Use, pipe, Pipe::S, chip.library.ownEventId});
  add(condition, FlagAction{FlagAction::Use, Pipe::S, pipe, chip.library.ownEventId});
}

Touch &Describer::touch(Work &work, const Region &region, AccessKind kind, Role role) {
  return work.touches.emplace_back(Touch{region, kind, role});
}

void Describer::touch(Work &work, const Tile<Region> &tile, AccessKind kind, Role role) {
  if (role == Role::Data)
    work.tiles.push_back(tile);
  Int width = tile.blockWidth();
  size_t first = work.touches.size();
  if (tile.blocks.sizes[1].is(1) && tile.blocks.strides[1].is(width * tile.blocks.strides[3])) {
    touch(work, tile.blocks.slice(3, tile.firstColumn, tile.columns), kind, role);
  } else if (width.isNumber() && tile.firstColumn.isNumber() && tile.columns.isNumber()) {
    tile.forEachPiece([&](const auto &piece) { touch(work, piece.stored, kind, role); });
  } else {
    Int firstBlock = tile.firstColumn / width;
    Int count = ceilDiv(tile.firstColumn + tile.columns, width) - firstBlock;
    touch(work, tile.blocks.slice(1, firstBlock, count), kind, role).reach = Reach::AtMost;
  }
  if (first < work.touches.size() && tile.firstColumn.is(0))
    work.touches[first].aligned = Aligned::Start;
}

void Describer::move(Work &work, const Region &to, const Region &from) {
  if (operands.areNumbers())
    work.moves.push_back({to, from.broadcastTo(to)});
}

void Describer::fill(Work &work, const Region &region, const Region &value, Int condition,
                     Role role) {
  if (condition.is(0) || region.isEmpty().is(1))
    return;
  touch(work, region, AccessKind::Write, role).when = condition;
  if (operands.areNumbers())
    work.moves.push_back({region, value.broadcastTo(region), true});
}

static bool isInUB(const Work &work) {
  return std::ranges::none_of(work.touches, [](const Touch &touch) {
    return touch.reach >= Reach::Indexed || touch.mayLeaveChip;
  });
}

void Describer::finish(Work work) {
  for (unsigned index = 0; index < meaning.operands.size() && !meaning.isDeclared; ++index) {
    if (!meaning.operands[index].name.starts_with("temp_buffer"))
      continue;
    Touch &scratch = touch(work, operand(index), AccessKind::Write, Role::Incidental);
    scratch.aligned = isVectorRoutine() ? Aligned::Start : Aligned::Nothing;
  }
  std::erase_if(work.touches,
                [](const Touch &touch) { return touch.region.isScalar || touch.when.is(0); });
  // A builtin has rules of its own, and an op without a description gives nothing to go by.
  if (work.pipe == Pipe::V && !meaning.isBuiltin && !meaning.isDeclared && isInUB(work))
    work.limitsOverlap = 1;
  checkMemories(work);
  checkAlignment(work);
  add(std::move(work));
}

Int tame(Int size) { return size.isNumber() ? clamp(size, 0, int64_t(1) << 24) : size; }

Int isRegular(const Region &stored) {
  if (stored.rank < 4)
    return 1;
  unsigned rows = stored.rank - 2;
  return (stored.sizes[rows - 1] <= 1) |
         (stored.strides[rows - 1] == stored.sizes[rows] * stored.strides[rows]);
}

Tile<Region> tileOf(const Region &stored) {
  Region blocks = stored.rank % 2 ? stored : stored.expanded(0);
  for (unsigned d = 0; d < blocks.rank; ++d)
    blocks.sizes[d] = tame(blocks.sizes[d]);
  if (blocks.rank == 3) {
    blocks = blocks.expanded(1, 1, blocks.sizes[2] * blocks.strides[2]);
  } else {
    blocks.sizes[2] = tame(blocks.sizes[2] * blocks.sizes[3]);
    blocks.strides[2] = blocks.strides[3];
    blocks.sizes[3] = blocks.sizes[4];
    blocks.strides[3] = blocks.strides[4];
    blocks.rank = 4;
  }
  Int columns = tame(blocks.sizes[1] * blocks.sizes[3]);
  if (blocks.sizes[3].is(0))
    blocks.sizes[3] = 1;
  return {blocks, 0, columns};
}

} // namespace hivm::sem

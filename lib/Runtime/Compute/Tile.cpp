// Matrices in the cube's fractal layout, in which a matrix is a row of tall blocks of columns.

#include "Tile.h"

using namespace hivm;
using namespace hivm::rt;

/// Sizes are cut to this, which is beyond every buffer, so that arithmetic on them cannot wrap.
static int64_t bounded(int64_t size) { return std::clamp<int64_t>(size, 0, int64_t(1) << 44); }

Tile::Tile(const Array &stored) : blocks(stored.rank % 2 ? stored : stored.expanded(0)) {
  if (blocks.rank == 3) {
    blocks = blocks.expanded(1, 1, blocks.sizes[2] * blocks.strides[2]);
  } else {
    regular = blocks.sizes[2] <= 1 || blocks.strides[2] == blocks.sizes[3] * blocks.strides[3];
    blocks.sizes[2] = blocks.sizes[2] > 0 ? blocks.sizes[2] * bounded(blocks.sizes[3]) : 0;
    blocks.strides[2] = blocks.strides[3];
    blocks.sizes[3] = blocks.sizes[4];
    blocks.strides[3] = blocks.strides[4];
    blocks.rank = 4;
  }
  for (int64_t &size : std::span(blocks.sizes).first(4))
    size = bounded(size);
  numColumns = bounded(blocks.sizes[1] * blocks.sizes[3]);
  blocks.sizes[3] = std::max<int64_t>(blocks.sizes[3], 1);
}

Tile Tile::window(int64_t row, int64_t rows, int64_t column, int64_t columns) const {
  Tile result = *this;
  result.blocks = blocks.slice(2, row, bounded(rows));
  result.firstColumn += bounded(column);
  result.numColumns = bounded(columns);
  return result;
}

Array Tile::Piece::of(const Array &plain) const {
  int64_t width = stored.sizes[3];
  return plain.slice(2, column, width).expanded(1, stored.sizes[1], width * plain.strides[2]);
}

void Tile::read(Execution &run) const {
  forEachPiece([&](const Piece &piece) { run.read(piece.stored); });
  // Pieces that are each uniform may differ from one another.
  if (firstColumn % blockWidth() || (numColumns > blockWidth() && numColumns % blockWidth()))
    run.selectsElements();
}

void Tile::write(Execution &run, AccessKind kind) const {
  if (kind != AccessKind::Write && (firstColumn % blockWidth() || numColumns % blockWidth()))
    run.selectsElements();
  forEachPiece([&](const Piece &piece) { run.write(piece.stored, kind); });
}

Dense Tile::load(ElementType type) const {
  Dense result(type, {batch(), rows(), columns()});
  forEachPiece([&](const Piece &piece) { copy(piece.of(result), piece.stored); });
  return result;
}

Dense Tile::loadMarks() const {
  Dense result(ElementType::U8, {batch(), rows(), columns()});
  forEachPiece([&](const Piece &piece) { copy(piece.of(result), marksOf(piece.stored)); });
  return result;
}

void Tile::store(const Array &plain) const {
  forEachPiece([&](const Piece &piece) { copy(piece.stored, piece.of(plain)); });
}

void Tile::mark(Execution &run, const Array &marks) const {
  forEachPiece([&](const Piece &piece) { run.mark(piece.stored, piece.of(marks)); });
}

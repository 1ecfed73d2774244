// Loads and stores the matrices that a description names.

#pragma once

#include "Execution.h"

namespace hivm::rt {

struct BoundTile : sem::Tile<Array> {
  BoundTile(const sem::Tile<Array> &tile) : sem::Tile<Array>(tile) {}
  BoundTile(Execution &run, const sem::Tile<sem::Region> &described)
      : sem::Tile<Array>{run.bind(described.blocks), described.firstColumn.raw(),
                         described.columns.raw()} {}

  bool empty() const { return batch() <= 0 || rows() <= 0 || columns <= 0; }

  /// These are all in the plain form.
  Dense load(ElementType as) const {
    Dense result(as, {batch(), rows(), columns});
    forEachPiece([&](const Piece &piece) { copy(piece.of(result), piece.stored); });
    return result;
  }
  Dense loadMarks() const {
    Dense result(ElementType::U8, {batch(), rows(), columns});
    forEachPiece([&](const Piece &piece) { copy(piece.of(result), marksOf(piece.stored)); });
    return result;
  }
  void store(const Array &plain) const {
    forEachPiece([&](const Piece &piece) { copy(piece.stored, piece.of(plain)); });
  }
  void mark(Execution &run, const Array &marks) const {
    forEachPiece([&](const Piece &piece) { run.mark(piece.stored, piece.of(marks)); });
  }
};

} // namespace hivm::rt

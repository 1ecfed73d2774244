// Matrices in the cube's fractal layout, in which a matrix is a row of tall blocks of columns.

#pragma once

#include "hivm/Semantics/Reshaping.h"

namespace hivm::sem {

/// A rectangle of each matrix of a batch, over any `Reshaping`. Its plain form is an array
/// [batch, rows, columns].
template <typename Elements>
struct Tile {
  using Size = typename Elements::Size;

  /// [batch, blocks, rows, width].
  Elements blocks;
  Size firstColumn = 0, columns = 0;

  Size batch() const { return blocks.sizes[0]; }
  Size rows() const { return blocks.sizes[2]; }
  Size blockWidth() const { return blocks.sizes[3]; }
  ElementType type() const { return blocks.type; }

  Tile window(Size row, Size numRows, Size column, Size numColumns) const {
    return {blocks.slice(2, row, numRows), firstColumn + column, numColumns};
  }

  /// Columns that lie in whole blocks or in part of one, as [batch, blocks, rows, width].
  struct Piece {
    Elements stored;
    Size column;

    /// The same elements of the tile's plain form.
    Elements of(const Elements &plain) const {
      Size width = stored.sizes[3];
      return plain.slice(2, column, width).expanded(1, stored.sizes[1], width * plain.strides[2]);
    }
  };

  /// Visits at most three pieces, which together are the tile.
  void forEachPiece(auto visit) const {
    using std::min;
    Size width = blockWidth(), skipped = firstColumn % width;
    Size head = min(columns, (width - skipped) % width), whole = (columns - head) / width;
    auto piece = [&](Size column, Size count, Size within, Size taken) {
      if (!Int(count).is(0) && !Int(taken).is(0))
        visit(Piece{blocks.slice(1, (firstColumn + column) / width, count).slice(3, within, taken),
                    column});
    };
    piece(0, 1, skipped, head);
    piece(head, whole, 0, width);
    piece(head + whole * width, 1, 0, (columns - head) % width);
  }
};

} // namespace hivm::sem

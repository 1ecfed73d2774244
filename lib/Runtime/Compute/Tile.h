// Matrices in the cube's fractal layout, in which a matrix is a row of tall blocks of columns.

#pragma once

#include "Execution.h"

#include <algorithm>

namespace hivm::rt {

/// A rectangle of each matrix of a batch. Its plain form is an array [batch, rows, columns].
class Tile {
public:
  /// Takes [n1, m1, m0, n0], where element (r, c) is [c / n0, r / m0, r % m0, c % n0], or a plain
  /// [rows, columns]; either may have a batch in front. The tile is all of it.
  explicit Tile(const Array &stored);
  static bool takesRank(unsigned rank) { return rank >= 2 && rank <= 5; }
  /// The plain form of a matrix or a batch.
  static Array plain(const Array &array) { return array.rank == 2 ? array.expanded(0) : array; }

  /// False if the fractals of a block are not adjacent, which the cube cannot address.
  bool isRegular() const { return regular; }
  int64_t batch() const { return blocks.sizes[0]; }
  int64_t rows() const { return blocks.sizes[2]; }
  int64_t columns() const { return numColumns; }
  int64_t blockWidth() const { return blocks.sizes[3]; }
  ElementType type() const { return blocks.type; }

  /// It may reach past the stored view, as the hardware would.
  Tile window(int64_t row, int64_t rows, int64_t column, int64_t columns) const;

  void read(Execution &run) const;
  void write(Execution &run, AccessKind kind = AccessKind::Write) const;

  /// A buffer takes its memory on first use, which must come before threads share it.
  void allocate() const { blocks.bytes(); }
  Dense load(ElementType type) const;
  Dense loadMarks() const;
  void store(const Array &plain) const;
  void mark(Execution &run, const Array &marks) const;

  /// Columns that lie in whole blocks or in part of one, as [batch, blocks, rows, width].
  struct Piece {
    Array stored;
    int64_t column;

    /// The same elements of the tile's plain form.
    Array of(const Array &plain) const;
  };

  /// Visits at most three pieces, which together are the tile.
  void forEachPiece(auto visit) const {
    int64_t width = blockWidth();
    for (int64_t done = 0; done < numColumns;) {
      int64_t at = firstColumn + done, left = numColumns - done;
      int64_t whole = at % width ? 0 : left / width;
      int64_t taken = whole ? width : std::min(left, width - at % width);
      int64_t count = std::max<int64_t>(whole, 1);
      visit(Piece{blocks.slice(1, at / width, count).slice(3, at % width, taken), done});
      done += count * taken;
    }
  }

private:
  /// [batch, blocks, rows, width].
  Array blocks;
  int64_t firstColumn = 0, numColumns;
  bool regular = true;
};

} // namespace hivm::rt

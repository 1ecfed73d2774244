// Matrices that are stored as a grid of fractals.

#pragma once

#include "Call.h"

namespace hivm::sem::cce {

/// Each fractal is dense, and has 16 rows of `width`. Strides are in elements.
struct Fractals {
  Region start;
  int64_t width, down, across;

  /// Rows of fractals, as in L0A.
  static Fractals byRows(const Region &start, int64_t columns) {
    int64_t width = perBlock(start.type);
    return {start, width, kFractalRows * alignUp(columns, width), kFractalRows * width};
  }
  /// Columns of fractals, as in L0C, and in L0B for the transpose of B.
  static Fractals byColumns(const Region &start, int64_t rows, int64_t width) {
    return {start, width, kFractalRows * width, alignUp(rows, kFractalRows) * width};
  }

  /// Its first `rows` by `columns`, or the transpose of those.
  Matrix matrix(int64_t rows, int64_t columns, bool transposed = false) const {
    Matrix result = {start.type, transposed ? columns : rows, transposed ? rows : columns};
    int64_t rowStep = transposed ? 1 : columns, columnStep = transposed ? rows : 1;
    auto wholeAndRest = [](int64_t size, int64_t unit) {
      struct Span {
        int64_t first, count, size;
      };
      return std::array{Span{0, size / unit, unit}, Span{size / unit, 1, size % unit}};
    };
    for (auto y : wholeAndRest(rows, kFractalRows))
      for (auto x : wholeAndRest(columns, width))
        if (y.count && y.size && x.count && x.size)
          result.parts.push_back(
              {shaped(start, {{x.count, across}, {y.count, down}, {y.size, width}, {x.size, 1}},
                      y.first * down + x.first * across),
               shaped({},
                      {{x.count, width * columnStep},
                       {y.count, kFractalRows * rowStep},
                       {y.size, rowStep},
                       {x.size, columnStep}},
                      y.first * kFractalRows * rowStep + x.first * width * columnStep)});
    return result;
  }
};

} // namespace hivm::sem::cce

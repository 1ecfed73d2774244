// The builtins that bring fractals into L0A, L0B and L1.

#include "Descriptions.h"
#include "Fractals.h"

namespace hivm::sem::cce {

using enum ElementType;

static Effort effortInto(const Region &to, int64_t bytes) {
  return {to.space == Space::L0A ? Effort::IntoL0A : Effort::IntoL0B, bytes};
}

static void load(Call &call, const Region &to, const Region &from) {
  Work work = {from.space == Space::GM ? Pipe::MTE2 : Pipe::MTE1};
  if (work.pipe == Pipe::MTE1)
    work.effort = effortInto(to, to.count().raw() * to.bits() / 8);
  call.move(work, to, from);
  call.issue(std::move(work));
}

/// The units of the source, each of `elements`, that the repeats take.
static Region unitsOf(Call &call, ElementType type, int64_t elements) {
  int64_t stride = call["srcStride"] * (call.optional("descends") ? -elements : elements);
  return shaped(call.at("src", type), {{call["repeat"], stride}}, call["baseIdx"] * elements);
}

void loadFractals(Call &call) {
  if (call.at("dst").space != Space::L1 && call.refusesOlderForm())
    return;
  // Whatever the type, it transposes 16 by 16 pairs of bytes.
  bool transposes = call.optional("transposes");
  ElementType type = transposes ? U16 : U8;
  int64_t width = perBlock(type), elements = kFractalRows * width;
  Region to =
      shaped(call.at("dst", type), {{call["repeat"], (1 + call.optional("dstGap")) * elements},
                                    {kFractalRows, width},
                                    {width, 1}});
  Region from = shaped(unitsOf(call, type, elements), {{kFractalRows, width}, {width, 1}});
  load(call, to, transposes ? from.swapped(1, 2) : from);
}

// A square is as many fractals as it takes: one below another for narrow types, and side by side
// for 32 bits. Its transpose is cut up in the same way.
void loadSquares(Call &call, ElementType type) {
  bool countsFractals = call.has("srcFracGap");
  if (!countsFractals && call.refusesOlderForm())
    return;
  if (bitWidth(type) > 32)
    return call.refuse(FindingKind::BadOperand, "cannot transpose ", type);
  type = bitsOf(type);
  int64_t width = perBlock(type), side = std::max<int64_t>(width, kFractalRows);
  int64_t fractal = kFractalRows * width, count = side * side / fractal;
  Region squares = unitsOf(call, type, countsFractals ? fractal : side * side);
  int64_t fromFractal = (1 + call.optional("srcFracGap")) * fractal;
  Region to = shaped(call.at("dst", type), {{call["repeat"], (1 + call["dstGap"]) * fractal},
                                            {count, (1 + call["dstFracGap"]) * fractal}});
  if (width >= kFractalRows)
    load(call, shaped(to, {{kFractalRows, width}, {count, kFractalRows}, {kFractalRows, 1}}),
         shaped(squares, {{count, kFractalRows},
                          {kFractalRows, 1},
                          {count, fromFractal},
                          {kFractalRows, width}}));
  else
    load(call, shaped(to, {{count, width * width}, {width, width}, {width, 1}}),
         shaped(squares,
                {{count, width * width}, {count, fromFractal}, {width, 1}, {width, width}}));
}

// Both sides are columns of fractals. `m` counts down them and `k` across.
void loadWindow(Call &call, ElementType type) {
  if (call.optional("decompression"))
    return call.refuse(FindingKind::Incomplete, "decompresses, which is not modelled");
  bool transposes = call.optional("transposes");
  if (transposes && bitWidth(type) > 32)
    return call.refuse(FindingKind::BadOperand, "cannot transpose ", type);
  type = transposes ? bitsOf(type) : U8;
  int64_t width = perBlock(type), fractal = kFractalRows * width;
  int64_t rows = call["mStep"] * kFractalRows, columns = call["kStep"];
  int64_t toColumn = call["dstStride"] * fractal;
  int64_t fromColumn =
      (call.has("srcStride") ? call["srcStride"] : int32_t(call.read(Setting::SourceStride))) *
      fractal;
  Region to = call.at("dst", type);
  Region from =
      shaped(call.at("src", type), {}, call["kStart"] * fromColumn + call["mStart"] * fractal);
  if (!transposes)
    return load(call, shaped(to, {{columns, toColumn}, {rows * width, 1}}),
                shaped(from, {{columns, fromColumn}, {rows * width, 1}}));
  if (rows % width)
    return call.refuse(FindingKind::BadOperand, "transposes squares of ", width,
                       " elements, so its mStep has to be a multiple of ", width / kFractalRows,
                       ", but it is ", call["mStep"]);
  load(call,
       shaped(to, {{rows / width, toColumn}, {columns, width * width}, {width, width}, {width, 1}}),
       shaped(from,
              {{rows / width, width * width}, {columns, fromColumn}, {width, 1}, {width, width}}));
}

// A block has two scales for each of 16 rows. `x` counts down them and `y` across.
void loadScales(Call &call) {
  int64_t bytes = call["yStep"] * kBlockBytes, pitch = call["srcStride"] * kBlockBytes;
  Work work = {Pipe::MTE1};
  call.move(
      work,
      shaped(call.at("dst", U8), {{call["xStep"], call["dstStride"] * kBlockBytes}, {bytes, 1}}),
      shaped(call.at("src", U8), {{call["xStep"], pitch}, {bytes, 1}},
             call["xStart"] * pitch + call["yStart"] * kBlockBytes));
  call.issue(std::move(work));
}

void loadSparse(Call &call) {
  constexpr int64_t kIndexBytes = kFractalBytes / 4;
  int64_t first = call["baseIdx"], count = call["repeat"];
  if (!count || call.refusesOlderForm())
    return;
  auto run = [&](std::string_view name, int64_t unit, int64_t skipped) {
    return shaped(call.at(name, U8), {{1, 0}, {count * unit, 1}}, skipped * unit);
  };
  Work work = {Pipe::MTE1};
  call.move(work, run("dst", kFractalBytes, 0), run("src", kFractalBytes, first));
  call.compute(
      work,
      {SparseIndices{call.indexOf("dst")}, {}, {matrixOf(run("indices", kIndexBytes, first))}});
  call.issue(std::move(work));
}

void fillMatrix(Call &call) {
  Region value = call.at("value");
  value = value.as(value.bits() == 16 ? U16 : U32);
  Region to = call.at("dst", value.type);
  auto config = uint64_t(call["config"]);
  int64_t unit = perBlock(value.type) * (to.space == Space::L1 ? 1 : kFractalRows);
  int64_t run = fieldOf(config, 16, 15) * unit;
  Work work = {to.space == Space::L1 ? Pipe::MTE2 : Pipe::MTE1};
  call.d.fill(
      work, shaped(to, {{fieldOf(config, 0, 15), run + fieldOf(config, 32, 15) * unit}, {run, 1}}),
      value);
  call.issue(std::move(work));
}

namespace {

/// An image in L1, as [channel group, y, x, channel], seen as the matrix that has a row for each
/// place of the filter and a column for each channel under each of its taps.
class Image {
public:
  Image(Call &call, ElementType type)
      : start(call.at("src", type)), channels(call["channels"]), group(perBlock(type)) {
    uint64_t shape = call.read(call["usesB"] ? Setting::ImageB : Setting::ImageA);
    x = {fieldOf(shape, 0, 16), fieldOf(shape, 32, 8),
         fieldOf(shape, 40, 8), call["filterW"] + 256 * call["isWide"],
         call["strideW"] & 63,  call["dilationW"]};
    y = {fieldOf(shape, 16, 16), fieldOf(shape, 48, 8),
         fieldOf(shape, 56, 8),  call["filterH"] + 256 * call["isTall"],
         call["strideH"] & 63,   call["dilationH"]};
    if ((boundary = fieldOf(call.read(Setting::ImageBoundary), 0, 32) / kBlockBytes * group))
      address = call.d.bitsPast(start, call.d.target.capacity(Space::L1)).raw() / start.bits();
  }

  bool isEmpty() const { return !x.size || !y.size || !x.taps || !y.taps || !channels; }

  struct Window {
    int64_t row, rows, column, columns;
  };

  /// Adds the parts of a window that are no padding, from element `at` of `matrix` on.
  void place(Matrix &matrix, int64_t at, Window window) const {
    int64_t taps = x.taps * y.taps, end = std::min(window.column + window.columns, channels * taps);
    if (isPlain() && window.column % group == 0 && end % group == 0 && channels % group == 0) {
      int64_t pixels = x.size * y.size, rows = std::min(window.rows, pixels - window.row);
      int64_t groups = (end - window.column) / group;
      if (rows > 0 && groups > 0)
        matrix.parts.push_back(
            {shaped(start, {{groups, pixels * group}, {rows, group}, {group, 1}},
                    window.column * pixels + window.row * group),
             shaped({}, {{groups, group}, {rows, matrix.columns}, {group, 1}}, at)});
      return;
    }
    for (int64_t column = window.column; column < end;) {
      // The last group may have few channels, and is then packed.
      int64_t first = column / (group * taps) * group, width = std::min(group, channels - first);
      int64_t tap = (column - first * taps) / width, channel = (column - first * taps) % width;
      int64_t count = std::min(width - channel, end - column);
      Region plane = shaped(start, {}, first * x.size * y.size + channel);
      placeTap(matrix, at + column - window.column, window, plane, width, tap, count);
      column += count;
    }
  }

private:
  struct Axis {
    int64_t size, before, after, taps, stride, dilation;

    int64_t step() const { return std::max<int64_t>(stride, 1); }
    int64_t places() const {
      return std::max<int64_t>((size + before + after - (taps - 1) * dilation - 1) / step() + 1, 1);
    }
    int64_t pixel(int64_t place, int64_t tap) const {
      return place * step() + tap * dilation - before;
    }
  };

  /// Whether the rows of the matrix are the pixels in order, as when it is no image at all.
  bool isPlain() const {
    return x.taps == 1 && y.taps == 1 && x.step() == 1 && y.step() == 1 && !x.before && !x.after &&
           !y.before && !boundary;
  }

  void placeTap(Matrix &matrix, int64_t at, Window window, const Region &plane, int64_t width,
                int64_t tap, int64_t count) const {
    int64_t places = x.places(), left = x.pixel(0, tap % x.taps);
    int64_t firstInside = ceilDiv(-left, x.step()).raw();
    int64_t endInside = std::min(places, ceilDiv(x.size - left, x.step()).raw());
    for (int64_t line = window.row / places; line * places < window.row + window.rows; ++line) {
      int64_t pixelY = y.pixel(line, tap / x.taps), row = line * places - window.row;
      int64_t first = std::max<int64_t>({firstInside, -row, 0});
      int64_t rows = std::min(endInside, window.rows - row) - first;
      if (pixelY >= 0 && pixelY < y.size && rows > 0)
        addRows(
            matrix,
            shaped(plane, {{rows, x.step() * width}, {count, 1}},
                   (pixelY * x.size + left + first * x.step()) * width),
            shaped({}, {{rows, matrix.columns}, {count, 1}}, at + (row + first) * matrix.columns));
    }
  }

  /// Rows past the boundary go on from the start of L1.
  void addRows(Matrix &matrix, const Region &stored, const Region &place) const {
    Int rows = stored.sizes[0], before = rows;
    if (boundary)
      before = clamp(ceilDiv(boundary - address - stored.offset, stored.strides[0]), 0, rows);
    matrix.parts.push_back({stored.slice(0, 0, before), place.slice(0, 0, before)});
    if (before.is(rows))
      return;
    Region wrapped = stored.slice(0, before, rows - before);
    wrapped.operand = Region::kNoOperand;
    wrapped.offset += address - boundary;
    matrix.parts.push_back({wrapped, place.slice(0, before, rows - before)});
  }

  Region start;
  int64_t channels, group;
  /// In elements of L1. The address is asked for only if there is a boundary.
  int64_t boundary = 0, address = 0;
  Axis x, y;
};

} // namespace

void loadImage(Call &call, ElementType type) {
  if (bitWidth(type) > 32)
    return call.refuse(FindingKind::BadOperand, "cannot load ", type);
  type = bitsOf(type);
  Image image(call, type);
  Image::Window window = {call["mStart"], call["mExtension"], call["kStart"], call["kExtension"]};
  bool hasOwnB = call.loadsWindows() && call["usesB"];
  uint64_t repeating = call.read(hasOwnB ? Setting::ImageRepeatsB : Setting::ImageRepeats);
  int64_t stride = fieldOf(repeating, 0, 16), repeats = fieldOf(repeating, 16, 8);
  bool goesAcross = fieldOf(repeating, 24, 1);
  if (image.isEmpty() || !window.rows || !window.columns || !repeats)
    return;

  // The repeats together are one matrix.
  int64_t width = perBlock(type), rows = window.rows, columns = window.columns;
  int64_t rowsApart = alignUp(rows, kFractalRows), columnsApart = alignUp(columns, width);
  (goesAcross ? columns : rows) += (repeats - 1) * (goesAcross ? columnsApart : rowsApart);
  Region to = call.at("dst", type);
  int64_t bytes = rows * columns * bitWidth(type) / 8;
  if (bytes > call.d.target.capacity(to.space))
    return call.refuse(FindingKind::OutOfBounds, "writes ", bytes, " bytes, but ", to.space,
                       " has ", call.d.target.capacity(to.space));

  Matrix from = {
      type, rows, columns, {}, call.read(hasOwnB ? Setting::ImagePaddingB : Setting::ImagePadding)};
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    image.place(from, repeat * (goesAcross ? columnsApart : rowsApart * columns), window);
    (goesAcross ? window.column : window.row) += stride * (goesAcross ? width : kFractalRows);
  }
  // L0B always gets the transpose. A transpose is made of whole squares.
  bool isTransposed = to.space == Space::L0B || call["transposes"];
  int64_t fractal = kFractalRows * width;
  Fractals layout =
      call.loadsWindows() ? Fractals{shaped(to, {}, fieldOf(repeating, 48, 16) * fractal), width,
                                     fractal, fieldOf(repeating, 32, 16) * fractal}
      : to.space == Space::L0B
          ? Fractals::byColumns(to, columns, width)
          : Fractals::byRows(to, isTransposed ? alignUp(rows, kFractalRows) : columns);
  Matrix result = isTransposed ? layout.matrix(columns, rows, true) : layout.matrix(rows, columns);
  call.issue(Pipe::MTE1, {Rearrangement(), std::move(result), {std::move(from)}},
             effortInto(to, bytes));
}

} // namespace hivm::sem::cce

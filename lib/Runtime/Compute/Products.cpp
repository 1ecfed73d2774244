// Matrix products from L1 into L0C. Each factor is read by an instruction of its own, and carried
// to the one that multiplies, since L1 may be overwritten in between.

#include "Tile.h"
#include "Workers.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

constexpr int64_t kScaleGroup = sem::Product::kScaleGroup;
/// So many products of bytes add up exactly in a float.
constexpr int64_t kExactDepth = 256;
/// Fewer multiplications than this are not worth handing to another thread.
constexpr int64_t kSmallestPiece = 1 << 21;

enum Input : unsigned { A, B, ScaleA, ScaleB, Bias, NumInputs };

/// An operand as it was when it was read: [batch, rows, columns], with its marks if it had any.
struct Snapshot {
  Dense values, marks;
};

using Snapshots = std::array<Snapshot, NumInputs>;

class Multiplier {
public:
  Multiplier(const sem::Product &op, Execution &run, Snapshots &inputs)
      : op(op), run(run), inputs(inputs) {}

  /// Takes in or computes whichever operand the work has as data.
  void step() {
    for (const sem::Tile<sem::Region> &described : run.work.tiles) {
      unsigned operand = described.blocks.operand;
      BoundTile tile(run, described);
      if (operand == op.sum)
        return multiply(tile);
      read(operand == op.bias ? Bias : operand == op.factors[A].operand ? A : B, tile);
    }
    for (const sem::Touch &touch : run.work.touches)
      for (Input side : {A, B})
        if (touch.role == sem::Role::Data && touch.region.operand == op.factors[side].scales)
          readScales(side, run.bind(touch.region));
  }

private:
  void read(Input input, const BoundTile &tile) {
    if (run.state.marks & ~kSubBlock)
      inputs[input].marks = tile.loadMarks();
    inputs[input].values =
        input == Bias ? tile.load(tile.type()) : loadFactor(tile, op.factors[input]);
  }

  /// As floats, in the orientation that it has in L1.
  Dense loadFactor(const BoundTile &tile, const sem::Product::Factor &side) const {
    if (!side.format) {
      Dense values = tile.load(ElementType::F32);
      if (op.roundsToHF32 && tile.type() == ElementType::F32)
        roundToHF32(values);
      return values;
    }
    // A byte of f4 holds neighbours along k, in either orientation.
    auto depthLast = [&](const Array &array) {
      return side.depthIsColumns ? array : array.swapped(1, 2);
    };
    Dense bytes = Dense::of(depthLast(tile.load(tile.type())), tile.type());
    return Dense::of(depthLast(bytes.unpacked(*side.format)), ElementType::F32);
  }

  /// Scale (r, g) lies at [r / 16, g / 2, r % 16, g % 2]. The snapshot is [1, rows, groups].
  void readScales(Input side, const Array &blocks) {
    Array stored = blocks.as(ElementType::F8E8M0).swapped(1, 2);
    auto flatten = [&](const Dense &nested) {
      Array flat = nested;
      flat.rank = 3;
      flat.sizes = {1, nested.sizes[0] * nested.sizes[1], nested.sizes[2] * nested.sizes[3]};
      flat.strides = {0, nested.strides[1], 1};
      return Dense::of(flat, flat.type);
    };
    Snapshot &scales = inputs[side == A ? ScaleA : ScaleB];
    scales.values = flatten(Dense::of(stored, ElementType::F32));
    if (run.state.marks & ~kSubBlock)
      scales.marks = flatten(marksOf(stored));
  }

  /// Scales come in whole blocks, which may cover more than their factor.
  static void trimScales(const Array &factor, Snapshot &scales) {
    for (Dense *part : {&scales.values, &scales.marks})
      part->sizes = {1, factor.sizes[1], (factor.sizes[2] + kScaleGroup - 1) / kScaleGroup};
  }

  void multiply(const BoundTile &c) {
    if (c.empty())
      return;
    bool fresh = run.integer(op.initializes);
    for (Input side : {A, B})
      trimScales(depthLast(side, inputs[side].values), inputs[side == A ? ScaleA : ScaleB]);
    // Garbage in a factor or a bias stays in its own rows or columns.
    run.selectsElements();
    if (run.mixed())
      c.mark(run, resultMarks(c, fresh, inputs));

    for (Input side : {A, B})
      if (const Dense &scales = inputs[side == A ? ScaleA : ScaleB].values; scales.memory)
        applyScales(depthLast(side, inputs[side].values), scales);

    // The cut depends on the sizes alone, so the result does not depend on the host's cores.
    int64_t k = depthLast(A, inputs[A].values).sizes[2], n = c.columns;
    int64_t pieces =
        std::clamp<int64_t>(c.batch() * c.rows() * k * n / kSmallestPiece, 1, kMaxPieces);
    int64_t width = sem::roundUp(sem::ceilDiv(n, pieces), kFractalRows).raw();
    // A buffer takes its memory on first use, which must come before threads share it.
    c.blocks.bytes();
    shareOut((n + width - 1) / width, [&](unsigned piece) {
      int64_t first = piece * width;
      BoundTile part = c.window(0, c.rows(), first, std::min(width, n - first));
      Dense sums =
          fresh ? startingSums(part, inputs[Bias].values, first) : part.load(laneOf(c.type()));
      accumulate(sums, inputs[A].values, inputs[B].values, k, first);
      part.store(sums);
    });
    inputs = {};
  }

  /// For the columns of C from `first` on.
  static Dense startingSums(const BoundTile &part, const Dense &bias, int64_t first) {
    Dense sums(laneOf(part.type()), {part.batch(), part.rows(), part.columns});
    copy(sums, Array::zero(sums.type).broadcastTo(sums));
    if (bias.memory) {
      int64_t count = std::min(bias.sizes[2] - first, part.columns);
      Array covered = sums.slice(2, 0, count);
      copy(covered, bias.slice(2, first, count).broadcastTo(covered));
    }
    return sums;
  }

  Array depthLast(Input side, const Array &array) const {
    return op.factors[side].depthIsColumns ? array : array.swapped(1, 2);
  }

  static void applyScales(const Array &factor, const Array &scales) {
    for (int64_t group = 0; group < scales.sizes[2]; ++group) {
      int64_t first = group * kScaleGroup;
      Array part = factor.slice(2, first, std::min(kScaleGroup, factor.sizes[2] - first));
      apply(sem::Function::Multiply, part, part, scales.slice(2, group, 1));
    }
  }

  /// `sums` has the columns of C from `column` on.
  void accumulate(const Dense &sums, const Dense &a, const Dense &b, int64_t k,
                  int64_t column) const {
    auto factorOf = [&](Input side, const Dense &values, int64_t matrix) {
      bool depthIsColumns = op.factors[side].depthIsColumns;
      return Factor{values.data<float>() + matrix * values.strides[0] +
                        (side == B ? column * values.strides[depthIsColumns ? 1 : 2] : 0),
                    values.strides[1], depthIsColumns == (side == B)};
    };
    for (int64_t matrix = 0; matrix < sums.sizes[0]; ++matrix)
      addProducts(sums, matrix * sums.strides[0], factorOf(A, a, matrix), factorOf(B, b, matrix),
                  k);
  }

  Dense resultMarks(const BoundTile &c, bool fresh, std::span<const Snapshot> read) const {
    Dense marks = c.loadMarks();
    if (fresh)
      copy(marks, Array::zero(ElementType::U8).broadcastTo(marks));
    for (Input input : {A, B, ScaleA, ScaleB, Bias}) {
      if (!read[input].marks.memory)
        continue;
      // [batch, lines, depth], where a line is a row of A or a column of B or of the bias.
      const Array &own = read[input].marks;
      Dense lines = Dense::of(input <= B      ? depthLast(input, own)
                              : input == Bias ? own.swapped(1, 2)
                                              : own,
                              ElementType::U8);
      for (int64_t first = 0, count = lines.count(); first < count; first += lines.sizes[2])
        for (Marks *line = lines.data<Marks>() + first;
             Marks other : std::span(line, lines.sizes[2]))
          *line |= other;
      Array target = input == A || input == ScaleA ? Array(marks) : marks.swapped(1, 2);
      target = target.slice(1, 0, lines.sizes[1]);
      apply(sem::Function::Or, target, target, lines.slice(2, 0, 1));
    }
    return marks;
  }

  const sem::Product &op;
  Execution &run;
  Snapshots &inputs;
};

} // namespace

void rt::roundToHF32(const Dense &floats) {
  for (uint32_t &bits : std::span(floats.data<uint32_t>(), floats.count()))
    if (~bits & 0x7f800000)
      bits = (bits + 0xfff + (bits >> 13 & 1)) & 0xffffe000;
}

void rt::addProducts(const Dense &sums, int64_t first, Factor a, Factor b, int64_t k) {
  int64_t m = sums.sizes[sums.rank - 2], n = sums.sizes[sums.rank - 1];
  if (isFloat(sums.type))
    return loops().multiply(sums.data<float>() + first, a, b, m, k, n);
  Dense partial(ElementType::F32, {m, n});
  for (; k > 0; k -= kExactDepth) {
    std::fill_n(partial.data<float>(), m * n, 0);
    loops().multiply(partial.data<float>(), a, b, m, std::min(kExactDepth, k), n);
    for (int64_t i = 0; i < m * n; ++i)
      sums.data<int64_t>()[first + i] += int64_t(partial.data<float>()[i]);
    if (k > kExactDepth) {
      a.data += kExactDepth * (a.transposed ? a.pitch : 1);
      b.data += kExactDepth * (b.transposed ? 1 : b.pitch);
    }
  }
}

void rt::compute(const sem::Product &op, Execution &run) {
  if (run.work.tiles.empty() && !op.factors[A].scales)
    return;
  std::any &values = std::any_cast<Carried &>(*run.instruction.carried).values;
  if (!values.has_value())
    values = Snapshots();
  Multiplier(op, run, std::any_cast<Snapshots &>(values)).step();
}

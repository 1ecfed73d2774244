// Transfers into and out of the cube's layouts: nd2nz, nz2nd, l12ub, load_scale and fixpipe.

#include "Transfers.h"
#include "UnitFlags.h"

namespace hivm::sem {

namespace {

/// Whether one operand is a matrix or a batch, and the other has the same in fractals.
bool isFractalPair(const Spelling &spelling, unsigned plain, unsigned fractal) {
  unsigned rank = spelling.rankOf(plain);
  return (rank == 2 || rank == 3) &&
         (spelling.rankOf(fractal) == rank + 2 || spelling.rankOf(fractal) == rank) &&
         bitWidth(spelling.typeOf(plain)) == bitWidth(spelling.typeOf(fractal));
}

/// A matrix or a batch as [batch, rows, columns].
Region asBatch(const Region &plain) { return plain.rank == 2 ? plain.expanded(0) : plain; }

/// Visits the pieces of a tile with their elements of its plain form. Only arithmetic needs them.
void pairUp(Describer &d, const Tile<Region> &tile, const Region &plain, auto visit) {
  if (d.operands.areNumbers())
    tile.forEachPiece([&](const auto &piece) { visit(piece.stored, piece.of(plain)); });
}

Decoded decodeFromFractals(const Spelling &spelling, Pipe pipe, Space space) {
  unsigned source = spelling.operand("src"), destination = spelling.operand("dst");
  if (!isFractalPair(spelling, destination, source))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region to = asBatch(d.operand(destination)), stored = d.operand(source).as(to.type);
    Tile from = tileOf(stored).window(0, tame(to.sizes[1]), 0, tame(to.sizes[2]));
    d.expectIn(stored, {Space::L1});
    d.expectIn(to, {space});
    d.on(pipe, [&](Work &work) {
      work.isModelled = isRegular(stored) & (from.batch() == to.sizes[0]) &
                        (from.rows() == to.sizes[1]) & (from.columns == to.sizes[2]);
      d.touch(work, from, AccessKind::Read);
      d.write(work, to).aligned = Aligned::Rows;
      pairUp(d, from, to, [&](auto &piece, auto plain) { d.move(work, plain, piece); });
    });
  };
  return Meaning{describe, Moves()};
}

class FixpipeOp {
public:
  explicit FixpipeOp(const Spelling &spelling)
      : source(spelling.operand("src")), destination(spelling.operand("dst")),
        transposes(spelling.attribute<std::string>("dma_mode") == "nz2dn"),
        toSecond(spelling.attribute<std::string>("sub_block_idx") == "sub_block_1"),
        unitFlag(spelling) {
    auto dual = spelling.attribute<std::string>("dual_dst_mode");
    splitsRows = dual == "ROW_SPLIT";
    splitsColumns = dual == "COLUMN_SPLIT";
    auto activation = spelling.attribute<std::string>("pre_relu", "NO_RELU");
    auto quantization = spelling.attribute<std::string>("pre_quant", "NO_QUANT");
    computation = {spelling.find("quant_scale"), activation == "NORMAL_RELU",
                   quantization == "S322I8" || quantization == "QF322F32_PRE"};
    ElementType from = spelling.typeOf(source), to = spelling.typeOf(destination);
    bool converts = quantization == "NO_QUANT" || quantization.starts_with("F322");
    // The slope of a leaky ReLU, and the scale of other conversions, are in registers that the op
    // does not name.
    isModelled =
        (computation.relu || activation == "NO_RELU") && from != ElementType::F64 &&
        (computation.quantizes || (converts && (from == to || (isFloat(from) && isFloat(to)))));
    isTiled = isTileRank(spelling.rankOf(source)) && isTileRank(spelling.rankOf(destination)) &&
              (!transposes || spelling.rankOf(destination) <= 3);
  }

  void operator()(Describer &d) const {
    Region from = d.operand(source), to = d.operand(destination);
    d.expectIn(from, {Space::L0C});
    d.expectIn(to, {Space::GM, Space::L1, Space::UB});
    if (isTiled && transposes)
      to = to.swapped(to.rank - 2, to.rank - 1);
    bool toVectorCores = to.space == Space::UB && d.operands.isPlanned(destination);
    bool isDual = toVectorCores && (splitsRows || splitsColumns);

    auto [waits, updates] = unitFlag.evaluate(d);
    if (!waits.is(0) && unitFlag.fallback && d.operands.read(*unitFlag.fallback)) {
      setAndAwait(d, Pipe::M, Pipe::FIX, kFallbackEventId);
      waits = updates = 0;
    }
    Region units = from;
    if (isTiled && !waits.is(0))
      units = unitsOf(tileOf(from), windowOf(from, to).columns * (isDual && splitsColumns ? 2 : 1));
    d.add(waits, UnitFlags{UnitFlags::Await, Pipe::FIX, true, units});
    for (int half = 0; half <= int(isDual); ++half) {
      to.subBlock = isDual ? half : toSecond;
      std::optional<AtomicOp> atomic = atomicByControl(d, to);
      d.on(Pipe::FIX, [&](Work &work) {
        work.differsBySubBlock = toVectorCores;
        move(d, work, from, to, half, combineWith(work, atomic, to.type));
      });
    }
    d.add(updates, UnitFlags{UnitFlags::Update, Pipe::FIX, false, units});
  }

  Fixpipe computation;

private:
  /// The part of `to` that is written. Between fractal layouts, the source says how much moves.
  Tile<Region> windowOf(const Region &from, const Region &to) const {
    Tile sum = tileOf(from), result = tileOf(to);
    if (to.rank <= 3)
      return result;
    return result.window(0, min(result.rows(), sum.rows() / (splitsRows ? 2 : 1)), 0,
                         min(result.columns, sum.columns / (splitsColumns ? 2 : 1)));
  }

  void move(Describer &d, Work &work, const Region &from, const Region &to, int half,
            AccessKind kind) const {
    if (!isTiled) {
      work.isModelled = 0;
      d.read(work, from);
      d.touch(work, to, kind);
      return;
    }
    Tile result = windowOf(from, to);
    Int rows = result.rows(), columns = result.columns;
    Tile sum = tileOf(from).window(splitsRows ? half * rows : 0, rows,
                                   splitsColumns ? half * columns : 0, columns);
    work.isModelled &=
        Int(isModelled) & isRegular(from) & isRegular(to) & (sum.batch() == result.batch());
    d.touch(work, sum, AccessKind::Read);
    d.touch(work, result, kind);
  }

  unsigned source, destination;
  bool transposes, toSecond, splitsRows, splitsColumns, isModelled, isTiled;
  UnitFlagChoice unitFlag;
};

} // namespace

Decoded decodeND2NZ(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), destination = spelling.operand("dst");
  if (spelling.rankOf(source) == 1)
    return decodeLoad(spelling);
  if (!isFractalPair(spelling, source, destination))
    return std::nullopt;
  auto describe = [=, initialFill = InitialFill(spelling)](Describer &d) {
    Region stored = d.operand(destination), from = asBatch(d.operand(source)).as(stored.type);
    d.expectIn(from, {Space::GM});
    d.expectIn(stored, {Space::L1});
    initialFill.refuse(d);
    Tile whole = tileOf(stored);
    Int rows = tame(from.sizes[1]), columns = tame(from.sizes[2]), width = whole.blockWidth();
    Tile to = whole.window(0, rows, 0, columns);
    d.on(Pipe::MTE2, [&](Work &work) {
      work.isModelled = isRegular(stored) & (to.batch() == from.sizes[0]) &
                        (rows == from.sizes[1]) & (columns == from.sizes[2]);
      d.read(work, from);
      initialFill.bound(d, work, stored);
      // The last block is filled up with zeros; rows past the source are left as they were.
      if (!d.operands.areNumbers())
        return d.touch(work, whole.window(0, rows, 0, roundUp(columns, width)), AccessKind::Write);
      d.touch(work, to, AccessKind::Write);
      pairUp(d, to, from, [&](auto &piece, auto plain) { d.move(work, piece, plain); });
      whole.window(0, rows, columns, -columns % width).forEachPiece([&](const auto &piece) {
        d.fill(work, piece.stored, Region::zero(from.type));
      });
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeNZ2ND(const Spelling &spelling) {
  return decodeFromFractals(spelling, Pipe::MTE3, Space::GM);
}

Decoded decodeL12UB(const Spelling &spelling) {
  return decodeFromFractals(spelling, Pipe::MTE1, Space::UB);
}

Decoded decodeLoadScale(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), destination = spelling.operand("dst");
  if (spelling.attribute<int64_t>("is_transposed"))
    return std::nullopt;
  if (spelling.rankOf(source) != 2 || spelling.rankOf(destination) != 4)
    return decodeLoad(spelling);
  // Scale (r, g) goes to [r / 16, g / 2, r % 16, g % 2].
  auto describe = [=](Describer &d) {
    Region to = d.operand(destination), from = d.operand(source);
    d.expectIn(from, {Space::GM});
    d.expectIn(to, {Space::L1});
    Int height = to.sizes[2], width = to.sizes[3], rows = from.sizes[0];
    Int whole = rows / height, groups = from.sizes[1] / width;
    d.on(Pipe::MTE2, [&](Work &work) {
      Int fits = (height > 0) & (width > 0) & (from.sizes[1] % width == 0);
      work.isModelled = fits;
      d.read(work, from);
      d.write(work, to).when = (!fits) & !from.isEmpty();
      auto piece = [&](Int first, Int count, Int tall) {
        Region stored = to.slice(0, first, count).slice(1, 0, groups).slice(2, 0, tall);
        Touch &touch = d.write(work, stored);
        touch.when = fits & (rows > 0);
        touch.aligned = Aligned::Start;
        if (touch.when.is(1))
          d.move(work, stored,
                 from.slice(0, first * height, tall)
                     .slice(1, 0, width)
                     .expanded(0, groups, width * from.strides[1])
                     .expanded(0, count, height * from.strides[0]));
      };
      piece(0, whole, height);
      piece(whole, 1, rows % height);
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeFixpipe(const Spelling &spelling) {
  FixpipeOp fixpipe(spelling);
  return Meaning{fixpipe, fixpipe.computation};
}

} // namespace hivm::sem

// Transfers into and out of the cube's layouts: nd2nz, nz2nd, l12ub, load_scale and fixpipe.

#include "Bodies.h"
#include "Tile.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

/// Whether one operand is a matrix or a batch, and the other has the same in fractals.
bool isFractalPair(const Site &site, unsigned plain, unsigned fractal) {
  unsigned rank = rankOf(site, plain);
  return (rank == 2 || rank == 3) &&
         (rankOf(site, fractal) == rank + 2 || rankOf(site, fractal) == rank) &&
         bitWidth(site.operands[plain].type) == bitWidth(site.operands[fractal].type);
}

class Fixpipe {
public:
  explicit Fixpipe(const Site &site)
      : source(operandNamed(site, "src")), destination(operandNamed(site, "dst")),
        scale(site.findOperand("quant_scale")),
        transposes(site.attribute<std::string>("dma_mode") == "nz2dn"),
        subBlock(site.attribute<std::string>("sub_block_idx") == "sub_block_1") {
    auto dual = site.attribute<std::string>("dual_dst_mode");
    splitsRows = dual == "ROW_SPLIT";
    splitsColumns = dual == "COLUMN_SPLIT";
    auto activation = site.attribute<std::string>("pre_relu", "NO_RELU");
    auto quantization = site.attribute<std::string>("pre_quant", "NO_QUANT");
    relu = activation == "NORMAL_RELU";
    quantizes = quantization == "S322I8" || quantization == "QF322F32_PRE";
    ElementType from = site.operands[source].type, to = site.operands[destination].type;
    bool converts = quantization == "NO_QUANT" || quantization.starts_with("F322");
    // The slope of a leaky ReLU, and the scale of other conversions, are in registers that the op
    // does not name.
    modelled = (relu || activation == "NO_RELU") && from != ElementType::F64 &&
               (quantizes || (converts && (from == to || (isFloat(from) && isFloat(to)))));
  }

  bool fits(const Site &site) const {
    return Tile::takesRank(rankOf(site, source)) && Tile::takesRank(rankOf(site, destination)) &&
           (!transposes || rankOf(site, destination) <= 3);
  }

  void operator()(Execution &run) const {
    Array to = run.operand(destination);
    if (transposes)
      to = to.swapped(to.rank - 2, to.rank - 1);
    Handle handle = run.instruction.words[run.instruction.site->operands[destination].firstWord];
    if (handle != Handle(Space::UB))
      return write(run, to, 0);
    bool dual = splitsRows || splitsColumns;
    for (int half = 0; half <= int(dual); ++half) {
      to.buffer = run.instruction.subBlockUB(dual ? half : subBlock);
      // The other vector core gets other data, or none.
      run.state = {.marks = run.instruction.tracksSubBlocks ? kSubBlock : Marks(0)};
      write(run, to, half);
    }
  }

private:
  void write(Execution &run, const Array &stored, int half) const {
    Tile from(run.operand(source)), to(stored);
    int64_t rows = to.rows(), columns = to.columns();
    // Between fractal layouts, the source says how much moves.
    if (stored.rank > 3) {
      rows = std::min(rows, splitsRows ? from.rows() / 2 : from.rows());
      columns = std::min(columns, splitsColumns ? from.columns() / 2 : from.columns());
      to = to.window(0, rows, 0, columns);
    }
    from = from.window(splitsRows ? half * rows : 0, rows, splitsColumns ? half * columns : 0,
                       columns);
    std::optional<Atomic> atomic = Atomic::fromControl(run.instruction.control, stored);
    from.read(run);
    run.require(modelled && from.isRegular() && to.isRegular() && from.batch() == to.batch() &&
                (!atomic || atomic->appliesTo(to.type())));
    to.write(run, atomic ? AccessKind::Atomic : AccessKind::Write);
    if (!run.computes() || !rows || !columns)
      return;

    Dense values = convert(run, from, to.type());
    Dense marks = run.mixed() ? from.loadMarks() : Dense();
    if (atomic)
      return to.forEachPiece([&](const Tile::Piece &piece) {
        atomic->update(run, piece.stored, piece.of(values), run.mixed() ? piece.of(marks) : marks);
      });
    to.store(values);
    if (run.mixed())
      to.mark(run, marks);
  }

  Dense convert(Execution &run, const Tile &from, ElementType type) const {
    if (!relu && !quantizes)
      return from.load(type);
    Dense values = from.load(quantizes ? ElementType::F32 : from.type());
    if (relu)
      apply("vmax", values, values, Array::zero(values.type));
    if (quantizes && scale) {
      // The register holds 10 bits of the scale's fraction.
      Dense factor = Dense::of(run.operand(*scale), ElementType::F32);
      *factor.data<uint32_t>() &= 0xffffe000;
      apply("vmul", values, values, factor);
    }
    Dense result(type, values.shape());
    copy(result, values, {.saturates = !isFloat(type)});
    return result;
  }

  unsigned source, destination;
  std::optional<unsigned> scale;
  bool transposes, subBlock, splitsRows, splitsColumns, relu, quantizes, modelled;
};

} // namespace

Body rt::makeND2NZ(const Site &site) {
  unsigned source = operandNamed(site, "src"), destination = operandNamed(site, "dst");
  if (rankOf(site, source) == 1)
    return makeTransfer(site);
  if (!isFractalPair(site, source, destination))
    return nullptr;
  InitialFill initialFill(site);
  return [=](Execution &run) {
    Tile whole(run.operand(destination));
    Array from = Tile::plain(run.operand(source)).as(whole.type());
    initialFill.check(run);
    if (from.empty())
      return;
    int64_t rows = from.sizes[1], columns = from.sizes[2];
    Tile to = whole.window(0, rows, 0, columns);
    run.read(from);
    run.require(to.isRegular() && to.batch() == from.sizes[0]);
    to.write(run);
    if (run.computes())
      to.forEachPiece([&](const Tile::Piece &piece) { run.move(piece.stored, piece.of(from)); });
    // The last block is filled up with zeros; rows past the source are left as they were.
    int64_t width = whole.blockWidth();
    whole.window(0, rows, columns, (width - columns % width) % width)
        .forEachPiece(
            [&](const Tile::Piece &piece) { run.fill(piece.stored, Array::zero(from.type)); });
  };
}

Body rt::makeNZ2ND(const Site &site) {
  unsigned source = operandNamed(site, "src"), destination = operandNamed(site, "dst");
  if (!isFractalPair(site, destination, source))
    return nullptr;
  return [=](Execution &run) {
    Array to = Tile::plain(run.operand(destination));
    if (to.empty())
      return;
    Tile from = Tile(run.operand(source).as(to.type)).window(0, to.sizes[1], 0, to.sizes[2]);
    from.read(run);
    run.require(from.isRegular() && from.batch() == to.sizes[0]);
    run.write(to);
    if (run.computes())
      from.forEachPiece([&](const Tile::Piece &piece) { run.move(piece.of(to), piece.stored); });
  };
}

Body rt::makeLoadScale(const Site &site) {
  unsigned source = operandNamed(site, "src"), destination = operandNamed(site, "dst");
  if (site.attribute<int64_t>("is_transposed"))
    return nullptr;
  if (rankOf(site, source) != 2 || rankOf(site, destination) != 4)
    return makeTransfer(site);
  // Scale (r, g) goes to [r / 16, g / 2, r % 16, g % 2].
  return [=](Execution &run) {
    Array to = run.operand(destination), from = run.operand(source);
    int64_t height = to.sizes[2], width = to.sizes[3], rows = from.sizes[0];
    if (from.empty())
      return;
    if (height <= 0 || width <= 0 || from.sizes[1] % width)
      return run.runOpaque();
    int64_t whole = rows / height, groups = from.sizes[1] / width;
    auto piece = [&](int64_t first, int64_t count, int64_t tall) {
      return std::pair(to.slice(0, first, count).slice(1, 0, groups).slice(2, 0, tall),
                       from.slice(0, first * height, tall)
                           .slice(1, 0, width)
                           .expanded(0, groups, width * from.strides[1])
                           .expanded(0, count, height * from.strides[0]));
    };
    run.read(from);
    for (auto [stored, plain] : {piece(0, whole, height), piece(whole, 1, rows % height)}) {
      run.write(stored);
      run.move(stored, plain);
    }
  };
}

Body rt::makeFixpipe(const Site &site) {
  Fixpipe fixpipe(site);
  return fixpipe.fits(site) ? Body(fixpipe) : nullptr;
}

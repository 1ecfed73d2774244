// Copies between memories that keep the layout: loads with their padding, and stores.

#include "Transfers.h"

namespace hivm::sem {

namespace {

constexpr int64_t kBlockBits = 8 * kBlockBytes;

/// Whether each element of a row lies in a block of its own.
Int hasBlockPerElement(const Region &rows) {
  if (rows.rank == 0)
    return 0;
  Int step = rows.strides[rows.last()] * rows.bits();
  return (step > 0) & (step % kBlockBits == 0);
}

/// Whether a DMA can take the strides of a region on the chip. If not, the library loops on S.
Int suitsDMA(const Region &rows) {
  return rows.hasAlignedRows() & (rows.hasDenseRows() | hasBlockPerElement(rows));
}

struct Transfer {
  enum class Direction : uint8_t { Load, Store, Any };
  enum class PadMode : uint8_t { None, FirstElement, Value };

  Direction direction;
  unsigned source, destination;
  PadMode padMode;
  std::optional<unsigned> padValue, left, right;
  std::optional<AtomicOp> atomicOp;
  InitialFill initialFill;

  void operator()(Describer &d) const {
    Region whole = d.operand(destination), from = d.operand(source).as(whole.type);
    // The source's sizes decide how much moves, as they do in the vendor's library.
    Region to = whole.withSizesOf(from);
    std::optional<Pipe> pipe = direction == Direction::Load    ? Pipe::MTE2
                               : direction == Direction::Store ? Pipe::MTE3
                                                               : copyPipe(from.space, to.space);
    if (!pipe)
      return d.add(Fault{FindingKind::Incomplete,
                         cat("from ", from.space, " to ", to.space, " is not modelled")});
    checkPath(d, from, to);
    initialFill.refuse(d);
    if (pipe == Pipe::MTE2)
      load(d, from, to, whole);
    else if (to.space == Space::GM || direction == Direction::Store)
      store(d, *pipe, from, to);
    else
      copyOnChip(d, *pipe, from, to, whole);
  }

private:
  void checkPath(Describer &d, const Region &from, const Region &to) const {
    if (direction == Direction::Load) {
      d.expectIn(from, {Space::GM});
      d.expectIn(to, {Space::UB, Space::L1});
    } else if (direction == Direction::Store) {
      d.expectIn(from, {Space::UB});
      d.expectIn(to, {Space::GM});
    } else if (from.space == Space::UB && to.space == Space::L1 && !d.chip.coresShareMemories) {
      d.add(Fault{FindingKind::BadOperand,
                  cat("cannot reach cbuf: a vector core of ", d.chip.name, " has no path to it")});
    }
  }

  void load(Describer &d, const Region &from, const Region &to, const Region &whole) const {
    Int isDMA = 1, isScalarLoop = 0;
    if (to.space == Space::UB && !d.meaning.isBuiltin) {
      Region padded = to.rank ? to.slice(to.last(), -d.integer(left, 0), 1) : to;
      Int aligned = d.startsAligned(d.chip.library.peelsUnalignedHead ? padded : to);
      isDMA = suitsDMA(to) & (from.hasDenseRows() | hasBlockPerElement(to));
      d.usesScalarUnit(!from.isEmpty() & !(suitsDMA(to) & aligned), Pipe::MTE2);
      aligned = aligned | (d.chip.library.peelsUnalignedHead ? passesHead(d, to) : 0);
      isDMA &= aligned;
      if (d.operands.areNumbers())
        isScalarLoop = !(suitsDMA(to) & aligned);
    }
    d.on(Pipe::MTE2, [&](Work &work) {
      d.read(work, from);
      d.write(work, to).aligned = to.space == Space::L1 ? Aligned::Rows : Aligned::Nothing;
      d.move(work, to, from);
      work.isScalarLoop = isScalarLoop;
      initialFill.bound(d, work, whole);
      pad(d, work, from, to, whole, isDMA);
    });
  }

  /// Whether a row that starts inside a block goes on past it, so that a DMA does the rest.
  static Int passesHead(Describer &d, const Region &rows) {
    if (rows.rank == 0)
      return 0;
    return rows.hasDenseRows() &
           (d.bitsPast(rows) + rows.sizes[rows.last()] * rows.bits() > kBlockBits);
  }

  /// `whole` is the op's destination, of which `rows` received the data. A DMA writes whole blocks.
  void pad(Describer &d, Work &work, const Region &from, const Region &rows, const Region &whole,
           Int isDMA) const {
    if (rows.rank == 0)
      return padBlocks(d, work, rows.expanded(0, 1, 1), isDMA);
    unsigned last = rows.last();
    Int width = rows.sizes[last], moves = !from.isEmpty(), after = 0;
    bool pads = padMode != PadMode::None || left || right;
    if (pads) {
      Int before = d.integer(left, 0);
      after = max(max(whole.sizes[last] - width, d.integer(right, 0)), 0);
      fill(d, work, rows.slice(last, -before, before), from, moves);
      fill(d, work, rows.slice(last, width, after), from, moves);
    }
    if (rows.space == Space::GM || isDMA.is(0))
      return;

    Int isSpread = hasBlockPerElement(rows);
    if (rows.rank < kMaxRank)
      padBlocks(d, work, rows.expanded(rows.rank, 1, 1), isDMA & isSpread & d.startsAligned(rows));
    Region filled = rows.slice(last, 0, width + after);
    filled.strides[last] = 1;
    padBlocks(d, work, filled,
              isDMA & moves & !isSpread & rows.hasDenseRows() & rows.hasAlignedRows(),
              padMode == PadMode::None ? nullptr : &from);
  }

  /// Writes from the end of each row to the end of its block: padding that the op promises, if it
  /// is given the op's source, or else zeros.
  void padBlocks(Describer &d, Work &work, const Region &rows, Int condition,
                 const Region *from = nullptr) const {
    if (condition.is(0))
      return;
    Int width = rows.sizes[rows.last()];
    Int length = -(d.bitsPast(rows) + width * rows.bits()) % kBlockBits / rows.bits();
    Region tail = rows.slice(rows.last(), width, length);
    if (!length.isNumber()) {
      Touch &bound = d.touch(work, rows, AccessKind::Write, Role::Padding);
      bound.reach = Reach::ToBlockEnds;
      bound.when = condition;
    } else if (from) {
      fill(d, work, tail, *from, condition);
    } else {
      d.fill(work, tail, Region::zero(rows.type), condition, Role::Padding);
    }
  }

  void fill(Describer &d, Work &work, const Region &padding, const Region &from, Int moves) const {
    if (padMode != PadMode::FirstElement)
      return d.fill(work, padding, padValue ? d.operand(*padValue) : Region::zero(padding.type),
                    moves);
    if (moves.is(0) || padding.isEmpty().is(1))
      return;
    d.write(work, padding).when = moves;
    d.move(work, padding, from.slice(from.last(), 0, 1));
  }

  void store(Describer &d, Pipe pipe, const Region &from, const Region &to) const {
    std::optional<AtomicOp> op = atomicOp ? atomicOp : atomicByControl(d, to);
    Int moves = !from.isEmpty();
    if (atomicOp) {
      checkAtomic(d, to.type);
      d.add(moves, Barrier{pipe});
    }
    bool mayFallBack = from.space == Space::UB && !op && !d.meaning.isBuiltin;
    Int isScalar = mayFallBack ? moves & !(suitsDMA(from) & d.startsAligned(from)) : 0;
    bool isCached = d.chip.library.peelsUnalignedHead && isScalar.is(1);
    d.usesScalarUnit(isScalar, pipe);
    d.on(pipe, [&](Work &work) {
      // Scalar code cannot be atomic, and cannot read L1.
      d.read(work, from).aligned = mayFallBack ? Aligned::Nothing : Aligned::Rows;
      d.touch(work, to, combineWith(work, op, to.type));
      d.move(work, to, from);
      if (isScalar.is(1))
        work.isScalarLoop = isCached ? !(suitsDMA(from) & passesHead(d, from)) : 1;
      if (isCached)
        d.touch(work, scalarPart(d, from, to), AccessKind::Write, Role::Incidental).isCached = true;
    });
    d.add(isCached, CacheFlush());
    if (atomicOp) {
      d.add(moves, Assignment{{Register::Control}, Control::kAtomicType, 0});
      d.add(moves, Barrier{pipe});
    }
  }

  /// Of a dense row, only what comes before the first whole block of UB.
  static Region scalarPart(Describer &d, const Region &from, const Region &to) {
    if (to.rank == 0)
      return to;
    Int width = to.sizes[to.last()], head = (kBlockBits - d.bitsPast(from)) / from.bits();
    return to.slice(to.last(), 0,
                    select(suitsDMA(from) & from.hasDenseRows(), min(width, head), width));
  }

  void checkAtomic(Describer &d, ElementType type) const {
    d.fault(!Control::hasAtomics(type), FindingKind::BadOperand,
            [&] { return cat("cannot be atomic on ", type); });
  }

  void copyOnChip(Describer &d, Pipe pipe, const Region &from, const Region &to,
                  const Region &whole) const {
    Int aligned = pipe == Pipe::V ? d.startsAligned(from) & d.startsAligned(to) : 1;
    if (d.isVectorRoutine())
      d.usesScalarUnit(!aligned & !from.isEmpty(), Pipe::V);
    d.on(pipe, [&](Work &work) {
      Aligned needed = pipe == Pipe::V ? Aligned::Nothing : Aligned::Start;
      d.read(work, from).aligned = needed;
      d.write(work, to).aligned = needed;
      d.move(work, to, from);
      work.limitsOverlap = pipe == Pipe::V;
      work.isScalarLoop = !aligned;
      pad(d, work, from, to, whole, 0);
    });
  }
};

Decoded decodeTransfer(const Spelling &spelling, Transfer::Direction direction) {
  using PadMode = Transfer::PadMode;
  unsigned source = spelling.operand("src"), destination = spelling.operand("dst");
  if (spelling.rankOf(source) != spelling.rankOf(destination) ||
      bitWidth(spelling.typeOf(source)) != bitWidth(spelling.typeOf(destination)))
    return std::nullopt;
  PadMode mode =
      lookUp<PadMode>(spelling.attribute<std::string>("pad_mode"),
                      {{"PadFirstElem", PadMode::FirstElement}, {"PadValue", PadMode::Value}})
          .value_or(PadMode::None);
  auto kind = spelling.attribute<std::string>("atomic_kind", "none");
  return Meaning{Transfer{direction, source, destination, mode,
                          mode == PadMode::Value ? spelling.find("pad_value") : std::nullopt,
                          spelling.find("left_padding_num"), spelling.find("right_padding_num"),
                          kind == "none" ? std::nullopt : std::optional(atomicNamed(kind)),
                          InitialFill(spelling)},
                 Moves()};
}

} // namespace

std::optional<Pipe> copyPipe(Space from, Space to) {
  // Before memories are assigned, a copy stays within UB.
  if (from == to && (from == Space::UB || from == Space::Private))
    return Pipe::V;
  if (from == Space::GM && (to == Space::UB || to == Space::L1))
    return Pipe::MTE2;
  if ((from == Space::UB && to == Space::L1) ||
      (to == Space::GM && (from == Space::UB || from == Space::L1)))
    return Pipe::MTE3;
  if (from == Space::L0C)
    return Pipe::FIX;
  return std::nullopt;
}

std::optional<AtomicOp> atomicByControl(Describer &d, const Region &to) {
  if (to.space != Space::GM)
    return std::nullopt;
  Control control = d.control();
  if (std::optional<ElementType> type = control.atomicType())
    d.fault(!to.isEmpty() & (unsignedOf(*type) != unsignedOf(to.type)), FindingKind::BadOperand,
            [&] { return cat("writes ", to.type, ", but atomic mode is set for ", *type); });
  return control.atomicOp();
}

AccessKind combineWith(Work &work, std::optional<AtomicOp> op, ElementType type) {
  if (!op)
    return AccessKind::Write;
  work.atomicOp = *op;
  std::optional<Function> function = functionOf(*op);
  work.isModelled &= function && appliesTo(*function, type);
  return AccessKind::Atomic;
}

void InitialFill::refuse(Describer &d) const {
  if (requested && d.operands.areNumbers())
    d.fault(d.integer(condition, 1) != 0, FindingKind::Incomplete, [] {
      return "has init_out_buffer, which is not modelled; use a stage in which it has become a "
             "vbrc";
    });
}

void InitialFill::bound(Describer &d, Work &work, const Region &destination) const {
  if (requested && !d.operands.areNumbers())
    d.touch(work, destination, AccessKind::Write, Role::Fill).reach = Reach::Unknown;
}

Decoded decodeLoad(const Spelling &spelling) {
  return decodeTransfer(spelling, Transfer::Direction::Load);
}

Decoded decodeStore(const Spelling &spelling) {
  return decodeTransfer(spelling, Transfer::Direction::Store);
}

Decoded decodeCopy(const Spelling &spelling) {
  return decodeTransfer(spelling, Transfer::Direction::Any);
}

} // namespace hivm::sem

// Matrix products from L1 into L0C, as the steps along K that the vendor's library takes.

#include "UnitFlags.h"

namespace hivm::sem {

namespace {

/// A product of more steps than this, over its whole batch, is not described.
constexpr int64_t kMaxSteps = 1 << 12;

/// An operand that MTE1 brings from L1, between a wait and a set of the kernel's.
struct LoadedInput {
  enum Kind : uint8_t { Factor, Scales, Bias };
  Kind kind;
  /// 0 for A and 1 for B.
  unsigned side;
  std::optional<unsigned> operand;
};

struct ProductOp {
  Product product;
  unsigned realM, realK, realN;
  bool packsI4, hasArithmetic;
  /// In the order in which they are read, which is that of their slots.
  std::vector<LoadedInput> inputs;
  std::vector<unsigned> slots;
  UnitFlagChoice unitFlag;

  bool hasScales() const { return product.factors[0].scales.has_value(); }
};

/// Describes one issue of a product.
class ProductSteps {
public:
  ProductSteps(const ProductOp &op, Describer &d);
  void describe();

private:
  /// Which of the steps this is, and how many elements of K it takes.
  struct Step {
    Int half, depth;
    bool isFirst, isLast;
  };

  Tile<Region> tileOfOperand(unsigned operand);
  Int across(unsigned side) { return side ? n : m; }
  Int storedAcross(unsigned side);
  Int slot(size_t index) { return index < op.slots.size() ? d.integer(op.slots[index]) : -1; }
  void addSlot(FlagAction::Kind kind, unsigned input);
  void addSlotsAlone();
  void measure();
  void planHalves();
  void chooseUnitFlag();
  void addHalfFlag(FlagAction::Kind kind, int half);
  void addAllSteps();
  void addStep(const Step &step);
  void load(const Step &step, unsigned input);
  void readFromL1(Work &work, const LoadedInput &input, Role role);
  void multiply(const Step &step);
  Region halfOf(Space space, const Step &step);
  Region biasTable() { return Region::bytes(Space::Bias, 0, roundUp(columns * 4, 64)); }

  const ProductOp &op;
  const Product &product;
  Describer &d;
  const Chip::Library &library;
  bool slotsNameHalves;
  int64_t elementBytes;
  Int m, k, n, initializes;
  /// What is computed, which is whole fractals, in elements as they are multiplied.
  Int rows, columns;
  Tile<Region> sum;
  /// The side that decides how much of K fits in L0, and the unit in which K is cut.
  Int side;
  int64_t depthUnit;
  Int usesHalves;
  /// The ids of the flags that guard the halves, or -1 for one that the op primes itself.
  std::array<Int, 2> halfIds;
  UnitFlagChoice::Mode unitFlag;
};

ProductSteps::ProductSteps(const ProductOp &op, Describer &d)
    : op(op), product(op.product), d(d), library(d.chip.library),
      slotsNameHalves(library.slotsNameHalves && !op.hasScales()),
      elementBytes(std::max(1u, bitWidth(d.meaning.operands[product.factors[0].operand].type) / 8)),
      m(tame(d.integer(op.realM))), k(tame(d.integer(op.realK))), n(tame(d.integer(op.realN))),
      initializes(d.integer(product.initializes) != 0),
      depthUnit(std::max<int64_t>(kFractalRows, kBlockBytes / elementBytes)),
      unitFlag(op.unitFlag.evaluate(d)) {}

Tile<Region> ProductSteps::tileOfOperand(unsigned operand) {
  Region stored = d.operand(operand);
  if (op.packsI4 && op.hasArithmetic && operand != product.sum && operand != product.bias)
    stored = stored.unpacked(ElementType::I4);
  while (stored.rank < 2)
    stored = stored.expanded(0);
  return tileOf(stored);
}

Int ProductSteps::storedAcross(unsigned factor) {
  Tile tile = tileOfOperand(product.factors[factor].operand);
  return product.factors[factor].depthIsColumns ? tile.rows() : tile.columns;
}

void ProductSteps::addSlot(FlagAction::Kind kind, unsigned input) {
  if (op.inputs[input].kind == LoadedInput::Bias || op.slots.empty())
    return;
  bool sets = kind == FlagAction::Set;
  unsigned index = sets ? input + op.inputs.size() - 1 : input;
  Int id = slot(index);
  d.add(id != -1, FlagAction{kind, sets ? Pipe::MTE1 : Pipe::MTE2, sets ? Pipe::MTE2 : Pipe::MTE1,
                             id, index});
}

void ProductSteps::addSlotsAlone() {
  for (FlagAction::Kind kind : {FlagAction::Wait, FlagAction::Set})
    for (unsigned input = 0; input < op.inputs.size(); ++input)
      addSlot(kind, input);
}

void ProductSteps::measure() {
  sum = tileOfOperand(product.sum);
  Int realColumns = op.packsI4 ? 2 * n : n;
  Int storedRows = min(sum.rows(), storedAcross(0));
  Int storedColumns = min(sum.columns, storedAcross(1));
  rows = max(m, library.computesEveryRow ? storedRows : min(storedRows, roundUp(m, kFractalRows)));
  columns = max(realColumns, min(storedColumns, roundUp(realColumns, kFractalRows)));
  // M packs the blocks of the rows that it computes, whatever the strides of the view.
  if (!library.computesEveryRow && *d.meaning.operands[product.sum].rank >= 4) {
    sum.blocks.sizes[2] = roundUp(m, kFractalRows);
    sum.blocks.strides[1] = sum.rows() * sum.blocks.strides[2];
  }
}

/// K is cut into steps that fit half of L0A and L0B, or else the whole.
void ProductSteps::planHalves() {
  if (library.computesEveryRow)
    side = roundUp(max(max(storedAcross(0), storedAcross(1) / (op.packsI4 ? 2 : 1)), 1), depthUnit);
  else
    side = roundUp(max(max(m, n), 1), kFractalRows);
  usesHalves = side <= d.target.capacity(Space::L0A) / 2 / elementBytes / depthUnit;
  for (int half : {0, 1}) {
    Int given = slotsNameHalves ? slot(kFirstHalfSlot + half) : -1;
    halfIds[half] =
        library.slotsNameHalves ? select(usesHalves | (given == -1), given, half) : half;
  }
}

void ProductSteps::chooseUnitFlag() {
  if (unitFlag.waits.is(0))
    return;
  if (!op.unitFlag.fallback) {
    if (library.lastStepUpdatesUnitFlag)
      unitFlag.updates = unitFlag.waits;
    return;
  }

  // Later libraries cannot use unit flags on a tile that they do not fill, and use plain ones.
  Register fallenBack = *op.unitFlag.fallback;
  if (d.operands.read(fallenBack)) {
    setAndAwait(d, Pipe::FIX, Pipe::M, kFallbackEventId);
    d.add(Assignment{fallenBack, 1, 0});
    unitFlag.waits = unitFlag.updates;
  }
  Tile whole = tileOfOperand(product.sum);
  Int written = n;
  if (library.computesEveryRow && elementBytes == 1)
    written = roundUp(n, product.factors[1].depthIsColumns ? kFractalRows : kBlockBytes);
  else if (library.computesEveryRow && elementBytes == 4 && !product.factors[0].depthIsColumns)
    written = roundUp(n, kFractalRows);
  Int fills = (written == whole.columns) & (library.computesEveryRow ? 1 : m == whole.rows());
  d.add(unitFlag.updates & !fills, Assignment{fallenBack, 1, 1});
  unitFlag.updates &= fills;
}

void ProductSteps::addHalfFlag(FlagAction::Kind kind, int half) {
  bool isPrivate = halfIds[half].is(-1);
  d.add(FlagAction{kind, Pipe::M, Pipe::MTE1, isPrivate ? half : halfIds[half], {}, isPrivate});
}

void ProductSteps::describe() {
  for (const LoadedInput &input : op.inputs)
    if (input.operand)
      d.expectIn(d.operand(*input.operand), {Space::L1});
  d.expectIn(d.operand(product.sum), {Space::L0C});

  Int hasWork = (m > 0) & (k > 0) & (n > 0);
  if (library.skipsEmptyProduct)
    d.when(!hasWork, [&] {
      addSlotsAlone();
      d.add(unitFlag.updates, UnitFlags{UnitFlags::Skip, Pipe::M, true, Region()});
    });
  d.when(library.skipsEmptyProduct ? hasWork : k > 0, [&] {
    measure();
    planHalves();
    if (d.operands.areNumbers())
      return addAllSteps();
    chooseUnitFlag();
    d.add(BorrowedFlags{Pipe::M, Pipe::MTE1, halfIds, false});
    addStep({0, k, true, true});
    d.add(BorrowedFlags{Pipe::M, Pipe::MTE1, halfIds, true});
  });
}

void ProductSteps::addAllSteps() {
  int64_t capacity = d.target.capacity(Space::L0A), halves = usesHalves.raw();
  int64_t depth = roundDown(capacity / (halves + 1) / elementBytes / side, depthUnit).raw();
  int64_t steps = ceilDiv(k, depth).raw(), total = steps * std::max<int64_t>(sum.batch().raw(), 1);
  if (!depth || total > kMaxSteps) {
    d.add(depth ? Fault{FindingKind::Incomplete,
                        cat("takes ", total, " steps, and the limit is ", kMaxSteps)}
                : Fault{FindingKind::OutOfBounds,
                        cat("has a tile with a side of ", side.raw(), ", which does not fit the ",
                            capacity, " bytes of L0A and L0B")});
    return addSlotsAlone();
  }
  chooseUnitFlag();

  bool alternatesForEver = !library.slotsNameHalves && halves;
  int64_t first = 0;
  if (alternatesForEver)
    first = int64_t(d.operands.read({Register::NextHalf}));
  else if (slotsNameHalves && !op.slots.empty())
    first = d.operands.parity(op.slots[kCounterSlot]).raw() * steps;

  auto forPrivateFlags = [&](FlagAction::Kind kind) {
    for (int half : {0, 1})
      if (halfIds[half].is(-1))
        addHalfFlag(kind, half);
  };
  forPrivateFlags(FlagAction::Set);
  for (int64_t index = 0; index < total; ++index) {
    int64_t step = index % steps;
    int half = halves ? int((first + (alternatesForEver ? index : step)) & 1) : 0;
    bool takesBoth = library.slotsNameHalves && !halves;
    for (int taken = half; taken <= half + takesBoth; ++taken)
      addHalfFlag(FlagAction::Wait, taken);
    addStep({half, min(depth, k - step * depth), index == 0, index + 1 == total});
    for (int taken = half; taken <= half + takesBoth; ++taken)
      addHalfFlag(FlagAction::Set, taken);
  }
  forPrivateFlags(FlagAction::Wait);
  if (alternatesForEver)
    d.add(Assignment{{Register::NextHalf}, 1, (first + total) & 1});
}

void ProductSteps::addStep(const Step &step) {
  for (unsigned input = 0; input < op.inputs.size(); ++input) {
    if (step.isFirst)
      addSlot(FlagAction::Wait, input);
    load(step, input);
    if (step.isLast)
      addSlot(FlagAction::Set, input);
  }
  setAndAwait(d, Pipe::MTE1, Pipe::M, library.productReadyEventId);

  Region units = unitsOf(sum, columns);
  if (step.isFirst)
    d.add(unitFlag.waits, UnitFlags{UnitFlags::Await, Pipe::M, false, units});
  multiply(step);
  if (step.isLast)
    d.add(unitFlag.updates, UnitFlags{UnitFlags::Update, Pipe::M, true, units});
}

/// Every step starts at the first byte of its half, so all of it stands for what a step takes.
Region ProductSteps::halfOf(Space space, const Step &step) {
  int64_t half = d.target.capacity(space) / 2;
  return Region::bytes(space, step.half * half, half);
}

// No sync of the kernel's can come between two steps. So the first step reads an operand for all of
// them, and the last touches it again to show how long it is in use.
void ProductSteps::load(const Step &step, unsigned index) {
  const LoadedInput &input = op.inputs[index];
  bool touchesL1 = input.operand && (step.isFirst || step.isLast);
  if (d.operands.areNumbers() && input.kind != LoadedInput::Factor && !touchesL1)
    return;
  d.on(Pipe::MTE1, [&](Work &work) {
    work.phase = index;
    work.continues = index > 0 || !step.isFirst;
    work.isModelled = op.hasArithmetic;
    if (touchesL1)
      readFromL1(work, input, step.isFirst ? Role::Data : Role::Incidental);

    if (input.kind == LoadedInput::Factor) {
      work.effort = {input.side ? Effort::IntoL0B : Effort::IntoL0A,
                     roundUp(step.depth * elementBytes, kBlockBytes) *
                         roundUp(across(input.side), kFractalRows)};
      if (d.operands.areNumbers())
        d.touch(work, halfOf(input.side ? Space::L0B : Space::L0A, step), AccessKind::Write,
                Role::Incidental);
    } else if (input.kind == LoadedInput::Bias && input.operand) {
      work.effort = {Effort::IntoBias, roundUp(n, kFractalRows) * 4};
      if (step.isFirst)
        d.touch(work, biasTable(), AccessKind::Write, Role::Incidental).when = initializes;
    }
  });
}

void ProductSteps::readFromL1(Work &work, const LoadedInput &input, Role role) {
  Region stored = d.operand(*input.operand);
  const Product::Factor &factor = product.factors[input.side];
  Int depth = op.packsI4 ? 2 * k : k, lines = input.side ? columns : rows;
  // A byte of f4 holds two elements along K.
  Int elements = factor.format == ElementType::F4E2M1 ? 2 * depth : depth;
  if (input.kind == LoadedInput::Scales) {
    // Scale (r, g) lies at [r / 16, g / 2, r % 16, g % 2].
    Int standard =
        stored.rank == 4 ? (stored.sizes[2] == kFractalRows) & (stored.sizes[3] == 2) : 0;
    work.isModelled &= standard;
    if (!standard.is(0)) {
      stored.sizes[0] = select(standard, ceilDiv(lines, kFractalRows), stored.sizes[0]);
      stored.sizes[1] =
          select(standard, ceilDiv(elements, 2 * Product::kScaleGroup), stored.sizes[1]);
    }
    d.touch(work, stored, AccessKind::Read, role).aligned = Aligned::Start;
    return;
  }

  Tile tile = tileOfOperand(*input.operand);
  if (input.kind == LoadedInput::Bias) {
    tile = tile.window(0, 1, 0, min(columns, tile.columns));
    // The bias is the value that C starts from, so it counts only when C is initialised.
    role = initializes.is(0) ? Role::Incidental : role;
  } else {
    tile =
        factor.depthIsColumns ? tile.window(0, lines, 0, depth) : tile.window(0, depth, 0, lines);
  }
  if (role == Role::Data)
    work.isModelled &=
        isRegular(stored) & ((tile.batch() == sum.batch()) |
                             (Int(input.kind == LoadedInput::Bias) & (tile.batch() == 1)));
  d.touch(work, tile, AccessKind::Read, role);
}

void ProductSteps::multiply(const Step &step) {
  d.on(Pipe::M, [&](Work &work) {
    work.phase = op.inputs.size();
    work.continues = true;
    work.isModelled = Int(op.hasArithmetic) & isRegular(d.operand(product.sum));
    work.effort = {elementBytes == 1      ? Effort::Products8Bit
                   : elementBytes == 2    ? Effort::Products16Bit
                   : product.roundsToHF32 ? Effort::ProductsHF32
                                          : Effort::ProductsF32,
                   ceilDiv(m, kFractalRows) * ceilDiv(n, kFractalRows) *
                       roundUp(step.depth * elementBytes, kBlockBytes) / elementBytes};
    if (d.operands.areNumbers())
      for (Space space : {Space::L0A, Space::L0B})
        d.touch(work, halfOf(space, step), AccessKind::Read, Role::Incidental);
    if (product.bias && step.isFirst)
      d.touch(work, biasTable(), AccessKind::Read, Role::Incidental).when = initializes;
    if (step.isFirst || step.isLast)
      d.touch(work, sum.window(0, select(n > 0, select(m > 0, rows, 0), 0), 0, columns),
              initializes.is(1) && step.isFirst ? AccessKind::Write : AccessKind::ReadWrite,
              step.isFirst ? Role::Data : Role::Incidental);
  });
}

std::optional<ElementType> scaledFormat(const Spelling &spelling, std::string_view attribute) {
  switch (spelling.attribute<int64_t>(attribute)) {
  case 1:
    return ElementType::F8E5M2;
  case 2:
    return ElementType::F8E4M3;
  case 3:
    return ElementType::F4E2M1;
  default:
    return std::nullopt;
  }
}

bool hasArithmetic(const Spelling &spelling, const Product &product, bool packsI4) {
  ElementType sum = spelling.typeOf(product.sum);
  const auto &[a, b] = product.factors;
  for (const Product::Factor &factor : product.factors) {
    ElementType stored = spelling.typeOf(factor.operand), type = factor.format.value_or(stored);
    if (spelling.rankOf(factor.operand) < 2 ||
        ((packsI4 || factor.format) && bitWidth(stored) != 8) || isFloat(type) != isFloat(sum) ||
        bitWidth(type) > (isFloat(type) ? 32 : 8))
      return false;
    if (factor.scales && (bitWidth(spelling.typeOf(*factor.scales)) != 8 || !isFloat(sum) ||
                          spelling.rankOf(product.sum) % 2))
      return false;
  }
  return spelling.rankOf(product.sum) >= 2 && (!product.bias || spelling.rankOf(*product.bias)) &&
         (a.format == ElementType::F4E2M1) == (b.format == ElementType::F4E2M1) &&
         (!packsI4 || (a.depthIsColumns && !b.depthIsColumns));
}

} // namespace

Decoded decodeProduct(const Spelling &spelling) {
  Product product = {{{{spelling.operand("a"), spelling.find("scaleA"),
                        !spelling.hasMarker("a_transpose"), scaledFormat(spelling, "lhsFormat")},
                       {spelling.operand("b"), spelling.find("scaleB"),
                        spelling.hasMarker("b_transpose"), scaledFormat(spelling, "rhsFormat")}}},
                     spelling.find("per_channel_bias"),
                     spelling.operand("c"),
                     spelling.operand("init_condition"),
                     spelling.hasMarker("enable_HF32")};
  std::vector<LoadedInput> inputs;
  for (unsigned side : {0, 1}) {
    inputs.push_back({LoadedInput::Factor, side, product.factors[side].operand});
    if (product.factors[side].scales)
      inputs.push_back({LoadedInput::Scales, side, product.factors[side].scales});
  }
  inputs.push_back({LoadedInput::Bias, 1, product.bias});
  for (const Spelling::Operand &operand : spelling.operands)
    if (operand.rank > 5u)
      return std::nullopt;

  bool packsI4 = spelling.hasMarker("enable_I4");
  ProductOp op = {product,
                  spelling.operand("real_m"),
                  spelling.operand("real_k"),
                  spelling.operand("real_n"),
                  packsI4,
                  hasArithmetic(spelling, product, packsI4),
                  std::move(inputs),
                  spelling.all("sync_related_args"),
                  UnitFlagChoice(spelling)};
  return Meaning{[op](Describer &d) { ProductSteps(op, d).describe(); }, product};
}

} // namespace hivm::sem

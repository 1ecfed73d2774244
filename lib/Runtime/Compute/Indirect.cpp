// Transfers between UB and the elements of global memory that indices name.

#include "Bodies.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

namespace {

/// Element `i` of `local` pairs with the element of `global` that lies
/// `index[i] * indexStride + sum(i[d] * strides[d])` after its first.
struct Pairing {
  Array global, local, index;
  int64_t indexStride = 1;
  std::array<int64_t, kMaxRank> strides = {};
  /// If set, a negative index counts from it, and an index out of range is skipped.
  std::optional<int64_t> bound;
  std::optional<Array> mask;

  /// Gives `index`, whose dimensions are those of `local` from `first` on, the shape of `local`.
  void spreadIndexFrom(unsigned first) {
    for (unsigned added = 0; index.rank < local.rank; ++added)
      index = index.expanded(added < first ? 0 : index.rank);
    index = index.broadcastTo(local);
  }

  /// Dimension `d` of `local` covers `start` to `end` of a dimension of `global`.
  void place(unsigned d, int64_t start, int64_t end, int64_t stride) {
    local.sizes[d] = std::min(local.sizes[d], end - start);
    global.offset += start * stride;
    strides[d] = stride;
  }
};

/// Adjacent elements on both sides: `global`, and as many from `first` in row-major order.
struct Run {
  int64_t first;
  Array global;

  Array within(const Dense &dense) const {
    Array flat = dense;
    flat.rank = 1;
    flat.strides[0] = 1;
    return flat.slice(0, first, global.sizes[0]);
  }
};

struct Runs {
  std::vector<Run> runs;
  /// For each element, the marks that kept it from being paired.
  Dense faults;
};

/// Reads the indices and the mask. Absent if they are not known, which is reported.
std::optional<Runs> findRuns(Execution &run, const Pairing &pairing) {
  const Array &index = pairing.index;
  run.read(index);
  if (pairing.mask)
    run.read(*pairing.mask);
  if (!run.instruction.computes)
    run.instruction.report(FindingKind::Incomplete,
                           "the bytes that " + run.instruction.site->op +
                               " touches depend on indices that were not computed");
  if (!run.computes() || index.empty())
    return std::nullopt;

  Dense indices = Dense::of(index, ElementType::I64);
  Dense flags = pairing.mask ? Dense::of(*pairing.mask, ElementType::I64) : Dense();
  Dense flagMarks = pairing.mask ? marksOf(*pairing.mask) : Dense();
  Runs found = {{}, marksOf(index)};
  Array element = pairing.global;
  element.rank = element.sizes[0] = element.strides[0] = 1;
  Marks allFaults = 0;
  for (int64_t i = 0, count = index.count(); i < count; ++i) {
    bool active = !pairing.mask || flags.data<int64_t>()[i];
    Marks &fault = found.faults.data<Marks>()[i];
    fault = ((active ? fault : 0) | (pairing.mask ? flagMarks.data<Marks>()[i] : 0)) & ~kSubBlock;
    allFaults |= fault;
    int64_t value = indices.data<int64_t>()[i];
    if (pairing.bound) {
      value += value < 0 ? *pairing.bound : 0;
      active &= value >= 0 && value < *pairing.bound;
    }
    if (!active || fault)
      continue;
    int64_t offset = pairing.global.offset + value * pairing.indexStride;
    for (int64_t d = index.rank, rest = i; d-- > 0; rest /= index.sizes[d])
      offset += rest % index.sizes[d] * pairing.strides[d];
    if (!found.runs.empty()) {
      auto &[first, last] = found.runs.back();
      if (first + last.sizes[0] == i && last.offset + last.sizes[0] == offset) {
        ++last.sizes[0];
        continue;
      }
    }
    element.offset = offset;
    found.runs.push_back({i, element});
  }
  run.checkUse(allFaults, "an address");
  return found;
}

/// Elements that are not paired take `other`, or else keep their value.
void gather(Execution &run, const Pairing &pairing, const std::optional<Array> &other = {}) {
  std::optional<Runs> found = findRuns(run, pairing);
  const Array &to = pairing.local;
  if (other)
    run.read(*other);
  if (found)
    for (const Run &part : found->runs)
      run.read(part.global);
  if (!run.touch(to, AccessKind::Write, run.state.marks | run.commonMarks()) || !run.computes() ||
      !found)
    return;
  Dense values = Dense::of(other.value_or(to), to.type), marks = marksOf(other.value_or(to));
  for (const Run &part : found->runs) {
    copy(part.within(values), part.global);
    copy(part.within(marks), marksOf(part.global));
  }
  apply("vor", marks, marks, found->faults);
  copy(to, values);
  run.mark(to, marks);
}

Marks unionOf(const Dense &marks, const Run &part) {
  Marks all = 0;
  for (Marks own : std::span(marks.data<Marks>() + part.first, part.global.sizes[0]))
    all |= own;
  return all;
}

void scatter(Execution &run, const Pairing &pairing) {
  std::optional<Runs> found = findRuns(run, pairing);
  run.read(pairing.local);
  if (!found || !run.computes())
    return;
  Dense values = Dense::of(pairing.local, pairing.local.type), marks = marksOf(pairing.local);
  for (const Run &part : found->runs) {
    if (!run.touch(part.global, AccessKind::Write, unionOf(marks, part) | run.commonMarks()))
      continue;
    copy(part.global, part.within(values));
    run.mark(part.global, part.within(marks));
  }
}

/// Whether each of `others` that is present is a scalar or has the rank of `operand`.
bool ranksMatch(const Site &site, unsigned operand,
                std::initializer_list<std::optional<unsigned>> others) {
  return site.operands[operand].rank &&
         std::ranges::all_of(others, [&](std::optional<unsigned> other) {
           return !other || rankOf(site, *other) == rankOf(site, operand);
         });
}

std::optional<Array> shapedLike(Execution &run, std::optional<unsigned> operand,
                                const Array &local) {
  return operand ? std::optional(run.operand(*operand).broadcastTo(local)) : std::nullopt;
}

Pairing pairByOffsets(Execution &run, unsigned global, unsigned local, unsigned offsets,
                      std::optional<unsigned> mask) {
  Array near = run.operand(local);
  return {.global = run.operand(global),
          .local = near,
          .index = run.operand(offsets).broadcastTo(near),
          .mask = shapedLike(run, mask, near)};
}

/// The operands of an op that indexes one axis of a tile of a larger tensor.
struct AxisOperands {
  unsigned global, local, index, bound, axis;
  /// `ends` has one for each dimension of `local`, the others one for each of the tensor.
  std::vector<unsigned> strides, starts, ends;

  bool fits(const Site &site) const {
    unsigned rank = rankOf(site, local);
    return site.operands[global].rank && rank > 0 && ends.size() == rank && !strides.empty() &&
           starts.size() == strides.size() && rankOf(site, index) > 0 &&
           (rankOf(site, index) + strides.size() == rank + 1 ||
            (rankOf(site, index) == rank && strides.size() == rank));
  }

  /// Moves the data with `transfer`, which takes a `Pairing`.
  void operator()(Execution &run, auto transfer) const {
    std::optional<unsigned> along = axisOf(run.integer(axis), strides.size());
    if (!along)
      return run.instruction.report(FindingKind::Incomplete, run.instruction.site->op +
                                                                 " has no axis " +
                                                                 std::to_string(run.integer(axis)));
    Pairing pairing = {run.operand(global), run.operand(local), run.operand(index),
                       run.integer(strides[*along])};
    pairing.bound = run.integer(bound);
    // The indexed axis may stand for several dimensions of the tile.
    unsigned extra = pairing.local.rank - strides.size();
    for (unsigned d = 0; d < pairing.local.rank; ++d) {
      unsigned own = d <= *along ? d : d - extra;
      pairing.place(d, run.integer(starts[own]), run.integer(ends[d]),
                    own == *along ? 0 : run.integer(strides[own]));
    }
    pairing.spreadIndexFrom(*along);
    transfer(run, pairing);
  }
};

Body makeGatherBody(const Site &site, const AxisOperands &operands) {
  if (!operands.fits(site))
    return nullptr;
  return [=](Execution &run) {
    operands(run, [](Execution &run, const Pairing &pairing) { gather(run, pairing); });
  };
}

/// Cuts `count` operands off the front of `rest`.
std::vector<unsigned> take(std::span<const unsigned> &rest, size_t count) {
  std::span<const unsigned> front = rest.first(count);
  rest = rest.subspan(count);
  return {front.begin(), front.end()};
}

} // namespace

Body rt::makeIndirectLoad(const Site &site) {
  bool named = site.findOperand("base").has_value();
  unsigned global = operandNamed(site, named ? "base" : "src"), local = operandNamed(site, "dst");
  unsigned offsets = operandNamed(site, named ? "indices" : "offsets");
  std::optional<unsigned> mask = site.findOperand("mask"), other = site.findOperand("other");
  if (!ranksMatch(site, local, {offsets, mask, other}))
    return nullptr;
  return [=](Execution &run) {
    Pairing pairing = pairByOffsets(run, global, local, offsets, mask);
    gather(run, pairing, shapedLike(run, other, pairing.local));
  };
}

Body rt::makeIndirectStore(const Site &site) {
  bool named = site.findOperand("base").has_value();
  unsigned global = operandNamed(site, named ? "base" : "dst");
  unsigned local = operandNamed(site, named ? "data" : "src");
  unsigned offsets = operandNamed(site, named ? "indices" : "offsets");
  std::optional<unsigned> mask = site.findOperand("mask");
  if (!ranksMatch(site, local, {offsets, mask}))
    return nullptr;
  return [=](Execution &run) { scatter(run, pairByOffsets(run, global, local, offsets, mask)); };
}

Body rt::makeIndirectAtomic(const Site &site) {
  std::vector<unsigned> inputs = operandsNamed(site, "inputs");
  std::optional<unsigned> result = site.findOperand("outputs");
  auto options = site.attribute<std::string>("extra_attr");
  constexpr std::string_view kKey = "operate=";
  size_t at = options.find(kKey);
  std::string kind = at == std::string::npos ? "" : options.substr(at + kKey.size());
  kind = kind.substr(0, kind.find_first_of(", ;"));
  bool compares = kind == "cas", replaces = compares || kind == "xchg";
  Atomic atomic = Atomic::named(kind);
  // The inputs are the tensor, the offsets, what a `cas` expects, the values, and perhaps a mask.
  size_t unmasked = 3 + compares;
  if (!result || inputs.size() < unmasked || inputs.size() > unmasked + 1)
    return nullptr;
  unsigned global = inputs[0], expected = inputs[2], local = inputs[unmasked - 1];
  auto mask = inputs.size() > unmasked ? std::optional(inputs.back()) : std::nullopt;
  if (!site.operands[global].rank || !ranksMatch(site, local, {inputs[1], expected, mask}) ||
      !areAlike(site, std::array{local, *result}) ||
      site.operands[global].type != site.operands[local].type ||
      (!replaces && !atomic.appliesTo(site.operands[global].type)))
    return nullptr;

  return [=](Execution &run) {
    Pairing pairing = pairByOffsets(run, global, local, inputs[1], mask);
    Array wanted = run.operand(expected).broadcastTo(pairing.local);
    Array to = run.operand(*result).broadcastTo(pairing.local);
    std::optional<Runs> found = findRuns(run, pairing);
    run.read(pairing.local);
    run.read(wanted);
    if (!run.touch(to, AccessKind::Write, run.state.marks | run.commonMarks()) || !found ||
        !run.computes())
      return;
    Dense values = Dense::of(pairing.local, to.type), marks = marksOf(pairing.local);
    Dense comparands = Dense::of(wanted, to.type);
    apply("vor", marks, marks, marksOf(wanted));
    Dense old = Dense::of(to, to.type), oldMarks = marksOf(to);
    for (const Run &part : found->runs) {
      const Array &cells = part.global;
      if (!run.touch(cells, AccessKind::Atomic, unionOf(marks, part) | run.commonMarks()))
        continue;
      copy(part.within(old), cells);
      Dense cellMarks = marksOf(cells);
      copy(part.within(oldMarks), cellMarks);
      apply("vor", cellMarks, kind == "xchg" ? part.within(marks) : cellMarks, part.within(marks));
      run.mark(cells, cellMarks);
      ElementType type = atomic.isUnsigned ? unsignedOf(cells.type) : cells.type;
      if (!replaces)
        apply(atomic.op, cells.as(type), cells.as(type), part.within(values).as(type));
      for (int64_t i = 0; replaces && i < cells.sizes[0]; ++i)
        if (!compares || cells.load(i) == comparands.load(part.first + i))
          copy(cells.slice(0, i, 1), part.within(values).slice(0, i, 1));
    }
    // The two vector cores of a block see each other's updates.
    run.state.marks |= kSubBlock;
    apply("vor", oldMarks, oldMarks, found->faults);
    copy(to, old);
    run.mark(to, oldMarks);
  };
}

Body rt::makeAxisGather(const Site &site) {
  // Whatever they are called, the lists are the tensor's strides and the tile's ends and starts.
  if (mnemonicOf(site) == "gatherT")
    return makeGatherBody(site,
                          {operandNamed(site, "src"), operandNamed(site, "dst"),
                           operandNamed(site, "index"), operandNamed(site, "bound"),
                           operandNamed(site, "dim"), operandsNamed(site, "src_stride"),
                           operandsNamed(site, "offsets"), operandsNamed(site, "index_shape")});
  std::vector<unsigned> inputs = operandsNamed(site, "inputs");
  std::optional<unsigned> result = site.findOperand("outputs");
  unsigned rank = result ? rankOf(site, *result) : 0;
  if (!result || inputs.size() != 4 + 3 * rank)
    return nullptr;
  AxisOperands operands = {inputs[0], *result, inputs[1], inputs[2], inputs[3]};
  std::span<const unsigned> rest = std::span(inputs).subspan(4);
  operands.strides = take(rest, rank);
  operands.ends = take(rest, rank);
  operands.starts = take(rest, rank);
  return makeGatherBody(site, operands);
}

Body rt::makeIndexSelect(const Site &site) {
  std::vector<unsigned> inputs = operandsNamed(site, "inputs");
  std::optional<unsigned> result = site.findOperand("outputs");
  unsigned rank = result ? rankOf(site, *result) : 0;
  if (!result || inputs.size() < 4 + rank || (inputs.size() - rank) % 2)
    return nullptr;
  AxisOperands operands = {inputs[0], *result, inputs[1], inputs[3], inputs[2]};
  std::span<const unsigned> rest = std::span(inputs).subspan(4);
  operands.ends = take(rest, rank);
  operands.starts = take(rest, rest.size() / 2);
  operands.strides = take(rest, rest.size());
  return rankOf(site, operands.index) <= 2 ? makeGatherBody(site, operands) : nullptr;
}

Body rt::makeAxisScatter(const Site &site) {
  bool puts = mnemonicOf(site) == "index_put";
  AxisOperands operands = {operandNamed(site, "dst"),
                           operandNamed(site, "value"),
                           operandNamed(site, puts ? "index" : "index_tile"),
                           operandNamed(site, puts ? "bound" : "index_boundary"),
                           operandNamed(site, puts ? "scatter_dim" : "dim"),
                           operandsNamed(site, "dst_stride"),
                           operandsNamed(site, puts ? "start_offset" : "offsets"),
                           operandsNamed(site, puts ? "end_offset" : "index_shape")};
  if (!operands.fits(site) || operands.strides.size() != operands.ends.size())
    return nullptr;
  return [=](Execution &run) { operands(run, scatter); };
}

Body rt::makeEmbeddingGather(const Site &site) {
  unsigned table = operandNamed(site, "src"), result = operandNamed(site, "dst");
  unsigned index = operandNamed(site, "index"), bound = operandNamed(site, "bound");
  std::vector<unsigned> starts = operandsNamed(site, "offsets");
  std::vector<unsigned> ends = operandsNamed(site, "numels");
  unsigned rank = rankOf(site, result);
  if (rankOf(site, index) + 1 != rank || starts.size() != rank || ends.size() != rank)
    return nullptr;
  return [=](Execution &run) {
    Pairing pairing = {run.operand(table), run.operand(result), run.operand(index),
                       run.integer(ends.back())};
    pairing.bound = run.integer(bound);
    for (unsigned d = 0; d < rank; ++d)
      pairing.place(d, run.integer(starts[d]), run.integer(ends[d]), d + 1 == rank);
    pairing.spreadIndexFrom(0);
    gather(run, pairing);
  };
}

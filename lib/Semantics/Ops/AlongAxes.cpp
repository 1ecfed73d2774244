// Ops along an axis: reductions, scans and sorts.

#include "../Decoders.h"

namespace hivm::sem {

static Decoded decodeScan(const Spelling &spelling, Function function) {
  Scan scan = {spelling.operand("src"),
               spelling.operand("dst"),
               {},
               function,
               spelling.attribute<int64_t>("reverse") != 0};
  unsigned rank = spelling.rankOf(scan.source);
  for (int64_t written : spelling.attribute<std::vector<int64_t>>("cum_dims")) {
    std::optional<unsigned> axis = axisOf(written, rank);
    if (!axis)
      return std::nullopt;
    scan.axes.push_back(*axis);
  }
  ElementType type = spelling.typeOf(scan.source);
  if (!appliesTo(function, type))
    return std::nullopt;
  // Along the last axis, and on 64 bits, the compiler makes scalar loops of it.
  bool addsRows = scan.axes.size() == 1 && scan.axes[0] + 1 < rank && bitWidth(type) < 64;
  auto describe = [=, source = scan.source, result = scan.result](Describer &d) {
    Region from = d.operand(source), to = d.operand(result);
    Aligned aligned = addsRows && d.isVectorRoutine() ? Aligned::Rows : Aligned::Nothing;
    d.on(Pipe::V, [&](Work &work) {
      work.isModelled = to.hasShapeOf(from);
      d.read(work, from).aligned = aligned;
      d.write(work, to).aligned = aligned;
    });
  };
  return Meaning{describe, scan};
}

Decoded decodeCumsum(const Spelling &spelling) { return decodeScan(spelling, Function::Add); }

Decoded decodeCumprod(const Spelling &spelling) { return decodeScan(spelling, Function::Multiply); }

Decoded decodeCummax(const Spelling &spelling) {
  bool keepsNaN = spelling.attribute<int64_t>("propagate_nan", 1);
  return decodeScan(spelling, keepsNaN ? Function::Max : Function::MaxNumber);
}

Decoded decodeCummin(const Spelling &spelling) {
  bool keepsNaN = spelling.attribute<int64_t>("propagate_nan", 1);
  return decodeScan(spelling, keepsNaN ? Function::Min : Function::MinNumber);
}

static std::optional<decltype(Reduction::kind)> kindOf(const Spelling &spelling, ElementType type) {
  using enum Function;
  auto kind = spelling.attribute<std::string>("arith");
  if (kind.find("_with_index") != std::string::npos)
    return Reduction::Extreme{kind.starts_with("max"),
                              kind.ends_with("index")
                                  ? spelling.attribute<int64_t>("tie_break_left", 1) != 0
                                  : kind.ends_with("left")};
  auto function = lookUp<Function>(kind, {{"sum", Add},
                                          {"prod", Multiply},
                                          {"max", Max},
                                          {"min", Min},
                                          {"any", Or},
                                          {"all", And},
                                          {"xori", Xor},
                                          {"ori", Or},
                                          {"andi", And}});
  if (!function || !appliesTo(*function, type))
    return std::nullopt;
  return *function;
}

Decoded decodeReduce(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), rank = spelling.rankOf(source);
  ElementType type = spelling.typeOf(source);
  if (spelling.attribute<int64_t>("unsigned_src"))
    type = unsignedOf(type);
  Axes axes = 0;
  for (int64_t written : spelling.attribute<std::vector<int64_t>>("reduce_dims")) {
    std::optional<unsigned> axis = axisOf(written, rank);
    if (!axis)
      return std::nullopt;
    axes |= 1u << *axis;
  }
  auto kind = kindOf(spelling, type);
  if (!axes || !kind || spelling.all("dst").size() != kind->index() + 1)
    return std::nullopt;

  Reduction reduction = {source, spelling.all("dst"), spelling.find("indices"), axes, *kind};
  bool reducesRows = rank <= 2 && axes == 1u << (rank - 1) && bitWidth(type) < 64;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source).as(type), front = from;
    for (unsigned dim = 0; dim < rank; ++dim)
      front.sizes[dim] = axes >> dim & 1 ? 1 : front.sizes[dim];
    // The routine along rows starts by letting S wait for V.
    d.add(reducesRows && d.isVectorRoutine(),
          FlagAction{FlagAction::Use, Pipe::V, Pipe::S, d.chip.library.ownEventId});
    d.on(Pipe::V, [&](Work &work) {
      d.read(work, from);
      if (reduction.indices)
        work.isModelled &= d.read(work, d.operand(*reduction.indices)).region.hasShapeOf(from);
      for (unsigned result : reduction.results)
        work.isModelled &= d.operand(result).hasShapeOf(front);
      // With nothing to reduce, the result keeps the value that it had.
      for (unsigned result : reduction.results)
        d.write(work, d.operand(result)).when = (!work.isModelled) | !from.isEmpty();
    });
  };
  return Meaning{describe, reduction};
}

Decoded decodeSort(const Spelling &spelling) {
  constexpr int64_t kSortedTogether = 32;
  unsigned source = spelling.operand("src");
  std::vector<unsigned> results = spelling.all("dst");
  auto axis = axisOf(spelling.attribute<int64_t>("sort_axis", -1), spelling.rankOf(source));
  if (!axis || results.empty() || results.size() > 2)
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source);
    Aligned aligned = d.isVectorRoutine() ? Aligned::Start : Aligned::Nothing;
    d.usesScalarUnit(d.isVectorRoutine(), Pipe::V);
    d.on(Pipe::V, [&](Work &work) {
      d.read(work, from).aligned = aligned;
      for (unsigned result : results) {
        Touch &written = d.write(work, d.operand(result));
        written.aligned = aligned;
        work.isModelled &= written.region.hasShapeOf(from);
      }
      // The routine pads a row of its source, in place, to the length that the chip sorts.
      if (Int length = from.sizes[*axis]; from.rank == 1 && isFloat(from.type))
        d.touch(work, from.slice(0, length, -length % kSortedTogether), AccessKind::Write,
                Role::Incidental)
            .when = length > 1;
    });
  };
  return Meaning{describe,
                 Sort{source, results, *axis, spelling.attribute<int64_t>("descending") != 0}};
}

} // namespace hivm::sem

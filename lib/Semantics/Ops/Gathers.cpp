// Ops within UB whose data decides where elements go. They touch their operands whole.

#include "../Decoders.h"

namespace hivm::sem {

Decoded decodeGather(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  unsigned indices = spelling.operand("indices");
  auto axis = axisOf(spelling.attribute<int64_t>("gather_axis", -1), spelling.rankOf(source));
  if (!axis || !spelling.areAlike(std::array{source, result}))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source), to = d.operand(result), index = d.operand(indices);
    d.on(Pipe::V, [&](Work &work) {
      work.isModelled = index.hasShapeOf(to) & ((!from.isEmpty()) | to.isEmpty());
      for (unsigned dim = 0; dim < to.rank; ++dim)
        if (dim != *axis)
          work.isModelled &= to.sizes[dim] <= from.sizes[dim];
      d.read(work, from).sharing = Sharing::None;
      d.read(work, index);
      d.write(work, to);
    });
  };
  return Meaning{describe, Gather{source, indices, result, *axis}};
}

Decoded decodeGatherMask(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), mask = spelling.operand("mask");
  std::vector<unsigned> results = spelling.all("dst");
  if (results.size() != 2 || spelling.rankOf(source) != 1 ||
      !spelling.areAlike(std::array{source, results[0]}))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source), chosen = d.operand(mask), to = d.operand(results[0]);
    d.usesScalarUnit(d.isVectorRoutine(), Pipe::V);
    d.on(Pipe::V, [&](Work &work) {
      work.isModelled = chosen.hasShapeOf(from) & (to.sizes[0] >= from.sizes[0]);
      d.read(work, from);
      d.read(work, chosen);
      d.write(work, to);
      d.write(work, d.operand(results[1]));
    });
  };
  return Meaning{describe, MaskedGather{source, mask, results[0], results[1]}};
}

Decoded decodeHistogram(const Spelling &spelling) {
  std::vector<unsigned> outputs = spelling.all("outputs"), views, scalars;
  for (unsigned input : spelling.all("inputs"))
    (spelling.operands[input].rank ? views : scalars).push_back(input);
  if (views.empty() || views.size() > 2 || scalars.size() != 1 || outputs.size() != 1 ||
      spelling.rankOf(outputs[0]) != 1)
    return std::nullopt;
  auto describe = [=](Describer &d) {
    d.on(Pipe::V, [&](Work &work) {
      work.isModelled = d.operand(views.back()).hasShapeOf(d.operand(views[0]));
      for (unsigned view : views)
        d.read(work, d.operand(view));
      d.touch(work, d.operand(outputs[0]).slice(0, 0, d.integer(scalars[0])),
              AccessKind::ReadWrite);
    });
  };
  auto mask = views.size() == 2 ? std::optional(views[1]) : std::nullopt;
  return Meaning{describe, Histogram{views[0], mask, outputs[0]}};
}

} // namespace hivm::sem

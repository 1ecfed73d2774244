// Vector ops that move elements about without arithmetic, and ranges.

#include "../Decoders.h"

#include <algorithm>
#include <limits>

namespace hivm::sem {

namespace {

/// For an op whose one result is `from`, a view of its source.
void rearrange(Describer &d, Work &work, const Region &to, const Region &from) {
  Int isEmpty = from.isEmpty();
  work.isModelled = (!isEmpty) | to.isEmpty();
  Region read = isEmpty.is(1) ? from : from.broadcastTo(to);
  d.read(work, read);
  d.write(work, to);
  d.move(work, to, read);
}

/// An op that lays its sources along `axis` of its result: one after another, or taking turns.
Decoded decodeJoin(const Spelling &spelling, int64_t axisAttribute, bool interleaves) {
  std::vector<unsigned> sources = spelling.all("src"), all = sources;
  unsigned result = spelling.operand("dst");
  all.push_back(result);
  std::optional<unsigned> axis = axisOf(axisAttribute, spelling.rankOf(result));
  if (!axis || sources.empty() || !spelling.areAlike(all))
    return std::nullopt;
  auto describe = [=, axis = *axis](Describer &d) {
    Region to = d.operand(result);
    auto channels = int64_t(sources.size());
    d.on(Pipe::V, [&](Work &work) {
      Int total = 0;
      for (int64_t channel = 0; channel < channels; ++channel) {
        Region from = d.operand(sources[channel]);
        Int length = from.sizes[axis];
        work.isModelled &= from.hasShapeOf(to, axis) & (length >= 0) &
                           (length <= to.sizes[axis] - total) &
                           (interleaves ? length == to.sizes[axis] / channels : 1);
        d.read(work, from).sharing = interleaves ? Sharing::InPlace : Sharing::OwnPart;
        Region part =
            interleaves ? to.slice(axis, channel, length, channels) : to.slice(axis, total, length);
        d.move(work, part, from);
        // Apart, so that a source may already lie where it goes.
        if (!interleaves)
          d.write(work, part);
        total += length;
      }
      work.isModelled &= total == to.sizes[axis];
      d.write(work, to).when = Int(interleaves) | !work.isModelled;
    });
  };
  return Meaning{describe, Moves()};
}

} // namespace

Decoded decodeBroadcast(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  if (spelling.rankOf(source) != 0 && spelling.rankOf(source) != spelling.rankOf(result))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region to = d.operand(result);
    bool fillsL1 = to.space == Space::L1;
    if (!fillsL1 && to.space != Space::UB && to.space != Space::Private)
      return d.add(Fault{FindingKind::Incomplete, cat("into ", to.space, " is not modelled")});
    d.on(fillsL1 ? Pipe::MTE2 : Pipe::V, [&](Work &work) {
      rearrange(d, work, to, d.operand(source));
      work.touches.front().sharing = Sharing::Repeated;
      if (!fillsL1 && !d.isVectorRoutine())
        return;
      // The routine falls back only for a view's offset: it takes the buffer to be aligned.
      Touch &written = work.touches.back();
      written.aligned = Aligned::Start;
      if (!fillsL1)
        written.needsAlignment = (d.operands.offsetModulo(result, 8 * kBlockBytes) == 0) &
                                 to.hasAlignedRows() & to.hasDenseRows();
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeTranspose(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  auto order = spelling.attribute<std::vector<int64_t>>("permutation");
  if (spelling.rankOf(source) != spelling.rankOf(result) ||
      !isPermutation(order, spelling.rankOf(source)))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    d.on(Pipe::V, [&](Work &work) {
      rearrange(d, work, d.operand(result), d.operand(source).permuted(order));
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeFlip(const Spelling &spelling) {
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  auto axis = axisOf(spelling.attribute<int64_t>("flip_axis", -1), spelling.rankOf(source));
  if (!axis || spelling.rankOf(source) != spelling.rankOf(result))
    return std::nullopt;
  auto describe = [=](Describer &d) {
    d.usesScalarUnit(d.isVectorRoutine(), Pipe::V);
    d.on(Pipe::V, [&](Work &work) {
      rearrange(d, work, d.operand(result), d.operand(source).reversed(*axis));
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeInterleave(const Spelling &spelling) { return decodeJoin(spelling, -1, true); }

Decoded decodeConcat(const Spelling &spelling) {
  return decodeJoin(spelling, spelling.attribute<int64_t>("dim"), false);
}

Decoded decodeDeinterleave(const Spelling &spelling) {
  unsigned source = spelling.operand("src");
  std::vector<unsigned> results = spelling.all("dst"), all = results;
  all.push_back(source);
  auto channels = spelling.attribute<int64_t>("channel_num", 2);
  int64_t first = spelling.attribute<std::string>("index_mode") == "CHANNEL_1";
  if (!spelling.areAlike(all) || spelling.rankOf(source) == 0 ||
      first + int64_t(results.size()) > channels)
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source);
    unsigned last = from.last();
    // Only the routine for two channels falls back to scalar code.
    Aligned aligned = channels > 2 && d.isVectorRoutine() ? Aligned::Start : Aligned::Nothing;
    d.on(Pipe::V, [&](Work &work) {
      d.read(work, from).aligned = aligned;
      for (int64_t channel = first; unsigned result : results) {
        Region to = d.operand(result);
        Int length = to.sizes[last];
        // The compiler ends a strided load with a source whose view already skips the other
        // channels, and so has the sizes of the result.
        Int isCopy = Int(channel == 0 && results.size() == 1) & (length == from.sizes[last]);
        work.isModelled &= to.hasShapeOf(from, last) &
                           (isCopy | (length <= 0) | (length <= from.sizes[last] / channels));
        d.write(work, to).aligned = aligned;
        d.move(work, to, from.slice(last, channel++, length, select(isCopy, 1, channels)));
      }
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodePad(const Spelling &spelling) {
  constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();
  unsigned source = spelling.operand("src"), result = spelling.operand("dst");
  unsigned value = spelling.operand("pad_value");
  auto low = spelling.attribute<std::vector<int64_t>>("static_low");
  std::vector<unsigned> dynamicLow = spelling.all("low");
  if (!spelling.areAlike(std::array{source, result}) || low.size() != spelling.rankOf(source) ||
      size_t(std::count(low.begin(), low.end(), kDynamic)) != dynamicLow.size())
    return std::nullopt;
  auto describe = [=](Describer &d) {
    Region from = d.operand(source), to = d.operand(result), inside = to;
    for (unsigned dim = 0, next = 0; dim < to.rank; ++dim) {
      Int before = low[dim] == kDynamic ? d.integer(dynamicLow[next++]) : low[dim];
      // A negative amount, on either side, crops the source.
      Int length = max(from.sizes[dim], 0), room = max(to.sizes[dim], 0);
      Int cropped = -clamp(before, -length, 0), first = clamp(before, 0, room);
      from = from.slice(dim, cropped, min(length - cropped, room - first));
      inside = inside.slice(dim, first, from.sizes[dim]);
    }
    d.on(Pipe::V, [&](Work &work) {
      d.read(work, from);
      d.write(work, to);
      d.move(work, to, d.operand(value));
      d.move(work, inside, from);
    });
  };
  return Meaning{describe, Moves()};
}

Decoded decodeRange(const Spelling &spelling) {
  Range range = {spelling.operand("dst"), spelling.find("offset"), spelling.all("strides")};
  if (range.steps.size() != spelling.rankOf(range.result))
    return std::nullopt;
  auto describe = [result = range.result](Describer &d) {
    Region to = d.operand(result);
    bool isRow = d.isVectorRoutine() && to.rank == 1;
    d.usesScalarUnit(isRow, Pipe::V);
    d.on(Pipe::V, [&](Work &work) {
      Touch &written = d.write(work, to);
      if (!isRow || to.bits() == 64)
        return;
      // The routine stores the first block's worth with scalar code, and doubles that with V.
      written.aligned = Aligned::Start;
      written.needsAlignment = (to.strides[0] == 1) & (to.sizes[0] * to.bits() > 8 * kBlockBytes);
    });
  };
  return Meaning{describe, range};
}

} // namespace hivm::sem

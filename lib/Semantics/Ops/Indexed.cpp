// Transfers on V between UB and the elements of global memory that indices or strides name.

#include "../Decoders.h"

#include <algorithm>

namespace hivm::sem {

namespace {

/// What an indexed op means if its operands fit no form of it.
Decoded unmodelled(const Spelling &spelling) { return asDeclared(spelling, /*indexesGM=*/true); }

/// Element `i` of `local` pairs with element `i` of `global`, moved by `index[i]` steps.
struct Pairing {
  Region global, local, index;
  Int indexStride = 1;
  std::optional<Int> bound;

  Pairing(Describer &d, const Indexed &op)
      : global(d.operand(op.global)), local(d.operand(op.local)), index(d.operand(op.index)) {
    global.rank = local.rank;
    global.strides.fill(0);
  }

  /// Gives `index`, whose dimensions are those of `local` from `first` on, the rank of `local`.
  void spreadIndexFrom(unsigned first) {
    for (unsigned added = 0; index.rank < local.rank; ++added)
      index = index.expanded(added < first ? 0 : index.rank);
  }

  /// Dimension `dim` of `local` covers `start` to `end` of a dimension of `global`.
  void place(unsigned dim, Int start, Int end, Int stride) {
    local.sizes[dim] = min(local.sizes[dim], end - start);
    global.offset += start * stride;
    global.strides[dim] = stride;
  }

  void describe(Describer &d, const Indexed &op, AtomicOp atomicOp = AtomicOp::Unknown) const {
    d.on(Pipe::V, [&](Work &work) {
      work.indexStride = indexStride;
      work.indexBound = bound;
      work.atomicOp = atomicOp;
      d.read(work, index.broadcastTo(local));
      for (std::optional<unsigned> operand : {op.mask, op.other})
        if (operand)
          d.read(work, d.operand(*operand).broadcastTo(local));
      bool loads = op.kind == Indexed::Kind::Load;
      d.touch(work, local, loads ? AccessKind::Write : AccessKind::Read);
      if (op.result)
        d.write(work, d.operand(*op.result).broadcastTo(local));
      d.touch(work, global.withSizesOf(local),
              loads                              ? AccessKind::Read
              : op.kind == Indexed::Kind::Atomic ? AccessKind::Atomic
                                                 : AccessKind::Write)
          .reach = Reach::Indexed;
    });
  }
};

/// An op whose indices are offsets from the first element of `global`.
Decoded byOffsets(const Spelling &spelling, const Indexed &op,
                  AtomicOp atomicOp = AtomicOp::Unknown) {
  auto matches = [&](std::optional<unsigned> other) {
    return !other || spelling.rankOf(*other) == spelling.rankOf(op.local);
  };
  if (!spelling.operands[op.local].rank || !spelling.operands[op.global].rank ||
      !matches(op.index) || !matches(op.mask) || !matches(op.other))
    return unmodelled(spelling);
  return Meaning{[=](Describer &d) { Pairing(d, op).describe(d, op, atomicOp); }, op};
}

/// An op that indexes one axis of a tile of a larger tensor.
struct AlongAxis {
  Indexed op;
  unsigned bound, axis;
  /// `ends` has one for each dimension of `local`, the others one for each of the tensor.
  std::vector<unsigned> strides, starts, ends;

  Decoded decode(const Spelling &spelling) const {
    unsigned rank = spelling.rankOf(op.local), indexRank = spelling.rankOf(op.index);
    bool fits =
        spelling.operands[op.global].rank && rank > 0 && ends.size() == rank && !strides.empty() &&
        starts.size() == strides.size() && indexRank > 0 &&
        (indexRank + strides.size() == rank + 1 || (indexRank == rank && strides.size() == rank)) &&
        (op.kind == Indexed::Kind::Load || strides.size() == rank);
    return fits ? Meaning{*this, op} : unmodelled(spelling);
  }

  void operator()(Describer &d) const {
    Pairing pairing(d, op);
    Int written = d.integer(axis);
    std::optional<unsigned> along =
        written.isNumber() ? axisOf(written.raw(), strides.size()) : std::nullopt;
    if (!along)
      return describeAnyAxis(d, pairing, written);
    pairing.indexStride = d.integer(strides[*along]);
    pairing.bound = d.integer(bound);
    // The indexed axis may stand for several dimensions of the tile.
    unsigned extra = pairing.local.rank - strides.size();
    for (unsigned dim = 0; dim < pairing.local.rank; ++dim) {
      unsigned own = dim <= *along ? dim : dim - extra;
      pairing.place(dim, d.integer(starts[own]), d.integer(ends[dim]),
                    own == *along ? 0 : d.integer(strides[own]));
    }
    pairing.spreadIndexFrom(*along);
    pairing.describe(d, op);
  }

  void describeAnyAxis(Describer &d, const Pairing &pairing, Int written) const {
    if (written.isNumber())
      return d.add(Fault{FindingKind::Incomplete, cat("has no axis ", written.raw())});
    bool loads = op.kind == Indexed::Kind::Load;
    d.on(Pipe::V, [&](Work &work) {
      d.read(work, pairing.index).reach = Reach::AtMost;
      d.touch(work, pairing.local, loads ? AccessKind::Write : AccessKind::Read).reach =
          Reach::AtMost;
      d.touch(work, d.operand(op.global), loads ? AccessKind::Read : AccessKind::Write).reach =
          Reach::Indexed;
    });
  }
};

/// Cuts `count` operands off the front of `rest`.
std::vector<unsigned> take(std::span<const unsigned> &rest, size_t count) {
  std::span<const unsigned> front = rest.first(count);
  rest = rest.subspan(count);
  return {front.begin(), front.end()};
}

Decoded decodeGatherRoutine(const Spelling &spelling) {
  std::vector<unsigned> inputs = spelling.all("inputs");
  std::optional<unsigned> result = spelling.find("outputs");
  unsigned rank = result ? spelling.rankOf(*result) : 0;
  if (!result || inputs.size() != 4 + 3 * rank)
    return std::nullopt;
  AlongAxis gather = {{Indexed::Kind::Load, inputs[0], *result, inputs[1]}, inputs[2], inputs[3]};
  std::span<const unsigned> rest = std::span(inputs).subspan(4);
  gather.strides = take(rest, rank);
  gather.ends = take(rest, rank);
  gather.starts = take(rest, rank);
  return gather.decode(spelling);
}

Decoded decodeIndexSelect(const Spelling &spelling) {
  std::vector<unsigned> inputs = spelling.all("inputs");
  std::optional<unsigned> result = spelling.find("outputs");
  unsigned rank = result ? spelling.rankOf(*result) : 0;
  if (!result || inputs.size() < 4 + rank || (inputs.size() - rank) % 2 ||
      spelling.rankOf(inputs[1]) > 2)
    return std::nullopt;
  AlongAxis select = {{Indexed::Kind::Load, inputs[0], *result, inputs[1]}, inputs[3], inputs[2]};
  std::span<const unsigned> rest = std::span(inputs).subspan(4);
  select.ends = take(rest, rank);
  select.starts = take(rest, rest.size() / 2);
  select.strides = take(rest, rest.size());
  return select.decode(spelling);
}

Decoded decodeIndirectAtomic(const Spelling &spelling) {
  std::vector<unsigned> inputs = spelling.all("inputs");
  std::optional<unsigned> result = spelling.find("outputs");
  auto options = spelling.attribute<std::string>("extra_attr");
  constexpr std::string_view kKey = "operate=";
  size_t at = options.find(kKey);
  std::string kind = at == std::string::npos ? "" : options.substr(at + kKey.size());
  AtomicOp atomicOp = atomicNamed(kind.substr(0, kind.find_first_of(", ;")));
  // The inputs are the tensor, the offsets, what a `cas` expects, the values, and perhaps a mask.
  bool compares = atomicOp == AtomicOp::CompareExchange;
  size_t unmasked = 3 + compares;
  if (!result || inputs.size() < unmasked || inputs.size() > unmasked + 1)
    return std::nullopt;
  Indexed op = {Indexed::Kind::Atomic,
                inputs[0],
                inputs[unmasked - 1],
                inputs[1],
                inputs.size() > unmasked ? std::optional(inputs.back()) : std::nullopt,
                compares ? std::optional(inputs[2]) : std::nullopt,
                result};
  ElementType type = spelling.typeOf(op.global);
  std::optional<Function> function = functionOf(atomicOp);
  if (!spelling.areAlike(std::array{op.local, *result}) || type != spelling.typeOf(op.local) ||
      (function ? !appliesTo(*function, type) : atomicOp == AtomicOp::Unknown))
    return std::nullopt;
  return byOffsets(spelling, op, atomicOp);
}

/// A transfer of the elements that lie a stride apart in GM.
Decoded decodeStrided(const Spelling &spelling, bool loads) {
  unsigned global = spelling.operand(loads ? "src" : "dst");
  unsigned local = spelling.operand(loads ? "dst" : "src"), offset = spelling.operand("offset");
  std::vector<unsigned> strides = spelling.all("stride"), counts = spelling.all("numel");
  std::optional<unsigned> other = spelling.find("other");
  if (strides.size() != spelling.rankOf(local) || counts.size() != strides.size())
    return unmodelled(spelling);
  auto describe = [=](Describer &d) {
    Region far = d.operand(global), whole = d.operand(local), valid = whole;
    far.offset = d.integer(offset);
    far.rank = valid.rank;
    for (unsigned dim = 0; dim < valid.rank; ++dim) {
      far.sizes[dim] = valid.sizes[dim] = min(valid.sizes[dim], d.integer(counts[dim]));
      far.strides[dim] = d.integer(strides[dim]);
    }
    d.on(Pipe::V, [&](Work &work) {
      d.touch(work, far, loads ? AccessKind::Read : AccessKind::Write).mayLeaveChip = true;
      if (!loads) {
        d.read(work, valid);
        return d.move(work, far, valid);
      }
      d.write(work, whole);
      d.move(work, whole, d.operand(other.value()));
      d.move(work, valid, far);
    });
  };
  return Meaning{describe, Moves()};
}

} // namespace

Decoded decodeStrideLoad(const Spelling &spelling) { return decodeStrided(spelling, true); }

Decoded decodeStrideStore(const Spelling &spelling) { return decodeStrided(spelling, false); }

Decoded decodeIndirectLoad(const Spelling &spelling) {
  bool hasBase = spelling.find("base").has_value();
  return byOffsets(spelling,
                   {Indexed::Kind::Load, spelling.operand(hasBase ? "base" : "src"),
                    spelling.operand("dst"), spelling.operand(hasBase ? "indices" : "offsets"),
                    spelling.find("mask"), spelling.find("other")});
}

Decoded decodeIndirectStore(const Spelling &spelling) {
  bool hasBase = spelling.find("base").has_value();
  return byOffsets(spelling,
                   {Indexed::Kind::Store, spelling.operand(hasBase ? "base" : "dst"),
                    spelling.operand(hasBase ? "data" : "src"),
                    spelling.operand(hasBase ? "indices" : "offsets"), spelling.find("mask")});
}

// Whatever they are called, the lists are the tensor's strides and the tile's starts and ends.
Decoded decodeAxisGather(const Spelling &s) {
  Indexed op = {Indexed::Kind::Load, s.operand("src"), s.operand("dst"), s.operand("index")};
  return AlongAxis{op,
                   s.operand("bound"),
                   s.operand("dim"),
                   s.all("src_stride"),
                   s.all("offsets"),
                   s.all("index_shape")}
      .decode(s);
}

Decoded decodeAxisScatter(const Spelling &s) {
  Indexed op = {Indexed::Kind::Store, s.operand("dst"), s.operand("value"),
                s.operand("index_tile")};
  return AlongAxis{op,
                   s.operand("index_boundary"),
                   s.operand("dim"),
                   s.all("dst_stride"),
                   s.all("offsets"),
                   s.all("index_shape")}
      .decode(s);
}

Decoded decodeIndexPut(const Spelling &s) {
  Indexed op = {Indexed::Kind::Store, s.operand("dst"), s.operand("value"), s.operand("index")};
  return AlongAxis{op,
                   s.operand("bound"),
                   s.operand("scatter_dim"),
                   s.all("dst_stride"),
                   s.all("start_offset"),
                   s.all("end_offset")}
      .decode(s);
}

Decoded decodeEmbeddingGather(const Spelling &spelling) {
  Indexed op = {Indexed::Kind::Load, spelling.operand("src"), spelling.operand("dst"),
                spelling.operand("index")};
  unsigned bound = spelling.operand("bound"), rank = spelling.rankOf(op.local);
  std::vector<unsigned> starts = spelling.all("offsets"), ends = spelling.all("numels");
  if (spelling.rankOf(op.index) + 1 != rank || starts.size() != rank || ends.size() != rank)
    return unmodelled(spelling);
  auto describe = [=](Describer &d) {
    Pairing pairing(d, op);
    pairing.indexStride = d.integer(ends.back());
    pairing.bound = d.integer(bound);
    for (unsigned dim = 0; dim < rank; ++dim)
      pairing.place(dim, d.integer(starts[dim]), d.integer(ends[dim]), dim + 1 == rank);
    pairing.spreadIndexFrom(0);
    pairing.describe(d, op);
  };
  return Meaning{describe, op};
}

Decoded decodeCustom(const Spelling &spelling) {
  using Decoder = Decoded (*)(const Spelling &);
  auto decoder = lookUp<Decoder>(spelling.attribute<std::string>("name"),
                                 {{"__builtin_gather_load", decodeGatherRoutine},
                                  {"__builtin_index_select", decodeIndexSelect},
                                  {"__builtin_indirect_atomic", decodeIndirectAtomic},
                                  {"__builtin_histogram", decodeHistogram}});
  Decoded decoded = decoder ? (*decoder)(spelling) : std::nullopt;
  return decoded ? decoded : unmodelled(spelling);
}

} // namespace hivm::sem

// Matrix products from L1 into L0C. Each factor is read in a phase of its own, and carried to the
// phase that multiplies, since L1 may be overwritten in between.

#include "Bodies.h"
#include "Tile.h"
#include "Workers.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

constexpr int64_t kFractalSize = 16;
/// The elements along k that share a scale.
constexpr int64_t kScaleGroup = 32;
/// So many products of bytes add up exactly in a float.
constexpr int64_t kExactDepth = 256;
/// Fewer multiplications than this are not worth handing to another thread.
constexpr int64_t kSmallestPiece = 1 << 21;

enum Role : unsigned { A, B, ScaleA, ScaleB, Bias, C, NumRoles };
constexpr std::string_view kRoleNames[] = {"a", "b", "scaleA", "scaleB", "per_channel_bias", "c"};

/// An operand as it was when it was read: [batch, rows, columns], with its marks if it had any.
struct Snapshot {
  Dense values, marks;
};

struct Carried {
  Execution::State state;
  std::array<Snapshot, C> operands;
};

/// How a factor lies in L1.
struct Side {
  /// Whether k runs along its rows, as for a plain A or a transposed B.
  bool depthIsColumns;
  /// What its bytes hold, if that is not what its type says.
  std::optional<ElementType> format;
};

std::optional<ElementType> scaledFormat(const Site &site, std::string_view attribute) {
  switch (site.attribute<int64_t>(attribute)) {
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

int64_t roundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

class Product {
public:
  explicit Product(const Site &site)
      : initializes(operandNamed(site, "init_condition")), realM(operandNamed(site, "real_m")),
        realK(operandNamed(site, "real_k")), realN(operandNamed(site, "real_n")),
        roundsToHF32(site.attribute<int64_t>("enable_HF32")),
        packsI4(site.attribute<int64_t>("enable_I4")),
        sides{{{!site.attribute<int64_t>("a_transpose"), scaledFormat(site, "lhsFormat")},
               {site.attribute<int64_t>("b_transpose") != 0, scaledFormat(site, "rhsFormat")}}} {
    for (unsigned role = 0; role < NumRoles; ++role)
      operands[role] = site.findOperand(kRoleNames[role]);
    for (const Phase &phase : site.phases) {
      unsigned &roles = rolesOfPhase.emplace_back();
      for (Phase::Access access : phase.accesses)
        for (unsigned role = 0; role < NumRoles; ++role)
          roles |= unsigned(operands[role] == access.operand) << role;
    }
  }

  bool fits(const Site &site) const {
    for (Role role : {A, B, C})
      if (!Tile::takesRank(rankOf(site, *operands[role])))
        return false;
    auto typeOf = [&](Role role) { return site.operands[*operands[role]].type; };
    for (Role role : {A, B}) {
      if ((packsI4 || sides[role].format) && bitWidth(typeOf(role)) != 8)
        return false;
      ElementType type = sides[role].format.value_or(typeOf(role));
      if (isFloat(type) != isFloat(typeOf(C)) || bitWidth(type) > (isFloat(type) ? 32 : 8))
        return false;
    }
    if (operands[ScaleA])
      for (Role role : {ScaleA, ScaleB})
        if (rankOf(site, *operands[role]) != 4 || bitWidth(typeOf(role)) != 8 ||
            !isFloat(typeOf(C)) || rankOf(site, *operands[C]) % 2)
          return false;
    if (operands[Bias] && (rankOf(site, *operands[Bias]) == 0 || rankOf(site, *operands[Bias]) > 5))
      return false;
    return !packsI4 || (sides[A].depthIsColumns && !sides[B].depthIsColumns);
  }

  void operator()(Execution &run) const {
    std::optional<Extents> extents = measure(run);
    if (!extents)
      return;
    // Without data only the state is carried, which needs no allocation.
    std::any local, &slot = run.instruction.carried ? *run.instruction.carried : local;
    if (!slot.has_value())
      slot = run.instruction.computes ? std::any(Carried()) : std::any(Execution::State());
    auto *carried = std::any_cast<Carried>(&slot);
    Execution::State &state = carried ? carried->state : *std::any_cast<Execution::State>(&slot);
    run.state = state;

    unsigned roles = rolesOfPhase[run.instruction.phase];
    for (Role role : {A, B, ScaleA, ScaleB, Bias})
      if (roles >> role & 1)
        read(run, role, *extents, carried ? &carried->operands[role] : nullptr);
    if (roles >> C & 1)
      multiply(run, *extents, carried);
    state = run.state;
  }

private:
  /// In elements as they are multiplied.
  struct Extents {
    int64_t batch, m, k, n;
  };

  Tile tileOf(Execution &run, Role role) const {
    Array stored = run.operand(*operands[role]);
    if (packsI4 && role <= B)
      return Tile(stored.unpacked(ElementType::I4));
    return Tile(stored.rank == 1 ? stored.expanded(0) : stored);
  }

  /// The cube computes whole fractals, and dav-2201 every row of C. Absent if there is no work.
  std::optional<Extents> measure(Execution &run) const {
    auto real = [&](unsigned operand) { return std::min<int64_t>(run.integer(operand), 1 << 30); };
    int64_t m = real(realM), k = real(realK), n = real(realN);
    if (m <= 0 || k <= 0 || n <= 0)
      return std::nullopt;
    if (packsI4)
      k *= 2, n *= 2;
    Tile a = tileOf(run, A), b = tileOf(run, B), c = tileOf(run, C);
    int64_t storedM = std::min(c.rows(), sides[A].depthIsColumns ? a.rows() : a.columns());
    int64_t storedN = std::min(c.columns(), sides[B].depthIsColumns ? b.rows() : b.columns());
    bool allRows = run.instruction.target->arch == Arch::Dav2201;
    return Extents{c.batch(),
                   std::max(m, allRows ? storedM : std::min(storedM, roundUp(m, kFractalSize))), k,
                   std::max(n, std::min(storedN, roundUp(n, kFractalSize)))};
  }

  /// The elements along k, of which a byte of f4 holds two.
  int64_t depthOf(Role side, Extents extents) const {
    return extents.k * (sides[side].format == ElementType::F4E2M1 ? 2 : 1);
  }

  void read(Execution &run, Role role, Extents extents, Snapshot *snapshot) const {
    if (role == ScaleA || role == ScaleB)
      return readScales(run, role, extents, snapshot);
    Tile tile = tileOf(run, role);
    int64_t across = role == A ? extents.m : extents.n;
    if (role == Bias)
      tile = tile.window(0, 1, 0, std::min(extents.n, tile.columns()));
    else if (sides[role].depthIsColumns)
      tile = tile.window(0, across, 0, extents.k);
    else
      tile = tile.window(0, extents.k, 0, across);

    // The bias is the value that C starts from, so it counts only when C is initialised.
    if (role == Bias && !run.integer(initializes))
      return tile.forEachPiece(
          [&](const Tile::Piece &piece) { run.touch(piece.stored, AccessKind::Read); });
    tile.read(run);
    run.require(tile.isRegular() &&
                (tile.batch() == extents.batch || (role == Bias && tile.batch() == 1)));
    if (!run.computes())
      return;
    if (run.state.marks & ~kSubBlock)
      snapshot->marks = tile.loadMarks();
    snapshot->values = role == Bias ? tile.load(tile.type()) : loadFactor(tile, sides[role]);
  }

  /// As floats, in the orientation that it has in L1.
  Dense loadFactor(const Tile &tile, Side side) const {
    if (!side.format) {
      Dense values = tile.load(ElementType::F32);
      if (roundsToHF32 && tile.type() == ElementType::F32)
        for (uint32_t &bits : std::span(values.data<uint32_t>(), values.count()))
          if (~bits & 0x7f800000)
            bits = (bits + 0xfff + (bits >> 13 & 1)) & 0xffffe000;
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
  void readScales(Execution &run, Role role, Extents extents, Snapshot *snapshot) const {
    Array stored = run.operand(*operands[role]).as(ElementType::F8E8M0);
    int64_t rows = role == ScaleA ? extents.m : extents.n;
    int64_t groups = roundUp(depthOf(role == ScaleA ? A : B, extents), kScaleGroup) / kScaleGroup;
    bool standard = stored.sizes[2] == kFractalSize && stored.sizes[3] == 2;
    if (standard)
      stored = stored.slice(0, 0, roundUp(rows, kFractalSize) / kFractalSize)
                   .slice(1, 0, (groups + 1) / 2)
                   .swapped(1, 2);
    run.read(stored);
    run.require(standard);
    if (!run.computes())
      return;
    auto flatten = [&](const Dense &nested) {
      Array flat = nested;
      flat.rank = 3;
      flat.sizes = {1, rows, groups};
      flat.strides = {0, nested.strides[1], 1};
      return Dense::of(flat, flat.type);
    };
    snapshot->values = flatten(Dense::of(stored, ElementType::F32));
    if (run.state.marks & ~kSubBlock)
      snapshot->marks = flatten(marksOf(stored));
  }

  void multiply(Execution &run, Extents extents, Carried *carried) const {
    Tile c = tileOf(run, C).window(0, extents.m, 0, extents.n);
    bool fresh = run.integer(initializes);
    run.require(c.isRegular() && depthOf(A, extents) == depthOf(B, extents));
    // Garbage in a factor or a bias stays in its own rows or columns.
    run.selectsElements();
    c.write(run, fresh ? AccessKind::Write : AccessKind::ReadWrite);
    if (!run.computes() || !extents.batch)
      return;
    const auto &read = carried->operands;
    if (run.mixed())
      c.mark(run, resultMarks(c, fresh, read));

    for (Role side : {A, B})
      if (const Dense &scales = read[side == A ? ScaleA : ScaleB].values; scales.memory)
        applyScales(depthLast(side, read[side].values), scales);

    // The cut depends on the sizes alone, so the result does not depend on the host's cores.
    int64_t k = depthOf(A, extents), products = extents.batch * extents.m * k * extents.n;
    int64_t pieces = std::clamp<int64_t>(products / kSmallestPiece, 1, kMaxPieces);
    int64_t width = roundUp((extents.n + pieces - 1) / pieces, kFractalSize);
    c.allocate();
    shareOut((extents.n + width - 1) / width, [&](unsigned piece) {
      int64_t first = piece * width;
      Tile part = c.window(0, extents.m, first, std::min(width, extents.n - first));
      Dense sums =
          fresh ? startingSums(part, read[Bias].values, first) : part.load(laneOf(c.type()));
      accumulate(sums, read[A].values, read[B].values, k, first);
      part.store(sums);
    });
  }

  /// For the columns of C from `first` on.
  static Dense startingSums(const Tile &part, const Dense &bias, int64_t first) {
    Dense sums(laneOf(part.type()), {part.batch(), part.rows(), part.columns()});
    copy(sums, Array::zero(sums.type).broadcastTo(sums));
    if (bias.memory) {
      int64_t count = std::min(bias.sizes[2] - first, part.columns());
      Array covered = sums.slice(2, 0, count);
      copy(covered, bias.slice(2, first, count).broadcastTo(covered));
    }
    return sums;
  }

  Array depthLast(Role side, const Array &array) const {
    return sides[side].depthIsColumns ? array : array.swapped(1, 2);
  }

  static void applyScales(const Array &factor, const Array &scales) {
    for (int64_t group = 0; group < scales.sizes[2]; ++group) {
      int64_t first = group * kScaleGroup;
      Array part = factor.slice(2, first, std::min(kScaleGroup, factor.sizes[2] - first));
      apply("vmul", part, part, scales.slice(2, group, 1));
    }
  }

  /// `sums` has the columns of C from `column` on.
  void accumulate(const Dense &sums, const Dense &a, const Dense &b, int64_t k,
                  int64_t column) const {
    int64_t m = sums.sizes[1], n = sums.sizes[2];
    auto addTo = [&](const Dense &result, int64_t first, int64_t depth) {
      auto factorOf = [&](Role side, const Dense &values, int64_t matrix) {
        bool depthIsColumns = sides[side].depthIsColumns;
        return Factor{values.data<float>() + matrix * values.strides[0] +
                          first * values.strides[depthIsColumns ? 2 : 1] +
                          (side == B ? column * values.strides[depthIsColumns ? 1 : 2] : 0),
                      values.strides[1], depthIsColumns == (side == B)};
      };
      for (int64_t matrix = 0; matrix < sums.sizes[0]; ++matrix)
        loops().multiply(result.data<float>() + matrix * m * n, factorOf(A, a, matrix),
                         factorOf(B, b, matrix), m, depth, n);
    };
    if (isFloat(sums.type))
      return addTo(sums, 0, k);
    Dense partial(ElementType::F32, sums.shape());
    for (int64_t first = 0; first < k; first += kExactDepth) {
      copy(partial, Array::zero(ElementType::F32).broadcastTo(partial));
      addTo(partial, first, std::min(kExactDepth, k - first));
      for (int64_t i = 0, count = sums.count(); i < count; ++i)
        sums.data<int64_t>()[i] += int64_t(partial.data<float>()[i]);
    }
  }

  Dense resultMarks(const Tile &c, bool fresh, std::span<const Snapshot> read) const {
    Dense marks = c.loadMarks();
    if (fresh)
      copy(marks, Array::zero(ElementType::U8).broadcastTo(marks));
    for (Role role : {A, B, ScaleA, ScaleB, Bias}) {
      if (!read[role].marks.memory)
        continue;
      // [batch, lines, depth], where a line is a row of A or a column of B or of the bias.
      const Array &own = read[role].marks;
      Dense lines = Dense::of(role <= B      ? depthLast(role, own)
                              : role == Bias ? own.swapped(1, 2)
                                             : own,
                              ElementType::U8);
      for (int64_t first = 0, count = lines.count(); first < count; first += lines.sizes[2])
        for (Marks *line = lines.data<Marks>() + first;
             Marks other : std::span(line, lines.sizes[2]))
          *line |= other;
      Array target = role == A || role == ScaleA ? Array(marks) : marks.swapped(1, 2);
      target = target.slice(1, 0, lines.sizes[1]);
      apply("vor", target, target, lines.slice(2, 0, 1));
    }
    return marks;
  }

  std::array<std::optional<unsigned>, NumRoles> operands;
  /// One bit for each role.
  std::vector<unsigned> rolesOfPhase;
  unsigned initializes, realM, realK, realN;
  bool roundsToHF32, packsI4;
  std::array<Side, 2> sides;
};

} // namespace

Body rt::makeProduct(const Site &site) {
  Product product(site);
  return product.fits(site) ? Body(product) : nullptr;
}

// Reads a builtin's arguments, and records its work.

#include "Call.h"

#include <algorithm>

namespace hivm::sem::cce {

Region shaped(Region start, std::initializer_list<Dimension> dimensions, int64_t offset) {
  start.offset += offset;
  for (auto [size, stride] : dimensions) {
    start.sizes[start.rank] = size;
    start.strides[start.rank++] = stride;
  }
  return start;
}

Region fixed(Space space, int64_t byte, ElementType type) {
  return {.space = space, .type = type, .offset = byte * 8 / bitWidth(type)};
}

Matrix matrixOf(const Region &stored) {
  Region place = {.rank = stored.rank, .sizes = stored.sizes};
  Int stride = 1;
  for (unsigned d = place.rank; d-- > 0; stride *= place.sizes[d])
    place.strides[d] = stride;
  return {stored.type, stored.sizes[0].raw(), place.strides[0].raw(), {{stored, place}}};
}

/// The elements from the first of a region to the end of its last, over dimensions from `first` on.
static int64_t extentOf(const Region &region, unsigned first = 0) {
  Int extent = 1;
  for (unsigned d = first; d < region.rank; ++d)
    extent += (region.sizes[d] - 1) * region.strides[d];
  return extent.raw();
}

static void findBounds(Matrix &matrix) {
  std::erase_if(matrix.parts, [](const Matrix::Part &part) { return part.stored.isEmpty().is(1); });
  for (const auto &[stored, place] : matrix.parts) {
    int64_t low = stored.offset.raw() * stored.bits();
    matrix.low = &stored == &matrix.parts.front().stored ? low : std::min(matrix.low, low);
    matrix.high = std::max(matrix.high, low + extentOf(stored) * stored.bits());
  }
}

Entanglement entanglementOf(const Matrix &result, const Matrix &source, int64_t distance) {
  if (distance + result.low >= source.high || distance + result.high <= source.low)
    return Entanglement::None;
  auto isInPlace = [&](const Matrix::Part &written, const Matrix::Part &read) {
    const Region &to = written.stored, &from = read.stored;
    int64_t rowEnd =
        to.offset.raw() + extentOf(to, 1) - result.firstRowOf(written) * to.strides[0].raw();
    bool isSame = to.bits() == from.bits() && to.hasShapeOf(from).is(1) &&
                  distance == (from.offset - to.offset).raw() * to.bits() &&
                  (result.rows == 1 || rowEnd - result.low / to.bits() <= to.strides[0].raw());
    for (unsigned d = 0; d < to.rank; ++d)
      isSame &= to.sizes[d].is(1) || to.strides[d].is(from.strides[d]);
    return isSame;
  };
  return std::ranges::equal(result.parts, source.parts, isInPlace) ? Entanglement::InPlace
                                                                   : Entanglement::Tangled;
}

std::optional<unsigned> Call::find(std::string_view name) const {
  const auto &operands = d.meaning.operands;
  auto found = std::ranges::find(operands, name, &Spelling::Operand::name);
  return found == operands.end() ? std::nullopt : std::optional(unsigned(found - operands.begin()));
}

int64_t Call::atMost(std::string_view name, int64_t limit) {
  int64_t value = (*this)[name];
  if (value >= 0 && value <= limit)
    return value;
  refuse(FindingKind::BadOperand, "takes at most ", limit, " as its ", name, ", but is given ",
         uint64_t(value));
  return 0;
}

void Call::move(Work &work, const Region &to, const Region &from) {
  d.read(work, from);
  d.write(work, to);
  d.move(work, to, from);
}

void Call::compute(Work &work, Arithmetic arithmetic, AccessKind write) {
  auto touch = [&](Matrix &matrix, AccessKind kind) {
    findBounds(matrix);
    for (const Matrix::Part &part : matrix.parts)
      if (!part.stored.isScalar && part.stored.space != Space::Private)
        d.touch(work, part.stored, kind).reach = matrix.isIndirect ? Reach::Indexed : Reach::Exact;
  };
  for (Matrix &source : arithmetic.sources)
    touch(source, AccessKind::Read);
  touch(arithmetic.result, write);
  work.arithmetic = std::make_shared<Arithmetic>(std::move(arithmetic));
}

void Call::touchByData(Work &work, const Region &start, AccessKind kind) {
  d.touch(work, start, kind).reach = Reach::Indexed;
}

void Call::checkAlignment(const Region &region) {
  auto special =
      std::ranges::find(alignments, region.operand, &std::pair<unsigned, int64_t>::first);
  int64_t unit = special == alignments.end() ? alignmentOf(region.space) : special->second;
  if (unit == 1)
    return;
  if (int64_t past = d.bitsPast(d.operand(region.operand), unit).raw() / 8)
    refuse(FindingKind::Misaligned, "needs its ", d.meaning.operands[region.operand].name,
           " to start at a multiple of ", unit, " bytes of ", region.space, ", but it starts ",
           counted(past, "byte"), " past one");
}

void Call::issue(Work work) {
  std::erase_if(work.touches, [](const Touch &touch) {
    return touch.region.isScalar || touch.region.isEmpty().is(1);
  });
  if (work.touches.empty() && !work.arithmetic)
    return;
  uint64_t checked = 0;
  for (const Touch &touch : work.touches) {
    unsigned operand = touch.region.operand;
    if (operand != Region::kNoOperand &&
        !(std::exchange(checked, checked | uint64_t(1) << operand) >> operand & 1))
      checkAlignment(touch.region);
  }
  d.add(std::move(work));
}

void Call::issue(Pipe pipe, Arithmetic arithmetic, Effort effort) {
  if (!arithmetic.result.rows || !arithmetic.result.columns)
    return;
  Work work = {.pipe = pipe, .effort = effort};
  compute(work, std::move(arithmetic));
  issue(std::move(work));
}

} // namespace hivm::sem::cce

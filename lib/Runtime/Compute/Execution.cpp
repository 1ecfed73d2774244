// One run of one data op: its footprint, the marks that it passes on, and whether it computes.

#include "Execution.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

Execution::Execution(Instruction &instruction)
    : instruction(instruction), tracked(instruction.computes          ? Marks(~0)
                                        : instruction.tracksSubBlocks ? kSubBlock
                                                                      : 0) {}

Array Execution::operand(unsigned index) {
  const Operand &operand = instruction.site->operands[index];
  if (!operand.rank)
    return Array::scalar(operand.type, instruction.words + operand.firstWord);
  return {instruction.view(index)};
}

bool Execution::touch(const Array &array, AccessKind kind, Marks written) {
  if (array.memory || array.empty())
    return false;
  if (!instruction.touch(array, kind, written & tracked))
    return state.sound = false;
  if (!computes())
    return true;
  // A view that repeats its elements may have far more of them than its buffer.
  int64_t count = array.count();
  int64_t distinct = array.buffer->size() * 8 / bitWidth(array.type);
  if (count > std::clamp<int64_t>(distinct, kMaxElements / 16, kMaxElements)) {
    instruction.report(FindingKind::Incomplete, instruction.site->op + " has a view of " +
                                                    std::to_string(count) +
                                                    " elements, which is too many to compute");
    require(false);
  }
  return true;
}

void Execution::include(const Array &array) {
  if (!array.buffer->mayHave(tracked))
    return;
  MarkSummary summary = array.buffer->summarize(array);
  state.marks |= summary.any & tracked;
  state.varies |= !summary.uniform;
}

void Execution::setMarks(const Array &array, Marks marks) {
  if ((marks &= tracked) || array.buffer->mayHave(tracked))
    array.buffer->setMarks(array, marks);
}

void Execution::read(const Array &array) {
  if (touch(array, AccessKind::Read))
    include(array);
}

void Execution::write(const Array &array, AccessKind kind) {
  if (!touch(array, kind, state.marks | instruction.scalarMarks))
    return;
  if (kind != AccessKind::Write)
    include(array);
  if (!mixed())
    setMarks(array, state.marks | instruction.scalarMarks);
}

void Execution::fill(const Array &array, const Array &value) {
  if (!touch(array, AccessKind::Write, instruction.scalarMarks))
    return;
  setMarks(array, instruction.scalarMarks);
  if (computes())
    copy(array, value.broadcastTo(array));
}

void Execution::require(bool modelled) {
  if (modelled)
    return;
  state.marks |= kPoisoned;
  state.sound = false;
}

void Execution::runOpaque() {
  require(false);
  const auto &accesses = instruction.site->phases[instruction.phase].accesses;
  for (auto [index, kind] : accesses)
    if (kind == AccessKind::Read)
      read(operand(index));
  // Garbage among the operands of an unknown op need not be in its results.
  state.marks &= ~kUninitialized;
  for (auto [index, kind] : accesses)
    if (kind != AccessKind::Read)
      write(operand(index), kind);
}

void Execution::move(const Array &to, const Array &from) {
  if (mixed())
    mark(to, marksOf(from));
  if (computes())
    copy(to, from);
}

bool Execution::checkUse(Marks marks, std::string_view what) {
  if (!(marks & (kPoisoned | kUninitialized)))
    return true;
  bool poisoned = marks & kPoisoned;
  instruction.report(poisoned ? FindingKind::Incomplete : FindingKind::UninitializedRead,
                     std::string(what) + " of " + instruction.site->op + " depends on " +
                         (poisoned ? "the result of an op whose arithmetic is not modelled"
                                   : "memory that nothing wrote"));
  return false;
}

/// Visits each row of `array` with its position and the marks that belong to it.
static void forEachRow(const Array &array, const Dense &marks, auto visit) {
  Walk walk{&array, &marks};
  Marks *row = marks.data<Marks>();
  do
    for (int64_t r = 0; r < walk.rows(); ++r, row += walk.width())
      visit(walk.position(0, r), walk.stride(0), std::span(row, walk.width()));
  while (walk.next());
}

void Execution::mark(const Array &array, const Array &marks) {
  if (array.empty())
    return;
  int64_t width = bitWidth(array.type);
  Marks common = commonMarks();
  forEachRow(array, Dense::of(marks, ElementType::U8),
             [&](int64_t at, int64_t stride, std::span<Marks> row) {
               for (size_t begin = 0, end = 1; begin < row.size(); begin = end++) {
                 while (stride == width && end < row.size() && row[end] == row[begin])
                   ++end;
                 array.buffer->setMarksOfBits(at + int64_t(begin) * stride,
                                              int64_t(end - begin) * width, row[begin] | common);
               }
             });
}

/// Halves a row until its parts are uniform, which is quick where garbage comes in runs.
static void readMarks(const Buffer &buffer, int64_t at, int64_t stride, int64_t width,
                      std::span<Marks> row) {
  int64_t reach = stride * int64_t(row.size() - 1);
  // A long stride would scan far more than the row.
  if (row.size() == 1 || std::abs(stride) <= 8 * width) {
    MarkSummary summary = buffer.summarizeBits(std::min(at, at + reach), std::abs(reach) + width);
    if (summary.uniform || reach == 0)
      return std::ranges::fill(row, summary.any), void();
  }
  size_t half = row.size() / 2;
  readMarks(buffer, at, stride, width, row.first(half));
  readMarks(buffer, at + int64_t(half) * stride, stride, width, row.subspan(half));
}

Dense rt::marksOf(const Array &array) {
  Dense marks(ElementType::U8, array.shape());
  if (array.memory || array.empty())
    std::fill_n(marks.data<Marks>(), marks.count(), 0);
  else
    forEachRow(array, marks, [&](int64_t at, int64_t stride, std::span<Marks> row) {
      readMarks(*array.buffer, at, stride, bitWidth(array.type), row);
    });
  return marks;
}

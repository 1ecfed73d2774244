// Ops within UB whose data decides where elements go.

#include "Execution.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

void rt::compute(const sem::Gather &op, Execution &run) {
  Array from = run.operand(op.source), to = run.operand(op.result), index = run.operand(op.indices);
  unsigned axis = op.axis;
  if (to.empty())
    return;

  // The lines of the source, one for each element of the result.
  Array lines = from.slice(axis, 0, to.sizes[axis], 0);
  lines.sizes = to.sizes;
  Dense positions = Dense::of(index, ElementType::I64), marks = marksOf(index);
  Dense values(to.type, to.shape());
  int64_t length = from.sizes[axis], width = bitWidth(to.type), i = 0;
  Marks indexMarks = 0;
  Walk walk{&lines};
  do
    for (int64_t row = 0; row < walk.rows(); ++row)
      for (int64_t column = 0; column < walk.width(); ++column, ++i) {
        int64_t position = positions.data<int64_t>()[i];
        position += position < 0 ? length : 0;
        Marks &own = marks.data<Marks>()[i];
        indexMarks |= own;
        // An index past the line reads whatever else is in UB.
        if (position < 0 || position >= length)
          position = 0, own |= kUninitialized;
        int64_t at =
            walk.position(0, row) + column * walk.stride(0) + position * from.strides[axis] * width;
        storeBits(values.memory, i * width, width, loadBits(from.bytes(), at, width));
        if (run.state.marks)
          own |= from.buffer->summarizeBits(at, width).any;
      }
  while (walk.next());
  run.checkUse(indexMarks, "an index");
  run.mark(to, marks);
  copy(to, values);
}

void rt::compute(const sem::MaskedGather &op, Execution &run) {
  Array from = run.operand(op.source), chosen = run.operand(op.mask);
  Array to = run.operand(op.result), count = run.operand(op.count);
  Dense values = Dense::of(from, from.type), marks = marksOf(from);
  Dense flags = Dense::of(chosen, ElementType::I64), flagMarks = marksOf(chosen);
  int64_t kept = 0, width = bitWidth(from.type);
  // Every element's place depends on the flags before it.
  Marks place = 0;
  for (int64_t i = 0; i < from.sizes[0]; ++i) {
    place |= flagMarks.data<Marks>()[i];
    if (!flags.data<int64_t>()[i])
      continue;
    storeBits(values.memory, kept * width, width, values.load(i));
    marks.data<Marks>()[kept++] = marks.data<Marks>()[i] | place;
  }
  copy(to.slice(0, 0, kept), values.slice(0, 0, kept));
  run.mark(to.slice(0, 0, kept), marks.slice(0, 0, kept));
  Array rest = to.slice(0, kept, std::max<int64_t>(to.sizes[0], 0) - kept);
  run.mark(rest, Array::scalar(ElementType::U8, &kUninitialized).broadcastTo(rest));
  copy(count, Array::scalar(ElementType::I64, &kept).broadcastTo(count));
  run.mark(count, Array::scalar(ElementType::U8, &place).broadcastTo(count));
}

void rt::compute(const sem::Histogram &op, Execution &run) {
  Array from = run.operand(op.source), mask = run.operand(op.mask.value_or(op.source));
  Array bins = run.operand(op.bins);
  if (bins.empty())
    return;

  Dense values = Dense::of(from.as(unsignedOf(from.type)), ElementType::U64);
  Dense flags = Dense::of(mask, ElementType::I64), counts = Dense::of(bins, ElementType::I64);
  Dense valueMarks = marksOf(from), flagMarks = marksOf(mask), marks = marksOf(bins);
  Marks counted = 0;
  for (int64_t i = 0, size = from.count(); i < size; ++i) {
    counted |= flagMarks.data<Marks>()[i];
    if (op.mask && !flags.data<int64_t>()[i])
      continue;
    counted |= valueMarks.data<Marks>()[i];
    if (uint64_t value = values.data<uint64_t>()[i]; value < uint64_t(bins.sizes[0]))
      ++counts.data<int64_t>()[value];
  }
  copy(bins, counts);
  apply(sem::Function::Or, marks, marks, Array::scalar(ElementType::U8, &counted));
  run.mark(bins, marks);
}

// Ops that only move elements or number them.

#include "Execution.h"

#include <algorithm>

using namespace hivm;
using namespace hivm::rt;

void rt::compute(const sem::Moves &, Execution &run) {
  const std::vector<sem::Move> &moves = run.work.moves;
  if (std::ranges::any_of(moves, [&](const sem::Move &move) {
        return !move.isFill && move.from.operand != moves.front().from.operand;
      }))
    run.selectsElements();

  for (const sem::Move &move : moves) {
    Array to = run.bind(move.to), from = run.bind(move.from);
    if (to.empty())
      continue;
    bool marks = !move.isFill && run.mixed();
    if (run.work.atomicOp != sem::AtomicOp::Unknown) {
      run.combine(to, from, marks ? marksOf(from) : Dense());
      continue;
    }
    if (marks)
      run.mark(to, marksOf(from));
    copy(to, from);
  }
}

void rt::compute(const sem::Range &op, Execution &run) {
  Array to = run.operand(op.result);
  if (to.empty())
    return;
  Dense values(ElementType::I64, to.shape());
  auto *data = values.data<int64_t>();
  data[0] = op.offset ? run.integer(*op.offset) : 0;
  // Each dimension repeats what the dimensions inside it have filled.
  for (unsigned d = to.rank; d-- > 0;) {
    int64_t filled = values.strides[d], step = run.integer(op.steps[d]);
    for (int64_t i = filled; i < filled * to.sizes[d]; ++i)
      data[i] = data[i - filled] + step;
  }
  copy(to, values);
}

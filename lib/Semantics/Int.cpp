// The identities that hold for any term, so that no algebra has to know them.

#include "hivm/Semantics/Int.h"

namespace hivm::sem {

Int Int::make(Op op, Int a, Int b) {
  if (a.is(b) && op >= Op::Min)
    return op == Op::Equal ? 1 : op == Op::Less ? 0 : a;
  if ((op == Op::Add && a.is(0)) || (op == Op::Multiply && a.is(1)))
    return b;
  if ((op == Op::Add && b.is(0)) || ((op == Op::Multiply || op == Op::Divide) && b.is(1)))
    return a;
  bool divides = op == Op::Divide || op == Op::Remainder;
  if ((op == Op::Multiply && (a.is(0) || b.is(0))) || (op == Op::Remainder && b.is(1)) ||
      (divides && (a.is(0) || (b.isNumber() && b.value <= 0))))
    return 0;
  return (a.algebra ? a.algebra : b.algebra)->apply(op, a, b);
}

} // namespace hivm::sem

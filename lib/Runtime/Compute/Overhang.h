// Views that reach past an end of an argument. Their part that is in bounds is still accessed, so
// that the one fault neither hides a race nor spoils the other numbers.

#pragma once

#include "Array.h"

#include <functional>

namespace hivm::rt {

/// Only memory of a fixed size has an end that an access cannot move.
bool overhangsArgument(const View &view);

/// Cuts a view into the parts that are in bounds. Gives up when `proceed` returns false.
void forEachPartInBounds(const View &view, const std::function<void(const Array &)> &visit,
                         const std::function<bool()> &proceed);

/// Scratch memory on which arithmetic runs in place of the bytes that such a view spans.
class Overhang {
public:
  /// Absent if the view spans too much. Its elements hold garbage at first.
  static std::optional<Overhang> of(const View &view, unsigned operand);

  /// The same elements of the scratch memory, or `array` itself if that does not span them.
  Array redirect(const Array &array) const;

  View view;
  unsigned operand;

private:
  std::unique_ptr<Buffer> scratch;
  int64_t firstByte = 0;
};

} // namespace hivm::rt

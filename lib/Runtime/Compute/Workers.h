// Threads that help with the largest pieces of arithmetic.

#pragma once

#include <functional>

namespace hivm::rt {

/// More pieces than this gain nothing: no op on chip is that large.
inline constexpr unsigned kMaxPieces = 4;

/// Calls `work` once with each number below `pieces`, and returns when all have finished. The
/// caller takes whatever no helper has started, so it never waits for a thread to wake.
void shareOut(unsigned pieces, const std::function<void(unsigned)> &work);

} // namespace hivm::rt

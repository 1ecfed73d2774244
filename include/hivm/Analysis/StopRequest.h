// Lets another thread cut an analysis short.

#pragma once

#include <atomic>

namespace hivm {

/// Once what this points to is true, each analysis on this thread ends as if it were over budget.
inline thread_local const std::atomic<bool> *stopRequest = nullptr;

inline bool isStopRequested() { return stopRequest && *stopRequest; }

} // namespace hivm

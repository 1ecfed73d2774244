// What orders the host and its streams. Every task runs when it is queued, and is judged as if it
// could run at any time until something waits for it.

#pragma once

#include "GlobalMemory.h"

namespace hivm::cce {

class Streams {
public:
  /// The host's own calls are the tasks of a stream that is always waited for.
  static constexpr unsigned kHost = 0, kDefault = 1;
  /// The tasks of each stream that are known to be over.
  using Clock = std::map<unsigned, uint64_t>;

  unsigned create() { return clocks[next] = {}, next++; }
  void destroy(unsigned stream);
  bool exists(uint64_t stream) const { return stream < next && clocks.contains(unsigned(stream)); }

  /// Queues a task, and returns its number.
  uint64_t enqueue(unsigned stream);
  const Clock &clockOf(unsigned stream) { return clocks[stream]; }
  /// What an event holds that is recorded now.
  const Clock &mark(unsigned stream) { return enqueue(stream), clockOf(stream); }
  void wait(unsigned stream, const Clock &clock);
  void waitForAll();

  /// Remembers an access by the last task of its stream, and returns the race that it has, if any.
  std::optional<rt::Finding> access(Allocation &allocation, Use use);

private:
  std::map<unsigned, Clock> clocks = {{kHost, {}}, {kDefault, {}}};
  unsigned next = kDefault + 1;
};

} // namespace hivm::cce

// Tasks of streams that are captured once, and run each time their graph is executed.

#pragma once

#include "Process.h"

#include <functional>
#include <set>

namespace hivm::cce {

class Graph {
public:
  /// The graph that is capturing `stream`, if any.
  static Graph *capturing(void *stream);
  /// The graph that is capturing, and in which `event` was recorded, if any.
  static Graph *recording(void *event);

  explicit Graph(void *origin) : origin(origin), members{origin} {}

  /// `task` makes `call` again, on the stream that it is given.
  void add(const HostCall &call, void *stream, std::function<void(void *)> task);
  void record(const HostCall &call, void *stream, void *event);
  /// Brings `stream` into the capture.
  void wait(const HostCall &call, void *stream, void *event);
  void execute(Streams &streams, unsigned stream);

  void *const origin;
  bool isCapturing = true;

private:
  struct Task {
    const cc::Line *line;
    void *stream;
    std::function<void(void *)> run;
  };
  std::vector<Task> tasks;
  std::set<void *> members;
  /// It has streams and events of its own, so that the program may destroy those that it captured.
  std::map<void *, unsigned> sideStreams;
  std::map<void *, Streams::Clock> events;
};

} // namespace hivm::cce

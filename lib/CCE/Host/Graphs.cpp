// The aclmdlRI calls of acl/acl.h.

#include "Graphs.h"

#include "hivm/cce/acl/acl.h"

namespace hivm::cce {

/// By their handles. Guarded by the process's mutex.
static std::map<aclmdlRI, Graph> &graphs() {
  static auto *all = new std::map<aclmdlRI, Graph>;
  return *all;
}

Graph *Graph::capturing(void *stream) {
  for (auto &[handle, graph] : graphs())
    if (graph.isCapturing && graph.members.contains(stream))
      return &graph;
  return nullptr;
}

Graph *Graph::recording(void *event) {
  for (auto &[handle, graph] : graphs())
    if (graph.isCapturing && graph.events.contains(event))
      return &graph;
  return nullptr;
}

void Graph::add(const HostCall &call, void *stream, std::function<void(void *)> task) {
  tasks.push_back({call.line, stream, std::move(task)});
}

void Graph::record(const HostCall &call, void *stream, void *event) {
  add(call, stream, [&streams = call.process.streams, &clock = events[event]](void *on) {
    clock = streams.mark(unsigned(uint64_t(on)));
  });
}

void Graph::wait(const HostCall &call, void *stream, void *event) {
  members.insert(stream);
  add(call, stream, [&streams = call.process.streams, &clock = events[event]](void *on) {
    streams.wait(unsigned(uint64_t(on)), clock);
  });
}

void Graph::execute(Streams &streams, unsigned stream) {
  for (const Task &task : tasks) {
    if (task.stream != origin && !sideStreams.contains(task.stream))
      sideStreams[task.stream] = streams.create();
    __hivm_at(task.line);
    task.run(aclrtStream(uint64_t(task.stream == origin ? stream : sideStreams[task.stream])));
  }
  __hivm_at(nullptr);
}

static Graph *findCaptured(HostCall &call, aclmdlRI handle) {
  auto found = graphs().find(handle);
  if (found != graphs().end() && !found->second.isCapturing)
    return &found->second;
  call.fail(FindingKind::BadOperand, "is given a graph that was never captured, or is destroyed");
  return nullptr;
}

} // namespace hivm::cce

using namespace hivm;
using namespace hivm::cce;

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode) {
  HostCall call(__func__);
  if (!call.streamOf(stream))
    return ACL_ERROR_INVALID_PARAM;
  if (!stream || Graph::capturing(stream))
    return call.fail(FindingKind::BadOperand,
                     "is given the default stream, or one that is being captured");
  static uint64_t made = 0;
  graphs().try_emplace(aclmdlRI(++made), stream);
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *result) {
  HostCall call(__func__);
  for (auto &[handle, graph] : graphs()) {
    if (result && graph.isCapturing && graph.origin == stream) {
      graph.isCapturing = false;
      *result = handle;
      return ACL_SUCCESS;
    }
  }
  return call.fail(FindingKind::BadOperand,
                   "needs the stream on which the capture began, and a place for its result");
}

aclError aclmdlRIExecuteAsync(aclmdlRI handle, aclrtStream on) {
  HostCall call(__func__);
  Graph *graph = findCaptured(call, handle);
  std::optional<unsigned> stream = graph ? call.streamOf(on) : std::nullopt;
  if (stream)
    graph->execute(call.process.streams, *stream);
  return stream ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclmdlRIDestroy(aclmdlRI handle) {
  HostCall call(__func__);
  if (!findCaptured(call, handle))
    return ACL_ERROR_INVALID_PARAM;
  graphs().erase(handle);
  return ACL_SUCCESS;
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI, const char *, uint32_t) {
  return HostCall(__func__).refuse(ACL_ERROR_FEATURE_UNSUPPORTED, "writes no file here");
}

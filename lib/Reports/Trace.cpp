// A timeline in Chrome's trace format: a process for each core, and a thread for each pipe.

#include "Remarks.h"
#include "hivm/Reports/Profile.h"

using namespace llvm;

namespace hivm {

namespace {

using Event = rt::Timeline::Event;

class TraceWriter {
public:
  TraceWriter(const Profile &profile, SourceMgr &sources, json::OStream &out)
      : profile(profile), sources(sources), out(out) {}
  void writeEvents();

private:
  /// Where an event is drawn, in nanoseconds.
  struct Slice {
    int64_t start = 0, end = INT64_MAX;
  };

  void placeSlices();
  /// Writes the names of an event's core and pipe, if they are new.
  void nameTrack(const Event &event);
  void writeSlice(const Event &event, Slice slice);
  void writeArrow(size_t set, size_t wait);
  void write(const Event &event, StringRef phase, StringRef name, function_ref<void()> rest);

  /// Viewers keep whole nanoseconds, and would nest two neighbours that rounding made overlap.
  int64_t nanoseconds(double cycle) const {
    return std::llround(std::min(cycle / profile.timing.clockGHz, 1e18));
  }
  void writeTime(StringRef key, int64_t nanoseconds);

  const Profile &profile;
  SourceMgr &sources;
  json::OStream &out;
  std::vector<Slice> slices;
  DenseSet<int64_t> cores;
  DenseSet<std::pair<int64_t, unsigned>> pipes;
  /// The place and the source line of each site.
  DenseMap<rt::SiteId, std::pair<std::string, std::string>> lines;
};

} // namespace

/// Viewers treat the ids 0 specially.
static int64_t processOf(rt::CoreId core) {
  return 1 + 3 * core.block + (core.kind == CoreKind::Cube ? 0 : 1 + core.subBlock);
}
static unsigned threadOf(Pipe pipe) { return 1 + pipeIndex(pipe); }

void TraceWriter::write(const Event &event, StringRef phase, StringRef name,
                        function_ref<void()> rest) {
  out.object([&] {
    out.attribute("ph", phase);
    out.attribute("name", name);
    out.attribute("pid", processOf(event.core));
    out.attribute("tid", threadOf(event.pipe));
    rest();
  });
}

void TraceWriter::writeTime(StringRef key, int64_t nanoseconds) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) {
    os << nanoseconds / 1000 << '.';
    write_integer(os, nanoseconds % 1000, 3, IntegerStyle::Integer);
  });
  out.attributeEnd();
}

void TraceWriter::nameTrack(const Event &event) {
  auto describe = [&](StringRef what, StringRef key, const json::Value &value) {
    write(event, "M", what,
          [&] { out.attributeObject("args", [&] { out.attribute(key, value); }); });
  };
  int64_t process = processOf(event.core);
  if (cores.insert(process).second) {
    describe("process_name", "name", rt::name(event.core) + " (estimate)");
    describe("process_sort_index", "sort_index", process);
  }
  if (pipes.insert({process, threadOf(event.pipe)}).second)
    describe("thread_name", "name", StringRef(name(event.pipe)));
}

/// A viewer ties each end of an arrow to the slice that covers its time. So each set and wait gets
/// a last nanosecond that is its alone, and takes that from what came before it.
void TraceWriter::placeSlices() {
  struct Track {
    /// The earliest start so far. Sets may lie inside other slices, so they have their own.
    int64_t solid = INT64_MAX, sets = INT64_MAX;
    DenseSet<int64_t> taken;
  };
  std::map<std::pair<int64_t, Pipe>, Track> tracks;
  const std::vector<Event> &events = profile.timeline.events;
  slices.resize(events.size());
  int64_t earliest = 0;
  for (auto [event, slice] : reverse(zip_equal(events, slices))) {
    Track &track = tracks[{processOf(event.core), event.pipe}];
    bool isSet = event.kind == Event::Kind::Set,
         hasArrow = isSet || event.kind == Event::Kind::Wait;
    int64_t &limit = isSet ? track.sets : track.solid;
    slice.end = std::min({slice.end, limit, nanoseconds(event.end)});
    while (hasArrow && !track.taken.insert(slice.end).second)
      --slice.end;
    limit = slice.start =
        std::min(isSet ? slice.end : nanoseconds(event.start), slice.end - hasArrow);
    earliest = std::min(earliest, slice.start);
    if (event.set != rt::Timeline::kNoEvent)
      slices[event.set].end = std::min(slices[event.set].end, slice.end);
  }
  for (Slice &slice : slices)
    slice = {slice.start - earliest, slice.end - earliest};
}

void TraceWriter::writeSlice(const Event &event, Slice slice) {
  constexpr std::array<const char *, 4> categories = {"work", "set", "wait", "barrier"};
  const rt::Site &site = profile.sites[event.site];
  auto [line, isNew] = lines.try_emplace(event.site);
  if (isNew)
    line->second = {jsonText(formatv("{0}:{1}", site.location.file, site.location.line).str()),
                    jsonText(StringRef(sourceLine(sources, site.location)).trim())};

  // A matmul or a lock sets and waits by itself.
  StringRef category = categories[size_t(event.kind)];
  std::string name = jsonText(shortName(site));
  if (event.kind != Event::Kind::Work && !StringRef(name).contains(category))
    name += (" (" + category + ")").str();
  write(event, "X", name, [&] {
    out.attribute("cat", category);
    writeTime("ts", slice.start);
    writeTime("dur", slice.end - slice.start);
    out.attributeObject("args", [&] {
      out.attribute("location", StringRef(line->second.first));
      out.attribute("source", StringRef(line->second.second));
      out.attribute("cycles", std::llround(event.end - event.start));
      if (event.onCriticalPath)
        out.attribute("critical", true);
    });
  });
}

void TraceWriter::writeArrow(size_t set, size_t wait) {
  for (size_t end : {set, wait}) {
    write(profile.timeline.events[end], end == set ? "s" : "f", "flag", [&] {
      out.attribute("cat", "flag");
      out.attribute("id", wait);
      out.attribute("bp", "e");
      writeTime("ts", slices[end].end - 1);
    });
  }
}

void TraceWriter::writeEvents() {
  placeSlices();
  for (auto [id, event] : enumerate(profile.timeline.events)) {
    nameTrack(event);
    writeSlice(event, slices[id]);
    if (event.set != rt::Timeline::kNoEvent)
      writeArrow(event.set, id);
  }
}

void Profile::writeTrace(SourceMgr &sources, raw_ostream &os) const {
  json::OStream out(os);
  out.object([&] {
    out.attribute("displayTimeUnit", "ns");
    out.attributeObject("otherData", [&] {
      out.attribute("note", "An estimate from a timing model, not a measurement");
      out.attribute("truncated", timeline.truncated);
      out.attributeObject("timing", [&] {
        for (const Timing::Parameter &parameter : Timing::parameters())
          out.attribute(parameter.name, timing.*parameter.member);
      });
    });
    out.attributeArray("traceEvents", [&] { TraceWriter(*this, sources, out).writeEvents(); });
  });
  os << '\n';
}

} // namespace hivm

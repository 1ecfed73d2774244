"""Checks a trace against the JSON report of the same run, and prints what it holds."""

import json
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

trace, report = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
phases = defaultdict(list)
for event in trace["traceEvents"]:
    phases[event["ph"]].append(event)

cores = {e["pid"]: e["args"]["name"] for e in phases["M"] if e["name"] == "process_name"}
pipes = {(e["pid"], e["tid"]): e["args"]["name"] for e in phases["M"] if e["name"] == "thread_name"}
tracks = defaultdict(list)
for event in phases["X"]:
    start = round(event["ts"] * 1000)
    tracks[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000), event))

for track, slices in sorted(tracks.items()):
    # A set fires when earlier work completes, which may be during later work.
    solid = [s for s in slices if s[2]["cat"] != "set"]
    assert all(a[1] <= b[0] for a, b in pairwise(solid)), "slices overlap"
    print(cores[track[0]], pipes[track], *sorted({s[2]["name"] for s in slices}))


def bound(point):
    """The category of the innermost slice around a point, to which a viewer ties it."""
    time = round(point["ts"] * 1000)
    around = [s for s in tracks[point["pid"], point["tid"]] if s[0] <= time < s[1]]
    return min(around, key=lambda s: s[1] - s[0])[2]["cat"]


for start, finish in zip(phases["s"], phases["f"], strict=True):
    assert start["id"] == finish["id"] and start["ts"] <= finish["ts"]
    assert (bound(start), bound(finish)) == ("set", "wait"), (start, finish)
print(len(phases["s"]), "arrows")

end = max(s[1] for slices in tracks.values() for s in slices)
assert end <= report["stats"]["cycles"] / trace["otherData"]["timing"]["clock-ghz"] + 1
print(next(e["args"] for e in phases["X"] if e["name"] == "vadd"))

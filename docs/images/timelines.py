"""Draws the timelines that the manual shows, from the traces of two examples."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "examples/prefetch.mlir"
TILES = 6
COLOURS = {"MTE2": "#3b78c3", "V": "#3f9b57", "MTE3": "#d9822b"}
LEFT, WIDTH, ROW = 60, 800, 24
PANEL = ROW * (len(COLOURS) + 2)
#: The events of a run, and its cycles.
Trace = tuple[list[dict[str, Any]], int]


def output(tool: str, *flags: str, given: str) -> str:
    command = [str(ROOT / "build/bin" / tool), "-", *flags]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def trace(ir: str) -> Trace:
    events, report = (
        json.loads(output("hivm-run", f"--arg=0={TILES}", flag, given=ir))
        for flag in ("--trace=-", "--json=-")
    )
    return events["traceEvents"], report["stats"]["cycles"]


def trace_of_program(source: Path) -> Trace:
    with tempfile.TemporaryDirectory() as folder:
        program, events, report = (Path(folder, name) for name in ("a.out", "events", "report"))
        subprocess.run([ROOT / "build/bin/hivm-cc", source, "-o", program], check=True)
        options = {"HIVM_OPTIONS": f"--trace {events} --json {report}"}
        subprocess.run([program], env=os.environ | options, capture_output=True, check=True)
        cycles = json.loads(report.read_text())["stats"]["cycles"]
        return json.loads(events.read_text())["traceEvents"], cycles


def panel(title: str, events: list[dict[str, Any]], top: int, scale: float) -> Iterator[str]:
    yield f'<text x="8" y="{top + 16}" font-weight="bold">{title}</text>'
    pipes = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    rows = {pipe: top + ROW * (index + 1) for index, pipe in enumerate(COLOURS)}
    for pipe, y in rows.items():
        yield f'<text x="8" y="{y + 14}">{pipe}</text>'
        yield f'<rect x="{LEFT}" y="{y}" width="{WIDTH}" height="{ROW - 6}" fill="#eee"/>'
    for event in events:
        if event.get("cat") == "work":
            pipe = pipes[event["tid"]]
            yield (
                f'<rect x="{LEFT + event["ts"] * scale:.1f}" y="{rows[pipe]}" '
                f'width="{event["dur"] * scale:.1f}" height="{ROW - 6}" fill="{COLOURS[pipe]}" '
                'stroke="white"/>'
            )


def draw(name: str, traces: dict[str, Trace]) -> None:
    height = len(traces) * PANEL
    end = max(each["ts"] + each["dur"] for t, _ in traces.values() for each in t if "dur" in each)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 8}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, (title, (events, cycles)) in enumerate(traces.items()):
        lines += panel(f"{title}: an estimated {cycles} cycles", events, index * PANEL, WIDTH / end)
    Path(__file__).with_name(name).write_text("\n".join([*lines, "</svg>\n"]))


def main() -> None:
    before = KERNEL.read_text()
    after = output("hivm-opt", "--hivm-strip-sync", "--hivm-insert-sync", given=before)
    traces = {"With PIPE_ALL barriers": trace(before), "With inserted flags": trace(after)}
    draw("timelines.svg", traces)
    draw("tutorial.svg", {"One buffer": trace_of_program(ROOT / "examples/tutorial/fixed.asc")})


if __name__ == "__main__":
    main()

"""follow_fix.py FORMAT KERNEL applies the fix in the report on standard input, and prints that."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

#: The first line, the lines removed, and the new text.
Edits = Iterator[tuple[int, int, str]]


def from_text(report: str) -> Edits:
    heading = r"^  (before|remove|replace) lines? (\d+)(?: to (\d+))?.*\n((?:    .*\n)*)"
    for verb, first, last, text in re.findall(heading, report, re.M):
        yield int(first), 0 if verb == "before" else int(last or first) - int(first) + 1, text


def from_json(report: str) -> Edits:
    for finding in json.loads(report)["findings"]:
        for edit in finding["fix"]["edits"]:
            yield edit["line"], edit["removed"], edit["text"]


def from_sarif(report: str) -> Edits:
    (fix,) = json.loads(report)["runs"][0]["results"][0]["fixes"]
    for each in fix["artifactChanges"][0]["replacements"]:
        first, end = (each["deletedRegion"][key] for key in ("startLine", "endLine"))
        yield first, end - first, each["insertedContent"]["text"]


read = {"text": from_text, "json": from_json, "sarif": from_sarif}[sys.argv[1]]
lines = Path(sys.argv[2]).read_text().splitlines(keepends=True)
for line, removed, text in reversed(list(read(sys.stdin.read()))):
    lines[line - 1 : line - 1 + removed] = [text]
sys.stdout.write("".join(lines))

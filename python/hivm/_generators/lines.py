"""Moves findings from generated code to the Python lines that its `#line` directives name."""

import functools
import json
import linecache
import re
from typing import Any

_DIRECTIVE = re.compile(r'// #line (\d+) (".*")')


def disarm(source: str) -> str:
    """Makes each directive a comment, so that the compiler still knows the generated lines."""
    return re.sub(r"^[ \t]*#line ", "// #line ", source, flags=re.MULTILINE)


@functools.lru_cache(maxsize=64)
def _origins(generated: str) -> dict[int, dict[str, Any]]:
    origins, origin = {}, None
    for number, text in enumerate(linecache.getlines(generated), 1):
        if directive := _DIRECTIVE.match(text):
            file, line = json.loads(directive[2]), int(directive[1])
            python = linecache.getline(file, line)
            indent = len(python) - len(python.lstrip())
            origin = {"file": file, "line": line, "column": 1 + indent} if python else None
        elif text.startswith("}"):
            origin = None
        elif origin:
            origins[number] = origin
    return origins


def _moved(message: str, place: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    origins = _origins(place["file"])
    named = [int(number) for number in re.findall(r"\bline (\d+)", message)]
    if not all(line in origins for line in [place["line"], *named]):
        return message, place
    message = re.sub(r"\bline (\d+)", lambda m: f"line {origins[int(m[1])]['line']}", message)
    return message, origins[place["line"]]


def locate(finding: dict[str, Any]) -> None:
    for remark in filter(None, [*finding["notes"], finding.get("fix")]):
        remark["message"], remark["location"] = _moved(remark["message"], remark["location"])
    generated = finding["locations"][0]
    finding["message"], finding["locations"][0] = _moved(finding["message"], generated)
    if finding["locations"][0] != generated:
        finding["notes"].append({"message": "in the generated code, here", "location": generated})

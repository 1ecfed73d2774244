"""Rewrites the carriers in printed IR, which has an op on each line and indents each region."""

import re
from collections.abc import Iterator

from hivm.triton._extensions.carriers import NOTHING, PARALLEL, PREFIX, RESULT, SCOPE
from hivm.triton._extensions.syntax import unescape

_HEAD = r"(?P<head>(?P<indent> *)(?:(?P<result>%\S+) = )?)"
_NAME = rf'@"{PREFIX}(?P<text>[^"]*)"'
_CALL = re.compile(
    rf"{_HEAD}(tt\.|func\.)?call {_NAME}\((?P<operands>[^)]*)\).*?(?P<location> loc\(.*\))?$"
)
_DECLARATION = re.compile(rf" *(tt|func)\.func private {_NAME}")
_IF = re.compile(rf"{_HEAD}scf\.if (?P<condition>%\S+)( -> (?P<types>.*))? {{$")
_FOR = re.compile(rf"{_HEAD}scf\.for (?P<counter>%\S+) = ")
#: The function that the adapter declares for a print of ours.
_PRINTER = re.compile(rf'^ *func\.func private (@\w+)\(.*prefix = "{PREFIX}"', re.M)
_SPACE = re.compile(rf', "{PREFIX}(\w+)">')


def for_adapter(ttir: str) -> str:
    """`triton-adapter-opt` takes each `tt.func` for a kernel, and leaves a `func.func` alone."""
    _refuse_pointer_results(ttir)
    return re.sub(rf'tt\.(func private|call) (?=@"{PREFIX})', r"func.\1 ", ttir)


def _refuse_pointer_results(ttir: str) -> None:
    """The adapter follows no pointer out of a scope, and would crash."""
    scopes: dict[str, str] = {}
    for line in ttir.split("\n"):
        if (call := _CALL.match(line)) and call["text"].startswith(RESULT + SCOPE):
            scopes[call["result"]] = call["location"]
        elif (start := _IF.match(line)) and (location := scopes.pop(start["condition"], None)):
            if "!tt.ptr" in (start["types"] or ""):
                raise NotImplementedError(
                    f"{_place(location, ttir)}: a pointer that this scope sets is used after it, "
                    "or in the next iteration. Set it outside the scope, or move the loop inside"
                )


def _place(location: str, text: str) -> str:
    """`file:line` of a location, which may be a chain of aliases."""
    aliases = dict(re.findall(r"^(#loc\d*) = (.*)$", text, re.M))
    while alias := re.match(r'[^"]*?(#loc\d*)', location):
        location = aliases[alias[1]]
    place = re.search(r'"([^"]*)":(\d+)', location)
    return f"{unescape(place[1])}:{place[2]}" if place else "<unknown>"


def reveal(text: str) -> str:
    """Puts the real ops in the place of their carriers."""
    if PREFIX not in text:
        return text
    printers = "".join(rf"|call {name}\(" for name in _PRINTER.findall(text))
    our_print = re.compile(rf' *(tt\.|func\.)?(print "{PREFIX}"{printers})')
    lines = (
        line
        for line in text.split("\n")
        if not (_DECLARATION.match(line) or _PRINTER.match(line) or our_print.match(line))
    )
    return _SPACE.sub(r", #hivm.address_space<\1>>", "\n".join(_reveal_lines(lines)))


def _reveal_lines(lines: Iterator[str]) -> Iterator[str]:
    scopes: dict[str, str] = {}
    for line in lines:
        if call := _CALL.match(line):
            text = unescape(call["text"])
            op = text.removeprefix(RESULT)
            if op.startswith(SCOPE):
                scopes[call["result"]] = op.removeprefix(SCOPE)
            elif not op.startswith((NOTHING, PARALLEL)):
                head = call["indent"] if op == text else call["head"]
                yield head + _with_operands(op, call["operands"]) + (call["location"] or "")
        elif (start := _IF.match(line)) and start["condition"] in scopes:
            yield from _reveal_scope(start, scopes.pop(start["condition"]), lines)
        elif start := _FOR.match(line):
            yield line
            yield from _reveal_loop(start, lines)
        else:
            yield line


def _with_operands(op: str, operands: str) -> str:
    names = operands.split(", ")
    return re.sub(r"\$(\d+)", lambda m: names[int(m[1])], op)


def _take_region(start: re.Match[str], lines: Iterator[str]) -> tuple[list[str], str]:
    """The lines of a region, and the one that closes it."""
    body = []
    while not (line := next(lines)).startswith(start["indent"] + "}"):
        body.append(line)
    return body, line


def _reveal_scope(start: re.Match[str], attributes: str, lines: Iterator[str]) -> Iterator[str]:
    body, end = _take_region(start, lines)
    if end.endswith("else {"):
        _, end = _take_region(start, lines)
    location = "".join(end.partition(" loc(")[1:])
    terminator = body.pop() if start["types"] else f"{start['indent']}  scf.yield{location}"
    yield f"{start['head']}scope.scope : () -> {start['types'] or '()'} {{"
    yield from _reveal_lines(iter(body))
    yield terminator.replace("scf.yield", "scope.return", 1)
    yield f"{start['indent']}}} {attributes}{location}"


def _reveal_loop(start: re.Match[str], lines: Iterator[str]) -> Iterator[str]:
    body, end = _take_region(start, lines)
    yield from _reveal_lines(iter(body))
    calls = filter(None, map(_CALL.match, body))
    if any(c["text"].startswith(PARALLEL) and c["operands"] == start["counter"] for c in calls):
        end = re.sub(
            r"\}( \{)?", lambda m: "} {hivm.parallel_loop" + (", " if m[1] else "}"), end, count=1
        )
    yield end

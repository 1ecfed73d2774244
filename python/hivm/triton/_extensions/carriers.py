"""Takes ops through a Triton that does not know them.

A carrier is a call of an external function whose name is the op's text, with `$0`, `$1` for the
operands. No pass moves or removes such a call. A scope is an `scf.if` on a carrier. `reveal` puts
the real ops in their place, in printed IR: one op on a line, and a region's end below its start.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir

_PREFIX = "hivm-sync: "
_SCOPE = "scope.scope "
#: The text of a carrier that only holds the IR in shape.
_NOTHING = "nothing "

_NAME = rf'@"{_PREFIX}(?P<text>[^"]*)"'
_DECLARATION = re.compile(rf" *(tt|func)\.func private {_NAME}")
_HEAD = r"(?P<head>(?P<indent> *)(?:(?P<result>%\S+) = )?)"
_CALL = re.compile(
    rf"{_HEAD}(tt\.|func\.)?call {_NAME}\((?P<operands>[^)]*)\).*?(?P<location> loc\(.*\))?$"
)
_IF = re.compile(rf"{_HEAD}scf\.if (?P<condition>%\S+)( -> (?P<types>.*))? {{$")
_SPACE = re.compile(rf', "{_PREFIX}(\w+)">')


def _quote(text: str) -> str:
    return '"' + "".join(_escape(byte) for byte in text.encode()) + '"'


def _escape(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\$' else f"\\{byte:02X}"


def _unescape(name: str) -> str:
    return re.sub(r"\\(\\|\w\w)", lambda m: m[1] if m[1] == "\\" else chr(int(m[1], 16)), name)


class Verbatim(str):
    """An attribute that is already in MLIR's syntax."""


def _attribute(value: object) -> str:
    match value:
        case Verbatim():
            return value
        case bool():
            return str(value).lower()
        case int():
            return f"{value} : i32"
        case str():
            return _quote(value)
        case list() if all(isinstance(item, int) for item in value):
            return str([int(item) for item in value])
    raise ValueError(f"an attribute is a bool, an int, a string or a list of ints, not {value!r}")


def attributes(values: Mapping[str, object]) -> str:
    """MLIR's syntax for a dictionary, in which None stands for an attribute without a value."""
    entries = []
    for name, value in sorted(values.items()):
        key = name if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else _quote(name)
        entries.append(key if value is None else f"{key} = {_attribute(value)}")
    return "{" + ", ".join(entries) + "}"


def address_space(name: str) -> str:
    """What stands for `#hivm.address_space<name>` in a memref type."""
    return f'"{_PREFIX}{name}"'


def parse_type(context: Any, text: str) -> Any:
    """The builder makes no memref types, and Triton's parser reads only files."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "type.mlir")
        path.write_text(f"tt.func @f(%0: {text}) {{ tt.return }}", encoding="ascii")
        return ir.parse_mlir_module(str(path), context).get_function("f").args(0).get_type()


def emit(generator: Any, text: str, *operands: Any, result: Any = None) -> Any:
    """Adds the op `text`, in which `$T0` is the type of `$0`, and `$T` that of the result."""
    builder, module = generator.builder, generator.module
    types, results = [value.get_type() for value in operands], [] if result is None else [result]
    name = _PREFIX + re.sub(r"\$T(\d*)", lambda m: str(types[int(m[1])] if m[1] else result), text)
    if not module.has_function(name):
        signature = builder.get_function_ty(types, results)
        outside = ir.builder(generator.context)
        module.push_back(outside.get_or_insert_function(module, name, signature, "private", False))
    call = builder.call(module.get_function(name), list(operands))
    return call.get_result(0) if results else None


def emit_scope(generator: Any, properties: str, body: Any, results: Sequence[Any]) -> list[Any]:
    """Makes a scope of the block `body`, and returns the values that `results` have after it."""
    builder, types = generator.builder, [value.get_type() for value in results]
    condition = emit(generator, _SCOPE + properties, result=builder.get_int1_ty())
    carrier = builder.create_if_op(types, condition, bool(results))
    after = builder.get_insertion_point()

    body.merge_block_before(carrier.get_then_block())
    # Without this, a scope that holds only an `if` would be merged with it.
    builder.set_insertion_point_to_start(carrier.get_then_block())
    emit(generator, _NOTHING)
    if results:
        builder.set_insertion_point_to_end(carrier.get_then_block())
        builder.create_yield_op(list(results))
        builder.set_insertion_point_to_end(carrier.get_else_block())
        builder.create_yield_op([emit(generator, _NOTHING + "$T", result=t) for t in types])
    builder.restore_insertion_point(after)
    return [carrier.get_result(index) for index in range(len(results))]


def for_adapter(ttir: str) -> str:
    """Rewrites the carriers for `triton-adapter-opt`, which takes each `tt.func` for a kernel."""
    lines = []
    for line in ttir.split("\n"):
        if _DECLARATION.match(line):
            line = line.replace("tt.func", "func.func", 1)
        elif _CALL.match(line):
            line = line.replace("tt.call", "func.call", 1)
        lines.append(line)
    return "\n".join(lines)


def reveal(text: str) -> str:
    if _PREFIX not in text:
        return text
    lines = (line for line in text.split("\n") if not _DECLARATION.match(line))
    return _SPACE.sub(r", #hivm.address_space<\1>>", "\n".join(_reveal_lines(lines)))


def _reveal_lines(lines: Iterator[str]) -> Iterator[str]:
    scopes: dict[str, str] = {}
    for line in lines:
        if call := _CALL.match(line):
            text = _unescape(call["text"])
            if text.startswith(_SCOPE):
                scopes[call["result"]] = text.removeprefix(_SCOPE)
            elif not text.startswith(_NOTHING):
                yield _reveal_op(call, text)
        elif (start := _IF.match(line)) and start["condition"] in scopes:
            yield from _reveal_scope(start, scopes.pop(start["condition"]), lines)
        else:
            yield line


def _reveal_op(call: re.Match[str], text: str) -> str:
    operands = call["operands"].split(", ")
    op = re.sub(r"\$(\d+)", lambda m: operands[int(m[1])], text)
    return f"{call['head']}{op}{call['location'] or ''}"


def _reveal_scope(start: re.Match[str], properties: str, lines: Iterator[str]) -> Iterator[str]:
    indent = start["indent"]

    def region() -> tuple[list[str], str]:
        body = []
        while not (line := next(lines)).startswith(indent + "}"):
            body.append(line)
        return body, line

    body, end = region()
    if end.endswith("else {"):
        _, end = region()
    location = "".join(end.partition(" loc(")[1:])
    terminator = body.pop() if start["types"] else f"{indent}  scf.yield{location}"
    yield f"{start['head']}scope.scope : () -> {start['types'] or '()'} {{"
    yield from _reveal_lines(iter(body))
    yield terminator.replace("scf.yield", "scope.return", 1)
    yield f"{indent}}} {properties}{location}"

"""Takes ops through a Triton that does not know them.

A carrier is a call of an external function whose name is the op's text, with `$0`, `$1` for the
operands. No pass moves or removes such a call. A scope is an `scf.if` on a carrier. `reveal` puts
the real ops in their place, in printed IR: one op on a line, and a region's end below its start.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir

_PREFIX = "hivm-sync: "
_HAS_RESULT = "= "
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
#: The function that the adapter declares for one of the prints of `emit`.
_PRINTER = re.compile(rf'^ *func\.func private (@\w+)\(.*prefix = "{_PREFIX}"', re.M)
_SPACE = re.compile(rf', "{_PREFIX}(\w+)">')


def _quote(text: str) -> str:
    return '"' + "".join(_escape(byte) for byte in text.encode()) + '"'


def _escape(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\$' else f"\\{byte:02X}"


def _unescape(literal: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return os.fsdecode(re.sub(rb"\\(\\|\w\w)", byte, literal.encode()))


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
    types = [value.get_type() for value in operands]
    text = re.sub(r"\$T(\d*)", lambda m: str(types[int(m[1])] if m[1] else result), text)
    name = _PREFIX + (text if result is None else _HAS_RESULT + text)

    # The adapter erases a tensor that feeds addresses, unless it knows of a use as data. Printing
    # is one. It also takes every user without a result for a part of an address.
    for value, type in zip(operands, types, strict=True):
        if str(type).startswith("tensor<"):
            builder.create_print(_PREFIX, False, [value], [1])
    if not module.has_function(name):
        signature = builder.get_function_ty(types, [result or builder.get_int1_ty()])
        outside = ir.builder(generator.context)
        module.push_back(outside.get_or_insert_function(module, name, signature, "private", False))
    return builder.call(module.get_function(name), list(operands)).get_result(0)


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


def _refuse_pointer_results(ttir: str) -> None:
    """No Triton-Ascend follows a pointer out of a scope, and the adapter would crash on it."""
    scopes: dict[str, str] = {}
    for line in ttir.split("\n"):
        if (call := _CALL.match(line)) and call["text"].startswith(_HAS_RESULT + _SCOPE):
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
    return f"{_unescape(place[1])}:{place[2]}" if place else "<unknown>"


def for_adapter(ttir: str) -> str:
    """Rewrites the carriers for `triton-adapter-opt`, which takes each `tt.func` for a kernel."""
    _refuse_pointer_results(ttir)
    return re.sub(rf'tt\.(func private|call) (?=@"{_PREFIX})', r"func.\1 ", ttir)


def reveal(text: str) -> str:
    if _PREFIX not in text:
        return text
    printers = "".join(f"|call {name}\\(" for name in _PRINTER.findall(text))
    print_op = re.compile(rf' *(tt\.|func\.)?(print "{_PREFIX}"{printers})')
    lines = (
        line
        for line in text.split("\n")
        if not (_DECLARATION.match(line) or _PRINTER.match(line) or print_op.match(line))
    )
    return _SPACE.sub(r", #hivm.address_space<\1>>", "\n".join(_reveal_lines(lines)))


def _reveal_lines(lines: Iterator[str]) -> Iterator[str]:
    scopes: dict[str, str] = {}
    for line in lines:
        if call := _CALL.match(line):
            text = _unescape(call["text"])
            op = text.removeprefix(_HAS_RESULT)
            if op.startswith(_SCOPE):
                scopes[call["result"]] = op.removeprefix(_SCOPE)
            elif not op.startswith(_NOTHING):
                head = call["indent"] if op == text else call["head"]
                yield head + _with_operands(op, call["operands"]) + (call["location"] or "")
        elif (start := _IF.match(line)) and start["condition"] in scopes:
            yield from _reveal_scope(start, scopes.pop(start["condition"]), lines)
        else:
            yield line


def _with_operands(op: str, operands: str) -> str:
    names = operands.split(", ")
    return re.sub(r"\$(\d+)", lambda m: names[int(m[1])], op)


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

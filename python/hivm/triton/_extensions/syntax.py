"""MLIR's syntax for strings and attributes."""

import os
import re
from collections.abc import Mapping


class Verbatim(str):
    """An attribute that is already in that syntax."""


def _quote(text: str) -> str:
    """Escapes `$` too, which in a carrier would name an operand."""
    escaped = re.sub(rb'[^ -~]|["\\$]', lambda m: b"\\%02X" % m[0][0], text.encode())
    return f'"{escaped.decode()}"'


def unescape(literal: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return os.fsdecode(re.sub(rb"\\(\\|\w\w)", byte, literal.encode()))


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


def dictionary(attributes: Mapping[str, object]) -> str:
    """None stands for an attribute without a value."""
    entries = []
    for name, value in sorted(attributes.items()):
        key = name if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else _quote(name)
        entries.append(key if value is None else f"{key} = {_attribute(value)}")
    return "{" + ", ".join(entries) + "}"

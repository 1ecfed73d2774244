"""Reads Triton IR, through MLIR's generic form, which spells every op alike."""

import functools
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from triton._C.libtriton import ir
from triton.compiler import make_backend
from triton.runtime import driver

_ELEMENTS: dict[str, Any] = {
    "i1": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "index": np.int64,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
_START = re.compile(
    r'(?:(?P<result>%[\w.$-]+)(?::(?P<count>\d+))? = )?"(?P<name>[^"]+)"\((?P<operands>[^)]*)\)'
    r"(?:\[(?P<successors>[^]]*)\])?(?P<rest>.*)"
)
_SIGNATURE = re.compile(r"(?P<attributes>.*) : \((?P<inputs>.*?)\) -> (?P<outputs>.*?) loc\(.*")


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Type:
    #: For a block pointer, that of its block.
    shape: tuple[int, ...]
    #: For pointers, what they point to. None if NumPy has no such type.
    element: np.dtype[Any] | None
    is_pointer: bool


@dataclass
class Block:
    arguments: list[str] = field(default_factory=list)
    ops: list["Op"] = field(default_factory=list)


#: By label, the entry first.
Region = dict[str, Block]


@dataclass(eq=False)
class Op:
    name: str
    results: list[str]
    operands: list[str]
    successors: list[str]
    regions: list[Region] = field(default_factory=list)
    attributes: str = ""
    inputs: list[Type] = field(default_factory=list)
    outputs: list[Type] = field(default_factory=list)
    #: The line in Python, and those of the calls that lead to it.
    lines: frozenset[int] = frozenset()

    def attribute(self, name: str) -> str:
        found = re.search(rf"\b{name} = (array<[^>]*>|dense<[^>]*>|[^ ,}}]+)", self.attributes)
        return found[1] if found else ""

    def integers(self, name: str) -> list[int]:
        return [int(each) for each in re.findall(r"(?<= )-?\d+", self.attribute(name))]

    def walk(self) -> Iterator["Op"]:
        yield self
        for region in self.regions:
            for block in region.values():
                for op in block.ops:
                    yield from op.walk()


def _types(text: str) -> list[Type]:
    types = []
    for spelled in re.split(r", (?![^<]*>)", text.strip("()")) if text.strip("()") else []:
        shape = tuple(map(int, re.findall(r"(?<=[<x])(\d+)(?=x)", spelled)))
        element = _ELEMENTS.get(re.sub(r".*[<]|\d+x|>", "", spelled))
        types.append(Type(shape, element and np.dtype(element), spelled.count("!tt.") > 0))
    return types


def _read_op(line: str, lines: Iterator[str]) -> Op:
    start = _START.fullmatch(line)
    if not start:
        raise Unreadable(line)
    results = [start["result"]] if start["result"] else []
    if start["count"]:
        results = [f"{start['result']}#{index}" for index in range(int(start["count"]))]
    operands, successors = (
        re.findall(r"[^ ,]+", start[k] or "") for k in ("operands", "successors")
    )
    op, rest = Op(start["name"], results, operands, successors), start["rest"]
    while rest.endswith("{"):
        region, end = _read_region(lines)
        op.regions.append(region)
        rest += end
    signature = _SIGNATURE.fullmatch(rest)
    if not signature:
        raise Unreadable(line)
    op.attributes = signature["attributes"]
    op.inputs, op.outputs = _types(signature["inputs"]), _types(signature["outputs"])
    op.lines = frozenset(map(int, re.findall(r'":(\d+):\d+', rest)))
    return op


def _read_region(lines: Iterator[str]) -> tuple[Region, str]:
    """Also returns the line that ends it."""
    region: Region = {}
    block = None
    while not (line := next(lines)).startswith("}"):
        if label := re.match(r"\^\w+", line):
            block = region[label[0]] = Block(re.findall(r"(?<=[( ])%[\w.$-]+(?=: )", line))
        else:
            block = block or region.setdefault("", Block())
            block.ops.append(_read_op(line, lines))
    return region, line


def _in_generic_form(text: str) -> str:
    context = ir.context()
    ir.load_dialects(context)
    make_backend(driver.active.get_current_target()).load_dialects(context)
    context.disable_multithreading()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.ttir")).write_text(text, encoding="utf-8")
        try:
            module = ir.parse_mlir_module(str(path), context)
        except RuntimeError as error:
            raise Unreadable(error) from error
    # Triton has no switch for that form, but MLIR takes to it for a module that does not verify.
    module.set_attr("without_a_dialect", ir.builder(context).get_bool_attr(True))
    return str(module.str())


@functools.lru_cache(maxsize=16)
def read_kernel(text: str) -> Op:
    """The public function of a module."""
    generic = _in_generic_form(text)
    aliases: dict[str, str] = {}

    def spelled_out(line: str) -> str:
        return re.sub(r"#loc\d*\b", lambda alias: spelled_out(aliases.get(alias[0], "")), line)

    aliases.update(re.findall(r"^(#loc\d*) = loc\((.*)\)$", generic, re.M))
    lines = (spelled_out(line.strip()) for line in generic.split("\n") if line[:1] not in "#")
    module = _read_op(next(lines), lines)
    return next(op for op in module.walk() if op.attribute("sym_visibility") == '"public"')

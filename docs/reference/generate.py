#!/usr/bin/env python3
"""Writes the reference pages beside this file, and ../ops.md, from the ops' definitions."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
DIALECT = INCLUDE / "hivm/Dialect/HIVM"
OPS = HERE.parent.parent / "lib/Semantics/Ops.def"
FUNCTIONS = INCLUDE / "hivm/Semantics/Elementwise.def"
NOTICE = "<!-- Generated from the TableGen definitions by `./dev docs`. -->"
GROUPS = {
    "Sync": "Synchronisation",
    "Scalar": "Scalar ops",
    "Transfer": "Transfers",
    "Elementwise": "Elementwise ops",
    "Vector": "Other vector ops",
    "Cube": "Matrix products",
    "Indexed": "Indexed access to global memory",
    "Library": "Library routines",
}
VERBS = {"Read": "reads", "Write": "writes", "ReadWrite": "updates"}
EXTENTS = {"Whole": "", "Part": " (part)", "Unbounded": " (any offset)"}
DOMAINS = {"Floats": "floats", "Bits": "the bits of any type"}
DOMAINS |= dict.fromkeys(["Integers", "Unsigned"], "integers")
DOMAINS |= dict.fromkeys(["Numbers", "Folding"], "floats and integers")

Record = dict[str, Any]


class Definitions:
    """The records of one TableGen file and of those that it includes."""

    def __init__(self, path: Path, llvm_include: str) -> None:
        command = ["llvm-tblgen", "--dump-json", f"-I{INCLUDE}", f"-I{llvm_include}", str(path)]
        self.records: dict[str, Record] = json.loads(subprocess.check_output(command))

    def derived_from(self, base: str) -> list[Record]:
        found = [self.records[name] for name in self.records["!instanceof"].get(base, [])]
        return sorted(found, key=lambda record: int(record["!locs"][0].rsplit(":")[-1]))

    def resolve(self, reference: Record) -> Record:
        return self.records[reference["def"]]


def prose(record: Record) -> str:
    """A description without the indentation of its code block."""
    text: str = record["description"]
    return (re.sub(r"(?m)^ {4}", "", text) if text.startswith("\n") else text).strip()


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def describe_arguments(definitions: Definitions, op: Record) -> list[str]:
    operands: list[str] = []
    attributes: list[str] = []
    for reference, name in op["arguments"]["args"]:
        argument = definitions.resolve(reference)
        bases = argument["!superclasses"]
        notes = ["optional"] if "Optional" in bases or "OptionalAttr" in bases else []
        if "Attr" in bases:
            if "DefaultValuedAttr" in bases and argument["defaultValue"] != "{}":
                notes.append(f"default `{argument['defaultValue'].split('::')[-1]}`")
        elif "Variadic" in bases:
            notes.append("a list")
        text = f"`{name}` ({', '.join(notes)})" if notes else f"`{name}`"
        (attributes if "Attr" in bases else operands).append(text)
    lists = {"Operands": operands, "Attributes": attributes}
    return [f"{title}: {', '.join(items)}." for title, items in lists.items() if items]


def mnemonic(op: Record) -> str:
    return str(op["opName"]).removeprefix("hir.")


def describe_footprint(definitions: Definitions, op: Record) -> str:
    operands: dict[str, list[str]] = {verb: [] for verb in VERBS.values()}
    for reference, name in op["arguments"]["args"]:
        if access := definitions.resolve(reference).get("access"):
            kind, extent = (part.split("::")[-1] for part in access.split(","))
            if name != "temp_buffer":
                operands[VERBS[kind]].append(f"`{name}`{EXTENTS[extent]}")
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in operands.items() if names)


def read_arithmetic() -> dict[str, str]:
    """What the two tables of descriptions say that each op computes."""
    functions = re.findall(r'(?m)^HIVM_ELEMENTWISE\(\w+, "(\w+)", \d, (\w+)', FUNCTIONS.read_text())
    ops = re.findall(r'(?m)^HIVM_OP\("(\w+)", \w+, "(.*)"\)$', OPS.read_text())
    return {op: DOMAINS[domain] for op, domain in functions} | dict(ops)


def build_ops_page(groups: dict[str, Definitions]) -> list[str]:
    page, arithmetic = [(HERE / "ops.md.in").read_text().strip()], read_arithmetic()
    for group, definitions in groups.items():
        rows = []
        for op in definitions.derived_from("HIVM_DataOp"):
            name = mnemonic(op)
            row = [f"[`{name}`](reference/{group.lower()}-ops.md#{name.lower()})", op["runsOn"]]
            if "HIVM_OpaqueOp" in op["!superclasses"]:
                rows.append([*row, "not modelled", "none: `incomplete`"])
            else:
                footprint = describe_footprint(definitions, op)
                rows.append([*row, footprint, arithmetic.get(name, "none: poison")])
        if rows:
            page += [f"## {GROUPS[group]}", table(["Op", "Pipe", "Footprint", "Arithmetic"], rows)]
    return page


def build_pages(groups: dict[str, Definitions], passes: Definitions) -> dict[str, list[str]]:
    """Each page as a list of paragraphs."""
    common = groups["Sync"]
    index = ["# The `hivm` dialect", prose(common.records["HIVM_Dialect"])]
    index.append(
        "See also [each op's pipe, footprint and arithmetic](../ops.md), the "
        "[attributes](attributes.md) and the [passes](passes.md)."
    )
    pages = {"README.md": index, "../ops.md": build_ops_page(groups)}

    for group, definitions in groups.items():
        page = f"{group.lower()}-ops.md"
        pages[page] = [f"# {GROUPS[group]}", "The examples use [these aliases](README.md)."]
        rows = []
        for op in definitions.derived_from("HIVM_Op"):
            name = mnemonic(op)
            pages[page] += [f"## {name}", f"{op['summary']}.", prose(op)]
            pages[page] += describe_arguments(definitions, op)
            rows.append([f"[`{name}`]({page}#{name.lower()})", op["summary"]])
        index += [f"## {GROUPS[group]}", table(["Op", "Does"], rows)]

    attributes = [
        [f"`#hivm.{attr['mnemonic']}`", attr["summary"], " ".join(prose(attr).split())]
        for attr in common.derived_from("AttrDef")
    ]
    pages["attributes.md"] = ["# Attributes", table(["Name", "Gives", "Values"], attributes)]

    pages["passes.md"] = ["# Passes"]
    for record in passes.derived_from("PassBase"):
        section = [f"## `--{record['argument']}`", f"{record['summary']}.", prose(record)]
        if options := [passes.resolve(option) for option in record["options"]]:
            rows = [[f"`{option['argument']}`", option["description"]] for option in options]
            section.append(table(["Option", "Meaning"], rows))
        pages["passes.md"] += section
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    check = parser.parse_args().check

    llvm_include = subprocess.check_output(["llvm-config", "--includedir"], text=True).strip()
    groups = {group: Definitions(DIALECT / f"{group}Ops.td", llvm_include) for group in GROUPS}
    passes = Definitions(INCLUDE / "hivm/Transforms/Passes.td", llvm_include)
    for name, paragraphs in build_pages(groups, passes).items():
        path, text = HERE / name, "\n\n".join([NOTICE, *paragraphs]) + "\n"
        if not check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path.resolve()} is out of date; run ./dev docs")


if __name__ == "__main__":
    main()

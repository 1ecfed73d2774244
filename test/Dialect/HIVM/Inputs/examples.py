"""Prints the examples of the reference pages as a module, with one function for each."""

import re
import sys
from pathlib import Path

# The operands whose type an op's syntax leaves out.
IMPLIED = {"%id": "i64", "%address": "i64", "%ping": "i64", "%pong": "i64"}
IMPLIED |= {"%i": "index", "%n": "index"}
TYPE = r"[!\w.]+(?:<(?:[^<>]|<[^<>]*>)*>)?"
TYPED_LIST = rf"((?:%\w+, )*%\w+)(?: output_shape .*?)? : (?:from |\()?({TYPE}(?:, {TYPE})*)"

pages = Path(sys.argv[1])
print(re.findall(r"```mlir\n(.*?)```", (pages / "README.md").read_text(), re.S)[0])
for page in sorted(pages.glob("*-ops.md")):
    for section in page.read_text().split("\n## ")[1:]:
        name = section.split()[0]
        (example,) = re.findall(r"```mlir\n(.*?)```", section, re.S)
        assert f"hivm.hir.{name}" in example, name
        if "tensor<" in example:  # hivm-opt refuses these; the unit tests read the tensor forms.
            continue
        flat = " ".join(example.split())
        types = {value: IMPLIED[value] for value in re.findall(r"%\w+", flat) if value in IMPLIED}
        for values, listed in re.findall(TYPED_LIST, flat):
            types.update(zip(values.split(", "), re.findall(TYPE, listed), strict=True))
        arguments = ", ".join(f"{value}: {type_}" for value, type_ in types.items())
        print(f"func.func @{name}({arguments}) {{\n{example}return\n}}")

"""The data ops, as TableGen defines them."""

import json
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).parents[3] / "include"


def is_memref(argument):
    return "TypeConstraint" in argument["!superclasses"] and "memref" in argument["summary"]


def data_ops():
    """For each op's name, those of its operands that may be a memref."""
    files = sorted((INCLUDE / "hivm/Dialect/HIVM").glob("*Ops.td"))
    llvm = subprocess.check_output(["llvm-config", "--includedir"], text=True).strip()
    command = ["llvm-tblgen", "--dump-json", f"-I{INCLUDE}", f"-I{llvm}"]
    source = "".join(f'include "{file}"\n' for file in files)
    records = json.loads(subprocess.check_output(command, input=source, text=True))
    return {
        op["opName"].removeprefix("hir."): {
            name
            for argument, name in op["arguments"]["args"]
            if is_memref(records[argument["def"]])
        }
        for op in map(records.get, records["!instanceof"]["HIVM_DataOp"])
    }

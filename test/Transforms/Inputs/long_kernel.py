"""long_kernel.py SHAPE N prints a kernel with N steps and no sync."""

import sys
from collections.abc import Iterator

SHAPES = ("ops", "buffers", "branches", "guards")

HEADER = """\
!global = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<8xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!local = memref<8xf32, #hivm.address_space<ub>>
func.func @k(%n: index, %x: !global, %y: !global) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c8 = arith.constant 8 : index
%one = arith.constant 1.0 : f32"""


def tiles(index: str) -> Iterator[str]:
    yield f"%at = arith.muli {index}, %c8 : index"
    for name in "xy":
        yield f"%t{name} = memref.subview %{name}[%at] [8] [1] : !global to !tile"


def guarded_uses(steps: int) -> Iterator[str]:
    """Each buffer is loaded and later used, under a condition of its own that comes from data."""
    yield from tiles("%c0")
    for i in range(steps):
        yield f"%k{i} = arith.constant {i} : index"
        yield f"%v{i} = memref.load %y[%k{i}] : !global"
        yield f"%g{i} = arith.cmpf ogt, %v{i}, %one : f32"
        yield f"scf.if %g{i} {{\nhivm.hir.load ins(%tx : !tile) outs(%b{i} : !local)\n}}"
    for i in range(steps):
        yield f"scf.if %g{i} {{\nhivm.hir.vexp ins(%b{i} : !local) outs(%b{i} : !local)\n}}"


def unrolled_loop(steps: int, buffers: int, branches: bool) -> Iterator[str]:
    """Each step is a load, a sum and a store."""
    yield "scf.for %i = %c0 to %n step %c1 {"
    yield from tiles("%i")
    for i in range(steps):
        source, result = 2 * i % buffers, (2 * i + 1) % buffers
        if branches:
            yield f"%k{i} = arith.constant {i} : index"
            yield f"%g{i} = arith.cmpi sgt, %n, %k{i} : index\nscf.if %g{i} {{"
        yield f"hivm.hir.load ins(%tx : !tile) outs(%b{source} : !local)"
        yield f"hivm.hir.vadd ins(%b{source}, %one : !local, f32) outs(%b{result} : !local)"
        yield f"hivm.hir.store ins(%b{result} : !local) outs(%ty : !tile)" + "\n}" * branches
    yield "}"


def kernel(shape: str, steps: int) -> str:
    buffers = {"buffers": 2 * steps, "guards": steps}.get(shape, 4)
    lines = [HEADER]
    for i in range(buffers):
        lines.append(f"%p{i} = arith.constant {32 * i} : i64")
        lines.append(f"%b{i} = hivm.hir.pointer_cast(%p{i}) : !local")
    if shape == "guards":
        lines += guarded_uses(steps)
    else:
        lines += unrolled_loop(steps, buffers, shape == "branches")
    return "\n".join([*lines, "return\n}\n"])


if __name__ == "__main__":
    print(kernel(sys.argv[1], int(sys.argv[2])))

"""Kernels that do the work of published samples, for `estimates.py`.

Some overwrite one buffer with no barrier, as the samples do. Only their cycles matter.
"""

from math import prod


def memref(shape, element, space, layout=""):
    sizes = "".join(f"{size}x" for size in shape)
    return f"memref<{sizes}{element}{layout}, #hivm.address_space<{space}>>"


class Kernel:
    """Builds a function whose arguments are matrices in global memory."""

    def __init__(self, element, *shapes):
        self.element, self.shapes, self.lines, self.count = element, shapes, [], 0
        self.block = self.value(f"arith.index_cast {self.value('hivm.hir.get_block_idx -> i64')}")
        self.lines[-1] += " : i64 to index"

    def value(self, text):
        self.count += 1
        self.lines.append(f"%{self.count} = {text}")
        return f"%{self.count}"

    def constant(self, number, kind="index"):
        return self.value(f"arith.constant {number} : {kind}")

    def index(self, *terms):
        """The sum of each value times its factor."""
        values = [value for value, _ in terms]
        total = " + ".join(f"d{i} * {factor}" for i, (_, factor) in enumerate(terms))
        dimensions = ", ".join(f"d{i}" for i in range(len(terms)))
        return self.value(
            f"affine.apply affine_map<({dimensions}) -> ({total})>({', '.join(values)})"
        )

    def loop(self, trips):
        """Yields its variable once."""
        first, end, step = (self.constant(each) for each in (0, trips, 1))
        variable = f"%i{self.count}"
        self.lines.append(f"scf.for {variable} = {first} to {end} step {step} {{")
        yield variable
        self.lines.append("}")

    def local(self, address, shape, space="ub", element=None):
        kind = memref(shape, element or self.element, space)
        name = self.value(f"hivm.hir.pointer_cast({self.constant(address, 'i64')}) : {kind}")
        return name, kind

    def tile(self, argument, row, column, shape):
        whole = self.shapes[argument]
        kind = memref(shape, self.element, "gm", f", strided<[{whole[1]}, 1], offset: ?>")
        view = f"memref.subview %arg{argument}[{row}, {column}] {list(shape)} [1, 1]"
        return self.value(f"{view} : {memref(whole, self.element, 'gm')} to {kind}"), kind

    def op(self, name, *operands):
        """The last operand is the result."""
        ins, outs = (
            " : ".join(map(", ".join, zip(*group, strict=True)))
            for group in (operands[:-1], operands[-1:])
        )
        self.lines.append(f"hivm.hir.{name} ins({ins}) outs({outs})")

    def __str__(self):
        kinds = (memref(shape, self.element, "gm") for shape in self.shapes)
        arguments = ", ".join(f"%arg{i}: {kind}" for i, kind in enumerate(kinds))
        return "\n".join([f"func.func @k({arguments}) {{", *self.lines, "return\n}"])


def add(blocks, length, slots, tiles):
    """z = x + y in f16, with `tiles` tiles for each block."""
    k = Kernel("f16", *[(blocks * tiles, length)] * 3)
    for i in k.loop(tiles // slots):
        for slot in range(slots):
            row = k.index((k.block, tiles), (i, slots), (k.constant(slot), 1))
            x, y, z = (k.local(2 * length * (3 * slot + n), (1, length)) for n in range(3))
            k.op("load", k.tile(0, row, 0, (1, length)), x)
            k.op("load", k.tile(1, row, 0, (1, length)), y)
            k.op("vadd", x, y, z)
            k.op("store", z, k.tile(2, row, 0, (1, length)))
    return k


def read(blocks, tile, *, columns=12288, into="ub", slices=1, passes=1):
    """Reads a matrix of 12288 rows of f16. Each slice of its columns is read `passes` times."""
    k, rows, width = Kernel("f16", (12288, columns)), 12288 // blocks, columns // slices
    if into == "ub":
        op, local = "load", k.local(0, tile)
    else:
        op = "nd2nz {dst_continuous}"
        local = k.local(0, (tile[1] // 16, tile[0] // 16, 16, 16), "cbuf")
    for part in k.loop(slices):
        for _ in k.loop(passes):
            for i in k.loop(rows // tile[0]):
                for j in k.loop(width // tile[1]):
                    row = k.index((k.block, rows), (i, tile[0]))
                    k.op(op, k.tile(0, row, k.index((part, width), (j, tile[1])), tile), local)
    return k


def vadd(element, shape, addresses, times):
    k = Kernel(element)
    operands = [k.local(address, (prod(shape),)) for address in addresses]
    for _ in k.loop(times):
        k.op("vadd", *operands)
    return k


def matmul(blocks, size, element, attributes="", rows=128):
    """A square product in tiles of 256 columns, with two slots in L1. Blocks go down by 8."""
    k = Kernel(element, *[(size, size)] * 3)
    depth, lanes = {"f16": (256, 16), "f32": (128, 8)}[element]
    depth, across = depth * 128 // rows, size // 256
    tiles = size // rows * across
    total = k.local(0, (16, rows // 16, 16, 16), "cc", "f32")
    for turn in k.loop(-(-tiles // blocks)):
        number = k.index((turn, blocks), (k.block, 1))
        row, column = (
            k.value(f"affine.apply affine_map<(d0) -> ({form})>({number})")
            for form in (
                f"((d0 mod {tiles}) floordiv {8 * across} * 8 + d0 mod 8) * {rows}",
                f"(d0 floordiv 8) mod {across} * 256",
            )
        )
        for i in k.loop(size // depth // 2):
            for slot in range(2):
                at = k.index((i, 2 * depth), (k.constant(slot), depth))
                a = k.local(slot * 196608, (depth // lanes, rows // 16, 16, lanes), "cbuf")
                b = k.local(slot * 196608 + 65536, (256 // lanes, depth // 16, 16, lanes), "cbuf")
                k.op("nd2nz {dst_continuous}", k.tile(0, row, at, (rows, depth)), a)
                k.op("nd2nz {dst_continuous}", k.tile(1, at, column, (depth, 256)), b)
                first = k.value(f"arith.cmpi eq, {at}, {k.constant(0)} : index"), "i1"
                sizes = [(k.constant(each), "index") for each in (rows, depth, 256)]
                k.op(f"mmadL1 {attributes}", a, b, first, *sizes, total)
        narrows = ", pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>" * (element == "f16")
        fixpipe = f"fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>{narrows}}}"
        k.op(fixpipe, total, k.tile(2, row, column, (rows, 256)))
    return k

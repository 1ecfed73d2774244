"""Products, and the transfers into and out of their layouts."""

from dataclasses import replace
from typing import Any

import numpy as np

from hivm._arrays import Array
from hivm._compare import reductions
from hivm._compare.interpreter import certain
from hivm._compare.lowered.cores import Core, integer
from hivm._compare.lowered.instructions import fill_first, landing, of
from hivm._compare.lowered.operands import Operand, View, read
from hivm._compare.lowered.views import mixed, store
from hivm._compare.values import Value, is_float
from hivm._generic_ir import Op, Unreadable

_FRACTAL_ROWS = 16


class _Matrix:
    """A matrix or a batch of them: plain, or as [blocks, row blocks, rows, width]."""

    def __init__(self, it: Core, operand: Operand) -> None:
        is_view = isinstance(operand, View)
        self.view: Any = operand if is_view else View.holding(read(operand), it.run.bounded)
        shape = self.view.shape
        self.is_fractal = len(shape) > 3
        self.batch = shape[:1] if len(shape) % 2 else ()
        self.rows = shape[-3] * shape[-2] if self.is_fractal else shape[-2]
        self.columns = shape[-4] * shape[-1] if self.is_fractal else shape[-1]

    def window(self, rows: int, columns: int, row: int = 0, column: int = 0) -> Array:
        *batch, r, c = np.indices((*self.batch, max(rows, 0), max(columns, 0)), sparse=True)
        if not self.is_fractal:
            return np.asarray(self.view.at([*batch, r + row, c + column]))
        block, within = divmod(c + column, max(self.view.shape[-1], 1))
        return np.asarray(self.view.at([*batch, block, 0, r + row, within]))

    def read(self, *window: int) -> Value:
        value: Value = self.view.memory.read(self.window(*window), self.view.dtype)
        return value

    def write(self, it: Core, op: Op, value: Value, kind: str = "none") -> None:
        store(it, op, self.view, value, self.window(*value.shape[-2:]), kind)


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def _zeros(shape: Any, dtype: Any) -> Value:
    return Value(np.zeros(shape, dtype))


@of("nd2nz")
def _to_fractals(it: Core, op: Op, *operands: Any) -> View:
    (source,), (destination,), pad, when = op.groups(operands)
    view, value = landing(it, op, destination), read(source)
    fill_first(it, op, view, pad, when)
    if len(value.shape) == 1:
        store(it, op, replace(view, shape=value.shape), value)
        return view
    width = _round_up(value.shape[-1], max(view.shape[-1], 1))
    padded = _zeros((*value.shape[:-1], width), view.dtype)
    _Matrix(it, view).write(it, op, padded.with_part(np.s_[..., : value.shape[-1]], value))
    return view


@of("nz2nd", "l12ub")
def _from_fractals(it: Core, op: Op, source: Operand, destination: Operand) -> View:
    view = landing(it, op, destination)
    store(it, op, view, _Matrix(it, source).read(*view.shape[-2:]))
    return view


@of("convert_layout")
def _convert_layout(it: Core, op: Op, source: Operand, *sizes: Value) -> View:
    shape = mixed(op, "static_output_shape", iter(sizes))
    result = View.holding(_zeros(shape, op.outputs[0].dtype), it.run.bounded)
    old, new = _Matrix(it, source), _Matrix(it, result)
    new.write(it, op, old.read(min(old.rows, new.rows), min(old.columns, new.columns)))
    return result


@of("mmadL1", "batchMmadL1")
def _product(it: Core, op: Op, *operands: Any) -> View:
    """It computes whole fractals, and leaves the rest of its result as it was."""
    if op.has("enable_I4"):
        raise Unreadable("a product of 4-bit integers is not modelled", op)
    groups = op.groups(operands)
    left, right, initializes, *sizes, destination = operands[:7]
    m, k, n = (integer(op, size) for size in sizes)
    view = landing(it, op, destination)
    a, b, c = (_Matrix(it, each) for each in (left, right, view))
    if m == k == n == 0:  # No pass has filled them in yet.
        m, k, n = c.rows, a.rows if op.has("a_transpose") else a.columns, c.columns
    if min(m, k, n) <= 0:
        return view
    every_row = it.run.target.has("computes_every_row")
    rows = max(m, min(c.rows, c.rows if every_row else _round_up(m, _FRACTAL_ROWS)))
    columns = max(n, min(c.columns, _round_up(n, _FRACTAL_ROWS)))

    def factor(matrix: _Matrix, is_transposed: bool, *size: int) -> Value:
        value = matrix.read(*(size[::-1] if is_transposed else size))
        return value.moved(lambda array: array.swapaxes(-1, -2)) if is_transposed else value

    start = _zeros((), view.dtype)
    if not certain(op, initializes):
        start = c.read(rows, columns)
    elif bias := groups[9]:
        start = it.arithmetic.cast(read(bias[0]).reshaped((-1,)), view.dtype)
        start = start.moved(lambda array: np.resize(array, columns))
    x, y = factor(a, op.has("a_transpose"), rows, k), factor(b, op.has("b_transpose"), k, columns)
    c.write(it, op, reductions.product(it.arithmetic, x, y, start))
    return view


@of("fixpipe")
def _fixpipe(it: Core, op: Op, *operands: Any) -> View:
    (source,), (destination,), _, *scale = op.groups(operands)
    view, dual = landing(it, op, destination), op.keyword("dual_dst_mode")
    is_transposed, activation = op.keyword("dma_mode") == "nz2dn", op.keyword("pre_relu")
    if activation not in ("", "NO_RELU", "NORMAL_RELU") or any(scale):
        raise Unreadable("this form of hivm.hir.fixpipe is not modelled", op)
    total, result = _Matrix(it, source), _Matrix(it, view)
    rows, columns = (
        (result.columns, result.rows) if is_transposed else (result.rows, result.columns)
    )
    if result.is_fractal:
        rows, columns = min(rows, total.rows), min(columns, total.columns)
    halves = [0, 1] if "SPLIT" in dual else [int(op.keyword("sub_block_idx") == "sub_block_1")]
    for half in halves:
        first = half * rows * (dual == "ROW_SPLIT"), half * columns * (dual == "COLUMN_SPLIT")
        value = total.read(rows, columns, *first)
        if activation == "NORMAL_RELU":
            value = it.arithmetic.apply("relu", [value], value.data.dtype)
        value = it.arithmetic.cast(value, view.dtype, saturates=not is_float(view.dtype))
        if is_transposed:
            value = value.moved(lambda array: array.swapaxes(-1, -2))
        if half and not view.memory.twin:
            raise Unreadable("the kernel divides its work between the vector cores itself", op)
        own = replace(view, memory=view.memory.twin) if half and view.memory.twin else view
        _Matrix(it, own).write(it, op, value, it.state.atomic)
    return view

"""HIVM's transfers and vector instructions, on tensors and on memrefs."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hivm._compare import reductions
from hivm._compare.interpreter import certain, halves
from hivm._compare.lowered import functions
from hivm._compare.lowered.cores import MEANINGS, Core, integer
from hivm._compare.lowered.operands import Operand, View, dtype_of, fitted, read
from hivm._compare.lowered.views import concatenate, mixed, put, put_all, store
from hivm._compare.values import Value
from hivm._generic_ir import Op, Unreadable

_FUNCTIONS = """
    abs relu rec sqrt rsqrt exp exp2 expm1 ln log2 log10 log1p ilogb sin cos tan atan tanh erf not
    isinf isnan add sub mul div mod modui pow ldexp and or xor shl shr max min
""".split()
of = MEANINGS.under("hivm.hir.")


# Transfers.


def landing(it: Core, op: Op, destination: Operand) -> View:
    """Where a transfer writes. A tensor that no other core looks at is copied first."""
    if isinstance(destination, View) and (destination.is_shared or not op.results):
        return destination
    return View.holding(read(destination), it.run.bounded)


def fill_first(it: Core, op: Op, view: View, pad: Sequence[Value], when: Sequence[Value]) -> None:
    if op.attribute("init_out_buffer") == "true" and all(certain(op, each) for each in when):
        store(it, op, view.whole or view, pad[0])


@of("load", "store", "copy")
def _transfer(it: Core, op: Op, source: Operand, destination: Operand, *rest: Value) -> View:
    """The source's sizes decide how much moves."""
    view, value = landing(it, op, destination), read(source)
    rows = replace(view, shape=value.shape)
    if op.name.endswith("load") and rest:
        operands: list[Any] = [source, destination, *rest]
        _, _, pad, left, _, when = op.groups(operands)
        fill_first(it, op, view, pad, when)
        if op.keyword("pad_mode") == "PadValue" and value.shape and value.data.size:
            before = integer(op, left[0]) if left else 0
            start = view.offset - before * view.strides[-1]
            shape = (*value.shape[:-1], before + max(view.shape[-1], value.shape[-1]))
            store(it, op, view.cut(start, shape, view.strides), pad[0])
    kind = op.keyword("atomic_kind") or "none"
    if kind == "none" and op.name.endswith("store"):
        kind = it.state.atomic
    store(it, op, rows, value, kind=kind)
    return view


# Elementwise.


def _sources(op: Op, operands: Sequence[Operand]) -> tuple[list[Value], Sequence[Operand]]:
    sources, outs, *_ = op.groups(operands)
    if order := op.integers("transpose"):
        sources = [read(each).transposed(order) if each.shape else each for each in sources]
    return [fitted(each, outs[0].shape) for each in sources], outs


def _is_unsigned(op: Op) -> bool:
    return "false" in (op.attribute("is_signed"), op.attribute("isSigned"))


@of(*(f"v{name}" for name in _FUNCTIONS))
def _elementwise(it: Core, op: Op, *operands: Operand) -> Any:
    values, (out,) = _sources(op, operands)
    name = op.name.rpartition(".")[2]
    return put(
        it, op, out, functions.compute(it, op, name, values, dtype_of(out), _is_unsigned(op))
    )


@of("vcmp")
def _compare(it: Core, op: Op, *operands: Operand) -> Any:
    (a, b), (out,) = _sources(op, operands)
    mode = op.keyword("compare_mode") or "eq"
    return put(it, op, out, functions.compare(it, mode, a, b, dtype_of(out), _is_unsigned(op)))


@of("vsel")
def _select(it: Core, op: Op, *operands: Operand) -> Any:
    values, (out,) = _sources(op, operands)
    return put(it, op, out, it.arithmetic.select(*values))


@of("vcast")
def _cast(it: Core, op: Op, *operands: Operand) -> Any:
    (value,), (out,) = _sources(op, operands)
    return put(it, op, out, functions.cast(it, op, value, dtype_of(out), True))


@of("vmulext", "vmulextui")
def _halves(it: Core, op: Op, *operands: Operand) -> Any:
    values, outs = _sources(op, operands)
    return put_all(it, op, outs, halves(it, op, *values)[-len(outs) :])


# Between places.


@of("vbrc")
def _broadcast(it: Core, op: Op, source: Operand, out: Operand, *_: Operand) -> Any:
    return put(it, op, out, fitted(source, out.shape))


@of("varange")
def _range(it: Core, op: Op, *operands: Any) -> Any:
    (out,), start, steps = op.groups(operands)
    return put(it, op, out, functions.ramp(op, out, start, steps))


@of("vreduce")
def _reduce(it: Core, op: Op, *operands: Operand) -> Any:
    (source,), outs, _, *given = op.groups(operands)
    axes, kind = op.integers("reduce_dims"), op.keyword("arith")
    value, *indices = (
        functions.along_one_axis(read(x), axes) for x in itertools.chain([source], *given)
    )
    if not value.data.size:
        return [*outs]
    if "index" in kind:
        results = functions.winner(op, kind, value, indices, dtype_of(outs[1]))
    else:
        is_unsigned = op.attribute("unsigned_src") == "true"
        rule = functions.rule_for(op, kind, value.data.dtype, is_unsigned)
        results = [reductions.fold(it.arithmetic, rule, value, len(value.shape) - 1)]
    results = [each.moved(lambda array: np.expand_dims(array, axes)) for each in results]
    return put_all(it, op, outs, results)


@of("vcumsum", "vcumprod", "vcummax", "vcummin")
def _scan(it: Core, op: Op, source: Operand, out: Operand, *_: Operand) -> Any:
    return put(it, op, out, functions.scan_as_told(it, op, read(source)))


@of("vsort")
def _sort(it: Core, op: Op, *operands: Operand) -> Any:
    (source,), (out,), _ = op.groups(operands)
    return put(it, op, out, functions.sort(op, read(source)))


@of("vtranspose")
def _transpose(it: Core, op: Op, source: Operand, out: Operand, *_: Operand) -> Any:
    return put(it, op, out, fitted(read(source).transposed(op.integers("permutation")), out.shape))


@of("vflip")
def _flip(it: Core, op: Op, source: Operand, out: Operand) -> Any:
    axis = int(op.attribute("flip_axis"))
    return put(it, op, out, read(source).moved(lambda array: np.flip(array, axis)))


@of("vinterleave")
def _interleave(it: Core, op: Op, *operands: Operand) -> Any:
    sources, (out,), _ = op.groups(operands)
    return put(it, op, out, functions.interleave([*map(read, sources)]))


@of("vdeinterleave")
def _deinterleave(it: Core, op: Op, source: Operand, *outs: Operand) -> Any:
    value, count = read(source), int(op.attribute("channel_num") or 2)
    if value.shape == outs[0].shape:
        return put(it, op, outs[0], value)
    first = int(op.keyword("index_mode") == "CHANNEL_1")
    return put_all(it, op, outs, [value[..., first + k :: count] for k in range(len(outs))])


@of("vconcat")
def _concatenate(it: Core, op: Op, *operands: Operand) -> Any:
    return put(it, op, operands[-1], concatenate(it, op, *operands[:-1]))


@of("vpad")
def _pad(it: Core, op: Op, source: Operand, out: Operand, pad: Value, *amounts: Value) -> Any:
    low = mixed(op, "static_low", iter(amounts))
    place = tuple(slice(first, first + size) for first, size in zip(low, source.shape, strict=True))
    return put(it, op, out, pad.spread(out.shape).with_part(place, read(source)))


@of("vgather")
def _gather(it: Core, op: Op, source: Operand, index: Operand, out: Operand, *_: Operand) -> Any:
    axis = int(op.attribute("gather_axis") or -1)
    return put(it, op, out, reductions.gathered(read(source), read(index), axis))


@of("custom")
def _custom(it: Core, op: Op, source: Operand, bins: Value, out: Operand, *_: Operand) -> Any:
    if "histogram" not in op.attribute("name"):
        raise Unreadable(f"the routine {op.attribute('name')} is not modelled", op)
    return put(it, op, out, reductions.histogram(read(source), out.shape[0], dtype_of(out)))

"""The ops of `linalg` and `hfusion`, and the routines that Triton-Ascend declares.

The region that the compiler prints for a named op may be a mere stand-in, so only the regions of
`generic`, `map` and `reduce` are run.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hivm._compare import reductions
from hivm._compare.interpreter import certain, halves
from hivm._compare.lowered import functions
from hivm._compare.lowered.cores import MEANINGS, ROUTINES, Core, integer
from hivm._compare.lowered.operands import Blank, Operand, View, dtype_of, read
from hivm._compare.lowered.views import put, put_all, store
from hivm._compare.values import Value, is_float
from hivm._generic_ir import Op, Unreadable, affine_maps

_NAMED = "add sub mul div div_unsigned max min powf exp log abs ceil floor negf reciprocal".split()
_NAMED += "round sqrt rsqrt tanh erf".split()
_FOLDS = {f"arith.{name}" for name in "addf addi mulf muli andi ori xori".split()}
_FOLDS |= {f"arith.{m}{form}" for m in ("max", "min") for form in ("imumf", "numf", "si", "ui")}


def _converted(it: Core, op: Op, operand: Operand, destination: Operand) -> Value:
    """A named op casts its inputs to the type of its result."""
    value, dtype = read(operand), dtype_of(destination)
    if value.data.dtype == dtype:
        return value
    return it.arithmetic.cast(value, dtype, from_unsigned=op.keyword("cast") == "cast_unsigned")


@MEANINGS.of(*(f"{d}.elemwise_{n}" for d in ("linalg", "hfusion") for n in ("unary", "binary")))
@MEANINGS.of(*(f"linalg.{name}" for name in _NAMED))
def _elementwise(it: Core, op: Op, *operands: Operand) -> Any:
    *inputs, out = operands
    name, values = op.keyword("fun") or op.name.partition(".")[2], [*map(read, inputs)]
    if is_float(dtype_of(out)) and name != "ldexp":
        values = [_converted(it, op, value, out) for value in values]
    is_unsigned = op.keyword("cast") == "cast_unsigned"
    return put(it, op, out, functions.compute(it, op, name, values, dtype_of(out), is_unsigned))


@MEANINGS.of("linalg.fill", "linalg.copy", "hfusion.load")
def _fill(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    return put(it, op, out, _converted(it, op, value, out))


@MEANINGS.of("linalg.select", "hfusion.select")
def _select(it: Core, op: Op, *operands: Operand) -> Any:
    return put(it, op, operands[3], it.arithmetic.select(*map(read, operands[:3])))


@MEANINGS.of("hfusion.compare")
def _compare(it: Core, op: Op, a: Operand, b: Operand, out: Operand) -> Any:
    mode = op.keyword("compare_fn")
    return put(it, op, out, functions.compare(it, mode, read(a), read(b), dtype_of(out), False))


@MEANINGS.of("hfusion.cast")
def _cast(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    return put(it, op, out, functions.cast(it, op, read(value), dtype_of(out), False))


@MEANINGS.of("hfusion.bitcast")
def _bitcast(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    return put(it, op, out, it.arithmetic.bitcast(read(value), dtype_of(out)))


@MEANINGS.of("hfusion.isnan", "hfusion.isinf")
def _test(it: Core, op: Op, value: Operand) -> Value:
    return it.arithmetic.apply(op.name.partition(".")[2], [read(value)], op.outputs[0].dtype)


@MEANINGS.of("hfusion.mulext", "hfusion.mulextui")
def _halves(it: Core, op: Op, a: Operand, b: Operand) -> list[Value]:
    return halves(it, op, read(a), read(b))


@MEANINGS.of("linalg.broadcast")
def _broadcast(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    axes = op.integers("dimensions")
    return put(it, op, out, read(value).moved(lambda array: np.expand_dims(array, axes)))


@MEANINGS.of("linalg.transpose")
def _transpose(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    return put(it, op, out, read(value).transposed(op.integers("permutation")))


@MEANINGS.of("hfusion.arange")
def _range(it: Core, op: Op, *operands: Any) -> Any:
    start, steps, (out,) = op.groups(operands)
    return put(it, op, out, functions.ramp(op, out, start, steps))


@MEANINGS.of("linalg.matmul", "linalg.batch_matmul")
def _product(it: Core, op: Op, a: Operand, b: Operand, c: Operand) -> Any:
    is_precise = op.keyword("input_precision") in ("", "ieee") or dtype_of(a).itemsize < 4
    return put(it, op, c, reductions.product(it.arithmetic, read(a), read(b), read(c), is_precise))


# Regions.


@MEANINGS.of("linalg.index")
def _index(it: Core, op: Op) -> Value:
    return Value(np.asarray(it.indices[int(op.attribute("dim"))]))


@MEANINGS.of("linalg.map")
def _map(it: Core, op: Op, *operands: Operand) -> Any:
    *inputs, out = operands
    it.indices = np.indices(out.shape, sparse=True)
    return put(it, op, out, it.enter(op.regions[0], [*map(read, inputs)])[0])


@MEANINGS.of("linalg.reduce")
def _reduce(it: Core, op: Op, *operands: Operand) -> Any:
    count, axes = len(operands) // 2, op.integers("dimensions")
    terms = [functions.along_one_axis(read(each), axes) for each in operands[:count]]
    results = [*map(read, operands[count:])]
    if terms[0].shape[-1]:
        totals = it.reduce(op, terms, len(terms[0].shape) - 1, running=False)
        is_fresh = isinstance(results[0], Blank)
        results = totals if is_fresh else it.enter(op.regions[0], [*totals, *results])
    return put_all(it, op, operands[count:], results)


def _loop_sizes(maps: Sequence[Any], operands: Sequence[Operand], rank: int) -> list[int]:
    """Each is the size of an axis that the loop alone indexes."""
    marks = [1009**power for power in range(1, rank + 1)]
    sizes: dict[int, int] = {}
    for index_of, operand in zip(reversed(maps), reversed(operands), strict=True):
        sizes |= zip(index_of(*marks), operand.shape, strict=True)
    return [sizes[mark] for mark in marks]


def _fold_of(op: Op) -> Op | None:
    """The op that adds an iteration's term to the only result, if the region has that form."""
    *body, end = op.body.ops
    total = op.body.arguments[-1]
    users = [each for each in op.body.ops if total in each.operands]
    is_plain = users == body[-1:] and body and end.operands == body[-1].results
    return body[-1] if is_plain and body[-1].name in _FOLDS else None


@MEANINGS.of("linalg.generic")
def _generic(it: Core, op: Op, *operands: Operand) -> Any:
    if op.has("GenericAtomicRMW"):
        return _atomic_generic(it, op, *operands)
    inputs, outs = op.groups(operands)
    kinds, maps = op.attribute("iterator_types"), affine_maps(op.attribute("indexing_maps"))
    reduced = [k for k, kind in enumerate(kinds.split(",")) if kind and "parallel" not in kind]
    sizes = _loop_sizes(maps, operands, kinds.count("iterator_type"))
    values = [*map(read, operands)]
    fold = _fold_of(op) if reduced and all(sizes) else None
    stepped = [] if fold else reduced

    for point in itertools.product(*(range(sizes[axis]) for axis in stepped)):
        indices: list[Any] = [*np.indices(sizes, sparse=True)]
        for axis, position in zip(stepped, point, strict=True):
            indices[axis] = np.full([1] * len(sizes), position)
        it.indices, places = indices, [index_of(*indices) for index_of in maps]
        arguments = [value[at] for value, at in zip(values, places, strict=True)]
        results = it.enter(op.regions[0], arguments)
        if fold:
            (term,) = {*fold.operands} - {op.body.arguments[-1]}
            name = fold.name.removeprefix("arith.")
            terms = functions.along_one_axis(it.values[term].spread(sizes), reduced)
            total = reductions.fold(it.arithmetic, name, terms, len(terms.shape) - 1)
            total = total.moved(lambda array: np.expand_dims(array, reduced))
            if not isinstance(outs[0], Blank):
                total = it.arithmetic.apply(name, [total, arguments[-1]], total.data.dtype)
            results = [total]
        for k, result in enumerate(results, len(inputs)):
            part = result.spread(np.broadcast_shapes(result.shape, arguments[k].shape))
            values[k] = values[k].with_part(places[k], part.reshaped(arguments[k].shape))
    return put_all(it, op, outs, values[len(inputs) :])


@MEANINGS.of("hfusion.reduce_with_index")
def _reduce_with_index(it: Core, op: Op, *operands: Operand) -> Any:
    inputs, outs = op.groups(operands)
    value, *indices = (functions.along_one_axis(read(x), op.integers("dimensions")) for x in inputs)
    kind, dtype = op.keyword("reduce_kind"), dtype_of(outs[1])
    return put_all(it, op, outs, functions.winner(op, kind, value, indices, dtype))


# Atomics.


def _atomic(it: Core, op: Op, kind: str, view: Operand, *operands: Operand) -> None:
    """`operands` are the new value, after the expected one if there is one."""
    assert isinstance(view, View)
    if kind not in ("cas", "xchg", "exch"):
        return store(it, op, view, read(operands[0]), kind=kind.removeprefix("f"))
    index = view.everywhere().reshape(-1)
    lanes = [read(each).spread(view.shape).reshaped((-1,)) for each in reversed(operands)]
    it.note_store(op, view.memory, index, view.dtype)
    old = view.memory.update("exchange", index, np.array(it.block.index), *lanes)
    # The ops of the compiler leave the old values in place of the new.
    if op.name.endswith("xchg") and isinstance(operands[0], View):
        operands[0].write(old.reshaped(view.shape))


def _atomic_generic(it: Core, op: Op, *operands: Operand) -> None:
    (_, *given), (view, *_) = op.groups(operands)
    _atomic(it, op, op.keyword("GenericAtomicRMW"), view, *given)


@MEANINGS.of(*(f"{d}.atomic_{n}" for d in ("hfusion", "hivm.hir") for n in ("rmw", "cas", "xchg")))
def _atomic_op(it: Core, op: Op, *operands: Operand) -> None:
    if op.results or len(operands) > 2 + op.name.endswith("cas"):
        raise Unreadable(f"this form of {op.name} is not modelled", op)
    kind = op.keyword("atomic_kind") or op.name.rpartition("_")[2]
    _atomic(it, op, kind, operands[-1], *operands[:-1])


@MEANINGS.of("hfusion.store")
def _store(it: Core, op: Op, value: Operand, out: Operand) -> Any:
    if (kind := op.keyword("atomic_kind")) in ("", "none"):
        return put(it, op, out, read(value))
    return _atomic(it, op, kind, out, value)


# Along an axis.


@MEANINGS.of("hfusion.cumsum", "hfusion.cumprod")
def _scan(it: Core, op: Op, value: Operand) -> Value:
    return functions.scan_as_told(it, op, read(value))


@ROUTINES.of("triton_cumsum", "triton_cumprod")
def _scan_routine(it: Core, op: Op, value: Operand, axis: Value, reverse: Value) -> Value:
    name = "sum" if "sum" in op.attribute("callee") else "prod"
    return functions.scan(it, op, name, read(value), integer(op, axis), bool(reverse.data))


@MEANINGS.of("hfusion.sort")
def _sort(it: Core, op: Op, value: Operand) -> Value:
    return functions.sort(op, read(value))


@ROUTINES.of("triton_sort")
def _sort_routine(it: Core, op: Op, value: Operand, axis: Value, descending: Value) -> Value:
    return reductions.ordered(read(value), integer(op, axis), bool(descending.data))


@MEANINGS.of("hfusion.gather")
def _gather(it: Core, op: Op, source: Operand, index: Operand, out: Operand) -> Any:
    return put(
        it, op, out, reductions.gathered(read(source), read(index), int(op.attribute("axis")))
    )


@ROUTINES.of("triton_gather")
def _gather_routine(it: Core, op: Op, source: Operand, index: Operand, axis: Value) -> Value:
    return reductions.gathered(read(source), read(index), integer(op, axis))


@MEANINGS.of("hfusion.flip")
@ROUTINES.of("triton_flip")
def _flip(it: Core, op: Op, value: Operand, *given: Value) -> Value:
    axis = integer(op, given[0]) if given else int(op.attribute("flip_axis"))
    return read(value).moved(lambda array: np.flip(array, axis))


@MEANINGS.of("hfusion.histogram")
def _histogram(it: Core, op: Op, value: Operand) -> Value:
    return reductions.histogram(read(value), op.outputs[0].shape[0], op.outputs[0].dtype)


@MEANINGS.of("hfusion.interleave")
def _interleave(it: Core, op: Op, *values: Operand) -> Value:
    return functions.interleave([*map(read, values)])


@MEANINGS.of("hfusion.deinterleave")
def _deinterleave(it: Core, op: Op, value: Operand) -> list[Value]:
    channels = [0, 1] if len(op.results) > 1 else [int(op.attribute("channelIndex"))]
    return [read(value)[..., channel::2] for channel in channels]


@MEANINGS.of("hfusion.indirect_load", "hivm.hir.indirect_load")
@ROUTINES.of("triton_indirect_load")
def _indirect_load(it: Core, op: Op, view: View, offsets: Operand, *more: Operand) -> Any:
    out, rest = (None, more) if op.name == "func.call" else (more[0], more[1:])
    index = view.at([0] * len(view.shape)) + read(offsets).data
    value = view.memory.read(index, view.dtype).opened(read(offsets).bound != 0)
    if rest:
        other = read(rest[1]) if rest[1:] else Value(np.zeros((), view.dtype))
        value = it.arithmetic.select(read(rest[0]), value, other)
    return value if out is None else put(it, op, out, value)


@MEANINGS.of("hfusion.indirect_store", "hivm.hir.indirect_store")
@ROUTINES.of("triton_indirect_store")
def _indirect_store(it: Core, op: Op, view: View, *operands: Operand) -> None:
    offsets, value, *mask = map(read, operands)
    chosen = certain(op, mask[0]) != 0 if mask else ...
    store(
        it, op, view, value[chosen], view.at([0] * len(view.shape)) + certain(op, offsets[chosen])
    )

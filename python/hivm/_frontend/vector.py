"""Ops of the vector unit, on buffers in UB. Every result gets a new buffer."""

from collections.abc import Sequence
from typing import Any

from hivm._frontend import dtypes, scalars
from hivm._frontend.dtypes import dtype, int1
from hivm._frontend.emitter import current
from hivm._frontend.errors import Unsupported
from hivm._frontend.memory import Space
from hivm._frontend.values import (
    Box,
    Deferred,
    Linear,
    Scalar,
    Shape,
    Stored,
    Tensor,
    View,
    broadcast_shapes,
)
from hivm._hivm import Value
from hivm._predicates import COMPARISONS

#: The attribute that makes an op read its integers as unsigned.
_SIGNEDNESS = {"vdiv": "isSigned"} | dict.fromkeys(["vmax", "vmin", "vshr", "vcmp"], "is_signed")


def stored(view: View) -> Stored:
    return Stored(view.dtype, view.shape, view, current().cursor.advance())


def uniform(tensor: Tensor) -> Scalar | None:
    """The value of every element, if the tensor's form says that there is just one."""
    if isinstance(tensor, Linear) and tensor.is_uniform:
        return tensor.offset
    return tensor if isinstance(tensor, Scalar) else None


def in_ub(tensor: Tensor) -> View:
    """The elements. A scalar becomes one of them."""
    emitter = current()
    if isinstance(tensor, Stored):
        if tensor.view.space != Space.UB:
            raise Unsupported(f"the vector cores cannot read a tensor in {tensor.view.space.name}")
        return tensor.view
    if isinstance(tensor, Deferred):
        return tensor.in_ub()
    if element := uniform(tensor):
        result = emitter.allocate(tensor.dtype, tensor.shape or (1,))
        fill(result, element)
        return result
    assert isinstance(tensor, Linear | Box)
    if tensor.compute:
        return tensor.compute()
    assert isinstance(tensor, Linear)
    result = emitter.allocate(tensor.dtype, tensor.shape)
    strides = [scalars.index(stride) for stride in tensor.strides]
    emitter.vector_instruction("varange", result, scalars.index(tensor.offset), strides)
    return result


def fill(view: View, element: Scalar) -> None:
    current().vector_instruction("vbrc", scalars.value(element), view, ())


def assign(view: View, source: Tensor | View) -> None:
    if isinstance(source, Tensor) and (element := uniform(source)):
        fill(view, element)
    else:
        source = in_ub(source) if isinstance(source, Tensor) else source
        current().vector_instruction("copy", source, view, ())


def copy(view: View) -> View:
    result = current().allocate(view.dtype, view.shape)
    assign(result, view)
    return result


def reshape(view: View, shape: Shape) -> View:
    result = current().reshaped(view, shape) or current().reshaped(copy(view), shape)
    assert result
    return result


def _with_rank(view: View, rank: int) -> View:
    return reshape(view, (1,) * (rank - len(view.shape)) + view.shape)


def broadcast(view: View, shape: Shape) -> View:
    view = _with_rank(view, len(shape))
    if view.shape == shape:
        return view
    result = current().allocate(view.dtype, shape)
    repeated = [d for d, size in enumerate(shape) if view.shape[d] != size]
    current().vector_instruction("vbrc", view, result, (), broadcast_dims=repeated)
    return result


def permute(view: View, order: Sequence[int]) -> View:
    result = current().allocate(view.dtype, tuple(view.shape[d] for d in order))
    current().vector_instruction("vtranspose", view, result, (), permutation=list(order))
    return result


def elementwise(name: str, type: dtype, *operands: Tensor, **attributes: Any) -> View:
    shape = broadcast_shapes(*(operand.shape for operand in operands))
    inputs: list[Value | View] = []
    for operand in operands:
        element = uniform(operand)
        inputs.append(scalars.value(element) if element else _with_rank(in_ub(operand), len(shape)))
    views = [view for view in inputs if isinstance(view, View)]
    if repeated := [d for d, size in enumerate(shape) if any(v.shape[d] != size for v in views)]:
        attributes["broadcast"] = repeated
    if operands[0].dtype.is_int_unsigned():
        name = "vmodui" if name == "vmod" else name
        attributes |= {_SIGNEDNESS[name]: False} if name in _SIGNEDNESS else {}
    result = current().allocate(type, shape)
    current().vector_instruction(name, inputs, result, (), attributes=attributes)
    return result


def binary(name: str, a: Tensor, b: Tensor) -> View:
    """As `scalars.binary`."""
    if name in COMPARISONS:
        mode = current().keyword("hivm.compare_mode", name)
        return elementwise("vcmp", int1, a, b, compare_mode=mode)
    return elementwise(f"v{name}", a.dtype, a, b)


def round_mode(name: str) -> dict[str, Any]:
    return {"round_mode": current().keyword("hivm.round_mode", name)}


def cast(tensor: Tensor, to: dtype) -> View:
    source = tensor.dtype
    if to.is_bool():
        return binary("ne", tensor, scalars.constant(0, source))
    if source.is_bool():
        return elementwise("vsel", to, tensor, scalars.constant(1, to), scalars.constant(0, to))
    if source.is_int() and to.is_int() and source.primitive_bitwidth == to.primitive_bitwidth:
        return bitcast(in_ub(tensor), to)
    # As in C, a float is cut towards zero and an integer wraps.
    mode = "rint" if to.is_floating() else "trunc" if source.is_floating() else "truncwithoverflow"
    attributes = round_mode(mode)
    if (source if source.is_int() else to).is_int_unsigned():
        attributes["cast"] = current().keyword("hivm.cast", "cast_unsigned")
    return elementwise("vcast", to, tensor, **attributes)


def bitcast(view: View, to: dtype) -> View:
    value = view.value
    if view.dtype._mlir != to._mlir:
        type = current().memref_type(to, view.shape, Space.UB)
        if not value.type.same(current().memref_type(view.dtype, view.shape, Space.UB)):
            view = copy(view)
        value = current().value("hivm.hir.bitcast", type, view)
    return View(to, view.shape, value, Space.UB, view.storages)


def reduce(kind: str, view: View, axis: int) -> View:
    """The dimension stays, with size 1."""
    emitter = current()
    result = emitter.allocate(view.dtype, (*view.shape[:axis], 1, *view.shape[axis + 1 :]))
    attributes = {"arith": emitter.keyword("hivm.reduce_op", kind), "reduce_dims": [axis]}
    if view.dtype.is_int():
        attributes["unsigned_src"] = view.dtype.is_int_unsigned()
    emitter.vector_instruction("vreduce", view, result, (), (), attributes=attributes)
    return result


def element_of(view: View) -> Scalar:
    """Reads a buffer of one element into the scalar unit."""
    emitter = current()
    if view.dtype.is_bool():
        return scalars.cast(element_of(cast(stored(view), dtypes.int8)), int1)
    emitter.require("vector")
    emitter.order_steps("V", "S")
    emitter.touch(view)
    origin = [emitter.constant(0, "index")] * len(view.shape)
    value = emitter.value("memref.load", emitter.type(view.dtype), view, origin)
    emitter.order_steps("S", "V")
    return Scalar(view.dtype, (), value)

"""Matrix products, and the way of a tensor between the cube core and the vector cores.

That way leads through the workspace in global memory, which both architectures have.
"""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from hivm import _hivm
from hivm._frontend import arithmetic, dtypes, loads, scalars, vector
from hivm._frontend.dtypes import bfloat16, float16, float32, int1, int8, int32
from hivm._frontend.emitter import Cursor, Retrace, current
from hivm._frontend.errors import Unsupported
from hivm._frontend.loads import Loaded
from hivm._frontend.memory import Space, Storage
from hivm._frontend.values import Core, Deferred, Scalar, Shape, Stored, Tensor, View, describe
from hivm._hivm import Value

_CONVERSIONS = {float16: "F322F16", bfloat16: "F322BF16"}


@dataclass(eq=False)
class Transposed(Deferred):
    """A matrix that is not in UB. The cube core transposes its operands at no cost."""

    source: Tensor
    anchor: Cursor
    ub: View | None = None

    def in_ub(self) -> View:
        if not self.ub:
            source = vector.in_ub(self.source)
            with current().at(self.anchor), current().unseen():
                self.ub = vector.permute(source, (1, 0))
        return self.ub


@dataclass(eq=False)
class Product(Deferred):
    """A matrix in L0C. Its `dtype` may be narrower than the view's, since fixpipe converts."""

    view: View
    #: No product has been added yet, so it stands for zeros and L0C holds garbage.
    is_empty: Scalar
    anchor: Cursor
    token: object = field(default_factory=object)
    ub: View | None = None

    @property
    def storage(self) -> Storage:
        [storage] = self.view.storages
        return storage

    def is_in(self, accumulators: dict[Storage, object]) -> bool:
        """False once a later product has been added on top of it."""
        return accumulators.get(self.storage) is self.token

    def in_ub(self) -> View:
        if not self.ub:
            place, scope = self.anchor, self.anchor.scope
            if scope and scope.after and self.is_in(scope.accumulators):
                place = scope.after
            with current().at(replace(place, frames=self.anchor.frames)):
                self.ub = _to_vector(self)
                place.count = current().cursor.count
        return self.ub


def product(view: View, shape: Shape, is_empty: Scalar, token: object = None) -> Product:
    """What `view` holds from here on."""
    result = Product(view.dtype, shape, view, is_empty, current().anchor(), token or object())
    current().accumulators[result.storage] = result.token
    return result


def transpose(value: Tensor) -> Tensor:
    if isinstance(value, Transposed):
        return value.source
    in_l1 = isinstance(value, Stored) and value.view.space == Space.L1
    if in_l1 or isinstance(value, Loaded):
        return Transposed(value.dtype, value.shape[::-1], value, current().anchor())
    return arithmetic.permute(value, (1, 0))


def cast(value: Tensor, to: dtypes.dtype) -> Tensor:
    if isinstance(value, Product) and value.dtype == float32 and to in _CONVERSIONS:
        return replace(value, dtype=to, ub=None)
    return arithmetic.cast(value, to)


def accumulator(value: object) -> Product | None:
    """`value` as a product that can be added to in place, if it is one or is all zeros."""
    if not can_accumulate(value):
        return None
    assert isinstance(value, Tensor)
    if isinstance(value, Product):
        return value
    shape = loads.fractal_shape(value.shape, loads.BLOCK_ROWS)
    view = current().allocate(value.dtype, shape, Space.L0C)
    return product(view, value.shape, scalars.constant(True, int1))


def can_accumulate(value: object) -> bool:
    emitter = current()
    if isinstance(value, Product):
        # One from outside a loop is needed again, unchanged, in the next iteration.
        is_local = value.anchor.loops == emitter.cursor.loops
        return is_local and value.dtype == value.view.dtype and value.is_in(emitter.accumulators)
    if not isinstance(value, Tensor) or len(value.shape) != 2:
        return False
    element = vector.uniform(value)
    return value.dtype in (float32, int32) and element is not None and element.known == 0


def result_of(a: object, b: object) -> tuple[dtypes.dtype, Shape]:
    x, y = arithmetic.tensor(a), arithmetic.tensor(b)
    operands = f"{describe(x)} and {describe(y)}"
    if len(x.shape) != 2 or len(y.shape) != 2:
        raise Unsupported(f"tl.dot takes two matrices, not {operands}")
    if x.shape[1] != y.shape[0]:
        raise ValueError(f"the inner sizes of {operands} differ")
    if x.dtype != y.dtype or x.dtype not in (float16, bfloat16, float32, int8):
        raise TypeError(f"tl.dot takes two of fp16, bf16, fp32 or int8, not {operands}")
    return int32 if x.dtype == int8 else float32, (x.shape[0], y.shape[1])


def dot(a: Tensor, b: Tensor, addend: object, out_dtype: dtypes.dtype) -> Tensor:
    type, shape = result_of(a, b)
    if a.dtype != int8 and out_dtype not in (float16, float32):
        raise ValueError(f"out_dtype is fp32 or fp16, not {out_dtype}; convert the result instead")
    result_type = out_dtype if a.dtype == float16 else type
    if addend is not None:
        given = arithmetic.tensor(addend)
        if (given.dtype, given.shape) != (result_type, shape):
            raise TypeError(f"acc must be {result_type}{list(shape)}, not {describe(given)}")

    (left, flips_left), (right, flips_right) = _operand(a), _operand(b)
    in_place = accumulator(addend)
    start = in_place or accumulator(arithmetic.splat(scalars.constant(0, type), shape))
    assert start
    flips = {"a_transpose": flips_left, "b_transpose": flips_right}
    attributes = dict.fromkeys(name for name, flipped in flips.items() if flipped)
    _multiply(left, right, start.is_empty, (shape[0], a.shape[1], shape[1]), start.view, attributes)
    result = cast(product(start.view, shape, scalars.constant(False, int1)), result_type)
    return result if in_place or addend is None else arithmetic.binary("add", addend, result)


def _multiply(
    a: View, b: View, clears: Scalar, sizes: Shape, sums: View, attributes: dict[str, Any]
) -> None:
    emitter = current()
    m, k, n = (emitter.constant(size, "index") for size in sizes)
    # An op whose slots name no flags for the halves of L0A and L0B guards them by itself.
    halves = [] if emitter.target.has("slots_name_halves") else ["EVENT_ID0", "EVENT_ID1"]
    emitter.require("cube")
    for event in halves:
        emitter.flag("set_flag", "M", "MTE1", event)
    operands = (a, b, scalars.value(clears), m, k, n, sums, (), (), ())
    emitter.instruction("cube", "mmadL1", *operands, attributes=attributes)
    for event in halves:
        emitter.flag("wait_flag", "M", "MTE1", event)


def _operand(value: Tensor) -> tuple[View, bool]:
    """The matrix in L1, and whether it lies there transposed."""
    if isinstance(value, Transposed):
        return _operand(value.source)[0], True
    return in_l1(value), False


def in_l1(value: Tensor) -> View:
    if isinstance(value, Stored) and value.view.space == Space.L1:
        return value.view
    if isinstance(value, Loaded) and value.suits_l1:
        return value.in_l1()
    return _to_cube(value)


def fixpipe(source: Product, destination: View, mode: str = "nz2nd", **attributes: Any) -> None:
    emitter = current()
    if source.is_empty.known is not False:
        with emitter.only_if(scalars.value(source.is_empty)):
            _clear(source)
    attributes["dma_mode"] = emitter.keyword("hivm.dma_mode", mode)
    if destination.dtype != source.view.dtype:
        conversion = _CONVERSIONS[destination.dtype]
        attributes["pre_quant"] = emitter.keyword("hivm.fixpipe_pre_quant_mode", conversion)
    emitter.instruction("cube", "fixpipe", source.view, destination, (), (), **attributes)


def _clear(sums: Product) -> None:
    """For a loop that ran no product. Only a product can write to L0C, so multiply zeros."""
    emitter = current()
    element = float16 if sums.view.dtype == float32 else int8
    side, depth = max(sums.shape), loads.BLOCK_ROWS
    zeros = loads.allocate_in_l1(element, (side, depth))
    emitter.order_steps("ALL", "ALL")
    emitter.instruction("cube", "vbrc", scalars.value(scalars.constant(0, element)), zeros, ())
    emitter.order_steps("ALL", "ALL")
    sizes = (sums.shape[0], depth, sums.shape[1])
    _multiply(zeros, zeros, scalars.constant(True, int1), sizes, sums.view, {"b_transpose": None})
    emitter.order_steps("ALL", "ALL")


# Between the cores


@contextlib.contextmanager
def first_vector_core() -> Iterator[None]:
    """Unless a mixed kernel divides its work, both vector cores do the same, and one writes."""
    emitter = current()
    if not emitter.assumed.is_mixed or emitter.assumed.divides_work:
        yield
        return
    index = scalars.emit("hivm.hir.get_sub_block_idx", dtypes.int64)
    with emitter.only_if(scalars.value(scalars.binary("eq", index, 0))):
        yield


def cross_core_flag(
    name: str, core: Core, sender_pipe: str, receiver_pipe: str, id: int | Value
) -> None:
    emitter = current()
    emitter.seen.cores |= {"cube", "vector"}
    emitter.effects += 1
    attributes: dict[str, Any] = {
        "tcore_type": emitter.core_type(core),
        "tpipe": emitter.pipe(sender_pipe),
        "pipe": emitter.pipe(receiver_pipe),
    }
    if isinstance(id, int):
        attributes["static_flag_id"] = id
    groups = [[] if isinstance(id, int) else [id], *[[]] * (name == "set")]
    emitter.op(f"hivm.hir.sync_block_{name}", *groups, attributes=attributes)


def _signal(sender: Core, pipe: str, origin: Core) -> None:
    """Each direction of travel has an id, for both the data and the receipt."""
    taken = current().assumed.flag_ids
    free = [id for id in reversed(range(_hivm.CROSS_CORE_IDS)) if id not in taken]
    if len(free) < 2:
        raise Unsupported("passing a tensor between the cores needs two unused cross-core ids")
    id = free[origin == "vector"]
    cross_core_flag("set", sender, pipe, "S", id)
    cross_core_flag("wait", "vector" if sender == "cube" else "cube", pipe, "S", id)


def _workspace(value: Tensor) -> View:
    emitter = current()
    emitter.require("cube")
    emitter.require("vector")
    if emitter.cursor.manual:
        raise Unsupported("with disable_auto_sync, a tensor cannot pass between the cores itself")
    if not emitter.workspace:
        emitter.assumed.has_workspace = True
        raise Retrace
    offset = emitter.constant(emitter.workspace_size, "index")
    size = math.prod(value.shape) * value.dtype.primitive_bitwidth // 8
    emitter.workspace_size += -(-size // loads.BLOCK_BYTES) * loads.BLOCK_BYTES
    type = emitter.memref_type(value.dtype, value.shape, Space.GM)
    memref = emitter.value("memref_ext.alloc_workspace", type, emitter.workspace, (), offset)
    return View(value.dtype, value.shape, memref, Space.GM)


def _to_vector(value: Product) -> View:
    memory = _workspace(value)
    result = current().allocate(value.dtype, value.shape)
    fixpipe(value, memory)
    _signal("cube", "FIX", "cube")
    loads.load_block(memory, result)
    _signal("vector", "MTE2", "cube")
    return result


def _to_cube(value: Tensor) -> View:
    emitter = current()
    if emitter.assumed.divides_work:
        raise Unsupported(
            "the vector cores compute this operand, and since the kernel calls sub_vec_id their "
            "results may differ; have each store or copy its part"
        )
    place, scope = emitter.cursor, emitter.cursor.scope
    if scope and isinstance(value, Stored) and value.since and value.since < scope.before.path:
        place = scope.before
    with emitter.at(place):
        memory, source = _workspace(value), vector.in_ub(value)
        result = loads.allocate_in_l1(value.dtype, value.shape)
        with first_vector_core():
            emitter.instruction("vector", "store", source, memory)
        _signal("vector", "MTE3", "vector")
        loads.nd2nz(memory, result)
        _signal("cube", "MTE2", "vector")
    return result

"""Stores to global memory, from UB or straight from L0C."""

import math

from hivm._frontend import arithmetic, cube, loads, vector
from hivm._frontend.cube import Product
from hivm._frontend.emitter import current
from hivm._frontend.errors import Unsupported
from hivm._frontend.loads import Loaded
from hivm._frontend.values import Stored, View

#: A plain store is right without its copy, which should not be what makes UB overflow.
_LARGEST_COPY_BLOCKS = 256


def store(pointers: object, given: object, mask: object, *, adds: bool = False) -> None:
    emitter = current()
    pointer, bounds = loads.masked(pointers, mask)
    steps = zip(pointer.shape, pointer.offsets.strides, strict=True)
    if adds and any(size > 1 and stride.known == 0 for size, stride in steps):
        raise Unsupported("these pointers repeat an address; sum the values first")
    if adds and pointer.element.is_bool():
        raise TypeError("tl.atomic_add takes no pointer to int1")
    window = loads.window(pointer, bounds)
    emitter.stored_bases.append(pointer.base)

    effects, original = emitter.effects, arithmetic.tensor(given)
    value = cube.cast(original, pointer.element)
    value = arithmetic.broadcast_to(cube.cast(value, window.memory.dtype), pointer.shape)
    if isinstance(value, Product) and value.is_in(emitter.accumulators) and window.starts_at_origin:
        _store_product(value, window.memory, adds)
        return

    if isinstance(value, Loaded) and value.mask is mask and value.shape == window.shape:
        source = value.unpadded()
    else:
        source = vector.in_ub(value)
    # A conversion, a broadcast or a fill is a step of this store that the kernel cannot order.
    is_given = value is original and isinstance(value, Stored | Loaded | cube.Transposed)
    has_steps = not is_given and emitter.effects != effects
    if has_steps:
        emitter.order_steps("V", "MTE3")
    part = window.of(source)
    if aligned := _with_aligned_rows(window, part, adds):
        part, has_steps = aligned, True
    kind = {"atomic_kind": emitter.keyword("hivm.atomic_kind", "add")} if adds else {}
    with cube.first_vector_core():
        emitter.instruction("vector", "store", part, window.memory, attributes=kind)
    if has_steps:
        emitter.order_steps("MTE3", "V")


def _with_aligned_rows(window: loads.Window, part: View, adds: bool) -> View | None:
    """A copy that a DMA can take, where the library would store `part` with scalar code.

    That code cannot be atomic, and its cache lines can undo the stores of another core.
    """
    *rows, width = window.shape
    per_block = loads.BLOCK_BYTES * 8 // part.dtype.primitive_bitwidth
    start = window.starts[-1].known
    starts_aligned = start is not None and start % per_block == 0
    if starts_aligned and (width % per_block == 0 or math.prod(rows) == 1):
        return None
    shape = (*rows, -(-width // per_block) * per_block)
    if not adds and math.prod(shape) > _LARGEST_COPY_BLOCKS * per_block:
        return None
    emitter = current()
    copy = window.at_origin_of(emitter.allocate(part.dtype, shape))
    # The kernel's own sync has ordered the source before MTE3, and not before V.
    emitter.order_steps("MTE3", "V")
    vector.assign(copy, part)
    emitter.order_steps("V", "MTE3")
    return copy


def _store_product(value: Product, memory: View, adds: bool) -> None:
    emitter = current()

    def set_atomic(kind: str) -> None:
        # The scope keeps the vector cores' stores plain.
        scope = emitter.op(
            "scope.scope", regions=1, attributes={"hivm.tcore_type": emitter.core_type("cube")}
        )
        [(body, _)] = emitter.regions(scope, [])
        with emitter.at(body):
            attribute = emitter.keyword("hivm.atomic_kind", kind)
            emitter.op("hivm.hir.set_atomic", kind=attribute, type=emitter.type(value.dtype))
            emitter.op("scope.return")

    if adds:
        set_atomic("add")
    cube.fixpipe(value, memory)
    if adds:
        set_atomic("none")

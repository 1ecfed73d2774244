"""Stores to global memory, from UB or straight from L0C."""

from hivm._frontend import arithmetic, cube, loads, vector
from hivm._frontend.cube import Product
from hivm._frontend.emitter import current
from hivm._frontend.errors import Unsupported
from hivm._frontend.loads import Loaded
from hivm._frontend.values import Stored, View


def store(pointers: object, given: object, mask: object, *, adds: bool = False) -> None:
    emitter = current()
    pointer, bounds = loads.masked(pointers, mask)
    steps = zip(pointer.shape, pointer.offsets.strides, strict=True)
    if adds and any(size > 1 and stride.known == 0 for size, stride in steps):
        raise Unsupported("these pointers repeat an address; sum the values first")
    if adds and pointer.element.is_bool():
        raise TypeError("tl.atomic_add takes no pointer to int1")
    window = loads.window(pointer, bounds)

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
    kind = {"atomic_kind": emitter.keyword("hivm.atomic_kind", "add")} if adds else {}
    with cube.first_vector_core():
        emitter.instruction("vector", "store", window.of(source), window.memory, attributes=kind)
    if has_steps:
        emitter.order_steps("MTE3", "V")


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

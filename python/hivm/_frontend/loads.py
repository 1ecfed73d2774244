"""Loads from global memory. A block goes to UB or to L1, whichever its users need."""

import functools
from dataclasses import dataclass, replace

from hivm._frontend import arithmetic, dtypes, scalars, vector
from hivm._frontend.dtypes import int8, int64
from hivm._frontend.emitter import Cursor, current
from hivm._frontend.errors import Unsupported
from hivm._frontend.memory import Space
from hivm._frontend.values import (
    Box,
    Deferred,
    Pointer,
    Scalar,
    Shape,
    Tensor,
    View,
    broadcast_shapes,
    describe,
)
from hivm._hivm import Value

#: The rows of a fractal block, and the bytes in each.
BLOCK_ROWS, BLOCK_BYTES = 16, 32


def in_memory(element: dtypes.dtype) -> dtypes.dtype:
    """In global memory a bool takes a byte."""
    return int8 if element.is_bool() else element


@dataclass
class Window:
    """The part of a block of pointers that a mask leaves."""

    shape: Shape
    starts: list[Scalar]
    sizes: list[Scalar]
    memory: View

    @property
    def starts_at_origin(self) -> bool:
        return all(start.known == 0 for start in self.starts)

    def is_partial(self) -> Scalar:
        short = (scalars.binary("ne", *pair) for pair in zip(self.sizes, self.shape, strict=True))
        return functools.reduce(functools.partial(scalars.binary, "or"), short)

    def of(self, view: View) -> View:
        if tuple(size.known for size in self.sizes) == self.shape:
            return view
        return _part(view, self.starts, self.sizes)

    def at_origin_of(self, view: View) -> View:
        return _part(view, [scalars.constant(0, int64)] * len(self.sizes), self.sizes)

    def rest_of(self, view: View) -> list[View]:
        """The parts before and after the window, dimension by dimension."""
        zero = scalars.constant(0, int64)
        whole = [scalars.constant(size, int64) for size in self.shape]
        parts = []
        for d, (start, size) in enumerate(zip(self.starts, self.sizes, strict=True)):
            stop = scalars.binary("add", start, size)
            for first, count in ((zero, start), (stop, scalars.binary("sub", whole[d], stop))):
                if count.known != 0:
                    starts = [*self.starts[:d], first, *[zero] * len(whole[d + 1 :])]
                    parts.append(_part(view, starts, [*self.sizes[:d], count, *whole[d + 1 :]]))
        return parts


def _part(view: View, starts: list[Scalar], sizes: list[Scalar]) -> View:
    offsets = [scalars.extent(start) for start in starts]
    for d, size in enumerate(view.shape):
        # MLIR refuses a constant offset at the end of a dimension, even for an empty part.
        offsets[d] = 0 if starts[d].known == size else offsets[d]
    return current().subview(view, offsets, [scalars.extent(size) for size in sizes])


def masked(pointer: object, mask: object) -> tuple[Pointer, Box]:
    """Checks the two, and gives them one shape."""
    if not isinstance(pointer, Pointer):
        raise TypeError(f"expected a pointer, not {describe(pointer)}")
    condition = arithmetic.tensor(True if mask is None else mask)
    if not condition.dtype.is_bool():
        raise TypeError(f"a mask has the type int1, not {describe(condition)}")
    if not arithmetic.box(condition):
        raise Unsupported(
            "this is not a bounds mask: compare indices that vary along one dimension with a "
            "scalar, and join the comparisons with &"
        )
    if condition.shape and not pointer.shape:
        raise ValueError(f"a single pointer cannot have the mask {describe(condition)}")
    shape = broadcast_shapes(pointer.shape, condition.shape)
    bounds = arithmetic.box(arithmetic.broadcast_to(condition, shape))
    assert bounds
    return arithmetic.broadcast_to(pointer, shape), bounds


def window(pointer: Pointer, bounds: Box) -> Window:
    emitter, one = current(), scalars.constant(1, int64)
    starts, stops, strides = bounds.starts, bounds.stops, pointer.offsets.strides
    if not pointer.shape:
        starts, stops, strides = (scalars.constant(0, int64),), (one,), (one,)
    sizes, offset = [], pointer.offsets.offset
    for start, stop, stride in zip(starts, stops, strides, strict=True):
        size = scalars.binary("sub", stop, start)
        sizes.append(size if start.known == 0 else scalars.binary("max", size, 0))
        offset = scalars.binary("add", offset, scalars.binary("mul", start, stride))
    sizes[0] = scalars.select(bounds.enabled, sizes[0], scalars.constant(0, int64))
    shape = pointer.shape or (1,)
    value = emitter.builder.reinterpret(
        emitter.cursor.marker,
        emitter.location,
        pointer.base,
        scalars.extent(offset),
        [scalars.extent(size) for size in sizes],
        [1 if n == 1 else scalars.extent(s) for s, n in zip(strides, shape, strict=True)],
    )
    memory = View(in_memory(pointer.element), shape, value, Space.GM)
    return Window(shape, list(starts), sizes, memory)


def fractal_shape(shape: Shape, block_columns: int) -> Shape:
    rows, columns = shape
    return -(-columns // block_columns), -(-rows // BLOCK_ROWS), BLOCK_ROWS, block_columns


def allocate_in_l1(element: dtypes.dtype, shape: Shape) -> View:
    columns = BLOCK_BYTES * 8 // element.primitive_bitwidth
    return current().allocate(element, fractal_shape(shape, columns), Space.L1)


def nd2nz(source: View, destination: View) -> None:
    current().instruction("cube", "nd2nz", source, destination, (), (), dst_continuous=None)


@dataclass(eq=False)
class Loaded(Deferred):
    window: Window
    mask: object
    other: Scalar
    anchor: Cursor
    #: `Emitter.effects` when it was defined.
    effects: int
    slots: int = 1
    ub: View | None = None
    l1: View | None = None
    is_padded: bool = False

    def unpadded(self) -> View:
        """What the mask leaves out is not written yet."""
        if not self.ub:
            with current().at(self.anchor):
                self.ub = current().allocate(self.dtype, self.shape)
                self._load(self.ub)
            self.set_slots(self.slots)
        return self.ub

    def in_ub(self) -> View:
        view = self.unpadded()
        if not self.is_padded:
            self.is_padded = True
            with current().at(self.anchor):
                self._pad(view)
        return view

    @property
    def suits_l1(self) -> bool:
        """The transfer to L1 starts at the first element, and pads with zeros."""
        is_whole = tuple(size.known for size in self.window.sizes) == self.shape
        pads_with_zeros = self.window.starts_at_origin and self.other.known == 0
        return len(self.shape) == 2 and (is_whole or pads_with_zeros)

    def in_l1(self) -> View:
        if not self.l1:
            with current().at(self.anchor):
                self.l1 = allocate_in_l1(self.dtype, self.shape)
                self.load_into(self.l1)
            self.set_slots(self.slots)
        return self.l1

    def set_slots(self, slots: int) -> None:
        self.slots = slots
        for view in filter(None, (self.ub, self.l1)):
            set_slots(view, slots)

    def load_into(self, view: View) -> None:
        emitter = current()
        if view.space == Space.UB:
            self._load(view)
            self._pad(view)
            return
        if (is_partial := self.window.is_partial()).known is not False:
            with emitter.only_if(scalars.value(is_partial)):
                emitter.order_steps("MTE2", "MTE2")
                emitter.instruction("cube", "vbrc", scalars.value(self.other), view, ())
                emitter.order_steps("MTE2", "MTE2")
        nd2nz(self.window.memory, view)

    def _load(self, view: View) -> None:
        load_block(self.window.memory, self.window.of(view))

    def _pad(self, view: View) -> None:
        with current().unseen():
            # Only the rest is filled, but the load writes each row to the end of its block.
            if self.window.sizes[-1].known != self.window.shape[-1]:
                current().order_steps("MTE2", "V")
            for part in self.window.rest_of(view):
                vector.fill(part, self.other)


def set_slots(view: View, slots: int) -> None:
    for storage in view.storages:
        if storage.loops:
            storage.slots = slots


def load_block(source: View, destination: View) -> None:
    current().instruction("vector", "load", source, destination, (), (), (), ())


def _load_scalar(pointer: Pointer, enabled: Scalar, other: Scalar) -> Scalar:
    emitter = current()
    type = emitter.type(other.dtype)

    def read() -> Value:
        emitter.touch()
        offset = scalars.index(pointer.offsets.offset)
        return emitter.value("memref.load", type, pointer.base, offset)

    if enabled.known is not None:
        return Scalar(other.dtype, (), read()) if enabled.known else other
    branch = emitter.op("scf.if", scalars.value(enabled), results=[type], regions=2)
    (then, _), (otherwise, _) = emitter.regions(branch, [], [])
    with emitter.at(then):
        emitter.op("scf.yield", read())
    with emitter.at(otherwise):
        emitter.op("scf.yield", scalars.value(other))
    return Scalar(other.dtype, (), branch.results[0])


def load(pointers: object, mask: object, other: object) -> Tensor:
    pointer, bounds = masked(pointers, mask)
    if mask is None and other is not None:
        raise ValueError("`other` needs a `mask`")
    if pointer.element.is_bool():
        padding = None if other is None else arithmetic.truth(other)
        return arithmetic.truth(load(replace(pointer, element=int8), mask, padding))

    padding = arithmetic.cast(arithmetic.tensor(0 if other is None else other), pointer.element)
    padding = arithmetic.broadcast_to(padding, pointer.shape)
    element = vector.uniform(padding)
    if not element:
        return arithmetic.where(bounds, load(pointer, mask, None), padding)
    if not pointer.shape:
        return _load_scalar(pointer, bounds.enabled, element)
    part, emitter = window(pointer, bounds), current()
    return Loaded(element.dtype, part.shape, part, mask, element, emitter.anchor(), emitter.effects)

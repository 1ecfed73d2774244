"""Right kernels for each means of sync, with the slips that a programmer could make in them.

A protocol takes a writer and `either`, and returns its statements. `either(right, *wrong)` gives
`right`, except at the one place where this variant slips. `%n` is the trip count.
"""

from dataclasses import dataclass

from frame import DRAIN, TO_ROWS, flag, signal
from generators.cube import fractal
from generators.registry import A5, CHIPS
from laws import Launch
from writer import STEP, Value, memref, row_major, typed

PROTOCOLS = {}
#: Global memory has so many tiles, which is more than any witness needs.
TILES = 70
TRIPS = [Launch((n, 0)) for n in range(5)]


@dataclass
class Protocol:
    write: object
    chips: tuple
    launches: list


def protocol(chips=CHIPS, launches=TRIPS):
    def register(write):
        PROTOCOLS[write.__name__] = Protocol(write, chips, launches)
        return write

    return register


def on(core, *lines):
    return [(core, "\n".join(lines))]


def loop(w, statements):
    """In it `%i` counts, `%slot` is 0 and 1 in turn, and `%id` is the same as an i64."""
    head = f"""\
scf.for %i = {w.index(0)} to %n step {w.index(1)} {{
%slot = arith.remsi %i, {w.index(2)} : index
%id = arith.index_cast %slot : index to i64"""
    return [(None, head), *statements, (None, "}")]


def tile(w, name, whole, element, sizes, index):
    """Defines `name` as tile `index` of an argument. Returns the lines and the value."""
    strides = row_major(sizes)
    type = memref("gm", element, sizes, strides, STEP)
    lines = f"""\
{name}_at = arith.muli {index}, {w.index(sizes[0] * strides[0])} : index
{name} = memref.reinterpret_cast {whole.name} to offset: [{name}_at], sizes: {sizes},
    strides: {strides} : {whole.type} to {type}"""
    return lines, Value(name, type)


def read(w, name, op, local, element, sizes, whole=None, index="%i"):
    whole = whole or w.array(element, TILES * sizes[0] * row_major(sizes)[0])
    lines, view = tile(w, name, whole, element, sizes, index)
    return f"{lines}\nhivm.hir.{op} ins({view}) outs({local})"


def write(w, name, op, local, sizes, whole=None, index="%i"):
    whole = whole or w.array("f32", TILES * sizes[0] * row_major(sizes)[0])
    lines, view = tile(w, name, whole, "f32", sizes, index)
    return f"{lines}\n{op} ins({local}) outs({view})"


def load(w, name, local, whole=None, index="%i"):
    return read(w, name, "load", local, "f32", [64], whole, index)


def store(w, name, local, whole=None, index="%i"):
    return write(w, name, "hivm.hir.store", local, [64], whole, index)


def row(w):
    return w.dense("", "ub", "f32", [64])


def add(a, b, to):
    return f"hivm.hir.vadd ins({typed(a, b)}) outs({to})"


def hand_over(either, source, destination):
    pair = "\n".join(flag(verb, source, destination) for verb in ("set", "wait"))
    return either(pair, "")


@protocol(chips=A5)
def mutexes(w, either):
    x, y = row(w), row(w)

    def holding(pipe, ids, text):
        for id in ids:
            right = f"[<PIPE_{pipe}>, {id}, false]"
            taken = either(right, right.replace("false", "true"), f"[<PIPE_{pipe}>, 9, false]")
            release = either(f"hivm.hir.rls_buf{taken}", "")
            text = f"hivm.hir.get_buf{taken}\n{text}\n{release}"
        return text

    return loop(
        w,
        on(
            "VECTOR",
            holding("MTE2", [0], load(w, "%from", x)),
            holding("V", [0, 1], add(x, x, y)),
            holding("MTE3", [1], store(w, "%to", y)),
        ),
    )


def locked_sum(w, either, attributes):
    """Every block adds to one row of global memory. Returns the statements, and a lock's op."""
    x, y, total = row(w), row(w), w.array("f32", 64)
    word = w.reinterpret(w.zeros("i64", 8), "gm", "i64", 0, [1], [1])
    zero = w.index(0)

    def lock(op):
        return f"hivm.hir.{op} {attributes} lock_var({word})"

    lines = [
        either(lock("sync_block_lock"), ""),
        load(w, "%from", x, total, zero),
        hand_over(either, "MTE2", "V"),
        add(x, y, x),
        hand_over(either, "V", "MTE3"),
        store(w, "%to", x, total, zero),
        either(lock("sync_block_unlock"), lock("free_lock_var"), ""),
        # Unlocking drains the pipes, so this needs no flag.
        f"hivm.hir.vbrc ins({w.scalar(1, 'f32')}) outs({x})",
    ]
    return "\n".join(lines), lock


BLOCKS = [Launch((n, 0), blocks) for n in range(3) for blocks in (1, 3)]


@protocol(launches=BLOCKS)
def ordered_lock(w, either):
    return on("VECTOR", locked_sum(w, either, "")[0])


@protocol(launches=BLOCKS)
def unordered_lock(w, either):
    return on("VECTOR", locked_sum(w, either, "{hivm.sync_block_lock_unordered}")[0])


@protocol(launches=BLOCKS)
def skipped_turn(w, either):
    text, lock = locked_sum(w, either, "")
    block = w.query("get_block_idx").name
    head = f"%takes_part = arith.cmpi ne, {block}, %n : index\nscf.if %takes_part {{"
    return on("VECTOR", head, text, "}", either(lock("free_lock_var"), ""))


@protocol(launches=BLOCKS[:2])
def freed_lock(w, either):
    """Whether or not `free_lock_var` drains the pipes, the engines must agree on it."""
    x, word = row(w), w.reinterpret(w.zeros("i64", 8), "gm", "i64", 0, [1], [1])
    free = f"hivm.hir.free_lock_var lock_var({word})"
    return on(
        "VECTOR",
        either("", free),
        add(x, x, x),
        either(free, ""),
        hand_over(either, "V", "MTE3"),
        store(w, "%to", x, index=w.query("get_block_idx").name),
        hand_over(either, "MTE3", "V"),
        free,
        add(x, x, x),
        hand_over(either, "V", "MTE2"),
        load(w, "%from", x, index=w.index(0)),
    )


def factors(w, element, depth):
    return [fractal(w, "", "l1", element, *sizes) for sizes in [(16, depth), (depth, 16)]]


def product(w, name, ins, c, depth, is_first=None):
    sizes = w.scalars([16, depth, 16], "index")
    return f"hivm.hir.{name} ins({typed(*ins, is_first or w.scalar(1, 'i1'), *sizes)}) outs({c})"


@protocol()
def unit_flags(w, either):
    ab, c = factors(w, "f16", 16), fractal(w, "", "l0c", "f32", 16, 16)

    def mode(right):
        others = {"DISABLED", "ENABLED_WITHOUT_UPDATE", "ENABLED_WITH_UPDATE"} - {right}
        return f" unit_flag_mode([#hivm.unit_flag<{either(right, *sorted(others))}>])"

    # The library of dav-3510 updates the flag after every product that has one.
    first, adds = (
        product(w, "mmadL1", ab, c, 16),
        product(w, "mmadL1", ab, c, 16, w.scalar(0, "i1")),
    )
    products = (
        [first + mode("ENABLED_WITH_UPDATE")]
        if w.target == "dav-3510"
        else [first + mode("ENABLED_WITHOUT_UPDATE"), adds + mode("ENABLED_WITH_UPDATE")]
    )
    return loop(
        w,
        on(
            "CUBE",
            *products,
            write(w, "%to", TO_ROWS, c, [16, 16]) + mode("ENABLED_WITH_UPDATE"),
            # Unit flags are not taken to order two writes of FIX.
            "hivm.hir.pipe_barrier[<PIPE_FIX>]",
        ),
    )


def with_slots(w, either, loads, multiply, rest):
    """Load `k` trades flag `k` with slots `k` and `len(loads) + k` of the product."""
    ids = range(len(loads))
    waits, sets = ([either(k, -1) for k in ids] for _ in range(2))
    # A slot that is off leaves its flag out, and slots out of order guard the wrong operands.
    body = []
    for k, text in zip(ids, loads, strict=True):
        body += [flag("wait", "MTE1", "MTE2", k)] * (sets[k] == k) + [text]
        body += [flag("set", "MTE2", "MTE1", k)] * (waits[k] == k)
    used = [k for k in ids if sets[k] == k]
    waits, sets = (either(each, each[::-1], each[1:] + each[:1]) for each in (waits, sets))
    slots = typed(*w.scalars(waits + sets, "i64"), *rest)
    return [
        *on("CUBE", *(flag("set", "MTE1", "MTE2", k) for k in used)),
        *loop(w, on("CUBE", *body, f"{multiply} sync_related_args({slots})")),
        *on("CUBE", *(flag("wait", "MTE1", "MTE2", k) for k in used)),
    ]


ND2NZ = "nd2nz {dst_continuous}"


@protocol()
def product_slots(w, either):
    ab, c = factors(w, "f16", 32), fractal(w, "", "l0c", "f32", 16, 16)
    loads = [
        read(w, "%a", ND2NZ, ab[0], "f16", [16, 32]),
        read(w, "%b", ND2NZ, ab[1], "f16", [32, 16]),
    ]
    halves = [2, 3] if w.target == "dav-2201" else []
    rest = [Value("%id", "i64"), *w.scalars(halves or [-1, -1], "i64")]
    return [
        *on("CUBE", *(either(flag("set", "M", "MTE1", half), "") for half in halves)),
        *with_slots(w, either, loads, product(w, "mmadL1", ab, c, 32, w.scalar(0, "i1")), rest),
        *on("CUBE", *(either(flag("wait", "M", "MTE1", half), "") for half in halves)),
    ]


@protocol(chips=A5)
def scaled_product_slots(w, either):
    ab, c = factors(w, "f8E5M2", 64), fractal(w, "", "l0c", "f32", 16, 16)
    scales = [w.dense("", "l1", "i8", [1, 1, 16, 2]) for _ in range(2)]
    exponents = w.array("i8", TILES * 32, range(124, 128))
    loads = [
        read(w, "%a", ND2NZ, ab[0], "f8E5M2", [16, 64]),
        read(w, "%scale_a", "load_scale", scales[0], "i8", [16, 2], exponents),
        read(w, "%b", ND2NZ, ab[1], "f8E5M2", [64, 16]),
        read(w, "%scale_b", "load_scale", scales[1], "i8", [16, 2], exponents),
    ]
    name = "mmadmxL1 {lhsFormat = 1 : i32, rhsFormat = 1 : i32}"
    multiply = product(w, name, [*ab, *scales], c, 64, w.scalar(0, "i1"))
    return with_slots(w, either, loads, multiply, [])


PAIRS = [Launch((n, m)) for n in range(3) for m in range(3)]


@protocol(launches=PAIRS)
def read_back(w, either):
    """It waits for the store only if the load is of the same tile."""
    whole = w.array("f32", TILES * 64)
    return on(
        "VECTOR",
        store(w, "%to", row(w), whole, "%n"),
        f"%same = arith.cmpi {either('eq', 'ne', 'slt')}, %n, %m : index",
        f"scf.if %same {{\n{hand_over(either, 'MTE3', 'MTE2')}\n}}",
        load(w, "%from", row(w), whole, "%m"),
    )


@protocol(launches=PAIRS)
def stride_from_argument(w, either):
    whole, x, y = w.array("f32", TILES * 64), *(w.dense("", "ub", "f32", [4, 8]) for _ in range(2))
    type = memref("gm", "f32", [4, 8], [STEP, 1])
    return on(
        "VECTOR",
        f"%pitch = arith.addi %n, {w.index(8)} : index",
        f"%rows = memref.reinterpret_cast {whole.name} to offset: [0], sizes: [4, 8],",
        f"    strides: [%pitch, 1] : {whole.type} to {type}",
        f"hivm.hir.store ins({x}) outs(%rows : {type})",
        hand_over(either, "MTE3", "MTE2"),
        f"hivm.hir.load ins(%rows : {type}) outs({y})",
    )


@protocol(launches=PAIRS)
def scalar_relay(w, either):
    """The scalar unit reads what MTE3 stored, and leaves it where MTE2 loads."""
    first, second = (w.array("f32", TILES * 64) for _ in range(2))
    return on(
        "VECTOR",
        store(w, "%to", row(w), first, w.index(0)),
        hand_over(either, "MTE3", "S"),
        f"%value = memref.load {first.name}[%n] : {first.type}",
        f"memref.store %value, {second.name}[%m] : {second.type}",
        f"hivm.hir.dcci(<all_cache_lines>, <out>, {second})",
        hand_over(either, "S", "MTE2"),
        load(w, "%from", row(w), second, w.index(0)),
    )


def cross(either, verb, core, source, destination, id):
    """A cross-core flag, which may be left out or be on a pipe that does not have the data."""
    other = "MTE1" if core == "CUBE" else "V"
    pipes = (other, destination) if verb == "set" else (source, other)
    right = signal(verb, core, source, destination, id)
    return either(right, "", signal(verb, core, *pipes, id))


@protocol(launches=[*TRIPS, Launch((18, 0))])
def cube_to_vector(w, either):
    """Through two slots of global memory. Each vector core takes half of a product."""
    x, c = w.dense("", "ub", "f32", [128]), fractal(w, "", "l0c", "f32", 16, 16)
    shared, core = w.array("f32", 512), w.query("get_sub_block_idx").name
    free, full = ("MTE2", "FIX", 1), ("FIX", "MTE2", 0)

    def half(name, of):
        twice = f"{name}_2 = arith.addi {of}, {of} : index"
        return f"{twice}\n{name} = arith.addi {name}_2, {core} : index"

    cube = [
        cross(either, "wait", "CUBE", *free),
        write(w, "%product", TO_ROWS, c, [16, 16], shared, "%slot"),
        cross(either, "set", "CUBE", *full),
    ]
    vector = [
        half("%source", "%slot"),
        half("%destination", "%i"),
        cross(either, "wait", "VECTOR", *full),
        read(w, "%from", "load", x, "f32", [128], shared, "%source"),
        cross(either, "set", "VECTOR", *free),
        hand_over(either, "MTE2", "MTE3"),
        write(w, "%to", "hivm.hir.store", x, [128], index="%destination"),
        hand_over(either, "MTE3", "MTE2"),
    ]
    credits = either(2, 1, 3)
    return [
        *on("VECTOR", *[signal("set", "VECTOR", *free)] * credits),
        *loop(w, on("CUBE", *cube) + on("VECTOR", *vector)),
        *on("CUBE", *[signal("wait", "CUBE", *free)] * credits),
    ]


@protocol(chips=A5)
def through_ub_and_l1(w, either):
    """The cube core writes both vector cores' UB, and the first of them writes its L1."""
    half, c = w.dense("", "ub", "f32", [8, 16]), fractal(w, "", "l0c", "f32", 16, 16)
    a, b = factors(w, "f16", 16)
    narrow = w.dense("", "ub", "f16", [1, 1, 16, 16])
    in_ub, in_l1 = ("FIX", "V", 0), ("MTE3", "MTE1", 1)
    first = [
        f"{TO_ROWS} ins({c}) outs({half}) dual_dst_mode = <ROW_SPLIT>",
        cross(either, "set", "CUBE", *in_ub),
    ]
    second = [
        cross(either, "wait", "VECTOR", *in_ub),
        add(half, half, half),
        hand_over(either, "V", "MTE3"),
        f"scf.if {w.is_first_core().name} {{\nhivm.hir.copy ins({narrow}) outs({a})\n}}",
        cross(either, "set", "VECTOR", *in_l1),
    ]
    third = [
        cross(either, "wait", "CUBE", *in_l1),
        product(w, "mmadL1", [a, b], c, 16),
        hand_over(either, "M", "FIX"),
    ]
    return loop(w, on("CUBE", *first) + on("VECTOR", *second) + on("CUBE", *third))


@protocol(launches=[Launch((0, 0), blocks) for blocks in (1, 2, 3)])
def all_blocks(w, either):
    """Each block stores a row, and after a barrier loads that of the first block."""
    whole, x = w.array("f32", TILES * 64), row(w)
    barrier = "hivm.hir.sync_block[<ALL_VECTOR>, 2] tvector_pipe = <PIPE_{}>"
    return [
        # Cross-core flags need a mixed kernel.
        *on("CUBE", DRAIN),
        *on(
            "VECTOR",
            f"%pair = arith.muli {w.query('get_block_idx').name}, {w.index(2)} : index",
            f"%core = arith.addi %pair, {w.query('get_sub_block_idx').name} : index",
            store(w, "%to", x, whole, "%core"),
            either(barrier.format("MTE3"), barrier.format("V"), ""),
            either(DRAIN, ""),
            load(w, "%from", row(w), whole, w.index(0)),
        ),
    ]

"""Makes a kernel of some statements. It fills the on-chip memories first, and saves them last.

So nothing computes on unwritten memory, and every byte that the statements leave is compared.
"""

import numpy as np
from laws import Launch, Subject
from writer import STEPS, typed

DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
TO_ROWS = "hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}"
CORES = {"VECTOR": "AIV", "CUBE": "AIC"}
LAST_PIPES = {"VECTOR": "MTE3", "CUBE": "FIX"}


def flag(verb, source, destination, id=0):
    id = f"<EVENT_ID{id}>" if isinstance(id, int) else id
    return f"hivm.hir.{verb}_flag[<PIPE_{source}>, <PIPE_{destination}>, {id}]"


def signal(verb, core, source, destination, id):
    return (
        f"hivm.hir.sync_block_{verb}[<{core}>, <PIPE_{source}>, <PIPE_{destination}>] flag = {id}"
    )


def multiply(w, a, b, c, sizes, attributes=""):
    ins = typed(a, b, w.scalar(1, "i1"), *w.scalars(sizes, "index"))
    return f"hivm.hir.mmadL1 {attributes} ins({ins}) outs({c})"


class Frame:
    """A statement is a core and some lines. Lines for no core, such as a loop's, are for both."""

    def __init__(self, w, cores):
        self.w, self.cores = w, cores
        self.start, self.end = [], []
        if "VECTOR" in cores:
            self._add_vector_core()
        if "CUBE" in cores:
            self._add_cube_core()

    def fence(self):
        """Orders all that comes before it, on any core of the block, against all that follows."""
        drains = [(core, DRAIN) for core in self.cores]
        if len(self.cores) == 1:
            return drains
        return [
            *drains,
            ("VECTOR", signal("set", "VECTOR", "MTE3", "S", 14)),
            ("CUBE", signal("wait", "CUBE", "MTE3", "S", 14)),
            ("CUBE", signal("set", "CUBE", "FIX", "S", 15)),
            ("VECTOR", signal("wait", "VECTOR", "FIX", "S", 15)),
        ]

    def subject(self, statements, launches=None, has_data=True):
        w, is_mixed = self.w, len(self.cores) > 1
        lines = []
        for core, text in [*self.start, *self.fence(), *statements, *self.fence(), *self.end]:
            if core and is_mixed:
                kind = f"hivm.tcore_type = #hivm.tcore_type<{core}>"
                text = f"scope.scope : () -> () {{\n{text}\nscope.return\n}} {{{kind}}}"
            lines.append(text)
        kind = "MIX" if is_mixed else CORES[self.cores[0]]
        arguments = ", ".join(["%n: index, %m: index", *map(str, w.arguments)])
        head = (
            f"func.func @kernel({arguments})\n"
            f"attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<{kind}>}} {{"
        )
        text = "\n".join([*w.functions, head, *w.definitions_for(lines), *lines, "return", "}"])
        launches = launches or [Launch((n, 0)) for n in (STEPS if w.is_dynamic else STEPS[:1])]
        return Subject(text, w.target, launches, list(w.arrays), has_data)

    def _fill(self, core, space):
        w, image = self.w, self.w.images[space]
        source = w.reinterpret(w.argument("i8", image), "gm", "i8", 0, [len(image)], [1])
        memory = w.pointer(space, "i8", [len(image)], 0)
        self.start.append((core, f"hivm.hir.load ins({source}) outs({memory})"))
        return memory

    def _own_part(self, element, sizes, cores_per_block):
        """A place in a new argument for each core of up to four blocks."""
        w, count = self.w, int(np.prod(sizes))
        whole = w.zeros(element, 4 * cores_per_block * count)
        core = w.query("get_block_idx")
        if cores_per_block > 1:
            first = w.define(f"arith.muli {core.name}, {w.index(cores_per_block)}", "index")
            core = w.define(
                f"arith.addi {first.name}, {w.query('get_sub_block_idx').name}", "index"
            )
        offset = w.define(f"arith.muli {core.name}, {w.index(count)}", "index")
        return w.reinterpret(whole, "gm", element, offset, sizes, [*sizes[1:], 1])

    def _add_vector_core(self):
        memory = self._fill("VECTOR", "ub")
        saved = self._own_part("i8", [len(self.w.images["ub"])], len(self.cores))
        self.end.append(("VECTOR", f"hivm.hir.store ins({memory}) outs({saved})"))

    def _add_cube_core(self):
        """Only a product fills L0C, and on dav-3510 only a product can read L1 out."""
        w = self.w
        tiles = len(w.images["l0c"]) // 1024
        w.images["l1"] = np.concatenate([w.images["l1"], w.noise(512 * tiles)])
        depth = len(w.images["l1"]) // 512
        self._fill("CUBE", "l1")
        a, b = (w.pointer("l1", "f16", [count, 1, 16, 16], 0) for count in (1, tiles))
        sums = w.pointer("l0c", "f32", [tiles, 1, 16, 16], 0)
        start = [DRAIN, multiply(w, a, b, sums, [16, 16, 16 * tiles])]

        everything = w.pointer("l1", "i8", [depth, 1, 16, 32], 0)
        checksum = w.pointer("l0c", "i32", [1, 1, 16, 16], 0)
        end = [
            f"{TO_ROWS} ins({sums}) outs({self._own_part('f32', [16, 16 * tiles], 1)})",
            DRAIN,
            multiply(w, everything, everything, checksum, [16, 32 * depth, 16], "{b_transpose}"),
            DRAIN,
            f"{TO_ROWS} ins({checksum}) outs({self._own_part('i32', [16, 16], 1)})",
        ]
        if w.target == "dav-3510":
            start = [*(flag("set", "M", "MTE1", half) for half in (0, 1)), *start]
            end += [flag("wait", "M", "MTE1", half) for half in (0, 1)]
        self.start.append(("CUBE", "\n".join(start)))
        self.end.append(("CUBE", "\n".join(end)))

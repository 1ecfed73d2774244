"""The search of a log for the first pass whose output is wrong."""

import numpy as np
import pytest

from hivm._compare.interpreter import Pointer
from hivm._compare.reference import Case, Reference
from hivm._compare.stages import find_culprit, stages_of
from hivm._launch import Target

FUNCTION = """\
"func.func"() <{{sym_name = "k"}}> ({{
^bb0(%out: memref<?xi32>, %x: i32, %y: i32, %z: i32):
  %0 = "arith.constant"() <{{value = 0 : index}}> : () -> index
  %1 = "{op}"() <{{value = {value} : i32}}> : () -> i32
  "memref.store"(%1, %out, %0) : (i32, memref<?xi32>, index) -> ()
  "func.return"() : () -> ()
}}) {{hacc.entry}} : () -> ()
"""


def log_of(states):
    """A pass for each letter: right, wrong or unknown. All but the first dump one function."""
    log = "a line of the compiler's own\n"
    for number, state in enumerate(states):
        op = "new.op" if state == "?" else "arith.constant"
        dump = FUNCTION.format(op=op, value=2 if state == "w" else 1)
        if not number:
            body = "".join(f"  {line}\n" for line in dump.splitlines())
            dump = f'"builtin.module"() ({{\n{body}}}) : () -> ()\n'
        name = f"p{number}" if number else "hacc-first"
        log += f"// -----// IR Dump After Pass ({name}) //----- //\n{dump}\nwarning: more\n"
    return log


def search(log):
    out = Pointer(0, 0, np.dtype(np.int32))
    case = Case(Target.named("dav-2201"), (1, 1, 1), {"out": out}, [np.zeros(4, np.uint8)])
    stages = stages_of(log)
    return find_culprit(Reference(case, stages[0].run), stages, None)


@pytest.mark.parametrize("right", range(1, 9))
def test_the_first_wrong_pass(right):
    assert search(log_of("r" * right + "w" * (9 - right))).name == f"p{right}"


def test_a_fault_that_the_next_pass_mends_is_none():
    assert search(log_of("rrrwrrww")).name == "p6"
    assert search(log_of("rrwwr")) is None


def test_stages_that_cannot_run_are_named_as_suspects():
    assert str(search(log_of("rr??ww?"))).endswith(
        "p4, or after p2, p3, whose output cannot be run"
    )


def test_only_the_last_attempt_counts():
    assert search(log_of("rww") + log_of("rrrw")).name == "p3"


def test_a_prefix_on_every_line():
    lines = log_of("rrw").splitlines(keepends=True)
    assert search("".join(f"[{n}.5] {line}" for n, line in enumerate(lines))).name == "p2"

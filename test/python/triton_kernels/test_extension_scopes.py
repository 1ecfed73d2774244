"""Scopes, cross-core flags and parallel loops of `triton.language.extra.cann.extension`."""

import re
import subprocess
import sys
import types

import numpy as np
import pytest
import triton
import triton.language as tl
import triton.language.extra.cann.extension as al
from numpy.testing import assert_allclose, assert_array_equal
from triton._C.libtriton import buffer_ir, ir
from triton._C.libtriton.ascend import ir as ascend_ir
from triton.compiler.code_generator import ast_to_ttir
from triton.compiler.compiler import ASTSource
from triton.compiler.errors import CompilationError, MLIRCompilationError
from triton.language.extra.cann.extension import PIPE, scope

import hivm

one_target = pytest.mark.hivm_target("dav-2201")


def printed(kernel, **constants):
    """Triton's IR, got as the vendor's documents get it."""
    context = ir.context()
    for library in (ir, buffer_ir, ascend_ir):
        library.load_dialects(context)
    options = types.SimpleNamespace(debug=False, arch="Ascend910_95")
    return str(ast_to_ttir(kernel, ASTSource(kernel, {}, constants), context, options, {}, {}))


def outline(text):
    """The lines of the extension's ops, with each flag's number in place of its value."""
    lines, number = [], None
    for line in text.splitlines():
        if constant := re.search(r"arith\.constant (\d+)", line):
            number = constant[1]
        elif re.search(r"scope\.|hivm", line):
            lines.append(re.sub(r"= %\S+", f"= {number}", line.split(" loc(")[0].strip()))
    return lines


@triton.jit
def cube_signals(ROUTES: tl.constexpr, COUNT: tl.constexpr):
    with al.scope(core_mode="cube"):
        for i in tl.static_range(COUNT):
            al.sync_block_set("cube", "vector", i, ROUTES.value[i], al.PIPE.PIPE_MTE3)
    with al.scope(core_mode="vector"):
        for i in tl.static_range(COUNT):
            al.sync_block_wait("cube", "vector", i, ROUTES.value[i], al.PIPE.PIPE_MTE3)


@triton.jit
def vector_signals():
    with scope(core_mode="vector"):
        al.sync_block_set("vector", "cube", 1, PIPE.PIPE_V, PIPE.PIPE_FIX)
    with scope(core_mode="cube"):
        al.sync_block_wait("vector", "cube", 1, PIPE.PIPE_V, PIPE.PIPE_FIX)


def scoped(core, *ops):
    end = f"}} {{hivm.tcore_type = #hivm.tcore_type<{core}>, noinline}}"
    return ["scope.scope : () -> () {", *ops, "scope.return", end]


def signalled(sender, receiver, routes):
    def calls(op, core):
        ops = [f"hivm.hir.sync_block_{op}[<{core}>, {pipes}] flag = {n}" for n, pipes in routes]
        return scoped(core, *ops)

    return calls("set", sender) + calls("wait", receiver)


@one_target
@pytest.mark.parametrize("pipes", [[PIPE.PIPE_MTE1], [PIPE.PIPE_MTE1, PIPE.PIPE_MTE2]], ids=len)
def test_prints_flags_from_the_cube(pipes):
    routes = [(number, f"<{pipe.name}>, <PIPE_MTE3>") for number, pipe in enumerate(pipes)]
    text = printed(cube_signals, ROUTES=tuple(pipes), COUNT=len(pipes))
    assert outline(text) == signalled("CUBE", "VECTOR", routes)
    assert hivm.parse(text).compile().run().verdict == "clean"


@one_target
def test_prints_a_flag_from_the_vector_cores():
    expected = signalled("VECTOR", "CUBE", [(1, "<PIPE_V>, <PIPE_FIX>")])
    text = printed(vector_signals)
    assert outline(text) == expected
    assert hivm.parse(text).compile().run().verdict == "clean"


@triton.jit
def cube_flag(WAITED: tl.constexpr):
    with scope(core_mode="cube"):
        al.sync_block_set("cube", "vector", 0, PIPE.PIPE_MTE1, PIPE.PIPE_MTE3)
    with scope(core_mode="vector"):
        al.sync_block_wait("cube", "vector", WAITED, PIPE.PIPE_MTE1, PIPE.PIPE_MTE3)


def test_flags_without_a_product_get_a_cube_and_a_warning():
    with pytest.warns(UserWarning, match="no `tl.dot`"):
        vector_signals[(1,)]()
        cube_flag[(1,)](0)
        with pytest.raises(hivm.SyncError, match="deadlock") as caught:
            cube_flag[(1,)](1)
    assert caught.value.fault == "kernel"


@triton.jit
def all_cores_meet():
    al.sync_block_all("all_cube", 0)


def test_a_barrier_without_a_product_has_no_cube():
    with pytest.raises(hivm.SyncError, match="only if it calls `tl.dot`") as caught:
        all_cores_meet[(1,)]()
    assert (caught.value.report.kinds, caught.value.fault) == ({"illegal-sync"}, "kernel")


@triton.jit
def call(FUNCTION: tl.constexpr, A: tl.constexpr):
    if len(A.value) == 2:
        FUNCTION.value(A.value[0], A.value[1])
    else:
        FUNCTION.value(A.value[0], A.value[1], A.value[2], A.value[3], A.value[4])


@one_target
@pytest.mark.parametrize(
    ("function", "arguments", "op"),
    [
        (al.sync_block_set, ("cube", "vector", 3, None, None), "<CUBE>, <PIPE_FIX>, <PIPE_MTE2>"),
        (al.sync_block_wait, ("vector", "cube", 3, None, None), "<CUBE>, <PIPE_MTE3>, <PIPE_MTE2>"),
        (al.sync_block_all, ("all", 3), "tcube_pipe = <PIPE_ALL> tvector_pipe = <PIPE_ALL>"),
        (al.sync_block_all, ("all_sub_vector", 3), "[<ALL_SUB_VECTOR>, 3 : index] tvector_pipe"),
    ],
)
def test_pipes_that_a_call_leaves_out(function, arguments, op):
    [line] = outline(printed(call, FUNCTION=function, A=arguments))
    assert op in line


@one_target
@pytest.mark.parametrize(
    ("function", "arguments", "kind", "message"),
    [
        (al.sync_block_set, ("host", "cube", 0, None, None), AssertionError, "sender .* not host"),
        (al.sync_block_wait, ("cube", 1, 0, None, None), AssertionError, "receiver .* not 1"),
        (al.sync_block_set, ("cube", "cube", 0, None, None), ValueError, "both are cube"),
        (
            al.sync_block_set,
            ("cube", "vector", 0, PIPE.PIPE_FIX, None),
            TypeError,
            "both of al.PIPE",
        ),
        (al.sync_block_set, ("cube", "vector", 0.5, None, None), TypeError, "an integer, not 0.5"),
        (al.sync_block_all, ("some", 0), AssertionError, "the mode is .* not some"),
        (al.sync_block_all, ("all", 16), AssertionError, "0 to 15, not 16"),
    ],
)
def test_bad_arguments(function, arguments, kind, message):
    with pytest.raises(CompilationError, match=message) as caught:
        printed(call, FUNCTION=function, A=arguments)
    assert type(caught.value.__cause__) is kind


@triton.jit
def gather_from_product(a, b, order, product, out, flag, N: tl.constexpr, PIPE: tl.constexpr):
    with al.scope(core_mode="cube"):
        left = tl.make_block_ptr(a, (N, 2 * N), (2 * N, 1), (0, 0), (N, N), (1, 0))
        right = tl.make_block_ptr(b, (2 * N, N), (N, 1), (0, 0), (N, N), (1, 0))
        total = tl.zeros((N, N), tl.float32)
        for _ in range(2):
            total = tl.dot(tl.load(left), tl.load(right), total)
            left, right = tl.advance(left, (0, N)), tl.advance(right, (N, 0))
        places = product + tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
        tl.store(places, total)
        al.sync_block_set("cube", "vector", flag, PIPE, al.PIPE.PIPE_MTE2)
    with al.scope(core_mode="vector"):
        al.sync_block_wait("cube", "vector", flag, PIPE, al.PIPE.PIPE_MTE2)
        SHARE: tl.constexpr = N // al.sub_vec_num()
        for i in range(SHARE):
            row = al.sub_vec_id() * SHARE + i
            gathered = tl.load(product + tl.load(order + row) * N + tl.arange(0, N))
            tl.store(out + row * N + tl.arange(0, N), gathered)


def gather_rows(normal, flag, pipe):
    a, b = normal(32, 64, dtype=np.float16), normal(64, 32, dtype=np.float16)
    order = np.random.default_rng(0).permutation(32).astype(np.int32)
    product, out = np.empty((2, 32, 32), np.float32)
    arguments = (a, b, order, product, out, flag, 32, pipe)
    gather_from_product[(1,)](*arguments, disable_auto_inject_block_sync=True)
    assert_allclose(out, (a.astype(np.float32) @ b.astype(np.float32))[order], atol=1e-4)


def test_block_pointers_and_gathers_in_scopes(normal):
    gather_rows(normal, 15, PIPE.PIPE_FIX)


def test_set_on_the_wrong_pipe(normal):
    with pytest.raises(hivm.SyncError) as caught:
        gather_rows(normal, 15, PIPE.PIPE_M)
    race = caught.value.report.findings[0]
    assert (race.kind, race.buffer, caught.value.fault) == ("race", "product", "kernel")


@one_target
def test_id_that_the_chip_lacks(normal):
    with pytest.raises(hivm.SyncError) as caught:
        gather_rows(normal, 17, PIPE.PIPE_FIX)
    assert (caught.value.report.findings[0].kind, caught.value.fault) == ("bad-id", "kernel")


@triton.jit
def fill_halves(a, product, out, STRIDE: tl.constexpr):
    tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    with al.scope(core_mode="cube"):
        tl.store(product + tile, tl.dot(tl.load(a + tile), tl.load(a + tile)))
    with al.scope(core_mode="vector"):
        half = al.sub_vec_id()
        places = out + half * STRIDE + tl.arange(0, 16)
        tl.store(places, half + tl.arange(0, 16))


@pytest.mark.parametrize(
    ("stride", "advice"), [(16, None), (8, "both vector cores of"), (24, "reaches outside `out`")]
)
def test_each_vector_core_takes_its_part(stride, advice, normal):
    arguments = (normal(256, dtype=np.float16), normal(256), out := np.zeros(32, np.int64), stride)
    if not advice:
        fill_halves[(1,)](*arguments)
        assert out.tolist() == [*range(16), *range(1, 17)]
        return
    with pytest.raises(hivm.SyncError, match=advice) as caught:
        fill_halves[(1,)](*arguments)
    assert caught.value.fault == "kernel"


def test_values_leave_nested_scopes(normal):
    @triton.jit
    def kernel(x, order, out):
        at = tl.arange(0, 64)
        scale = 1.0
        with al.scope(core_mode="vector", noinline=False):
            chosen = tl.load(order + at)
            with al.scope(vector_mode="simd", note='"$0 $T \\ é'):
                if tl.program_id(0) == 0:
                    scale = 2.0
        with al.scope(core_mode="vector", disable_auto_sync=True):
            if tl.program_id(0) == 0:
                al.debug_barrier(al.SYNC_IN_VF.VST_VLD)
        tl.store(out + at, tl.load(x + chosen) * scale)

    x, order, out = normal(64), np.arange(64, dtype=np.int32)[::-1].copy(), normal(64)
    given = kernel[(1,)](x, order, out).asm["ttadapter"]
    assert_array_equal(out, x[order] * 2)
    assert re.findall(r"^ *\} (\{.*\}) loc", given.replace("{ExtractedLoadOrStore}", ""), re.M) == [
        '{noinline, note = "\\22\\240 \\24T \\5C \\C3\\A9", vector_mode = "simd"}',
        "{hivm.tcore_type = #hivm.tcore_type<VECTOR>}",
        "{hivm.disable_auto_sync = true, hivm.tcore_type = #hivm.tcore_type<VECTOR>, noinline}",
    ]
    assert '{SYNC_IN_VF = "VST_VLD"}' in given


@one_target
def test_arguments_that_triton_ascend_ignores():
    @triton.jit
    def kernel(SIDE: tl.constexpr):
        with al.scope(core_mode=SIDE):
            pass

    with pytest.warns(UserWarning, match="ignores `core_mode=SIDE`") as caught:
        assert outline(printed(kernel, SIDE="cube"))[:2] == scoped("")[:2]
    assert (caught[0].filename, caught[0].lineno) == (__file__, kernel.starting_line_number + 2)


@triton.jit
def changes_type():
    value = 1
    with al.scope(core_mode="vector"):
        value = 1.5  # noqa: F841


@triton.jit
def returns():
    with al.scope(core_mode="vector"):
        return


@triton.jit
def names_the_scope():
    with al.scope(core_mode="vector") as _:
        pass


@triton.jit
def has_a_float_attribute():
    with al.scope(core_mode="vector", share=0.5):
        pass


@triton.jit
def has_no_mode():
    al.debug_barrier("VV_ALL")


@one_target
@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (changes_type, r"`value` is int32\[\] before this scope, and fp32\[\] after"),
        (returns, "cannot hold a `return`"),
        (names_the_scope, "and no `as`"),
        (has_a_float_attribute, "an attribute is .* not 0.5"),
        (has_no_mode, "one of al.SYNC_IN_VF, not VV_ALL"),
    ],
)
def test_bad_statements(kernel, message):
    with pytest.raises(CompilationError, match=message):
        printed(kernel)


@one_target
def test_pointer_that_leaves_its_scope():
    @triton.jit
    def kernel(out, LEAVES: tl.constexpr):
        with al.scope(core_mode="vector"):
            places = out + tl.arange(0, 8)
            tl.store(places, 1)
        if LEAVES:
            tl.store(places + 8, 2)

    out = np.zeros(16, np.int32)
    kernel[(1,)](out, False)
    assert out.tolist() == [1] * 8 + [0] * 8
    place = re.escape(f"{__file__}:{kernel.starting_line_number + 2}")
    with pytest.raises(MLIRCompilationError, match=f"{place}: a pointer that this scope sets"):
        kernel[(1,)](out, True)


@triton.jit
def increment(x, i):
    at = x + i * 64 + tl.arange(0, 64)
    tl.store(at, tl.load(at) + 1)


def test_parallel_loop_goes_without_sync_between_iterations():
    @triton.jit
    def kernel(x, PARALLEL: tl.constexpr):
        if PARALLEL:
            for i in al.parallel(4):
                increment(x, i // 2)
        else:
            for i in range(4):
                increment(x, i // 2)

    x = np.zeros(128, np.int32)
    kernel[(1,)](x, False)
    assert_array_equal(x, 2)
    with pytest.raises(hivm.SyncError, match="`al.parallel` lets the iterations") as caught:
        kernel[(1,)](x, True)
    assert (caught.value.report.kinds, caught.value.fault) == ({"race"}, "kernel")


@one_target
@pytest.mark.parametrize(("bounds", "marked"), [((0, 1, 1), 0), ((0, 3, 1), 1), ((2, -1, -1), 1)])
def test_only_the_parallel_loop_is_marked(bounds, marked):
    @triton.jit
    def kernel(x, START: tl.constexpr, END: tl.constexpr, STEP: tl.constexpr):
        for _ in range(2):
            for i in al.parallel(START, END, STEP, bind_sub_block=True):
                increment(x, i)

    given = kernel.warmup(np.zeros(192, np.int32), *bounds, grid=(1,)).asm["ttadapter"]
    assert re.findall(r"^( *)\} \{hivm.parallel_loop", given, re.M) == [" " * 6] * marked


@one_target
def test_outside_a_kernel():
    with pytest.raises(ValueError, match="forget to add @triton.jit"):
        al.sync_block_set("cube", "vector", 0)
    with pytest.raises(ValueError, match="not host"):
        al.scope("host")
    with pytest.raises(RuntimeError, match="only be used in a @triton.jit"), al.scope("cube"):
        pass


@one_target
def test_name_that_we_lack():
    assert not hasattr(al, "custom")
    with pytest.raises(
        AttributeError, match=r"cann\.extension for Triton-Ascend .* without `custom`"
    ):
        _ = al.custom


@one_target
def test_triton_keeps_modules_of_its_own(tmp_path):
    (tmp_path / "cann").mkdir()
    (tmp_path / "cann" / "__init__.py").write_text("origin = 'Triton'")
    script = f"""
import sys; sys.path[:] = {sys.path!r}
import hivm.triton, triton
triton.language.extra.__path__.append({str(tmp_path)!r})
hivm.triton.install()
from triton.language.extra import cann
print(cann.origin, hasattr(triton.compiler.code_generator.CodeGenerator, "visit_With"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Triton False\n"

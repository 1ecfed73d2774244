"""Loading IR, running passes, proving, and running kernels on arrays."""

import ctypes
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e5m2
from numpy.testing import assert_array_equal

import hivm
from hivm import _launch

PATH = Path(__file__).parent / "Inputs" / "add.mlir"
ADD = PATH.read_text()
RACY = ADD.replace("hivm.hir.pipe_barrier[<PIPE_ALL>]", "")
ENDLESS = """
func.func @spin(%x: memref<?xf32, #hivm.address_space<gm>>)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %true = arith.constant true
  scf.while : () -> () { scf.condition(%true) } do {
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    scf.yield
  }
  return
}"""


@pytest.fixture(scope="module")
def add():
    return hivm.load(PATH).compile()


def test_runs_in_place(add, normal):
    x, y = normal(2, 3, 64)
    expected = x + y
    report = add.run(x, y, tiles=3)
    assert_array_equal(y, expected)
    assert (report.verdict, report.findings, report.stats.sync_instructions) == ("clean", (), 15)
    assert repr(add) == "<hivm.Kernel add(x, y, tiles) for dav-2201>"


def test_the_report_is_that_of_hivm_run(tmp_path, root):
    path = tmp_path / "racy.mlir"
    path.write_text(RACY)
    report = hivm.load(path).compile().run(tiles=2)
    command = [root / "build/bin/hivm-run", path, "--arg=tiles=2", "--no-fix"]
    assert report.to_dict() == json.loads(subprocess.run([*command, "--json=-"], stdout=-1).stdout)
    assert str(report) == subprocess.run(command, stdout=-1, stderr=-2, text=True).stdout.rstrip()

    race = report.findings[0]
    assert (report.verdict, race.kind, race.severity, race.buffer) == (
        "error",
        "race",
        "error",
        "ub",
    )
    assert race.location == hivm.Location(str(path), 19, 5)
    assert race.notes[0].location.line == 23 and "set_flag" in race.fix.message
    assert race.cores[0] == hivm.Core("AIV", 0, 0)


class Tensor:
    """Offers nothing but DLPack. NumPy exports no bf16, so `code` relabels what it does export."""

    def __init__(self, array, code=None):
        self.array, self.code = array, code

    def __dlpack__(self, **_):
        capsule = self.array.__dlpack__()
        if self.code is not None:
            unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(tensor + 20).value = self.code  # DLTensor.dtype.code
        return capsule


def test_dlpack(add, normal):
    x, y = normal(2, 64)
    expected = x + y
    add.run(Tensor(x), Tensor(y), 1)
    assert_array_equal(y, expected)


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: Tensor(a.view(np.uint16), code=4)])
def test_bf16(normal, wrap):
    x, y = normal(2, 64, dtype=bfloat16)
    expected = x + y
    hivm.parse(ADD.replace("f32", "bf16")).compile(target="dav-3510").run(wrap(x), wrap(y), 1)
    assert y.tolist() == expected.tolist()


def test_read_only_arrays_are_read_and_never_written(add):
    frozen, y = (
        np.frombuffer(np.ones(64, np.float32).tobytes(), np.float32),
        np.ones(64, np.float32),
    )
    add.run(frozen, y, 1)
    assert_array_equal(y, 2)
    with pytest.raises(ValueError, match="writes to y, which is read-only"):
        add.run(y, frozen, 1)
    assert_array_equal(frozen, 1)


def test_a_read_only_view_of_a_writable_array_is_never_changed(add):
    whole = np.ones(192, np.float32)
    frozen = whole[64:128]
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="writes to y, which is read-only"):
        add.run(whole[:65], frozen, 1)
    assert_array_equal(whole, 1)

    # Their shared element keeps its value.
    whole[0], frozen = 0, whole[:65]
    frozen.flags.writeable = False
    add.run(frozen, whole[64:128], 1)
    assert_array_equal(whole[64:128], [1] + [2] * 63)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy cannot export it")
def test_a_read_only_dlpack_tensor(add):
    class Frozen:
        array = np.frombuffer(np.ones(64, np.float32).tobytes(), np.float32)

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    y = np.ones(64, np.float32)
    add.run(Frozen(), y, 1)
    assert_array_equal(y, 2)
    with pytest.raises(ValueError, match="writes to y, which is read-only"):
        add.run(y, Frozen(), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hivm.parse(PATH), "parse takes text or bytes, not .*Path"),
        (lambda: hivm.parse(ADD, stage=3), "stage takes a string, not int"),
        (lambda: hivm.parse(ADD).compile(target=2201), "target takes a string, not int"),
        (lambda: hivm.parse(ADD).prove(target=2201), "target takes a string, not int"),
        (lambda: hivm.parse(ADD).run_passes(["cse"]), "a pass takes a string, not list"),
        (lambda: hivm.set_target(2201), "target takes a string, not int"),
    ],
)
def test_wrong_options(call, message):
    with pytest.raises(TypeError, match=message):
        call()


X = np.zeros(128, np.float32)


@pytest.mark.parametrize(
    ("arguments", "named", "error", "message"),
    [
        ((X, X), {}, TypeError, "needs a value for the integer tiles"),
        ((X, X, 1, 1), {}, TypeError, "takes 3 arguments, not 4"),
        ((X, X), {"n": 1}, TypeError, "got n but it takes x, y, tiles"),
        ((X, X, 1), {"x": X}, TypeError, "got x twice"),
        ((X, X, 1.5), {}, TypeError, "tiles takes i64, not float"),
        ((X, X, 2**64), {}, ValueError, "does not fit"),
        ((X.astype(np.float64), X, 1), {}, TypeError, "x takes f32 elements, not float64"),
        ((X.astype(">f4"), X, 1), {}, TypeError, "x takes f32 elements"),
        (([0.0], X, 1), {}, TypeError, "x takes a NumPy array or a DLPack tensor, not list"),
        ((X[::2], X, 1), {}, ValueError, "x takes a contiguous array"),
        ((X, X, 1), {"block_dim": "2"}, TypeError, "block_dim takes an integer, not str"),
        ((X, X, 1), {"max_steps": -1}, ValueError, "max_steps is -1"),
        ((), {"grid": 1.5}, TypeError, "a grid is one to three integers, not 1.5"),
        ((), {"grid": 2**70}, ValueError, "does not fit"),
    ],
)
def test_wrong_arguments(add, arguments, named, error, message):
    with pytest.raises(error, match=message):
        add.run(*arguments, **named)


def test_one_kernel_on_several_threads(add, normal):
    x, ys = normal(640), np.zeros((8, 640), np.float32)
    with ThreadPoolExecutor(4) as pool:
        assert {report.verdict for report in pool.map(lambda y: add.run(x, y, 10), ys)} == {"clean"}
    assert (ys == x).all()


@pytest.fixture
def ctrl_c():
    """A script's background job starts with SIGINT ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_python_exits_with_a_run_in_flight(root):
    script = f"""
import threading, hivm
kernel, started = hivm.parse({ENDLESS!r}).compile(), threading.Semaphore(0)
def spin(steps):
    while True:
        kernel.run(max_steps=1000)
        started.release()
        kernel.run(max_steps=steps)
for steps in 2**62, 1000:
    threading.Thread(target=spin, args=[steps], daemon=True).start()
    started.acquire()
"""
    environment = os.environ | {"PYTHONPATH": str(root / "build/python")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_stops_a_run(ctrl_c):
    kernel = hivm.parse(ENDLESS).compile()
    # The timer's thread can only send the signal if the run has released the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        kernel.run(max_steps=2**62)
    assert kernel.run(max_steps=1000).verdict == "incomplete"


def test_ctrl_c_stops_passes(ctrl_c, root):
    long_kernel = runpy.run_path(str(root / "test/Transforms/Inputs/long_kernel.py"))["kernel"]
    module = hivm.parse(long_kernel("guards", 40))
    module.run_passes("hivm-insert-sync{prove=false}")
    before = str(module)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        # With such a budget it would follow each of 2**40 paths.
        module.run_passes("hivm-prune-sync{effort=1000000}")
    assert str(module) == before


def test_a_launch_raises_or_warns():
    def launch(text, tiles):
        arguments = {"x": X, "y": X.copy(), "tiles": tiles}
        text = text.replace("%tiles: index", "%tiles: index, %gx: i32, %gy: i32, %gz: i32")
        kernel = _launch.compiled(text, "add", "dav-2201")
        return _launch.Launch("add", kernel, arguments, (1, 1, 1), None).run()

    assert launch(RACY, 1).verdict == "clean"
    with pytest.raises(hivm.SyncError, match=r"add.mlir:19:5: error: race"):
        launch(RACY, 2)
    lines = ADD.splitlines()
    lines[20], lines[21] = lines[21], lines[20]
    with pytest.warns(hivm.SyncWarning, match="wait-before-set") as warned:
        launch("\n".join(lines), 1)
    assert warned[0].filename == __file__
    with pytest.raises(hivm.IncompleteError, match="could not be checked in full"):
        launch(ADD.replace("arith.muli %i, %c64", "arith.divui %i, %c0"), 1)


def test_an_output_that_was_not_computed_is_incomplete():
    unknown = 'hivm.hir.custom {hivm.pipe = #hivm.pipe<PIPE_V>} "routine" ins('
    kernel = hivm.parse(ADD.replace("hivm.hir.vadd ins(", unknown)).compile()
    report = kernel.run(*np.ones((2, 64), np.float32), tiles=1)
    assert report.verdict == "incomplete"
    assert "argument y depends on an op whose arithmetic" in report.findings[0].message
    assert kernel.run(tiles=1).verdict == "clean"


def test_memory_that_nothing_wrote_is_loud():
    lines = [line for line in ADD.splitlines() if "hivm.hir.load" not in line]
    x, y = np.ones((2, 64), np.float32)
    (finding,) = hivm.parse("\n".join(lines)).compile().run(x, y, tiles=1).findings
    assert np.isnan(y).all()
    assert finding.kind == "uninitialized-read"
    assert "which hivm.hir.vadd read here before all of it was written" in finding.notes[0].message


def test_a_scaled_product_reads_both_scales():
    kernel = hivm.load(PATH.with_name("scaled-product.mlir")).compile(target="dav-3510")
    a, b = np.ones((16, 64), float8_e5m2), np.ones((64, 16), float8_e5m2)
    two, four = (np.full((16, 2), 127 + exponent, np.uint8) for exponent in (1, 2))
    c = np.zeros((16, 16), np.float32)
    assert kernel.run(a, b, two, four, c).verdict == "clean"
    assert_array_equal(c, 512)


def test_passes():
    module = hivm.parse(ADD)
    assert module.run_passes("hivm-verify-sync{target=dav-3510}", "hivm-strip-sync") == []
    assert "set_flag" not in str(module) and "vadd" in str(module)
    assert "race" in hivm.parse(str(module)).compile().run(None, None, 1).kinds
    with pytest.raises(ValueError, match="no-such-pass"):
        module.run_passes("no-such-pass")


def test_a_failed_pass_leaves_the_module_as_it_was():
    module = hivm.parse(ADD.replace("<PIPE_V>, <PIPE_MTE3>", "<PIPE_V>, <PIPE_FIX>"), name="k.mlir")
    before = str(module)
    with pytest.raises(hivm.CompileError, match=r"k.mlir:24:5: error: .*FIX"):
        module.run_passes("cse", "hivm-verify-sync")
    assert str(module) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ADD[:700], r"<string>:\d+:\d+: error"),
        (ADD.replace("vadd", "vmagic"), "vmagic"),
        (b"\xff(", ""),
    ],
)
def test_unreadable_input(text, message):
    with pytest.raises(hivm.CompileError, match=message or None):
        hivm.parse(text)


def test_unknown_target_and_entry():
    with pytest.raises(hivm.CompileError, match="dav-9"):
        hivm.parse(ADD).compile(target="dav-9")
    with pytest.raises(hivm.CompileError, match="absent"):
        hivm.parse(ADD).compile(entry="absent")

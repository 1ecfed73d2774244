"""Launch options, caching, autotuning and the compiler's failures."""

import importlib.metadata
import linecache
import re
import runpy
import shutil
import subprocess
import types
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_array_equal
from triton.backends.ascend import compiler as ascend
from triton.compiler.errors import MLIRCompilationError

import hivm.triton
from hivm import _launch, _vendor
from hivm.triton import _cache, _options
from hivm.triton._options import compiler_flags

one_target = pytest.mark.hivm_target("dav-2201")


@pytest.fixture
def compiles(monkeypatch):
    """The target of every call of the vendor's compiler."""
    calls, real = [], _vendor.compile
    monkeypatch.setattr(_vendor, "compile", lambda *a: calls.append(a[1]) or real(*a))
    return calls


def increment(x, step, unused, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at) + step)


@one_target
def test_each_target_compiles_once(compiles):
    x = np.zeros(16, np.int32)
    for target in ["dav-2201", "dav-3510", "dav-2201", "Ascend910B4"]:
        hivm.triton.install(target)
        # A new function object has only the cache on disk. 1 and None are no kernel arguments.
        triton.jit(increment)[(2,)](x, 1, None, 8)
    assert_array_equal(x, 4)
    assert compiles == ["Ascend910B1", "Ascend910_9589", "Ascend910B4"]
    assert triton.runtime.driver.active.utils.get_device_properties(0)["num_aicore"] == 20


@one_target
def test_a_checkout_that_moves_is_not_compiled_again_and_is_reported_where_it_is(
    tmp_path, compiles
):
    start = "import triton, triton.language as tl\n@triton.jit\n"
    for folder in [tmp_path / "first", tmp_path / 'second "副本"']:
        folder.mkdir()
        (folder / "fill.py").write_text(start + "def fill(x): tl.store(x + tl.arange(0, 8), 1.0)")
        (folder / "kernel.py").write_text(start + "def kernel(x): fill(x)")
        helpers = runpy.run_path(str(folder / "fill.py"))
        kernel = runpy.run_path(str(folder / "kernel.py"), helpers)["kernel"]
        with pytest.raises(hivm.SyncError) as caught:
            kernel[(1,)](np.zeros(4, np.float32))
        assert caught.value.report.findings[0].location.file == str(folder / "fill.py")
        assert caught.value.fault == "kernel"
    assert len(compiles) == 1


START = "import triton, triton.language as tl\n"


def load(file, text, **names):
    file.write_text(START + text)
    linecache.checkcache()
    return runpy.run_path(str(file), names)["kernel"]


@one_target
@pytest.mark.parametrize("size", ["SIZE", "settings.SIZES.value[0]"])
def test_a_constant_that_a_kernel_reads_is_in_its_key(tmp_path, compiles, size):
    def launch(count):
        settings = types.ModuleType("settings")
        settings.SIZES = tl.constexpr((count,))
        text = f"@triton.jit\ndef kernel(x): tl.store(x + tl.arange(0, {size}), 1.0)"
        kernel = load(tmp_path / "k.py", text, SIZE=tl.constexpr(count), settings=settings)
        kernel[(1,)](np.zeros(8, np.float32))

    launch(8)
    launch(8)
    with pytest.raises(hivm.SyncError, match="out-of-bounds"):
        launch(16)
    assert len(compiles) == 2


@one_target
def test_a_body_that_moves_under_its_decorator_is_reported_where_it_is(tmp_path):
    for line, decorator in (3, "@triton.jit"), (4, "@triton.jit(\n)"):
        text = f"{decorator}\ndef kernel(x): tl.store(x + tl.arange(0, 24), 1.0)"
        with pytest.raises(hivm.SyncError) as caught:
            load(tmp_path / "k.py", text)[(1,)](np.zeros(4, np.float32))
        assert caught.value.report.findings[0].location.line == line


@one_target
def test_a_cache_that_was_moved_or_mixed_or_damaged(tmp_path, compiles, monkeypatch):
    def launch(checkout, cache):
        monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / cache))
        text = "@triton.jit\ndef kernel(x): tl.store(x + tl.arange(0, 8), 1.0)"
        with pytest.raises(hivm.SyncError) as caught:
            load(tmp_path / checkout, text)[(1,)](np.zeros(4, np.float32))
        assert caught.value.report.findings[0].location.file == str(tmp_path / checkout)
        (compiled,) = (tmp_path / cache).rglob("*.npubin")
        return compiled

    launch("a.py", "first")
    (tmp_path / "first").rename(tmp_path / "moved")
    compiled = launch("b.py", "moved")
    assert len(compiles) == 1
    # As two checkouts leave it that write the entry at one time.
    shutil.copy(launch("c.py", "other"), compiled)
    launch("d.py", "moved").unlink()
    assert len(compiles) == 2
    launch("d.py", "moved")
    assert len(compiles) == 3


@one_target
def test_a_kernel_from_a_file_of_triton_ir(tmp_path):
    x = np.zeros(8, np.int32)
    (file := tmp_path / "k.ttir").write_text(triton.jit(increment)[(1,)](x, 2, None, 8).asm["ttir"])
    triton.compile(str(file))[(1, 1, 1)](x, 3)
    assert_array_equal(x, 5)


@one_target
def test_our_part_of_the_cache_key_is_what_our_files_hold(tmp_path, monkeypatch):
    def digest(folder, text):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "_cache.py").write_text(text)
        monkeypatch.setattr(_cache, "__file__", str(tmp_path / folder / "_cache.py"))
        return _cache.own_digest.__wrapped__()

    assert digest("here", "one") == digest("there", "one") != digest("changed", "two")


@one_target
def test_a_kernel_that_a_library_keeps_follows_the_target(monkeypatch):
    x, reports = np.zeros(8, np.int32), []
    kept = triton.jit(increment)[(1,)](x, 2, None, 8)
    hivm.triton.install("dav-3510")
    run = _launch.Launch.run
    monkeypatch.setattr(_launch.Launch, "run", lambda *a: reports.append(a[0].heading) or run(*a))
    kept[(1, 1, 1)](x, 2, None)
    assert reports == ["increment[(1, 1, 1)] on dav-3510"] and (x == 4).all()


def test_libraries_find_the_driver():
    from triton.backends.ascend.driver import NPUUtils

    (backend,) = triton.backends.backends.values()
    assert backend.driver.is_active() and NPUUtils().get_arch() == _launch.target.part


#: Triton-Ascend's own last stage, and the flags that we add to its own. docs/triton.md says why.
LAST_STAGES = {
    "dav-2201": (ascend.linalg_to_bin_enable_npu_compile_A2_A3, set()),
    "dav-3510": (
        ascend.linalg_to_bin_enable_npu_compile_910_95,
        {
            "--enable-hivm-graph-sync-solver",
            "--enable-hivm-inject-block-all-sync",
            "--disable-auto-inject-block-sync",
        },
    ),
}


def test_flags_are_those_of_triton_ascend(monkeypatch):
    """Runs Triton-Ascend's own last stage up to its call of the compiler."""

    def capture(command, **_):
        raise subprocess.CalledProcessError(1, command)

    monkeypatch.setattr(ascend, "subprocess", types.SimpleNamespace(run=capture))
    monkeypatch.setattr(ascend, "NPUUtils", lambda: triton.runtime.driver.active.utils)
    monkeypatch.setattr(ascend, "_get_npucompiler_path", lambda: "compiler")
    monkeypatch.setattr(ascend, "_check_bishengir_api_change", lambda: True)
    monkeypatch.setattr(ascend, "_check_bishengir_is_regbased", lambda: False)
    for variable in ["DISABLE_LINE_INFO", "ALL_BLOCKS_PARALLEL", "DISABLE_FFTS"]:
        monkeypatch.setenv(f"TRITON_{variable}", "1")
    options = {name: i for i, name in enumerate(vars(ascend.NPUOptions()))}
    options["target"] = triton.runtime.driver.active.get_current_target()
    last_stage, added = LAST_STAGES[_launch.target.arch]
    with pytest.raises(subprocess.CalledProcessError) as caught:
        last_stage('func.func @k mix_mode = "aiv" parallel_mode = "simd"', dict(options), None)
    ours, theirs = set(compiler_flags(options, _launch.target.arch)), set(caught.value.cmd[3:-2])
    assert theirs <= ours
    assert {flag.partition("=")[0] for flag in ours - theirs} == added


def test_the_compiler_gets_the_adapters_whole_text():
    compiled = triton.jit(increment)[(1,)](np.zeros(8, np.int32), 2, None, 8)
    assert compiled.metadata.compiler_input == compiled.asm["ttadapter"]
    assert "mix_mode" in compiled.metadata.compiler_input


def number_programs(out):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    tl.store(out + ((x * 3 + y) * 4 + z) * 16 + tl.arange(0, 16), 1.0)


@pytest.mark.parametrize("first", [7, 18, 23])
def test_advice_names_the_program_of_a_block(first):
    """The chips number blocks in opposite orders. Each program from `first` on leaves `out`."""
    with pytest.raises(hivm.SyncError) as caught:
        triton.jit(number_programs)[(2, 3, 4)](np.zeros(first * 16, np.float32))
    finding, build = caught.value.report.findings[0], _vendor.BUILDS[_launch.target.arch]
    x, y, z = program = build.program_id((2, 3, 4), finding.cores[0].block)
    assert f"out[{((x * 3 + y) * 4 + z) * 64}, " in finding.message
    assert f"program {program}" in str(caught.value)


def test_options_reach_the_compiler():
    kernel, x = triton.jit(increment), np.zeros(8, np.int32)
    assert "set_flag" in kernel[(1,)](x, 2, None, 8).asm["npubin"].decode()
    barriers = kernel[(1,)](x, 2, None, 8, inject_barrier_all=True).asm["npubin"].decode()
    assert "set_flag" not in barriers
    assert_array_equal(x, 4)


def test_the_compiler_knows_the_flag_of_every_option():
    program = {"dav-2201": "bishengir-compile", "dav-3510": "bishengir-compile-a5"}
    command = [f"{_vendor.directory()}/{program[_launch.target.arch]}", "--help-hidden"]
    known = re.findall(r"^  --([\w-]+)", subprocess.check_output(command, text=True), re.M)
    assert set(_options.FLAGS[_launch.target.arch].values()) <= set(known)


@one_target
@pytest.mark.filterwarnings("error:the launch option")
def test_an_option_of_a_later_version_reaches_the_compiler():
    configs = [triton.Config({"BLOCK": 8}, enable_ubuf_saving=True)]
    kernel, x = triton.autotune(configs, key=[])(triton.jit(increment)), np.zeros(8, np.int32)
    flags = kernel[(1,)](x, 2, None, ops_reorder=False).metadata.compiler_flags
    assert {"--enable-ubuf-saving=True", "--enable-ops-reorder=False"} <= set(flags)


@one_target
@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("enable_mixed_cv", "the compiler for dav-2201 does not get it"),
        ("compile_on_910_95", "the target is dav-2201"),
        ("add_auto_scheduling", "it needs a later Triton-Ascend"),
        ("disable_fma", "it is for a part of the compiler that ascendnpu-ir does not have"),
    ],
)
def test_no_option_is_dropped_in_silence(option, reason):
    with pytest.warns(match=f"{option} has no effect: {reason}") as caught:
        triton.jit(increment)[(1,)](np.zeros(8, np.int32), 2, None, 8, **{option: True})
    assert caught[0].filename == __file__


@one_target
def test_an_option_that_no_version_has():
    with pytest.raises(KeyError, match="multibufer"):
        triton.jit(increment)[(1,)](np.zeros(8, np.int32), 2, None, 8, multibufer=True)
    with pytest.warns(match="multibufer has no effect"):
        triton.Config({}, multibufer=True)


@one_target
def test_later_versions_get_their_own_flags_and_interfaces(monkeypatch):
    options = {"multibuffer": True, "num_stages": 1, "sync_solver": True}
    monkeypatch.setattr(_options, "VERSION", (3, 2, 1))
    assert _options.defaults("dav-3510")["multibuffer"] is False
    assert "--enable-hivm-cross-core-gss=True" in compiler_flags(options, "dav-2201")
    assert "--enable-auto-multi-buffer=True" in compiler_flags(options, "dav-2201")
    monkeypatch.setattr(_options, "VERSION", (3, 6, 0))
    assert "--enable-auto-multi-buffer=False" in compiler_flags(options, "dav-2201")
    assert len(triton.runtime.driver.active.utils.load_binary("k", b"", 1, 0, "aiv")) == 5


def test_more_programs_than_cores_in_a_loop(monkeypatch):
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    x = np.zeros(8 * 150, np.int32)
    triton.jit(increment)[(150,)](x, 3, None, 8)
    assert_array_equal(x, 3)


@one_target
def test_an_empty_grid_runs_nothing():
    x = np.zeros(8, np.int32)
    triton.jit(increment)[(0,)](x, 1, None, 8)
    assert_array_equal(x, 0)


@one_target
def test_numpy_scalars_are_numbers():
    x = np.zeros(16, np.float32)
    triton.jit(increment)[(np.int64(2),)](x, np.float32(0.5), None, BLOCK=np.prod([2, 4]))
    assert_array_equal(x, 0.5)


def tuned(blocks, **options):
    configs = [triton.Config({"BLOCK": block}) for block in blocks]
    return triton.autotune(configs, key=[], **options)(triton.jit(increment))


@one_target
def test_autotune_checks_every_config_on_every_target_and_writes_once(monkeypatch):
    launches = []
    monkeypatch.setattr(_launch, "observers", [lambda name, report: launches.append(name)])
    kernel, x = tuned([8, 16, 32]), np.zeros(32, np.int32)
    for target, expected in [("dav-2201", 4), ("dav-2201", 5), ("dav-3510", 9)]:
        hivm.triton.install(target)
        kernel[lambda meta: (32 // meta["BLOCK"],)](x, 2, None)
        assert len(launches) == expected
    assert_array_equal(x, 6)


@one_target
def test_a_profile_gives_advice_at_the_python_line(monkeypatch, capsys):
    @triton.jit
    def gather(x, indices, out):
        at = tl.arange(0, 256)
        picked = tl.load(x + tl.load(indices + at))
        tl.store(out + at, picked)

    monkeypatch.setattr(_launch, "profiles", False)
    arrays = np.zeros(256, np.float32), np.arange(256, dtype=np.int32), np.zeros(256, np.float32)
    gather[(1,)](*arrays)
    assert not capsys.readouterr().err
    hivm.set_profiling()
    gather[(1,)](*arrays)
    assert re.search(r"scalar-loop: this load .*\n +picked = tl.load", capsys.readouterr().err)


@one_target
def test_autotune_resets_numpy_arrays():
    x = np.full(16, 9, np.int32)
    tuned([8, 16], reset_to_zero=["x"])[lambda meta: (16 // meta["BLOCK"],)](x, 2, None)
    assert_array_equal(x, 2)


@one_target
def test_a_later_tuner_that_times_its_configs_together():
    class Tuner(triton.runtime.Autotuner):
        def _batch_bench(self, *arguments, configs, **named):
            raise AssertionError("this would run each config many times, and keep its writes")

    kernel, x = triton.jit(increment), np.zeros(16, np.int32)
    configs = [triton.Config({"BLOCK": block}) for block in (8, 16)]
    tuner = Tuner(kernel, kernel.arg_names, configs, [], None, None)
    tuner.nargs = {}
    cycles = tuner._batch_bench(x, 2, None, configs=configs, grid=(1,), warmup=False)
    assert list(cycles) == configs and not x.any()


@one_target
def test_autotune_names_the_faulty_config():
    x = np.zeros(16, np.int32)
    with pytest.raises(hivm.SyncError, match="autotuning, with the config {'BLOCK': 32}"):
        tuned([16, 32])[(1,)](x, 2, None)
    assert_array_equal(x, 0)


@one_target
def test_a_faulty_config_that_is_let_pass_does_not_win(monkeypatch):
    lenient = types.SimpleNamespace(review=lambda *a: a[-1], defers=lambda error: True)
    monkeypatch.setattr(_launch, "policy", lenient)
    kernel, x = tuned([32, 8]), np.zeros(24, np.int32)
    kernel[lambda meta: (triton.cdiv(24, meta["BLOCK"]),)](x, 2, None)
    assert kernel.configs_timings[kernel.configs[0]][0] == float("inf")
    assert kernel.best_config.kwargs == {"BLOCK": 8}


@one_target
@pytest.mark.parametrize(("cause", "warns"), [("did not finish", True), ("ub overflow", False)])
def test_autotune_tells_of_a_config_that_it_could_not_check(monkeypatch, cause, warns):
    def compile(source, *rest, real=_vendor.compile):
        if "tensor<40x" in source:
            raise hivm.CompileError(cause)
        return real(source, *rest)

    monkeypatch.setattr(_vendor, "compile", compile)
    with warnings.catch_warnings(record=True) as caught:
        tuned([8, 40])[(1,)](np.zeros(40, np.int32), 2, None)
    assert any("{'BLOCK': 40} is not checked" in str(w.message) for w in caught) == warns


def test_the_compilers_own_error_is_shown_once():
    with pytest.raises(MLIRCompilationError) as caught:
        triton.jit(increment)[(1,)](np.zeros(2**18, np.int32), 2, None, 2**18)
    message = str(caught.value)
    assert message.count("error: ub overflow") == 1 and f"\n{__file__}:" in message
    assert "hivmc" not in message and "Failed to run" not in message


@one_target
def test_a_compiler_that_hangs_is_stopped(tmp_path, monkeypatch):
    compiler = tmp_path / "bishengir-compile"
    compiler.write_text("#!/bin/sh\nexec /bin/sleep 100\n")
    compiler.chmod(0o755)
    hivm.triton.install(compile_timeout=1)
    package = types.SimpleNamespace(locate_file=lambda _: tmp_path)
    monkeypatch.setattr(_vendor, "require", lambda _: package)
    # Off the main thread, where no signal would reach it.
    with ThreadPoolExecutor() as pool:
        launch = pool.submit(triton.jit(increment)[(1,)], np.zeros(24, np.int16), 2, None, 8)
    with pytest.raises(MLIRCompilationError, match="did not finish in 1 s"):
        launch.result()


@one_target
@pytest.mark.parametrize("package", _vendor.TESTED)
def test_missing_and_untested_packages(package, monkeypatch):
    real, remedy = importlib.metadata.distribution, f"pip install {package}=="
    newer = types.SimpleNamespace(version="9.0")
    with monkeypatch.context() as patch, pytest.warns(match=f"{package} 9.0.*{remedy}"):
        patch.setattr(
            "importlib.metadata.distribution", lambda n: newer if n == package else real(n)
        )
        hivm.triton.install()
    with monkeypatch.context() as patch, pytest.raises(ImportError, match=remedy):
        patch.setattr(
            "importlib.metadata.distribution", lambda n: real(n.replace(package, "absent"))
        )
        hivm.triton.install()


@one_target
@pytest.mark.parametrize("package", _vendor.GENERATORS)
def test_missing_generator(package):
    with pytest.raises(ImportError, match=rf"hivm-sync\[{package}\]"):
        importlib.import_module(f"hivm.{package}").install()


def test_hivm_run_compiles_a_ttadapter_file(tmp_path, root, hivm_target):
    compiled = triton.jit(increment).warmup(np.zeros(8, np.int32), 2, None, 8, grid=(1,))
    (tmp_path / "k.ttadapter").write_text(compiled.asm["ttadapter"])
    np.save(tmp_path / "x.npy", np.arange(16, dtype=np.int32))
    command = [root / "build/bin/hivm-run", "k.ttadapter", "--grid=2,1,1", "--arg=3=@x.npy"]
    subprocess.run([*command, "--arg=4=5", "--out=3=y.npy"], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "y.npy"), np.arange(16) + 5)

"""Baselines, switches and reports of a user's test suite, and its markers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = """
import numpy as np, pytest
import hivm, hivm.language as tl

@hivm.jit
def fill(out, OFFSET: tl.constexpr):
    if OFFSET == 0:
        tl.store(out + tl.arange(0, 8), tl.full([8], tl.program_id(0), tl.int32))
    else:
        tl.store(out + OFFSET + tl.arange(0, 8), tl.full([8], tl.program_id(0), tl.int32))

def launch(programs, offset=0):
    return fill[(programs,)](np.zeros(16, np.int32), OFFSET=offset)

def test_clean():
    launch(1)
"""
OLD = "\ndef test_old():\n    launch(2)\n"
NEW = "\ndef test_new():\n    launch(2, 8)\n"


@pytest.fixture
def run(pytester, monkeypatch, root):
    monkeypatch.setenv("PYTHONPATH", str(root / "build" / "python"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # Importing Triton would take most of each run.
    pytester.makepyfile(
        no_triton="import importlib.metadata as m; m.distributions = lambda **_: []"
    )

    def run(suite, *flags, target=("--hivm-target=dav-2201",)):
        pytester.makepyfile(test_user=suite)
        plugins = "-pno_triton", "-pxdist.plugin", "-phivm.pytest_plugin"
        return pytester.runpytest_subprocess(*plugins, *target, *flags)

    return run


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_baseline_survives_moved_lines_and_a_new_finding_fails(run, workers):
    written = run(KERNELS + OLD, "--hivm-write-baseline=known.json", workers)
    written.assert_outcomes(passed=2)
    written.stdout.fnmatch_lines(["the new baseline has 1 finding"])

    moved = KERNELS.replace("@hivm.jit", "# One\n# Two\n@hivm.jit")
    result = run(moved + OLD + NEW, "--hivm-baseline=known.json", "--hivm-json=r.json", workers)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(
        ["kernels: 1; launches: 1 clean, 1 error, 1 passed", "FAILED*_new*"]
    )
    report = json.loads(Path("r.json").read_text())
    assert (report["verdict"], report["outcome"], report["launches"]) == ("error", "error", 3)
    for key, test, line in ("known", "test_old", 9), ("findings", "test_new", 11):
        (finding,) = report[key]
        assert finding["test"] == f"test_user.py::{test}[dav-2201]"
        assert (finding["kernel"], finding["target"]) == ("fill", "dav-2201")
        assert [finding["locations"][0][part] for part in ("file", "line")] == [
            "test_user.py",
            line,
        ]


def test_a_baseline_tells_a_division_from_a_comment(run):
    suite = KERNELS.replace("out + tl", "out + OFFSET // 2 + tl") + OLD
    run(suite, "--hivm-write-baseline=known.json")
    commented = suite.replace("tl.int32))", "tl.int32))  # Why.")
    run(commented, "--hivm-baseline=known.json").assert_outcomes(passed=2)
    edited = suite.replace("// 2", "// 16")
    run(edited, "--hivm-baseline=known.json").assert_outcomes(passed=1, failed=1)


def test_workers_cannot_share_an_entry_of_the_baseline(run):
    alike = KERNELS.replace("out + OFFSET + ", "out + ")
    run(alike + OLD, "--hivm-write-baseline=known.json")
    suite = alike + "".join(
        f"\n@pytest.mark.xdist_group('{group}'){test}" for group, test in enumerate([OLD, NEW])
    )
    result = run(suite, "--hivm-baseline=known.json", "-n2", "--dist=loadgroup")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*the baseline knows fewer findings*"])


@pytest.mark.parametrize(
    ("start", "flag"),
    [
        ("def test(): assert 0", "-x"),
        ("", "--setup-plan"),
        ("import absent", "-n1"),
        ("import os\ndef test(): os._exit(1)", "-n1"),
    ],
    ids=["stopped", "planned", "not collected", "worker died"],
)
def test_a_run_that_is_cut_short_leaves_the_baseline(run, start, flag):
    result = run(start + KERNELS + OLD, flag, "--hivm-write-baseline=known.json")
    result.stdout.fnmatch_lines(["error: no file was written, because the run did not go through*"])
    assert not Path("known.json").exists()


def test_a_listing_writes_and_requires_nothing(run):
    result = run(KERNELS, "--fixtures", "--hivm-write-baseline=known.json", "--hivm-require-launch")
    assert result.ret == pytest.ExitCode.OK and not Path("known.json").exists()


def test_sarif(run, root):
    run(KERNELS + OLD + OLD.replace("old", "again"), "--hivm-sarif=r.sarif", "-n2")
    reader = [sys.executable, root / "test/Driver/Inputs/sarif.py", "r.sarif"]
    lines = subprocess.check_output(reader, text=True).splitlines()
    (result,) = (line for line in lines if line.startswith("error"))
    assert result.startswith("error race - 0 %SRCROOT% test_user.py:7:")


def test_keep_going(run):
    suite = KERNELS + "\ndef test_both():\n    launch(2); launch(2, 8); print('the end')\n"
    result = run(suite, "--hivm-keep-going")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*test_user.py:7:*race*", "*test_user.py:9:*race*", "the end"])


GOING_ON = """
import multiprocessing, unittest

@pytest.mark.xfail(strict=True, raises=hivm.SyncError)
def test_expected():
    launch(2)

def test_forked():
    (child := multiprocessing.get_context("fork").Process(target=launch, args=[2])).start()
    child.join()
    assert child.exitcode == 1

class TestOwnFailure(unittest.TestCase):
    def test(self):
        launch(2)
        self.fail("wrong " + "numbers")
"""


def test_keep_going_loses_no_failure_and_makes_none(run):
    result = run(KERNELS + GOING_ON, "--hivm-keep-going")
    result.assert_outcomes(passed=2, xfailed=1, failed=1)
    result.stdout.fnmatch_lines(["*AssertionError: wrong numbers", "*test_user.py:7:*race*"])


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_launch_outside_any_test(run, pytester, workers):
    ending = "def pytest_sessionfinish():\n    if user := sys.modules.get('test_user'):\n"
    pytester.makeconftest(f"import sys\n{ending}        user.launch(2, 8)")
    result = run(KERNELS + "launch(2)", "--hivm-keep-going", workers)
    result.assert_outcomes(passed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(
        ["kernels: 1; launches: 1 clean, 2 error", *["error: outside any test: SyncError*"] * 2]
    )


def test_a_stray_store_is_a_finding_like_any_other(run):
    suite = KERNELS + "\ndef test_view(): fill[(1,)](np.ones(16, np.int32)[::2], OFFSET=0)"
    result = run(suite, "--hivm-werror")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["  warning: overrun at *test_user.py:5:1"])
    run(suite, "--hivm-write-baseline=known.json")
    run(suite, "--hivm-werror", "--hivm-baseline=known.json").assert_outcomes(passed=2, warnings=0)


@pytest.mark.parametrize(
    ("flags", "outcomes"),
    [
        (["--hivm-warn=race"], {"passed": 2, "warnings": 1}),
        (["--hivm-ignore=race,overlap"], {"passed": 2, "warnings": 0}),
        (["--hivm-warn=all", "--hivm-error=race"], {"passed": 1, "failed": 1}),
    ],
)
def test_switches(run, flags, outcomes):
    run(KERNELS + OLD, *flags).assert_outcomes(**outcomes)


def test_a_test_may_expect_findings(run):
    suite = KERNELS + (
        "\n@pytest.mark.hivm_expects_findings\ndef test_fault():\n"
        "    with pytest.raises(hivm.SyncError): launch(2)\n"
    )
    result = run(suite, "--hivm-write-baseline=known.json", "--hivm-keep-going")
    result.assert_outcomes(passed=2)
    assert json.loads(Path("known.json").read_text())["findings"] == []


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_require_launch(run, workers):
    idle = run("def test(): pass", workers)
    assert idle.ret == pytest.ExitCode.OK
    idle.stdout.fnmatch_lines(["warning: no kernel was launched*"])
    required = run("def test(): pass", "--hivm-require-launch", workers)
    assert required.ret == pytest.ExitCode.TESTS_FAILED
    required.stdout.fnmatch_lines(["error: no kernel was launched*"])
    busy = run(KERNELS, "--hivm-require-launch", workers)
    assert busy.ret == pytest.ExitCode.OK
    busy.stdout.no_fnmatch_line("*no kernel was launched*")


def test_a_target_without_a_launch_is_named(run):
    suite = KERNELS.replace(
        "def test_clean():",
        "@pytest.mark.parametrize('_', [pytest.param(0, marks=pytest.mark.hivm_target"
        "('Ascend910B1'))])\ndef test_clean(_):",
    )
    result = run(suite, "--hivm-target=dav-3510")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["warning: no kernel was launched on dav-3510"])
    result.stdout.no_fnmatch_line("*launched on dav-2201")


def test_wrong_usage(run):
    run("", "--hivm-warn=races").stderr.fnmatch_lines(["*there is no kind of finding 'races'*"])
    run("", "--hivm-baseline=absent").stderr.fnmatch_lines(["*cannot read the baseline 'absent'*"])
    run("", "--hivm-sarif=f", target=()).stderr.fnmatch_lines(["*--hivm-sarif needs --hivm-target"])
    result = run(KERNELS, "--hivm-json=absent/r.json")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["error: cannot write 'absent/r.json'*"])


MARKED = "import pytest\n" + "".join(
    f"@pytest.mark.{marker}\ndef test_{index}(): pass\n"
    for index, marker in enumerate(
        [
            "hivm_target('dav2201')",
            "hivm_target(['dav-2201'])",
            "hivm_target",
            "hivm_targets('dav-3510')",
            "hivm_target('dav-2201', 'dav-3510')",
            "hivm_target('Ascend910B4')",
            "hivm_slow",
        ]
    )
)


def test_a_mistyped_marker_is_an_error(run):
    result = run(MARKED)
    result.assert_outcomes(errors=4, passed=2, skipped=1)
    result.stdout.fnmatch_lines(
        [
            "@pytest.mark.hivm_target: unknown target 'dav2201'*",
            *["@pytest.mark.hivm_target: it takes the names of targets*"] * 2,
            "@pytest.mark.hivm_targets: there is no such marker; did you mean hivm_target?",
        ]
    )


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [([], "1 failed"), (["--hivm-target=dav-3510", "--hivm-warn=all"], "2 passed")],
)
def test_pytest_6_with_old_pluggy(run, pytester, monkeypatch, root, flags, outcome):
    old = Path(sys.prefix, "old-pytest")
    monkeypatch.setenv("PYTHONPATH", f"{old}:{root / 'build/python'}")
    pytester.makepyfile(test_user=KERNELS + OLD)
    result = pytester.runpytest_subprocess("-pno_triton", "-phivm.pytest_plugin", *flags)
    result.stdout.fnmatch_lines(["*pytest-6.*pluggy-0.*", f"*{outcome}*"])

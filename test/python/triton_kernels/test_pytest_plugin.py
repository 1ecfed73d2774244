"""A user's test suite under `--hivm-target`."""

import pytest

pytestmark = pytest.mark.hivm_target("dav-2201")

SUITE = """
import numpy as np, pytest, triton, triton.language as tl

@triton.jit
def fill(out):
    tl.store(out + tl.arange(0, 8), tl.program_id(0))

@pytest.mark.parametrize("programs", [1, 2])
def test_fill(programs):
    fill[(programs,)](np.zeros(8, np.int32))

@pytest.mark.hivm_target("dav-3510")
def test_marker(hivm_target):
    assert triton.runtime.driver.active.get_current_target().arch == "Ascend910_9589"
"""


@pytest.fixture
def run(pytester, monkeypatch, root):
    monkeypatch.setenv("PYTHONPATH", str(root / "build" / "python"))
    return lambda *flags: pytester.runpytest_subprocess("-p", "hivm.pytest_plugin", *flags)


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_each_target_runs_and_is_summed_up(pytester, run, workers):
    pytester.makepyfile(test_user=SUITE)
    result = run("--hivm-target", "dav-2201", "--hivm-target", "dav-3510", workers)
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(
        [
            "*= hivm-sync =*",
            "fill on dav-2201: 1 clean, 1 error",
            "  error: race at *test_user.py:5:*",
            "fill on dav-3510: 1 clean, 1 error",
            "  error: race at *test_user.py:5:*",
            "kernels: 1; launches: 2 clean, 2 error",
        ],
        consecutive=True,
    )


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_conftest_may_autotune_and_set_the_timeout(pytester, run, workers):
    pytester.makeconftest(
        """
        import hivm.triton, triton

        hivm.triton.install(compile_timeout=600)

        @triton.autotune([triton.Config({})], key=[])
        @triton.jit
        def nothing():
            pass
        """
    )
    pytester.makepyfile(
        """
        from hivm.triton._backend import Backend

        def test(hivm_target):
            assert (hivm_target, Backend.timeout) == ("dav-3510", 600)
        """
    )
    run("--hivm-target", "dav-3510", workers).assert_outcomes(passed=1)


def test_it_does_nothing_unless_asked(pytester, run):
    pytester.makepyfile("import sys\ndef test(): assert 'triton' not in sys.modules")
    result = run()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= hivm-sync =*")


def test_an_unknown_target(run):
    run("--hivm-target=dav-9").stderr.fnmatch_lines(["*--hivm-target: unknown target 'dav-9'*"])


def test_compare_outlasts_a_test_that_installs(pytester, run):
    pytester.makepyfile(
        test_user="""
        import hivm.triton, numpy as np, triton, triton.language as tl

        @triton.jit
        def swap(a, turns):
            x, y = tl.load(a + tl.arange(0, 64)), tl.load(a + tl.arange(64, 128))
            for _ in range(turns):
                x, y = y, x
            tl.store(a + tl.arange(0, 64), x)

        def test_swap():
            hivm.triton.install("dav-3510")
            swap[(1,)](np.arange(128, dtype=np.float32), 2)
        """
    )
    result = run("--hivm-target=dav-2201", "--hivm-compare")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["  error: miscompile at *test_user.py:8:*"])

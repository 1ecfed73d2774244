"""`hivm-fuzz` and `hivm-reduce`, as commands and in their parts."""

import json
import os
import subprocess
import sys
import time

import pytest

from hivm._fuzz import fuzz, generator, reduce
from hivm._fuzz.running import Processes

pytestmark = pytest.mark.hivm_target("dav-2201")

SCRIPT = """\
import hivm.triton, numpy as np, triton, triton.language as tl

@triton.jit
def kernel(x, out):
    at = tl.arange(0, 8)
    if tl.program_id(0) < 5:
        tl.store(out + at, tl.abs(tl.program_id(0)))
    tl.load(x + at)

hivm.triton.install("dav-2201")
kernel[(%d,)](np.zeros(8, np.int32), np.zeros(8, np.int32))
"""


@pytest.fixture
def command(root, tmp_path):
    def run(name, *flags):
        program = [sys.executable, root / "build" / "bin" / name, *flags]
        return subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_kernels_follow_from_their_seeds():
    scripts = [generator.trials(seed, "dav-2201", "dav-2201", 1)[0].script for seed in range(30)]
    assert generator.trials(7, "dav-2201", "dav-2201", 1)[0].script == scripts[7]
    assert len(set(scripts)) == 30
    for feature in (
        "tl.dot",
        "tl.sum",
        "r < rows",
        "stride + c",
        "        for ",
        "else:",
        "=False",
    ):
        assert any(feature in script for script in scripts), feature


def test_a_run_resumes_and_groups(command, tmp_path):
    earlier = {"seed": 1, "target": "dav-2201", "outcomes": ["clean", "miscompile: some-pass"]}
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.jsonl").write_text(json.dumps(earlier) + '\n{"seed": 0, "tar')
    done = command("hivm-fuzz", "-oout", "--target=dav-2201", "--kernels=2", "--launches=2")
    assert done.returncode == 1 and "1 on dav-2201  miscompile: some-pass" in done.stdout
    assert done.stdout.endswith("2 kernels: 3 clean, 1 miscompile\n")
    assert len((tmp_path / "out" / "results.jsonl").read_text().splitlines()) == 2


def test_the_oracle_checks_compare(monkeypatch, tmp_path):
    (trial,) = generator.trials(0, "dav-2201", "dav-2201", 1)
    trial.expected[0] += 1
    monkeypatch.setattr(generator, "trials", lambda *_: [trial])
    assert fuzz._judge(fuzz._Job(0, "dav-2201", 1), tmp_path) == ["ours: wrong numbers in silence"]


def test_a_crash_or_a_hang_is_a_result():
    def work(job, scratch):
        return {"crash": lambda: os._exit(1), "hang": lambda: time.sleep(600)}.get(job, str)()

    results = dict(Processes(2, seconds=600).map(work, ["crash", "fine"]))
    results |= Processes(1, seconds=0).map(work, ["hang"])
    assert (results["crash"].kind, results["hang"].kind, results["fine"]) == ("crash", "hang", "")


def test_shrinking_keeps_what_matters():
    def first_failing(scripts):
        return next((each for each in scripts if "tl.abs" in each), None)

    *_, smallest = reduce.shrink(SCRIPT % 2, first_failing)
    assert "tl.abs" in smallest and not any(gone in smallest for gone in ("if", "tl.load", "+"))


def test_a_race_is_reduced(command, tmp_path):
    (tmp_path / "race.py").write_text(SCRIPT % 2)
    done = command("hivm-reduce", "race.py", "-j1")
    assert done.returncode == 0 and "still gives error: race of the kernel" in done.stdout
    reduced = (tmp_path / "race.reduced.py").read_text()
    assert "tl.store" in reduced and not any(gone in reduced for gone in ("if", "tl.load", "abs"))


def test_a_script_that_does_not_fail_is_refused(command, tmp_path):
    (tmp_path / "fine.py").write_text(SCRIPT % 1)
    done = command("hivm-reduce", "fine.py")
    assert done.returncode == 2 and "no launch or compile of fine.py fails (clean)" in done.stderr
    assert not (tmp_path / "fine.reduced.py").exists()

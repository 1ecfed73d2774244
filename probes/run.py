#!/usr/bin/env python3
"""Builds the probes with the `bisheng` on PATH, runs them, and sets each beside the model's answer.

It needs nothing else of this project.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
HANGS = {"deadlock", "double-set"}
WARNING = """\
Some probes hang a core on purpose. The card may then need a reset, which ends every job on it.
Those that the model expects to hang run last, and --no-hangs leaves them out."""


class Case(NamedTuple):
    file: Path
    number: int
    #: "clean", or the kind of the finding that hivm-cc finds.
    model: str
    question: str


class Result(NamedTuple):
    seen: str
    meaning: str
    is_failure: bool = False


def cases_for(chip: str) -> list[Case]:
    cases = []
    for file in sorted(HERE.glob("*.asc")):
        text = file.read_text()
        if chip in text.splitlines()[0].split():
            found = re.findall(r"^// case (\S+): (.*)", text, re.MULTILINE)
            cases += [Case(file, number, *each) for number, each in enumerate(found)]
    return sorted(cases, key=lambda case: case.model in HANGS)


def build(file: Path, chip: str, folder: Path) -> bool:
    command = ["bisheng", str(file), "-o", str(folder / file.stem), f"--npu-arch={chip}"]
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def judge_card(case: Case, seen: str) -> Result:
    if case.model == "clean":
        is_wrong = seen != "right"
        return Result(seen, "the model is wrong" if is_wrong else "agrees", is_wrong)
    return Result(seen, "the fault did not show" if seen == "right" else "agrees")


def run(case: Case, folder: Path, seconds: float) -> Result:
    # Only a program from hivm-cc writes this.
    report = folder / f"{case.file.stem}.{case.number}.json"
    process = subprocess.Popen(
        [str(folder / case.file.stem), str(case.number)],
        cwd=folder,
        env=dict(os.environ, HIVM_OPTIONS=f"--json={report.name}"),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    try:
        output = process.communicate(timeout=seconds)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        # A process that is stuck in the driver may never end, so nothing waits for it.
        process.kill()
        return judge_card(case, "hangs")

    if report.exists():
        fields = json.loads(report.read_text())
        worst = min(fields["findings"], key=lambda each: each["severity"], default=None)
        seen = worst["kind"] if worst else fields["verdict"]
        is_stale = seen != case.model or (seen == "clean" and "wrong in 0 " not in output)
        return Result(seen, "the table is out of date" if is_stale else "not a card", is_stale)
    if count := re.search(r"probe: (wrong in (\d+) of \d+)", output):
        return judge_card(case, count[1] if int(count[2]) else "right")
    if error := re.search(r"probe: the kernel ends with (error \d+)", output):
        return judge_card(case, error[1])
    print(output, end="", file=sys.stderr)
    return Result("does not run", "no answer", is_failure=True)


def print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]  # noqa: B905 (Python 3.8 runs this)
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--npu-arch", required=True, choices=["dav-2201", "dav-3510"])
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each (default: 60)")
    parser.add_argument("--no-hangs", action="store_true", help="skip those that should hang")
    parser.add_argument("--yes", action="store_true", help="do not ask before running them")
    options = parser.parse_args()
    if not shutil.which("bisheng"):
        parser.error('there is no bisheng on PATH: source set_env.sh, or eval "$(hivm-cc --env)"')
    print(WARNING, file=sys.stderr)
    if not options.yes:
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return 2

    cases = cases_for(options.npu_arch)
    cases = [case for case in cases if not (options.no_hangs and case.model in HANGS)]
    rows: list[tuple[str, ...]] = [("probe", "case", "model", "seen", "meaning")]
    has_failure = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = dict.fromkeys(case.file for case in cases)
        built = {file for file in files if build(file, options.npu_arch, folder)}
        for case in cases:
            result = Result("does not build", "no answer", is_failure=True)
            if case.file in built:
                result = run(case, folder, options.timeout)
            rows.append((case.file.stem, case.question, case.model, result.seen, result.meaning))
            has_failure |= result.is_failure
    print_table(rows)
    return int(has_failure)


if __name__ == "__main__":
    sys.exit(main())

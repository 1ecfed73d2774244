"""Sends random Triton kernels through the vendor's compiler, and groups the failures by cause."""

import argparse
import json
import os
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hivm import _vendor
from hivm._fuzz import generator
from hivm._fuzz.running import Outcome, Processes, define, positive, run
from hivm._launch import Target

#: Where the oracle and `compare` disagree.
_SILENT, _FALSE = "ours: wrong numbers in silence", "ours: a false miscompile"
_SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True)
class _Job:
    seed: int
    target: str
    launches: int

    def trials(self) -> list[generator.Trial]:
        arch = Target.named(self.target).arch
        return generator.trials(self.seed, self.target, arch, self.launches)


def _judge(job: _Job, scratch: Path) -> list[str]:
    """The outcome of each launch. A kernel that does not compile has only one."""
    outcomes: list[str] = []
    trials = job.trials()
    scope = define(trials[0].script, scratch / "kernel.py")
    for trial in trials:
        outcome = run(trial.launch if outcomes else trial.script, scope)
        is_right = np.array_equal(scope["out"], trial.expected)
        disputes = {("clean", False): _SILENT, ("miscompile", True): _FALSE}
        outcomes.append(disputes.get((outcome.kind, is_right), str(outcome)))
        if outcome.kind in ("refused", "crash", "hang", "broken"):
            break
    return outcomes


class _Journal:
    """A line for each kernel and target that is done, and a script for each failure."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "results.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        # A run that was killed may have left half a line.
        whole, _, rest = self.path.read_bytes().rpartition(b"\n")
        os.truncate(self.path, self.path.stat().st_size - len(rest))
        self.done: dict[tuple[int, str], list[str]] = {}
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                record = json.loads(line)
                self.done[record["seed"], record["target"]] = list(record["outcomes"])
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"{self.path}:{number}: this is no result of hivm-fuzz") from None

    def script(self, seed: int, target: str, outcome: str) -> Path:
        return self.folder / re.sub(r"\W+", "-", outcome).strip("-") / f"{seed}-{target}.py"

    def add(self, job: _Job, outcomes: list[str]) -> None:
        if failures := {each: outcomes.index(each) for each in outcomes if each != "clean"}:
            trials = job.trials()
            for outcome, launch in failures.items():
                path = self.script(job.seed, job.target, outcome)
                path.parent.mkdir(exist_ok=True)
                path.write_text(trials[launch].script, encoding="utf-8")
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(dict(seed=job.seed, target=job.target, outcomes=outcomes)), file=file)
        self.done[job.seed, job.target] = outcomes

    def tally(self, jobs: Sequence[_Job]) -> Counter[str]:
        done = (self.done.get((job.seed, job.target), []) for job in jobs)
        return Counter(outcome.partition(":")[0] for outcomes in done for outcome in outcomes)

    def print_groups(self, jobs: Sequence[_Job]) -> None:
        groups = defaultdict(list)
        for job in jobs:
            for outcome in set(self.done.get((job.seed, job.target), [])) - {"clean"}:
                groups[outcome, job.target].append(self.script(job.seed, job.target, outcome))
        for (outcome, target), scripts in sorted(groups.items()):
            shortest = min(scripts, key=lambda path: path.stat().st_size if path.exists() else 1e9)
            print(f"{len(scripts):5} on {target}  {outcome}\n{'':19}{shortest}")


def _spell(tally: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in tally.most_common()) or "no launch"


def _parse(arguments: Sequence[str] | None) -> Any:
    parser = argparse.ArgumentParser("hivm-fuzz", description=__doc__)
    add = parser.add_argument
    add("-o", "--out", type=Path, default="hivm-fuzz", help="the folder of results, to resume from")
    add("--target", action="append", help="a chip or a part; may be repeated (default: both chips)")
    add("--seed", type=int, default=0, help="of the first kernel (default: 0)")
    add("--kernels", type=positive, default=100, help="how many seeds to try (default: 100)")
    add("--launches", type=positive, default=5, help="of each kernel on each target (default: 5)")
    add("-j", "--jobs", type=positive, help="processes (default: one for each core)")
    add("--timeout", type=positive, default=120, help="seconds for each kernel (default: 120)")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        targets = list(dict.fromkeys(options.target or _vendor.BUILDS))
        for name in targets:
            Target.named(name)
        processes = Processes(options.jobs, options.timeout)
        journal = _Journal(options.out)
    except (ValueError, OSError, ImportError) as error:
        print(f"hivm-fuzz: error: {error}", file=sys.stderr)
        return 2
    seeds = range(options.seed, options.seed + options.kernels)
    jobs = [_Job(seed, target, options.launches) for seed in seeds for target in targets]
    waiting = [job for job in jobs if (job.seed, job.target) not in journal.done]
    on_terminal, shown, status = sys.stderr.isatty(), time.monotonic(), 0
    try:
        results = processes.map(_judge, waiting)
        for done, (job, result) in enumerate(results, len(jobs) - len(waiting) + 1):
            journal.add(job, [str(result)] if isinstance(result, Outcome) else result)
            if (
                on_terminal
                or done == len(jobs)
                or time.monotonic() > shown + _SECONDS_BETWEEN_LINES
            ):
                shown, line = (
                    time.monotonic(),
                    f"{done} of {len(jobs)}: {_spell(journal.tally(jobs))}",
                )
                print(
                    f"\r\033[K{line}" if on_terminal else line,
                    end="\n" * (not on_terminal),
                    file=sys.stderr,
                )
    except KeyboardInterrupt:
        status = 130
    print(end="\r\033[K" * on_terminal, file=sys.stderr, flush=True)
    journal.print_groups(jobs)
    tally = journal.tally(jobs)
    kernels = len({job.seed for job in jobs if (job.seed, job.target) in journal.done})
    print(f"{kernels} kernels: {_spell(tally)}")
    return status or int(bool(tally.keys() - {"clean", "refused"}))

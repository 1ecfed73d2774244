"""Runs scripts that launch kernels, each in a process that may crash or hang."""

import contextlib
import multiprocessing
import multiprocessing.connection
import os
import re
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar
from unittest import mock

import hivm.triton
from hivm._errors import IncompleteError, SyncError

Job = TypeVar("Job")
Result = TypeVar("Result")

_WARM_UP = """\
import triton, triton.language as tl
@triton.jit
def kernel(x):
    tl.store(x, 0.0)
kernel.warmup(tl.float32, grid=(1,))
"""


@dataclass(frozen=True)
class Outcome:
    kind: Literal[
        "clean", "miscompile", "error", "incomplete", "refused", "crash", "hang", "broken"
    ]
    #: What tells this fault from others, without the numbers and names of one kernel.
    cause: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.cause}" if self.cause else self.kind


def positive(text: str) -> int:
    """For argparse, which puts this name in its message."""
    if int(text) < 1:
        raise ValueError
    return int(text)


def _in_general(text: str) -> str:
    text = re.sub(
        r"^.*error: |^.*(?=Assertion)|loc\(.*\):|\S*/\S*|: '(memref|tensor)<.*", "", text.strip()
    )
    return re.sub(r"\d+", "N", text).strip()[:100]


def _outcome_of(error: Exception) -> Outcome:
    if isinstance(error, IncompleteError):
        stop = next(each for each in error.report.findings if each.kind == "incomplete")
        return Outcome("incomplete", _in_general(stop.message))
    if isinstance(error, SyncError):
        if "miscompile" in error.report.kinds:
            return Outcome("miscompile", error.first_wrong_pass or "no pass is known")
        first = next(each for each in error.report.findings if each.severity == "error")
        what = " ".join(
            re.findall(r"\b(?:MTE\d|FIX|[SVM]|ub|cbuf|cc)\b", first.message.split("(")[0])
        )
        return Outcome(
            "error", f"{first.kind} of the {error.fault or 'unknown party'} {what}".strip()
        )
    if not type(error).__module__.startswith("triton"):
        return Outcome("broken", f"{type(error).__name__}: {error}")
    while isinstance(error.__cause__, Exception):
        error = error.__cause__
    said = getattr(error, "stderr", None) or getattr(error, "error_message", None) or str(error)
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    if "did not finish" in text:
        return Outcome("hang", "the vendor's compiler")
    lines = [
        line
        for line in text.splitlines()
        if re.search(r"error: |Assertion|LLVM ERROR|compiler stopped: (?!Aborted)", line)
    ]
    has_crashed = bool(re.search("compiler stopped|Assertion|Stack dump|died with", text))
    cause = _in_general(lines[0] if lines else f"{type(error).__name__} {text}".splitlines()[0])
    return Outcome("crash" if has_crashed else "refused", cause)


def define(text: str, path: Path) -> dict[str, Any]:
    """The variables with which a script starts. Triton wants a kernel's text in a file."""
    path.write_text(text, encoding="utf-8")
    return {"__name__": "__main__", "__file__": str(path)}


def run(text: str, scope: dict[str, Any]) -> Outcome:
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            exec(compile(text, scope["__file__"], "exec"), scope)
        except Exception as error:
            return _outcome_of(error)
    for warning in heard:
        if reason := str(warning.message).partition("was not compared with its source: ")[2]:
            return Outcome("incomplete", _in_general(reason))
    return Outcome("clean")


class Processes:
    """Forks for each job, from a process in which Triton is loaded and has started no thread."""

    def __init__(self, count: int | None, seconds: float) -> None:
        self.count, self.seconds = count or len(os.sched_getaffinity(0)), seconds
        hivm.triton.install()
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
            os.environ["TRITON_CACHE_DIR"] = folder
            run(_WARM_UP, define(_WARM_UP, Path(folder, "warm_up.py")))

    def map(
        self, work: Callable[[Job, Path], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | Outcome]]:
        """`work` also gets a scratch folder. If its process dies, the result is an outcome."""
        context, waiting = multiprocessing.get_context("fork"), iter(jobs)
        running: dict[Any, tuple[Job, Any, float, tempfile.TemporaryDirectory[str]]] = {}

        def end(pipe: Any) -> Job:
            job, process, _, scratch = running.pop(pipe)
            # The group has the compilers that it started.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.join()
            pipe.close()
            scratch.cleanup()
            return job

        # The jobs' processes are in groups of their own, so only we can end them.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            while True:
                for _, job in zip(range(self.count - len(running)), waiting, strict=False):
                    pipe, other_end = context.Pipe(duplex=False)
                    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                    process = context.Process(
                        target=_live, args=(work, job, scratch.name, other_end)
                    )
                    process.start()
                    other_end.close()
                    running[pipe] = job, process, time.monotonic() + self.seconds, scratch
                if not running:
                    return
                ready = multiprocessing.connection.wait(running, timeout=1)
                for pipe, (_, _, deadline, _) in list(running.items()):
                    if pipe in ready:
                        try:
                            result = pipe.recv()
                        except EOFError:
                            result = Outcome("crash", "the process of the launch")
                        yield end(pipe), result
                    elif time.monotonic() > deadline:
                        yield end(pipe), Outcome("hang", "the compile or the launch")
        finally:
            signal.signal(signal.SIGTERM, usual)
            for pipe in list(running):
                end(pipe)


def _live(work: Callable[[Any, Path], Any], job: Any, scratch: str, pipe: Any) -> None:
    os.setpgid(0, 0)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TRITON_CACHE_DIR"] = scratch
    quiet = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.__stdout__, sys.__stderr__):
        os.dup2(quiet, stream.fileno() if stream else quiet)
    from hivm.triton._advice import Adviser

    Adviser.helps_further = False
    pipe.send(work(job, Path(scratch)))

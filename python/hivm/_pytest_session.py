"""A pytest session with `--hivm-target`: chooses each test's target, and gathers its launches."""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pytest

import hivm.triton
from hivm import _generators, _hivm, _launch, _vendor
from hivm._errors import SyncError
from hivm._report import Report


class _Record(NamedTuple):
    """A launch, as plain data that pytest-xdist can send."""

    test: str
    kernel: str
    target: str
    #: As JSON.
    report: str
    #: What the process that launched it made of it; None if the test expects findings.
    outcome: str | None


@dataclass
class _Happened:
    """Launches that nobody has been told of yet, and the errors that they did not raise."""

    records: list[_Record] = field(default_factory=list)
    errors: list[SyncError] = field(default_factory=list)

    def error_texts(self) -> list[str]:
        return list(dict.fromkeys(f"{type(error).__name__}: {error}" for error in self.errors))

    def raise_first(self) -> None:
        raise self.errors[0]


def _open_ledger(config: pytest.Config, given: argparse.Namespace) -> _hivm.Ledger:
    options = _hivm.ReportOptions()
    for name in "ignore warn error werror baseline write_baseline json sarif".split():
        setattr(options, name, getattr(given, f"hivm_{name}"))
    options.source_root = given.hivm_source_root or str(config.rootpath)
    return _hivm.Ledger(options)


class Session:
    """Under pytest-xdist each worker judges its own launches, and the controller sums them up."""

    def __init__(self, config: pytest.Config, options: argparse.Namespace) -> None:
        self.config, self.options = config, options
        try:
            self.judge = _open_ledger(config, options)
            self.summary = _Summary(_open_ledger(config, options))
        except ValueError as error:
            raise pytest.UsageError(f"hivm-sync: {error}") from error
        self.has_triton = any(importlib.metadata.distributions(name="triton-ascend"))
        self.compile_timeout, self.compares = _vendor.TIMEOUT, False
        try:
            self.targets = {name: _launch.Target.named(name) for name in options.hivm_target}
            self._select(options.hivm_target[0])
            self.generators = _generators.install_present()
        except (ImportError, ValueError) as error:
            raise pytest.UsageError(f"--hivm-target: {error}") from error

        self.test: pytest.Item | None = None
        self.in_test, self.outside_tests = _Happened(), _Happened()
        self.complaints: list[str] = []
        self.runs_tests = self.has_lost_tests = False
        self.process = os.getpid()
        self.earlier_policy, _launch.policy = _launch.policy, self
        _launch.always_compares = options.hivm_compare

    def pytest_unconfigure(self) -> None:
        _launch.policy, _launch.always_compares = self.earlier_policy, False

    # The targets of a test.

    def _select(self, target: str) -> None:
        self.current = target
        if self.has_triton:
            hivm.triton.install(target, compile_timeout=self.compile_timeout, compare=self.compares)
        _launch.target = self.targets[target]

    def pytest_collection_finish(self) -> None:
        """A conftest.py may have called `install` for a longer timeout, or to compare."""
        if self.has_triton:
            from hivm.triton._backend import Backend

            self.compile_timeout, self.compares = Backend.timeout, _launch.compares

    @pytest.fixture(autouse=True)
    def hivm_target(self) -> str:
        """The target of this run of the test, as the command line spells it."""
        return self.current

    def _allowed(self, node: pytest.Item) -> list[str]:
        marker = node.get_closest_marker("hivm_target")
        return [
            name
            for name, target in self.targets.items()
            if not marker or any(each in marker.args for each in (name, target.arch, target.part))
        ]

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.parametrize("hivm_target", self._allowed(metafunc.definition), indirect=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.test = item
        allowed = self._allowed(item)
        if not allowed:
            pytest.skip("no --hivm-target is among the targets of its marker")
        # pytest cannot parametrise a unittest.TestCase, which therefore gets the first target.
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        target = parameters.get("hivm_target", allowed[0])
        # The marker of a `pytest.param`, or one that a hook adds, comes after the parametrising.
        if target not in allowed:
            pytest.skip(f"{target} is not among the targets of its marker")
        self._select(target)

    def pytest_runtest_logfinish(self) -> None:
        self.test = None

    # The policy for its launches.

    def _expects_findings(self) -> bool:
        return bool(self.test and self.test.get_closest_marker("hivm_expects_findings"))

    @property
    def _happened(self) -> _Happened:
        return self.in_test if self.test else self.outside_tests

    def review(self, kernel: str, target: str, report: Report) -> Report:
        test = self.test.nodeid if self.test else ""
        launch = test, kernel, target, json.dumps(report._fields)
        if self._expects_findings():
            self._happened.records.append(_Record(*launch, None))
            return report
        ruling = report._entered(self.judge, kernel, target, test) if report.findings else report
        self._happened.records.append(_Record(*launch, ruling.outcome))
        # The launch's own text can quote IR that is in no file.
        is_unchanged = (ruling.findings, ruling.outcome) == (report.findings, report.outcome)
        return report if is_unchanged else ruling

    def defers(self, error: SyncError) -> bool:
        # A process that a test has forked would take the error to its grave.
        is_forked = os.getpid() != self.process
        if not self.options.hivm_keep_going or self._expects_findings() or is_forked:
            return False
        self._happened.errors.append(error)
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Any:
        happened, self.in_test = self.in_test, _Happened()
        # A failure in the setup would keep the test from going on.
        if call.when == "setup" and not call.excinfo:
            self.in_test.errors, happened.errors = happened.errors, []
        # As if the test had raised it at its end, so that `xfail` can expect it.
        raises_now = bool(happened.errors and not call.excinfo)
        if raises_now:
            call.excinfo = type(call).from_call(happened.raise_first, call.when).excinfo
        raised = call.excinfo

        report = (yield).get_result()
        report.hivm_launches = list(map(tuple, happened.records))
        if not happened.errors:
            return
        text = "\n\n".join(happened.error_texts())
        # The plug-in for unittest puts a test's own failure in the place of ours.
        has_own_failure = report.failed and not (raises_now and call.excinfo is raised)
        if has_own_failure or hasattr(report, "wasxfail"):
            report.sections.append(("hivm-sync", text))
        else:
            report.outcome, report.longrepr = "failed", text

    # The whole run.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        """A session that only lists something, such as `--fixtures`, never gets here."""
        self.runs_tests = not self.config.option.collectonly

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.has_lost_tests |= report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(self.config, "workerinput"):
            self.summary.records += map(_Record._make, getattr(report, "hivm_launches", []))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self.has_lost_tests |= error is not None
        self._take(*getattr(node, "workeroutput", {}).pop("hivm", ([], [])))

    def _take(self, launches: list[tuple[Any, ...]], errors: list[str]) -> None:
        """What a process has launched that no test's report tells of."""
        self.summary.records += map(_Record._make, launches)
        self.complaints += [f"error: outside any test: {error}" for error in errors]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        rest = self.outside_tests
        rest.records += self.in_test.records
        rest.errors += self.in_test.errors
        untold = list(map(tuple, rest.records)), rest.error_texts()
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["hivm"] = untold
            return
        if not self.runs_tests:
            return
        self._take(*untold)
        self.complaints = list(dict.fromkeys(self.complaints + self.summary.add_up()))
        if not self.summary.records and self.options.hivm_require_launch:
            self.complaints.append("error: no kernel was launched, and --hivm-require-launch is on")
        try:
            if self.options.hivm_write_baseline and self._was_cut_short(session):
                raise OSError("no file was written, because the run did not go through its tests")
            self.summary.ledger.write()
        except OSError as error:
            self.complaints.append(f"error: {error}")
        if self.complaints and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _was_cut_short(self, session: pytest.Session) -> bool:
        """If so, a baseline would drop the findings of the tests that the run did not reach."""
        stopped = session.shouldstop or session.shouldfail or session.exitstatus > 1
        return bool(stopped or self.has_lost_tests or self.config.getoption("setuponly", False))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.runs_tests:
            return
        write = terminalreporter.write_line
        terminalreporter.section("hivm-sync")
        self.summary.print(terminalreporter)
        if not self.has_triton and not self.generators:
            write("triton-ascend is not installed: @triton.jit kernels need hivm-sync[triton]")
        if not self.summary.records and not self.options.hivm_require_launch:
            write("warning: no kernel was launched, so nothing was checked", yellow=True)
        reached = {record.target for record in self.summary.records}
        for name, target in self.targets.items():
            if reached and target.arch not in reached:
                write(f"warning: no kernel was launched on {name}", yellow=True)
        for complaint in self.complaints:
            write(complaint, red=True)


class _Summary:
    """The launches of all processes."""

    def __init__(self, ledger: _hivm.Ledger) -> None:
        self.ledger = ledger
        self.records: list[_Record] = []
        self.verdicts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.findings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add_up(self) -> list[str]:
        """Returns the errors that no test could see, since the baseline ran out between workers."""
        missed = []
        # Workers report in any order.
        for record in sorted(self.records, key=lambda record: record.test):
            ruling = Report._from_json(json.loads(record.report), "")
            if record.outcome is not None:
                ruling = ruling._entered(self.ledger, record.kernel, record.target, record.test)
            if record.outcome == "clean" != ruling.outcome:
                missed.append(f"error: {record.test} has a finding beyond the baseline\n{ruling}")
            is_excused = ruling.outcome == "clean" != ruling.verdict
            key = record.kernel, record.target
            self.verdicts[key]["passed" if is_excused else ruling.outcome] += 1
            self.findings[key].update(
                {f"{f.severity}: {f.kind} at {f.location}" for f in ruling.findings}
            )
        return list(dict.fromkeys(missed))

    def print(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        for key, verdicts in sorted(self.verdicts.items()):
            if self.findings[key] or terminalreporter.verbosity > 0:
                write(f"{key[0]} on {key[1]}: {_tally(verdicts)}", red="error" in verdicts)
            for finding, launches in sorted(self.findings[key].items()):
                write(f"  {finding}" + f" ({launches} launches)" * (launches > 1))
        total: Counter[str] = sum(self.verdicts.values(), Counter())
        kernels = len({kernel for kernel, _ in self.verdicts})
        write(f"kernels: {kernels}; launches: {_tally(total) or 'none'}")
        for remark in self.ledger.remarks():
            write(remark)


def _tally(verdicts: Counter[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))

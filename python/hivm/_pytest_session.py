"""A pytest session with `--hivm-target`: chooses each test's target, and gathers its launches."""

from __future__ import annotations

import argparse
import importlib.metadata
import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pytest

import hivm.triton
from hivm import _hivm, _launch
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


def _open_ledger(config: pytest.Config, given: argparse.Namespace) -> _hivm.Ledger:
    options = _hivm.ReportOptions()
    for name in "ignore warn error werror baseline write_baseline json sarif".split():
        setattr(options, name, getattr(given, f"hivm_{name}"))
    options.source_root = given.hivm_source_root or str(config.rootpath)
    return _hivm.Ledger(options)


def _enter(ledger: _hivm.Ledger, test: str, kernel: str, target: str, report: str) -> Report:
    fields, text = ledger.add(kernel, target, test, report)
    return Report._from_json(json.loads(fields), text)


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
        try:
            self.targets = {name: _launch.Target.named(name) for name in options.hivm_target}
            self._select(options.hivm_target[0])
        except (ImportError, ValueError) as error:
            raise pytest.UsageError(f"--hivm-target: {error}") from error

        self.test: pytest.Item | None = None
        #: What has happened since the last test report.
        self.records: list[_Record] = []
        self.deferred: list[SyncError] = []
        self.complaints: list[str] = []
        self.earlier_policy, _launch.policy = _launch.policy, self

    def pytest_unconfigure(self) -> None:
        _launch.policy = self.earlier_policy

    # The targets of a test.

    def _select(self, target: str) -> None:
        self.current = target
        if self.has_triton:
            hivm.triton.install(target)
        _launch.target = self.targets[target]

    @pytest.fixture(autouse=True)
    def hivm_target(self) -> str:
        """The target of this run of the test, as the command line spells it."""
        return self.current

    def _allowed(self, node: pytest.Item) -> list[str]:
        marker = node.get_closest_marker("hivm_target")
        return [
            name
            for name, target in self.targets.items()
            if not marker or name in marker.args or target.arch in marker.args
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
        self._select(parameters.get("hivm_target", allowed[0]))

    def pytest_runtest_logfinish(self) -> None:
        self.test = None

    # The policy for its launches.

    def _expects_findings(self) -> bool:
        return bool(self.test and self.test.get_closest_marker("hivm_expects_findings"))

    def review(self, kernel: str, target: str, report: Report) -> Report:
        launch = self.test.nodeid if self.test else "", kernel, target, json.dumps(report._fields)
        if self._expects_findings():
            self.records.append(_Record(*launch, None))
            return report
        ruling = _enter(self.judge, *launch) if report.findings else report
        self.records.append(_Record(*launch, ruling.outcome))
        # The launch's own text can quote IR that is in no file.
        is_unchanged = (ruling.findings, ruling.outcome) == (report.findings, report.outcome)
        return report if is_unchanged else ruling

    def defers(self, error: SyncError) -> bool:
        if not self.options.hivm_keep_going or self._expects_findings():
            return False
        self.deferred.append(error)
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Any:
        report = (yield).get_result()
        report.hivm_launches, self.records = list(map(tuple, self.records)), []
        # A failure in the setup would keep the test from going on.
        if not self.deferred or (call.when == "setup" and report.passed):
            return
        text = "\n\n".join(dict.fromkeys(f"{type(e).__name__}: {e}" for e in self.deferred))
        self.deferred = []
        if report.failed or hasattr(report, "wasxfail"):
            report.sections.append(("hivm-sync", text))
        else:
            report.outcome, report.longrepr = "failed", text

    # The whole run.

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(self.config, "workerinput"):
            self.summary.records += map(_Record._make, getattr(report, "hivm_launches", []))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workerinput") or self.config.option.collectonly:
            return
        self.summary.records += self.records
        self.complaints = [f"error: {error}" for error in self.deferred] + self.summary.add_up()
        if not self.summary.records and self.options.hivm_require_launch:
            self.complaints.append("error: no kernel was launched, and --hivm-require-launch is on")
        # A run that was cut short would drop the findings of the tests that it did not reach.
        was_cut_short = session.shouldstop or session.shouldfail or session.exitstatus > 1
        try:
            if self.options.hivm_write_baseline and was_cut_short:
                raise OSError("no file was written, because the run did not go through its tests")
            self.summary.ledger.write()
        except OSError as error:
            self.complaints.append(f"error: {error}")
        if self.complaints and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.config.option.collectonly:
            return
        write = terminalreporter.write_line
        terminalreporter.section("hivm-sync")
        self.summary.print(terminalreporter)
        if not self.has_triton:
            write("triton-ascend is not installed: @triton.jit kernels need hivm-sync[triton]")
        if not self.summary.records and not self.options.hivm_require_launch:
            write("warning: no kernel was launched, so nothing was checked", yellow=True)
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
            if record.outcome is None:
                ruling = Report._from_json(json.loads(record.report), "")
            else:
                ruling = _enter(self.ledger, *record[:-1])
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

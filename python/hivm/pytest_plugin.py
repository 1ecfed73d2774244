"""`pytest --hivm-target T` runs every test on each target, and sums up the findings by kernel."""

import importlib.metadata
from collections import Counter, defaultdict
from collections.abc import Generator
from typing import Any

import pytest

import hivm.triton
from hivm import _launch
from hivm._report import Report


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("hivm").addoption(
        "--hivm-target",
        action="append",
        default=[],
        metavar="TARGET",
        help="run kernels on the CPU, checked, for dav-2201, dav-3510 or a part; may be repeated",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import kernels, and `triton.autotune` needs a device when it decorates."""
    _start(early_config, early_config.known_args_namespace.hivm_target)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hivm_target(*targets): run only on these --hivm-target")
    # A conftest.py that names this plug-in loads it too late for the hook above.
    if not config.pluginmanager.has_plugin("hivm-session"):
        _start(config, config.getoption("hivm_target"))


def _start(config: pytest.Config, targets: list[str]) -> None:
    if not targets:
        return
    try:
        config.pluginmanager.register(_Session(list(dict.fromkeys(targets))), "hivm-session")
    except (ImportError, ValueError) as error:
        raise pytest.UsageError(f"--hivm-target: {error}") from error


class _Session:
    def __init__(self, targets: list[str]) -> None:
        self.targets = {name: _launch.Target.named(name) for name in targets}
        self.has_triton = any(importlib.metadata.distributions(name="triton-ascend"))
        # The launches since the last test report, as plain data that pytest-xdist can send.
        self.pending: list[dict[str, Any]] = []
        self.verdicts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.findings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._select(targets[0])
        _launch.observers.append(self._observe)

    def _select(self, target: str) -> None:
        self.current = target
        if self.has_triton:
            hivm.triton.install(target)
        _launch.target = self.targets[target]

    def _observe(self, kernel: str, report: Report) -> None:
        findings = [f"{f.severity}: {f.kind} at {f.location}" for f in report.findings]
        self.pending.append(
            {"key": [kernel, _launch.target.arch], "verdict": report.verdict, "findings": findings}
        )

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
        allowed = self._allowed(item)
        if not allowed:
            pytest.skip("no --hivm-target is among the targets of its marker")
        # pytest cannot parametrise a unittest.TestCase, which therefore gets the first target.
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        self._select(parameters.get("hivm_target", allowed[0]))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        report.hivm_launches, self.pending = self.pending, []
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for launch in getattr(report, "hivm_launches", []):
            key = tuple(launch["key"])
            self.verdicts[key][launch["verdict"]] += 1
            self.findings[key].update(set(launch["findings"]))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("hivm-sync")
        for key, verdicts in sorted(self.verdicts.items()):
            if self.findings[key] or terminalreporter.verbosity > 0:
                write(f"{key[0]} on {key[1]}: {_tally(verdicts)}", red="error" in verdicts)
            for finding, launches in sorted(self.findings[key].items()):
                write(f"  {finding}" + f" ({launches} launches)" * (launches > 1))
        total: Counter[str] = sum(self.verdicts.values(), Counter())
        kernels = len({kernel for kernel, _ in self.verdicts})
        write(f"kernels: {kernels}; launches: {_tally(total) or 'none'}")
        if not self.has_triton:
            write("triton-ascend is not installed: @triton.jit kernels need hivm-sync[triton]")

    def pytest_unconfigure(self) -> None:
        _launch.observers.remove(self._observe)


def _tally(verdicts: Counter[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))

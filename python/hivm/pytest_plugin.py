"""`pytest --hivm-target T` runs every test on each target, and sums up the findings by kernel.

pytest loads this wherever the package is installed, so it must work with pytest 6 and pluggy 0.13.
"""

from __future__ import annotations

import argparse
import difflib
from typing import Any

import pytest

from hivm import _launch

_MARKERS = {
    "hivm_target": "hivm_target(*targets): run only on these --hivm-target",
    "hivm_expects_findings": "hivm_expects_findings: its launches raise as without pytest's "
    "options, and stay out of baselines and reports",
}
_KINDS: dict[str, Any] = {"action": "append", "default": [], "metavar": "KINDS"}
_FILE: dict[str, Any] = {"default": "", "metavar": "FILE"}
_SWITCH: dict[str, Any] = {"action": "store_true"}
_OPTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "ignore": (_KINDS, "leave out findings of these kinds, as in harmless-race,counter-leak"),
    "warn": (_KINDS, "warn of these kinds, or of all, instead of raising"),
    "error": (_KINDS, "raise on these kinds"),
    "werror": (_SWITCH, "raise on warnings"),
    "keep-going": (_SWITCH, "record a launch that fails, go on, and fail the test at its end"),
    "baseline": (_FILE, "let the findings that this file knows pass"),
    "write-baseline": (_FILE, "let every finding pass, and write them for --hivm-baseline"),
    "json": (_FILE, "write the findings as JSON"),
    "sarif": (_FILE, "write the findings as SARIF 2.1.0"),
    "source-root": (
        {"default": "", "metavar": "DIR"},
        "what paths in those files are relative to (default: pytest's rootdir)",
    ),
    "compare": (_SWITCH, "compare the results of each Triton kernel with its source's"),
    "require-launch": (_SWITCH, "fail if no kernel was launched"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hivm")
    group.addoption(
        "--hivm-target",
        action="append",
        default=[],
        metavar="TARGET",
        help="run kernels on the CPU, checked, for dav-2201, dav-3510 or a part; may be repeated",
    )
    for name, (form, purpose) in _OPTIONS.items():
        group.addoption(f"--hivm-{name}", help=purpose, **form)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import kernels, and `triton.autotune` needs a device when it decorates."""
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    for description in _MARKERS.values():
        config.addinivalue_line("markers", description)
    # A conftest.py that names this plug-in loads it too late for the hook above.
    if not config.pluginmanager.has_plugin("hivm-session"):
        _start(config, config.option)
    if not config.option.hivm_target:
        for name in _OPTIONS:
            if config.getoption(f"--hivm-{name}"):
                raise pytest.UsageError(f"--hivm-{name} needs --hivm-target")


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    if options.hivm_target:
        from hivm._pytest_session import Session

        config.pluginmanager.register(Session(config, options), "hivm-session")


def _misuse_of(marker: pytest.Mark, config: pytest.Config) -> str | None:
    if marker.name == "hivm_target":
        if marker.kwargs or not marker.args or not all(isinstance(a, str) for a in marker.args):
            return 'it takes the names of targets, as in hivm_target("dav-2201", "dav-3510")'
        try:
            for name in marker.args:
                _launch.Target.named(name)
        except ValueError as error:
            return str(error)
    elif marker.name.lower().startswith("hivm"):
        declared = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
        alike = difflib.get_close_matches(marker.name.lower(), _MARKERS, cutoff=0.8)
        if alike and marker.name not in declared:
            return f"there is no such marker; did you mean {alike[0]}?"
    return None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
    """Makes a mistyped marker an error. pytest would skip its test, or run it on every target."""
    report = (yield).get_result()
    for marker in item.iter_markers() if call.when == "setup" else ():
        if misuse := _misuse_of(marker, item.config):
            report.outcome, report.longrepr = "failed", f"@pytest.mark.{marker.name}: {misuse}"
            vars(report).pop("wasxfail", None)

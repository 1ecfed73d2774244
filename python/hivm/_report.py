"""What a run found, with the fields of `hivm-run --json`."""

import copy
import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from hivm import _hivm


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Core:
    #: "AIC" or "AIV".
    kind: str
    block: int
    sub_block: int


@dataclass(frozen=True)
class Note:
    message: str
    location: Location


@dataclass(frozen=True)
class Finding:
    """One fault, however often it happened at the same places."""

    #: "race", "deadlock" and so on.
    kind: str
    severity: Literal["error", "warning"]
    message: str
    #: That of the message, then those of the notes.
    locations: tuple[Location, ...]
    notes: tuple[Note, ...]
    fix: Note | None
    count: int
    #: The cores involved the first time.
    cores: tuple[Core, ...]
    #: For a fault in memory: the on-chip space, or the argument.
    buffer: str | None

    @property
    def location(self) -> Location:
        return self.locations[0]


@dataclass(frozen=True)
class Stats:
    instructions: int
    sync_instructions: int
    #: An estimate, which no verdict depends on.
    cycles: int


@dataclass(frozen=True)
class Report:
    """`str` gives the diagnostics that `hivm-run` prints."""

    version: int
    verdict: Literal["clean", "error", "incomplete"]
    findings: tuple[Finding, ...]
    stats: Stats
    _fields: dict[str, Any] = field(repr=False, compare=False)
    _text: str = field(repr=False, compare=False)

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(finding.kind for finding in self.findings)

    @property
    def outcome(self) -> str:
        """The verdict without the findings that a baseline or a switch lets pass."""
        return str(self._fields.get("outcome", self.verdict))

    def to_dict(self) -> dict[str, Any]:
        """Everything that `hivm-run --json` writes."""
        return copy.deepcopy(self._fields)

    def __str__(self) -> str:
        return self._text.rstrip()

    def _entered(self, ledger: _hivm.Ledger, kernel: str, target: str, test: str) -> "Report":
        """What the ledger's switches and baseline make of it."""
        fields, text = ledger.add(kernel, target, test, json.dumps(self._fields))
        return Report._from_json(json.loads(fields) | {"stats": self._fields["stats"]}, text)

    def _with_findings(self, findings: list[dict[str, Any]], kernel: str, target: str) -> "Report":
        """The same run with other findings, and the verdict and the text that follow from them."""
        draft = Report._from_json(self._fields | {"findings": findings}, "")
        return draft._entered(_hivm.Ledger(_hivm.ReportOptions()), kernel, target, "")

    @staticmethod
    def _from_json(fields: dict[str, Any], text: str) -> "Report":
        stats = fields["stats"]
        return Report(
            fields["version"],
            fields["verdict"],
            tuple(map(_finding, fields["findings"])),
            Stats(stats["instructions"], stats["sync_instructions"], stats["cycles"]),
            fields,
            text,
        )


def warning(kind: str, message: str, location: Location, buffer: str = "") -> dict[str, Any]:
    """A finding of Python's own making, for `Report._with_findings`."""
    return {
        "kind": kind,
        "severity": "warning",
        "message": message,
        "count": 1,
        "locations": [asdict(location)],
        "notes": [],
        "cores": [],
        "buffer": buffer,
    }


def _location(fields: dict[str, Any]) -> Location:
    return Location(fields["file"], fields["line"], fields["column"])


def _note(fields: dict[str, Any]) -> Note:
    return Note(fields["message"], _location(fields["location"]))


def _finding(fields: dict[str, Any]) -> Finding:
    return Finding(
        fields["kind"],
        fields["severity"],
        fields["message"],
        tuple(map(_location, fields["locations"])),
        tuple(map(_note, fields["notes"])),
        _note(fields["fix"]) if fields.get("fix") else None,
        fields["count"],
        tuple(Core(core["kind"], core["block"], core["sub_block"]) for core in fields["cores"]),
        fields.get("buffer") or None,
    )

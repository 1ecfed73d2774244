"""Answers `hivm-run --compare`. The other end is lib/Driver/SourceComparison.cpp."""

import functools
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hivm import _vendor
from hivm._arrays import Array
from hivm._compare import lowered
from hivm._compare.interpreter import Pointer
from hivm._compare.reference import Case, Reference
from hivm._compare.stages import NO_CULPRIT, Judge, Stage, find_culprit, read_module, stages_of
from hivm._errors import CompileError
from hivm._generic_ir import ELEMENTS, Unreadable
from hivm._launch import Target
from hivm._report import Location, Stats, warning


@dataclass
class _Answer:
    findings: list[dict[str, Any]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)


def _read_case(folder: Path, request: dict[str, Any]) -> tuple[Case, list[Array]]:
    """Also returns the memories after the run."""
    arguments: dict[str, Pointer | int | float] = {}
    before: list[Array] = []
    after = []
    for given in request["arguments"][:-3]:
        name = given["name"]
        if "start" not in given:
            arguments[name] = (
                float.fromhex(given["float"]) if "float" in given else given["integer"]
            )
            continue
        dtype = np.dtype(ELEMENTS.get(given["type"], np.uint8))
        arguments[name] = Pointer(len(before), given["start"], dtype)
        old, new = (
            np.fromfile(folder / f"{given['position']}.{t}", "u1") for t in ("before", "after")
        )
        # A buffer of no given size has grown, with zeros, as far as the run reached.
        before.append(np.pad(old, (0, new.size - old.size)))
        after.append(new)
    target = Target.named(request["target"] or request["arch"])
    return Case(target, tuple(request["grid"]), arguments, before), after


def _list_stages(judge: Judge, stages: list[Stage], answer: _Answer) -> None:
    rows = answer.fields["stages"] = []
    for stage in stages:
        result = judge.verdict(stage)
        verdict = "incomplete" if isinstance(result, Unreadable) else "clean" if result else "error"
        why = f": {result.reason}" if isinstance(result, Unreadable) else ""
        rows.append({"name": stage.name, "line": stage.line, "verdict": verdict})
        answer.lines.append(f"{verdict:<10} {stage.name} (line {stage.line}){why}")


def _compare(folder: Path, request: dict[str, Any]) -> _Answer:
    text = (folder / "source").read_text(encoding="utf-8", errors="replace")
    case, after = _read_case(folder, request)

    @functools.cache
    def stages() -> list[Stage]:
        options = request["target"], request["flags"], request["timeout"]
        return stages_of(text if request["is_log"] else _vendor.log_stages(text, *options))

    if not request["is_log"]:
        source = read_module(text, request["arch"], request["name"])
    elif stages() and "hivm.hir.pointer_cast" not in stages()[0].text:
        source = read_module(stages()[0].text, request["arch"])
    else:
        raise Unreadable("the log does not start before memory is planned")
    reference = Reference(case, functools.partial(lowered.interpret, source))
    answer, judge = _Answer(), Judge(reference)
    if request["all_stages"]:
        _list_stages(judge, stages(), answer)
    differences = list(reference.differences(after))
    undefined = answer.fields["undefined_elements"] = reference.count_undefined()
    if not differences:
        but = f", but for {undefined} elements that it leaves undefined" if undefined else ""
        answer.lines.append(f"the results are the source's{but}")
        return answer

    writers = [reference.writer(difference) for difference in differences]
    for difference, writer in zip(differences, writers, strict=True):
        place = Location(request["name"], stages()[0].line if request["is_log"] else 1, 1)
        answer.findings.append(reference.finding(difference, writer, place))
    if request["all_stages"]:
        culprit = judge.bisect(stages())
    else:
        culprit = find_culprit(reference, stages(), writers[0] and writers[0][1])
    answer.lines.append(str(culprit or NO_CULPRIT))
    if culprit:
        answer.fields |= dict.fromkeys(["first_wrong_pass", "first_wrong_stage"], culprit.name)
    return answer


def answer(path: str) -> None:
    folder = Path(path)
    request = json.loads((folder / "request.json").read_bytes())
    try:
        result = _compare(folder, request)
    except (Unreadable, CompileError) as error:
        place = error.location if isinstance(error, Unreadable) else None
        message = f"the results cannot be compared with the source's: {error.args[0]}"
        result = _Answer([warning("incomplete", message, place or Location(request["name"], 1, 1))])
    stats = asdict(Stats(0, 0, 0)) | {"sync_ops_never_run": 0}
    (folder / "report.json").write_text(json.dumps({"findings": result.findings, "stats": stats}))
    (folder / "fields.json").write_text(json.dumps(result.fields))
    (folder / "text").write_text("".join(f"{line}\n" for line in result.lines), encoding="utf-8")

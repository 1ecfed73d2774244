"""Says whether an error lies in the user's kernel or in the compiler's sync, and what to do."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from hivm import _arrays, _vendor
from hivm._errors import CompileError, IncompleteError, SyncError
from hivm._launch import Launch
from hivm._module import parse
from hivm._report import Finding
from hivm.triton import _reproducer
from hivm.triton._backend import Backend
from hivm.triton._options import compiler_flags

# Those that cost the least speed on an NPU come first.
_WORKAROUNDS: list[dict[str, Any]] = [
    {"unit_flag": False},
    {"multibuffer": False},
    {"enable_auto_bind_sub_block": False},
    {"set_workspace_multibuffer": 1},
    {"sync_solver": False},
    {"sync_solver": True},
    {"inject_block_all": True},
    {"inject_barrier_all": True},
    {"multibuffer": False, "enable_auto_bind_sub_block": False},
    {"multibuffer": False, "inject_barrier_all": True, "inject_block_all": True},
]
_CROSS_CORE = {"deadlock", "counter-overflow", "counter-leak", "ambiguous-pairing"}


def _is_at(op: str, finding: Finding, metadata: Any) -> bool:
    """Whether the compiler's input has `op` at one of the finding's places in Python."""
    source = metadata.compiler_input
    aliases = dict(re.findall(r"^(#loc\d*) = (.*)$", source, re.M))
    wanted = {(at.file.rpartition("/")[2], at.line, at.column) for at in finding.locations}
    for location in re.findall(rf"{re.escape(op)}.* (loc\(.*\))$", source, re.M):
        while inner := re.search(r"#loc\d*(?=\)| at )", location):
            location = aliases.get(inner[0], "")
        place = re.search(r'"([^"]*)":(\d+):(\d+)', location)
        if place and (place[1].rpartition("/")[2], int(place[2]), int(place[3])) in wanted:
            return True
    return False


def _is_in_argument(finding: Finding, launch: Launch) -> bool:
    return all(name in launch.arguments for name in (finding.buffer or "").split("/"))


def _lost_its_mask(finding: Finding, launch: Launch, metadata: Any) -> bool:
    """Triton-Ascend turns a mask that is no plain bound into a whole copy and a select."""
    cores = finding.cores[:2]
    return (
        _is_in_argument(finding, launch)
        and (finding.kind == "out-of-bounds" or len({core.block for core in cores}) > 1)
        and _is_at("arith.select", finding, metadata)
    )


def _kernel_fault(finding: Finding, launch: Launch, metadata: Any) -> str | None:
    """What the user has to change, or None if the finding is not their doing."""
    who = launch.programs(finding)
    names = (finding.buffer or "").split("/")
    in_argument = _is_in_argument(finding, launch)
    cores = finding.cores[:2]
    if finding.kind == "device-assert":
        return f"its own assertion fails in {who}."
    if finding.kind == "out-of-bounds" and in_argument:
        return (
            f"{who} reaches outside `{finding.buffer}`. Give the load or store a `mask=` for the "
            "tail, and check the grid and the strides."
        )
    if finding.kind == "race" and in_argument and len({core.block for core in cores}) > 1:
        return (
            f"{who} touch the same bytes of `{finding.buffer}`, at least one writes them, and "
            "programs run in no order. Give each its own tile, mask the overlap, or use an atomic."
        )
    if finding.kind == "race" and in_argument and len(names) > 1:
        return (
            f"the arguments {' and '.join(names)} overlap, and the compiler orders no accesses "
            "through different pointers. Pass separate arrays, or use one pointer for both."
        )

    at_own_call = _is_at("hivm.hir.sync_block", finding, metadata)
    hand_synced = "--disable-auto-inject-block-sync=True" in metadata.compiler_flags
    if finding.kind in _CROSS_CORE | {"illegal-sync", "bad-id"} and at_own_call:
        return (
            f"its `sync_block` calls do not pair up in {who}. Each `sync_block_wait` needs one "
            "`sync_block_set` with the same sides and id, at most 15 sets may be unanswered, and "
            "every program has to reach a `sync_block_all`, on no more programs than cores."
        )
    if finding.kind == "race" and hand_synced and len({core.kind for core in cores}) > 1:
        return (
            f"nothing orders the cube and the vector side of {who} on `{finding.buffer}`, and "
            "`disable_auto_inject_block_sync` leaves that to you. Call `sync_block_set` after the "
            "first access and `sync_block_wait` before the second."
        )
    return None


def _is_clean(launch: Launch, ir: str, part: str) -> bool:
    kernel = parse(ir).compile(target=part, data=False)
    with _arrays.preserved(launch.arguments.values()):
        report = kernel._execute(launch.arguments, launch.grid, quiet=True)
    return report.verdict == "clean" and not report.kinds & _CROSS_CORE


def _find_workaround(launch: Launch, metadata: Any, ir: str) -> dict[str, Any] | None:
    part, seen = metadata.target.arch, {ir}
    # The failed launch may have overwritten the very data that led it into the fault.
    if _is_clean(launch, ir, part):
        return None
    for changes in _WORKAROUNDS:
        flags = compiler_flags(metadata._asdict() | changes, launch.kernel.target)
        if flags == metadata.compiler_flags:
            continue
        try:
            variant = _vendor.compile(metadata.compiler_input, part, flags, Backend.timeout)
            if variant not in seen and _is_clean(launch, variant, part):
                return changes
        except CompileError:
            continue
        seen.add(variant)
    return None


def _spell(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())


def explain(error: SyncError, launch: Launch, metadata: Any, ir: str) -> None:
    def say(paragraph: str) -> None:
        error._append(textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))

    errors = [finding for finding in error.report.findings if finding.severity == "error"]
    if "hivm.hir.pointer_cast" in metadata.compiler_input and any(
        finding.kind == "out-of-bounds" and not finding.buffer for finding in errors
    ):
        raise IncompleteError(
            f"{launch.name} makes a pointer from an integer, and only its arguments are modelled "
            "memory. Pass one array and offsets into it, instead of a table of addresses.",
            error.report,
        )

    unmasked = [finding for finding in errors if _lost_its_mask(finding, launch, metadata)]
    # A fault of the kernel can cause other findings, so it is the one to mend first.
    faults = [
        fault
        for finding in errors
        if finding not in unmasked and (fault := _kernel_fault(finding, launch, metadata))
    ]
    if faults:
        error.fault = "kernel"
        for fault in dict.fromkeys(faults):
            say(f"The fault is in your kernel: {fault}")
        return

    if unmasked:
        error.fault = "compiler"
        say(
            "Triton-Ascend applies this mask only after it has copied the whole block, so "
            f"{launch.programs(unmasked[0])} can touch bytes of `{unmasked[0].buffer}` that the "
            "mask leaves out. It shortens the copy for a plain bound such as `offsets < n`: write "
            "the mask that way, or leave room in the array for the whole block."
        )
        return

    who = launch.programs(errors[0])
    if any(finding.kind == "out-of-bounds" for finding in errors):
        say(
            f"In {who}, the access leaves a buffer that the compiler planned. If an index of yours "
            "feeds it, as in a gather, check that index; if not, the fault is the compiler's."
        )
    else:
        error.fault = "compiler"
        say(
            f"The fault is in the compiler's sync, not in your kernel. It shows first in {who}, "
            "between operations that only the compiler can order."
        )
    error.workaround = _find_workaround(launch, metadata, ir)
    if error.workaround:
        say(f"This launch is clean with the launch option `{_spell(error.workaround)}`.")
    else:
        say("None of the launch options that we tried avoids it; another block size may.")
    error.reproducer = _reproducer.save(launch, metadata, ir, error.report)
    error._append(f"For a bug report, attach {error.reproducer}")

"""The runtime of Ascend C programs, inside this process: its acl calls, memory and reports."""

import contextlib
import ctypes
import functools
import json
import threading
import unittest
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivm import _arrays, _launch
from hivm._generators.compiler import RESOURCES
from hivm._report import Report

#: A finding as JSON, which the function may change.
Locate = Callable[[dict[str, Any]], None]

_one_launch = threading.RLock()


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(RESOURCES / "libhivm_cce.so"))
    loaded.aclGetRecentErrMsg.restype = loaded.hivm_cce_take_report.restype = ctypes.c_char_p
    loaded.aclrtSetDevice(0)
    return loaded


def acl(name: str, *arguments: object) -> None:
    if library()[name](*arguments):
        raise RuntimeError(library().aclGetRecentErrMsg().decode(errors="replace"))


def allocate(size: int) -> int:
    address = ctypes.c_void_p()
    acl("aclrtMalloc", ctypes.byref(address), ctypes.c_size_t(size), 0)
    return address.value or 0


@contextlib.contextmanager
def on_device(arrays: Mapping[str, _arrays.Array]) -> Iterator[dict[str, NDArray[np.uint8]]]:
    """Lends the arrays to the device. Gives each one's bytes there, from its first element on.

    They are copies, which have a margin in which a stray access is still theirs.
    """
    with contextlib.ExitStack() as cleanup:
        copies, placed = [], {}
        for memory in _arrays.memories(arrays):
            size = memory.end - memory.start
            start = allocate(max(size, 1))
            cleanup.callback(acl, "aclrtFree", ctypes.c_void_p(start))
            copy = _arrays.Memory(start, start + size, {}).bytes()
            copy[:] = memory.bytes()
            copies.append((memory, copy))
            for name, array in memory.arrays.items():
                placed[name] = copy[_arrays.address(array) - memory.start :]
        cleanup.callback(acl, "aclrtSynchronizeDevice")
        yield placed
        for memory, copy in copies:
            memory.keep(copy)


def require_chip(generator: str, arch: str) -> None:
    if _launch.target.arch != arch:
        message = f"{generator} generates code for {arch}, and the target is {_launch.target.arch}"
        # pytest runs each test on every target.
        raise unittest.SkipTest(message) if _launch.policy else ValueError(message)


def _take_report(kernel: str, locate: Locate) -> Report:
    fields = json.loads(library().hivm_cce_take_report().decode(errors="replace"))
    for finding in fields["findings"]:
        locate(finding)
    report = Report._from_json(fields, "")
    return report._with_findings(fields["findings"], kernel, _launch.target.arch)


@contextlib.contextmanager
def checked(kernel: str, locate: Locate) -> Iterator[None]:
    """Treats all that the block makes the device do as one launch, which may raise or warn."""
    __tracebackhide__ = True
    target = _launch.target
    heading = f"{kernel} on {target.arch}"
    with _one_launch:
        library().hivm_cce_divert_report(target.part.encode())
        try:
            yield
        except BaseException:
            # A finding says more than the acl error that came of it.
            if (report := _take_report(kernel, locate)).findings:
                _launch.conclude(kernel, target.arch, heading, report)
            raise
        report = _take_report(kernel, locate)
    _launch.conclude(kernel, target.arch, heading, report)

"""Checks the synchronisation of Ascend NPU kernels, and runs them, on the CPU."""

from hivm._errors import CompileError, IncompleteError, SyncError, SyncWarning
from hivm._frontend.function import cdiv, jit, next_power_of_2
from hivm._kernel import Kernel, Parameter
from hivm._launch import set_profiling, set_target
from hivm._module import Diagnostic, Module, Proof, load, parse
from hivm._report import Core, Finding, Location, Note, Report, Stats

__all__ = [
    "CompileError",
    "Core",
    "Diagnostic",
    "Finding",
    "IncompleteError",
    "Kernel",
    "Location",
    "Module",
    "Note",
    "Parameter",
    "Proof",
    "Report",
    "Stats",
    "SyncError",
    "SyncWarning",
    "cdiv",
    "jit",
    "load",
    "next_power_of_2",
    "parse",
    "set_profiling",
    "set_target",
]

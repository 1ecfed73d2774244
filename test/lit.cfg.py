# ruff: noqa: F821 (lit defines `config`)
"""Configures the tests that drive the command-line tools."""

import os
import sys

import lit.formats

config.name = "hivm"
config.test_format = lit.formats.ShTest(execute_external=False)
config.maxIndividualTestTime = 900
config.suffixes = [".asc", ".mlir", ".test"]
config.excludes = ["Inputs", "bench", "fuzz", "python", "unit"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.hivm_build_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.hivm_build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.substitutions += [
    # Builds the test itself into %t.
    ("%cc", "hivm-cc %s -o %t -I " + os.path.join(config.test_source_root, "CC", "Inputs")),
    ("%examples", os.path.join(config.hivm_source_dir, "examples")),
    ("%build", config.hivm_build_dir),
    ("%cmake", config.cmake),
    ("%cxx", config.cxx),
    ("%python", sys.executable),
    # `%exits 2 command` passes only if the command ends with that status.
    ("%exits", """bash -c '"${@:2}"; test $? = "$1"' exits"""),
]

"""The commands: `hivm-run` and `hivm-opt` live in the extension, and `hivm-cc` beside it."""

import os
import signal
import sys
from collections.abc import Callable

from hivm import _hivm

CC = os.path.join(os.path.dirname(__file__), "_cc", "bin", "hivm-cc")


def _call(main: Callable[[list[bytes]], int]) -> int:
    # Python's handler would only take a note of Ctrl-C, and it ignores a closed pipe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return main([os.fsencode(argument) for argument in sys.argv])


def run() -> int:
    # hivm-run asks `python3` where the vendor's compiler is, and this one need not be on PATH.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    return _call(_hivm.run_main)


def opt() -> int:
    return _call(_hivm.opt_main)


def cc() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(CC, [CC, *sys.argv[1:]])

"""Runs an unchanged script whose Triton, pyasc or TileLang kernels are checked as they launch."""

import argparse
import importlib.metadata
import os
import runpy
import sys

import hivm.triton
from hivm import _generators, _launch
from hivm._report import Report


def main() -> None:
    parser = argparse.ArgumentParser("python -m hivm", description=__doc__)
    parser.add_argument(
        "--target", help="a chip or a part (default: dav-3510 with TileLang, else dav-2201)"
    )
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not os.path.isfile(options.script):
        parser.error(f"there is no file {options.script}")

    try:
        generators = _generators.install_present()
        target = options.target or ("dav-3510" if generators == ["tilelang"] else "dav-2201")
        _launch.set_target(target)
        if any(importlib.metadata.distributions(name="triton-ascend")):
            hivm.triton.install(target)
    except (ImportError, ValueError) as error:
        parser.error(str(error))

    verdicts: list[str] = []

    def count(kernel: str, report: Report) -> None:
        verdicts.append(report.verdict)

    _launch.observers.append(count)
    sys.argv = [options.script, *options.arguments]
    sys.path[0] = os.path.dirname(os.path.abspath(options.script))
    try:
        runpy.run_path(options.script, run_name="__main__")
    finally:
        tally = ", ".join(f"{verdicts.count(each)} {each}" for each in sorted(set(verdicts)))
        print(f"hivm-sync: launches: {tally or 'none, so nothing was checked'}", file=sys.stderr)
    # The script may have caught the exception.
    if set(verdicts) - {"clean"}:
        sys.exit(1)


if __name__ == "__main__":
    main()

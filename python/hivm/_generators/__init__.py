"""Python libraries that generate Ascend C: their code goes through `hivm-cc`, and runs in here."""

import importlib.metadata
import os


def _has(package: str, folder: str) -> bool:
    found = importlib.metadata.distributions(name=package)
    return any(os.path.exists(str(each.locate_file(folder))) for each in found)


def install_present() -> list[str]:
    """Patches each generator that is installed, for whatever the target is at a launch.

    Returns their names.
    """
    present = []
    if _has("pyasc", "asc/runtime"):
        import hivm.pyasc

        hivm.pyasc._register()
        present.append("pyasc")
    # Earlier versions have no Ascend target.
    if _has("tilelang", "tilelang/ascend"):
        import hivm.tilelang

        hivm.tilelang._register()
        present.append("tilelang")
    return present

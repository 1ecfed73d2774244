"""Later Triton-Ascend's language extensions, for a Triton-Ascend that lacks them."""

import importlib.util


def register() -> None:
    """Does nothing if the modules are there: Triton's own, or ours from an earlier call."""
    if importlib.util.find_spec("triton.language.extra.cann") is None:
        from hivm.triton._extensions import modules, patches

        patches.apply()
        modules.publish_all()

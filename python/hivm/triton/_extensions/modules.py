"""Which names each module offers, and its place under `triton`."""

import importlib.machinery
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import NoReturn

import triton
import triton.language as tl
from triton.language.extra.ascend import libdevice as ascend_libdevice

from hivm.triton._extensions import (
    buffers,
    cores,
    descriptors,
    hints,
    libdevice,
    statements,
    transfers,
)


def _publish(name: str, members: Mapping[str, object]) -> None:
    def refuse(member: str) -> NoReturn:
        raise AttributeError(
            f"hivm-sync supplies {name} for Triton-Ascend {triton.__version__}, without `{member}`"
        )

    # Kernels may use a global only if its type is exactly this.
    module = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)
    vars(module).update(members, __all__=list(members), __path__=[], __getattr__=refuse)
    sys.modules[name] = module
    for member in members.values():
        # And a class that they imported by its name only if it is from `triton.language`.
        if isinstance(member, type) and name.startswith("triton.language"):
            member.__module__ = name
    parent, _, child = name.rpartition(".")
    setattr(sys.modules[parent], child, module)


def _take(module: ModuleType, names: str) -> dict[str, object]:
    return {name: getattr(module, name) for name in names.split()}


def _exports(*modules: ModuleType) -> dict[str, object]:
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def _older_libdevice() -> dict[str, object]:
    # These have moved to `extension` since, or have gone.
    others = {"gather_out_to_ub", "index_put", "index_select_simd", "set_element"}
    return {
        name: value
        for name, value in vars(ascend_libdevice).items()
        if tl.core.is_builtin(value) and name not in others
    }


def _load_nothing(context: object) -> None:
    """Carriers need no dialect."""


def publish_all() -> None:
    floats = _take(tl.math, "atan2 finitef isfinited")
    _publish("triton.language.extra.cann", {})
    _publish(
        "triton.language.extra.cann.libdevice",
        _older_libdevice() | floats | _take(tl.math, "flip rint") | _exports(libdevice),
    )
    _publish(
        "triton.language.extra.cann.extension",
        floats
        | _take(tl, "cast extract_slice flip get_element insert_slice sort")
        | _take(ascend_libdevice, "index_select_simd")
        | _exports(cores, hints, statements, transfers),
    )
    _publish(
        "triton.language.extra.cann.extension.semantic", _take(buffers, "create_address_space")
    )
    _publish("triton.tools.tensor_descriptor", _exports(descriptors))
    # vllm-ascend puts its stubs of Gluon into this.
    _publish("triton.experimental", {})
    _publish("triton.extension", {})
    _publish("triton.extension.buffer", {})
    _publish("triton.extension.buffer.language", _exports(buffers))
    for name in ("buffer_ir", "ascend.ir"):
        _publish(f"triton._C.libtriton.{name}", {"load_dialects": _load_nothing})

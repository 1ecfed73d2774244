"""The modules that libraries import to use the device, or to ask about it."""

import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from hivm import _hivm, _launch
from hivm.triton._torch_npu import npu


def _add_module(name: str, **members: Any) -> None:
    spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(members)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)


def _operator_of_cann(name: str) -> Callable[..., NoReturn]:
    """Libraries import these by name whether or not they call them."""
    if not name.startswith(("npu_", "_npu_")):
        raise AttributeError(f"hivm-sync's stand-in for torch_npu has no {name!r}")

    def fail(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"torch_npu.{name} needs CANN, which hivm-sync does not model")

    return fail


def _get_soc_spec(key: str) -> int | str:
    target = _launch.target
    spaces = {"UB": "ub", "L1": "cbuf", "L0A": "ca", "L0B": "cb", "L0C": "cc"}
    facts: dict[str, int | str] = {
        **{f"{name}_SIZE": _hivm.capacity(target.part, space) for name, space in spaces.items()},
        "FULL_SOC_VERSION": target.part,
        "CUBE_CORE_CNT": target.cube_cores,
        "VECTOR_CORE_CNT": target.vector_cores,
    }
    if key not in facts:
        raise NotImplementedError(f"get_soc_spec({key!r}) needs CANN; we know {', '.join(facts)}")
    return facts[key]


def register() -> None:
    _add_module("torch_npu", __version__=torch.__version__, __getattr__=_operator_of_cann, npu=npu)
    # Types by which CANN's operators are told to read bytes. Libraries list them on import.
    vars(sys.modules["torch_npu"]).update(
        float4_e2m1fn_x2=torch.float4_e2m1fn_x2, float8_e8m0fnu=torch.float8_e8m0fnu, hifloat8="hifloat8"
    )
    sys.modules["torch_npu.npu"] = sys.modules["torch_npu.npu.utils"] = npu
    # Libraries size their tiles by what CANN's `tbe` says of the buffers.
    if not importlib.util.find_spec("tbe"):
        _add_module("tbe")
        _add_module("tbe.common")
        _add_module(
            "tbe.common.platform",
            get_soc_spec=_get_soc_spec,
            set_current_compile_soc_info=lambda *_, **__: None,
        )

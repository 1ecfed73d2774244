"""The modules that libraries import to use the device, or to ask about it."""

import importlib.machinery
import importlib.util
import sys
from typing import Any

import torch

from hivm import _hivm, _launch
from hivm.triton._torch_npu import npu
from hivm.triton._torch_npu.absent import Absent, absent

_OF_CANN = {"_C", "Format", "atb", "float4_e2m1fn_x2", "float8_e8m0fnu", "hifloat8"}


def _add_module(name: str, **members: Any) -> None:
    spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(members)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)


def _part_of_cann(name: str) -> Absent:
    """Not every name, since libraries tell the vendors apart with `hasattr`."""
    if name not in _OF_CANN and not name.startswith(("npu_", "_npu_")):
        raise AttributeError(f"hivm-sync's stand-in for torch_npu has no {name!r}")
    return absent(f"torch_npu.{name}")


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
    _add_module("torch_npu", __version__=torch.__version__, __getattr__=_part_of_cann, npu=npu)
    sys.modules["torch_npu.npu"] = sys.modules["torch_npu.npu.utils"] = npu
    profiler = absent("torch_npu.profiler")
    _add_module("torch_npu.profiler", __getattr__=lambda member: getattr(profiler, member))
    # Libraries size their tiles by what CANN's `tbe` says of the buffers.
    if not importlib.util.find_spec("tbe"):
        _add_module("tbe")
        _add_module("tbe.common")
        _add_module(
            "tbe.common.platform",
            get_soc_spec=_get_soc_spec,
            set_current_compile_soc_info=lambda *_, **__: None,
        )

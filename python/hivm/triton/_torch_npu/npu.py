"""`torch.npu`: one device, which is the target, and which has finished when a call returns."""

import collections
import contextlib
import functools
import sys
import time
import types
from dataclasses import dataclass
from typing import Any

import torch

from hivm import _launch
from hivm.triton._torch_npu import generator
from hivm.triton._torch_npu.absent import absent

_MEMORY_BYTES = 64 << 30
# By the start of a part's name. vLLM tells the families apart by these.
_SOC_VERSIONS = {"Ascend910B": 220, "Ascend910_93": 250, "Ascend": 260}


@dataclass(frozen=True)
class _Properties:
    name: str
    cube_core_num: int
    vector_core_num: int
    multi_processor_count: int
    total_memory: int = _MEMORY_BYTES
    L2_cache_size: int = 192 << 20


def get_device_properties(device: object = None) -> _Properties:
    target = _launch.target
    return _Properties(target.part, target.cube_cores, target.vector_cores, target.vector_cores)


def get_device_name(device: object = None) -> str:
    return _launch.target.part


def get_soc_version() -> int:
    return next(
        code for start, code in _SOC_VERSIONS.items() if get_device_name().startswith(start)
    )


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: int | str | torch.device | None) -> None:
    index = torch.device(device).index if isinstance(device, str | torch.device) else device
    if index and index > 0:
        raise RuntimeError(f"there is no npu:{index}: the stand-in for torch_npu has one device")


def device(device: int | str | torch.device | None) -> contextlib.nullcontext[None]:
    set_device(device)
    return contextlib.nullcontext()


def _yes(*_: object, **__: object) -> bool:
    return True


def _no(*_: object, **__: object) -> bool:
    return False


def _nothing(*_: object, **__: object) -> None:
    pass


is_available = is_initialized = is_bf16_supported = _yes
is_current_stream_capturing = _is_in_bad_fork = _no
init = _lazy_init = synchronize = set_stream = empty_cache = set_compile_mode = _nothing
get_device_capability = reset_peak_memory_stats = reset_max_memory_allocated = _nothing

# Switches for CANN's operators, which the CPU's kernels have no use for.
config = types.SimpleNamespace(allow_internal_format=False)
matmul = types.SimpleNamespace(allow_hf32=False)
conv = types.SimpleNamespace(allow_hf32=False)
utils = sys.modules[__name__]


def mem_get_info(device: object = None) -> tuple[int, int]:
    return _MEMORY_BYTES, _MEMORY_BYTES


def memory_allocated(device: object = None) -> int:
    """The device has no allocator that would count."""
    return 0


max_memory_allocated = memory_reserved = max_memory_reserved = memory_allocated


def memory_stats(device: object = None) -> dict[str, int]:
    return collections.defaultdict(int)


class Event:
    def __init__(self, enable_timing: bool = False, **_: bool) -> None:
        self.record()

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        """In milliseconds of the host, which say nothing of an NPU."""
        return (end._seconds - self._seconds) * 1000

    wait = synchronize = _nothing
    query = _yes


class Stream(contextlib.nullcontext[None]):
    npu_stream = 0

    def __init__(self, device: object = None, priority: int = 0) -> None:
        super().__init__()
        self.device = torch.device("npu", 0)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    wait_event = wait_stream = synchronize = _nothing
    query = _yes


_only_stream = functools.cache(Stream)


def current_stream(device: object = None) -> Stream:
    return _only_stream()


default_stream = stream = current_stream

default_generators = (generator.default,)
manual_seed = manual_seed_all = generator.default.manual_seed
seed = seed_all = generator.default.seed
initial_seed = generator.default.initial_seed


def get_rng_state(device: object = None) -> torch.Tensor:
    return generator.default.get_state()


def set_rng_state(state: torch.Tensor, device: object = None) -> None:
    generator.default.set_state(state)


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


amp: Any = types.SimpleNamespace(
    autocast=lambda enabled=True, dtype=None: torch.autocast("npu", dtype, enabled),
    custom_fwd=functools.partial(torch.amp.custom_fwd, device_type="npu"),
    custom_bwd=functools.partial(torch.amp.custom_bwd, device_type="npu"),
)


NPUGraph = absent("torch.npu.NPUGraph")
ExternalEvent = absent("torch.npu.ExternalEvent")
graph = absent("torch.npu.graph")

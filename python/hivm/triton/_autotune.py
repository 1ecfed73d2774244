"""Makes `triton.autotune` check every config once, and leave the arguments as they were."""

import contextvars
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from triton.runtime import Autotuner, TensorWrapper

from hivm import _arrays
from hivm._errors import SyncError
from hivm._report import Report

_bench = Autotuner._bench
_tuners: weakref.WeakSet[Any] = weakref.WeakSet()
_cycles = contextvars.ContextVar("cycles", default=0)


def record(report: Report | None) -> None:
    _cycles.set(report.stats.cycles if report else 0)


def estimate(launch: Callable[[], object], quantiles: list[float], **_: object) -> list[float]:
    """Ranks a config by its estimated cycles: the executor's own time says nothing of the NPU's."""
    __tracebackhide__ = True
    launch()
    return [float(_cycles.get())] * len(quantiles)


def _check_config(tuner: Any, *arguments: object, config: Any, **named: object) -> Any:
    __tracebackhide__ = True

    def reset(values: Mapping[str, object], reset_only: bool = False) -> None:
        for name in tuner.reset_to_zero:
            _arrays.as_numpy(values[name], name)[...] = 0

    # Triton's own hooks need torch, and `preserved` does more than its `restore_value`.
    if not tuner.user_defined_pre_hook:
        tuner.pre_hook = reset
    if not tuner.user_defined_post_hook:
        tuner.post_hook = lambda values, exception: None
    tuner.do_bench = estimate
    _tuners.add(tuner)
    values = [*arguments, *named.values()]
    try:
        with _arrays.preserved(v.base if isinstance(v, TensorWrapper) else v for v in values):
            return _bench(tuner, *arguments, config=config, **named)
    except SyncError as error:
        error._append(f"Found while autotuning, with the config {config.kwargs}.")
        raise


def forget_choices() -> None:
    """Another target has to see every config again."""
    for tuner in _tuners:
        tuner.cache.clear()


def register() -> None:
    Autotuner._bench = _check_config

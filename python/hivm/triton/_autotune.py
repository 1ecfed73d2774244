"""Makes `triton.autotune` check every config once, and leave the arguments as they were."""

import contextvars
import functools
import math
import warnings
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from triton.compiler.errors import MLIRCompilationError
from triton.runtime import Autotuner, Config

from hivm import _arrays, _launch
from hivm._errors import SyncError
from hivm._report import Report
from hivm.triton import _arguments, _options

_bench = Autotuner._bench
_make_tuner = Autotuner.__init__
_make_config = Config.__init__
_options_of = Config.all_kwargs
_tuners: weakref.WeakSet[Any] = weakref.WeakSet()
_cycles = contextvars.ContextVar("cycles", default=0.0)


def record(report: Report | None) -> None:
    """A config whose fault was let pass must not win, least of all by ending early."""
    _cycles.set(0 if not report else report.stats.cycles if report.verdict == "clean" else math.inf)


def estimate(launch: Callable[[], object], quantiles: list[float], **_: object) -> list[float]:
    """Ranks a config by its estimated cycles: the executor's own time says nothing of the NPU's."""
    __tracebackhide__ = True
    launch()
    return [float(_cycles.get())] * len(quantiles)


def _check_config(tuner: Any, *arguments: object, config: Any, **named: object) -> Any:
    __tracebackhide__ = True

    def reset(values: Mapping[str, object], reset_only: bool = False) -> None:
        for name in tuner.reset_to_zero:
            if values[name] is not None:
                _arrays.as_numpy(_arguments.unwrap(values[name], name), name)[...] = 0

    def measure(launch: Callable[[], object], quantiles: list[float]) -> list[float]:
        __tracebackhide__ = True
        try:
            return estimate(launch, quantiles)
        except MLIRCompilationError as error:
            # Triton drops it, which is right for tiles that are too large for the chip.
            if " overflow" not in str(error):
                message = f"the config {config.kwargs} is not checked: it does not compile\n{error}"
                warnings.warn(message, stacklevel=_launch.caller())
            raise

    # Triton's own hooks need torch, and `preserved` does more than its `restore_value`.
    if not tuner.user_defined_pre_hook:
        tuner.pre_hook = reset
    if not tuner.user_defined_post_hook:
        tuner.post_hook = lambda values, exception: None
    tuner.do_bench = measure
    _tuners.add(tuner)
    values = [*arguments, *named.values()]
    try:
        with _arrays.preserved(_arguments.unwrap(value, "an argument") for value in values):
            return _bench(tuner, *arguments, config=config, **named)
    except SyncError as error:
        error._append(f"Found while autotuning, with the config {config.kwargs}.")
        raise


def _check_configs(tuner: Any, *arguments: object, configs: list[Any], **named: object) -> Any:
    __tracebackhide__ = True
    return {each: _check_config(tuner, *arguments, config=each, **named) for each in configs}


@functools.wraps(_make_tuner)
def _make_checking_tuner(tuner: Any, *arguments: object, **named: object) -> None:
    """After 3.2.0, a subclass of Triton-Ascend's times its configs by this name."""
    _make_tuner(tuner, *arguments, **named)
    if hasattr(tuner, "_batch_bench"):
        tuner._batch_bench = functools.partial(_check_configs, tuner)


@functools.wraps(_make_config)
def _make_whole_config(config: Any, *arguments: object, **named: object) -> None:
    """3.2.0 takes any option, and forgets all but a few."""
    _make_config(config, *arguments, **named)
    forgotten = {k: v for k, v in named.items() if not hasattr(config, k) and v is not None}
    config.later_options = {k: v for k, v in forgotten.items() if k in _options.NAMES}
    for name in forgotten.keys() - _options.NAMES:
        _options.warn_of_no_effect(name, "no Triton-Ascend up to 3.6 has it")


def _all_options_of(config: Any) -> Any:
    return _options_of(config) | getattr(config, "later_options", {})


def forget_choices() -> None:
    """Another target has to see every config again."""
    for tuner in _tuners:
        tuner.cache.clear()


def register() -> None:
    Autotuner._bench = _check_config
    Autotuner.__init__ = _make_checking_tuner
    Config.__init__ = _make_whole_config
    Config.all_kwargs = _all_options_of

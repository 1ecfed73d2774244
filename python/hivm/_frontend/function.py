"""`@hivm.jit`, and `kernel[grid](...)`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from hivm import _launch
from hivm._frontend import dtypes
from hivm._frontend.source import Source
from hivm._kernel import full_grid
from hivm._module import parse
from hivm._report import Location, Report

if TYPE_CHECKING:
    from hivm._frontend.compiler import Compiled

#: Launch options of Triton-Ascend that tune its own compiler, and change nothing here.
_IGNORED_OPTIONS = frozenset(
    "num_warps num_stages num_ctas debug multibuffer sync_solver unit_flag inject_barrier_all "
    "inject_block_all add_auto_scheduling".split()
)
_NO_CROSS_CORE_SYNC = "disable_auto_inject_block_sync"


def cdiv(x: int, y: int) -> int:
    return (x + y - 1) // y


def next_power_of_2(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


def _type_of(name: str, value: Any) -> dtypes.dtype | dtypes.pointer_type:
    from hivm import _arrays

    if isinstance(value, dtypes.Number):
        return dtypes.of_number(value)
    element = _arrays.as_numpy(value, name).dtype
    if element.name not in dtypes.BY_NUMPY_NAME or not element.isnative:
        raise TypeError(f"{name} has {element} elements, which the cores cannot compute with")
    return dtypes.pointer_type(dtypes.BY_NUMPY_NAME[element.name])


class JITFunction:
    """A kernel, or a function that kernels call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.source = Source(function)
        self._name = function.__name__
        #: A key may name a constant by its address, which must not pass to another object.
        self._cache: dict[str, tuple[Compiled, object]] = {}

    def __call__(self, *arguments: object, **named: object) -> NoReturn:
        raise RuntimeError(f"launch {self._name} with a grid: {self._name}[grid](...)")

    def bind(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        try:
            bound = self.source.signature.bind(*arguments, **named)
        except TypeError as error:
            raise TypeError(f"{self._name}: {error}") from None
        bound.apply_defaults()
        return dict(bound.arguments)

    def _compile(
        self, arguments: Sequence[Any], named: Mapping[str, Any]
    ) -> tuple["Compiled", dict[str, Any], dict[str, Any]]:
        """Returns the kernel, every argument, and those of them that the IR takes."""
        # NumPy takes longer to import than the commands take to run.
        import numpy as np

        from hivm._frontend import compiler, values

        options = (
            _IGNORED_OPTIONS | {_NO_CROSS_CORE_SYNC}
        ) - self.source.signature.parameters.keys()
        bound = self.bind(arguments, {k: value for k, value in named.items() if k not in options})
        bound = {k: v.item() if isinstance(v, np.generic) else v for k, v in bound.items()}
        constants = {
            name: values.constexpr(value)
            for name, value in bound.items()
            if name in self.source.constexprs or value is None
        }
        given = {name: value for name, value in bound.items() if name not in constants}
        signature = {name: _type_of(name, value) for name, value in given.items()}
        cross_core = not named.get(_NO_CROSS_CORE_SYNC)
        # By their text, 1, 1.0 and True differ.
        key = repr((signature, constants, _launch.target, cross_core))
        if key not in self._cache or not self._cache[key][0].is_current():
            compiled = compiler.compile(
                self.source,
                signature,
                constants,
                _launch.target,
                inserts_cross_core_sync=cross_core,
            )
            self._cache[key] = compiled, constants
        return self._cache[key][0], bound, given

    def mlir(self, /, *arguments: Any, **named: Any) -> str:
        """The IR that a launch with such arguments runs. Its last three parameters are the grid."""
        return str(parse(self._compile(arguments, named)[0].ir))

    def __getitem__(self, grid: Any) -> Callable[..., Report | None]:
        """`grid` is up to three sizes, or a function from a dict of the arguments to them."""

        def launch(*arguments: Any, **named: Any) -> Report | None:
            __tracebackhide__ = True
            compiled, bound, given = self._compile(arguments, named)
            x, y, z = full_grid(grid(bound) if callable(grid) else grid)
            return _launch.Launch(
                self._name,
                _launch.compiled(compiled.ir, self._name, _launch.target.part),
                given,
                (x, y, z),
                lambda b: (b % x, b // x % y, b // (x * y)),
                outputs=compiled.outputs,
                locate=lambda: Location(*self.source.frame(self.source.tree)),
            ).run()

        return launch


def jit(function: Callable[..., Any] | None = None, /, **hints: object) -> Any:
    """Marks a kernel, or a function that kernels call. Triton's hints are accepted and unused."""
    return JITFunction(function) if function else JITFunction

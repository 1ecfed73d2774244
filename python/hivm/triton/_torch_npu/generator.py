"""The device's random generators. Kernels that draw numbers read their seed and offset."""

import contextlib
import secrets
import weakref
from collections.abc import Iterator
from typing import Any

import torch

from hivm.triton._torch_npu import memory

_HostGenerator = torch.Generator


class Generator(_HostGenerator):  # type: ignore[misc, valid-type]
    def __new__(cls) -> "Generator":
        return super().__new__(cls)  # type: ignore[no-any-return]

    def __init__(self) -> None:
        _generators[self._cdata] = self
        self.manual_seed(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (), self.get_state()

    @property
    def device(self) -> torch.device:
        return memory.device()

    def manual_seed(self, seed: int) -> "Generator":
        self._seed, self._offset = int(seed) % 2**64, 0
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        return self._seed

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> "Generator":
        self._offset = offset
        return self

    def get_state(self) -> torch.Tensor:
        words = torch.tensor([self._seed, self._offset], dtype=torch.uint64, device=memory.CPU)
        return words.view(torch.uint8)

    def set_state(self, state: torch.Tensor) -> "Generator":
        self._seed, self._offset = state.cpu().view(torch.uint64).tolist()
        return self

    __setstate__ = set_state

    @contextlib.contextmanager
    def drawing(self) -> Iterator[None]:
        """Has the CPU's kernels draw from this generator, and leaves their own as it was."""
        host = torch.default_generator
        state = host.get_state()
        host.manual_seed(hash((self._seed, self._offset)))
        self._offset += 4
        try:
            yield
        finally:
            host.set_state(state)


_generators: weakref.WeakValueDictionary[int, Generator] = weakref.WeakValueDictionary()
default = Generator()


def of_device(generator: Any) -> Generator | None:
    """The dispatcher hands a kernel a new Python object for the generator that it was given."""
    return _generators.get(generator._cdata)


class _AnyGenerator(type(_HostGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, _HostGenerator)


class _GeneratorFor(_HostGenerator, metaclass=_AnyGenerator):  # type: ignore[misc, valid-type]
    """Takes the place of `torch.Generator`, which would ask C++ for one of this device."""

    def __new__(cls, device: Any = "cpu") -> Any:
        if torch.device(device).type == "npu":
            return Generator()
        return _HostGenerator(device) if cls is _GeneratorFor else super().__new__(cls, device)


def register() -> None:
    torch.Generator = _GeneratorFor

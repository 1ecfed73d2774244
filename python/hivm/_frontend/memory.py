"""Gives on-chip buffers their addresses. Two that are never needed together share memory."""

import enum
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from hivm._frontend.errors import Frames, located

#: An op's place: its number in each block around it. Tuples compare in program order.
Position: TypeAlias = tuple[int, ...]

_END = sys.maxsize


class Space(enum.Enum):
    UB = "ub"
    L1 = "cbuf"
    L0A = "ca"
    L0B = "cb"
    L0C = "cc"
    GM = "gm"

    @property
    def alignment(self) -> int:
        return 32 if self in (Space.UB, Space.L1) else 512


@dataclass(eq=False)
class Storage:
    space: Space
    size: int
    #: The loops around its definition, outermost first. Each of their iterations defines it anew.
    loops: tuple[Position, ...]
    frames: Frames
    #: More than one makes a multi-buffer.
    slots: int = 1
    #: Shares its memory with nothing, since no inserted sync would order the two.
    exclusive: bool = False
    uses: tuple[Position, Position] | None = None

    def touch(self, position: Position, loops: tuple[Position, ...]) -> None:
        # What a loop takes from outside is needed again in its next iteration.
        loop = next((loop for loop in loops if loop not in self.loops), None)
        first, last = (loop, (*loop, _END)) if loop else (position, position)
        if self.uses:
            first, last = min(first, self.uses[0]), max(last, self.uses[1])
        self.uses = first, last

    @property
    def lifetime(self) -> tuple[Position, Position]:
        assert self.uses
        if self.exclusive:
            return (), (_END,)
        if self.slots > 1:
            return min(self.loops[-1], self.uses[0]), max((*self.loops[-1], _END), self.uses[1])
        return self.uses

    @property
    def slot_size(self) -> int:
        return -(-self.size // self.space.alignment) * self.space.alignment

    @property
    def total(self) -> int:
        return self.slots * self.slot_size


def plan(storages: Sequence[Storage], capacity: int) -> dict[Storage, int]:
    """Takes the used buffers of a space. Largest first, each gets the lowest free address."""
    order = sorted(storages, key=lambda storage: -storage.total)
    times = sorted({time for storage in order for time in storage.lifetime})
    rank = {time: index for index, time in enumerate(times)}
    first, last = np.array([[rank[time] for time in s.lifetime] for s in order]).T
    addresses: dict[Storage, int] = {}
    for index, storage in enumerate(order):
        overlaps = (first[:index] <= last[index]) & (first[index] <= last[:index])
        rivals = [order[other] for other in np.flatnonzero(overlaps)]
        address = 0
        for rival in sorted(rivals, key=addresses.__getitem__):
            if address + storage.total <= addresses[rival]:
                break
            address = max(address, addresses[rival] + rival.total)
        if address + storage.total > capacity:
            raise _overflow(storage, rivals, address + storage.total, capacity)
        addresses[storage] = address
    return addresses


def _overflow(storage: Storage, rivals: list[Storage], needed: int, capacity: int) -> Exception:
    space = storage.space.name
    message = (
        f"{space} overflow: this buffer of {storage.total} bytes brings the kernel to {needed} "
        f"bytes, but {space} holds {capacity}; use smaller blocks"
    )
    notes = [(rival.frames[-1], f"{rival.total} bytes are in use for this") for rival in rivals[:5]]
    return located(MemoryError(message), storage.frames, notes)

"""What only CANN can do. Libraries import it and name it in annotations, used or not."""

from typing import NoReturn


class Absent(type):
    """A class that has every member, and fails by name when it is called."""

    def __getattr__(cls, member: str) -> "Absent":
        if member.startswith("__"):
            raise AttributeError(member)
        return absent(f"{cls.__name__}.{member}")

    def __call__(cls, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{cls.__name__} needs CANN, which hivm-sync does not model")


def absent(name: str) -> Absent:
    return Absent(name, (), {})

"""The forms of each op, and how a generator declares them."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

CHIPS = ("dav-2201", "dav-3510")
A2, A5 = CHIPS[:1], CHIPS[1:]
FORMS = defaultdict(list)


@dataclass
class Op:
    """What a generator returns."""

    text: str
    #: Rivals keep off these.
    pipes: tuple = ("V",)
    core: str = "VECTOR"


@dataclass
class Form:
    op: str
    generator: object
    chips: tuple
    options: dict

    def __str__(self):
        return f"{self.op}({', '.join(f'{key}={value}' for key, value in self.options.items())})"

    def write(self, writer):
        name = self.op if "." in self.op else f"hivm.hir.{self.op}"
        return self.generator(writer, name, **self.options)


def forms(ops, chips=CHIPS, **choices):
    """Registers `generator(writer, name, **options)` for each op and each mix of the choices.

    A choice makes a form that every round tests. What a generator draws itself varies by seed.
    """

    def register(generator):
        for op, values in itertools.product(ops.split(), itertools.product(*choices.values())):
            options = dict(zip(choices, values, strict=True))
            FORMS[op].append(Form(op, generator, chips, options))
        return generator

    return register

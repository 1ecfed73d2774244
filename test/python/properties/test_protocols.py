"""Each means of sync, in a right kernel and with every single slip in it."""

import itertools

import pytest
from frame import Frame
from laws import Judge, seeds
from protocols import PROTOCOLS
from writer import Writer

#: It models a lock only if every block takes it exactly once.
BEYOND_THE_PROVER = {"skipped_turn"}


class Slip:
    """Takes the wrong choice of this number, counting from 1. With 0 it takes none."""

    def __init__(self, number):
        self.left, self.description = number, "right"

    def __call__(self, right, *wrong):
        choice, self.left = self.left, self.left - len(wrong)
        if not 0 < choice <= len(wrong):
            return right
        self.description = f"{wrong[choice - 1]!r} for {right!r}"
        return wrong[choice - 1]


def variants(protocol, chip, seed):
    for number in itertools.count():
        w, slip = Writer(seed, [chip]), Slip(number)
        statements = protocol.write(w, slip)
        if slip.left > 0:
            return
        frame = Frame(w, sorted({core for core, _ in statements if core}))
        yield slip.description, frame.subject(statements, protocol.launches)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_engines_agree(name):
    judge, protocol = Judge(), PROTOCOLS[name]
    for seed, chip in itertools.product(seeds(1), protocol.chips):
        for slip, subject in variants(protocol, chip, seed):
            judge.case = f"{name}, seed {seed}, {slip}"
            if slip == "right":
                judge.check_clean(subject, "a right kernel fails")
            judge.check_proof(subject)
            for passes in ("insert", "prune", "strip insert"):
                judge.check_passes(subject, passes)
    answers = ["not proved"] if name in BEYOND_THE_PROVER else ["proved", "refuted"]
    judge.conclude("clean", "racing", "insert", "prune", "strip insert", *answers)

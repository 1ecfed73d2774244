"""The prover against sweeps of the executor, which shares no algorithm with it."""

import re
from collections import Counter

import pytest
from random_kernels import RandomKernel

import hivm

BATCH = 100


def judge(seed):
    # Random sync is nearly always wrong, so most kernels are right ones with one slip.
    kernel = RandomKernel(seed, has_sync=seed % 4 == 0)
    if seed % 8:
        kernel.apply("insert")
    if seed % 8 > 2:
        kernel.damage()
    proof = hivm.parse(kernel.text).prove(target=kernel.target)
    context = f"seed {seed}: {proof}\n{kernel.text}"
    if proof:
        # A proof leaves global memory open.
        missed = [each for each in kernel.errors() if not each[1].buffer.startswith("arg")]
        assert not missed, context
    for error in (each for each in proof.diagnostics if each.severity == "error"):
        witness = [int(value) for value in re.findall(r"--arg \d=(-?\d+)", str(error))]
        kinds = {finding.kind for _, finding in kernel.errors([witness])}
        assert error.message.partition(":")[0] in kinds, context
    return proof.verdict


@pytest.mark.parametrize("first", range(0, 2000, BATCH))
def test_proofs_are_sound_and_witnesses_fail(first):
    verdicts = Counter(judge(seed) for seed in range(first, first + BATCH))
    assert min(verdicts["proved"], verdicts["error"]) > BATCH / 5, verdicts

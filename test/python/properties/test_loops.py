"""A few ops in random loops and branches, where the sync depends on the path."""

import random

import pytest
from laws import Judge, seeds
from loops import damaged, random_kernel

BATCHES, BATCH = 6, 40


@pytest.mark.parametrize("batch", range(BATCHES))
def test_engines_agree(batch):
    judge = Judge()
    for seed in seeds(BATCH):
        judge.case = f"batch {batch}, seed {seed}"
        generator = random.Random(judge.case)
        subject = random_kernel(generator, has_sync=seed % 4 == 0)
        judge.check_proof(subject)

        repaired = subject.after("insert")
        judge.check_clean(repaired, "insert leaves an error")
        judge.check_proof(repaired)
        judge.check_passes(repaired, "prune" if seed % 2 else "strip insert")
        # Random sync is nearly always wrong, so the telling kernels are right ones with one slip.
        for _ in range(2):
            judge.check_proof(damaged(generator, repaired))
    judge.conclude("clean", "racing", "prune", "strip insert")
    assert min(judge.seen["proved"], judge.seen["refuted"]) > len(seeds(BATCH)) / 2, judge.seen

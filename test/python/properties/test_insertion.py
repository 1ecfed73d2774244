"""Whatever the inserter is given, the executor finds no error in what it returns."""

import pytest
from random_kernels import RandomKernel

BATCH = 100


@pytest.mark.parametrize("first", range(0, 2000, BATCH))
def test_output_is_clean(first):
    were_wrong = 0
    for seed in range(first, first + BATCH):
        kernel = RandomKernel(seed, has_sync=seed % 4 == 0)
        were_wrong += any(kernel.errors())
        kernel.apply("insert", *["prune"] * (seed % 2))
        assert not next(kernel.errors(), None), f"seed {seed}:\n{kernel.text}"
    assert were_wrong > BATCH / 2

"""Writes the examples' inputs and expected outputs to the current folder."""

import numpy as np

rng = np.random.default_rng(0)
i = np.arange(64, dtype=np.float32)
x, y = 0.25 * i, 0.5 * (64 - i)
tiles = rng.standard_normal(5 * 256, dtype=np.float32)
ones = np.ones(32, np.float32)
a = rng.integers(0, 256, (32, 32), np.uint8)
b = rng.integers(0, 256, (32, 64), np.uint8)
# The products are never negative, so C starts low enough to reach both slopes.
c = np.full((32, 64), -500_000, np.float32)
total = c + a.astype(np.float32) @ b.astype(np.float32)
assert (total < 0).any() and (total > 0).any()

arrays = {
    "x": x,
    "y": y,
    "x+y": x + y,
    "tiles": tiles,
    "doubled": 2 * tiles,
    "ones": ones,
    "120": sum(range(16)) * ones,
    "5": (2 + 3) * ones,
    "a": a,
    "b": b,
    "c": c,
    "leaky": np.where(total < 0, np.float32(0.001) * total, total),
}
for name, array in arrays.items():
    np.save(f"{name}.npy", array)

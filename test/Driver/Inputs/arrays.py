"""Writes good and bad .npy files to the current folder."""

from pathlib import Path

import numpy as np

x = np.arange(6, dtype=np.float32).reshape(2, 3)
np.save("x.npy", x)
np.save("tripled.npy", 3 * x)
np.save("nearly.npy", 3 * x + np.float32([[0, 0.5, 0], [0, 2, 0]]))
np.save("doubles.npy", x.astype(np.float64))
np.save("big-endian.npy", x.astype(">f4"))
np.save("columns.npy", np.asfortranarray(x))
np.save("strings.npy", np.array(["text"]))
Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-3])
Path("cut-header.npy").write_bytes(Path("x.npy").read_bytes()[:20])

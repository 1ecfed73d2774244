"""The estimate against times that others measured on cards.

They are from the READMEs of examples/01_simd_cpp_api/05_best_practices in Huawei's asc-devkit at
82b89a15f; for the 910B3, from .omc/research/hw_runs in shane-kshongmo/vTriton at c54407b; and for
the f32 product and the single vadd, from the tables in Huawei's msopmodeling 1.0.9.
"""

import argparse
import importlib.util
import statistics
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
from _corpus import HIVM_OPT, run
from _published import add, matmul, read, vadd

import hivm.triton

A2, B3, A5 = "Ascend910B1", "Ascend910B3", "Ascend950PR_9589"
MEGAHERTZ = {A2: 1850, B3: 1850, A5: 1650}
MAX_MEDIAN, MAX_WORST = 1.15, 1.5


@dataclass
class Sample:
    name: str
    part: str
    blocks: int
    microseconds: float
    #: IR, or the name of a Triton kernel and its tile.
    kernel: object
    #: The measured work over that of the kernel.
    scale: float = 1
    needs_sync: bool = False


def added(part, blocks, length, slots, microseconds):
    tiles = min(8192**2 // blocks // length, 1024) // slots * slots
    name, scale = f"add, {blocks} x {slots} x {length}", 8192**2 / (blocks * tiles * length)
    return Sample(name, part, blocks, microseconds, add(blocks, length, slots, tiles), scale, True)


def reading(part, tile, microseconds, **how):
    blocks = {A2: 48, A5: 64}[part] // (2 if "into" in how else 1)
    columns = how.get("columns", 12288)
    name = f"read {tile} " + " ".join(f"{key}={value}" for key, value in how.items())
    scale = columns / (columns - columns % tile[1])
    return Sample(name, part, blocks, microseconds, read(blocks, tile, **how), scale)


def banks(name, addresses, microseconds):
    return Sample(f"1000 vadds, {name}", A2, 1, microseconds, vadd("f32", [4096], addresses, 1000))


def on_both(sample, *arguments, times, **how):
    return [
        sample(part, *arguments, time, **how) for part, time in zip((A2, A5), times, strict=True)
    ]


FITTED = [
    added(A2, 1, 4096, 1, 6909.6),
    added(A2, 48, 4096, 1, 306.58),
    added(A2, 48, 16384, 1, 268.5),
    added(A2, 48, 16384, 2, 264.02),
    added(A5, 1, 4096, 1, 8924.02),
    added(A5, 64, 4096, 1, 310.49),
    added(A5, 64, 21760, 1, 251.68),
    added(A5, 64, 20480, 2, 247.67),
    *on_both(reading, (1, 64), times=(564.84, 884.06)),
    *on_both(reading, (64, 64), times=(233.54, 208.64)),
    *on_both(reading, (64, 1024), times=(215.82, 188.52)),
    *on_both(reading, (64, 1024), times=(275.3, 192.07), columns=12287),
    *on_both(reading, (64, 1024), times=(828.06, 741.58), passes=4),
    *on_both(reading, (64, 1024), times=(365.74, 354.95), passes=4, slices=4),
    *on_both(reading, (64, 64), times=(300.7, 245.1), into="L1"),
    *on_both(reading, (64, 256), times=(230.24, 190.52), into="L1"),
    *on_both(reading, (64, 256), times=(438.76, 206.61), into="L1", columns=12287),
    *on_both(reading, (64, 1024), times=(414.96, 390.35), into="L1", passes=4, slices=4),
    banks("no conflict", (0, 0x10100, 0x20000), 47.8),
    banks("two reads collide", (0, 0x4000, 0x10000), 83.34),
    banks("a write collides", (0, 0x10100, 0x4020), 75.02),
    Sample("matmul 8192 f16", A2, 24, 4121.16, matmul(24, 8192, "f16"), needs_sync=True),
    Sample("matmul 8192 f16", A5, 32, 2572.05, matmul(32, 8192, "f16", rows=256), needs_sync=True),
    Sample("Triton add", B3, 8192, 307.03, ("add", 2048)),
]
#: Named before any figure was fitted.
SET_ASIDE = [
    Sample("Triton softmax", B3, 8192, 305.07, ("softmax", 2048)),
    Sample("Triton copy and 512 fma", B3, 400, 3289.6, ("copy_then_chain", 2048), 4096 / 400),
    Sample("Triton copy by 2 KiB", B3, 48, 442.8, ("copy", 512)),
    Sample("Triton GELU", A5, 64, 348.87, ("gelu", 8192)),
    Sample("matmul 4096 hf32", A2, 24, 836.7, matmul(24, 4096, "f32", "{enable_HF32}"), 1, True),
    Sample("one vadd of 16x128", A2, 1, 64.7 / 1850, vadd("i16", (16, 128), (0, 4096, 8192), 1)),
]
#: Neither fitted nor held to the goal. The copies were timed on the host.
OTHERS = [
    Sample("Triton RMS norm", B3, 8192, 702.86, ("rms_norm", 2048)),
    Sample("Triton copy by 512 B", B3, 48, 1253.7, ("copy", 128)),
    Sample("Triton copy by 8 KiB", B3, 48, 226.6, ("copy", 2048)),
    Sample("Triton copy by 32 KiB", B3, 48, 174.3, ("copy", 8192)),
]


def estimate(sample, flags):
    """In microseconds."""
    flags = [*flags, "--target", sample.part, "--no-data", "--no-fix"]
    if isinstance(sample.kernel, tuple):
        hivm.triton.install(sample.part)
        name, tile = sample.kernel
        kernel = getattr(importlib.import_module("_published_triton"), name)
        arrays = np.zeros((3, 16), np.float32)
        text = kernel.warmup(*arrays, tile, N=tile, grid=(1,)).asm["npubin"].decode()
        size = hivm.parse(text).compile(data=False).parameters[3].name
        flags += [f"--grid={sample.blocks}", f"--arg={size}={tile}"]
    else:
        text = str(sample.kernel)
        flags.append(f"--block-dim={sample.blocks}")
    if sample.needs_sync:
        command = [HIVM_OPT, "--target", sample.part, "--hivm-insert-sync=prove=false"]
        text = subprocess.check_output(command, input=text, text=True)
    return run(text, *flags)["stats"]["cycles"] * sample.scale / MEGAHERTZ[sample.part]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timing", help="other figures, as for hivm-run")
    options = parser.parse_args()
    if not importlib.util.find_spec("ascendnpuir"):
        return print("skipped: this needs the package ascendnpu-ir")
    missed = []
    for title, samples in {"fitted": FITTED, "set aside": SET_ASIDE, "others": OTHERS}.items():
        factors = []
        for sample in samples:
            ratio = estimate(sample, [f"--timing={options.timing}"] * bool(options.timing))
            ratio /= sample.microseconds
            print(f"{ratio:5.2f} {sample.part:16} {sample.name}", flush=True)
            factors.append(max(ratio, 1 / ratio))
        median, worst = statistics.median(factors), max(factors)
        print(f"{title}: off by {median:.3f} at the median, and {worst:.2f} at worst\n")
        missed += [title] * (samples is not OTHERS and (median > MAX_MEDIAN or worst > MAX_WORST))
    sys.exit(f"over the goal: {', '.join(missed)}" if missed else None)


if __name__ == "__main__":
    main()

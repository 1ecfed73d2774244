#!/usr/bin/env python3
"""Times checked runs of compiled Triton kernels against NumPy and against Triton's interpreter.

Every result is compared with NumPy's. Each time is the best of --repeat runs after a warm-up.
Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE, if you have them, or NumPy is slower than it can be.
"""

import argparse
import multiprocessing
import os
import runpy
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "build" / "python"))

import numpy as np  # noqa: E402
from triton.runtime import interpreter  # noqa: E402

import hivm.triton  # noqa: E402

TARGETS = ["dav-2201", "dav-3510"]


def example(name: str) -> dict[str, Any]:
    return runpy.run_path(str(ROOT / "examples" / "triton" / f"{name}.py"))


class Tensor:
    """What the interpreter asks of a torch tensor."""

    def __init__(self, array: np.ndarray) -> None:
        self.array, self.dtype = array, array.dtype

    def data_ptr(self) -> int:
        return self.array.ctypes.data


def repair_interpreter() -> None:
    """Its `tl.max` misses the NumPy path and loops in Python, and it takes only torch tensors."""
    reduce = interpreter.ReduceOps.apply_impl

    def apply(reduction: Any, inputs: Any) -> Any:
        if reduction.combine_fn.fn.__name__.startswith("_elementwise_max"):
            return reduction.min_max(inputs[0], val_reduce_op=np.max, idx_reduce_op=None)
        return reduce(reduction, inputs)

    def to_host(executor: Any, arguments: Any, named: Any) -> Any:
        return [Tensor(a) if isinstance(a, np.ndarray) else a for a in arguments], named

    interpreter.ReduceOps.apply_impl = apply
    interpreter.GridExecutor._init_args_hst = to_host


def best(function: Callable[..., Any], inputs: Any, expected: np.ndarray, repeat: int) -> float:
    np.testing.assert_allclose(function(*inputs), expected, rtol=2e-3, atol=2e-3)
    return min(timeit.repeat(lambda: function(*inputs), number=1, repeat=repeat))


def interpret(file: str, function: str, inputs: Any, expected: np.ndarray) -> float:
    repair_interpreter()
    return best(example(file)[function], inputs, expected, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes, for a quick try")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    n, normal = 2048 // options.shrink, np.random.default_rng(0).standard_normal
    work = [
        (f"softmax {2 * n}×{2 * n}", "softmax", "softmax", normal((1, 2 * n, 2 * n), np.float32)),
        (f"matmul {n}³ f16", "matmul", "matmul", normal((2, n, n)).astype(np.float16)),
        (f"attention {n}×128", "flash_attention", "attention", normal((3, n, 128)).astype("f2")),
    ]

    rows = []
    for title, file, function, inputs in work:
        module = example(file)
        widened = inputs.astype(np.float32)
        expected = module["reference"](*widened)
        numpy = best(module["reference"], widened, expected, options.repeat)
        checked = {}
        for target in TARGETS:
            hivm.triton.install(target)
            checked[target] = best(module[function], inputs, expected, options.repeat)
        rows.append((title, file, function, inputs, expected, numpy, checked))

    # Triton reads this when it is imported, so the interpreter needs a process of its own.
    os.environ["TRITON_INTERPRET"] = "1"
    print("| Kernel | Target | Checked | NumPy f32 | × NumPy | Interpreter | × faster |")
    print("|---|---|---|---|---|---|---|")
    for title, file, function, inputs, expected, numpy, checked in rows:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            slow = pool.apply(interpret, (file, function, inputs, expected))
        for target, ours in checked.items():
            print(
                f"| {title} | {target} | {ours * 1e3:.0f} ms | {numpy * 1e3:.0f} ms "
                f"| {ours / numpy:.1f} | {slow * 1e3:.0f} ms | {slow / ours:.1f} |"
            )


if __name__ == "__main__":
    main()

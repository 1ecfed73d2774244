"""Triton kernels that do the work of published samples, for `estimates.py`."""

import triton
import triton.language as tl


@triton.jit
def load_row(x, n, N: tl.constexpr, other=0.0):
    return tl.load(x + tl.arange(0, N), tl.arange(0, N) < n, other)


@triton.jit
def store_row(y, n, row, N: tl.constexpr):
    tl.store(y + tl.arange(0, N), row, tl.arange(0, N) < n)


@triton.jit
def add(x, y, w, n, N: tl.constexpr):
    at = tl.program_id(0) * N
    store_row(y + at, n, load_row(x + at, n, N) + load_row(w + at, n, N), N)


@triton.jit
def softmax(x, y, w, n, N: tl.constexpr):
    at = tl.program_id(0) * N
    row = load_row(x + at, n, N, -float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    store_row(y + at, n, powers / tl.sum(powers, 0), N)


@triton.jit
def rms_norm(x, y, w, n, N: tl.constexpr):
    at = tl.program_id(0) * N
    row = load_row(x + at, n, N)
    store_row(
        y + at, n, row * (1 / tl.sqrt(tl.sum(row * row, 0) / n + 1e-6)) * load_row(w, n, N), N
    )


@triton.jit
def copy_then_chain(x, y, w, n, N: tl.constexpr):
    at = tl.program_id(0) * N
    store_row(y + at, n, load_row(x + at, n, N), N)
    tl.debug_barrier()
    # Only the first 32 programs have data for the chain, but all run it.
    row = load_row(w + at, 32 * n - at, N)
    for _ in range(512):
        row = row * 1.0001 + 0.0001
    store_row(w + (32 * N + at), 32 * n - at, row, N)


@triton.jit
def copy(x, y, w, n, N: tl.constexpr):
    for start in range(0, 524288, N):
        at = tl.program_id(0) * 524288 + start + tl.arange(0, N)
        tl.store(y + at, tl.load(x + at))


@triton.jit
def gelu(x, y, w, n, N: tl.constexpr):
    for start in range(0, 1048576, N):
        at = tl.program_id(0) * 1048576 + start + tl.arange(0, N)
        v = tl.load(x + at)
        tl.store(y + at, v / (1 + tl.exp((v + v * v * v * 0.044715) * -1.595769)))

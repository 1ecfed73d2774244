"""A slack admits every right implementation of a computation, and little else."""

import ml_dtypes
import numpy as np
import pytest

from hivm._compare import reductions
from hivm._compare.arithmetic import Arithmetic
from hivm._compare.memory import Memory
from hivm._compare.values import OPEN, Value

BOUNDED = Arithmetic()
F32, I32 = np.dtype(np.float32), np.dtype(np.int32)
NARROW = [np.float32, np.float16, ml_dtypes.bfloat16]


def admits(value, other):
    return np.abs(value.data.astype(np.float64) - np.asarray(other, np.float64)) <= value.bound


def is_open(value):
    return (~(np.broadcast_to(value.bound, value.shape) < OPEN)).tolist()


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("seed", range(20))
def test_a_chain_admits_its_result_without_rounding(seed, dtype):
    rng = np.random.default_rng(seed)
    functions = dict(addf=np.add, subf=np.subtract, mulf=np.multiply, divf=np.divide)
    functions |= dict(maximumf=np.maximum, exp=np.exp, tanh=np.tanh, sin=np.sin, floor=np.floor)
    given = rng.uniform(-2, 2, (2, 500)).astype(dtype)
    values, exact = [*map(Value, given)], [*given.astype(np.float64)]
    with np.errstate(all="ignore"):
        for name in rng.choice([*functions], 5):
            chosen = [-1, rng.integers(len(values))][: functions[name].nin]
            values.append(BOUNDED.apply(name, [values[k] for k in chosen], given.dtype))
            exact.append(functions[name](*(exact[k] for k in chosen)))
        assert (admits(values[-1], exact[-1]) | is_open(values[-1])).all()
    assert np.mean(is_open(values[-1])) < 0.5


@pytest.mark.parametrize("dtype", NARROW)
def test_a_sum_admits_any_order(dtype, normal):
    terms = normal(50, 64, dtype=dtype)
    total = reductions.total(BOUNDED, Value(terms), 1)
    for order in (terms, terms[:, ::-1], np.sort(terms.astype(F32), 1).astype(dtype)):
        assert admits(total, np.add.accumulate(order, 1, dtype)[:, -1]).all()


def test_a_sum_or_a_product_misses_no_lost_term(normal):
    a, b = 1 + np.abs(normal(2, 64, 64))
    total = reductions.total(BOUNDED, Value(a), 1)
    assert not admits(total, a[:, 1:].sum(1)).any()
    product = reductions.product(BOUNDED, Value(a), Value(b), Value(np.zeros((), F32)))
    assert admits(product, a.astype(np.float64) @ b).all()
    assert not admits(product, a[:, 1:] @ b[1:]).any()


def test_small_whole_numbers_are_exact():
    a = Value(np.arange(256, dtype=F32).reshape(16, 16) % 7)
    assert reductions.product(BOUNDED, a, BOUNDED.apply("mulf", [a, a], F32), a).slack is None


def test_a_choice_that_rounding_decides_admits_both():
    third = BOUNDED.apply("divf", [Value(F32.type([1, 2])), Value(F32.type([3, 3]))], F32)
    is_greater = BOUNDED.compare(2, third, Value(F32.type([1 / 3, 1 / 3])))
    chosen = BOUNDED.select(is_greater, Value(F32.type([5, 5])), Value(F32.type([9, 9])))
    assert admits(chosen, 5).tolist() == [True, True]
    assert admits(chosen, 9).tolist() == [True, False]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_triton_leaves_undefined_is_open():
    ints = Value(I32.type([1, 1])), Value(I32.type([0, 40]))
    assert is_open(BOUNDED.apply("divsi", ints, I32)) == [True, False]
    assert is_open(BOUNDED.apply("shli", ints, I32)) == [False, True]
    assert is_open(BOUNDED.cast(Value(F32.type([1e10, np.nan, 3.5])), I32)) == [True, True, False]


def test_only_contended_atomics_have_an_open_order():
    memory = Memory(np.zeros(12, np.uint8), bounded=True)
    old = memory.update("add", np.array([0, 0, 1]), np.array([0, 1, 1]), Value(I32.type([1, 2, 4])))
    memory.update("exchange", np.array([2, 2]), np.array([0, 1]), Value(I32.type([5, 6])))
    memory.finish()
    result = memory.read(np.arange(3), I32)
    assert is_open(old) == [True, True, False]
    assert is_open(result) == [False, False, True] and result.data[:2].tolist() == [3, 4]

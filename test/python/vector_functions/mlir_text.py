"""Names of NumPy's types in MLIR, and seeded lanes of each."""

import ml_dtypes
import numpy as np

TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}


def element_type(dtype):
    return next(name for name, candidate in TYPES.items() if candidate == dtype)


def vector_type(array):
    return f"vector<{''.join(f'{size}x' for size in array.shape)}{element_type(array.dtype)}>"


def lanes(type, shape=64, seed=0):
    """Integers cover their range; floats are a few units from 0."""
    generator = np.random.default_rng(seed)
    if type == "i1":
        return generator.random(shape) < 0.5
    if type.startswith("i"):
        limits = np.iinfo(TYPES[type])
        return generator.integers(limits.min, limits.max, shape, TYPES[type], endpoint=True)
    return (3 * generator.standard_normal(shape)).astype(TYPES[type])


def unsigned(array):
    return array.view(f"u{array.itemsize}")


def assert_same(actual, expected, ulps=0):
    """`expected` is first rounded, or wrapped, to the type of `actual`."""
    expected = np.asarray(expected).astype(actual.dtype)
    if actual.dtype.kind in "biu":
        return np.testing.assert_array_equal(actual, expected)
    tolerance = ulps * float(ml_dtypes.finfo(actual.dtype).eps)
    np.testing.assert_allclose(actual.astype(np.float64), expected.astype(np.float64), tolerance)

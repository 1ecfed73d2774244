"""A generator for each form of each data op. A new op needs one here, or test_ops.py fails."""

from . import cube, elementwise, indexed, library, transfers, vector, vector_functions
from .registry import CHIPS, FORMS

__all__ = [
    "CHIPS",
    "FORMS",
    "cube",
    "elementwise",
    "indexed",
    "library",
    "transfers",
    "vector",
    "vector_functions",
]

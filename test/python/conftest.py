"""Fixtures for every Python test."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session", autouse=True)
def scratch_folders(tmp_path_factory):
    """Keeps Triton's cache and reproducers out of the user's folders, and every compile real."""
    os.environ["TRITON_HOME"] = str(tmp_path_factory.mktemp("triton"))
    tempfile.tempdir = str(tmp_path_factory.mktemp("temporary"))


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def normal():
    """Seeded arrays of normally distributed numbers."""
    generator = np.random.default_rng(0)
    return lambda *shape, dtype=np.float32: generator.standard_normal(shape).astype(dtype)

"""Each file here runs under `--hivm-target`, in the environment of its generator."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import hivm


def pytest_configure(config):
    caches = tempfile.TemporaryDirectory()
    config.add_cleanup(caches.cleanup)
    os.environ["TILELANG_CACHE_DIR"] = caches.name
    if "asc" in sys.modules:
        vars(sys.modules["asc.runtime.cache"].cache_options)["dir"] = caches.name
    os.environ["PYASC_CACHE_DIR"] = caches.name


@pytest.fixture
def example(root, tmp_path):
    """Imports a copy of an example, in which `old` has become `new`."""

    def load(name, old="", new=""):
        text = (root / "examples" / name).read_text()
        assert old in text
        file = tmp_path / Path(name).name
        file.write_text(text.replace(old, new))
        spec = importlib.util.spec_from_file_location(file.stem, file)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module

    return load


@pytest.fixture
def python_m_hivm():
    environment = os.environ | {"PYTHONPATH": str(Path(hivm.__file__).parents[1])}

    def run(*arguments):
        command = [sys.executable, "-m", "hivm", *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture
def text_at():
    return lambda place: Path(place.file).read_text().splitlines()[place.line - 1].strip()

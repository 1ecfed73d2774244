"""These tests need `--hivm-target`, and skip where the vendor's packages cannot be installed."""

import importlib.util

import pytest


class Unavailable(pytest.Module):
    def collect(self):
        pytest.skip("needs triton-ascend and ascendnpu-ir: pip install 'hivm-sync[triton]'")


def pytest_pycollect_makemodule(module_path, parent):
    if not parent.config.getoption("hivm_target"):
        raise pytest.UsageError("these tests need --hivm-target, as ./dev pytest gives it")
    if not all(map(importlib.util.find_spec, ["triton", "ascendnpuir"])):
        return Unavailable.from_parent(parent, path=module_path)

"""Every test of the frontend runs on both architectures, unless it names one."""

import pytest

import hivm


@pytest.fixture(autouse=True, params=["dav-2201", "dav-3510"])
def target(request):
    hivm.set_target(request.param)
    yield request.param
    hivm.set_target("dav-2201")

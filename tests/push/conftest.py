import ctypes.util

import pytest

import testkit
from support.needs import need, need_dynamic_build
from support.pyroscope import Server


@pytest.fixture(scope="session", autouse=True)
def libcurl():
    need_dynamic_build()
    need(ctypes.util.find_library("curl") or ctypes.util.find_library("curl-gnutls"), "libcurl")


@pytest.fixture(scope="module")
def resting(default_jdk):
    with testkit.launch(default_jdk, "Fleet", 8, 2) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def unused():
    """A server for runs that must end before they send anything."""
    with Server() as server:
        yield server
    assert not server.requests

"""These tests need the three test clouds on loopback: tools/check-clouds starts them."""

import os
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from unittest import mock

import pytest

from tests import support

pytest.register_assert_rewrite("tests.clouds.suite")

# Each test begins without the variables that lead to a cloud.
USERS_ENVIRONMENT = dict(os.environ)


def pytest_collection_modifyitems(items):
    for item in items:
        if "clouds" in item.path.parts and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(900))


@pytest.fixture(autouse=True)
def time_for_clouds(monkeypatch):
    monkeypatch.setattr(support.Engine, "patience", 300)


@pytest.fixture(scope="session")
def open_cloud():
    with ExitStack() as clouds:

        @cache
        def open_once(name):
            with mock.patch.dict(os.environ, USERS_ENVIRONMENT, clear=True):
                return clouds.enter_context(import_module(f"tests.clouds.{name}.cloud").opened())

        yield open_once


@pytest.fixture
def use_cloud(open_cloud, monkeypatch):
    def use(name):
        cloud = open_cloud(name)
        for variable, value in cloud.environment.items():
            monkeypatch.setenv(variable, value)
        return cloud

    return use


@pytest.fixture
def openstack_cloud(use_cloud):
    return use_cloud("openstack")


@pytest.fixture
def amazon_cloud(use_cloud):
    return use_cloud("amazon")


@pytest.fixture
def kubernetes_cloud(use_cloud):
    return use_cloud("kubernetes")

"""The real database servers and broker, and clusters of real processes on them."""

import itertools
import os
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa

from heat_like.db import tables
from heat_like.db.connection import open_store
from heat_like.settings import Database, Service, Settings
from tests.support import is_listening, require, running

BROKER_URL = os.environ.get("HEAT_LIKE_TEST_BROKER", "rabbit://guest:guest@127.0.0.1:5672/")
SERVER_URLS = {
    "postgresql": os.environ.get("HEAT_LIKE_TEST_POSTGRESQL", "postgresql+psycopg://postgres@127.0.0.1:5432/postgres"),
    "mariadb": os.environ.get("HEAT_LIKE_TEST_MARIADB", "mysql+pymysql://root@127.0.0.1:3306/?ssl_disabled=1"),
}
DATABASES = ["sqlite", *SERVER_URLS]
KEY = "0123456789abcdef0123456789abcdef"


def seeds_in_turn(count):
    """Gives a test the seeds up to `count`, and each seed the next of the databases."""
    cases = list(zip(itertools.cycle(DATABASES), range(count), strict=False))
    return pytest.mark.parametrize(("database", "seed"), cases)


def slow_but_for(quick, databases):
    return [pytest.param(name, marks=[] if name == quick else [pytest.mark.slow]) for name in databases]


def require_broker():
    address = urlsplit(BROKER_URL)
    require(is_listening(address.port or 5672, address.hostname), "needs RabbitMQ: see HEAT_LIKE_TEST_BROKER")


@contextmanager
def new_database(server):
    """Gives the URL of an empty database, which is dropped afterwards."""
    url, name = sa.make_url(SERVER_URLS[server]), f"heat_like_test_{uuid.uuid4().hex}"
    admin = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    try:
        with admin.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
    except sa.exc.OperationalError as error:
        require(False, f"needs {server}: see HEAT_LIKE_TEST_{server.upper()} ({str(error.orig).splitlines()[0]})")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with admin.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name}{' WITH (FORCE)' if server == 'postgresql' else ''}")


def server_settings(url, **service):
    return Settings(Service(**{"auth_encryption_key": KEY, **service}), Database(url))


class SharedDatabases(ExitStack):
    """Making the tables takes longer than most tests, so those of one process share a database on each server."""

    def __init__(self):
        super().__init__()
        self._stores = {}

    def emptied(self, server):
        if server not in self._stores:
            url = self.enter_context(new_database(server))
            self._stores[server] = url, open_store(server_settings(url), synchronises=True)
            self.callback(self._stores[server][1].close)
        url, store = self._stores[server]
        with store.backend.writers.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            for table in reversed(tables.metadata.sorted_tables):
                if table is not tables.installation:
                    connection.exec_driver_sql(f"DELETE FROM {table.name}")
            connection.commit()
        return url


class Cluster(ExitStack):
    """Its processes end with the block. Each writes its log to a file in the folder."""

    def __init__(self, folder, database_url, settings="", sections=""):
        super().__init__()
        require_broker()
        self.folder, self.exchange, self.config = folder, f"test-{uuid.uuid4()}", folder / "cluster.conf"
        self.config.write_text(
            f"[DEFAULT]\ntransport_url = {BROKER_URL}\ncontrol_exchange = {self.exchange}\n"
            f"auth_encryption_key = {KEY}\n"
            f"state_dir = {folder / 'cluster-state'}\n{settings}\n[database]\nconnection = {database_url}\n"
            f"[oslo_messaging_rabbit]\namqp_auto_delete = true\nrabbit_transient_queues_ttl = 60\n{sections}\n"
        )

    def start(self, *commands):
        """Each command is text, such as `worker --executor eventlet`. Waits until all serve, and gives them."""
        processes = []
        for command in commands:
            log = self.enter_context(open(self.folder / f"{command.split()[0]}-{uuid.uuid4()}.log", "w"))  # noqa: SIM115
            arguments = [*command.split(), "--config-file", self.config]
            processes.append(self.enter_context(running(*arguments, stdout=subprocess.PIPE, stderr=log)))
        for process in processes:
            words = process.stdout.readline().split()
            assert words, self.log()
            process.name = words[-1].replace("{project}", "demo")  # an id, or the API's URL
        return processes

    def log(self, command=""):
        return "".join(path.read_text() for path in sorted(self.folder.glob(f"{command}*.log")))

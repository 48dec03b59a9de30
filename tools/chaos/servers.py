"""Where the database and the broker are, a database of the run's own, and a cluster's settings for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

DATABASES = {
    "postgresql": ("HEAT_LIKE_TEST_POSTGRESQL", "postgresql+psycopg://postgres@127.0.0.1:5432/postgres"),
    "mariadb": ("HEAT_LIKE_TEST_MARIADB", "mysql+pymysql://root@127.0.0.1:3306/"),
}
_BROKER = ("HEAT_LIKE_TEST_BROKER", "rabbit://guest:guest@127.0.0.1:5672/")
_PORTS = {"postgresql": 5432, "mysql": 3306, "mariadb": 3306, "rabbit": 5672}
_CONFIG = """\
[DEFAULT]
transport_url = {broker}
control_exchange = {name}
auth_encryption_key = {key}
state_dir = {state_dir}
{more}
[database]
connection = {database}

[oslo_messaging_rabbit]
# So that the run leaves no queue behind: reply queues go by their time alone.
amqp_auto_delete = true
rabbit_transient_queues_ttl = 60
"""


class CannotRun(Exception):
    """The run could not be carried out, so it has no result."""


def cluster_config(name: str, key: str, state_dir: Path, broker: str, database: str, **settings: object) -> str:
    more = "".join(f"{setting} = {value}\n" for setting, value in settings.items())
    return _CONFIG.format(name=name, key=key, state_dir=state_dir, broker=broker, database=database, more=more)


def broker_url() -> sa.URL:
    return sa.make_url(os.environ.get(*_BROKER))


def address_of(url: sa.URL) -> tuple[str, int]:
    return url.host or "127.0.0.1", url.port or _PORTS[url.get_backend_name()]


def by_way_of(url: sa.URL, port: int) -> str:
    """The same URL, through a proxy."""
    return url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)


@contextmanager
def own_database(kind: str, name: str) -> Iterator[sa.URL]:
    url = sa.make_url(os.environ.get(*DATABASES[kind]))
    server = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        yield url.set(database=name)
    finally:
        with server.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name}" + (" WITH (FORCE)" if kind == "postgresql" else ""))

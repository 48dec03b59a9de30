from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from tests.servers import new_database, server_settings


@pytest.fixture
def empty_database(database, tmp_path):
    """The settings of one that has no tables, and a plain connection to it."""
    with ExitStack() as resources:
        url = "" if database == "sqlite" else resources.enter_context(new_database(database))
        plain = sa.create_engine(url or f"sqlite:///{tmp_path}/heat-like.sqlite", poolclass=sa.NullPool)
        yield server_settings(url, state_dir=str(tmp_path)), plain

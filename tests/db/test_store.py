import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from heat_like.db import tables
from heat_like.db.connection import SCHEMA_REVISION, open_store
from heat_like.db.vault import Vault
from heat_like.errors import HeatLikeError
from tests.support import REPOSITORY, hot


def test_the_migrations_make_the_tables(engine):
    assert ScriptDirectory(str(REPOSITORY / "heat_like/db/migrations")).get_current_head() == SCHEMA_REVISION
    with engine.node.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_equal_texts_are_stored_once(engine):
    for name in ("one", "two"):
        engine.create(hot(""), name=name, files={"a": "same", "b": "same"})
    with engine.node.store.engine.connect() as connection:
        # The template, the file, and the list of files with the environment.
        assert connection.scalar(sa.select(sa.func.count()).select_from(tables.contents)) == 3


def test_another_process_reads_a_stack_whole(start_engine):
    text = hot("parameters: {p: {type: string}}\noutputs: {o: {value: [{get_file: a}, {get_param: p}]}}")
    start_engine().create(text, files={"a": "text"}, environment={"parameter_defaults": {"p": "é"}})
    other = start_engine()
    other.id = "stack"
    assert (other.update(options={"existing": True}), other.outputs()) == ("UPDATE_COMPLETE", {"o": ["text", "é"]})


def test_a_database_of_a_newer_release_is_refused(engine, tmp_path):
    with engine.node.store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(HeatLikeError, match="needs a newer heat-like"):
        open_store(str(tmp_path / "state"))


def test_a_lost_key_is_not_replaced(engine, tmp_path):
    (tmp_path / "state/key").unlink()
    with pytest.raises(HeatLikeError, match="key is missing"):
        open_store(str(tmp_path / "state"))


def test_a_sealed_value_opens_only_whole_and_with_its_key():
    sealed = Vault("one").seal({"a": "é"})
    assert Vault("one").open(sealed) == {"a": "é"}
    with pytest.raises(HeatLikeError, match="another key"):
        Vault("two").open(sealed)
    with pytest.raises(HeatLikeError, match="damaged"):
        Vault("one").open(sealed[:-1])

"""The tables. A change here needs a migration, and `connection.SCHEMA_REVISION` must name it."""

import sqlalchemy as sa

metadata = sa.MetaData()

# MySQL makes LONGTEXT and LONGBLOB of this length. Naming those types would import its dialect in every command.
_LONG = 2**29

_ID = sa.String(36)
_NAME = sa.String(255)
_WORD = sa.String(16)
_TEXT = sa.Text().with_variant(sa.Text(_LONG), "mysql", "mariadb")
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_SEALED = sa.LargeBinary().with_variant(sa.LargeBinary(_LONG), "mysql", "mariadb")

# Templates, files and environments, by digest.
contents = sa.Table(
    "contents",
    metadata,
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("body", _SEALED, nullable=False),
)

stacks = sa.Table(
    "stacks",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("name", _NAME, nullable=False),
    # The name while it is taken: null once the stack is deleted, so that the index lets it be used again.
    sa.Column("live_name", _NAME),
    sa.Column("project", _NAME, nullable=False),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("parent_id", _ID),
    sa.Column("parent_resource", _NAME),
    sa.Column("depth", sa.Integer, nullable=False),
    sa.Column("action", _WORD, nullable=False),
    sa.Column("status", _WORD, nullable=False),
    sa.Column("reason", _TEXT, nullable=False),
    sa.Column("description", _TEXT, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("deleted_at", sa.Double),
    sa.Column("disable_rollback", sa.Boolean, nullable=False),
    sa.Column("timeout_mins", sa.Integer),
    sa.Column("tags", _TEXT, nullable=False),
    sa.Column("definition", _SEALED, nullable=False),
    sa.Column("creator", _TEXT, nullable=False),
    sa.Index("stacks_by_live_name", "project", "live_name", unique=True),
    sa.Index("stacks_by_depth", "project", "depth", "deleted_at"),
    sa.Index("stacks_by_root", "root_id"),
)

goals = sa.Table(
    "goals",
    metadata,
    sa.Column("root_id", _ID, primary_key=True),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("action", _WORD, nullable=False),
    sa.Column("is_pending", sa.Boolean, nullable=False),
    sa.Column("deadline", sa.Double, nullable=False),
    sa.Column("rolls_back", sa.Boolean, nullable=False),
    sa.Column("stop_reason", _TEXT),
    sa.Column("cause", _TEXT, nullable=False),
    sa.Column("owner", _ID),
    sa.Column("fence", sa.Integer, nullable=False),
    sa.Column("last_good", _SEALED),
    sa.Column("last_good_number", sa.Integer, nullable=False),
    sa.Column("terms", _SEALED, nullable=False),
    sa.Index("goals_by_pending", "is_pending"),
)

copies = sa.Table(
    "copies",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("stack_id", _ID, nullable=False),
    sa.Column("name", _NAME, nullable=False),
    sa.Column("type_name", _TEXT, nullable=False),
    sa.Column("implementation", _NAME, nullable=False),
    sa.Column("is_current", sa.Boolean, nullable=False),
    sa.Column("action", _WORD, nullable=False),
    sa.Column("status", _WORD, nullable=False),
    sa.Column("reason", _TEXT, nullable=False),
    sa.Column("physical_id", _TEXT),
    sa.Column("child_id", _ID),
    sa.Column("requires", _TEXT, nullable=False),
    sa.Column("goal", sa.Integer, nullable=False),
    sa.Column("born", sa.Integer, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("details", _SEALED, nullable=False),
    sa.Index("copies_by_name", "root_id", "stack_id", "name"),
)

intents = sa.Table(
    "intents",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("copy_id", _ID, nullable=False),
    sa.Column("action", _WORD, nullable=False),
    sa.Column("state", _WORD, nullable=False),
    sa.Column("worker", _ID),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("abort_reason", _TEXT),
    sa.Column("order", _SEALED, nullable=False),
    sa.Column("outcome", _SEALED, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("waiting_for", _TEXT),
    sa.Index("intents_by_state", "root_id", "state"),
    sa.Index("intents_by_age", "root_id", "started_at"),
)

pauses = sa.Table(
    "pauses",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("goal", sa.Integer, nullable=False),
    sa.Column("stack_id", _ID, nullable=False),
    sa.Column("resource", _NAME, nullable=False),
    sa.Column("key", _TEXT, nullable=False),
    sa.Column("hook", _WORD),
    sa.Column("waiting_for", _TEXT, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("until", sa.Double),
    sa.Column("is_over", sa.Boolean, nullable=False),
    sa.Index("pauses_by_root", "root_id"),
)

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("number", _SERIAL, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("body", _SEALED, nullable=False),
    sa.Index("inbox_by_root", "root_id", "number"),
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("number", _SERIAL, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("stack_id", _ID, nullable=False),
    sa.Column("name", _NAME, nullable=False),
    sa.Column("type_name", _TEXT, nullable=False),
    sa.Column("physical_id", _TEXT),
    sa.Column("action", _WORD, nullable=False),
    sa.Column("status", _WORD, nullable=False),
    sa.Column("reason", _TEXT, nullable=False),
    sa.Column("properties", _TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Index("events_by_root", "root_id", "number"),
)

exports = sa.Table(
    "exports",
    metadata,
    sa.Column("project", _NAME, primary_key=True),
    sa.Column("name", _NAME, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("value", _SEALED, nullable=False),
    sa.Index("exports_by_root", "root_id"),
)

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("root_id", _ID, primary_key=True),
    sa.Column("name", _NAME, primary_key=True),
)

snapshots = sa.Table(
    "snapshots",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("root_id", _ID, nullable=False),
    sa.Column("name", _TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("body", _SEALED, nullable=False),
    sa.Index("snapshots_by_root", "root_id"),
)

# The ids of configs and deployments can come from an export, so they are unique only in their project.
configs = sa.Table(
    "configs",
    metadata,
    sa.Column("project", _NAME, primary_key=True),
    sa.Column("id", _NAME, primary_key=True),
    sa.Column("name", _TEXT),
    sa.Column("group", _TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("body", _SEALED, nullable=False),
)

deployments = sa.Table(
    "deployments",
    metadata,
    sa.Column("project", _NAME, primary_key=True),
    sa.Column("id", _NAME, primary_key=True),
    sa.Column("server_id", _NAME, nullable=False),
    sa.Column("config_id", _NAME, nullable=False),
    sa.Column("copy_id", _ID),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("body", _SEALED, nullable=False),
    sa.Index("deployments_by_server", "project", "server_id"),
)

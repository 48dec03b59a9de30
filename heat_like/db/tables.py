"""The tables. A change here needs a migration, and `schema.REVISION` must name it."""

import sqlalchemy as sa

from heat_like.db.columns import DIGEST, ID, NAME, SEALED, SERIAL, TEXT, WORD

metadata = sa.MetaData()

# One row. `oldest_revision` is that of the oldest release that may use these tables, so that two releases can run side
# by side. `secret` is what digests and URLs are keyed with; it stays the same when the encryption key changes.
installation = sa.Table(
    "installation",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("oldest_revision", WORD, nullable=False),
    sa.Column("secret", SEALED, nullable=False),
)

# The engines and workers of a database server. `expires_at` is by the database's clock.
processes = sa.Table(
    "processes",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("card", TEXT, nullable=False),
)

# MariaDB has no named lock that ends with its transaction, so it locks these rows.
locks = sa.Table("locks", metadata, sa.Column("name", DIGEST, primary_key=True))

# The answers to requests that changed something, for as long as their callers may send them again.
receipts = sa.Table(
    "receipts",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("answer", SEALED, nullable=False),
)

# Notifications that have not been sent yet.
notices = sa.Table(
    "notices",
    metadata,
    sa.Column("number", SERIAL, primary_key=True),
    sa.Column("body", SEALED, nullable=False),
)

# Templates, files and environments, by digest.
contents = sa.Table(
    "contents",
    metadata,
    sa.Column("digest", DIGEST, primary_key=True),
    sa.Column("body", SEALED, nullable=False),
)

# The foreign key keeps a purge from taking a content that a new stack has just found there.
content_uses = sa.Table(
    "content_uses",
    metadata,
    sa.Column("root_id", ID, primary_key=True),
    sa.Column("digest", DIGEST, sa.ForeignKey(contents.c.digest, name="content_uses_digest"), primary_key=True),
    sa.Index("content_uses_by_digest", "digest"),
)

stacks = sa.Table(
    "stacks",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("name", NAME, nullable=False),
    # The name while it is taken: null once the stack is deleted, so that the index lets it be used again.
    sa.Column("live_name", NAME),
    sa.Column("project", NAME, nullable=False),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("parent_id", ID),
    sa.Column("parent_resource", NAME),
    sa.Column("depth", sa.Integer, nullable=False),
    sa.Column("action", WORD, nullable=False),
    sa.Column("status", WORD, nullable=False),
    sa.Column("reason", TEXT, nullable=False),
    sa.Column("description", TEXT, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("deleted_at", sa.Double),
    sa.Column("disable_rollback", sa.Boolean, nullable=False),
    sa.Column("timeout_mins", sa.Integer),
    sa.Column("tags", TEXT, nullable=False),
    sa.Column("definition", SEALED, nullable=False),
    sa.Column("creator", TEXT, nullable=False),
    sa.Column("keyring", SEALED),
    sa.Index("stacks_by_live_name", "project", "live_name", unique=True),
    sa.Index("stacks_by_depth", "project", "depth", "deleted_at"),
    sa.Index("stacks_by_root", "root_id"),
)

goals = sa.Table(
    "goals",
    metadata,
    sa.Column("root_id", ID, primary_key=True),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("action", WORD, nullable=False),
    sa.Column("is_pending", sa.Boolean, nullable=False),
    sa.Column("deadline", sa.Double, nullable=False),
    sa.Column("rolls_back", sa.Boolean, nullable=False),
    sa.Column("stop_reason", TEXT),
    sa.Column("cause", TEXT, nullable=False),
    sa.Column("owner", ID),
    sa.Column("fence", sa.Integer, nullable=False),
    sa.Column("last_good", SEALED),
    sa.Column("last_good_number", sa.Integer, nullable=False),
    sa.Column("terms", SEALED, nullable=False),
    sa.Column("request_id", TEXT, nullable=False),
    sa.Index("goals_by_pending", "is_pending"),
)

copies = sa.Table(
    "copies",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("stack_id", ID, nullable=False),
    sa.Column("name", NAME, nullable=False),
    sa.Column("type_name", TEXT, nullable=False),
    sa.Column("implementation", NAME, nullable=False),
    sa.Column("is_current", sa.Boolean, nullable=False),
    sa.Column("action", WORD, nullable=False),
    sa.Column("status", WORD, nullable=False),
    sa.Column("reason", TEXT, nullable=False),
    sa.Column("physical_id", TEXT),
    sa.Column("child_id", ID),
    sa.Column("requires", TEXT, nullable=False),
    sa.Column("goal", sa.Integer, nullable=False),
    sa.Column("born", sa.Integer, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("details", SEALED, nullable=False),
    sa.Index("copies_by_name", "root_id", "stack_id", "name"),
)

intents = sa.Table(
    "intents",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("copy_id", ID, nullable=False),
    sa.Column("action", WORD, nullable=False),
    sa.Column("state", WORD, nullable=False),
    sa.Column("worker", ID),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("abort_reason", TEXT),
    sa.Column("order", SEALED, nullable=False),
    sa.Column("outcome", SEALED, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("waiting_for", TEXT),
    sa.Column("project", NAME, nullable=False),
    sa.Column("cloud", NAME),
    sa.Column("spool", DIGEST),
    sa.Index("intents_by_state", "root_id", "state"),
    sa.Index("intents_by_age", "root_id", "started_at"),
    sa.Index("intents_by_worker", "worker", "state"),
    sa.Index("intents_by_cloud", "cloud", "state", "project"),
)

doubts = sa.Table(
    "doubts",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("stack_id", ID, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double),
    sa.Column("order", SEALED, nullable=False),
    sa.Column("findings", SEALED, nullable=False),
    sa.Index("doubts_by_time", "due_at"),
    sa.Index("doubts_by_root", "root_id"),
)

pauses = sa.Table(
    "pauses",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("goal", sa.Integer, nullable=False),
    sa.Column("stack_id", ID, nullable=False),
    sa.Column("resource", NAME, nullable=False),
    sa.Column("key", TEXT, nullable=False),
    sa.Column("hook", WORD),
    sa.Column("waiting_for", TEXT, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("until", sa.Double),
    sa.Column("is_over", sa.Boolean, nullable=False),
    sa.Index("pauses_by_root", "root_id"),
)

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("number", SERIAL, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("body", SEALED, nullable=False),
    sa.Index("inbox_by_root", "root_id", "number"),
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("number", SERIAL, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("stack_id", ID, nullable=False),
    sa.Column("name", NAME, nullable=False),
    sa.Column("type_name", TEXT, nullable=False),
    sa.Column("physical_id", TEXT),
    sa.Column("action", WORD, nullable=False),
    sa.Column("status", WORD, nullable=False),
    sa.Column("reason", TEXT, nullable=False),
    sa.Column("properties", TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Index("events_by_root", "root_id", "number"),
    sa.Index("events_by_stack", "stack_id", "number"),
)

exports = sa.Table(
    "exports",
    metadata,
    sa.Column("project", NAME, primary_key=True),
    sa.Column("name", NAME, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("value", SEALED, nullable=False),
    sa.Index("exports_by_root", "root_id"),
)

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("root_id", ID, primary_key=True),
    sa.Column("name", NAME, primary_key=True),
)

snapshots = sa.Table(
    "snapshots",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("root_id", ID, nullable=False),
    sa.Column("name", TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("body", SEALED, nullable=False),
    sa.Index("snapshots_by_root", "root_id"),
)

# The ids of configs and deployments can come from an export, so they are unique only in their project.
configs = sa.Table(
    "configs",
    metadata,
    sa.Column("project", NAME, primary_key=True),
    sa.Column("id", NAME, primary_key=True),
    sa.Column("name", TEXT),
    sa.Column("group", TEXT),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("body", SEALED, nullable=False),
)

deployments = sa.Table(
    "deployments",
    metadata,
    sa.Column("project", NAME, primary_key=True),
    sa.Column("id", NAME, primary_key=True),
    sa.Column("server_id", NAME, nullable=False),
    sa.Column("config_id", NAME, nullable=False),
    sa.Column("copy_id", ID),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double),
    sa.Column("body", SEALED, nullable=False),
    sa.Index("deployments_by_server", "project", "server_id"),
)

"""The first tables."""

import sqlalchemy as sa
from alembic import op

from heat_like.db.columns import DIGEST, ID, NAME, SEALED, SERIAL, TEXT, WORD

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "configs",
        sa.Column("project", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("group", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_table(
        "contents",
        sa.Column("digest", DIGEST, nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "copies",
        sa.Column("id", ID, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("stack_id", ID, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("type_name", TEXT, nullable=False),
        sa.Column("implementation", NAME, nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("action", WORD, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("physical_id", TEXT, nullable=True),
        sa.Column("child_id", ID, nullable=True),
        sa.Column("requires", TEXT, nullable=False),
        sa.Column("goal", sa.Integer(), nullable=False),
        sa.Column("born", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=True),
        sa.Column("details", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("copies_by_name", "copies", ["root_id", "stack_id", "name"])
    op.create_table(
        "deployments",
        sa.Column("project", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("server_id", NAME, nullable=False),
        sa.Column("config_id", NAME, nullable=False),
        sa.Column("copy_id", ID, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=True),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_index("deployments_by_server", "deployments", ["project", "server_id"])
    op.create_table(
        "doubts",
        sa.Column("id", ID, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("stack_id", ID, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("order", SEALED, nullable=False),
        sa.Column("findings", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("doubts_by_root", "doubts", ["root_id"])
    op.create_index("doubts_by_time", "doubts", ["due_at"])
    op.create_table(
        "events",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("stack_id", ID, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("type_name", TEXT, nullable=False),
        sa.Column("physical_id", TEXT, nullable=True),
        sa.Column("action", WORD, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("properties", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("events_by_root", "events", ["root_id", "number"])
    op.create_index("events_by_stack", "events", ["stack_id", "number"])
    op.create_table(
        "exports",
        sa.Column("project", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("value", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "name"),
    )
    op.create_index("exports_by_root", "exports", ["root_id"])
    op.create_table(
        "goals",
        sa.Column("root_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("action", WORD, nullable=False),
        sa.Column("is_pending", sa.Boolean(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=False),
        sa.Column("rolls_back", sa.Boolean(), nullable=False),
        sa.Column("stop_reason", TEXT, nullable=True),
        sa.Column("cause", TEXT, nullable=False),
        sa.Column("owner", ID, nullable=True),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("last_good", SEALED, nullable=True),
        sa.Column("last_good_number", sa.Integer(), nullable=False),
        sa.Column("terms", SEALED, nullable=False),
        sa.Column("request_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("root_id"),
    )
    op.create_index("goals_by_pending", "goals", ["is_pending"])
    op.create_table(
        "imports",
        sa.Column("root_id", ID, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.PrimaryKeyConstraint("root_id", "name"),
    )
    op.create_table(
        "inbox",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("inbox_by_root", "inbox", ["root_id", "number"])
    op.create_table(
        "installation",
        sa.Column("id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("oldest_revision", WORD, nullable=False),
        sa.Column("secret", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "intents",
        sa.Column("id", ID, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("action", WORD, nullable=False),
        sa.Column("state", WORD, nullable=False),
        sa.Column("worker", ID, nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("abort_reason", TEXT, nullable=True),
        sa.Column("order", SEALED, nullable=False),
        sa.Column("outcome", SEALED, nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("waiting_for", TEXT, nullable=True),
        sa.Column("project", NAME, nullable=False),
        sa.Column("cloud", NAME, nullable=True),
        sa.Column("spool", DIGEST, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("intents_by_age", "intents", ["root_id", "started_at"])
    op.create_index("intents_by_cloud", "intents", ["cloud", "state", "project"])
    op.create_index("intents_by_state", "intents", ["root_id", "state"])
    op.create_index("intents_by_worker", "intents", ["worker", "state"])
    op.create_table(
        "locks",
        sa.Column("name", DIGEST, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "notices",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "pauses",
        sa.Column("id", ID, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("goal", sa.Integer(), nullable=False),
        sa.Column("stack_id", ID, nullable=False),
        sa.Column("resource", NAME, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("hook", WORD, nullable=True),
        sa.Column("waiting_for", TEXT, nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("until", sa.Double(), nullable=True),
        sa.Column("is_over", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("pauses_by_root", "pauses", ["root_id"])
    op.create_table(
        "processes",
        sa.Column("id", ID, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("card", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "receipts",
        sa.Column("id", ID, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("answer", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "snapshots",
        sa.Column("id", ID, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("snapshots_by_root", "snapshots", ["root_id"])
    op.create_table(
        "stacks",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("live_name", NAME, nullable=True),
        sa.Column("project", NAME, nullable=False),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("parent_id", ID, nullable=True),
        sa.Column("parent_resource", NAME, nullable=True),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("action", WORD, nullable=False),
        sa.Column("status", WORD, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("description", TEXT, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=True),
        sa.Column("deleted_at", sa.Double(), nullable=True),
        sa.Column("disable_rollback", sa.Boolean(), nullable=False),
        sa.Column("timeout_mins", sa.Integer(), nullable=True),
        sa.Column("tags", TEXT, nullable=False),
        sa.Column("definition", SEALED, nullable=False),
        sa.Column("creator", TEXT, nullable=False),
        sa.Column("keyring", SEALED, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("stacks_by_depth", "stacks", ["project", "depth", "deleted_at"])
    op.create_index("stacks_by_live_name", "stacks", ["project", "live_name"], unique=True)
    op.create_index("stacks_by_root", "stacks", ["root_id"])
    op.create_table(
        "content_uses",
        sa.Column("root_id", ID, nullable=False),
        sa.Column("digest", DIGEST, nullable=False),
        sa.PrimaryKeyConstraint("root_id", "digest"),
        sa.ForeignKeyConstraint(["digest"], ["contents.digest"], name="content_uses_digest"),
    )
    op.create_index("content_uses_by_digest", "content_uses", ["digest"])

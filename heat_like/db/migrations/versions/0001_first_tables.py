"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SEALED = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql", "mariadb")


def upgrade() -> None:
    op.create_table(
        "configs",
        sa.Column("project", sa.String(255), nullable=False),
        sa.Column("id", sa.String(255), nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("group", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_table(
        "contents",
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "copies",
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("stack_id", sa.String(36), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("type_name", TEXT, nullable=False),
        sa.Column("implementation", sa.String(255), nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("physical_id", TEXT, nullable=True),
        sa.Column("child_id", sa.String(36), nullable=True),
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
        sa.Column("project", sa.String(255), nullable=False),
        sa.Column("id", sa.String(255), nullable=False),
        sa.Column("server_id", sa.String(255), nullable=False),
        sa.Column("config_id", sa.String(255), nullable=False),
        sa.Column("copy_id", sa.String(36), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=True),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_index("deployments_by_server", "deployments", ["project", "server_id"])
    op.create_table(
        "events",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("stack_id", sa.String(36), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("type_name", TEXT, nullable=False),
        sa.Column("physical_id", TEXT, nullable=True),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("properties", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("events_by_root", "events", ["root_id", "number"])
    op.create_table(
        "exports",
        sa.Column("project", sa.String(255), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("value", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("project", "name"),
    )
    op.create_index("exports_by_root", "exports", ["root_id"])
    op.create_table(
        "goals",
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("is_pending", sa.Boolean(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=False),
        sa.Column("rolls_back", sa.Boolean(), nullable=False),
        sa.Column("stop_reason", TEXT, nullable=True),
        sa.Column("cause", TEXT, nullable=False),
        sa.Column("owner", sa.String(36), nullable=True),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("last_good", SEALED, nullable=True),
        sa.Column("last_good_number", sa.Integer(), nullable=False),
        sa.Column("terms", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("root_id"),
    )
    op.create_index("goals_by_pending", "goals", ["is_pending"])
    op.create_table(
        "imports",
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.PrimaryKeyConstraint("root_id", "name"),
    )
    op.create_table(
        "inbox",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("inbox_by_root", "inbox", ["root_id", "number"])
    op.create_table(
        "intents",
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("copy_id", sa.String(36), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("worker", sa.String(36), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("abort_reason", TEXT, nullable=True),
        sa.Column("order", SEALED, nullable=False),
        sa.Column("outcome", SEALED, nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("waiting_for", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("intents_by_age", "intents", ["root_id", "started_at"])
    op.create_index("intents_by_state", "intents", ["root_id", "state"])
    op.create_table(
        "pauses",
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("goal", sa.Integer(), nullable=False),
        sa.Column("stack_id", sa.String(36), nullable=False),
        sa.Column("resource", sa.String(255), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("hook", sa.String(16), nullable=True),
        sa.Column("waiting_for", TEXT, nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("until", sa.Double(), nullable=True),
        sa.Column("is_over", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("pauses_by_root", "pauses", ["root_id"])
    op.create_table(
        "snapshots",
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("body", SEALED, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("snapshots_by_root", "snapshots", ["root_id"])
    op.create_table(
        "stacks",
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("live_name", sa.String(255), nullable=True),
        sa.Column("project", sa.String(255), nullable=False),
        sa.Column("root_id", sa.String(36), nullable=False),
        sa.Column("parent_id", sa.String(36), nullable=True),
        sa.Column("parent_resource", sa.String(255), nullable=True),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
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
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("stacks_by_depth", "stacks", ["project", "depth", "deleted_at"])
    op.create_index("stacks_by_live_name", "stacks", ["project", "live_name"], unique=True)
    op.create_index("stacks_by_root", "stacks", ["root_id"])

"""Finds what a request names, or says that it is not there."""

from heat_like import tracing
from heat_like.db.reader import Reader
from heat_like.db.vault import Vault
from heat_like.engine.stacks.tree import LazyTree, Tree
from heat_like.errors import HeatLikeError, suggest
from heat_like.records import Copy, Stack


def find_stack(rows: Reader, project: str, name_or_id: str, *, deleted: bool = True) -> Stack:
    stack = rows.stack(project, name_or_id)
    if stack is None or (stack.deleted_at and not deleted):
        name = name_or_id.rpartition("/")[0] or name_or_id
        others = (other.name for other in rows.summaries(project, nested=False, deleted=False) if other.name != name)
        raise HeatLikeError(f"The Stack ({name}) could not be found. {suggest(name, others)}".strip(), "EntityNotFound")
    tracing.current().stack_id = stack.root_id
    return stack


def root_of(rows: Reader, stack: Stack) -> Stack:
    return rows.root(stack.root_id) if stack.parent_id else stack


def tree_around(rows: Reader, stack: Stack) -> LazyTree:
    tree = LazyTree(root_of(rows, stack), rows)
    tree.stacks[stack.id] = stack
    return tree


def find_copy(tree: Tree, stack: Stack, name: str) -> Copy:
    if (copy := tree.current(stack, name)) is None:
        tree.load_all()
        message = f"The Resource ({name}) could not be found in Stack {stack.name}. {suggest(name, tree.names(stack))}"
        raise HeatLikeError(message.strip(), "ResourceNotFound")
    return copy


def bearer_id(vault: Vault, purpose: str, token: str) -> str:
    """The id of the copy that a token stands for."""
    if (copy_id := vault.subject_of(purpose, token)) is None:
        raise _no_bearer()
    return copy_id


def find_bearer(rows: Reader, copy_id: str) -> tuple[Stack, Copy]:
    if (copy := rows.copy(copy_id)) is None:
        raise _no_bearer()
    return rows.root(copy.stack_id), copy


def _no_bearer() -> HeatLikeError:
    return HeatLikeError("this URL stands for no resource", "Forbidden")

"""What each cloud's folder gives to the one suite that all types must pass: `CASES`, in files named *_cases.py."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol


class Cloud(Protocol):
    """A part of a test cloud that no other test session uses, read and changed with the cloud's own client.

    The context manager `opened()` of each folder's `cloud.py` gives one. The fixtures `openstack_cloud`, `amazon_cloud`
    and `kubernetes_cloud` give it to a test, and set `environment` for it.
    """

    provider: str
    environment: dict[str, str]
    unique: str

    def listing(self) -> set[tuple[str, str]]:
        """The kind and id of everything in that part, what links two objects included."""


@dataclass
class Case:
    """One type, as the resource `it` of a HOT template that has the resources `around` too.

    `changes` are properties that an update changes in place. `tamper(cloud, physical_id)` then changes the object
    behind the stack's back, so that the property `drifted` differs; if that is None, it deletes the object.
    `verify(cloud, physical_id, properties)` asserts that the cloud has what the properties say, after each step.
    `{unique}` in any text stands for the cloud's `unique`, a word of this run.
    """

    type_name: str
    properties: dict[str, Any]
    changes: dict[str, Any]
    tamper: Callable[[Any, str], object]
    drifted: str | None
    around: dict[str, Any] = field(default_factory=dict)
    verify: Callable[[Any, str, dict[str, Any]], None] | None = None
    # For a type that has nothing to update: `changes` replace it.
    is_replaced: bool = False
    # A context manager around the run, for what the test cloud lacks. It is given the cloud and pytest's monkeypatch.
    setting: Callable[[Any, Any], AbstractContextManager] = lambda cloud, monkeypatch: nullcontext()

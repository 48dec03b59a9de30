"""The rows of one root stack and its nested stacks, in memory."""

from collections.abc import Iterable, Iterator

from heat_like.db.reader import Reader
from heat_like.records import Copy, Stack

_MOST_NAMES_READ_AHEAD = 32


class Tree:
    def __init__(self, root: Stack) -> None:
        self.root = root
        self.stacks = {root.id: root}
        self.by_id: dict[str, Copy] = {}
        self._by_name: dict[str, dict[str, list[Copy]]] = {}

    def load(self, rows: Reader) -> None:
        for stack in rows.tree_stacks(self.root.id):
            self.stacks.setdefault(stack.id, stack)
        self._index(rows.tree_copies(self.root.id))

    def load_all(self) -> None:
        """Before a use of `stacks`, `by_id` or `names` that must miss nothing. Only a lazy tree has more to read."""

    def stack(self, stack_id: str) -> Stack | None:
        return self.stacks.get(stack_id)

    def names(self, stack: Stack) -> dict[str, list[Copy]]:
        """The copies of each resource of a stack, the current one first."""
        return self._by_name.setdefault(stack.id, {})

    def current(self, stack: Stack, name: str) -> Copy | None:
        copies = self.names(stack).get(name)
        return copies[0] if copies else None

    def copies(self) -> dict[str, Copy]:
        """All of the tree's, by id."""
        self.load_all()
        return self.by_id

    def path(self, stack_id: str, name: str) -> list[str]:
        """A resource's name, after those of the resources that it is nested in."""
        path, stack = [name], self.stacks[stack_id]
        while stack.parent_id:
            path.append(str(stack.parent_resource))
            stack = self.stacks[stack.parent_id]
        return path[::-1]

    def below(self, copy: Copy) -> Iterator[Copy]:
        """The copy, and all in its nested stacks."""
        pending = [copy]
        for found in pending:
            yield found
            if found.child_id:
                pending += [inner for named in self.names(self.stacks[found.child_id]).values() for inner in named]

    def expect(self, stack: Stack, names: Iterable[str]) -> None:
        """Says that these resources are about to be read."""

    def _index(self, copies: Iterable[Copy]) -> None:
        for copy in sorted(copies, key=lambda copy: (not copy.is_current, -copy.born)):
            if copy.id not in self.by_id:
                self.by_id[copy.id] = copy
                self._by_name.setdefault(copy.stack_id, {}).setdefault(copy.name, []).append(copy)


class LazyTree(Tree):
    """For one request: reads what is asked for, so that the size of the tree does not matter.

    What is asked of one member of a group is soon asked of all, so stacks that were found together are read together.
    """

    def __init__(self, root: Stack, rows: Reader) -> None:
        super().__init__(root)
        self._rows = rows
        self._asked: dict[str, set[str]] = {}
        self._unread_stacks: list[str] = []
        self._alike: dict[str, list[str]] = {}
        self._is_loaded = False

    def load(self, rows: Reader) -> None:
        if not self._is_loaded:
            self._is_loaded = True
            super().load(rows)

    def load_all(self) -> None:
        self.load(self._rows)

    def stack(self, stack_id: str) -> Stack | None:
        if not self._is_loaded and stack_id not in self.stacks:
            ids, self._unread_stacks = list({stack_id, *self._unread_stacks} - self.stacks.keys()), []
            by_template: dict[str | None, list[str]] = {}
            for stack in self._rows.living_stacks(ids):
                self.stacks[stack.id] = stack
                self._alike[stack.id] = by_template.setdefault(stack.definition.template, [])
                self._alike[stack.id].append(stack.id)
        return super().stack(stack_id)

    def current(self, stack: Stack, name: str) -> Copy | None:
        if not self._is_loaded and name not in self._asked.get(stack.id, ()):
            self.expect(stack, [name])
        return super().current(stack, name)

    def expect(self, stack: Stack, names: Iterable[str]) -> None:
        if self._is_loaded or not (new := set(names).difference(self._asked.get(stack.id, ()))):
            return
        # If each wants other names, reading all of them for all would take the square of the time.
        reads_ahead = len(self._asked.get(stack.id, ())) < _MOST_NAMES_READ_AHEAD
        stack_ids = self._alike.get(stack.id, [stack.id]) if reads_ahead else [stack.id]
        for stack_id in stack_ids:
            self._asked.setdefault(stack_id, set()).update(new)
        self._index(found := self._rows.named_copies(self.root.id, stack_ids, list(new)))
        self._unread_stacks += [copy.child_id for copy in found if copy.child_id]

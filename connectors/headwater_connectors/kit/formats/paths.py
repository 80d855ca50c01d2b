"""Gathers the values of a JSON or XML document by the keys that lead to them."""

from collections import defaultdict
from collections.abc import Iterator

from headwater_connectors.kit.formats.naming import may_be_a_name
from headwater_connectors.kit.formats.pieces import Fields

#: In a path, it stands for any key that is itself a value, as in a map by customer.
ANY_KEY = "*"
#: Such keys are examined under this one.
KEYS = "(keys)"

#: Beyond so many under one path, the keys are data. Those without digits are likelier names.
_MOST_KEYS, _MOST_WORDS = 100, 1000
_MOST_PATHS = 20_000
_DEEPEST = 64


class Node:
    __slots__ = ("children", "path")

    def __init__(self, path: tuple[str, ...]) -> None:
        self.path = path
        self.children: dict[str, Node] = {}


class Paths:
    def __init__(self) -> None:
        self.root = Node(())
        self.values: defaultdict[Node, list[object]] = defaultdict(list)
        self._count = 0

    def child(self, node: Node, key: str) -> Node:
        """Return the path that a key leads to. A key that is no name is taken as a value."""
        if known := node.children.get(key):
            return known
        most = _MOST_WORDS if key.replace("_", "").isalpha() else _MOST_KEYS
        is_deep = len(node.path) >= _DEEPEST
        has_room = len(node.children) < most and self._count < _MOST_PATHS and not is_deep
        if has_room and may_be_a_name(key):
            return self._made(node, key)
        self.values[self._made(node, KEYS)].append(key)
        return node if is_deep else self._made(node, ANY_KEY)

    def add(self, node: Node, value: object) -> None:
        """Add a decoded value, with all that is inside it."""
        waiting = [(node, value)]
        for at, each in waiting:
            if isinstance(each, dict):
                known = at.children
                waiting += [(known.get(k) or self.child(at, k), v) for k, v in each.items()]
            elif isinstance(each, list):
                waiting += [(at, item) for item in each]
            elif each is not None:
                self.values[at].append(each)

    def take(self) -> Iterator[Fields]:
        """Yield the values that were added since the last call, if there are any."""
        if values := {node.path: each for node, each in self.values.items()}:
            self.values.clear()
            yield Fields(values)

    def _made(self, node: Node, key: str) -> Node:
        if key not in node.children:
            node.children[key] = Node((*node.path, key))
            self._count += 1
        return node.children[key]

"""What all archives do with their members."""

from collections.abc import Callable, Iterable, Iterator

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import Member, Passage, Piece

#: Beyond these, empty members are no assets. They cost an archive next to nothing.
_MOST_EMPTY = 100
_LONGEST_NAME = 1000

#: A member's name and size, and what makes its content.
Listed = tuple[str, int, Callable[[], Content]]


def member_pieces(members: Iterable[Listed]) -> Iterator[Piece]:
    """Yield each as a member, under its name."""
    empty: list[str] = []
    for name, size, content in members:
        if not size:
            empty.append(name[:_LONGEST_NAME])
        if size or len(empty) <= _MOST_EMPTY:
            yield Member((name,), content())
    if unlisted := empty[_MOST_EMPTY:]:
        yield Passage("\n".join(unlisted), "the names of its empty files")
